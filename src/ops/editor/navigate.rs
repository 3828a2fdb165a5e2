//! Where a name leads, what points at a memory, and which memories are about a symbol.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::document::{Document, Mention};
use crate::error::Result;
use crate::format::{Key, Source, citation, links};
use crate::index::{Entry, Row, graph};
use crate::ops::read::{self, LinkEnd, Query};
use crate::search::query;
use crate::stores::{Selection, View};
use crate::text::shorten;

const SHOWN_CHARS: usize = 1200;
const FOUND: usize = 50;
const ABOUT_A_SYMBOL: usize = 5;

/// A byte range in a file, with the text that the range refers to.
pub struct Place {
    pub file: PathBuf,
    pub text: String,
    pub range: Range<usize>,
}

impl Place {
    fn start_of(view: &View, row: &Row) -> Self {
        Self {
            file: view.of(&row.store).store.root.join(&row.path),
            text: String::new(),
            range: 0..0,
        }
    }
}

fn mention_at(document: &Document, offset: usize) -> Result<Option<Mention>> {
    Ok(document
        .mentions(|range| (range.start..=range.end).contains(&offset))?
        .pop())
}

/// A memory's hover text. It is plain text, so that no editor runs or fetches anything that a memory holds.
fn summary(view: &View, entry: &Entry) -> String {
    let Entry { row, memory, .. } = entry;
    let marks: String = read::marks(view, entry)
        .iter()
        .map(|mark| format!(" [{mark}]"))
        .collect();
    let parts = [
        Some(format!(
            "{}{marks}  {} {}",
            row.name(),
            memory.kind_name(),
            entry.created().local_day()
        )),
        memory.text(Key::Title).map(str::to_owned),
        Some(shorten(memory.prose(), SHOWN_CHARS)).filter(|body| !body.is_empty()),
        memory
            .text(Key::Why)
            .map(|why| format!("Why: {}", shorten(why, SHOWN_CHARS))),
        read::CodeNews::of(view, entry)
            .changes()
            .map(|changes| format!("May be out of date: {changes}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

pub fn hover(document: &Document, offset: usize) -> Result<Option<(Range<usize>, String)>> {
    let Some(Mention {
        range,
        end: LinkEnd::Memory(row),
        ..
    }) = mention_at(document, offset)?
    else {
        return Ok(None);
    };
    Ok(Some((
        range,
        summary(document.view, &document.view.entry(&row)?),
    )))
}

pub fn definition(document: &Document, offset: usize) -> Result<Option<Place>> {
    if let Some((at, repo)) = document.citation_at(offset).zip(document.view.repo()) {
        let (file, symbol) = citation::split(&at);
        let file = Some(repo.root().join(file))
            .filter(|file| file.is_file() && repo.relative(file).is_some());
        return Ok(file.map(|file| {
            let text = Source::decode(&std::fs::read(&file).unwrap_or_default()).text;
            let name = symbol.map(last_part).unwrap_or_default();
            let found = text
                .match_indices(name)
                .map(|(at, _)| at..at + name.len())
                .find(|range| word_at(&text, range.start) == *range);
            Place {
                file,
                range: found.unwrap_or_default(),
                text,
            }
        }));
    }
    let Some(mention) = mention_at(document, offset)? else {
        return logseq_block(document, offset);
    };
    let (place, text) = match mention.end {
        LinkEnd::Memory(row) => (
            Place::start_of(document.view, &row),
            document.view.entry(&row)?.memory.source.text,
        ),
        LinkEnd::Here => (
            Place::start_of(document.view, &document.entry.row),
            document.text.into(),
        ),
        LinkEnd::File(file) => {
            return Ok(Some(Place {
                file: document.home.store.root.join(file),
                text: String::new(),
                range: 0..0,
            }));
        }
        LinkEnd::Folder | LinkEnd::Outside | LinkEnd::Missing => return Ok(None),
    };
    let at = links::place_of_anchor(&mention.name, &text).unwrap_or(0);
    Ok(Some(Place {
        range: at..at,
        text,
        ..place
    }))
}

/// Where the block is that Logseq's `((id))` at the cursor refers to.
fn logseq_block(document: &Document, offset: usize) -> Result<Option<Place>> {
    let Some(id) = links::block_reference_at(document.text, offset) else {
        return Ok(None);
    };
    let property = format!("id:: {id}");
    for row in query::likely_to_contain(document.view.index, &property)? {
        let text = document.view.entry(&row)?.memory.source.text;
        if let Some(at) = text.find(&property) {
            // The `id::` property is on a later line of the block, so go back to the block's bullet.
            let at = text[..at].rfind("- ").unwrap_or(at);
            return Ok(Some(Place {
                range: at..at,
                text,
                ..Place::start_of(document.view, &row)
            }));
        }
    }
    Ok(None)
}

/// The links and edges to the memory that is named at the cursor, or else to this one.
pub fn references(document: &Document, offset: usize) -> Result<Vec<Place>> {
    let (view, own) = (document.view, &document.entry.row);
    let target = match mention_at(document, offset)?.map(|mention| mention.end) {
        Some(LinkEnd::Memory(row)) => row.id,
        _ => own.id,
    };
    let mut sources: Vec<_> = graph::sources(view.all, target)?
        .into_iter()
        .map(|(row, _)| row)
        .filter(|row| row.id != own.id)
        .collect();
    sources.dedup_by_key(|row| row.id);
    let mut places = Vec::new();
    let mut add = |source: &Document| {
        let leads_there =
            |mention: &Mention| matches!(&mention.end, LinkEnd::Memory(row) if row.id == target);
        let mut ranges: Vec<_> = source
            .mentions(|_| true)?
            .into_iter()
            .filter(leads_there)
            .take(FOUND)
            .map(|mention| mention.range)
            .collect();
        // An edge may be spelled with escapes, and is then not found in the text.
        ranges.extend((ranges.is_empty() && source.entry.row.id != own.id).then_some(0..0));
        places.extend(ranges.into_iter().map(|range| Place {
            range,
            text: source.text.into(),
            ..Place::start_of(view, &source.entry.row)
        }));
        Result::<()>::Ok(())
    };
    add(document)?;
    for row in sources {
        let text = view.entry(&row)?.memory.source.text;
        add(&Document::at(view, view.of(&row.store), &row.path, &text)?)?;
    }
    Ok(places)
}

/// Finds memories by title first, and then by all their words. The hits are not stamped as read.
pub fn search(view: &View, typed: &str) -> Result<Vec<(Row, Place)>> {
    let mut rows = read::titled(view, typed, FOUND)?;
    if rows.len() < FOUND && !typed.trim().is_empty() {
        let query = Query {
            lexical: true,
            ..Query::new(typed, Selection::default(), FOUND - rows.len())
        };
        for hit in read::search(view, &query)? {
            if rows.iter().all(|row| row.id != hit.entry.row.id) {
                rows.push(hit.entry.row);
            }
        }
    }
    Ok(rows
        .into_iter()
        .map(|row| (row.clone(), Place::start_of(view, &row)))
        .collect())
}

/// For a source file: the memories that cite the symbol at the cursor, in this file.
pub fn about_symbol(
    view: &View,
    file: &Path,
    text: &str,
    offset: usize,
) -> Result<Option<(Range<usize>, String)>> {
    let range = word_at(text, offset);
    let Some(file) = view
        .repo()
        .and_then(|repo| repo.relative(file))
        .filter(|_| !range.is_empty())
    else {
        return Ok(None);
    };
    let [citing, _] = read::naming_file(view, &file)?;
    let mut found = Vec::new();
    for row in citing.iter().filter(|row| !row.archived && !row.superseded) {
        let entry = view.entry(row)?;
        let cited = citation::all(&entry.memory);
        // If no citation has this path, the cited code has moved to this file.
        let is_here = |at: &str| at == file || cited.iter().all(|citation| citation.path() != file);
        if cited.iter().any(|citation| {
            is_here(citation.path())
                && citation.symbol().map(last_part) == Some(&text[range.clone()])
        }) {
            found.push(entry);
        }
    }
    let mut parts: Vec<_> = found
        .iter()
        .take(ABOUT_A_SYMBOL)
        .map(|entry| summary(view, entry))
        .collect();
    parts.extend(
        (found.len() > ABOUT_A_SYMBOL).then(|| format!("`memrepo recall --file {file}` has more.")),
    );
    Ok((!parts.is_empty()).then(|| (range, parts.join("\n\n———\n\n"))))
}

fn last_part(symbol: &str) -> &str {
    symbol
        .trim_end_matches("()")
        .rsplit(['.', ':'])
        .next()
        .unwrap_or_default()
}

fn word_at(text: &str, offset: usize) -> Range<usize> {
    let is_inner = |c: char| c.is_alphanumeric() || "_$".contains(c);
    text[..offset].trim_end_matches(is_inner).len()
        ..text.len() - text[offset..].trim_start_matches(is_inner).len()
}
