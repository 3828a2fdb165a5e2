//! What could stand at the cursor. The text around it is half typed, so this reads lines and not YAML.

use std::collections::BTreeSet;
use std::ops::Range;

use super::document::Document;
use crate::error::Result;
use crate::format::{Key, Kind, Relation, links, markdown, path};
use crate::index::Row;
use crate::ops::read;
use crate::text::{one_line, shorten};

const MEMORIES: usize = 30;
const TAGS: usize = 200;
const EDGE_KEYS: [&str; 3] = ["rel", "to", "because"];
/// The keys that are not offered, since memrepo writes them itself.
const NOT_TYPED: [Key; 5] = [
    Key::Conflicts,
    Key::Source,
    Key::Warned,
    Key::By,
    Key::Mentions,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Memory,
    Key,
    Value,
}

pub struct Completion {
    pub label: String,
    pub detail: Option<String>,
    pub text: String,
    pub sort: Sort,
}

/// The completions at a cursor, best first.
#[derive(Default)]
pub struct Completions {
    /// The range that a completion replaces. It contains the cursor.
    pub range: Range<usize>,
    pub items: Vec<Completion>,
}

pub fn complete(document: &Document, offset: usize) -> Result<Completions> {
    let (before, after) = document.text.split_at(offset);
    let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let offer = |typed: &str, rest: usize, items| {
        Ok(Completions {
            range: offset - typed.len()..offset + rest,
            items,
        })
    };
    // Front matter that is not closed yet runs to the end.
    let is_in_fields = document.front_matter.contains(&offset)
        || (document.front_matter.start > 0
            && document.front_matter.end == document.text.len()
            && after.is_empty());
    if let Some((_, typed)) = line
        .rsplit_once("[[")
        .filter(|(_, typed)| !typed.contains([']', '|']))
    {
        // In a link that is closed already, the rest of its name is replaced too.
        let inside = after
            .split(['\n', '['])
            .next()
            .and_then(|rest| rest.split_once("]]"))
            .map(|(inside, _)| inside);
        let (rest, closing) = inside.map_or((0, "]]"), |inside| {
            (inside.find(['|', '#']).unwrap_or(inside.len()), "")
        });
        return match typed
            .split_once('#')
            .map(|(name, typed)| {
                headings(document, name, typed, closing).map(|found| (typed, found))
            })
            .transpose()?
        {
            Some((typed, Some(items))) => offer(typed, rest, items),
            _ => offer(typed, rest, memories(document, typed, Some(closing))?),
        };
    } else if !is_in_fields {
        return Ok(Completions::default());
    }
    let starts_entry = |line: &&str| line.starts_with(char::is_alphabetic);
    let entry = before[document.front_matter.start..]
        .lines()
        .rev()
        .find(starts_entry)
        .unwrap_or_default();
    let top_key = Key::named(
        &entry
            .split(':')
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase(),
    );
    // The last piece of `- {rel: caused_by, to: bil`, or of `tags: [a, b`.
    let piece = line
        .rsplit(['{', '[', ','])
        .next()
        .unwrap_or_default()
        .trim_start_matches([' ', '-']);
    let (key, typed) = piece
        .split_once(": ")
        .map_or((None, piece), |(key, typed)| {
            (
                Some(key.to_lowercase()),
                typed.trim_start_matches([' ', '"', '\'']),
            )
        });
    let words = |names: Vec<&str>, sort: Sort| {
        let fitting = names
            .into_iter()
            .filter(|name| name.starts_with(&typed.to_lowercase()));
        let text = |name: &str| {
            if sort == Sort::Key {
                format!("{name}: ")
            } else {
                name.into()
            }
        };
        fitting
            .take(TAGS)
            .map(|name| Completion {
                label: name.into(),
                detail: None,
                text: text(name),
                sort,
            })
            .collect()
    };
    let items = match (top_key, key.as_deref()) {
        _ if piece == line && !line.contains(':') => {
            let is_there = |key: &Key| {
                document.text[document.front_matter.clone()]
                    .lines()
                    .any(|line| {
                        line.split_once(':')
                            .is_some_and(|(name, _)| name.eq_ignore_ascii_case(key.name()))
                    })
            };
            words(
                Key::ALL
                    .iter()
                    .filter(|key| !NOT_TYPED.contains(key) && !is_there(key))
                    .map(|key| key.name())
                    .collect(),
                Sort::Key,
            )
        }
        (Some(Key::Kind), Some("kind")) => words(
            BTreeSet::from_iter(Kind::ALL.iter().map(|kind| kind.name()))
                .into_iter()
                .collect(),
            Sort::Value,
        ),
        (Some(Key::Tags), _) => words(
            read::tags(document.view)?
                .iter()
                .map(String::as_str)
                .filter(|tag| !tag.contains([':', ',', '[', ']', '{', '}', '#', '"']))
                .collect(),
            Sort::Value,
        ),
        (Some(Key::Edges), Some("rel")) => words(
            Relation::ALL
                .iter()
                .map(|relation| relation.name())
                .collect(),
            Sort::Value,
        ),
        (Some(Key::Edges), Some("to")) => memories(document, typed, None)?,
        (Some(Key::Edges), None) => words(EDGE_KEYS.into(), Sort::Key),
        _ => Vec::new(),
    };
    let rest = after
        .find(|c: char| !c.is_alphanumeric() && !".-_".contains(c))
        .unwrap_or(after.len());
    offer(typed, rest, items)
}

