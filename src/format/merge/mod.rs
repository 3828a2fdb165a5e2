//! Merges two versions of a memory against their base. Sync, the merge driver, undo and imports
//! all call this.

mod align;
pub mod fields;
pub mod lines;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::fields::changed_side;
use super::source::{Layout, Source, tidy_body};
use super::value::Value;
use super::{Memory, edit};
use crate::error::{Result, bail};

/// Whether `a` is the side to show: the later `updated`, and on a tie the same choice on every machine.
pub fn outranks(a: &Memory, b: &Memory) -> bool {
    let time = |memory: &Memory| memory.moment("updated").map(|moment| moment.instant());
    (time(a), &a.source.text, a.source.encoding) >= (time(b), &b.source.text, b.source.encoding)
}

/// Gives the same bytes whichever side is ours. None if a side is broken.
pub fn merge(base: Option<&Memory>, ours: &Memory, theirs: &Memory) -> Option<Vec<u8>> {
    match outranks(ours, theirs) {
        true => merge_showing(base, ours, theirs),
        false => merge_showing(base, theirs, ours),
    }
}

/// Where the sides clash, `shown` stands and `other` is kept under `conflicts`.
pub fn merge_showing(base: Option<&Memory>, shown: &Memory, other: &Memory) -> Option<Vec<u8>> {
    let unchanged = changed_side(
        base.map(|base| &base.source),
        Some(&shown.source),
        Some(&other.source),
    );
    if let Some(Some(source)) = unchanged.filter(|_| !shown.source.lossy && !other.source.lossy) {
        return Some(source.encode());
    } else if shown.problem.is_some() || other.problem.is_some() {
        return None;
    }
    let unknown = Memory::default();
    let versions = [base.unwrap_or(&unknown), shown, other];
    let base_body = match base.filter(|base| !base.source.text.trim().is_empty()) {
        Some(base) => tidy_body(base.prose()),
        None => lines::common(&shown.body, &other.body),
    };
    let body = lines::merge(&base_body, &shown.body, &other.body);
    let mut conflicts = Vec::new();
    let fields = fields::merge(versions, &mut conflicts);

    let finish = |template: &Memory, body: &str, other_body: Option<&str>| {
        let mut merged = Memory {
            fields: fields.clone(),
            ..template.clone()
        }
        .with_body(body);
        let other_body = other_body.map(|text| fields::conflict("body", tidy_body(text).into()));
        merged.add_conflicts(conflicts.iter().cloned().chain(other_body));
        let written = Memory::parse(&shown.path, &merged.to_bytes().ok()?);
        Some(with_comments(written.source, versions).encode())
    };
    let templates = [layout(versions), shown.clone(), Memory::default()];
    templates.iter().find_map(|template| {
        let other_body =
            Some(body.other.as_str()).filter(|other| tidy_body(other) != tidy_body(&body.shown));
        // A body too long for the front matter keeps both sides' lines in place.
        finish(template, &body.shown, other_body).or_else(|| finish(template, &body.both, None))
    })
}

/// The file to edit into the result, with both sides' comments, order and line ends.
fn layout(versions: [&Memory; 3]) -> Memory {
    let [base, shown, other] = versions.map(|version| &version.source);
    let line_end = changed_side(base.line_end(), shown.line_end(), other.line_end());
    let text = lines::merge(&base.text, &shown.text, &other.text).shown;
    let source = Source {
        text: text.replace('\n', line_end.unwrap_or(shown.line_end())),
        encoding: changed_side(base.encoding, shown.encoding, other.encoding)
            .unwrap_or(shown.encoding),
        lossy: false,
    };
    Memory::parse(&versions[1].path, &source.encode())
}

/// Adds any comment that a side wrote on a line which the merge did not keep.
fn with_comments(mut merged: Source, versions: [&Memory; 3]) -> Source {
    for side in &versions[1..] {
        let Layout::Fenced { yaml, .. } = side.source.layout() else {
            continue;
        };
        for (_, comment) in edit::comments(&side.source.text[yaml]) {
            let (comment, line_end) = (comment.trim(), merged.line_end());
            if !versions[0].source.text.contains(comment) && !merged.text.contains(comment) {
                match merged.layout() {
                    Layout::Fenced { yaml, .. } => merged
                        .text
                        .insert_str(yaml.start, &format!("{comment}{line_end}")),
                    _ => merged
                        .text
                        .insert_str(0, &["---", comment, "---", ""].join(line_end)),
                }
            }
        }
    }
    merged
}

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

    fn add_conflicts(&mut self, items: impl IntoIterator<Item = Value>) {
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
