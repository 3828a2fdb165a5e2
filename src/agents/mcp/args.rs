//! Reads a tool's arguments.

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::error::{Error, ErrorKind, Result, bail};
use crate::format::Kind;
use crate::index::Entry;
use crate::ops::read;
use crate::ops::write::batch;
use crate::stores::{Selection, View};

/// Declares the struct of a tool's arguments. Every argument is optional, and unknown ones are refused.
macro_rules! arguments {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? }) => {
        #[derive(Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct $name { $($(#[$attribute])* $field: $type),* }
    };
}
pub(super) use arguments;

pub fn parse<T: DeserializeOwned>(json: &Json) -> Result<T> {
    batch::from_json(json).map_err(with_pointer)
}

pub fn with_pointer(error: Error) -> Error {
    if error.hint.is_some() {
        error
    } else {
        error.hint("tools/list shows the arguments")
    }
}

/// The items of a batch. None if the call is about one memory.
pub fn items(json: &Json) -> Result<Option<&[Json]>> {
    let others = json
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| *key != "items" && !value.is_null());
    match (&json["items"], others.map(|(key, _)| key).next()) {
        (Json::Null, _) => Ok(None),
        (Json::Array(items), None) => Ok(Some(items)),
        (Json::Array(_), Some(other)) => {
            bail!("`items` must be the only argument";
                "put `{other}` into each item; see tools/list")
        }
        _ => bail!("`items` must be an array"; "see tools/list"),
    }
}

pub fn required<'a>(value: &'a str, name: &str) -> Result<&'a str> {
    given(value).ok_or_else(|| Error::new(format!("{name} is required")))
}

pub fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// A numeric argument, capped at `most`. Zero or less gives `default`.
pub fn number(given: i64, default: usize, most: usize) -> usize {
    usize::try_from(given)
        .ok()
        .filter(|&given| given > 0)
        .map_or(default, |given| given.min(most))
}

/// Gets a memory, and reports an archived one as not found.
pub fn live(view: &View, id: &str) -> Result<Entry> {
    let entry = view
        .get(required(id, "id")?)
        .map_err(|error| not_found(error, id))?;
    if entry.row.archived {
        bail!("node not found: {id}"; "it is archived; `forget` with restore: true brings it back");
    }
    Ok(entry)
}

pub fn not_found(error: Error, id: &str) -> Error {
    match error.kind {
        ErrorKind::NotFound => Error {
            message: format!("node not found: {id}"),
            ..error
        },
        _ => error,
    }
}

/// The arguments that narrow what a tool looks at.
#[derive(Default)]
pub struct Scope<'a> {
    pub domain: &'a str,
    pub memory_id: &'a str,
    pub depth: i64,
    pub node_kind: &'a str,
    pub tags: Option<&'a Vec<String>>,
}

impl Scope<'_> {
    pub fn selection(&self, view: &View) -> Result<Selection> {
        let mut selection = match given(self.memory_id) {
            Some(id) => read::neighbourhood(
                view,
                &live(view, id)?.row,
                number(self.depth, 2, usize::MAX),
            )?,
            None => Selection::of(&[], given(self.domain)),
        };
        selection.tags = self.tags.cloned().unwrap_or_default();
        selection.kinds = self
            .node_kind
            .split([' ', ','])
            .filter_map(Kind::from_name)
            .collect();
        if selection.kinds.is_empty() && given(self.node_kind).is_some() {
            selection.among = Some(Vec::new());
        }
        Ok(selection)
    }
}
