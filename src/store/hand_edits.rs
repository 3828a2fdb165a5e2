//! Finds edits that are not committed yet, and holds back those that should not be, unasked.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use serde::Serialize;

use super::changes::Change;
use super::git::{Blob, EXECUTABLE, FILE, Git, blob_id};
use super::message::{HAND_EDIT, Message};
use super::staging::Staging;
use super::transaction::FileChange;
use super::{CONFIG_PATH, Oid, Store, disk, secrets};
use crate::error::Result;
use crate::memory::source::{Source, conflict_marker_line};
use crate::memory::{self, Memory, path};

const MAX_ATTACHMENT_BYTES: usize = 25 << 20;
const MASS_DELETION: usize = 25;
/// Fewer than this are no mass deletion, however small the store.
const FEW_DELETIONS: usize = 3;

#[derive(Debug, Clone, Copy, Default)]
pub struct Allow {
    pub secret: bool,
    pub mass_delete: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct HandEdit {
    pub path: String,
    pub change: Change,
    /// Why it is not committed, and what to do about it.
    pub held: Option<String>,
    #[serde(skip)]
    pub is_mass_deletion: bool,
    #[serde(skip)]
    content: Option<Vec<u8>>,
    #[serde(skip)]
    committed: Option<Blob>,
}

/// A path that may differ from HEAD, with the hash of its content if that is known.
pub type Suspect = (String, Option<Oid>);

pub fn find(
    store: &Store,
    git: &Git,
    suspects: Vec<Suspect>,
    count_remaining: impl Fn() -> Result<usize>,
    allow: Allow,
) -> Result<Vec<HandEdit>> {
    let mut head = git.snapshot(git.head()?)?;
    let mut edits = Vec::new();
    for (path, known) in suspects {
        let committed = head.get(&path)?;
        let unchanged = known.is_some() && known == committed.map(|blob| blob.id);
        if !unchanged && committed.is_none_or(Blob::is_file) {
            edits.extend(examine(store, git, path, committed, allow)?);
        }
    }
    if !edits.is_empty() {
        let unmerged = Staging::read(store, git)?.unmerged();
        for edit in edits
            .iter_mut()
            .filter(|edit| unmerged.contains(&edit.path))
        {
            // Git says so, which outweighs a code fence around the markers.
            if Source::decode(edit.content.as_deref().unwrap_or_default())
                .text
                .contains("\n>>>>>>> ")
            {
                edit.held
                    .get_or_insert("it holds git conflict markers; edit them out".into());
            }
        }
        hold_deletions(git, &mut edits, count_remaining()?, allow)?;
    }
    Ok(edits)
}

fn examine(
    store: &Store,
    git: &Git,
    path: String,
    committed: Option<Blob>,
    allow: Allow,
) -> Result<Option<HandEdit>> {
    let change = if committed.is_some() {
        Change::Changed
    } else {
        Change::Added
    };
    let mut edit = HandEdit {
        path,
        change,
        held: None,
        is_mass_deletion: false,
        content: None,
        committed,
    };
    let path = edit.path.as_str();
    let Some(file) = disk::inside(&store.root, path)
        .ok()
        .filter(|file| !file.is_symlink())
    else {
        return Ok(None);
    };
    let limit = if path::is_memory(path) {
        memory::MAX_BYTES
    } else {
        MAX_ATTACHMENT_BYTES
    };
    // A file that someone committed with git may be of any size, and has to be compared whole.
    match disk::read_file(
        &file,
        if committed.is_some() {
            usize::MAX
        } else {
            limit
        },
    ) {
        Ok(None) if committed.is_none() => return Ok(None),
        Ok(None) => edit.change = Change::Deleted,
        Ok(Some(_)) if committed.is_none() && !path::is_memory(path) && git.is_ignored(path) => {
            return Ok(None);
        }
        Ok(Some(bytes)) => {
            if committed
                .map(|blob| git.holds(path, blob.id, &bytes))
                .transpose()?
                == Some(true)
            {
                return Ok(None);
            }
            edit.held = match bytes.len() > limit {
                true => Some(format!(
                    "it is over the limit of {} MiB; shrink it, or commit it with git",
                    limit >> 20
                )),
                false => objection(git, path, &bytes, committed, allow)?,
            };
            edit.content = Some(bytes);
        }
        Err(error) => edit.held = Some(format!("it cannot be read: {error}")),
    }
    Ok(Some(edit))
}

fn objection(
    git: &Git,
    path: &str,
    bytes: &[u8],
    committed: Option<Blob>,
    allow: Allow,
) -> Result<Option<String>> {
    let text = Source::decode(bytes).text;
    if let Some(line) = conflict_marker_line(&text) {
        return Ok(Some(format!(
            "it holds git conflict markers from line {line}; edit them out"
        )));
    } else if allow.secret || secrets::find_new(&text, "").is_none() {
        return Ok(None);
    }
    let known = committed
        .map(|blob| git.read(path, blob.id))
        .transpose()?
        .unwrap_or_default();
    let secret = secrets::find_new(&text, &Source::decode(&known).text);
    Ok(secret.map(|secret| {
        format!("it holds {secret}; remove it, or run `memrepo commit --allow-secret`")
    }))
}

/// A file that was moved is not deleted, and its old place waits if its new one is held back.
fn hold_deletions(git: &Git, edits: &mut [HandEdit], remaining: usize, allow: Allow) -> Result<()> {
    if edits.iter().all(|edit| edit.change != Change::Deleted) {
        return Ok(());
    }
    let marks = |path: &str, bytes: &[u8]| {
        let slug = Memory::parse(path, bytes).text("slug").map(str::to_owned);
        [path::file_name(path).to_owned(), blob_id(bytes).to_string()]
            .into_iter()
            .chain(slug)
            .collect::<Vec<_>>()
    };
    let arrivals = |held: bool| -> HashSet<String> {
        let added = edits
            .iter()
            .filter(|edit| edit.change == Change::Added && edit.held.is_some() == held);
        added
            .flat_map(|edit| marks(&edit.path, edit.content.as_deref().unwrap_or_default()))
            .collect()
    };
    let (arrived, arrived_but_held) = (arrivals(false), arrivals(true));
    let mut gone = Vec::new();
    for edit in edits
        .iter_mut()
        .filter(|edit| edit.change == Change::Deleted)
    {
        let old = edit
            .committed
            .map(|blob| git.read(&edit.path, blob.id))
            .transpose()?;
        let marks = marks(&edit.path, &old.unwrap_or_default());
        if marks.iter().any(|mark| arrived_but_held.contains(mark)) {
            edit.held = Some("it was moved to a file that is held back".into());
        } else if edit.path == CONFIG_PATH {
            edit.held = Some(format!(
                "the store needs it; run `git restore {CONFIG_PATH}` in the store"
            ));
        } else if !marks.iter().any(|mark| arrived.contains(mark)) {
            gone.push(edit);
        }
    }
    let count = gone
        .iter()
        .filter(|edit| path::is_memory(&edit.path))
        .count();
    if !allow.mass_delete
        && (count >= MASS_DELETION || (count >= FEW_DELETIONS && count > remaining))
    {
        let why = format!(
            "{count} memories are missing; run `git checkout-index --all --quiet` in the store to \
             bring them back, or `memrepo commit --allow-mass-delete`"
        );
        gone.into_iter()
            .for_each(|edit| (edit.held, edit.is_mass_deletion) = (Some(why.clone()), true));
    }
    Ok(())
}

/// The commit that records the edits which are not held back. Their content moves into it.
pub fn to_commit(store: &Store, edits: &mut [HandEdit]) -> Option<(Vec<FileChange>, Message)> {
    let ready: Vec<_> = edits
        .iter_mut()
        .filter(|edit| edit.held.is_none())
        .collect();
    let summary = match &ready[..] {
        [] => return None,
        [only] => only.path.clone(),
        many => format!("{} files", many.len()),
    };
    let mut message = message(&summary);
    let memories = ready.iter().filter(|edit| path::is_memory(&edit.path));
    if ready.len() <= 200 {
        let slug =
            |edit: &&mut HandEdit| Some(Memory::parse(&edit.path, edit.content.as_ref()?).slug());
        message.slugs = memories.filter_map(slug).collect();
    }
    let changes = ready.into_iter().map(|edit| {
        let content = edit.content.take();
        let mode = fs::metadata(store.root.join(&edit.path))
            .ok()
            .and_then(|file| mode_of(&file));
        FileChange {
            mode,
            ..FileChange::new(&edit.path, content.as_deref().map(blob_id), content)
        }
    });
    Some((changes.collect(), message))
}

pub fn message(summary: &str) -> Message {
    Message {
        operation: HAND_EDIT.into(),
        ..Message::new("hand edit", summary)
    }
}

/// One line for each reason why edits are held back.
pub fn held_by_reason<'a>(edits: impl IntoIterator<Item = &'a HandEdit>) -> Vec<String> {
    let mut paths = BTreeMap::<&str, Vec<&str>>::new();
    for edit in edits {
        edit.held
            .iter()
            .for_each(|why| paths.entry(why).or_default().push(&edit.path));
    }
    paths
        .iter()
        .map(|(why, paths)| format!("not committed: {}: {why}", crate::text::some_of(paths, 3)))
        .collect()
}

fn mode_of(file: &fs::Metadata) -> Option<u32> {
    #[cfg(unix)]
    let is_executable = Some(std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0);
    #[cfg(not(unix))]
    let is_executable = None::<bool>.filter(|_| file.is_file());
    is_executable.map(|is_executable| if is_executable { EXECUTABLE } else { FILE })
}

/// An edit that is held back is never overwritten.
pub fn spare_held(changes: &[FileChange], edits: &[HandEdit]) -> Result<()> {
    for HandEdit { path, held, .. } in edits {
        if let Some(why) = held
            .as_ref()
            .filter(|_| changes.iter().any(|change| change.path == *path))
        {
            crate::error::bail!("{path} has to change, and its hand edit is held back: {why}");
        }
    }
    Ok(())
}
