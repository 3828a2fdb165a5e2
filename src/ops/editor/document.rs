//! A memory as it stands in an editor, and where its text names other things.

use std::ops::Range;
use std::path::Path;

use crate::error::Result;
use crate::format::source::{Layout, lines_with_offsets};
use crate::format::{Memory, Source, citation, edge, links, path, slug};
use crate::index::{Entry, Row};
use crate::ops::read::{self, LinkEnd};
use crate::store::StateFile;
use crate::store::{Membership, blob_id};
use crate::stores::{StoreView, View};

pub struct Document<'v, 'a> {
    /// The view of all stores. `home` is the store that holds the file.
    pub view: &'v View<'a>,
    pub home: StoreView<'a>,
    pub text: &'v str,
    /// The memory as parsed from `text`, with the saved file's row if there is one.
    pub entry: Entry,
    /// The byte range of the front matter. Empty if there is none.
    pub front_matter: Range<usize>,
    pub body_start: usize,
}

/// A link, or the target of an edge.
pub struct Mention {
    pub range: Range<usize>,
    pub name: String,
    pub is_edge: bool,
    pub end: LinkEnd,
}

/// A file's path relative to a folder, with `/` between its parts. None if the file is outside the folder.
fn below(folder: &Path, file: &Path) -> Option<String> {
    // A new file is not on the disk yet, and its folder may not be.
    let (real, rest) = file
        .ancestors()
        .find_map(|part| Some((part.canonicalize().ok()?, file.strip_prefix(part).ok()?)))?;
    let below = real
        .strip_prefix(folder.canonicalize().ok()?)
        .ok()?
        .join(rest);
    let names: Option<Vec<_>> = below
        .components()
        .map(|name| name.as_os_str().to_str())
        .collect();
    Some(names?.join("/"))
}

impl<'v, 'a> Document<'v, 'a> {
    /// The document for a file that is open in an editor. None if the file is not a memory of any store.
    pub fn of(view: &'v View<'a>, file: &Path, text: &'v str) -> Result<Option<Self>> {
        for home in view.each() {
            let is_memory = |found: &String| {
                path::is_memory(found)
                    && (home.index.blob_at(found).is_ok_and(|blob| blob.is_some())
                        || Membership::new(home.store, None)
                            .excludes_new(found)
                            .is_none())
            };
            if let Some(found) = below(&home.store.root, file).filter(is_memory) {
                return Self::at(view, home, &found, text).map(Some);
            } else if below(&home.store.state(StateFile::Drafts), file).is_some() {
                // `memrepo edit` opens a copy.
                let memory = Memory::parse("draft.md", text.as_bytes());
                let original = slug::stated(&memory.fields)
                    .map(|slug| view.index.with_slug(slug))
                    .transpose()?;
                return match original.iter().flatten().next() {
                    Some(row) => Self::at(view, view.of(&row.store), &row.path, text),
                    None => Self::at(view, home, &memory.path, text),
                }
                .map(Some);
            }
        }
        Ok(None)
    }

    pub fn at(view: &'v View<'a>, home: StoreView<'a>, file: &str, text: &'v str) -> Result<Self> {
        let memory = Memory::parse(file, text.as_bytes());
        let saved = home.index.at_path(file)?;
        let row = Row {
            kind: memory.kind(),
            archived: memory.is_archived(),
            ..saved.unwrap_or_else(|| Row::unsaved(home.name.clone(), &memory))
        };
        let (front_matter, body_start) = match (Source {
            text: text.into(),
            ..Source::default()
        })
        .layout()
        {
            Layout::BodyOnly => (0..0, 0),
            Layout::Fenced {
                yaml: fields,
                body_start,
            }
            | Layout::Toml {
                toml: fields,
                body_start,
            } => (fields, body_start),
            Layout::Unclosed { yaml_start } => (yaml_start..text.len(), text.len()),
        };
        Ok(Self {
            view,
            home,
            text,
            entry: Entry {
                blob: blob_id(text.as_bytes()),
                row,
                memory,
            },
            front_matter,
            body_start,
        })
    }

    /// The line with this number, counted from 1, without its end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let (at, line) = lines_with_offsets(self.text)
            .take(number.max(1))
            .last()
            .unwrap_or_default();
        at..at + line.trim_end().len()
    }

    /// Where a value stands in the front matter, as a whole and not as part of a longer name.
    pub fn in_front_matter(&self, value: &str) -> Vec<Range<usize>> {
        let is_inner = |c: char| c.is_alphanumeric() || "-_./#".contains(c);
        let found = self.text[self.front_matter.clone()].match_indices(value);
        let ranges = found.map(|(at, value)| {
            self.front_matter.start + at..self.front_matter.start + at + value.len()
        });
        ranges
            .filter(|range| {
                !range.is_empty()
                    && !self.text[..range.start].ends_with(is_inner)
                    && !self.text[range.end..].starts_with(is_inner)
            })
            .collect()
    }

    /// The links and edges whose byte range passes `is_wanted`, each with where it leads.
    pub fn mentions(&self, is_wanted: impl Fn(&Range<usize>) -> bool) -> Result<Vec<Mention>> {
        let (memory, mut found) = (&self.entry.memory, Vec::new());
        let mut targets: Vec<_> = edge::stated(&memory.fields)
            .into_iter()
            .map(|edge| edge.to)
            .collect();
        targets.sort();
        targets.dedup();
        for name in targets {
            for range in self.in_front_matter(&name).into_iter().filter(&is_wanted) {
                let row = self
                    .view
                    .all
                    .link_from(self.home.name, &memory.path, &name)?;
                found.push(Mention {
                    range,
                    name: name.clone(),
                    is_edge: true,
                    end: row.map_or(LinkEnd::Missing, |row| LinkEnd::Memory(Box::new(row))),
                });
            }
        }
        for (link_type, url, range) in links::placed(&self.text[self.body_start..], &memory.fields)
        {
            let range = self.body_start + range.start..self.body_start + range.end;
            if is_wanted(&range) {
                found.push(Mention {
                    range,
                    end: read::link_end(&self.home, &memory.path, link_type, &url)?,
                    name: url,
                    is_edge: false,
                });
            }
        }
        Ok(found)
    }

    /// The citation at an offset, as `PATH` or `PATH#SYMBOL`.
    pub fn citation_at(&self, offset: usize) -> Option<String> {
        let mut all = citation::all(&self.entry.memory)
            .into_iter()
            .map(|citation| citation.at);
        all.find(|at| {
            self.in_front_matter(at)
                .iter()
                .any(|range| range.contains(&offset))
        })
    }
}
