//! The index of the digests of past sessions. It can always be made again from them.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, Params, params};

use super::database::Id;
use super::occurrences::{Field, Posting};
use super::words::Terms;
use crate::error::{Error, ErrorKind, Result};
use crate::format::hash;
use crate::format::session::{Digest, Place};

const SCHEMA: &str = include_str!("sessions.sql");
/// The version of how digests become rows and terms. Raise it when the same digest would give different ones.
const ROWS_VERSION: u32 = 2;
/// The pragma that records that deleted words still have to be removed from the file. It is a spare number in
/// SQLite's header.
const COMPACTION_MARK: &str = "application_id";
const TURN_BITS: u32 = 16;
const MAX_TURNS: usize = 1 << TURN_BITS;
const ROW: &str = "SELECT id, name, session, agent, folder, repo, branch, started, ended, typed, lengths FROM digests";

pub struct SessionIndex(Connection);

/// What the index knows of a digest. Times are Unix seconds.
#[derive(Clone)]
pub struct DigestRow {
    pub id: Id,
    /// The file's name, without `.md`.
    pub name: String,
    pub session: String,
    pub agent: String,
    pub place: Place,
    pub started: i64,
    pub ended: i64,
    /// When a person last typed a prompt. None if a script ran the whole session.
    pub typed: Option<i64>,
    /// The number of words in each turn.
    pub lengths: Vec<u32>,
}

/// A digest with the terms of its turns, which can be worked out on any thread.
pub struct Indexable {
    pub name: String,
    pub stamp: String,
    digest: Digest,
    terms: Vec<String>,
}

impl Indexable {
    pub fn new(name: &str, stamp: &str, digest: Digest, terms: &mut Terms) -> Self {
        let turns = digest.turns.iter().take(MAX_TURNS);
        Self {
            name: name.into(),
            stamp: stamp.into(),
            terms: turns.map(|turn| terms.of(&turn.words())).collect(),
            digest,
        }
    }
}

/// The id of the digest and the number of the turn that a posting's id stands for.
pub fn split_id(id: Id) -> (Id, usize) {
    (id >> TURN_BITS, id as usize % MAX_TURNS)
}

