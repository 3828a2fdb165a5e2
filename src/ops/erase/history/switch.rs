//! Moves a clone over to its rewritten history. Moving the branch is the commit point: before it the
//! store is the old one, and after it any command finishes the rest.

use std::collections::BTreeMap;
use std::fs;

use super::cleanup::{Pending, STASH_LOG};
use super::files::{self, Affected};
use super::rewrite::Rewriter;
use crate::error::{Result, bail};
use crate::ops::erase::rules::eraser::Eraser;
use crate::store::Store;
use crate::store::commit::{Allow, FileChange, Guard, Origin, Writer};
use crate::store::disk;
use crate::store::git::{COMPLETE_THE_CLONE, Git, Oid, PARTIAL_CLONE, blob_id, raw};
use crate::store::sync::proposal::Proposal;
use crate::store::sync::{checkout, rewritten};

/// Fails if an erasure could not reach all of the history: in a partial or shallow clone, or with linked
/// work trees.
pub fn require_whole(store: &Store, git: &Git) -> Result<()> {
    if git.config().is_partial_clone() {
        bail!("{PARTIAL_CLONE}"; COMPLETE_THE_CLONE);
    } else if git.common_dir().join("shallow").exists() {
        bail!("the store is a shallow clone, which lacks some of its history"; "run `git fetch --unshallow` in the store");
    } else if disk::entries(&git.common_dir().join("worktrees"))
        .next()
        .is_some()
    {
        bail!("{} has linked work trees, which would keep the old history", store.root.display(); "remove them with `git worktree remove` or `git worktree prune`");
    }
    Ok(())
}

/// The commits and tags that keep history alive in this clone: references, stashes, proposals and the
/// remote's former tips. References whose names start with `except` are left out.
pub fn tips(store: &Store, git: &Git, except: Option<&str>) -> Result<Vec<Oid>> {
    let mut tips: Vec<_> = references(git, except)?
        .into_iter()
        .map(|(_, id)| id)
        .collect();
    let stashes = fs::read_to_string(store.git_dir.join(STASH_LOG)).unwrap_or_default();
    let stashes = stashes
        .lines()
        .filter_map(|line| line.split(' ').nth(1)?.parse().ok());
    let noted = stashes
        .chain(Proposal::load(store).commits())
        .chain(rewritten::remembered(store));
    tips.extend(noted.filter(|id| git.has_commit(*id)));
    Ok(tips)
}

fn references(git: &Git, except: Option<&str>) -> Result<Vec<(String, Oid)>> {
    let mut all = raw::references(git)?;
    all.retain(|(name, _)| except.is_none_or(|prefix| !name.starts_with(prefix)));
    Ok(all)
}

/// The file changes that bring the work tree to `head`. An uncommitted edit is kept, without what is
/// erased.
fn changes(
    writer: &Writer,
    eraser: &Eraser,
    head: Oid,
    affected: &[Affected],
) -> Result<Vec<FileChange>> {
    let Writer { store, git, .. } = writer;
    let old = git.head()?;
    let changes = checkout::changes(git, old, &checkout::files(git, old, head)?)?;
    let mut changes: BTreeMap<_, _> = changes
        .into_iter()
        .map(|change| (change.path.clone(), change))
        .collect();
    let guard = Guard::new(store, git, Allow::default())?;
    let is_edited = |file: &str| {
        guard
            .examine(file, Allow::default())
            .map(|edit| edit.is_some_and(|edit| !edit.is_deleted))
    };
    let mut edited = Vec::new();
    for file in affected.iter().filter(|file| !file.is_ignored) {
        edited.extend(
            is_edited(&file.path)?.then(|| (file.path.clone(), file.old.clone(), file.new.clone())),
        );
    }
    for file in changes
        .keys()
        .filter(|file| !affected.iter().any(|known| known.path == **file))
    {
        if guard.committed(file)?.is_some() && is_edited(file)? {
            edited.extend(
                store
                    .read(file)?
                    .map(|bytes| (file.clone(), bytes.clone(), Some(bytes))),
            );
        }
    }
    let change = |path: &str, on_disk, content| FileChange {
        origin: Origin::Erased,
        ..FileChange::new(path, on_disk, content)
    };
    // A file that the user has deleted or moved by hand is not brought back.
    let absent: Vec<_> = changes
        .values()
        .filter(|change| change.on_disk.is_none())
        .map(|change| change.path.clone())
        .collect();
    for file in absent {
        if guard.committed(&file)?.is_some()
            && let Some(new) = changes.get_mut(&eraser.path(&file))
            && new.on_disk.is_none()
        {
            *new = change(&new.path, None, None);
        }
    }
    for (file, old, new) in edited {
        let moved = eraser.path(&file);
        if moved != file && new.is_some() {
            changes.insert(moved.clone(), change(&moved, None, new.clone()));
        }
        changes.insert(
            file.clone(),
            change(&file, Some(blob_id(&old)), new.filter(|_| moved == file)),
        );
    }
    Ok(changes.into_values().collect())
}

/// Moves the branch and the work tree to `head`, and records in `Pending` the cleanup that is still to do.
pub fn switch(
    writer: &Writer,
    rewriter: &Rewriter,
    head: Oid,
    except: Option<&str>,
    affected: &[Affected],
) -> Result<()> {
    let Writer { store, git, .. } = writer;
    let changes = changes(writer, rewriter.eraser, head, affected)?;
    let moved = |id: Oid| {
        Some([id, rewriter.new_id(id)])
            .filter(|[old, new]| old != new)
            .map(|ids| ids.map(|id| id.to_string()))
    };
    let mut others = references(git, except)?;
    others.retain(|(name, _)| *name != writer.branch);
    let pending = Pending {
        erasures: rewriter.eraser.erasures().cloned().collect(),
        head: head.to_string(),
        references: others.into_iter().map(|(name, _)| name).collect(),
        ids: tips(store, git, except)?
            .into_iter()
            .filter_map(moved)
            .collect(),
    };
    files::keep_ignored(git, rewriter.eraser, affected, &changes)?;
    pending.save(store)?;
    store.fault.at("erase-noted")?;
    writer
        .advance(git.head()?, (head, Vec::new()), &changes, None)
        .map(drop)
}
