//! The lock files that a killed fetch or push leaves behind.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Result};
use crate::platform::process;
use crate::store::commit::git_lock::{any_taken, locate};
use crate::store::layout::Store;
use crate::store::state::StateFile;

/// The lock files that a fetch or a push may take.
fn transfer_locks(git_dir: &Path) -> Vec<PathBuf> {
    let refs = walkdir::WalkDir::new(git_dir.join("refs/remotes"))
        .into_iter()
        .flatten();
    refs.map(walkdir::DirEntry::into_path)
        .chain(["packed-refs.lock", "shallow.lock"].map(|name| git_dir.join(name)))
        .filter(|path| path.extension().is_some_and(|end| end == "lock") && path.is_file())
        .collect()
}

/// Runs a fetch or a push, and first records which of git's lock files exist. If the transfer is killed, the
/// locks that appeared meanwhile were its own, and the next transfer removes them. The caller must hold the
/// sync lock.
pub fn while_transferring<T>(store: &Store, transfer: impl FnOnce() -> Result<T>) -> Result<T> {
    let (git, note) = (store.git()?, store.state(StateFile::Transfer));
    clear_transfer(store, git.common_dir())?;
    note.write(format!("{:?}", transfer_locks(git.common_dir())))?;
    let done = transfer();
    match done {
        Ok(_) => fs::remove_file(&note).at(&note)?,
        Err(_) => clear_transfer(store, git.common_dir())?,
    }
    done
}

fn left_by_transfer(store: &Store, git_dir: &Path) -> Vec<PathBuf> {
    let Ok(before) = fs::read_to_string(store.state(StateFile::Transfer)) else {
        return Vec::new();
    };
    let mut locks = transfer_locks(git_dir);
    locks.retain(|lock| !before.contains(&format!("{lock:?}")));
    locks
}

fn clear_transfer(store: &Store, git_dir: &Path) -> Result<()> {
    // A git that is still running releases its locks within a moment, so they are waited for before any is
    // removed.
    process::wait_until(store.limits.git_lock, || {
        left_by_transfer(store, git_dir).is_empty()
    });
    for lock in left_by_transfer(store, git_dir) {
        fs::remove_file(&lock).at(&lock)?;
    }
    store.state(StateFile::Transfer).remove();
    Ok(())
}

/// Git's lock files that stand in the way of a write or a sync, and that we will not clear.
pub fn foreign_locks(store: &Store) -> Vec<PathBuf> {
    let Ok(git) = store.git() else {
        return Vec::new();
    };
    let branch = git.branch().ok().flatten();
    let ours = left_by_transfer(store, git.common_dir());
    let names = ["index", "HEAD", "config"]
        .into_iter()
        .chain(branch.as_deref());
    let locks = names.filter_map(|name| Some(locate(store, name).ok()?.1));
    locks
        .filter(|lock| lock.exists() && !any_taken(store))
        .chain(transfer_locks(git.common_dir()))
        .filter(|lock| !ours.contains(lock))
        .collect()
}
