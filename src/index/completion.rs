//! The queries for completion in an editor, which have to answer between two keystrokes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use super::database::Id;
use super::filter::{Filter, Order};
use super::pool::Index;
use super::row::Row;
use crate::error::Result;
use crate::format::{Kind, slug};

/// The most typed words that are matched. Later ones are ignored.
const MAX_WORDS: usize = 8;

/// The slugs that begin with `start`, each with the name of its store.
pub fn slugs_beginning(index: &Index, start: &str) -> Result<Vec<(Arc<str>, String)>> {
    let sql = "SELECT slug FROM memories WHERE substr(slug, 1, length(?1)) = ?1";
    index.select(sql, [start], |part, row| {
        Ok((part.store.clone(), row.get(0)?))
    })
}

pub fn ids_by_title(index: &Index, kind: Kind, admits: impl Fn(&str) -> bool) -> Result<Vec<Id>> {
    // For a common kind, scanning the table is quicker than looking up each row through an index.
    let sql = "SELECT id, title FROM memories NOT INDEXED WHERE kind = ?";
    let found = index.select(sql, [kind.name()], |part, row| {
        admits(row.get_ref(1)?.as_str()?)
            .then(|| part.id(row, 0))
            .transpose()
    })?;
    Ok(found.into_iter().flatten().collect())
}

pub fn tags(index: &Index) -> Result<Vec<String>> {
    let mut counts = HashMap::<String, usize>::new();
    index.select(
        "SELECT tags FROM memories WHERE tags != ''",
        [],
        |_, row| {
            for tag in row
                .get_ref(0)?
                .as_str()?
                .lines()
                .filter(|tag| !tag.is_empty())
            {
                match counts.get_mut(tag) {
                    Some(count) => *count += 1,
                    None => drop(counts.insert(tag.into(), 1)),
                }
            }
            Ok(())
        },
    )?;
    let mut tags: Vec<_> = counts
        .into_iter()
        .map(|(tag, count)| (Reverse(count), tag))
        .collect();
    tags.sort();
    Ok(tags.into_iter().map(|(_, tag)| tag).collect())
}

pub fn titled(index: &Index, typed: &str, limit: usize) -> Result<Vec<Row>> {
    let literal = |text: &str| {
        text.chars()
            .take(200)
            .collect::<String>()
            .replace('\\', "\\\\")
            .replace('%', "\\%")
            .replace('_', "\\_")
    };
    let (mut conditions, mut params) = (String::new(), vec![format!("{}%", literal(typed.trim()))]);
    for word in typed.split_whitespace().take(MAX_WORDS) {
        // LIKE ignores letter case only in ASCII, so any other word is also looked for in the slug, which has
        // it transliterated.
        let in_slug = Some(slug::words(word)).filter(|words| !word.is_ascii() && !words.is_empty());
        conditions += &format!(
            r" AND (title LIKE ?{} ESCAPE '\' OR slug LIKE ?{} ESCAPE '\')",
            params.len() + 1,
            params.len() + 2
        );
        params.extend(
            [word, in_slug.as_deref().unwrap_or(word)].map(|word| format!("%{}%", literal(word))),
        );
    }
    let sql = format!(
        r"SELECT id, title LIKE ?1 ESCAPE '\' AS begins, created FROM memories WHERE archived IS NULL AND kind != 'domain'{conditions}
        ORDER BY begins DESC, created DESC LIMIT {limit}"
    );
    let mut found = index.select(&sql, rusqlite::params_from_iter(&params), |part, row| {
        Ok((
            Reverse((row.get::<_, bool>(1)?, row.get::<_, i64>(2)?)),
            part.id(row, 0)?,
        ))
    })?;
    found.sort();
    found.truncate(limit);
    let mut rows = index.rows(
        &Filter::of_ids(found.iter().map(|(_, id)| *id)),
        Order::NewestFirst,
        None,
    )?;
    rows.sort_by_key(|row| found.iter().position(|(_, id)| *id == row.id));
    Ok(rows)
}
