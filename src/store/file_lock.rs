//! A lock between processes that also works on file systems without file locking.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use crate::platform::process;

/// The age at which an empty owner file, or a leftover `.clearing` file, is taken to belong to a dead
/// process.
const ABANDONED_AFTER: Duration = Duration::from_secs(5);

/// The system's lock on a file, which it drops when the holder dies. Where the file system refuses
/// that, the lock is a second file that names its holder, much as git's locks are.
pub struct FileLock {
    pub file: File,
    owner_file: Option<PathBuf>,
}

impl FileLock {
    /// Locks the file at `path`, and creates it if need be. None if another process still holds the lock
    /// after `timeout`.
    pub fn take(path: &Path, timeout: Duration) -> io::Result<Option<Self>> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        let locked = |file, owner_file| Self { file, owner_file };
        match file.try_lock() {
            Ok(()) => Ok(Some(locked(file, None))),
            Err(TryLockError::WouldBlock) if timeout.is_zero() => Ok(None),
            Err(TryLockError::WouldBlock) => {
                let (sender, receiver) = mpsc::channel();
                std::thread::spawn(move || drop(sender.send(file.lock().map(|()| file))));
                let file = receiver.recv_timeout(timeout).ok().transpose()?;
                Ok(file.map(|file| locked(file, None)))
            }
            Err(TryLockError::Error(_)) => {
                let (owner_file, mut claimed) = (Self::owner_file(path), Ok(false));
                process::wait_until(timeout, || {
                    claimed = claim(&owner_file);
                    !matches!(claimed, Ok(false))
                });
                Ok(claimed?.then(|| locked(file, Some(owner_file))))
            }
        }
    }

    /// The path of the file that names the lock's holder. That file exists only while the lock is held on a
    /// file system without locks.
    pub fn owner_file(path: &Path) -> PathBuf {
        path.with_extension("owner")
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.owner_file.as_ref().map(fs::remove_file);
    }
}

/// Tries to take the lock by creating the owner file, after removing one that a dead process left. False if a
/// process that may be alive holds it.
fn claim(owner_file: &Path) -> io::Result<bool> {
    let is_old = |path: &Path| {
        let modified = fs::metadata(path).and_then(|file| file.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    };
    let is_abandoned = || {
        fs::read_to_string(owner_file).is_ok_and(|owner| {
            process::has_ended(&owner) || (owner.is_empty() && is_old(owner_file))
        })
    };
    if is_abandoned() {
        // One process at a time clears the abandoned file, so that none removes a lock that another has just
        // taken.
        let turn = owner_file.with_extension("clearing");
        if File::create_new(&turn).is_ok() {
            let cleared = is_abandoned()
                .then(|| fs::remove_file(owner_file))
                .transpose();
            fs::remove_file(&turn).and(cleared)?;
        } else if is_old(&turn) {
            let _ = fs::remove_file(&turn);
        }
    }
    match File::create_new(owner_file) {
        Ok(mut file) => file
            .write_all(process::own_name().as_bytes())
            .map(|()| true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
