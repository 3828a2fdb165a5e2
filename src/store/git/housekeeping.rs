//! Keeps a store's git dir small.
//!
//! Each commit writes its folder's whole tree as a loose object, which takes over 100 KB in a large domain and packs
//! into a few bytes. `git gc --auto` only counts loose objects, and would let them grow to hundreds of megabytes.

use std::fs;
use std::path::Path;

use super::object::Oid;
use super::repo::Git;
use super::system::{DURABLY, NO_HOOKS};
use crate::store::disk;

const MAX_LOOSE_BYTES: u64 = 12 << 20;
/// The room that even the smallest file takes on a disk.
const BLOCK_BYTES: u64 = 4 << 10;

/// The settings with which `git gc` takes no lock on a reference, so that it cannot get in the way of a commit.
pub const LEAVING_REFERENCES: [&str; 6] = [
    "-c",
    "gc.packRefs=false",
    "-c",
    "gc.reflogExpire=never",
    "-c",
    "gc.reflogExpireUnreachable=never",
];

/// Starts git's garbage collection in the background, if that is due after this commit.
pub fn after_commit(git: &Git, commit: Oid) {
    // The hash picks about one commit in 16 for a look, with no stored counter.
    let lot = commit.as_bytes()[0];
    if lot >= 16 || git.config().get("gc.auto") == Some("0") {
        return;
    }
    let how = match loose_bytes(&git.common_dir().join("objects")) {
        bytes if bytes > MAX_LOOSE_BYTES => "--keep-largest-pack",
        // Git also counts the packs, of which each sync may add one.
        _ if lot < 4 => "--auto",
        _ => return,
    };
    git.system().detach(
        &[
            &NO_HOOKS[..],
            &DURABLY,
            &LEAVING_REFERENCES,
            &["gc", "--quiet", how],
        ]
        .concat(),
    );
}

/// The room that the loose objects take which were written since the last pack. Older ones are those that git has
/// chosen not to pack.
fn loose_bytes(objects: &Path) -> u64 {
    let packed_at = fs::metadata(objects.join("pack"))
        .and_then(|folder| folder.modified())
        .ok();
    let folders = disk::entries(objects).filter(|folder| folder.file_name().len() == 2);
    let files = folders.flat_map(|folder| {
        disk::entries(&folder.path())
            .filter_map(|file| file.metadata().ok())
            .collect::<Vec<_>>()
    });
    files
        .filter(|file| file.modified().ok() >= packed_at)
        .map(|file| file.len().max(BLOCK_BYTES))
        .sum()
}
