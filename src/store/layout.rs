//! Where a store's files and this clone's own state are.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::{CONFIG_PATH, Config};
use super::disk;
use super::fault::Fault;
use super::git::Git;
use super::private::PrivacyCheck;
use super::state::{Class, State, StateFile, UserFile};
use crate::error::{AtPath, Result, bail};
use crate::format::slug;

/// How long a write waits for others.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The wait for one of git's lock files. Editors run `git status`, which holds one for a moment.
    pub git_lock: Duration,
    /// The wait for the user's commit hooks and signing program. Other writers give up after 30 s.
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

/// The fixed names of the user's own store and of the project store. The user names all others.
pub const OWN: &str = "own";
pub const PROJECT: &str = "project";
/// The folder of a project store, at the root of a code repository.
pub const PROJECT_FOLDER: &str = ".memory";
/// The folder, inside the code repository's git dir, that holds a project store's index and private
/// repository.
pub(super) const PROJECT_GIT_DIR: &str = "memrepo-project";
pub(super) const STATE_FOLDER: &str = "memrepo";
/// What [`StateFile::Sharing`] holds if changes go up for review.
const PROPOSE: &str = "propose";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Own,
    /// A store that other people have too. With `proposes`, changes go to a branch for review.
    Shared {
        proposes: bool,
    },
    /// A store inside a code repository, which the user commits along with the code.
    Project,
}

#[derive(Clone)]
pub struct Store {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub role: Role,
    pub fault: Fault,
    pub limits: Limits,
    /// The way to find out which slugs are private. It is set for a shared store whose user has a private
    /// store too.
    pub privacy_check: Option<PrivacyCheck>,
}

impl Store {
    /// Whether there is a store at `root`. One whose files were all deleted still counts, so that it can be
    /// recovered.
    pub fn exists_at(root: &Path) -> bool {
        let git = root.join(".git");
        match git.exists() {
            true => {
                root.join(CONFIG_PATH).is_file()
                    || git
                        .join(STATE_FOLDER)
                        .join(StateFile::CloneId.file_name())
                        .is_file()
            }
            false => Self::is_project_folder(root) && root.join(CONFIG_PATH).is_file(),
        }
    }

    /// Whether a project store is, or would be, at this place. A symlink does not count, since it could lead
    /// anywhere.
    pub fn is_project_folder(root: &Path) -> bool {
        root.ends_with(PROJECT_FOLDER)
            && !root.is_symlink()
            && !root.join(".git").exists()
            && root.with_file_name(".git").exists()
    }

    /// Whether memrepo has been pointed at this store before. The config file alone does not show that, since
    /// any cloned repository may contain one.
    pub fn is_adopted(root: &Path) -> bool {
        Self::exists_at(root) && Self::at(root).is_ok_and(|store| store.state_folder().is_dir())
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
        let is_project = Self::is_project_folder(&root) && root.join(CONFIG_PATH).is_file();
        let top = root.parent().filter(|_| is_project).unwrap_or(&root);
        let mut git_dir = top.join(".git");
        if git_dir.is_file() {
            git_dir = Git::open(top)?.dir().to_owned();
        }
        let role = match fs::read_to_string(
            git_dir
                .join(STATE_FOLDER)
                .join(StateFile::Sharing.file_name()),
        ) {
            _ if is_project => {
                git_dir.push(PROJECT_GIT_DIR);
                Role::Project
            }
            Ok(text) => Role::Shared {
                proposes: text.trim() == PROPOSE,
            },
            Err(_) => Role::Own,
        };
        Ok(Self {
            root,
            git_dir,
            role,
            fault: Fault::default(),
            limits: Limits::default(),
            privacy_check: None,
        })
    }

    /// Opens the store's repository afresh, since a handle that is kept would miss the commits of other
    /// processes.
    pub fn git(&self) -> Result<Git> {
        match self.role {
            Role::Project => Git::open_apart(&self.git_dir, &self.root),
            _ => Git::open(&self.root),
        }
    }

    pub fn is_own(&self) -> bool {
        self.role == Role::Own
    }

    pub fn mark_shared(&self, proposes: bool) -> Result<()> {
        self.state(StateFile::Sharing)
            .write(if proposes { PROPOSE } else { "push" })
    }

    pub fn config(&self) -> Result<Config> {
        Config::parse(&fs::read(self.root.join(CONFIG_PATH)).unwrap_or_default())
    }

    /// A file of the work tree, if it is there.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = disk::inside(&self.root, path)?;
        disk::read_named(&self.root, path, usize::MAX).at(&file)
    }

    /// The folder of all state files. Use this path only for temporary files, and declare any other file in
    /// `state.rs`.
    pub(super) fn state_folder(&self) -> PathBuf {
        self.git_dir.join(STATE_FOLDER)
    }

    pub fn state(&self, file: StateFile) -> State {
        State::new(&self.state_folder(), file.file_name())
    }

    /// The place of a `UserFile`. Call it only on the user's own store. Operations go through their view or
    /// `Stores`, which know which store that is.
    pub fn user_state(&self, file: UserFile) -> State {
        State::new(&self.state_folder(), file.file_name())
    }

    /// The places of all state files of a class, the user's included.
    pub fn state_of_class(&self, class: Class) -> impl Iterator<Item = State> + use<> {
        State::all_of(&self.state_folder(), class)
    }

    /// The name of each top-level folder, by its domain. A folder may be spelled differently from its domain,
    /// such as `Data Platform`.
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
        let drafts = self.state(StateFile::Drafts);
        let in_store = fs::create_dir_all(&drafts).at(&drafts);
        in_store
            .and_then(|()| disk::keep_in(&drafts, text))
            .or_else(|_| keep_draft_outside(text))
    }
}

/// Saves a draft in the system's temporary folder, for when there is no store or the store cannot be written.
pub fn keep_draft_outside(text: &[u8]) -> Result<PathBuf> {
    disk::keep_in(&std::env::temp_dir(), text)
}
