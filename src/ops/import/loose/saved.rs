//! Whether the store holds a text, which is what makes it safe to delete elsewhere.

use std::collections::HashSet;

use crate::error::Result;
use crate::format::wording;
use crate::index::{Entry, Row};
use crate::search::query;
use crate::stores::View;
use crate::text::{has_phrase, one_line};

/// A live, committed memory that holds each of these texts, white space aside.
pub fn memory_with_texts(
    view: &View,
    texts: &[String],
    uncommitted: &HashSet<String>,
) -> Result<Option<Row>> {
    let wanted: Vec<_> = texts
        .iter()
        .map(|text| one_line(text))
        .filter(|text| !text.is_empty())
        .collect();
    let is_sound = |row: &Row| !(row.archived || row.broken || uncommitted.contains(&row.path));
    for row in query::likely_to_contain(view.index, &wanted.join(" "))?
        .into_iter()
        .filter(is_sound)
    {
        let Entry { memory, .. } = view.entry(&row)?;
        let fields = memory
            .fields
            .iter()
            .filter(|(key, _)| *key != "conflicts")
            .flat_map(|(_, value)| value.scalars());
        let stored = [&wording::full_text(&memory), &wording::comments(&memory)]
            .into_iter()
            .map(String::as_str)
            .chain(fields)
            .map(one_line)
            .collect::<Vec<_>>();
        if wanted
            .iter()
            .all(|text| stored.iter().any(|part| has_phrase(part, text)))
        {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

/// The live memory that was imported from the source with one of these ids.
pub fn imported_from(view: &View, ids: &[String]) -> Result<Option<Entry>> {
    for id in ids {
        let mut entries = view.index.entries(view.index.with_source(id)?)?.into_iter();
        if let Some(found) =
            entries.find(|entry| !entry.row.archived && entry.memory.source("id") == Some(id))
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
