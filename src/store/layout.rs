//! Where a store's files and this clone's own state are.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::{CONFIG_PATH, Config};
use super::disk;
use super::fault::Fault;
use super::git::Git;
use crate::error::{AtPath, Result, bail};
use crate::format::slug;

/// How long a write waits for others.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For one of git's lock files. Editors run `git status`, which holds one for a moment.
    pub git_lock: Duration,
    /// For the user's commit hooks and signing program. Other writers give up after 30 s.
    pub commit: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            git_lock: Duration::from_millis(1500),
            commit: Duration::from_secs(25),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Store {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub fault: Fault,
    pub limits: Limits,
}

impl Store {
    /// A store whose files were all deleted is still a store, so that it can be recovered.
    pub fn exists_at(root: &Path) -> bool {
        let git = root.join(".git");
        git.exists()
            && (root.join(CONFIG_PATH).is_file() || git.join("memrepo").join(CLONE_ID).is_file())
    }

    /// Whether memrepo has been pointed at this store before. Any clone may bring a config file
    /// along.
    pub fn is_adopted(root: &Path) -> bool {
        Self::exists_at(root) && Self::at(root).is_ok_and(|store| store.state("").is_dir())
    }

    pub fn open(root: &Path) -> Result<Self> {
        if !Self::exists_at(root) {
            let root = root.display();
            bail!("there is no store at {root}"; "make one with `memrepo init {root}`");
        }
        Self::at(root)
    }

    /// The store that is, or would be, at this place.
    pub fn at(root: &Path) -> Result<Self> {
        let root = std::path::absolute(root)
            .at(root)?
            .components()
            .collect::<PathBuf>();
        let mut git_dir = root.join(".git");
        if git_dir.is_file() {
            git_dir = Git::open(&root)?.dir().to_owned();
        }
        Ok(Self {
            root,
            git_dir,
            fault: Fault::default(),
            limits: Limits::default(),
        })
    }

    /// A fresh handle. One that is kept would miss the commits of other processes.
    pub fn git(&self) -> Result<Git> {
        Git::open(&self.root)
    }

    pub fn config(&self) -> Result<Config> {
        Config::parse(&fs::read(self.root.join(CONFIG_PATH)).unwrap_or_default())
    }

    /// A file of the work tree, if it is there.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = disk::inside(&self.root, path)?;
        disk::read_named(&self.root, path, usize::MAX).at(&file)
    }

    /// A file that belongs to this clone alone.
    pub fn state(&self, name: &str) -> PathBuf {
        self.git_dir.join("memrepo").join(name)
    }

    /// The same, with its folder made.
    pub fn new_state(&self, name: &str) -> Result<PathBuf> {
        let path = self.state(name);
        disk::create_parent(&path)?;
        Ok(path)
    }

    /// The folder that each domain has now, which may be spelled `Data Platform`.
    pub fn domain_folders(&self) -> Result<HashMap<String, String>> {
        let entries = fs::read_dir(&self.root).at(&self.root)?.flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut names: Vec<_> = folders
            .filter_map(|entry| crate::platform::entry_name(&entry).into_string().ok())
            .collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names
            .into_iter()
            .map(|name| (slug::domain(&name), name))
            .collect())
    }

    /// Saves text that a refused write would otherwise lose.
    pub fn keep_draft(&self, text: &[u8]) -> Result<PathBuf> {
        let in_store = self
            .new_state("drafts/draft")
            .ok()
            .and_then(|path| disk::keep_in(path.parent()?, text).ok());
        in_store.map_or_else(|| keep_draft_outside(text), Ok)
    }
}

/// For when there is no store to keep it in, or the store cannot be written.
pub fn keep_draft_outside(text: &[u8]) -> Result<PathBuf> {
    disk::keep_in(&std::env::temp_dir(), text)
}

pub const CLONE_ID: &str = "clone-id";
