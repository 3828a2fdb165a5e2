//! The record of what has been read, erased and offered for saving. Unlike the index it cannot be rebuilt,
//! and it is what keeps a deleted digest from coming back. It holds only hashes of what was said in a
//! session.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::erased::Fingerprint;
use super::private;
use super::reading::Bookmark;
use super::transcript::Transcript;
use crate::error::{AtPath, Error, Result, bail};
use crate::format::{self, Instant};
use crate::platform;
use crate::store::FileLock;

const SCHEMA: &str = "
    CREATE TABLE transcripts (
        key INTEGER PRIMARY KEY, agent TEXT NOT NULL, file TEXT NOT NULL, modified INTEGER NOT NULL,
        stamp TEXT NOT NULL, is_unreadable INTEGER NOT NULL, progress TEXT NOT NULL
    );
    CREATE INDEX transcripts_by_age ON transcripts (agent, modified);
    CREATE TABLE prompts (key INTEGER PRIMARY KEY, time INTEGER NOT NULL);
    CREATE TABLE erased (bytes INTEGER, hash INTEGER, PRIMARY KEY (bytes, hash)) WITHOUT ROWID;
    CREATE TABLE offered (key INTEGER PRIMARY KEY);
    PRAGMA user_version = 1;";
/// How many of a host's newest transcripts are checked. The host counts as unreadable while any of them is.
const JUDGED_BY: u32 = 3;

/// The open ledger. It holds a lock that keeps other processes from changing the ledger or the digests.
pub struct Ledger {
    db: Connection,
    _lock: FileLock,
}

/// How much of one transcript has been added to its digest.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub bookmark: Bookmark,
    /// The name of the digest that the transcript's turns go to. If that file is gone, the user has deleted
    /// it.
    pub digest: Option<String>,
    /// The key of the prompt that began the digest's last turn.
    pub last_prompt: i64,
    /// Whether the current turn is a copy of one that was already added to a digest, as in a forked session.
    pub is_in_copy: bool,
}

/// The ledger's key for an id from a host: a hash that stays the same in every release.
pub(super) fn key(agent: &str, id: &str) -> i64 {
    u64::from_str_radix(&format::digest(format!("{agent} {id}"))[..16], 16).unwrap_or(0) as i64
}

/// The stamp to record for an unreadable transcript. It includes memrepo's version, so that another release,
/// which may understand the transcript, reads it again.
fn unreadable_stamp(transcript: &Transcript) -> String {
    format!("{} {}", transcript.stamp, env!("CARGO_PKG_VERSION"))
}

impl Ledger {
    pub fn open(config: &Config, timeout: Duration) -> Result<Self> {
        let folder = config.state_folder();
        private::prepare_folder(&folder)?;
        let [file, lock] = ["ledger.db", "lock"].map(|name| folder.join(name));
        for file in [&file, &lock] {
            platform::create_private_file(file).at(file)?;
        }
        let Some(lock) = FileLock::take(&lock, timeout).at(&lock)? else {
            bail!("another memrepo is reading transcripts"; "try again when it is done");
        };
        let open = || {
            let db = Connection::open(&file)?;
            db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")?;
            if db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? == 0 {
                db.execute_batch(&format!("BEGIN; {SCHEMA} COMMIT"))?;
            }
            Ok(db)
        };
        let db = open().map_err(|error: rusqlite::Error| {
            let hint = "restore it, or delete it; deleted digests are then made again from the transcripts that are left";
            Error::new(error.to_string()).within(file.display()).hint(hint)
        })?;
        Ok(Self { db, _lock: lock })
    }

