//! What `erase` tells the user: what changes, and what it has to leave to them.

use std::collections::BTreeSet;

use serde::Serialize;

use super::history::files::Affected;
use super::history::rewrite::Rewriter;
use super::history::state;
use super::rules::eraser::Eraser;
use super::search;
use crate::error::Result;
use crate::format::{Source, marker, wording};
use crate::index::State;
use crate::ops::read::{self, Query};
use crate::store::git::raw;
use crate::store::{Store, Upstream};
use crate::stores::{Selection, StoreView};
use crate::text::{count, shorten, some_of};

const LINE_CHARS: usize = 100;

/// What an erasure changes. A report never holds the erased text, since a log or an agent may get it.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// False for a preview.
    pub erased: bool,
    pub store: String,
    /// The marker that replaces the text. None if files are erased.
    pub marker: Option<String>,
    /// The current files that are deleted or changed.
    pub files: Vec<File>,
    /// The other paths that held what is erased in earlier commits.
    pub earlier_files: Vec<String>,
    pub messages: usize,
    /// How many commits get a new id.
    pub commits: usize,
    /// How many local state files, such as drafts and the trash, hold what is erased.
    pub local_copies: usize,
    /// The references of the digests of past sessions that hold what is erased.
    pub sessions: Vec<String>,
    /// The remote's address, if the remote holds what is erased.
    pub remote: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct File {
    pub path: String,
    pub removed: bool,
    /// The first line that changes, as it is afterwards.
    pub line: Option<String>,
}

impl Report {
    /// Lists what changes in this clone, and notes what stays there.
    pub(super) fn new(
        view: &StoreView,
        rewriter: &Rewriter,
        affected: &[Affected],
    ) -> Result<Self> {
        let (eraser, found) = (rewriter.eraser, &rewriter.found);
        let text = eraser.erasures().find(|erasure| !erasure.has_files());
        // When files are erased, their paths are shown without markers: the user has named them, and should
        // see which files memrepo took that to mean.
        let shown = |file: &str| text.map_or(file.into(), |_| eraser.shown(file));
        let (ignored, present): (Vec<_>, Vec<_>) =
            affected.iter().partition(|file| file.is_ignored);
        let earlier = found
            .paths
            .iter()
            .filter(|path| !present.iter().any(|file| file.path == **path));
        let file = |file: &&Affected| File {
            path: shown(&file.path),
            removed: file.new.is_none(),
            line: first_change(file),
        };
        let ignored: Vec<_> = ignored.iter().map(|file| shown(&file.path)).collect();
        let notes = [
            (!ignored.is_empty()).then(|| {
                format!(
                    "these hold it too, and are left to you since the store ignores them (a marker in a name stands for the text): {}",
                    some_of(&ignored, 10)
                )
            }),
            (found.in_authors > 0).then(|| {
                format!(
                    "it stays in the author or committer of {}",
                    count(found.in_authors, "commit")
                )
            }),
            in_other_case(view, eraser)?,
        ];
        Ok(Self {
            store: view.name.to_string(),
            marker: text.map(|erasure| marker::in_text(&erasure.tag)),
            files: present.iter().map(file).collect(),
            earlier_files: earlier.map(|path| shown(path)).collect(),
            messages: found.messages,
            commits: found.commits,
            local_copies: state::holding(view.store, eraser).len(),
            notes: notes.into_iter().flatten().collect(),
            ..Self::default()
        })
    }
}

/// A note for each of the user's other stores that holds what is erased.
pub fn in_other_stores(others: &[(String, Store)], eraser: &Eraser) -> Vec<String> {
    let holds_it = |(_, store): &&(String, Store)| {
        let cleaned = if store.is_own() {
            state::holding_for_user(store, eraser)
        } else {
            Vec::new()
        };
        let stays = |place: &String| {
            !cleaned
                .iter()
                .any(|file| file.display().to_string() == *place)
        };
        search::in_store(store, eraser).is_ok_and(|places| places.iter().any(stays))
    };
    let note = |(name, _): &(String, Store)| {
        format!("the store {name} holds it too; erase it there with `--store {name}`")
    };
    others.iter().filter(holds_it).map(note).collect()
}

/// A note on the memories that have the text in other letter case, and so keep it.
fn in_other_case(view: &StoreView, eraser: &Eraser) -> Result<Option<String>> {
    let mut paths = BTreeSet::new();
    for text in eraser.erasures().flat_map(|erasure| &erasure.texts) {
        let query = Query {
            exact: true,
            ..Query::new(text, Selection::default().in_state(State::Any), usize::MAX)
        };
        for hit in read::search(view, &query)? {
            let words = wording::full_text(&hit.entry.memory);
            if String::from_utf8_lossy(&eraser.text(words.as_bytes()))
                .to_lowercase()
                .contains(&text.to_lowercase())
            {
                paths.insert(eraser.shown(&hit.entry.row.path));
            }
        }
    }
    Ok((!paths.is_empty()).then(|| {
        format!(
            "it stays in other letter case in {}",
            some_of(&Vec::from_iter(paths), 10)
        )
    }))
}

fn first_change(file: &Affected) -> Option<String> {
    let [old, new] = [&file.old, file.new.as_ref()?].map(|bytes| Source::decode(bytes).text);
    let changed = || {
        old.lines()
            .zip(new.lines())
            .filter(|(old, new)| old != new)
            .map(|(_, line)| line.trim())
    };
    let line = changed()
        .find(|line| !line.starts_with("slug:"))
        .or(changed().next())?;
    let at = line
        .to_ascii_lowercase()
        .find(&marker::in_slug(""))
        .unwrap_or(0);
    let start = line[..at]
        .char_indices()
        .rev()
        .nth(LINE_CHARS / 2)
        .map_or(0, |(start, _)| start);
    Some(format!(
        "{}{}",
        if start > 0 { "…" } else { "" },
        shorten(&line[start..], LINE_CHARS)
    ))
}

/// A note for each other git remote whose fetched branches hold what is erased. Only the remote that the
/// store syncs with is rewritten.
pub fn in_other_remotes(rewriter: &Rewriter, upstream: Option<&Upstream>) -> Result<Vec<String>> {
    let moved = raw::references(rewriter.git)?
        .into_iter()
        .filter(|(_, id)| rewriter.new_id(*id) != *id);
    let remotes = moved.filter_map(|(name, _)| {
        Some(
            name.strip_prefix("refs/remotes/")?
                .split('/')
                .next()?
                .to_owned(),
        )
    });
    let remotes: BTreeSet<_> = remotes
        .filter(|name| upstream.is_none_or(|upstream| upstream.remote != *name))
        .collect();
    Ok(remotes.iter().map(|name| format!("the git remote {name} holds it too, and is not changed; force a push to it yourself before you fetch from it again")).collect())
}
