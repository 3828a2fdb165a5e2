//! The locks that writers and syncs take in turn.

use std::time::Duration;

use super::{git_lock, journal};
use crate::error::{AtPath, Error, Result};
use crate::platform::process;
use crate::store::file_lock::FileLock;
use crate::store::layout::Store;

const PATIENCE: Duration = Duration::from_secs(30);
/// A sync may spend long on the network, and stops by itself once the remote is silent.
const SYNC_PATIENCE: Duration = Duration::from_secs(600);

/// Proof that this process is the only writer, and that no transaction lies half done.
pub struct Lock(pub FileLock);

impl Store {
    pub fn lock(&self) -> Result<Lock> {
        self.recovered(self.wait_for("lock", PATIENCE)?)
    }

    pub fn try_lock(&self) -> Result<Option<Lock>> {
        let lock = self.take("lock", Duration::ZERO)?;
        lock.map(|lock| self.recovered(lock)).transpose()
    }

    /// Lets a reader clear up after a writer that died. If it cannot, the next writer will.
    pub fn recover_if_idle(&self) {
        if journal::exists(self) || git_lock::any_taken(self) {
            drop(self.try_lock());
        }
    }

    /// Waits for any other sync of this clone. Writers go on meanwhile.
    pub fn sync_turn(&self) -> Result<FileLock> {
        self.wait_for("sync-turn", SYNC_PATIENCE)
    }

    /// None if an automatic sync is waiting already, which will carry the latest change too.
    pub fn await_sync(&self) -> Option<FileLock> {
        self.take("sync-waiting", Duration::ZERO).ok()?
    }

    /// Locks that the system will not drop if their holder is dead, each with the way to clear it.
    pub fn lasting_locks(&self) -> Vec<String> {
        let files = ["lock", "sync-turn", "sync-waiting"]
            .map(|name| FileLock::owner_file(&self.state(name)));
        let is_held = |file: &&std::path::PathBuf| {
            std::fs::read_to_string(file).is_ok_and(|owner| !process::has_ended(&owner))
        };
        let advice = |file: &std::path::PathBuf| {
            format!(
                "if no memrepo is running on any machine, delete {}",
                file.display()
            )
        };
        files.iter().filter(is_held).map(advice).collect()
    }

    fn take(&self, name: &str, patience: Duration) -> Result<Option<FileLock>> {
        let path = self.new_state(name)?;
        FileLock::take(&path, patience).at(&path)
    }

    fn wait_for(&self, name: &str, patience: Duration) -> Result<FileLock> {
        self.take(name, patience)?.ok_or_else(|| {
            let usual = "let it finish or stop it, then try again".to_owned();
            Error::new(format!(
                "another memrepo has held {} for {} s",
                self.state(name).display(),
                patience.as_secs()
            ))
            .hint([vec![usual], self.lasting_locks()].concat().join("; "))
        })
    }

    fn recovered(&self, lock: FileLock) -> Result<Lock> {
        git_lock::clear_our_own(self)?;
        journal::recover(self)?;
        Ok(Lock(lock))
    }
}
