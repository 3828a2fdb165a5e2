//! One memory as plain data, and what can be done with its file outside a store.

use super::error::{Error, Result};
use crate::format::properties;
use crate::format::{self, Key, Kind};
use crate::store::sync::driver;

/// A memory as it was when it was read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Memory {
    /// The memory's identity, which survives a new title and a move.
    pub slug: String,
    /// The path of the memory's file, relative to the store and with `/` as the separator.
    pub path: String,
    /// The project or topic that it belongs to.
    pub domain: String,
    /// The memory's kind. A kind that memrepo does not know reads as [`Kind::Document`].
    pub kind: Kind,
    /// The `title` key, or else the first heading or line.
    pub title: String,
    /// The Markdown below the front matter.
    pub body: String,
    /// The rationale.
    pub why: Option<String>,
    /// The memory's search words.
    pub tags: Vec<String>,
    /// The edges in its front matter, and then the links in its text.
    pub edges: Vec<Edge>,
    /// Whether the memory has been archived, as `memrepo forget` does.
    pub archived: bool,
    /// What is wrong with the file, and on which line. Such a file is read, but never rewritten.
    pub problem: Option<String>,
}

/// A link from one memory to another.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The name of a [`Relation`](crate::Relation), `links_to`, or a name of the user's own.
    pub relation: String,
    /// The other memory, as the file names it. [`Store::get`](crate::Store::get) takes this.
    pub to: String,
}

impl Memory {
    /// Reads the bytes of the file at `path` in a store. It never fails: see [`Memory::problem`].
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        Self::of(&format::Memory::parse(path, bytes))
    }

    pub(super) fn of(memory: &format::Memory) -> Self {
        let edges = memory.edges().into_iter().map(|edge| Edge {
            relation: edge.rel.to_string(),
            to: edge.to,
        });
        let problem = memory.problem.as_ref();
        Self {
            slug: memory.slug(),
            path: memory.path.clone(),
            domain: memory.domain(),
            kind: memory.kind(),
            title: memory.title(),
            body: memory.body().into(),
            why: memory.text(Key::Why).map(str::to_owned),
            tags: properties::tags(memory),
            edges: edges.collect(),
            archived: memory.is_archived(),
            problem: problem.map(|problem| format!("line {}: {}", problem.line, problem.message)),
        }
    }
}

/// Merges two versions of the file at `path`, field by field, as a sync does. `base` is the version
/// that both came from, or is empty if there is none.
///
/// The result is the same whichever side is `ours`. Where both sides changed the same thing, the file shows
/// one value and keeps the other under `conflicts`. The merge fails if the two cannot become one file.
pub fn merge(path: &str, base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>> {
    driver::merge(path, [base, ours, theirs].map(<[u8]>::to_vec)).map_err(Error)
}
