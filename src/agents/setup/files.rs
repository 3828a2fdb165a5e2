//! Edits another program's settings file, and keeps its comments and layout.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::{Map, Value as Json};

use crate::error::{AtPath, Error, Result, bail};
use crate::format::Source;
use crate::store::write_atomically;

pub type Object = Map<String, Json>;

/// JSON with comments, which is the most that any agent accepts.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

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

fn parse(text: &str) -> Result<(CstRootNode, Object)> {
    let root = CstRootNode::parse(text, &SYNTAX)
        .map_err(|error| Error::new(format!("not a JSON object: {error}")))?;
    match root.to_serde_value() {
        None => Ok((root, Object::new())),
        Some(Json::Object(object)) => Ok((root, object)),
        Some(_) => bail!("not a JSON object"),
    }
}

/// The settings in a JSON or TOML file. Null if it cannot be read.
pub fn settings(path: &Path) -> Json {
    let text = read(path).unwrap_or_default();
    match path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        true => toml::from_str(&text).unwrap_or_default(),
        false => parse(&text).map_or(Json::Null, |(_, object)| object.into()),
    }
}

/// The new text, if `edit` changes anything.
pub fn edit_json(
    text: &str,
    edit: impl FnOnce(&mut Object) -> Result<()>,
) -> Result<Option<String>> {
    let (root, old) = parse(text)?;
    let mut new = old.clone();
    edit(&mut new)?;
    if new == old {
        return Ok(None);
    }
    update(&root.object_value_or_set().into(), &new.clone().into());
    let text = root.to_string();
    if parse(&text)?.1 != new {
        bail!("a key that has to change stands twice");
    }
    Ok(Some(text))
}

/// Changes only the parts of an object or an array that differ from `new`. False if it is neither.
fn update(node: &CstNode, new: &Json) -> bool {
    if node.to_serde_value().as_ref() == Some(new) {
        return true;
    }
    if let (Some(object), Json::Object(new)) = (node.as_object(), new) {
        for property in object.properties() {
            if property
                .decoded_name()
                .is_none_or(|name| !new.contains_key(&name))
            {
                property.remove();
            }
        }
        for (key, value) in new {
            match object.get(key) {
                None => drop(object.append(key, input(value))),
                Some(old) if old.value().is_some_and(|old| update(&old, value)) => {}
                Some(old) => old.set_value(input(value)),
            }
        }
    } else if let (Some(array), Json::Array(new)) = (node.as_array(), new) {
        // Items are only ever removed, changed in place or added at the end.
        let mut rest = &new[..];
        for item in array.elements() {
            match rest.split_first() {
                Some((next, later)) if is_version_of(&item, next) && update(&item, next) => {
                    rest = later
                }
                _ => item.remove(),
            }
        }
        rest.iter().for_each(|item| drop(array.append(input(item))));
    } else {
        return false;
    }
    true
}

/// Whether `new` is this item, or this group of hooks with some of them taken out.
fn is_version_of(item: &CstNode, new: &Json) -> bool {
    let old = item.to_serde_value().unwrap_or_default();
    let lists = old["hooks"].as_array().zip(new["hooks"].as_array());
    old == *new || lists.is_some_and(|(old, new)| new.iter().all(|hook| old.contains(hook)))
}

fn input(value: &Json) -> CstInputValue {
    match value {
        Json::Null => CstInputValue::Null,
        Json::Bool(flag) => CstInputValue::Bool(*flag),
        Json::Number(number) => CstInputValue::Number(number.to_string()),
        Json::String(text) => CstInputValue::String(text.clone()),
        Json::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Json::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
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
