//! Which commits changed each path, so that one memory's history needs no walk through all of them.
//!
//! It is a file of its own, filled when a long history is first asked about. If it cannot be used, the
//! commits are walked.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, params};

use super::refresh::Progress;
use crate::error::{ErrorKind, Result};
use crate::format::hash::hash;
use crate::store::StateFile;
use crate::store::git::history;
use crate::store::{Commit, FileDiff, Git, Oid, Store};

/// The number of commits from which the log is kept. A shorter history is walked in a few milliseconds.
const LEAST_COMMITS: usize = 300;
/// The log's tables. A commit's `time` is never before a parent's, whatever the clocks said, and `depth`
/// breaks ties.
const SCHEMA: &str = "PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS commits (id BLOB PRIMARY KEY, time INTEGER, depth INTEGER) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS changes (path INTEGER, id BLOB, PRIMARY KEY (path, id)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS tip (id BLOB)";

/// A commit's time, depth and id, which sort it after its parents.
type Place = (i64, i64, Vec<u8>);

/// The commits that changed a file, as [`history::file_history`] gives them. A long history is looked up in
/// the log instead of being walked.
pub fn file_history<'a>(
    store: &Store,
    git: &'a Git,
    head: Oid,
    path: &'a str,
    progress: Progress,
) -> impl Iterator<Item = Result<(Commit, FileDiff)>> + use<'a> {
    let is_long =
        store.state(StateFile::PathLog).exists() || git.commits(head).nth(LEAST_COMMITS).is_some();
    let log = is_long.then(|| open(store, git, head, progress));
    if let Some(Err(error)) = &log
        && error.kind == ErrorKind::IndexDamaged
    {
        discard(store);
    }
    let log = log.and_then(Result::ok);
    let (mut all, mut waiting, mut known, mut last) =
        (git.commits(head), BTreeSet::new(), 0, None::<Place>);
    history::file_history_among(git, path, move |paths| {
        let Some(log) = &log else { return all.next() };
        for path in &paths[std::mem::replace(&mut known, paths.len())..] {
            match changes(log, path) {
                Ok(found) => waiting.extend(
                    found
                        .into_iter()
                        .filter(|place| last.as_ref().is_none_or(|last| place < last)),
                ),
                Err(error) => return Some(Err(error)),
            }
        }
        let id = Oid::from_bytes(&last.insert(waiting.pop_last()?).2).ok()?;
        Some(git.commit(id))
    })
}

/// Deletes the log. It is filled again when a long history is next asked for.
pub fn discard(store: &Store) {
    let _ = std::fs::remove_file(store.state(StateFile::PathLog));
}

fn changes(log: &Connection, path: &str) -> Result<Vec<Place>> {
    let mut query = log.prepare_cached(
        "SELECT time, depth, id FROM changes JOIN commits USING (id) WHERE path = ?",
    )?;
    Ok(query
        .query_map([hash(path) as i64], |row| row.try_into())?
        .collect::<Result<_, _>>()?)
}

/// Opens the log and brings it up to `head`. The connection stays inside a transaction, so that it holds
/// `head`'s history for as long as it is read.
fn open(store: &Store, git: &Git, head: Oid, progress: Progress) -> Result<Connection> {
    let log = Connection::open(store.state(StateFile::PathLog).prepare()?)?;
    log.busy_timeout(std::time::Duration::from_millis(200))?;
    log.execute_batch(SCHEMA)?;
    log.execute_batch("BEGIN")?;
    let tip = || {
        let id: Option<Vec<u8>> = log
            .query_row("SELECT id FROM tip", [], |row| row.get(0))
            .optional()?;
        Ok::<_, rusqlite::Error>(id.and_then(|id| Oid::from_bytes(&id).ok()))
    };
    let known = tip()?;
    if known != Some(head) {
        let known = known.filter(|known| git.contains(head, *known));
        if known.is_none() {
            log.execute_batch("DELETE FROM commits; DELETE FROM changes")?;
        }
        let new = git
            .commits_since(known, head)?
            .collect::<Result<Vec<_>>>()?;
        for (done, commit) in new.iter().rev().enumerate() {
            add(&log, git, commit)?;
            progress("Reading the history", done + 1, new.len());
        }
        log.execute("DELETE FROM tip", [])?;
        log.execute("INSERT INTO tip VALUES (?)", [head.as_bytes()])?;
        log.execute_batch("COMMIT; BEGIN")?;
        if tip()? != Some(head) {
            crate::error::bail!("the history has moved on");
        }
    }
    Ok(log)
}

fn add(log: &Connection, git: &Git, commit: &Commit) -> Result<()> {
    let (mut time, mut depth) = (commit.time.unix(), 0);
    for parent in &commit.parents {
        let mut query = log.prepare_cached("SELECT time, depth FROM commits WHERE id = ?")?;
        let (then, below) =
            query.query_row([parent.as_bytes()], |row| <(i64, i64)>::try_from(row))?;
        (time, depth) = (time.max(then), depth.max(below + 1));
    }
    log.prepare_cached("INSERT INTO commits VALUES (?, ?, ?)")?
        .execute(params![commit.id.as_bytes(), time, depth])?;
    for delta in history::own_changes(git, commit)? {
        log.prepare_cached("INSERT OR IGNORE INTO changes VALUES (?, ?)")?
            .execute(params![
                hash(delta.path.as_str()) as i64,
                commit.id.as_bytes()
            ])?;
    }
    Ok(())
}
