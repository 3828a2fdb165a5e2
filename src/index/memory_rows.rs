//! The rows that one memory gives, and how they are put in and taken out.

use rusqlite::types::Value as Sql;
use rusqlite::{OptionalExtension, params, params_from_iter};
use rustc_hash::{FxHashMap, FxHashSet};

use super::citations::{self, Reference};
use super::database::{Database, Id};
use super::names::{self, Naming, fallback_key, name_key, tag_mark};
use super::words::Terms;
use super::{languages, resolve, triggers};
use crate::error::Result;
use crate::format::citation;
use crate::format::merge::conflict;
use crate::format::shape;
use crate::format::{
    EdgeType, Key, Memory, Moment, digest, path, properties, repair, slug, wording,
};
use crate::text::shorten;

const MAX_TITLE_CHARS: usize = 300;
const LEAST_BULK: usize = 1_000;

/// The key of a row of `counts`: a domain, a kind, and whether the memories are live.
type Group = (String, String, bool);

/// One memory's rows and terms. They are worked out without the database, and so on any thread.
pub struct MemoryRows {
    /// The values for `memories`, from `path` on.
    columns: Vec<Sql>,
    group: Group,
    /// Whether the file says when it was created.
    is_dated: bool,
    bytes: Vec<u8>,
    names: Vec<(i64, Naming)>,
    edges: Vec<(EdgeType, i64, Option<i64>, String)>,
    triggers: Vec<(Key, String)>,
    citations: Vec<Reference>,
    terms: [String; 5],
    dates: String,
}

impl MemoryRows {
    /// Works out a memory's rows. `file_time` stands in for a `created` that the file does not state.
    pub fn new(
        memory: &Memory,
        bytes: Vec<u8>,
        file_time: impl FnOnce() -> i64,
        terms: &mut Terms,
    ) -> Self {
        let title = memory.title();
        let (created, occurred) = (properties::created(memory), memory.moment(Key::Occurred));
        let time = |key: Key| memory.moment(key).map(Moment::unix);
        let trouble = memory
            .problem
            .clone()
            .or_else(|| repair::unreadable_value(memory));
        let tags = properties::tags(memory);
        let archived = memory
            .is_archived()
            .then(|| time(Key::Archived).or(time(Key::Updated)).unwrap_or(0));
        let chars: usize = wording::parts(memory)
            .iter()
            .map(|part| part.chars().count())
            .sum();
        let edges = memory.edges().into_iter();
        let texts = searchable(memory);
        let languages = languages::of(
            &texts[..3]
                .iter()
                .map(|text| shorten(text, 400))
                .collect::<Vec<_>>()
                .join(" "),
        );
        Self {
            columns: vec![
                memory.path.clone().into(),
                memory.slug().into(),
                memory.kind().name().to_owned().into(),
                memory.domain().into(),
                shorten(&title, MAX_TITLE_CHARS).into(),
                tags.iter()
                    .map(|tag| tag_mark(tag))
                    .collect::<String>()
                    .into(),
                created.map_or_else(file_time, Moment::unix).into(),
                properties::updated(memory).map(Moment::unix).into(),
                occurred.map(Moment::unix).into(),
                archived.into(),
                created.is_none().into(),
                conflict::any(memory).into(),
                memory.problem.is_some().into(),
                trouble
                    .as_ref()
                    .map(|trouble| trouble.message.clone())
                    .into(),
                trouble.map(|trouble| trouble.line as i64).into(),
                (chars as i64).into(),
                content_key(memory).into(),
                shape::agent(memory).map(str::to_owned).into(),
                shape::is_unreviewed(memory).into(),
                slug::stated(&memory.fields).is_some().into(),
            ],
            group: (
                memory.domain(),
                memory.kind().name().into(),
                archived.is_none(),
            ),
            is_dated: created.is_some(),
            names: names::of(memory, &title),
            edges: edges
                .map(|edge| {
                    (
                        edge.rel,
                        name_key(&edge.to),
                        fallback_key(&edge.to),
                        edge.to,
                    )
                })
                .collect(),
            triggers: triggers::of(memory),
            citations: citations::of(memory),
            terms: texts.map(|text| terms.of(&text) + &languages::terms(&text, &languages)),
            dates: occurred
                .or(created)
                .map(|day| terms.of_date(day.local_day()))
                .unwrap_or_default(),
            bytes,
        }
    }
}

