//! Replaces several files so that a crash at any instant can be undone or finished.
//!
//! New content waits in numbered slots beside the journal. Placing a file swaps it with its slot,
//! so what it displaced can be checked afterwards and put back. Whether HEAD has moved decides
//! which way recovery goes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git_lock::GitLock;
use super::guard::FileChange;
use crate::error::{AtPath, Error, Result};
use crate::store::disk;
use crate::store::git::{EXECUTABLE, Git, IndexFile, Oid, SYMLINK, blob_id};
use crate::store::layout::Store;
use crate::store::state::StateFile;
use crate::{format, platform};

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// HEAD when the transaction began.
    parent: Option<String>,
    steps: Vec<Step>,
}

/// The change to one file, as the hashes of its content before and after. None means that there is no file.
#[derive(Serialize, Deserialize)]
struct Step {
    path: String,
    before: Option<String>,
    after: Option<String>,
}

pub fn exists(store: &Store) -> bool {
    store.state(StateFile::Journal).exists()
}

/// Reads the journal, if there is one. One that cannot be parsed counts as absent: it was cut off while being
/// written, before any file was touched.
fn read(store: &Store) -> Option<Journal> {
    store.state(StateFile::Journal).json()
}

/// The files that a transaction is replacing right now.
pub fn paths_being_written(store: &Store) -> Vec<String> {
    let steps = read(store).into_iter().flat_map(|journal| journal.steps);
    steps
        .filter(|step| step.before != step.after)
        .map(|step| step.path)
        .collect()
}

/// Finishes or rolls back an interrupted write. A file that cannot be recovered is set aside and reported,
/// since failing over it would block every later write.
pub fn recover(store: &Store) -> Result<()> {
    let Some(journal) = read(store) else {
        return clear(store);
    };
    let git = store.git()?;
    let moved = git
        .head()?
        .filter(|head| Some(head.to_string()) != journal.parent);
    let mut steps: Vec<_> = journal.moves().collect();
    if moved.is_none() {
        steps.reverse();
    }
    let mut failures = Vec::new();
    for (number, step) in steps {
        let slot = slot(store, number);
        let done = if moved.is_some() {
            step.finish(store, &slot)
        } else {
            step.take_back(store, &slot)
        };
        failures.extend(
            done.err()
                .map(|error| format!("{number}: {}\n", error.message)),
        );
    }
    if let Some(head) = moved {
        git.ensure_index()?;
        let lock = GitLock::take(store, "index")?;
        let paths = journal.steps.iter().map(|step| step.path.as_str());
        lock.replace(&IndexFile::read(&git)?.updated(&git, head, paths)?)?;
    }
    if !failures.is_empty() {
        // On a full or read-only disk this fails too, and the next writer tries it all again.
        let name = format::digest(format!("{:?}", std::time::SystemTime::now()));
        let folder = store.state(StateFile::Unrecovered).join(&name[..8]);
        disk::write_atomically(&folder.join("failures.txt"), failures.concat().as_bytes())?;
        let _ = fs::rename(
            store.state(StateFile::JournalSlots),
            folder.join(StateFile::JournalSlots.file_name()),
        );
    }
    clear(store)
}

/// A line for each write that recovery had to leave unfinished.
pub fn unrecovered(store: &Store) -> Vec<String> {
    let folders = disk::entries(&store.state(StateFile::Unrecovered));
    let describe = |folder: fs::DirEntry| {
        format!(
            "some files of an interrupted write could not be put right; {} names them \
                and holds their other versions, so check them and delete that folder",
            folder.path().display()
        )
    };
    folders.map(describe).collect()
}

/// A temporary folder for the holder of the store's lock. Recovery removes it if that process dies.
pub fn scratch(store: &Store) -> Result<tempfile::TempDir> {
    let slots = store.state(StateFile::JournalSlots);
    fs::create_dir_all(&slots)
        .and_then(|()| tempfile::tempdir_in(&slots))
        .at(&slots)
}

pub fn clear(store: &Store) -> Result<()> {
    let unless_absent = |result: std::io::Result<()>| {
        result.or_else(|e| {
            if platform::is_absent(&e) {
                Ok(())
            } else {
                Err(e)
            }
        })
    };
    unless_absent(fs::remove_file(store.state(StateFile::Journal)))
        .at(&store.state(StateFile::Journal))?;
    unless_absent(fs::remove_dir_all(store.state(StateFile::JournalSlots)))
        .at(&store.state(StateFile::JournalSlots))
}

