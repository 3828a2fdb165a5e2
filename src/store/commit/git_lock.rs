//! Git's own `.lock` files, taken so that we can later prove that they are ours.
//!
//! Each is a hard link to a token in our state folder. After a crash, a lock that is the same file as its
//! token is ours to remove. Any other belongs to someone else and is never touched.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::error::{AtPath, Result, bail};
use crate::platform;
use crate::store::disk;
use crate::store::layout::Store;
use crate::store::state::StateFile;

pub struct GitLock {
    pub target: PathBuf,
    /// The lock file. What is written here becomes the target on [`GitLock::commit`].
    pub path: PathBuf,
    token: PathBuf,
    is_locked: bool,
}

impl GitLock {
    /// Locks one of git's files, and waits briefly if another process holds it. `name` is relative to the git
    /// dir, such as `index` or `refs/heads/main`.
    pub fn take(store: &Store, name: &str) -> Result<Self> {
        let (target, path) = locate(store, name)?;
        let token = store
            .state(StateFile::GitLocks)
            .child(utf8_percent_encode(name, NON_ALPHANUMERIC).to_string())
            .prepare()?;
        File::create_new(&token).at(&token)?;
        let mut lock = Self {
            target,
            path,
            token,
            is_locked: false,
        };
        let deadline = Instant::now() + store.limits.git_lock;
        loop {
            disk::create_parent(&lock.path)?;
            // Without hard links the lock still works, but a crash leaves it for the user to
            // remove.
            let linked = fs::hard_link(&lock.token, &lock.path);
            match linked.or_else(|_| File::create_new(&lock.path).map(drop)) {
                Ok(()) => break,
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(error).at(&lock.path);
                }
                Err(_) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(10))
                }
                Err(_) => bail!("another git process holds {}", lock.path.display();
                    "wait for it; if no git is running, delete that file and try again"),
            }
        }
        lock.is_locked = true;
        Ok(lock)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        fs::write(&self.path, bytes).at(&self.path)
    }

    pub fn replace(self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)?;
        self.commit()
    }

    pub fn commit(mut self) -> Result<()> {
        platform::rename(&self.path, &self.target).at(&self.target)?;
        self.is_locked = false;
        Ok(())
    }
}

impl Drop for GitLock {
    fn drop(&mut self) {
        if self.is_locked {
            let _ = platform::remove_file(&self.path);
        }
        let _ = fs::remove_file(&self.token);
    }
}

pub fn locate(store: &Store, name: &str) -> Result<(PathBuf, PathBuf)> {
    // A linked work tree shares its branches and config with the main one.
    let shared = !matches!(name, "index" | "HEAD") && store.git_dir.join("commondir").exists();
    let folder = if shared {
        store.git()?.common_dir().to_owned()
    } else {
        store.git_dir.clone()
    };
    Ok((folder.join(name), folder.join(format!("{name}.lock"))))
}

fn tokens(store: &Store) -> impl Iterator<Item = fs::DirEntry> {
    disk::entries(&store.state(StateFile::GitLocks))
}

pub fn any_taken(store: &Store) -> bool {
    tokens(store).next().is_some()
}

/// Removes the locks that a killed memrepo left. The caller holds the store's lock, so no token is
/// in use.
pub fn clear_our_own(store: &Store) -> Result<()> {
    let remove = |path: &Path| fs::remove_file(path).at(path);
    for token in tokens(store) {
        let name = token.file_name();
        let (_, lock) = locate(
            store,
            &percent_decode_str(&name.to_string_lossy()).decode_utf8_lossy(),
        )?;
        if same_file::is_same_file(token.path(), &lock).unwrap_or(false) {
            remove(&lock)?;
        }
        remove(&token.path())?;
    }
    Ok(())
}