/// The text of the columns title, body, why, tags and recall.
pub fn searchable(memory: &Memory) -> [String; 5] {
    let fields = |keys: &[&str]| {
        keys.iter()
            .flat_map(|key| memory.fields.get(key).scalars())
            .collect::<Vec<_>>()
            .join("\n")
    };
    // A note with no title of its own goes by its first line, which is searched as a title only if it is a
    // heading.
    let title = memory
        .given_title()
        .or_else(|| memory.body().starts_with('#').then(|| memory.title()))
        .unwrap_or_default();
    let file_name = path::typed_name(&memory.path, &memory.fields)
        .filter(|name| slug::words(name) != slug::words(&title));
    let unknown = memory
        .fields
        .iter()
        .filter(|(key, value)| shape::is_users(key, value))
        .flat_map(|(_, value)| value.scalars());
    let cited: String = citation::all(memory)
        .into_iter()
        .map(|citation| citation.at + "\n")
        .collect();
    let body = [
        memory.body(),
        &(cited + &fields(&["target"])),
        &wording::comments(memory),
    ]
    .into_iter()
    .chain(unknown)
    .collect::<Vec<_>>()
    .join("\n");
    [
        file_name.map_or(title.clone(), |name| format!("{title}\n{name}")),
        body,
        fields(&["why"]),
        properties::tags(memory).join("\n"),
        fields(&["recall", "keywords", "aliases", "alias"]),
    ]
}

/// Puts memories in and takes them out, and afterwards points each affected edge at its target.
pub struct RowWriter<'a> {
    index: &'a Database,
    terms: Terms,
    /// The keys of the names that were added or removed. None if the index began empty, so that all names are
    /// new.
    changed_names: Option<FxHashSet<i64>>,
    /// The keys of the slugs that were added or removed.
    changed_slugs: FxHashSet<i64>,
    /// The rows that are still to be inserted into `names`. Their keys are hashes, which insert far faster
    /// once sorted.
    new_names: Vec<(i64, u8, Id)>,
    /// What to add to `counts`. An SQL trigger would make FTS5 flush at every row.
    added: FxHashMap<Group, i64>,
    /// The statements that recreate the SQL indexes which were dropped to speed up a first fill.
    dropped_indexes: Vec<String>,
}

impl<'a> RowWriter<'a> {
    /// Starts an update of the index. `coming` is roughly how many memories will be inserted.
    pub fn new(index: &'a Database, coming: usize) -> Result<Self> {
        let is_empty = index
            .select("SELECT 1 FROM files LIMIT 1", [], |_| Ok(()))?
            .is_empty();
        let mut dropped_indexes = Vec::new();
        if is_empty && coming >= LEAST_BULK {
            let sql =
                "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL";
            for (name, create) in index.select(sql, [], |row| <(String, String)>::try_from(row))? {
                index.db.execute_batch(&format!("DROP INDEX {name}"))?;
                dropped_indexes.push(create);
            }
        }
        Ok(Self {
            index,
            terms: Terms::default(),
            changed_names: (!is_empty).then(FxHashSet::default),
            changed_slugs: FxHashSet::default(),
            new_names: Vec::new(),
            added: FxHashMap::default(),
            dropped_indexes,
        })
    }