    /// Begins a transaction, so that the queries made while it is open do not each have to lock the file.
    pub(super) fn snapshot(&self) -> Result<rusqlite::Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }

    /// Makes one transaction of all that `change` does.
    pub(super) fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.snapshot()?;
        let value = change()?;
        transaction.commit()?;
        Ok(value)
    }

    fn one<T: rusqlite::types::FromSql>(&self, sql: &str, key: i64) -> Result<Option<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_row([key], |row| row.get(0))
            .optional()?)
    }

    pub(super) fn has_read(&self, agent: &str, transcript: &Transcript) -> Result<bool> {
        let stamp = self.one::<String>(
            "SELECT stamp FROM transcripts WHERE key = ?",
            key(agent, &transcript.id),
        )?;
        Ok(stamp.is_some_and(|stamp| {
            stamp == transcript.stamp || stamp == unreadable_stamp(transcript)
        }))
    }

    pub(super) fn progress(&self, agent: &str, transcript: &Transcript) -> Result<Progress> {
        let json = self.one::<String>(
            "SELECT progress FROM transcripts WHERE key = ?",
            key(agent, &transcript.id),
        )?;
        Ok(json
            .and_then(|json| serde_json::from_str(&json).ok())
            .unwrap_or_default())
    }

    /// Records how far a transcript has been read. The progress of an unreadable transcript is reset, so that
    /// the next attempt starts from its beginning.
    pub(super) fn note_progress(
        &self,
        agent: &str,
        transcript: &Transcript,
        progress: &Progress,
        is_at_end: bool,
    ) -> Result<()> {
        let is_unreadable = is_at_end && progress.bookmark.is_unreadable();
        let (stamp, progress) = match is_at_end {
            true if is_unreadable => (
                unreadable_stamp(transcript),
                &Progress {
                    digest: progress.digest.clone(),
                    ..Progress::default()
                },
            ),
            true => (transcript.stamp.clone(), progress),
            false => (String::new(), progress),
        };
        self.db
            .prepare_cached("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                key(agent, &transcript.id),
                agent,
                transcript.file.to_string_lossy(),
                Instant::from(transcript.modified).timestamp_millis(),
                stamp,
                is_unreadable,
                serde_json::json!(progress).to_string()
            ])?;
        Ok(())
    }

    /// The folders that each session has worked in, keyed by the name of the session's last digest.
    pub(super) fn folders(&self) -> Result<HashMap<String, Vec<String>>> {
        let mut select = self.db.prepare("SELECT progress FROM transcripts")?;
        let all: Vec<String> = select
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let parsed = all
            .iter()
            .filter_map(|json| serde_json::from_str::<Progress>(json).ok());
        Ok(parsed
            .filter_map(|progress| Some((progress.digest?, progress.bookmark.folders)))
            .collect())
    }

    /// Detaches an expired digest from its transcripts, so that the session gets a new digest if it is
    /// resumed.
    pub(super) fn release(&self, digest: &str) -> Result<()> {
        let sql = "UPDATE transcripts SET progress = json_remove(progress, '$.digest') WHERE progress ->> 'digest' = ?";
        Ok(self.db.execute(sql, [digest]).map(drop)?)
    }

    /// The files of a host's most recently changed transcripts, each with whether it is unreadable.
    pub(super) fn newest(&self, agent: &str, limit: u32) -> Result<Vec<(PathBuf, bool)>> {
        let sql = "SELECT file, is_unreadable FROM transcripts WHERE agent = ? ORDER BY modified DESC LIMIT ?";
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?.into(), row.get(1)?));
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map((agent, limit), read)?
            .collect::<Result<_, _>>()?)
    }

    /// The file of a recent transcript from this host in which memrepo could not recognise a conversation, if
    /// any.
    pub fn unreadable(&self, agent: &str) -> Result<Option<PathBuf>> {
        let newest = self.newest(agent, JUDGED_BY)?.into_iter();
        Ok(newest
            .filter(|(_, is_unreadable)| *is_unreadable)
            .map(|(file, _)| file)
            .find(|file| file.exists()))
    }

    /// Records a prompt's key and time, and returns whether the prompt is new.
    pub(super) fn note_prompt(&self, key: i64, time: Instant) -> Result<bool> {
        let mut insert = self
            .db
            .prepare_cached("INSERT OR IGNORE INTO prompts VALUES (?, ?)")?;
        Ok(insert.execute([key, time.timestamp()])? > 0)
    }

    pub(super) fn time_of_prompt(&self, key: i64) -> Result<Option<i64>> {
        self.one("SELECT time FROM prompts WHERE key = ?", key)
    }

    /// Records the fingerprints of erased texts, so that later readings leave those texts out. Also clears
    /// the ledger's branch names, folders and file paths that contain one of the texts.
    pub fn note_erased<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Result<()> {
        self.write(|| {
            for text in texts {
                for key in ["$.bookmark.branch", "$.bookmark.folders"] {
                    self.db.execute("UPDATE transcripts SET progress = json_remove(progress, ?1) WHERE instr(progress ->> ?1, ?2)", [key, text])?;
                }
                self.db.execute("UPDATE transcripts SET file = '' WHERE instr(file, ?)", [text])?;
                let Fingerprint { bytes, hash } = Fingerprint::of(text);
                self.db
                    .execute("INSERT OR IGNORE INTO erased VALUES (?, ?)", (bytes, hash))?;
            }
            Ok(())
        })
    }

    pub(super) fn erased(&self) -> Result<Vec<Fingerprint>> {
        let read = |row: &rusqlite::Row| {
            Ok(Fingerprint {
                bytes: row.get(0)?,
                hash: row.get(1)?,
            })
        };
        let mut select = self.db.prepare("SELECT bytes, hash FROM erased")?;
        Ok(select.query_map([], read)?.collect::<Result<_, _>>()?)
    }

    /// Whether `audit unsaved` has shown these words.
    pub fn was_offered(&self, words: &str) -> Result<bool> {
        Ok(self
            .one::<i64>("SELECT key FROM offered WHERE key = ?", key("", words))?
            .is_some())
    }

    pub fn note_offered<'t>(&self, all: impl IntoIterator<Item = &'t str>) -> Result<()> {
        let note = |words| {
            self.db
                .execute("INSERT OR IGNORE INTO offered VALUES (?)", [key("", words)])
                .map(drop)
        };
        self.write(|| Ok(all.into_iter().try_for_each(note)?))
    }
}
