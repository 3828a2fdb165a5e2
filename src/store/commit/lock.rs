//! The locks that writers and syncs take in turn.

use std::time::Duration;

use super::{git_lock, journal};
use crate::error::{AtPath, Error, Result};
use crate::platform::process;
use crate::store::file_lock::FileLock;
use crate::store::layout::Store;
use crate::store::state::StateFile;

const TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait for another sync. It is long because a sync may spend long on the network, and stops by
/// itself once the remote is silent.
const SYNC_TIMEOUT: Duration = Duration::from_secs(600);

/// Proof that this process is the only writer, and that no transaction lies half done.
pub struct Lock(pub FileLock);

pub fn take(store: &Store) -> Result<Lock> {
    recovered(store, wait_for(store, StateFile::WriteLock, TIMEOUT)?)
}

pub fn try_take(store: &Store) -> Result<Option<Lock>> {
    let lock = take_named(store, StateFile::WriteLock, Duration::ZERO)?;
    lock.map(|lock| recovered(store, lock)).transpose()
}

/// Lets a reader clear up after a writer that died. If it cannot, the next writer will.
pub fn recover_if_idle(store: &Store) {
    if journal::exists(store) || git_lock::any_taken(store) {
        drop(try_take(store));
    }
}

/// Waits for any other sync of this clone. Writers go on meanwhile.
pub fn sync_turn(store: &Store) -> Result<FileLock> {
    wait_for(store, StateFile::SyncLock, SYNC_TIMEOUT)
}

/// Takes the lock that marks an automatic sync as waiting to start. None if another is waiting already, which
/// will carry the latest change too.
pub fn try_mark_sync_waiting(store: &Store) -> Option<FileLock> {
    take_named(store, StateFile::SyncWaiting, Duration::ZERO).ok()?
}

/// Advice on how to clear each lock that is held through an owner file, which the system does not release if
/// its holder dies.
pub fn lasting_locks(store: &Store) -> Vec<String> {
    let files = [
        StateFile::WriteLock,
        StateFile::SyncLock,
        StateFile::SyncWaiting,
    ]
    .map(|name| FileLock::owner_file(&store.state(name)));
    let is_locked = |file: &&std::path::PathBuf| {
        std::fs::read_to_string(file).is_ok_and(|owner| !process::has_ended(&owner))
    };
    let advice = |file: &std::path::PathBuf| {
        format!(
            "if no memrepo is running on any machine, delete {}",
            file.display()
        )
    };
    files.iter().filter(is_locked).map(advice).collect()
}

fn take_named(store: &Store, name: StateFile, timeout: Duration) -> Result<Option<FileLock>> {
    let path = store.state(name).prepare()?;
    FileLock::take(&path, timeout).at(&path)
}

fn wait_for(store: &Store, name: StateFile, timeout: Duration) -> Result<FileLock> {
    take_named(store, name, timeout)?.ok_or_else(|| {
        let usual = "let it finish or stop it, then try again".to_owned();
        Error::new(format!(
            "another memrepo has held {} for {} s",
            store.state(name).display(),
            timeout.as_secs()
        ))
        .hint([vec![usual], lasting_locks(store)].concat().join("; "))
    })
}

fn recovered(store: &Store, lock: FileLock) -> Result<Lock> {
    git_lock::clear_our_own(store)?;
    journal::recover(store)?;
    Ok(Lock(lock))
}
