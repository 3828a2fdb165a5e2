//! What a reader hands to an import, and what the import reports.

use std::path::PathBuf;

use chrono::NaiveDate;
use serde::Serialize;

use crate::error::Hint;
use crate::format::{Edge, Memory};

/// A memory that a reader has made from something outside.
#[derive(Debug, Clone, Default)]
pub struct Incoming {
    /// The item's name in a message.
    pub label: String,
    /// An id that is the same on every run, and free of any path of this machine. An item with none is known
    /// by its slug.
    pub id: Option<String>,
    /// Other ids that an earlier import may have given it.
    pub former_ids: Vec<String>,
    /// The domain's name, or empty for the domain of the batch's repository.
    pub domain: String,
    /// The item's path below the domain's folder, if that has to be kept for links to hold.
    pub file: Option<String>,
    pub memory: Memory,
    /// The file to write byte for byte, at the memory's own path.
    pub exact: Option<Vec<u8>>,
    /// Edges whose `to` is the id of another item of the batch.
    pub edges: Vec<Edge>,
    pub last_read: Option<NaiveDate>,
    /// For a rule: the numbers of its file and its section, such as `2.5`, by which rules arrive in order.
    pub order: Option<String>,
    /// Whether the item is taken in even if the user once deleted it.
    pub insisted: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub source: String,
    pub reason: String,
    #[serde(skip)]
    pub hint: Option<Hint>,
}

impl Skipped {
    pub fn new(source: impl ToString, reason: impl ToString) -> Self {
        Self {
            source: source.to_string(),
            reason: reason.to_string(),
            hint: None,
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub added: Vec<String>,
    pub updated: Vec<String>,
    pub unchanged: usize,
    /// Whether some of the source was imported before, whatever the user has done with it since.
    #[serde(skip)]
    pub is_known: bool,
    /// The paths in the store of the attachments that were copied.
    pub attachments: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    /// A sentence for each thing that was imported with less than its full meaning.
    pub not_understood: Vec<String>,
}

/// What a reader found.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub items: Vec<Incoming>,
    pub attachments: Vec<Attachment>,
    /// The root of the code repository that the items are about.
    pub repo: Option<PathBuf>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    /// A sentence for each thing that was read with less than its full meaning.
    pub not_understood: Vec<String>,
}

impl Incoming {
    /// Sets the item's id to the first of these, and its former ids to the rest.
    pub fn with_ids(self, ids: Vec<String>) -> Self {
        let mut ids = ids.into_iter();
        Self {
            id: ids.next(),
            former_ids: ids.collect(),
            ..self
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.id.iter().chain(&self.former_ids)
    }
}

/// A file that a note links to or shows.
#[derive(Debug, Clone)]
pub struct Attachment {
    pub label: String,
    pub source: PathBuf,
    pub domain: String,
    /// The attachment's path below the domain's folder.
    pub file: String,
}

impl Report {
    /// Whether everything in the source was skipped, and none of it was ever imported before.
    pub fn took_nothing(&self) -> bool {
        self.added.len() + self.updated.len() + self.unchanged == 0
            && !self.is_known
            && !self.skipped.is_empty()
    }
}
