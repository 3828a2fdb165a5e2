//! Front matter between `+++` lines, as Hugo and Zola have it.

use toml_edit::DocumentMut;

use super::value::{Fields, Value};

/// Parses TOML into fields. An error gives the offset of the fault and its cause.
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

/// Edits TOML whose fields are `stated` so that they become `wanted`.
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

/// The text with one value set, such as that of `sync.auto`. Comments and all else stay.
pub fn with_setting(
    text: &str,
    key: &str,
    mut value: toml_edit::Value,
) -> crate::error::Result<String> {
    let wrong = |why: String| crate::error::Error::new(why).hint("correct that file");
    let mut document = text
        .parse::<toml_edit::DocumentMut>()
        .map_err(|error| wrong(error.to_string().trim_end().into()))?;
    let (section, name) = key
        .split_once('.')
        .map_or((None, key), |(section, name)| (Some(section), name));
    let table = match section {
        Some(section) => document.entry(section).or_insert(toml_edit::table()),
        None => document.as_item_mut(),
    };
    let table = table
        .as_table_like_mut()
        .ok_or_else(|| wrong(format!("`{}` is no table", section.unwrap_or_default())))?;
    let item = table.entry(name).or_insert(toml_edit::Item::None);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = value.into();
    Ok(document.to_string())
}
