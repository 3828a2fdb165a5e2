//! Turns what a commit or a merge holds into changes to the work tree.

use super::merge::Files;
use crate::error::Result;
use crate::store::commit::{FileChange, Origin};
use crate::store::disk;
use crate::store::git::{Git, Oid, Version, blob_id};

/// What `to` holds at each path where it differs from `from`.
pub fn files(git: &Git, from: Option<Oid>, to: Oid) -> Result<Files> {
    let deltas = git.diff(from, Some(to))?.into_iter();
    deltas
        .map(|delta| {
            Ok((
                delta.path.clone(),
                delta
                    .new
                    .map(|blob| Version::read(git, &delta.path, blob))
                    .transpose()?,
            ))
        })
        .collect()
}

/// The changes that bring the work tree from the files of the commit `from` to those in `wanted`.
pub fn changes(git: &Git, from: Option<Oid>, wanted: &Files) -> Result<Vec<FileChange>> {
    let mut tree = git.snapshot(from)?;
    let mut changes = Vec::new();
    for (path, file) in wanted {
        let old = tree
            .get(path)?
            .map(|blob| Version::read(git, path, blob))
            .transpose()?;
        if old.as_ref().map(|old| (old.mode, &old.bytes))
            == file.as_ref().map(|new| (new.mode, &new.bytes))
        {
            continue;
        }
        // If the file cannot be read, the guard reports that later.
        let on_disk = disk::inside(git.root(), path)
            .ok()
            .and_then(|_| disk::read_named(git.root(), path, usize::MAX).ok()?);
        changes.push(FileChange {
            path: path.clone(),
            on_disk: on_disk.as_deref().map(blob_id),
            content: file.as_ref().map(|file| file.bytes.clone()),
            mode: file.as_ref().map(|file| file.mode),
            origin: Origin::History,
        });
    }
    Ok(changes)
}
