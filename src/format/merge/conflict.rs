//! The `conflicts` key, which keeps the side that a merge did not show.

use std::collections::HashSet;

use super::fields;
use crate::error::{Hint, Result, bail};
use crate::format::memory::Memory;
use crate::format::schema::keys::Key;
use crate::format::syntax::value::Value;

/// A value that a merge did not show.
#[derive(PartialEq)]
pub struct Conflict {
    pub field: String,
    pub other: Value,
}

pub fn all(memory: &Memory) -> Vec<Conflict> {
    let items = memory
        .fields
        .get(Key::Conflicts)
        .items()
        .iter()
        .filter_map(Value::as_map);
    items
        .filter_map(|item| {
            Some(Conflict {
                field: item.text("field")?.into(),
                other: item.get("other").clone(),
            })
        })
        .collect()
}

pub fn add_all(memory: &mut Memory, items: impl IntoIterator<Item = Value>) {
    let known = memory.fields.get(Key::Conflicts).items();
    let mut seen: HashSet<_> = known.iter().map(Value::canonical).collect();
    let new: Vec<_> = items
        .into_iter()
        .filter(|item| seen.insert(item.canonical()))
        .collect();
    if !new.is_empty() {
        memory.fields.set(Key::Conflicts, [known, &new].concat());
    }
}

pub fn add(memory: &mut Memory, field: &str, other: Value) {
    add_all(memory, [fields::conflict(field, other)]);
}

/// The value that the memory currently shows for a conflict's field.
pub fn shown_against(memory: &Memory, conflict: &Conflict) -> Value {
    let Conflict { field, other } = conflict;
    match field.as_str() {
        "body" => memory.body.as_str().into(),
        "domain" => memory.domain().into(),
        "edges" => {
            let is_it =
                |item: &&Value| fields::identity(field, item) == fields::identity(field, other);
            memory
                .fields
                .get(field)
                .items()
                .iter()
                .find(is_it)
                .cloned()
                .into()
        }
        _ => memory.fields.get(field).clone(),
    }
}

/// Replaces the shown value with a conflict's other value. The caller has to handle a domain or a body
/// itself.
pub fn take_other(memory: &mut Memory, conflict: &Conflict) -> Result<()> {
    let Conflict { field, other } = conflict;
    match field.as_str() {
        "slug" => {
            bail!("a slug cannot be changed, since links depend on it"; Hint::KeepShown)
        }
        "edges" => {
            let shown = shown_against(memory, conflict);
            let kept = memory
                .fields
                .get(field)
                .items()
                .iter()
                .filter(|item| **item != shown);
            memory.set(field, kept.chain([other]).cloned().collect::<Vec<_>>());
        }
        _ => memory.set(field, other.clone()),
    }
    Ok(())
}

pub fn any(memory: &Memory) -> bool {
    !memory.fields.get(Key::Conflicts).is_empty()
}
