//! The lock that writers take in turn. The system drops it when its holder dies.

use std::fs::{File, TryLockError};
use std::sync::mpsc;
use std::time::Duration;

use super::{Store, git_lock, journal};
use crate::error::{AtPath, Result, bail};

const PATIENCE: Duration = Duration::from_secs(30);

/// Proof that this process is the only writer, and that no transaction lies half done.
pub struct Lock {
    file: File,
}

impl Lock {
    /// The lock holds until this handle is closed as well.
    pub(super) fn share(&self) -> std::io::Result<File> {
        self.file.try_clone()
    }
}

impl Store {
    pub fn lock(&self) -> Result<Lock> {
        if let Some(lock) = self.try_lock()? {
            return Ok(lock);
        }
        let path = self.state("lock");
        let file = self.lock_file("lock")?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || drop(sender.send(file.lock().map(|()| file))));
        match receiver.recv_timeout(PATIENCE) {
            Ok(file) => self.recovered(file.at(&path)?),
            Err(_) => {
                bail!("another memrepo has held {} for {} s", path.display(), PATIENCE.as_secs();
                "let it finish or stop it, then try again")
            }
        }
    }

    pub fn try_lock(&self) -> Result<Option<Lock>> {
        let file = self.lock_file("lock")?;
        match file.try_lock() {
            Ok(()) => self.recovered(file).map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(&self.state("lock")),
        }
    }

    /// Lets a reader clear up after a writer that died. If it cannot, the next writer will.
    pub fn recover_if_idle(&self) {
        if journal::exists(self) || git_lock::any_taken(self) {
            drop(self.try_lock());
        }
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.new_state(name)?;
        File::options()
            .append(true)
            .read(true)
            .create(true)
            .open(&path)
            .at(&path)
    }

    fn recovered(&self, file: File) -> Result<Lock> {
        git_lock::clear_our_own(self)?;
        journal::recover(self)?;
        Ok(Lock { file })
    }

    /// Waits for any other sync of this clone. Writers go on meanwhile.
    pub fn sync_turn(&self) -> Result<File> {
        let file = self.lock_file("sync-turn")?;
        file.lock().map(|()| file).at(&self.state("sync-turn"))
    }

    /// None if an automatic sync is waiting already, which will carry the latest change too.
    pub fn await_sync(&self) -> Option<File> {
        self.lock_file("sync-waiting")
            .ok()
            .filter(|file| file.try_lock().is_ok())
    }
}
