//! The states that block a write or a sync, for `doctor`.

use std::fs;

use super::commit::{Allow, journal, lock};
use super::disk;
use super::failures::FailedStep;
use super::git::{COMPLETE_THE_CLONE, IndexFile, PARTIAL_CLONE};
use super::layout::Store;
use super::state::StateFile;
use super::sync::incoming::{Incoming, not_checked_out};
use super::sync::remote::Upstream;
use super::sync::transfer_locks;
use crate::error::{AtPath, ErrorKind, Result};

/// A line for each state that blocks a write or a sync, with how to fix it. `memories` is the number of
/// memories in the store.
pub fn obstacles(store: &Store, memories: usize) -> Vec<String> {
    let mut found: Vec<_> = transfer_locks::foreign_locks(store)
        .iter()
        .map(|lock| {
            format!(
                "{} blocks writes or syncs; if no git is running, delete it",
                lock.display()
            )
        })
        .collect();
    let lasting = lock::lasting_locks(store).into_iter();
    found.extend(lasting.map(|advice| format!("the store is locked; {advice}")));
    found.extend(
        try_writing(store)
            .err()
            .map(|error| format!("writes fail: {error}")),
    );
    found.extend(journal::unrecovered(store));
    let Ok(git) = store.git() else { return found };
    let upstream = git
        .writable_branch()
        .ok()
        .and_then(|branch| Upstream::of(&git, &branch));
    // A recorded failure is shown only while its hook, signing or remote is still set up, since otherwise no
    // later try would ever clear it.
    for (trouble, applies) in [
        (FailedStep::Commit, git.needs_system_git()),
        (FailedStep::Transfer, upstream.is_some()),
        (FailedStep::SideBranch, upstream.is_some()),
    ] {
        let file = store.state(StateFile::Failures).join(trouble.file_name());
        found.extend(fs::read_to_string(file).ok().filter(|_| applies));
    }
    if git.config().is_partial_clone() {
        found.push(format!("{PARTIAL_CLONE}; {COMPLETE_THE_CLONE}"));
    }
    if let Ok(index_file) = IndexFile::open(&store.git_dir) {
        let absent = index_file
            .skipped()
            .filter(|path| !disk::can_hold(&store.root, path));
        found.extend(absent.map(|path| not_checked_out(&path)));
    }
    let refusal = upstream
        .and_then(|upstream| upstream.tip(&git).ok()?)
        .and_then(|tip| Incoming::plan(store, &git, tip, memories, Allow::default()).err());
    let lasting = refusal.filter(|error| error.kind != ErrorKind::Interfered);
    found.extend(lasting.map(|error| format!("what was last fetched cannot be merged: {error}")));
    found
}

/// Tests whether writes can work: takes the lock, which recovers from any crash, and makes a temporary file
/// in the folders that a write uses.
fn try_writing(store: &Store) -> Result<()> {
    lock::try_take(store)?;
    let objects = store.git().map_or(store.git_dir.clone(), |git| {
        git.common_dir().join("objects")
    });
    [store.state_folder(), objects]
        .iter()
        .try_for_each(|folder| tempfile::tempfile_in(folder).map(drop).at(folder))
}
