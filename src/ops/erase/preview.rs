//! Finds all that an erasure changes, and refuses one that would do harm.

use std::collections::BTreeSet;

use serde::Serialize;

use super::history::purge;
use super::history::rewrite::Rewriter;
use super::history::switch::{self, Affected};
use super::rules::eraser::Eraser;
use super::rules::erasure::Erasure;
use crate::error::{Result, bail};
use crate::format::marker;
use crate::format::{Source, wording};
use crate::index::State;
use crate::ops::read::{self, Query};
use crate::store::Class;
use crate::store::Store;
use crate::store::git::raw::{self, Kind, Objects};
use crate::store::{Git, Oid, Upstream};
use crate::stores::{OpenStore, Selection, View};
use crate::text::{count, shorten, some_of};

const LINE_CHARS: usize = 100;

/// It never holds an erased text, since it may end up in a log or before an agent.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// False for a preview.
    pub erased: bool,
    pub store: String,
    /// What stands in place of the text. None if files go.
    pub marker: Option<String>,
    /// The present files that go or change.
    pub files: Vec<File>,
    /// The other paths that held it in earlier commits.
    pub earlier_files: Vec<String>,
    pub messages: usize,
    /// How many commits get a new id.
    pub commits: usize,
    /// Drafts, trash and the like.
    pub local_copies: usize,
    /// The remote's address, if it holds any of this.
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

/// `remote` are the remote's branches and tags. This leaves the new history in `rewriter`, unsaved.
pub fn report(
    open: &OpenStore,
    others: &[(String, Store)],
    rewriter: &mut Rewriter,
    upstream: Option<&Upstream>,
    remote: &[(String, Oid)],
) -> Result<Report> {
    let (store, git, eraser) = (open.store(), rewriter.git, rewriter.eraser);
    let mut tips = switch::tips(store, git, None)?;
    tips.extend(remote.iter().map(|(_, id)| id));
    rewriter.rewrite(&tips, &[], &|done, total| {
        open.report("Rewriting the history", done, total)
    })?;
    let affected = switch::affected_files(store, git, eraser)?;
    affected
        .iter()
        .try_for_each(|file| file.require_sound(git, eraser))?;
    let found = &rewriter.found;
    if let Some(file) = found.binaries.first() {
        bail!("an earlier version of {} holds it and is not text, so it would be broken", eraser.path(file); "erase that whole file by its path first");
    }
    let text = eraser.erasures().find(|erasure| !erasure.has_files());
    let shown = |file: &str| {
        if text.is_some() {
            eraser.path(file)
        } else {
            file.into()
        }
    };
    let (ignored, present): (Vec<_>, Vec<_>) = affected.iter().partition(|file| file.is_ignored);
    let earlier = found
        .paths
        .iter()
        .filter(|path| !present.iter().any(|file| file.path == **path));
    let mut report = Report {
        store: open.name().to_string(),
        marker: text.map(|erasure| marker::in_text(&erasure.tag)),
        files: present
            .iter()
            .map(|file| File {
                path: shown(&file.path),
                removed: file.new.is_none(),
                line: first_change(file),
            })
            .collect(),
        earlier_files: earlier.map(|path| shown(path)).collect(),
        messages: found.messages,
        commits: found.commits,
        local_copies: purge::state_files(store, Class::Text)
            .filter(|(_, bytes)| eraser.copy(bytes).is_some())
            .count(),
        remote: upstream
            .filter(|_| remote.iter().any(|(_, id)| rewriter.new_id(*id) != *id))
            .map(|upstream| upstream.url.clone()),
        ..Report::default()
    };
    if !ignored.is_empty() {
        let paths: Vec<_> = ignored.iter().map(|file| shown(&file.path)).collect();
        report.notes.push(format!(
            "these hold it too, and are left to you since the store ignores them: {}",
            some_of(&paths, 10)
        ));
    }
    if found.signed > 0 {
        report.notes.push(format!(
            "it stays in the author or committer of {}",
            count(found.signed, "commit")
        ));
    }
    report.notes.extend(other_remotes(rewriter, upstream)?);
    for (name, other) in others {
        let holds_it = |git: Git| {
            Ok(is_in_objects(&git, eraser)?
                || !switch::affected_files(other, &git, eraser)?.is_empty())
        };
        if other.git().and_then(holds_it).unwrap_or(false) {
            report.notes.push(format!(
                "the store {name} holds it too; erase it there with `--store {name}`"
            ));
        }
    }
    let is_moved = |tip: &Oid| rewriter.new_id(*tip) != *tip;
    if report.files.is_empty()
        && report.local_copies == 0
        && !tips.iter().any(is_moved)
        && !is_in_objects(git, eraser)?
    {
        report.notes.into_iter().for_each(|note| open.notice(note));
        bail!("that is in no file of the store, and nowhere in its history"; "give it exactly, in the same letter case; if another clone added it, run `memrepo sync` first");
    }
    Ok(report)
}

/// A note on the memories that have the text in other letter case, and so keep it.
pub fn in_other_case(view: &View, erasure: &Erasure) -> Result<Option<String>> {
    let (eraser, mut paths) = (Eraser::new(vec![erasure.clone()])?, BTreeSet::new());
    for text in &erasure.texts {
        let query = Query {
            exact: true,
            ..Query::new(text, Selection::default().in_state(State::Any), usize::MAX)
        };
        for hit in read::search(&view.first(), &query)? {
            let words = wording::full_text(&hit.entry.memory);
            if String::from_utf8_lossy(&eraser.text(words.as_bytes()))
                .to_lowercase()
                .contains(&text.to_lowercase())
            {
                paths.insert(eraser.path(&hit.entry.row.path));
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

fn other_remotes(rewriter: &Rewriter, upstream: Option<&Upstream>) -> Result<Vec<String>> {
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

/// Also finds what only the reflog leads to, as after a clean-up by hand.
fn is_in_objects(git: &Git, eraser: &Eraser) -> Result<bool> {
    let objects = Objects::of(git)?;
    for id in objects.all()? {
        if objects.kind(id)? != Kind::Tree && eraser.content(objects.read(id)?.data()).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
