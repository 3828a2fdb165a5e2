//! The user's own settings. They are never synced, so it is safe for them to name commands to run.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::agents::hosts;
use crate::error::{AtPath, Error, Result};
use crate::format::{self, Source};
use crate::ops::context::HookOptions;
use crate::platform::{Homes, homes};
use crate::sessions;
use crate::store::Network;
use crate::store::layout::Limits;
use crate::store::{Store, write_atomically};

pub const KEEP_SESSIONS: &str = "sessions.keep";
const BY_SETUP: &str = " # Set by `memrepo setup`";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct UserConfig {
    store: Option<PathBuf>,
    pub sync: SyncSettings,
    pub commit: CommitSettings,
    pub query: QuerySettings,
    pub hooks: HookOptions,
    pub sessions: sessions::Options,
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct SyncSettings {
    pub auto: bool,
    pub delay_seconds: f64,
    pub timeout_seconds: u32,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CommitSettings {
    pub timeout_seconds: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct QuerySettings {
    command: Option<toml::Value>,
    timeout_seconds: Option<u32>,
}

impl QuerySettings {
    /// The program and its arguments. Empty if none is set.
    pub fn command(&self) -> Result<Vec<String>> {
        let words = match &self.command {
            None => Some(Vec::new()),
            Some(toml::Value::String(line)) => shlex::split(line),
            Some(other) => other.clone().try_into().ok(),
        };
        words.ok_or_else(|| {
            Error::new("`query.command` is neither a command line nor an array of words")
        })
    }

    pub fn timeout(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.timeout_seconds.unwrap_or(120).into())
    }
}

impl Default for SyncSettings {
    fn default() -> Self {
        Self {
            auto: false,
            delay_seconds: 5.0,
            timeout_seconds: Network::default().timeout.as_secs() as u32,
        }
    }
}

fn no_home(_: etcetera::HomeDirError) -> Error {
    Error::new("there is no home folder").hint("set HOME, or name a store with --store")
}

pub fn home() -> Result<PathBuf> {
    etcetera::home_dir().map_err(no_home)
}

/// Replaces a leading `~` with the home folder, since no shell has done that for a path from a settings file.
/// A path that exists in a folder really called `~` is left alone.
pub fn expand_home(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), home()) {
        (Ok(below), Ok(home)) if !path.exists() => home.join(below).components().collect(),
        _ => path,
    }
}

/// The parser for an argument that is a path. It expands a leading `~`.
pub fn path_parser() -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    clap::builder::TypedValueParser::map(clap::builder::PathBufValueParser::new(), expand_home)
}

pub fn homes() -> Result<Homes> {
    Ok(Homes {
        home: home()?,
        applications: homes::applications().map_err(no_home)?,
    })
}

pub fn sessions() -> Result<sessions::Config> {
    let homes = homes()?;
    Ok(sessions::Config {
        options: UserConfig::load()?.sessions,
        data: folders()?.data_dir().join("memrepo"),
        hosts: hosts::ALL
            .iter()
            .filter_map(|host| host.transcripts(&homes))
            .collect(),
        home: homes.home,
    })
}

pub fn default_store() -> Result<PathBuf> {
    Ok(home()?.join("memrepo"))
}

pub fn folders() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().map_err(no_home)
}

pub fn path() -> Result<PathBuf> {
    Ok(folders()?.config_dir().join("memrepo/config.toml"))
}

/// The path of the file that lists the added stores and the trusted repositories.
pub fn registry() -> Result<PathBuf> {
    Ok(path()?.with_file_name("stores.toml"))
}

fn text(path: &Path) -> Result<String> {
    match path.exists() {
        true => Ok(Source::decode(&std::fs::read(path).at(path)?).text),
        false => Ok(String::new()),
    }
}

impl UserConfig {
    pub fn load() -> Result<Self> {
        let path = path()?;
        toml::from_str(&text(&path)?).map_err(|error| {
            Error::new(error.to_string().trim_end())
                .within(path.display())
                .hint("correct that file")
        })
    }

