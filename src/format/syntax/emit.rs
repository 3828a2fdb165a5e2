//! Writes values as YAML that every reader takes for the same text. Lines end in `\n`.

use std::fmt::Write;

use super::value::Value;
use crate::format::schema::keys;

/// `key: value`, on as many lines as it needs.
pub fn entry(key: &str, value: &Value, indent: usize) -> String {
    let name = scalar(key, false);
    format!("{:indent$}{name}:{}", "", after_colon(key, value, indent))
}

/// `- value`, with its dash at `indent`.
pub fn item(value: &Value, indent: usize) -> String {
    match value {
        Value::Map(fields) if !fields.0.is_empty() => {
            let lines: String = fields
                .iter()
                .map(|(k, v)| entry(k, v, indent + 2))
                .collect();
            format!("{:indent$}- {}", "", &lines[indent + 2..])
        }
        other => format!("{:indent$}- {}\n", "", flow(other)),
    }
}

fn after_colon(key: &str, value: &Value, indent: usize) -> String {
    let inner = indent + 2;
    match value {
        Value::Null => "\n".into(),
        Value::Text(text) if keys::is_date(key) && is_timestamp(text) => format!(" {text}\n"),
        Value::Text(text) if fits_a_block(text) => {
            let line = |line: &str| match line {
                "" => "\n".to_owned(),
                _ => format!("{:inner$}{line}\n", ""),
            };
            format!(" |-\n{}", text.lines().map(line).collect::<String>())
        }
        Value::Text(text) => format!(" {}\n", scalar(text, false)),
        Value::List(items) if items.iter().any(|item| item.as_map().is_some()) => {
            format!(
                "\n{}",
                items
                    .iter()
                    .map(|value| item(value, inner))
                    .collect::<String>()
            )
        }
        Value::Map(fields) if !fields.0.is_empty() => {
            format!(
                "\n{}",
                fields
                    .iter()
                    .map(|(k, v)| entry(k, v, inner))
                    .collect::<String>()
            )
        }
        other => format!(" {}\n", flow(other)),
    }
}

/// The value on one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bare(text) => text.clone(),
        Value::Text(text) => scalar(text, true),
        Value::List(items) => format!(
            "[{}]",
            items.iter().map(flow).collect::<Vec<_>>().join(", ")
        ),
        Value::Map(fields) => {
            let pair = |(key, value)| format!("{}: {}", scalar(key, true), flow(value));
            format!(
                "{{{}}}",
                fields.iter().map(pair).collect::<Vec<_>>().join(", ")
            )
        }
    }
}

fn scalar(text: &str, in_flow: bool) -> String {
    if can_go_unquoted(text) && !(in_flow && text.contains([',', '[', ']', '{', '}', ':', '?'])) {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(c) => drop(write!(quoted, "\\u{:04X}", c as u32)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn can_go_unquoted(text: &str) -> bool {
    // YAML 1.1 readers take these for booleans or null.
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let numeric = text.starts_with(|c: char| c.is_ascii_digit())
        && text
            .chars()
            .all(|c| c.is_ascii_hexdigit() || "xXoOTZ_.,:+- ".contains(c));
    text.starts_with(|c: char| c.is_alphanumeric() || "_(/$".contains(c))
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(needs_escape)
        && !numeric
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

/// Whether a text can be written as a `|-` block. Editors strip spaces at the ends of lines, so text that has
/// any is quoted instead.
fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && text.trim() == text
        && text
            .split('\n')
            .all(|line| !line.ends_with(' ') && !line.contains(needs_escape))
}

fn is_timestamp(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains('-')
        && !text.ends_with(':')
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || "TZ:+-.".contains(c))
}
