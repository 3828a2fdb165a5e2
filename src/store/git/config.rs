//! Git's configuration, as the user's own git would read it.

use std::collections::HashMap;
use std::path::PathBuf;

use git2::{ConfigLevel, Repository};

use super::system::SystemGit;
use crate::platform::variable;

/// The environment variables from which git, unlike libgit2, reads settings or the names of settings files.
const VARIABLES: [&str; 4] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
];

#[derive(Default)]
pub struct GitConfig {
    /// The last value of each key.
    values: HashMap<String, String>,
    /// Whether the values came from the git program, in which case libgit2 may see different ones.
    pub is_from_git: bool,
}

impl GitConfig {
    /// Reads the configuration. libgit2 is quicker than starting git, so git is asked only where the two
    /// could disagree.
    pub fn read(repo: &Repository, git: &SystemGit) -> Self {
        let skips_system = variable("GIT_CONFIG_NOSYSTEM").is_some_and(|value| is_true(&value));
        let own = Self::of_levels(repo, |level| {
            !(skips_system && level == ConfigLevel::System)
        });
        let may_differ = VARIABLES
            .iter()
            .any(|name| std::env::var_os(name).is_some())
            || own.has_section("includeif");
        may_differ.then(|| Self::ask(git)).flatten().unwrap_or(own)
    }

    pub fn of_levels(repo: &Repository, counts: impl Fn(ConfigLevel) -> bool) -> Self {
        let mut entries = Vec::new();
        let _ = repo.config().and_then(|config| {
            config.entries(None)?.for_each(|entry| {
                let value = if entry.has_value() {
                    entry.value_bytes()
                } else {
                    b"true"
                };
                let [key, value] = [entry.name_bytes(), value]
                    .map(|text| String::from_utf8_lossy(text).into_owned());
                entries.extend(counts(entry.level()).then_some((entry.level() as i32, key, value)));
            })
        });
        entries.sort_by_key(|(level, ..)| *level);
        Self {
            values: entries
                .into_iter()
                .map(|(_, key, value)| (key, value))
                .collect(),
            is_from_git: false,
        }
    }

    fn ask(git: &SystemGit) -> Option<Self> {
        let listed = git.run(&["config", "--list", "-z"]).ok()?;
        let listed = String::from_utf8_lossy(&listed);
        let entries = listed
            .split_terminator('\0')
            .map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        Some(Self {
            values: entries
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
            is_from_git: true,
        })
    }

    /// The value of a key. Letter case counts only in the middle part of a key, such as a branch's name.
    pub fn get(&self, key: &str) -> Option<&str> {
        let (first, last) = (key.find('.')?, key.rfind('.')?);
        let key = key[..first].to_lowercase() + &key[first..last] + &key[last..].to_lowercase();
        self.values.get(&key).map(String::as_str)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(is_true)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.flag(key).unwrap_or(false)
    }

    pub fn path(&self, key: &str) -> Option<PathBuf> {
        let value = self.get(key)?;
        match value.strip_prefix("~/") {
            Some(below) => Some(std::env::home_dir()?.join(below)),
            None => Some(value.into()),
        }
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.values
            .keys()
            .any(|key| key.split('.').next() == Some(name))
    }

    /// Whether some objects were left on the remote, to be fetched on demand.
    pub fn is_partial_clone(&self) -> bool {
        self.values
            .keys()
            .any(|key| key.ends_with(".partialclonefilter"))
    }

    /// The user's ignore file for all repositories.
    pub fn global_ignore_file(&self) -> Option<PathBuf> {
        self.path("core.excludesFile").or_else(|| {
            let folder = variable("XDG_CONFIG_HOME").map(PathBuf::from);
            let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".config")))?;
            Some(folder.join("git/ignore"))
        })
    }
}

fn is_true(value: &str) -> bool {
    git2::Config::parse_bool(value).unwrap_or(false)
}
