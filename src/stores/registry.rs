//! The user's list of added stores and trusted repositories. It stays on this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::error::{AtPath, Error, Result};
use crate::format::Source;
use crate::store::git::ForeignRepo;
use crate::store::{FileLock, disk, read_file, write_atomically};
use crate::store::{OWN, PROJECT, project};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registry {
    /// Code repositories whose `.memory/` may be read, by their git dirs.
    pub trusted: BTreeSet<PathBuf>,
    /// Those of whose `.memory/` the user has been told.
    pub told: BTreeSet<PathBuf>,
    pub stores: BTreeMap<String, PathBuf>,
}

impl Registry {
    pub fn load(file: &Path) -> Result<Self> {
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
        let mut registry = Self::load(file)?;
        let value = change(&mut registry)?;
        let text = toml::to_string(&registry).map_err(|error| Error::new(error.to_string()))?;
        write_atomically(&file.canonicalize().unwrap_or(file.into()), text.as_bytes())
            .map(|()| value)
    }

    /// What a project store is known by: the git dir that all work trees of its repository share.
    pub fn key(project: &Path) -> PathBuf {
        let git = project.with_file_name(".git");
        let linked = project
            .parent()
            .filter(|_| git.is_file())
            .and_then(ForeignRepo::open);
        let common = linked.map_or(git, |repo| repo.common_dir().into());
        common.canonicalize().unwrap_or(common)
    }

    pub fn trusts(&self, project: &Path) -> bool {
        !self.trusted.is_empty() && self.trusted.contains(&Self::key(project))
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
