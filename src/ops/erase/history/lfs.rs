//! The files that Git LFS keeps in `.git/lfs`, of which a commit holds only a pointer.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use crate::error::Result;
use crate::store::Git;
use crate::store::git::raw::{Kind, Objects};

/// The limit in the specification of Git LFS.
const MAX_POINTER_BYTES: usize = 1024;

/// The hash of the content that an LFS pointer stands for. None if the blob is not a pointer.
pub fn pointed_at(blob: &[u8]) -> Option<&str> {
    let is_pointer = blob.len() < MAX_POINTER_BYTES && blob.starts_with(b"version https://");
    let mut lines = str::from_utf8(Some(blob).filter(|_| is_pointer)?)
        .ok()?
        .lines();
    lines.find_map(|line| line.strip_prefix("oid sha256:"))
}

/// Each file of this clone's LFS folder, with its name. An object's name is the hash of its content.
pub fn files(git: &Git) -> Vec<(String, PathBuf)> {
    let entries = walkdir::WalkDir::new(git.common_dir().join("lfs"))
        .into_iter()
        .flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| {
            (
                entry.file_name().to_string_lossy().into_owned(),
                entry.into_path(),
            )
        })
        .collect()
}

/// Deletes the LFS files that no pointer in the repository refers to. Call this after git has dropped the
/// old pointers.
pub fn prune(git: &Git) -> Result<()> {
    let files = files(git);
    if files.is_empty() {
        return Ok(());
    }
    let (objects, mut wanted) = (Objects::of(git)?, HashSet::new());
    for id in objects.all()? {
        if objects.kind(id)? == Kind::Blob {
            wanted.extend(pointed_at(objects.read(id)?.data()).map(str::to_owned));
        }
    }
    for (_, file) in files.iter().filter(|(name, _)| !wanted.contains(name)) {
        let _ = fs::remove_file(file);
    }
    Ok(())
}