impl SessionIndex {
    /// Opens or creates the index. Fails with [`ErrorKind::IndexDamaged`] if the file has to be deleted
    /// first.
    pub fn open(file: &Path, timeout: Duration) -> Result<Self> {
        let db = Connection::open(file)?;
        db.busy_timeout(timeout)?;
        // Deleted words must leave the file, so there is no write-ahead log, and freed pages are zeroed.
        db.execute_batch(
            "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
        )?;
        let (index, version) = (
            Self(db),
            (hash::hash((SCHEMA, ROWS_VERSION)) >> 33) as i32 | 1,
        );
        let stored = || {
            index
                .0
                .pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))
        };
        if stored()? != version {
            index.write(|| match stored()? {
                0 => Ok(index
                    .0
                    .execute_batch(&format!("{SCHEMA} PRAGMA user_version = {version}"))?),
                found if found == version => Ok(()),
                _ => Err(Error::new("the index of sessions is of another version")
                    .with_kind(ErrorKind::IndexDamaged)),
            })?;
        }
        Ok(index)
    }

    /// Makes one transaction of all that `change` does.
    pub fn write(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let transaction = rusqlite::Transaction::new_unchecked(
            &self.0,
            rusqlite::TransactionBehavior::Immediate,
        )?;
        change()?;
        Ok(transaction.commit()?)
    }

    pub fn put(
        &self,
        Indexable {
            name,
            stamp,
            digest,
            terms,
        }: &Indexable,
    ) -> Result<()> {
        self.remove(name)?;
        let lengths = terms
            .iter()
            .flat_map(|turn| (turn.matches(' ').count() as u32).to_le_bytes());
        let Place {
            folder,
            repo,
            branch,
        } = &digest.place;
        let typed = digest.last_typed().map(|(_, turn)| turn.time.timestamp());
        let id = self
            .0
            .prepare_cached("INSERT INTO digests VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?)")?
            .insert(params![
                name,
                stamp,
                digest.session,
                digest.agent,
                folder,
                repo,
                branch,
                digest.started().timestamp(),
                digest.ended.timestamp(),
                typed,
                lengths.collect::<Vec<_>>()
            ])?;
        let mut insert = self
            .0
            .prepare_cached("INSERT INTO words (rowid, body) VALUES (?, ?)")?;
        for (number, turn) in (0..).zip(terms) {
            insert.execute((id << TURN_BITS | number, turn))?;
        }
        Ok(())
    }

    /// Removes a digest from the index. Its words leave the file only at [`Self::compact`], or at some later
    /// FTS5 merge.
    pub fn remove(&self, name: &str) -> Result<()> {
        for row in self.rows("WHERE name = ?", [name])? {
            let first = row.id << TURN_BITS;
            self.0.execute(
                "DELETE FROM words WHERE rowid >= ? AND rowid < ?",
                [first, first + MAX_TURNS as Id],
            )?;
            self.0
                .execute("DELETE FROM digests WHERE id = ?", [row.id])?;
        }
        Ok(())
    }

    /// Notes that what has been removed was deleted for good, and must leave the file.
    pub fn mark_for_compaction(&self) -> Result<()> {
        Ok(self.0.pragma_update(None, COMPACTION_MARK, 1)?)
    }

    /// Rewrites the full-text index without the deleted words, if `mark_for_compaction` has asked for that. This
    /// takes too long for a hook.
    pub fn compact(&self) -> Result<()> {
        let is_marked: bool = self
            .0
            .pragma_query_value(None, COMPACTION_MARK, |row| row.get(0))?;
        let sql =
            format!("INSERT INTO words (words) VALUES ('optimize'); PRAGMA {COMPACTION_MARK} = 0");
        Ok(is_marked
            .then(|| self.0.execute_batch(&sql))
            .transpose()
            .map(drop)?)
    }

    fn select<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<Result<_, _>>()?)
    }

    fn rows(&self, rest: &str, params: impl Params) -> Result<Vec<DigestRow>> {
        self.select(&format!("{ROW} {rest}"), params, row)
    }

    /// For each digest's name, the state of its file when it was indexed.
    pub fn stamps(&self) -> Result<HashMap<String, String>> {
        Ok(self
            .select("SELECT name, stamp FROM digests", [], |row| row.try_into())?
            .into_iter()
            .collect())
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self
            .select("SELECT 1 FROM digests LIMIT 1", [], |_| Ok(()))?
            .is_empty())
    }

    /// The `limit` digests that ended last, among those that `is_wanted` accepts, newest first.
    pub fn newest(
        &self,
        limit: usize,
        mut is_wanted: impl FnMut(&DigestRow) -> bool,
    ) -> Result<Vec<DigestRow>> {
        let mut select = self
            .0
            .prepare_cached(&format!("{ROW} ORDER BY ended DESC"))?;
        let rows = select
            .query_map([], row)?
            .filter(|row| row.as_ref().map_or(true, &mut is_wanted));
        Ok(rows.take(limit).collect::<Result<_, _>>()?)
    }

    pub fn ended_before(&self, time: i64) -> Result<Vec<DigestRow>> {
        self.rows("WHERE ended < ?", [time])
    }

    /// The digests of one session, oldest first. A very long session has several.
    pub fn of_session(&self, session: &str) -> Result<Vec<DigestRow>> {
        self.rows("WHERE session = ? ORDER BY started", [session])
    }

    /// Every occurrence of a term, in order. See [`split_id`].
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        self.select(
            "SELECT doc, offset FROM occurrences WHERE term = ?",
            [term],
            |row| {
                Ok(Posting {
                    id: row.get(0)?,
                    field: Field::Text,
                    offset: row.get(1)?,
                })
            },
        )
    }

    /// Whether one turn has all these terms.
    pub fn has_turn_with(&self, terms: &[String]) -> Result<bool> {
        let all = format!("\"{}\"", terms.join("\" AND \""));
        Ok(!self
            .select(
                "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1",
                [all],
                |_| Ok(()),
            )?
            .is_empty())
    }
}

fn row(row: &rusqlite::Row) -> rusqlite::Result<DigestRow> {
    let lengths = row.get_ref(10)?.as_blob()?.as_chunks().0.iter();
    Ok(DigestRow {
        id: row.get(0)?,
        name: row.get(1)?,
        session: row.get(2)?,
        agent: row.get(3)?,
        place: Place {
            folder: row.get(4)?,
            repo: row.get(5)?,
            branch: row.get(6)?,
        },
        started: row.get(7)?,
        ended: row.get(8)?,
        typed: row.get(9)?,
        lengths: lengths.map(|bytes| u32::from_le_bytes(*bytes)).collect(),
    })
}