    /// Each key with the value that is in force.
    pub fn settings(&self) -> Result<Map<String, Value>> {
        let commit = self
            .commit
            .timeout_seconds
            .map_or(Limits::default().commit.as_secs(), u64::from);
        let mut all = json!({
            "store": self.store().map_or_else(default_store, Ok)?.to_string_lossy(),
            "commit.timeout_seconds": commit,
            "sync.auto": self.sync.auto,
            "sync.delay_seconds": self.sync.delay_seconds,
            "sync.timeout_seconds": self.sync.timeout_seconds,
            "query.command": self.query.command.as_ref().map_or(json!(""), |command| json!(command)),
            "query.timeout_seconds": self.query.timeout().as_secs(),
        });
        for (table, options) in [
            ("hooks", json!(self.hooks)),
            ("sessions", json!(self.sessions)),
        ] {
            for (name, value) in options.as_object().into_iter().flatten() {
                all[format!("{table}.{name}")] = value.clone();
            }
        }
        Ok(all.as_object().cloned().unwrap_or_default())
    }

    pub fn set(key: &str, value: toml_edit::Value) -> Result<()> {
        let path = path()?;
        // The config file may be a link into the user's dotfiles, which has to stay a link.
        let path = path.canonicalize().unwrap_or(path);
        let new = format::toml::with_setting(&text(&path)?, key, value)
            .map_err(|error| error.within(path.display()))?;
        write_atomically(&path, new.as_bytes())
    }

    /// Switches past sessions on, with a comment by which [`Self::take_back_sessions`] knows that `setup` did it.
    pub fn keep_sessions() -> Result<()> {
        Self::set(KEEP_SESSIONS, true.into())?;
        Self::edit_sessions(|table| {
            let value = table
                .get_mut("keep")
                .and_then(toml_edit::Item::as_value_mut);
            value
                .map(|value| value.decor_mut().set_suffix(BY_SETUP))
                .is_some()
        })
        .map(drop)
    }

    /// Switches past sessions off if it was `setup` that switched them on. Returns whether it did.
    pub fn take_back_sessions() -> Result<bool> {
        Self::edit_sessions(|table| {
            let is_ours = table
                .get("keep")
                .is_some_and(|value| value.to_string().ends_with(BY_SETUP));
            is_ours && table.remove("keep").is_some()
        })
    }

    /// Applies `edit` to the config's table `sessions`, and removes the table if that leaves it empty. Both
    /// `edit` and this function return whether anything changed.
    fn edit_sessions(edit: impl FnOnce(&mut toml_edit::Table) -> bool) -> Result<bool> {
        let path = path()?;
        let path = path.canonicalize().unwrap_or(path);
        let mut file = text(&path)?
            .parse::<toml_edit::DocumentMut>()
            .unwrap_or_default();
        let has_changed = file
            .get_mut("sessions")
            .and_then(toml_edit::Item::as_table_mut)
            .is_some_and(edit);
        if has_changed {
            file.retain(|key, table| {
                key != "sessions" || table.as_table().is_none_or(|table| !table.is_empty())
            });
            write_atomically(&path, file.to_string().as_bytes())?;
        }
        Ok(has_changed)
    }

    pub fn network(&self) -> Network {
        Network {
            may_prompt: std::io::stdin().is_terminal() && std::io::stderr().is_terminal(),
            timeout: std::time::Duration::from_secs(self.sync.timeout_seconds.into()),
        }
    }

    /// The folder of the configured store, if any. A relative path, or one with `~`, starts at the home
    /// folder.
    pub fn store(&self) -> Option<PathBuf> {
        let store = self.store.as_ref()?;
        Some(home().ok()?.join(store.strip_prefix("~").unwrap_or(store)))
    }

    /// Records the store at `root` as the user's default, unless they have one. Returns whether it did.
    pub fn adopt_first_store(root: &Path) -> Result<bool> {
        let default = default_store()?;
        if Self::load()?.store.is_some()
            || !Store::at(root)?.is_own()
            || (root != default && Store::exists_at(&default))
        {
            return Ok(false);
        }
        Self::set("store", root.to_string_lossy().as_ref().into()).map(|()| true)
    }
}
