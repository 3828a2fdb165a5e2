//! What a host's settings must hold, as plain data. `setup` adds these, and takes them out again.

use std::path::PathBuf;

use serde_json::Value as Json;

pub struct Setting {
    /// JSON, or TOML if its name says so.
    pub file: PathBuf,
    /// The keys that lead to the value, from the top of the file.
    pub keys: Vec<String>,
    pub change: Change,
}

pub enum Change {
    /// Our entry in a list of hooks. It replaces any other of ours.
    Hook(Json),
    /// The fields of our entry among the MCP servers. Adding keeps the user's own fields, and removing
    /// takes out the whole entry.
    Server(Json),
    /// A value, in place of any other.
    Value(Json),
    /// A value, unless there is one already.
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

    /// What a file's settings hold at this place. Null if nothing.
    pub fn value_in<'s>(&self, settings: &'s Json) -> &'s Json {
        self.keys.iter().fold(settings, |value, key| &value[key])
    }
}

/// The setting that switches off a host's built-in memory.
pub struct MemorySwitch {
    pub off: Setting,
    pub is_on_by_default: bool,
}
