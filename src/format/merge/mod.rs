//! Merges two versions of a memory against their base. Sync, the merge driver, undo and imports
//! all call this.

mod align;
pub mod conflict;
pub mod fields;
pub mod lines;
#[cfg(test)]
mod tests;

use self::fields::changed_side;
use super::memory::Memory;
use crate::format::syntax::edit;
use crate::format::syntax::source::{Layout, Source, tidy_body};

/// Whether `a` is the side to show in a clash. The later `updated` wins, and a tie is broken the same way on
/// every machine.
pub fn outranks(a: &Memory, b: &Memory) -> bool {
    let time = |memory: &Memory| memory.moment("updated").map(|moment| moment.instant());
    (time(a), &a.source.text, a.source.encoding) >= (time(b), &b.source.text, b.source.encoding)
}

/// Merges two versions into the bytes of a file. Swapping `ours` and `theirs` gives the same bytes. None if a
/// side is broken.
pub fn merge(base: Option<&Memory>, ours: &Memory, theirs: &Memory) -> Option<Vec<u8>> {
    match outranks(ours, theirs) {
        true => merge_showing(base, ours, theirs),
        false => merge_showing(base, theirs, ours),
    }
}

/// Merges two versions with a fixed winner: in a clash `shown` is used, and `other` is kept under
/// `conflicts`.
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
        conflict::add_all(&mut merged, conflicts.iter().cloned().chain(other_body));
        let written = Memory::parse(&shown.path, &merged.to_bytes().ok()?);
        Some(with_comments(written.source, versions).encode())
    };
    let templates = [layout(versions), shown.clone(), Memory::default()];
    templates.iter().find_map(|template| {
        let other_body =
            Some(body.other.as_str()).filter(|other| tidy_body(other) != tidy_body(&body.shown));
        // If the other body is too long to keep under `conflicts`, both sides' lines stay in the body.
        finish(template, &body.shown, other_body).or_else(|| finish(template, &body.both, None))
    })
}

/// A line-by-line merge of the whole files. The result is written by editing this, which keeps both sides'
/// comments, key order and line ends.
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
