//! A memory as the index returns it: a `Row` of facts, or an `Entry` with the parsed file too.

use std::sync::Arc;

use super::database::Id;
use crate::format::{Kind, Memory, Moment, properties};
use crate::store::{OWN, Oid, PROJECT};

/// What the index knows of a memory without parsing it. Times are Unix seconds.
#[derive(Debug, Clone)]
pub struct Row {
    pub id: Id,
    /// The name of the store that holds it.
    pub store: Arc<str>,
    pub path: String,
    pub slug: String,
    pub kind: Kind,
    pub domain: String,
    /// The title, cut short if it is very long.
    pub title: String,
    pub created: i64,
    pub updated: i64,
    pub occurred: Option<i64>,
    pub archived: bool,
    pub conflicted: bool,
    pub superseded: bool,
    pub broken: bool,
    /// The number of characters in the title, body and rationale.
    pub chars: usize,
    /// The tags in lower case, each between two line ends.
    pub tags: String,
    /// The agent that created or last rewrote it.
    pub by: Option<String>,
    /// Whether an agent wrote the memory and no person has reviewed it since.
    pub unreviewed: bool,
}

impl Row {
    /// A row for a file that is in no index yet.
    pub fn unsaved(store: Arc<str>, memory: &Memory) -> Self {
        Self {
            id: -1,
            store,
            path: memory.path.clone(),
            slug: memory.slug(),
            kind: memory.kind(),
            domain: memory.domain(),
            title: memory.title(),
            created: 0,
            updated: 0,
            occurred: None,
            archived: false,
            conflicted: false,
            superseded: false,
            broken: false,
            chars: 0,
            tags: String::new(),
            by: None,
            unreviewed: false,
        }
    }

    pub fn is_own(&self) -> bool {
        &*self.store == OWN
    }

    pub fn is_in_project(&self) -> bool {
        &*self.store == PROJECT
    }

    /// The name that people and agents see: the slug, prefixed with `store:` unless the memory is in the
    /// user's own store.
    pub fn name(&self) -> String {
        self.qualified(&self.slug)
    }

    /// A reference to just this file, which holds even if another file shares its slug.
    pub fn address(&self) -> String {
        self.qualified(&self.path)
    }

    fn qualified(&self, name: &str) -> String {
        if self.is_own() {
            name.into()
        } else {
            format!("{}:{name}", self.store)
        }
    }

    /// What a reader has to know before trusting the memory.
    pub fn warnings(&self) -> Vec<&'static str> {
        let all = [
            (self.archived, "archived"),
            (self.superseded, "superseded"),
            (self.conflicted, "conflict"),
            (self.broken, "broken"),
        ];
        all.into_iter()
            .filter_map(|(applies, word)| applies.then_some(word))
            .collect()
    }

    /// The time to show beside the author: the last change of an agent's memory, or else the creation.
    pub fn written(&self) -> i64 {
        if self.by.is_some() {
            self.updated
        } else {
            self.created
        }
    }

    /// The warnings as text to put after the slug, such as ` [archived]`.
    pub fn marks(&self) -> String {
        self.warnings()
            .iter()
            .map(|word| format!(" [{word}]"))
            .collect()
    }
}

/// A memory's row together with its parsed file.
#[derive(Debug, Clone)]
pub struct Entry {
    pub row: Row,
    pub memory: Memory,
    /// The hash of the file as it was read.
    pub blob: Oid,
}

impl Entry {
    pub fn created(&self) -> Moment {
        properties::created(&self.memory).unwrap_or(Moment::from_unix(self.row.created))
    }

    pub fn updated(&self) -> Moment {
        properties::updated(&self.memory).unwrap_or(self.created())
    }
}

pub const ROW: &str = "m.id, m.path, m.slug, m.kind, m.domain, m.title, m.created, \
    coalesce(m.updated, m.created), m.occurred, m.archived IS NOT NULL, m.conflicted, \
    EXISTS (SELECT 1 FROM edges e INDEXED BY edges_superseding JOIN memories newer ON newer.id = e.source \
        WHERE e.target = m.id AND e.rel = 'supersedes' AND newer.archived IS NULL AND newer.id != m.id), \
    m.broken, m.chars, m.tags, m.agent, m.unreviewed";

/// Reads a result of the columns in `ROW`. `first_id` sets the ids of one store apart from those of the
/// others.
pub fn row(row: &rusqlite::Row, store: &Arc<str>, first_id: Id) -> rusqlite::Result<Row> {
    Ok(Row {
        id: first_id + row.get::<_, Id>(0)?,
        store: store.clone(),
        path: row.get(1)?,
        slug: row.get(2)?,
        kind: Kind::from_name(row.get_ref(3)?.as_str()?).unwrap_or(Kind::Document),
        domain: row.get(4)?,
        title: row.get(5)?,
        created: row.get(6)?,
        updated: row.get(7)?,
        occurred: row.get(8)?,
        archived: row.get(9)?,
        conflicted: row.get(10)?,
        superseded: row.get(11)?,
        broken: row.get(12)?,
        chars: row.get::<_, i64>(13)? as usize,
        tags: row.get(14)?,
        by: row.get(15)?,
        unreviewed: row.get(16)?,
    })
}
