//! The user's list of added stores and trusted repositories. It stays on this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::error::{AtPath, Error, Result};
use crate::format::Source;
use crate::platform;
use crate::store::git::ForeignRepo;
use crate::store::{FileLock, disk, read_file, write_atomically};
use crate::store::{OWN, PROJECT, project};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registry {
    /// The code repositories whose `.memory/` may be read, by their git dirs.
    trusted: BTreeSet<PathBuf>,
    /// The repositories of whose `.memory/` the user has been told.
    told: BTreeSet<PathBuf>,
    /// A random token for each trusted repository, which is also stored in its git dir. Another clone that
    /// is put at the same path lacks the token, and so is not trusted.
    tokens: BTreeMap<PathBuf, String>,
    pub stores: BTreeMap<String, PathBuf>,
}

impl Registry {
    pub fn load(file: &Path) -> Result<Self> {
        let registry = Self::read(file)?;
        if registry.without_token().is_empty() || Self::update(file, |_| Ok(())).is_err() {
            return Ok(registry);
        }
        Self::read(file)
    }

    fn read(file: &Path) -> Result<Self> {
        let bytes = read_file(file, usize::MAX).at(file)?.unwrap_or_default();
        toml::from_str(&Source::decode(&bytes).text).map_err(|error| {
            Error::new(error.message())
                .within(file.display())
                .hint("correct that file")
        })
    }

    pub fn update<T>(file: &Path, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let lock = file.with_extension("lock");
        disk::create_parent(&lock)?;
        let taken = FileLock::take(&lock, Duration::from_secs(5)).at(&lock)?;
        let _lock = taken.ok_or_else(|| {
            Error::new("another memrepo is changing the list of stores").hint("try again")
        })?;
        let mut registry = Self::read(file)?;
        registry.add_tokens(file.metadata().and_then(|file| file.modified()).ok());
        let value = change(&mut registry)?;
        let text = toml::to_string(&registry).map_err(|error| Error::new(error.to_string()))?;
        write_atomically(&file.canonicalize().unwrap_or(file.into()), text.as_bytes())
            .map(|()| value)
    }

    /// The key that identifies a project store: the git dir that all work trees of its repository share.
    fn key(project: &Path) -> PathBuf {
        let git = project.with_file_name(".git");
        let linked = project
            .parent()
            .filter(|_| git.is_file())
            .and_then(ForeignRepo::open);
        let common = linked.map_or(git, |repo| repo.common_dir().into());
        common.canonicalize().unwrap_or(common)
    }

    pub fn trusts(&self, project: &Path) -> bool {
        let is_trusted = |key: PathBuf| {
            let token = self
                .tokens
                .get(&key)
                .filter(|_| self.trusted.contains(&key));
            token.is_some() && token == project::trust_token(&key).text().as_ref()
        };
        !self.trusted.is_empty() && is_trusted(Self::key(project))
    }

    pub fn trust(&mut self, project: &Path) -> Result<()> {
        self.trust_git_dir(Self::key(project))
    }

    fn trust_git_dir(&mut self, key: PathBuf) -> Result<()> {
        let token = platform::random_token()?;
        project::trust_token(&key).write(&token)?;
        // The user is to be told again if another clone later takes this path.
        self.told.remove(&key);
        self.trusted.insert(key.clone());
        self.tokens.insert(key, token);
        Ok(())
    }

    pub fn revoke(&mut self, project: &Path) {
        let key = Self::key(project);
        self.trusted.remove(&key);
        self.tokens.remove(&key);
        self.told.insert(key);
    }

    pub fn was_told(&self, project: &Path) -> bool {
        self.told.contains(&Self::key(project))
    }

    /// Records that the user was told of a project's store. Returns false if that was recorded already.
    pub fn note_told(&mut self, project: &Path) -> bool {
        self.told.insert(Self::key(project))
    }

    /// The trusted repositories that have no token, since release 0.1.0 went by the path alone.
    fn without_token(&self) -> Vec<PathBuf> {
        self.trusted
            .iter()
            .filter(|key| !self.tokens.contains_key(*key))
            .cloned()
            .collect()
    }

    /// Gives a token to each repository that release 0.1.0 trusted, if it is still the clone that was
    /// trusted: memrepo has read its `.memory/`, and its git dir is not newer than the registry file. Any
    /// other loses its trust.
    fn add_tokens(&mut self, listed_at: Option<SystemTime>) {
        for key in self.without_token() {
            let made_at = key.metadata().and_then(|folder| folder.created()).ok();
            let is_younger = made_at
                .zip(listed_at)
                .is_some_and(|(made, listed)| made > listed);
            if is_younger || !project::was_read(&key) || self.trust_git_dir(key.clone()).is_err() {
                self.trusted.remove(&key);
                self.told.remove(&key);
            }
        }
    }
}

/// Each store's name and folder, in the order in which a link is looked up.
pub fn places(settings: &Settings) -> Result<Vec<(String, PathBuf)>> {
    let Some(file) = &settings.registry else {
        return Ok(Vec::new());
    };
    let registry = Registry::load(file)?;
    let project = settings
        .folder
        .as_deref()
        .and_then(project::find)
        .filter(|root| registry.trusts(root));
    let fixed = [(OWN, settings.own.clone()), (PROJECT, project)];
    Ok(fixed
        .into_iter()
        .filter_map(|(name, root)| Some((name.into(), root?)))
        .chain(registry.stores)
        .collect())
}
