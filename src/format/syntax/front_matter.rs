//! Finds the fields and the body in a file, and saves what it can from broken front matter.

use std::collections::HashSet;
use std::ops::Range;

use super::source::{Layout, Source, lines_with_offsets};
use super::value::{Fields, Value};
use super::{toml, yaml};

#[derive(Default)]
pub struct FrontMatter {
    pub fields: Fields,
    /// The text between the fences, if the file has front matter.
    pub text: Option<Range<usize>>,
    pub is_toml: bool,
    pub body_start: usize,
    pub problem: Option<Problem>,
}

pub fn read(source: &Source) -> FrontMatter {
    let broken = |line, message: &str| {
        Some(Problem {
            line,
            message: message.into(),
        })
    };
    let (range, body_start) = match source.layout() {
        Layout::Fenced { yaml, body_start } => (yaml, body_start),
        Layout::Toml { toml, body_start }
            if toml.len() <= MAX_FRONT_MATTER_BYTES && source.text[toml.clone()].contains('=') =>
        {
            let (fields, problem) = match toml::parse(&source.text[toml.clone()]) {
                Ok(fields) => (fields, None),
                Err((at, cause)) => (
                    Fields::default(),
                    broken(
                        source.line_at(toml.start + at),
                        &format!("broken front matter: {cause}"),
                    ),
                ),
            };
            return FrontMatter {
                fields,
                text: Some(toml),
                is_toml: true,
                body_start,
                problem,
            };
        }
        Layout::Unclosed { yaml_start } if starts_with_key(&source.text[yaml_start..]) => {
            let line = source.line_at(yaml_start) - 1;
            let problem = broken(line, "the front matter has no closing ---");
            return FrontMatter {
                problem,
                ..FrontMatter::default()
            };
        }
        _ => return FrontMatter::default(),
    };
    let text = &source.text[range.clone()];
    let first_line = || source.line_at(range.start);
    if text.len() > MAX_FRONT_MATTER_BYTES {
        let problem = broken(
            first_line(),
            "the front matter is over the limit of 256 KiB",
        );
        return FrontMatter {
            problem,
            ..FrontMatter::default()
        };
    }
    let (fields, problem) = match yaml::parse(text) {
        Ok(Value::Null) => (Fields::default(), None),
        Ok(Value::Map(fields)) if !has_duplicate_key(&fields) => (fields, None),
        // With no key in it, this is prose between two horizontal rules and not front matter.
        _ if !text.lines().any(starts_with_key) => return FrontMatter::default(),
        unusable => {
            let (fields, located) = salvage(text);
            let (line, message) = match (unusable, located) {
                // `salvage` reads each entry alone, where an alias has no anchor, and so would name the wrong
                // cause.
                (Err(error), _) if error.message == yaml::ALIAS => (error.line, error.message),
                (_, Some(fault)) => fault,
                (Err(error), None) => (error.line, error.message),
                (Ok(_), None) => (1, "it is not a set of `key: value` lines".into()),
            };
            let message = format!("broken front matter: {message}");
            (fields, broken(first_line() + line - 1, &message))
        }
    };
    FrontMatter {
        fields,
        text: Some(range),
        is_toml: false,
        body_start,
        problem,
    }
}

fn has_duplicate_key(fields: &Fields) -> bool {
    let mut seen = HashSet::new();
    !fields.iter().all(|(key, _)| seen.insert(key))
}

fn starts_with_key(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default().trim_start();
    line.split_once(':').is_some_and(|(key, rest)| {
        let key = key.trim_matches(['"', '\'', '{']);
        key.starts_with(char::is_alphabetic)
            && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
            && !rest.starts_with("//")
    })
}

/// The indentation of the top-level keys, which is almost always none.
pub fn base_indent(yaml: &str) -> usize {
    yaml.lines()
        .find(|line| !is_blank_or_comment(line))
        .map_or(0, indent_of)
}

pub fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn is_blank_or_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// Cuts front matter at each line that looks like the start of a top-level key.
pub fn chunks(yaml: &str) -> Vec<Range<usize>> {
    let indent = base_indent(yaml);
    let opens_entry = |line: &str| {
        indent_of(line) == indent
            && line.contains(':')
            && !line[indent..].starts_with(['#', '\t'])
            && !line[indent..].starts_with("- ")
    };
    let starts = lines_with_offsets(yaml).filter(|(_, line)| opens_entry(line));
    let starts: Vec<usize> = starts.map(|(at, _)| at).chain([yaml.len()]).collect();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The key and value of text that holds one entry and nothing else.
pub fn parse_entry(text: &str) -> Option<(String, Value)> {
    match yaml::parse(text) {
        Ok(Value::Map(Fields(mut pairs))) if pairs.len() == 1 => pairs.pop(),
        _ => None,
    }
}

/// An entry as its writer most likely meant it: everything after the colon is the text.
pub fn literal_entry(text: &str) -> Option<(String, Value)> {
    let (key, rest) = text.split_once(':')?;
    let lines = rest
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(str::trim);
    let value = lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    let half_open = value.starts_with('"') && value.matches('"').count() == 1;
    Some((
        key.trim().to_owned(),
        value[usize::from(half_open)..].into(),
    ))
}

/// Reads each entry alone, so that one bad line costs neither the slug nor the other fields.
/// Also gives the line and cause of the first fault.
fn salvage(text: &str) -> (Fields, Option<(usize, String)>) {
    let (mut fields, mut fault, mut seen) = (Fields::default(), None, HashSet::new());
    let line_at = |at: usize| text[..at].matches('\n').count();
    for range in chunks(text) {
        let chunk = &text[range.clone()];
        let entry = parse_entry(chunk).or_else(|| {
            if let (None, Err(error)) = (&fault, yaml::parse(chunk)) {
                let within = error.line.min(chunk.trim_end().lines().count());
                fault = Some((line_at(range.start) + within, error.message));
            }
            literal_entry(chunk)
        });
        let Some((key, value)) = entry else { continue };
        if seen.insert(key.clone()) {
            fields.0.push((key, value));
        } else if fault.is_none() {
            fault = Some((
                line_at(range.start) + 1,
                format!("the key `{key}` appears twice"),
            ));
        }
    }
    (fields, fault)
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

pub const MAX_FRONT_MATTER_BYTES: usize = 256 << 10;
