//! Writing through the library.

use super::error::{Error, Result};
use crate::error;
use crate::format::{Edge, Key, Kind, Memory, Relation};
use crate::ops::write::{self, Draft, Outcome, Revision};
use crate::stores::Tx;

/// The fields to give a new memory, or to change in one. An empty value clears a field.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Fields(Revision);

impl Fields {
    /// Creates an empty set of fields.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the memory's title, which is a short name for it.
    pub fn title(self, title: &str) -> Self {
        Self(self.0.with(Key::Title, Some(title)))
    }

    /// Sets the memory's text, in Markdown.
    pub fn body(self, body: &str) -> Self {
        Self(self.0.with_body(Some(body.into())))
    }

    /// Sets the memory's rationale.
    pub fn why(self, why: &str) -> Self {
        Self(self.0.with(Key::Why, Some(why)))
    }

    /// Sets the memory's search words, replacing any that it has.
    pub fn tags(self, tags: &[&str]) -> Self {
        Self(self.0.with(Key::Tags, Some(tags.to_vec())))
    }

    /// Sets the words that bring the memory to an agent when a prompt contains them, replacing any that it
    /// has.
    pub fn keywords(self, keywords: &[&str]) -> Self {
        Self(self.0.with(Key::Keywords, Some(keywords.to_vec())))
    }
}

/// The steps of one commit: see [`Store::change`](crate::Store::change). Each step sees the ones
/// before it, and returns the slug of the memory that it wrote.
pub struct Change<'a, 'tx> {
    pub(super) tx: &'a mut Tx<'tx>,
    /// The error of a step that failed. Such a step may be half done, so nothing may be committed after it.
    pub(super) failure: Option<error::Error>,
}

impl Change<'_, '_> {
    /// Records a memory, which needs a title or a body. Recording the same memory twice makes no duplicate.
    pub fn create(&mut self, domain: &str, kind: Kind, fields: &Fields) -> Result<String> {
        self.step(|tx| {
            let mut memory = Memory::new(kind);
            fields.0.apply(&mut memory)?;
            write::create(tx, Draft::new(domain, memory))
        })
    }

    /// Changes the given fields. The slug, the edges and every other line of the file stay.
    pub fn revise(&mut self, reference: &str, fields: &Fields) -> Result<String> {
        self.step(|tx| write::revise(tx, reference, &fields.0))
    }

    /// Adds an edge to the memory `from`.
    pub fn connect(&mut self, from: &str, relation: Relation, to: &str) -> Result<String> {
        self.step(|tx| write::connect(tx, from, &Edge::new(relation, to)))
    }

    fn step(&mut self, run: impl FnOnce(&mut Tx) -> error::Result<Outcome>) -> Result<String> {
        let memory = run(self.tx).and_then(|outcome| self.tx.load(&outcome.path));
        let memory = memory.inspect_err(|error| self.failure = Some(error.clone()));
        memory.map(|memory| memory.slug()).map_err(Error)
    }
}
