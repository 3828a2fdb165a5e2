//! Replaces several files so that a crash at any instant can be undone or finished.
//!
//! New content waits in numbered slots beside the journal. Placing a file swaps it with its slot,
//! so what it displaced can be checked afterwards and put back. Whether HEAD has moved decides
//! which way recovery goes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git::blob_id;
use super::git_lock::GitLock;
use super::staging::Staging;
use super::transaction::FileChange;
use super::{Oid, Store, disk};
use crate::error::{AtPath, Error, Result};

const JOURNAL: &str = "journal";
const SLOTS: &str = "slots";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// HEAD when the transaction began.
    parent: Option<String>,
    steps: Vec<Step>,
}

/// The hashes of a file's content before and after. None is no file.
#[derive(Serialize, Deserialize)]
struct Step {
    path: String,
    before: Option<String>,
    after: Option<String>,
}

pub fn exists(store: &Store) -> bool {
    store.state(JOURNAL).exists()
}

/// A journal that cannot be parsed was cut off while being written, before any file was touched.
fn read(store: &Store) -> Option<Journal> {
    serde_json::from_slice(&fs::read(store.state(JOURNAL)).ok()?).ok()
}

impl Store {
    /// The files that a transaction is replacing right now.
    pub fn paths_in_flux(&self) -> Vec<String> {
        let steps = read(self).into_iter().flat_map(|journal| journal.steps);
        steps
            .filter(|step| step.before != step.after)
            .map(|step| step.path)
            .collect()
    }
}

pub fn recover(store: &Store) -> Result<()> {
    if let Some(journal) = read(store) {
        let git = store.git()?;
        match git.head()? {
            Some(head) if Some(head.to_string()) != journal.parent => {
                journal.roll_forward(store)?;
                let lock = GitLock::take(store, "index")?;
                let paths = journal.steps.iter().map(|step| step.path.as_str());
                Staging::read(store, &git)?.write(lock, &git, head, paths)?;
            }
            _ => journal.roll_back(store)?,
        }
    }
    clear(store)
}

/// A folder for the holder of the lock. Recovery removes it if its maker dies.
pub fn scratch(store: &Store) -> Result<tempfile::TempDir> {
    let slots = store.state(SLOTS);
    fs::create_dir_all(&slots)
        .and_then(|()| tempfile::tempdir_in(&slots))
        .at(&slots)
}

pub fn clear(store: &Store) -> Result<()> {
    let unless_absent = |result: std::io::Result<()>| {
        result.or_else(|e| if disk::is_absent(&e) { Ok(()) } else { Err(e) })
    };
    unless_absent(fs::remove_file(store.state(JOURNAL))).at(&store.state(JOURNAL))?;
    unless_absent(fs::remove_dir_all(store.state(SLOTS))).at(&store.state(SLOTS))
}

impl Journal {
    /// Fills the slots and writes the journal. Also returns what has to be flushed before `apply`.
    pub fn begin(
        store: &Store,
        parent: Option<Oid>,
        changes: &[FileChange],
    ) -> Result<(Self, Vec<PathBuf>)> {
        let slots = store.state(SLOTS);
        fs::create_dir_all(&slots).at(&slots)?;
        let mut unflushed = vec![store.state(JOURNAL), store.state(""), slots];
        let mut steps = Vec::new();
        for (number, change) in changes.iter().enumerate() {
            // An earlier step may remove a symlink on the way, so the path is checked when its turn comes.
            let target = store.root.join(&change.path);
            let after = change.content.as_deref().map(blob_id);
            if let Some(content) = change
                .content
                .as_deref()
                .filter(|_| after != change.on_disk)
            {
                let slot = slot(store, number);
                fill(&slot, content, change.mode, &target).at(&target)?;
                unflushed.push(slot);
            }
            let [before, after] = [change.on_disk, after].map(|id| id.map(|id| id.to_string()));
            steps.push(Step {
                path: change.path.clone(),
                before,
                after,
            });
        }
        let journal = Self {
            parent: parent.map(|id| id.to_string()),
            steps,
        };
        let text = serde_json::to_vec(&journal).map_err(std::io::Error::from)?;
        fs::write(store.state(JOURNAL), text).at(&store.state(JOURNAL))?;
        Ok((journal, unflushed))
    }

    /// Deletions come first, since a new file may take the name of a folder that they empty.
    fn moves(&self) -> impl DoubleEndedIterator<Item = (usize, &Step)> {
        let moving = || {
            self.steps
                .iter()
                .enumerate()
                .filter(|(_, step)| step.before != step.after)
        };
        moving()
            .filter(|(_, step)| step.after.is_none())
            .chain(moving().filter(|(_, step)| step.after.is_some()))
    }

