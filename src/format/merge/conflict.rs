//! The `conflicts` key, which keeps the side that a merge did not show.

use std::collections::HashSet;

use super::fields;
use crate::error::{Result, bail};
use crate::format::memory::Memory;
use crate::format::value::Value;

/// A value that a merge did not show.
#[derive(PartialEq)]
pub struct Conflict {
    pub field: String,
    pub other: Value,
}

impl Memory {
    pub fn conflicts(&self) -> Vec<Conflict> {
        let items = self
            .fields
            .get("conflicts")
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

    pub fn add_conflicts(&mut self, items: impl IntoIterator<Item = Value>) {
        let known = self.fields.get("conflicts").items();
        let mut seen: HashSet<_> = known.iter().map(Value::canonical).collect();
        let new: Vec<_> = items
            .into_iter()
            .filter(|item| seen.insert(item.canonical()))
            .collect();
        if !new.is_empty() {
            self.fields.set("conflicts", [known, &new].concat());
        }
    }

    pub fn note_conflict(&mut self, field: &str, other: Value) {
        self.add_conflicts([fields::conflict(field, other)]);
    }

    /// The value that stands against a conflict's.
    pub fn shown_against(&self, conflict: &Conflict) -> Value {
        let Conflict { field, other } = conflict;
        match field.as_str() {
            "body" => self.body.as_str().into(),
            "domain" => self.domain().into(),
            "edges" => {
                let is_it =
                    |item: &&Value| fields::identity(field, item) == fields::identity(field, other);
                self.fields
                    .get(field)
                    .items()
                    .iter()
                    .find(is_it)
                    .cloned()
                    .into()
            }
            _ => self.fields.get(field).clone(),
        }
    }

    /// Puts a conflict's value in the place of the shown one. A domain or a body is for the caller to change.
    pub fn take_other(&mut self, conflict: &Conflict) -> Result<()> {
        let Conflict { field, other } = conflict;
        match field.as_str() {
            "slug" => {
                bail!("a slug cannot be changed, since links depend on it"; "use --keep shown")
            }
            "edges" => {
                let shown = self.shown_against(conflict);
                let kept = self
                    .fields
                    .get(field)
                    .items()
                    .iter()
                    .filter(|item| **item != shown);
                self.set(field, kept.chain([other]).cloned().collect::<Vec<_>>());
            }
            _ => self.set(field, other.clone()),
        }
        Ok(())
    }
}

impl Memory {
    pub fn has_conflicts(&self) -> bool {
        !self.fields.get("conflicts").is_empty()
    }
}
