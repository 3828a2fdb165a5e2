//! The files in the store's folder that an erasure changes.

use std::collections::BTreeSet;

use walkdir::{DirEntry, WalkDir};

use crate::error::{AtPath, Result};
use crate::format::path;
use crate::ops::erase::rules::eraser::{Eraser, with_folders};
use crate::ops::erase::rules::structure;
use crate::store::commit::MAX_ATTACHMENT_BYTES;
use crate::store::{Allow, FileChange, Git, Guard, Store, blob_id, disk};

/// A file that holds something to erase, in its content or its path.
pub struct Affected {
    pub path: String,
    pub old: Vec<u8>,
    /// The content after the erasure, or None if the file is deleted.
    pub new: Option<Vec<u8>>,
    /// Whether all of the target could be erased from the file. False if some has to stay, since it is part
    /// of a key, a relation, a fixed name or the settings.
    pub is_whole: bool,
    /// Whether the store ignores the file. An erasure never changes an ignored file.
    pub is_ignored: bool,
}

/// The path and content of each file in the store's folder, ignored files included. A file over the size
/// limit comes with empty content.
pub fn on_disk(store: &Store) -> impl Iterator<Item = (String, Vec<u8>)> {
    walk(store).filter_map(|(file, entry)| {
        let bytes = disk::read_file(entry.path(), MAX_ATTACHMENT_BYTES).ok()??;
        Some((
            file,
            if bytes.len() > MAX_ATTACHMENT_BYTES {
                Vec::new()
            } else {
                bytes
            },
        ))
    })
}

/// The files that [`on_disk`] gives without content.
pub fn too_large(store: &Store) -> impl Iterator<Item = String> {
    let is_large = |entry: &DirEntry| {
        entry
            .metadata()
            .is_ok_and(|file| file.len() > MAX_ATTACHMENT_BYTES as u64)
    };
    walk(store).filter_map(move |(file, entry)| is_large(&entry).then_some(file))
}

fn walk(store: &Store) -> impl Iterator<Item = (String, DirEntry)> {
    let walk = WalkDir::new(&store.root).sort_by_file_name().into_iter();
    let entries = walk
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| {
            let below = entry.path().strip_prefix(&store.root).ok()?;
            let file = path::from_bytes(below.as_os_str().as_encoded_bytes());
            Some((file.replace(std::path::MAIN_SEPARATOR, "/"), entry))
        })
}

pub fn affected(store: &Store, git: &Git, eraser: &Eraser) -> Result<Vec<Affected>> {
    let guard = Guard::new(store, git, Allow::default())?;
    let mut affected = Vec::new();
    for (file, old) in on_disk(store) {
        let committed = guard.committed(&file)?;
        // A file with uncommitted edits is deleted if its committed version is erased.
        let is_dropped = eraser.drops(&file, blob_id(&old), &old).is_some()
            || committed.is_some_and(|blob| {
                eraser
                    .erasures()
                    .any(|erasure| erasure.has_file(&file, blob.id))
            });
        let is_ignored = || committed.is_none() && guard.members.excludes_new(&file).is_some();
        let (new, is_whole) = match eraser.content(&file, &old) {
            _ if is_dropped => (None, true),
            Some(new) => (Some(new.bytes), new.is_whole),
            None if eraser.shown(&file) == file => continue,
            // A file over the size limit has not been read, so it is skipped. If it is committed, it is
            // renamed along with the rewritten history.
            None if old.is_empty()
                && !is_ignored()
                && store.read(&file)?.is_some_and(|all| !all.is_empty()) =>
            {
                continue;
            }
            None => (Some(old.clone()), true),
        };
        affected.push(Affected {
            is_whole: is_whole && (is_dropped || !eraser.stays_in_path(&file)),
            is_ignored: is_ignored(),
            path: file,
            old,
            new,
        });
    }
    Ok(affected)
}

/// Adds rules to this clone's `info/exclude` so that ignored files stay ignored after the erasure. The
/// files themselves never move, but the rule that ignores them may move with its folder, or be rewritten in
/// a clone that follows the erasure.
pub fn keep_ignored(
    git: &Git,
    eraser: &Eraser,
    affected: &[Affected],
    changes: &[FileChange],
) -> Result<()> {
    if !changes
        .iter()
        .any(|change| structure::is_settings(&change.path))
    {
        return Ok(());
    }
    let renamed = |file: &Affected| {
        with_folders(&file.path)
            .find(|place| eraser.shown(place) != *place)
            .map(exact_rule)
    };
    let rules: BTreeSet<_> = affected
        .iter()
        .filter(|file| file.is_ignored)
        .filter_map(renamed)
        .collect();
    let file = git.common_dir().join("info/exclude");
    if rules.is_empty() {
        return Ok(());
    }
    let old = disk::read_file(&file, usize::MAX)
        .at(&file)?
        .unwrap_or_default();
    disk::write_atomically(
        &file,
        &[old, b"\n".into(), String::from_iter(rules).into()].concat(),
    )
}

/// A line of an ignore file that matches just this path.
fn exact_rule(place: &str) -> String {
    let escaped = |c: char| {
        if "\\*?[] ".contains(c) {
            format!("\\{c}")
        } else {
            c.into()
        }
    };
    format!("/{}\n", place.chars().map(escaped).collect::<String>())
}
