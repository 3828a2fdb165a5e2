//! Compares and changes trees.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Tree};

use super::object::{Blob, Delta, EXECUTABLE, FOLDER, GITLINK, Oid, SYMLINK};
use super::repo::Git;
use crate::error::{Result, bail};
use crate::format::path;

impl Git {
    /// What differs between two commits, by path and with no guess at renames. None stands for the empty
    /// tree.
    pub fn diff(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Delta>> {
        let [old, new] = [old, new].map(|commit| commit.map(|id| self.tree_id(id)).transpose());
        diff(self, "", [old?, new?])
    }
}

/// The files that differ between two trees below `prefix`. It skips the folders that are the same, whereas
/// libgit2's own diff visits every file of both trees.
fn diff(git: &Git, prefix: &str, trees: [Option<Oid>; 2]) -> Result<Vec<Delta>> {
    let mut deltas = Vec::new();
    if trees[0] == trees[1] {
        return Ok(deltas);
    } else if prefix.len() > 1024 {
        bail!("a commit holds folders nested deeper than 1,024 bytes of path");
    }
    let [old, new] = trees.map(|tree| tree.map(|id| git.tree(id)).transpose());
    for (name, sides) in differing_entries([old?, new?]) {
        let path = format!("{prefix}{name}");
        let folders = sides.map(|side| side.filter(|b| b.mode == FOLDER).map(|b| b.id));
        deltas.extend(diff(git, &format!("{path}/"), folders)?);
        let [old, new] = sides.map(|side| side.filter(|blob| blob.mode != FOLDER));
        deltas.extend((old != new).then_some(Delta { path, old, new }));
    }
    Ok(deltas)
}

fn differing_entries(trees: [Option<Tree>; 2]) -> BTreeMap<String, [Option<Blob>; 2]> {
    let [mut old, mut new] = trees
        .each_ref()
        .map(|tree| tree.iter().flatten().peekable());
    let mut differing = BTreeMap::<_, [Option<Blob>; 2]>::new();
    loop {
        let order = match (old.peek(), new.peek()) {
            (None, None) => return differing,
            (Some(a), Some(b)) => a.cmp(b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        let pair = [
            old.next_if(|_| order.is_le()),
            new.next_if(|_| order.is_ge()),
        ];
        let blobs = pair.each_ref().map(|entry| entry.as_ref().map(Blob::of));
        if blobs[0] != blobs[1]
            && let Some(entry) = pair.iter().flatten().next()
        {
            // A file and a folder of the same name sort differently and are met in separate rounds, so the
            // side that is already known is kept.
            let known = differing
                .entry(path::from_bytes(entry.name_bytes()))
                .or_default();
            *known = [blobs[0].or(known[0]), blobs[1].or(known[1])];
        }
    }
}

/// Writes the tree of `base` with these changes. Returns the new trees, the top one first.
pub fn write(git: &Git, base: Option<Oid>, changes: &[(&str, Option<Blob>)]) -> Result<Vec<Oid>> {
    let mut before = git.snapshot(base)?;
    let [mut removals, mut additions] = [const { None::<TreeUpdateBuilder> }; 2];
    let mut folders = BTreeSet::new();
    for &(file, blob) in changes {
        let name = path::to_bytes(file).into_owned();
        if let Some(blob) = blob {
            additions
                .get_or_insert_default()
                .upsert(name, blob.id, file_mode(blob.mode));
        } else if before.get(file)?.is_some() {
            removals.get_or_insert_default().remove(name);
        }
        folders.extend(file.match_indices('/').map(|(at, _)| &file[..at]));
    }
    let mut top = match base {
        Some(_) => before.id(),
        None => git.repo.treebuilder(None)?.write()?,
    };
    // One update cannot put a file where a folder was, so the removals go first.
    for mut update in [removals, additions].into_iter().flatten() {
        top = update.create_updated(&git.repo, &git.tree(top)?)?;
    }
    let (mut after, mut written) = (git.snapshot(Some(top))?, vec![top]);
    for folder in folders {
        written.extend(after.entry(folder)?.map(|tree| tree.id));
    }
    Ok(written)
}

fn file_mode(mode: u32) -> FileMode {
    match mode {
        EXECUTABLE => FileMode::BlobExecutable,
        SYMLINK => FileMode::Link,
        GITLINK => FileMode::Commit,
        _ => FileMode::Blob,
    }
}
