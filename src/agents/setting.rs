//! What a host's settings must hold, as plain data. `setup` adds these, and takes them out again.

use std::path::PathBuf;

use serde_json::Value as Json;

pub struct Setting {
    /// The settings file, which is JSON unless its extension is `.toml`.
    pub file: PathBuf,
    /// The keys that lead to the value, from the top of the file.
    pub keys: Vec<String>,
    pub change: Change,
}

pub enum Change {
    /// Our entry in a list of hooks. It replaces any other memrepo hook in that list.
    Hook(Json),
    /// The fields of our entry among the MCP servers. Adding keeps the user's own fields, and removing
    /// takes out the whole entry.
    Server(Json),
    /// A value that overwrites any existing one.
    Value(Json),
    /// A value that is set only if there is none yet.
    Default(Json),
    /// An item of a list.
    Item(Json),
    /// The whole text of a file that is ours alone.
    File(String),
}

impl Setting {
    pub fn new(file: impl Into<PathBuf>, keys: &[&str], change: Change) -> Self {
        let keys = keys.iter().map(|key| key.to_string()).collect();
        Self {
            file: file.into(),
            keys,
            change,
        }
    }

    pub fn file(file: PathBuf, text: String) -> Self {
        Self::new(file, &[], Change::File(text))
    }

    /// The value at this setting's keys in a file's parsed `settings`, or null if there is none.
    pub fn value_in<'s>(&self, settings: &'s Json) -> &'s Json {
        self.keys.iter().fold(settings, |value, key| &value[key])
    }
}

/// The setting that switches off a host's built-in memory.
pub struct MemorySwitch {
    pub off: Setting,
    pub is_on_by_default: bool,
}
