//! Front matter between `+++` lines, as Hugo and Zola have it.

use toml_edit::DocumentMut;

use super::value::{Fields, Value};

/// The error is the offset of the fault, and its cause.
pub fn parse(text: &str) -> Result<Fields, (usize, String)> {
    let fault = |error: ::toml::de::Error| {
        (
            error.span().map_or(0, |span| span.start),
            error.message().to_owned(),
        )
    };
    text.parse().map(fields).map_err(fault)
}

fn fields(table: ::toml::Table) -> Fields {
    Fields(
        table
            .into_iter()
            .map(|(key, item)| (key, read(item)))
            .collect(),
    )
}

fn read(item: ::toml::Value) -> Value {
    use ::toml::Value::*;
    match item {
        String(text) => text.into(),
        Datetime(time) => time.to_string().into(),
        Array(items) => Value::List(items.into_iter().map(read).collect()),
        Table(table) => Value::Map(fields(table)),
        bare => Value::Bare(bare.to_string()),
    }
}

/// The text, which says `stated`, changed to say `wanted`.
pub fn edit(text: &str, stated: &Fields, wanted: &Fields, line_end: &str) -> Option<String> {
    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().ok()?;
    let mut comments = String::new();
    for (key, _) in stated.iter().filter(|(key, _)| wanted.exact(key).is_none()) {
        let (key, item) = document.remove_entry(key)?;
        let around = [
            key.leaf_decor().prefix(),
            item.as_value().and_then(|value| value.decor().suffix()),
        ];
        let lines = around
            .into_iter()
            .filter_map(|raw| raw?.as_str())
            .flat_map(str::lines);
        comments.extend(
            lines
                .filter(|line| line.contains('#'))
                .map(|line| format!("{}\n", line.trim())),
        );
    }
    for (key, value) in wanted
        .iter()
        .filter(|(key, value)| stated.exact(key) != Some(value))
    {
        let mut new = written(value);
        if let Some(old) = document.get(key).and_then(|item| item.as_value()) {
            *new.decor_mut() = old.decor().clone();
        }
        document[key] = new.into();
    }
    Some(format!("{comments}{document}").replace('\n', line_end))
}

fn written(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Text(text) => text.into(),
        Value::Bare(text) => text.parse().unwrap_or_else(|_| text.into()),
        Value::List(items) => items.iter().map(written).collect(),
        Value::Map(fields) => fields
            .iter()
            .map(|(key, value)| (key, written(value)))
            .collect(),
    }
}