    pub fn insert(&mut self, new: MemoryRows, known_created: Option<i64>) -> Result<()> {
        let index = self.index;
        index.run(
            "INSERT INTO memories VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            params_from_iter(&new.columns),
        )?;
        let id = index.db.last_insert_rowid();
        match known_created {
            _ if new.is_dated => {}
            Some(created) => index.run(
                "UPDATE memories SET created = ?, undated = 0 WHERE id = ?",
                [created, id],
            )?,
            None => index.run("DELETE FROM meta WHERE key = 'dated_head'", [])?,
        }
        index.run(
            "INSERT INTO texts VALUES (?, ?, ?)",
            params![id, new.dates, new.bytes],
        )?;
        let [title, body, why, tags, recall] = &new.terms;
        index.run(
            "INSERT INTO words (rowid, title, body, why, tags, recall, dates) VALUES \
                (?, ?, ?, ?, ?, ?, ?)",
            params![id, title, body, why, tags, recall, new.dates],
        )?;
        for (key, value) in &new.triggers {
            index.run(
                "INSERT OR IGNORE INTO triggers VALUES (?, ?, ?)",
                params![id, key.name(), value],
            )?;
        }
        for Reference {
            citation,
            is_mention,
        } in &new.citations
        {
            index.run(
                "INSERT INTO citations VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    id,
                    citation.path(),
                    citation.at,
                    citation.repo,
                    citation.hash,
                    citation.file,
                    is_mention
                ],
            )?;
        }
        self.new_names.extend(
            new.names
                .iter()
                .map(|(key, naming)| (*key, *naming as u8, id)),
        );
        for (rel, key, fallback, name) in &new.edges {
            index.run(
                "INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?, NULL, ?)",
                params![id, rel.name(), key, fallback, name],
            )?;
        }
        *self.added.entry(new.group).or_default() += 1;
        self.changed_slugs.insert(new.names[0].0);
        self.note_names(
            new.names
                .iter()
                .map(|name| name.0)
                .chain(new.edges.iter().map(|edge| edge.1)),
        );
        Ok(())
    }

    fn write_names(&mut self) -> Result<()> {
        self.new_names.sort_unstable();
        let mut insert = self
            .index
            .db
            .prepare_cached("INSERT INTO names VALUES (?, ?, ?)")?;
        Ok(self
            .new_names
            .drain(..)
            .try_for_each(|row| insert.execute(row).map(drop))?)
    }

    /// Removes the memory at `path`. Returns its `created` if that came from git, which is slow to ask again.
    pub fn remove(&mut self, path: &str) -> Result<Option<i64>> {
        let index = self.index;
        let sql = "SELECT id, slug, created, undated, dates, bytes FROM memories JOIN texts USING (id) \
            WHERE path = ?";
        let row = index
            .db
            .prepare_cached(sql)?
            .query_row([path], |row| row.try_into())
            .optional()?;
        let Some((id, slug, created, undated, dates, bytes)): Option<(
            Id,
            String,
            i64,
            bool,
            String,
            Vec<u8>,
        )> = row
        else {
            return Ok(None);
        };
        self.write_names()?;
        let old = MemoryRows::new(
            &Memory::parse(path, &bytes),
            Vec::new(),
            || 0,
            &mut self.terms,
        );
        // FTS5 needs the old terms to keep its statistics exact.
        let [title, body, why, tags, recall] = &old.terms;
        index.run(
            "INSERT INTO words (words, rowid, title, body, why, tags, recall, dates) \
                VALUES ('delete', ?, ?, ?, ?, ?, ?, ?)",
            params![id, title, body, why, tags, recall, dates],
        )?;
        let keys: Vec<_> = old
            .names
            .iter()
            .map(|name| name.0)
            .chain([name_key(&slug)])
            .collect();
        for key in &keys {
            index.run("DELETE FROM names WHERE key = ? AND id = ?", [*key, id])?;
        }
        index.run("DELETE FROM edges WHERE source = ?", [id])?;
        index.run("DELETE FROM texts WHERE id = ?", [id])?;
        index.run("DELETE FROM citations WHERE id = ?", [id])?;
        index.run("DELETE FROM triggers WHERE id = ?", [id])?;
        index.run("DELETE FROM memories WHERE id = ?", [id])?;
        *self.added.entry(old.group).or_default() -= 1;
        self.changed_slugs.insert(keys[0]);
        self.note_names(keys.into_iter());
        Ok((!undated && !old.is_dated).then_some(created))
    }

    fn note_names(&mut self, keys: impl Iterator<Item = i64>) {
        if let Some(changed) = &mut self.changed_names {
            changed.extend(keys);
        }
    }

    fn write_counts(&self) -> Result<()> {
        for ((domain, kind, live), added) in self.added.iter().filter(|(_, added)| **added != 0) {
            self.index.run(
                "INSERT INTO counts VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET number = number + ?4",
                params![domain, kind, live, added],
            )?;
        }
        self.index.run("DELETE FROM counts WHERE number = 0", [])
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_names()?;
        self.write_counts()?;
        let slugs = self.changed_names.as_ref().map(|_| &self.changed_slugs);
        let renamed = resolve::slugs(self.index, slugs)?;
        self.note_names(renamed.into_iter());
        resolve::edges(self.index, self.changed_names.as_ref())?;
        Ok(self
            .index
            .db
            .execute_batch(&self.dropped_indexes.join(";"))?)
    }
}

pub fn content_key(memory: &Memory) -> i64 {
    u64::from_str_radix(&digest(wording::full_text(memory))[..16], 16).unwrap_or(0) as i64
}
