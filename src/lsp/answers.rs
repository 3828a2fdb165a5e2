//! Each request's answer, in the protocol's shapes.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};

use super::position::Lines;
use crate::error::Result;
use crate::ops::editor::{self, Diagnostic, Document, Place, Severity, Sort};
use crate::platform::uri;
use crate::stores::View;
use crate::text::{one_line, shorten};

/// The numbers that the protocol gives to these kinds of sync, symbol and completion item.
const INCREMENTAL_SYNC: u8 = 2;
const FILE_SYMBOL: u8 = 1;
const PROPERTY_ITEM: u8 = 10;
const VALUE_ITEM: u8 = 12;
const REFERENCE_ITEM: u8 = 18;

pub fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": INCREMENTAL_SYNC, "save": true },
        "completionProvider": { "triggerCharacters": ["[", " ", "#"] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "workspaceSymbolProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    })
}

/// A request about one open file.
pub struct Asked<'v, 'a> {
    pub view: &'v View<'a>,
    pub uri: &'v str,
    pub file: &'v Path,
    pub text: &'v str,
    pub params: &'v Value,
}

impl Asked<'_, '_> {
    fn offset(&self) -> usize {
        Lines::of(self.text)
            .offset(&self.params["position"])
            .unwrap_or(0)
    }

    /// Runs `answer` on the file as a memory. Returns null if the file is not a memory.
    fn in_memory(&self, answer: impl FnOnce(&Document) -> Result<Value>) -> Result<Value> {
        Document::of(self.view, self.file, self.text)?
            .as_ref()
            .map_or(Ok(Value::Null), answer)
    }
}

pub fn for_document(method: &str) -> Option<fn(&Asked) -> Result<Value>> {
    Some(match method.strip_prefix("textDocument/")? {
        "completion" => completion,
        "hover" => hover,
        "definition" => |asked| {
            asked.in_memory(|document| {
                Ok(json!(
                    editor::definition(document, asked.offset())?
                        .as_ref()
                        .map(location)
                ))
            })
        },
        "references" => |asked| {
            asked.in_memory(|document| {
                Ok(editor::references(document, asked.offset())?
                    .iter()
                    .map(location)
                    .collect())
            })
        },
        "codeAction" => quick_fixes,
        _ => return None,
    })
}

fn location(place: &Place) -> Value {
    json!({ "uri": uri::of_path(&place.file), "range": Lines::of(&place.text).range(&place.range) })
}

fn completion(asked: &Asked) -> Result<Value> {
    asked.in_memory(|document| {
        let found = editor::complete(document, asked.offset())?;
        let (range, typed) = (Lines::of(asked.text).range(&found.range), &asked.text[found.range.start..asked.offset()]);
        let items = found.items.iter().enumerate().map(|(at, item)| {
            let kind = match item.sort {
                Sort::Memory => REFERENCE_ITEM,
                Sort::Key => PROPERTY_ITEM,
                Sort::Value => VALUE_ITEM,
            };
            // The editor filters the items too. The typed text is put first, so that it keeps a title whose
            // words are in another order.
            let filter = if item.sort == Sort::Memory { format!("{typed} {}", item.label) } else { item.label.clone() };
            json!({
                "label": item.label, "detail": item.detail, "kind": kind, "filterText": filter, "sortText": format!("{at:04}"),
                "textEdit": { "range": range, "newText": item.text },
            })
        });
        Ok(json!({ "isIncomplete": !found.items.is_empty(), "items": items.collect::<Vec<_>>() }))
    })
}

fn hover(asked: &Asked) -> Result<Value> {
    let found = match Document::of(asked.view, asked.file, asked.text)? {
        Some(document) => editor::hover(&document, asked.offset())?,
        None => editor::about_symbol(asked.view, asked.file, asked.text, asked.offset())?,
    };
    Ok(json!(found.map(|(range, text)| json!({ "contents": { "kind": "plaintext", "value": text }, "range": Lines::of(asked.text).range(&range) }))))
}

fn diagnostic(lines: &Lines, found: &Diagnostic) -> Value {
    let severity = match found.severity {
        Severity::Error => 1,
        Severity::Warning => 2,
    };
    json!({ "range": lines.range(&found.range), "severity": severity, "code": found.code, "source": "memrepo", "message": found.message })
}

pub fn diagnostics(view: &View, file: &Path, text: &str) -> Result<Vec<Value>> {
    let found = Document::of(view, file, text)?
        .as_ref()
        .map(editor::diagnose)
        .transpose()?;
    let lines = Lines::of(text);
    Ok(found
        .iter()
        .flatten()
        .map(|found| diagnostic(&lines, found))
        .collect())
}

fn quick_fixes(asked: &Asked) -> Result<Value> {
    asked.in_memory(|document| {
        let lines = Lines::of(asked.text);
        let wanted = lines.offsets(&asked.params["range"]).unwrap_or_default();
        let action = |found: &Diagnostic| {
            let (title, fixed) = found.fix.as_ref().filter(|_| found.range.start <= wanted.end && wanted.start <= found.range.end)?;
            let (range, new) = changed_lines(asked.text, fixed);
            let edit = json!({ "changes": { asked.uri: [{ "range": lines.range(&range), "newText": new }] } });
            Some(json!({ "title": title, "kind": "quickfix", "isPreferred": true, "diagnostics": [diagnostic(&lines, found)], "edit": edit }))
        };
        Ok(editor::diagnose(document)?.iter().filter_map(action).collect())
    })
}

/// The range of lines in `old` that differ from `new`, and their replacement. Replacing the whole text would
/// move the cursor.
fn changed_lines<'n>(old: &str, new: &'n str) -> (Range<usize>, &'n str) {
    let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let head: usize = old
        .split_inclusive('\n')
        .zip(new.split_inclusive('\n'))
        .map_while(same)
        .sum();
    let tail: usize = old[head..]
        .split_inclusive('\n')
        .rev()
        .zip(new[head..].split_inclusive('\n').rev())
        .map_while(same)
        .sum();
    (head..old.len() - tail, &new[head..new.len() - tail])
}

pub fn symbols(view: &View, params: &Value) -> Result<Value> {
    let found = editor::search(view, params["query"].as_str().unwrap_or_default())?;
    let symbols = found.iter().map(|(row, place)| {
        let title = Some(shorten(&one_line(&row.title), 100)).filter(|title| !title.is_empty());
        json!({ "name": title.unwrap_or(row.name()), "kind": FILE_SYMBOL, "containerName": row.name(), "location": location(place) })
    });
    Ok(symbols.collect())
}