    /// Puts the new files in place. Returns the folders that changed.
    pub fn apply(&self, store: &Store) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for (number, step) in self.moves() {
            let target = step.place(store, &slot(store, number))?;
            folders.extend(
                target
                    .ancestors()
                    .skip(1)
                    .take(step.path.split('/').count())
                    .map(Path::to_owned),
            );
            store.fault.at("file")?;
        }
        Ok(folders)
    }

    fn roll_forward(&self, store: &Store) -> Result<()> {
        for (number, step) in self.moves() {
            let slot = slot(store, number);
            let waiting = hash(&slot)? == step.after && !set_aside(&slot).exists();
            if waiting && hash(&store.root.join(&step.path))? == step.before {
                step.place(store, &slot)?;
            }
        }
        Ok(())
    }

    /// Leaves alone any file that someone has edited since we placed it.
    pub fn roll_back(&self, store: &Store) -> Result<()> {
        for (number, step) in self.moves().rev() {
            let Ok(target) = disk::inside(&store.root, &step.path) else {
                continue;
            };
            let slot = slot(store, number);
            let (now, aside) = (hash(&target)?, set_aside(&slot));
            let displaced = match (hash(&aside)?, hash(&slot)?) {
                (Some(_), _) => Some(aside),
                (None, held) if held.is_some() && held != step.after => Some(slot),
                _ => None,
            };
            match displaced {
                Some(displaced) if now.is_none() || now == step.after => {
                    disk::create_parent(&target)?;
                    fs::rename(displaced, &target).at(&target)?;
                }
                None if step.before.is_none() && now == step.after => {
                    fs::remove_file(&target).at(&target)?;
                    disk::prune_folders(&store.root, &target);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Step {
    fn place(&self, store: &Store, slot: &Path) -> Result<PathBuf> {
        let target = disk::inside(&store.root, &self.path)?;
        let interfered = || {
            Error::new(format!(
                "{} was changed by something else during the write",
                self.path
            ))
            .hint("that edit was kept and this change was not made; try again")
            .with_kind(crate::error::ErrorKind::Interfered)
        };
        if hash(&target)? != self.before {
            return Err(interfered());
        }
        let displaced = if self.before.is_none() {
            None
        } else if self.after.is_some() && disk::exchange(slot, &target) {
            Some(slot.to_owned())
        } else {
            fs::rename(&target, set_aside(slot)).at(&target)?;
            Some(set_aside(slot))
        };
        if self.after.is_none() {
            disk::prune_folders(&store.root, &target);
        } else if displaced.as_deref() != Some(slot) {
            disk::create_parent(&target)?;
            disk::rename_new(slot, &target).at(&target)?;
        }
        // An editor may have saved between the check and the swap.
        match displaced {
            Some(displaced) if hash(&displaced)? != self.before => Err(interfered()),
            _ => Ok(target),
        }
    }
}

fn slot(store: &Store, number: usize) -> PathBuf {
    store.state(SLOTS).join(number.to_string())
}

/// Where a file goes when it is deleted, or cannot be swapped with its slot.
fn set_aside(slot: &Path) -> PathBuf {
    slot.with_extension("old")
}

fn hash(path: &Path) -> Result<Option<String>> {
    Ok(disk::read_file(path, usize::MAX)
        .at(path)?
        .map(|bytes| blob_id(&bytes).to_string()))
}

/// The new file takes the permissions of the one that it replaces.
#[cfg(unix)]
fn fill(slot: &Path, content: &[u8], mode: Option<u32>, target: &Path) -> std::io::Result<()> {
    use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};

    use super::git::{EXECUTABLE, SYMLINK};
    if mode == Some(SYMLINK) {
        return std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(content), slot);
    }
    fs::write(slot, content)?;
    let old = fs::symlink_metadata(target)
        .ok()
        .filter(fs::Metadata::is_file);
    let bits = match (old.map(|old| old.permissions().mode()), mode) {
        (old, Some(EXECUTABLE)) => old.map_or(0o755, |bits| bits | 0o100),
        (Some(bits), Some(_)) => bits & !0o111,
        (Some(bits), None) => bits,
        (None, _) => return Ok(()),
    };
    fs::set_permissions(slot, fs::Permissions::from_mode(bits))
}

#[cfg(not(unix))]
fn fill(slot: &Path, content: &[u8], _: Option<u32>, _: &Path) -> std::io::Result<()> {
    fs::write(slot, content)
}