impl Journal {
    /// Fills the slots and writes the journal. Also returns what has to be flushed before `apply`.
    pub fn begin(
        store: &Store,
        git: &Git,
        parent: Option<Oid>,
        changes: &[FileChange],
    ) -> Result<(Self, Vec<PathBuf>)> {
        let slots = store.state(StateFile::JournalSlots);
        fs::create_dir_all(&slots).at(&slots)?;
        let mut unflushed = vec![
            store.state(StateFile::Journal).to_path_buf(),
            store.state_folder(),
            slots.to_path_buf(),
        ];
        let mut steps = Vec::new();
        for (number, change) in changes.iter().enumerate() {
            // An earlier step may remove a symlink on the way, so the path is checked when its turn
            // comes.
            let target = disk::locate(&store.root, &change.path);
            // A file whose name the file system refuses goes only into the commit, and not into the work
            // tree.
            let content = change
                .content
                .as_deref()
                .filter(|_| disk::can_hold(&store.root, &change.path));
            let after = content.map(blob_id);
            if let Some(content) = content.filter(|_| after != change.on_disk) {
                let slot = slot(store, number);
                let mode = change.mode.filter(|mode| {
                    *mode != SYMLINK || git.config().flag("core.symlinks") != Some(false)
                });
                fill(
                    &slot,
                    content,
                    mode,
                    &disk::locate(&store.root, change.source()),
                )
                .at(&target)?;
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
        fs::write(store.state(StateFile::Journal), text).at(&store.state(StateFile::Journal))?;
        Ok((journal, unflushed))
    }

    /// The steps that change a file, each with its slot's number. Deletions come first, since a new file may
    /// take the name of a folder that they empty.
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
}

impl Step {
    fn on_disk(&self, store: &Store) -> Result<Option<String>> {
        let bytes =
            disk::read_named(&store.root, &self.path, usize::MAX).at(Path::new(&self.path))?;
        Ok(bytes.map(|bytes| blob_id(&bytes).to_string()))
    }

    fn finish(&self, store: &Store, slot: &Path) -> Result<()> {
        let waiting = hash(slot)? == self.after && !set_aside(slot).exists();
        if waiting && self.on_disk(store)? == self.before {
            self.place(store, slot)?;
        }
        Ok(())
    }

    /// Rolls this step back, unless someone has edited the file since we placed it.
    fn take_back(&self, store: &Store, slot: &Path) -> Result<()> {
        let Ok(target) = disk::inside(&store.root, &self.path) else {
            return Ok(());
        };
        let aside = set_aside(slot);
        let displaced = match (hash(&aside)?, hash(slot)?) {
            (Some(_), _) => Some(aside),
            (None, content) if content.is_some() && content != self.after => Some(slot.into()),
            _ => None,
        };
        if displaced.is_none() && self.before.is_some() {
            return Ok(());
        }
        let now = self.on_disk(store)?;
        match displaced {
            Some(displaced) if now.is_none() || now == self.after => {
                disk::create_parent(&target)?;
                disk::rename(&displaced, &target).at(&target)
            }
            None if now == self.after => {
                fs::remove_file(&target).at(&target)?;
                disk::prune_folders(&store.root, &target);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn place(&self, store: &Store, slot: &Path) -> Result<PathBuf> {
        let target = disk::inside(&store.root, &self.path)?;
        let interfered = || Error::interfered(&self.path);
        if self.on_disk(store)? != self.before {
            return Err(interfered());
        }
        let displaced = if self.before.is_none() {
            disk::remove_empty_folders(&target);
            None
        } else if self.after.is_some() && platform::exchange(slot, &target) {
            Some(slot.to_owned())
        } else {
            disk::rename(&target, &set_aside(slot)).at(&target)?;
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
    store
        .state(StateFile::JournalSlots)
        .join(number.to_string())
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

/// Writes new content to a slot. The slot gets the permissions of `source`, the file that it replaces or was
/// moved from.
fn fill(slot: &Path, content: &[u8], mode: Option<u32>, source: &Path) -> std::io::Result<()> {
    if mode == Some(SYMLINK) {
        return platform::symlink(content, slot);
    }
    fs::write(slot, content)?;
    platform::inherit_mode(slot, source, mode.map(|mode| mode == EXECUTABLE));
    Ok(())
}