/// Completes the headings of the memory that a link names, or of this document if `name` is empty. None if
/// `name` leads to no memory.
fn headings(
    document: &Document,
    name: &str,
    typed: &str,
    closing: &str,
) -> Result<Option<Vec<Completion>>> {
    let target = document
        .view
        .all
        .link_from(document.home.name, &document.entry.row.path, name)?;
    let text = match target {
        Some(row) => document.view.entry(&row)?.memory.body,
        None if name.is_empty() => document.text[document.body_start..].into(),
        None => return Ok(None),
    };
    let fitting = markdown::headings(&text)
        .filter(|heading| links::anchor(&heading.text).contains(&links::anchor(typed)));
    let item = |label: String| Completion {
        text: label.replace(['[', ']', '|', '#'], "") + closing,
        label,
        detail: None,
        sort: Sort::Memory,
    };
    Ok(Some(
        fitting
            .take(TAGS)
            .map(|heading| item(heading.text))
            .collect(),
    ))
}

/// Completes memories: they are found by title, and inserted under a name that a link can use. `closing` is
/// the text to put after a link's name, and is None for an edge.
fn memories(document: &Document, typed: &str, closing: Option<&str>) -> Result<Vec<Completion>> {
    let (store, from) = (document.home.name, &document.entry.row.path);
    let mut items = Vec::new();
    let mut rows = read::titled(document.view, typed, MEMORIES)?;
    // An alias is found only once it is typed in full.
    let named = document.view.all.link_from(store, from, typed)?;
    if let Some(named) = named.filter(|named| rows.iter().all(|row| row.id != named.id)) {
        rows.insert(0, named);
    }
    for row in rows
        .into_iter()
        .filter(|row| row.id != document.entry.row.id)
    {
        // The file name is preferred, since other tools follow it too. A private memory is dropped for a
        // shared store, where no name leads to it.
        let stem = Some(path::stem(&row.path))
            .filter(|stem| closing.is_some() && !stem.contains(['[', ']', '|', '#', '^']));
        let leads_there = |name: &String| {
            document
                .view
                .all
                .link_from(store, from, name)
                .ok()
                .flatten()
                .is_some_and(|found: Row| found.id == row.id)
        };
        let mut names = stem.map(str::to_owned).into_iter().chain([
            row.slug.clone(),
            row.name(),
            row.path.clone(),
        ]);
        items.extend(names.find(leads_there).map(|name| Completion {
            label: shorten(&one_line(&row.title), 100),
            detail: Some(format!("{} {}{}", row.kind, row.name(), row.marks())),
            text: name + closing.unwrap_or_default(),
            sort: Sort::Memory,
        }));
    }
    Ok(items)
}
