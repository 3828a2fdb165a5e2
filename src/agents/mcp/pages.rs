//! Keeps every answer within the hosts' size limits. An answer that is too long gets excerpts in place of
//! long texts, and if that is not enough it is split into pages.

use serde_json::{Map, Value as Json, json};

use crate::error::{Result, bail};
use crate::ops::read::extended;
use crate::search::passage;
use crate::search::related::Weights;
use crate::text::shorten;

/// The largest answer that is sent whole. Codex cuts an answer at 40,000 bytes, Gemini at 40,000 characters,
/// and Claude Code at 25,000 tokens.
const MAX_BYTES: usize = 38_000;
/// The size of a page. It is below `MAX_BYTES`, since a long list of slugs and dates makes more tokens than
/// prose does.
const PAGE_BYTES: usize = 30_000;
const EXCERPT_CHARS: usize = 400;
/// A field of up to this size is repeated on every page, unless it is a list.
const SMALL_BYTES: usize = 1_000;
const WRITERS: [&str; 6] = [
    "remember",
    "revise",
    "connect",
    "disconnect",
    "forget",
    "forget_all",
];

/// Removes `page` from the arguments and returns it, or 1 if it is absent. Returns None for a call that
/// writes, since such a call cannot be repeated to get another page.
pub fn take_page(tool: &str, arguments: &mut Json) -> Result<Option<usize>> {
    let has_actions = ["domains", "remind"].contains(&tool);
    let is_listing = arguments["action"]
        .as_str()
        .is_none_or(|action| ["", "list"].contains(&action));
    if WRITERS.contains(&tool) || (has_actions && !is_listing) {
        return Ok(None);
    }
    match arguments
        .as_object_mut()
        .and_then(|fields| fields.shift_remove("page"))
    {
        None | Some(Json::Null) => Ok(Some(1)),
        Some(page) => match page.as_u64() {
            Some(number) => Ok(Some(number.max(1) as usize)),
            None => bail!("page must be a whole number"; "the first is 1"),
        },
    }
}

/// The text to send for an answer: all of it if it fits, and otherwise a version with excerpts, or the
/// requested page of that.
pub fn fit(tool: &str, mut answer: Json, page: Option<usize>) -> Result<String> {
    let mut notes = Vec::new();
    if size(&answer) > MAX_BYTES {
        answer = match answer {
            Json::Object(_) => answer,
            Json::Array(_) => json!({ "items": answer }),
            _ => json!({ "text": answer }),
        };
        if tool != "recall" && cut_to_excerpts(&mut answer) {
            notes.push(
                "Where `excerpted` is set, long texts are cut; `recall` gives a memory whole."
                    .into(),
            );
        }
    }
    let mut pages = if size(&answer) > MAX_BYTES {
        split(answer, PAGE_BYTES)
    } else {
        vec![answer]
    };
    let (number, total) = (page.unwrap_or(1), pages.len());
    if number > total {
        bail!("there is no page {number}"; "the last is {total}");
    }
    let mut answer = pages.swap_remove(number - 1);
    if total > 1 && page.is_some() {
        answer = extended(answer, json!({ "page": number, "pages": total }));
    }
    if number < total {
        let key = if answer["results_truncated"].is_boolean() {
            "results_truncated"
        } else {
            "truncated"
        };
        answer = extended(answer, json!({ key: true }));
        notes.push(match page {
            Some(_) => format!("This answer continues. For the next part, repeat this call with page: {}.", number + 1),
            None => "All of the change was made, and only this answer is cut; `revisions` and `history` show the rest.".into(),
        });
    }
    Ok(match answer {
        Json::String(prose) => prose,
        _ if notes.is_empty() => answer.to_string(),
        _ => extended(answer, json!({ "left_out": notes.join(" ") })).to_string(),
    })
}

fn size(value: &Json) -> usize {
    value.to_string().len()
}

