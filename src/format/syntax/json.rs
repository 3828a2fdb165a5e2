//! Reads JSON as other programs write it, and edits it with its comments and layout kept.

use std::borrow::Cow;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

use crate::error::{Error, Result, bail};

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

/// The most bytes that a request to a server, or a hook's event, may have.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// A parsed value takes a hundred times the two bytes of `0,`, so a limit on bytes alone does not bound the memory.
const MAX_VALUES: usize = 500_000;

/// Parses a request to a server or a hook's event, and refuses one that would take too much memory.
pub fn message<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    if bytes.len() > MAX_VALUES && count_values(bytes) > MAX_VALUES {
        return Err(serde::de::Error::custom(
            "it is over the limit of 500,000 values",
        ));
    }
    from_bytes(bytes)
}

/// Parses JSON. Half of an emoji, which JavaScript programs leave when they cut a text, becomes U+FFFD.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::from(bytes), 0);
    while let Some(gap) = bytes.iter().skip(at).position(|byte| *byte == b'\\') {
        at += gap;
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 6,
            (Some(0xD800..=0xDFFF), _) => mended.to_mut()[at..at + 6].copy_from_slice(b"\\uFFFD"),
            _ => {}
        }
        at += 2;
    }
    serde_json::from_slice(&mended)
}

/// About how many values a JSON text holds, going by its commas and brackets outside strings.
fn count_values(bytes: &[u8]) -> usize {
    let (mut values, mut in_string, mut rest) = (0, false, bytes.iter());
    while let Some(byte) = rest.next() {
        match byte {
            b'\\' => drop(rest.next()),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values
}

/// The id of a JSON-RPC request that cannot be parsed, or null. It usually comes before the bulk, and lets the client
/// match the answer.
pub fn id_of_request(request: &[u8]) -> Json {
    let head = String::from_utf8_lossy(&request[..request.len().min(200)]);
    let after_key = head
        .split("\"params\"")
        .next()
        .and_then(|head| head.split_once("\"id\":"));
    after_key
        .and_then(|(_, rest)| serde_json::from_str(rest.split_once(',')?.0).ok())
        .unwrap_or_default()
}

pub fn object(text: &str) -> Result<Object> {
    Ok(parse(text)?.1)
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

/// Applies `edit` to the JSON object in `text`, and returns the new text. None if nothing changed.
pub fn edit(text: &str, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<Option<String>> {
    let (root, old) = parse(text)?;
    let mut new = old.clone();
    edit(&mut new)?;
    if new == old {
        return Ok(None);
    }
    update(&root.object_value_or_set().into(), &new.clone().into());
    let text = root.to_string();
    if parse(&text)?.1 != new {
        bail!("a key that has to change appears twice");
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
        if array.elements().len() == new.len() {
            for (item, new) in array.elements().into_iter().zip(new) {
                if !update(&item, new)
                    && let Some(old) = item.as_string_lit()
                {
                    old.replace_with(input(new));
                }
            }
            return true;
        }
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
