//! A SQLite cache of facts about one code repository. All of them can be computed again, so a failure to read
//! or write the cache only costs time.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, params};

use crate::index::database::journal_mode;

const SCHEMA: &str = "PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS facts (sort INTEGER, key TEXT, value TEXT, PRIMARY KEY (sort, key)) WITHOUT ROWID";
/// The size from which the write-ahead log is checkpointed on close. The log is kept small, since each
/// process reads all of it when it starts.
const MAX_LOG_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub enum Table {
    /// Single values, by their names.
    Meta,
    /// The last commit that removed each path.
    Removed,
    /// The renames of each commit.
    Renames,
    /// The last verdict on each citation.
    Verdicts,
    /// The cited paths whose code has moved, keyed by the file that it moved to.
    Moves,
    /// The changed lines of each citation whose code has changed.
    Changes,
}

pub struct Cache(Option<Connection>);

impl Cache {
    /// Opens the cache in `file`. Without a usable file, the cache is in memory and lasts as long as this
    /// value.
    pub fn open(file: Option<&Path>) -> Self {
        let on_disk = |file: &Path| {
            let db = Connection::open(file)?;
            db.busy_timeout(Duration::from_millis(100))?;
            let log = fs::metadata(file.with_extension("db-wal")).map_or(0, |log| log.len());
            db.set_db_config(
                DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
                log < MAX_LOG_BYTES,
            )?;
            db.pragma_update(None, "journal_mode", journal_mode(file))?;
            db.execute_batch(SCHEMA).map(|()| db)
        };
        let opened = file.and_then(|file| {
            let is_damaged = |error: &rusqlite::Error| {
                error.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy)
            };
            on_disk(file)
                .inspect_err(|error| drop(is_damaged(error).then(|| fs::remove_file(file))))
                .ok()
        });
        Self(opened.or_else(|| {
            Connection::open_in_memory()
                .ok()
                .filter(|db| db.execute_batch(SCHEMA).is_ok())
        }))
    }

    pub fn get(&self, table: Table, key: &str) -> Option<String> {
        let mut query = self
            .0
            .as_ref()?
            .prepare_cached("SELECT value FROM facts WHERE sort = ? AND key = ?")
            .ok()?;
        query
            .query_row(params![table as u8, key], |row| row.get(0))
            .ok()
    }

    /// The entries of a table whose keys begin with `start`.
    pub fn below(&self, table: Table, start: &str) -> HashMap<String, String> {
        let sql = "SELECT key, value FROM facts WHERE sort = ?1 AND key >= ?2 AND key < ?2 || char(1114111)";
        let read = || {
            let mut query = self.0.as_ref()?.prepare_cached(sql).ok()?;
            let rows = query
                .query_map(params![table as u8, start], |row| row.try_into())
                .ok()?;
            rows.collect::<Result<_, _>>().ok()
        };
        read().unwrap_or_default()
    }

    /// Writes the facts in one transaction, and returns whether they were written.
    pub fn put(&self, facts: impl IntoIterator<Item = (Table, String, String)>) -> bool {
        let mut facts = facts.into_iter().peekable();
        let Some(db) = self.0.as_ref().filter(|_| facts.peek().is_some()) else {
            return false;
        };
        let write = || {
            let all = db.unchecked_transaction()?;
            for (table, key, value) in facts {
                db.prepare_cached("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)")?
                    .execute(params![table as u8, key, value])?;
            }
            all.commit()
        };
        write().is_ok()
    }
}