/// Replaces long texts with excerpts, and returns whether there were any. Diagrams and prose answers are not
/// memories' texts, and stay whole.
fn cut_to_excerpts(value: &mut Json) -> bool {
    let mut has_cut = false;
    if let Json::Array(items) = value {
        items
            .iter_mut()
            .for_each(|item| has_cut |= cut_to_excerpts(item));
    } else if let Json::Object(fields) = value {
        let mut is_cut = false;
        for (key, field) in fields.iter_mut() {
            match field {
                Json::String(text)
                    if text.chars().nth(EXCERPT_CHARS).is_some()
                        && !["mermaid", "text"].contains(&key.as_str()) =>
                {
                    *text = excerpt(text);
                    is_cut = true;
                }
                _ => has_cut |= cut_to_excerpts(field),
            }
        }
        fields.extend(is_cut.then(|| ("excerpted".into(), json!(true))));
        has_cut |= is_cut;
    }
    has_cut
}

fn excerpt(text: &str) -> String {
    match passage::best(
        &shorten(text, 10 * EXCERPT_CHARS),
        "",
        &Weights::default(),
        EXCERPT_CHARS,
    ) {
        "" => shorten(text, EXCERPT_CHARS),
        passage => passage.into(),
    }
}

/// Splits a value into parts of the same shape, each of at most `room` bytes.
fn split(value: Json, room: usize) -> Vec<Json> {
    match value {
        _ if size(&value) <= room => vec![value],
        Json::Array(items) => {
            let parts = items.into_iter().flat_map(|item| split(item, room - 2));
            pack(parts, room - 1, |item| size(item) + 1)
                .into_iter()
                .map(Json::Array)
                .collect()
        }
        Json::Object(fields) if size(&emptied(&fields)) <= room / 2 => split_object(fields, room),
        Json::String(text) => {
            let escaped = |c: &char| match c {
                '"' | '\\' | '\n' | '\t' | '\r' => 2,
                ..' ' => 6,
                _ => c.len_utf8(),
            };
            pack(text.chars(), room - 2, escaped)
                .into_iter()
                .map(|part| String::from_iter(part).into())
                .collect()
        }
        other => split(other.to_string().into(), room),
    }
}

fn is_paged(value: &Json) -> bool {
    value.is_array() || size(value) > SMALL_BYTES
}

/// A copy of an object with its lists and long texts emptied, which is the part that every page repeats.
fn emptied(fields: &Map<String, Json>) -> Json {
    let empty = |value: &Json| match value {
        _ if !is_paged(value) => value.clone(),
        Json::Object(fields) => emptied(fields),
        Json::Array(_) => json!([]),
        _ => json!(""),
    };
    fields
        .iter()
        .map(|(key, value)| (key.clone(), empty(value)))
        .collect()
}

fn split_object(fields: Map<String, Json>, room: usize) -> Vec<Json> {
    let frame = emptied(&fields);
    let left = room - size(&frame);
    let (mut pages, mut used) = (vec![frame.clone()], 0);
    for (key, value) in fields.into_iter().filter(|(_, value)| is_paged(value)) {
        for (at, part) in split(value, left).into_iter().enumerate() {
            if at > 0 || used + size(&part) > left {
                pages.push(frame.clone());
                used = 0;
            }
            used += size(&part);
            if let Some(page) = pages.last_mut() {
                page[&key] = part;
            }
        }
    }
    pages
}

/// Groups items in order, so that the sizes in a group add up to at most `room`. A larger item gets its own
/// group.
fn pack<T>(items: impl Iterator<Item = T>, room: usize, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut groups, mut group, mut used) = (Vec::new(), Vec::new(), 0);
    for item in items {
        let size = size(&item);
        if used + size > room && !group.is_empty() {
            groups.push(std::mem::take(&mut group));
            used = 0;
        }
        used += size;
        group.push(item);
    }
    groups.push(group);
    groups
}
