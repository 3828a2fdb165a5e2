//! Edits another program's settings file, and keeps its comments and layout.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::error::{AtPath, Result, bail};
use crate::format::Source;
use crate::format::json::{self, Object};
use crate::store::write_atomically;

/// A settings file, and its new text if it has to change.
pub struct Edit {
    pub path: PathBuf,
    pub new_text: Option<String>,
}

impl Edit {
    /// A file that is a symlink, as dotfile managers make them, stays one.
    pub fn apply(&self) -> Result<()> {
        let path = self.path.canonicalize().unwrap_or(self.path.clone());
        self.new_text
            .as_ref()
            .map_or(Ok(()), |text| write_atomically(&path, text.as_bytes()))
    }
}

pub fn read(path: &Path) -> Result<String> {
    let source = Source::decode(&if path.exists() {
        std::fs::read(path).at(path)?
    } else {
        Vec::new()
    });
    if source.lossy {
        bail!("{} is not UTF-8", path.display();
            "convert it and run this again; nothing was changed");
    }
    Ok(source.text)
}

/// The settings in a JSON or TOML file. Null if it cannot be read.
pub fn settings(path: &Path) -> Json {
    let text = read(path).unwrap_or_default();
    match path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        true => toml::from_str(&text).unwrap_or_default(),
        false => json::object(&text).map_or(Json::Null, Into::into),
    }
}

/// Edits the value of a key. The key goes if that leaves it empty. `edit` gives None for a value of
/// the wrong shape.
pub fn within(
    object: &mut Object,
    key: &str,
    empty: Json,
    edit: impl FnOnce(&mut Json) -> Option<()>,
) -> Result<()> {
    let was_empty = object.get(key) == Some(&empty);
    let value = object.entry(key).or_insert(empty.clone());
    if edit(value).is_none() {
        bail!("`{key}` does not have the shape that this agent documents");
    } else if *value == empty && !was_empty {
        object.shift_remove(key);
    }
    Ok(())
}
