//! Edits another program's settings file, and keeps its comments and layout.

use std::path::Path;

use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, TableLike};

use crate::error::{AtPath, Error, Result, bail};
use crate::format::Source;
use crate::format::json::{self, Object};
use crate::store::write_atomically;

/// The text of a settings file, or None if the file does not exist.
pub fn read(path: &Path) -> Result<Option<String>> {
    if !path.exists() {
        return Ok(None);
    }
    let source = Source::decode(&std::fs::read(path).at(path)?);
    if source.lossy {
        bail!("{} is not UTF-8", path.display(); "convert it and run this again; nothing was changed");
    }
    Ok(Some(source.text))
}

/// Writes a settings file in its existing encoding. A symlink, such as dotfile managers make, stays a
/// symlink.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let old = Source::decode(&std::fs::read(path).unwrap_or_default());
    let new = Source {
        text: text.into(),
        ..old
    };
    write_atomically(&path.canonicalize().unwrap_or(path.into()), &new.encode())
}

fn is_toml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "toml")
}

/// The settings in the text of a JSON or TOML file. Null if it cannot be parsed.
pub fn parse(path: &Path, text: &str) -> Json {
    match is_toml(path) {
        true => toml::from_str(text).unwrap_or_default(),
        false => json::object(text).map_or(Json::Null, Into::into),
    }
}

/// Applies `change` to the settings in `text`, and returns the text with only the affected parts rewritten.
pub fn edit(
    path: &Path,
    text: &str,
    change: impl FnOnce(&mut Object) -> Result<()>,
) -> Result<String> {
    let edited = if is_toml(path) {
        edit_toml(text, change)
    } else {
        json::edit(text, change)
    };
    let refused = |error: Error| {
        error.within(path.display()).hint(
            "correct that file and run this again, or name another agent; nothing was changed",
        )
    };
    Ok(edited.map_err(refused)?.unwrap_or_else(|| text.into()))
}

fn edit_toml(text: &str, change: impl FnOnce(&mut Object) -> Result<()>) -> Result<Option<String>> {
    let not_toml = |error: &dyn std::fmt::Display| Error::new(format!("not TOML: {error}"));
    let mut document: DocumentMut = text.parse().map_err(|error| not_toml(&error))?;
    let old: Object = toml::from_str(text).map_err(|error| not_toml(&error))?;
    let mut new = old.clone();
    change(&mut new)?;
    update(document.as_table_mut(), &old, &new);
    // toml_edit ends every line with LF.
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok((new != old).then(|| {
        document
            .to_string()
            .replace("\r\n", "\n")
            .replace('\n', line_end)
    }))
}

fn update(table: &mut dyn TableLike, old: &Object, new: &Object) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in new
        .iter()
        .filter(|(key, value)| old.get(*key) != Some(value))
    {
        let Json::Object(fields) = value else {
            table.insert(key, toml_edit::value(toml_value(value)));
            continue;
        };
        let mut headless = toml_edit::Table::new();
        headless.set_implicit(true);
        if !table.contains_key(key) {
            table.insert(key, Item::Table(headless));
        }
        if let Some(inner) = table.get_mut(key).and_then(Item::as_table_like_mut) {
            update(
                inner,
                old.get(key)
                    .and_then(Json::as_object)
                    .unwrap_or(&Object::new()),
                fields,
            );
        }
    }
}

fn toml_value(value: &Json) -> toml_edit::Value {
    match value {
        Json::Array(items) => toml_edit::Value::Array(items.iter().map(toml_value).collect()),
        // JSON's strings, numbers and booleans are also TOML's.
        _ => value
            .to_string()
            .parse()
            .unwrap_or_else(|_| value.to_string().into()),
    }
}
