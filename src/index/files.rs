//! Remembers which files are known to match a commit, so that finding hand edits needs no scan of
//! its own and no walk over git's trees.

use std::collections::btree_map::{BTreeMap, Entry};

use rusqlite::params;

use super::database::Database;
use crate::error::Result;
use crate::store::{Candidate, Git, Oid, bucket_of};

/// The paths that may differ from HEAD, as the index saw them.
pub struct Unchecked {
    files: BTreeMap<String, (Option<i64>, Option<Vec<u8>>)>,
}

impl Unchecked {
    pub fn candidates(&self) -> Vec<Candidate> {
        let id = |blob: &Option<Vec<u8>>| Oid::from_bytes(blob.as_ref()?).ok();
        self.files
            .iter()
            .map(|(path, (_, blob))| (path.clone(), id(blob)))
            .collect()
    }
}

/// Files that changed on disk, and paths that changed in git, since the last check.
pub fn unchecked(index: &Database, git: &Git) -> Result<Unchecked> {
    let state = |row: &rusqlite::Row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?)));
    let checked_head = index
        .meta::<String>("checked_head")?
        .and_then(|id| id.parse().ok());
    let checked_head = checked_head.filter(|id| git.has_commit(*id));
    let sql = match checked_head {
        Some(_) => "SELECT path, stamp, blob FROM files WHERE checked = 0",
        None => "SELECT path, stamp, blob FROM files WHERE checked = 0 OR blob IS NOT NULL",
    };
    let mut files = BTreeMap::from_iter(index.select(sql, [], state)?);
    for delta in git.diff(checked_head, git.head()?)? {
        if let Entry::Vacant(slot) = files.entry(delta.path) {
            let sql = "SELECT path, stamp, blob FROM files WHERE bucket = ? AND path = ?";
            let known = index
                .select(sql, params![bucket_of(slot.key()), slot.key()], state)?
                .pop();
            slot.insert(known.map_or((None, None), |(_, state)| state));
        }
    }
    Ok(Unchecked { files })
}

/// Records that these files match `head`, except those that `differs` names.
pub fn mark_checked(
    index: &Database,
    head: Oid,
    unchecked: &Unchecked,
    differs: impl Fn(&str) -> bool,
) -> Result<()> {
    if unchecked.files.is_empty() {
        return Ok(());
    }
    index.write(|| {
        for (path, (stamp, blob)) in &unchecked.files {
            let bucket = bucket_of(path);
            if differs(path) {
                let sql = "INSERT INTO files VALUES (?, ?, NULL, NULL, 0, 0) ON CONFLICT DO \
                    UPDATE SET checked = 0";
                index.run(sql, params![bucket, path])?;
            } else if stamp.is_none() {
                index.run(
                    "DELETE FROM files WHERE bucket = ? AND path = ? AND stamp IS NULL",
                    params![bucket, path],
                )?;
            } else {
                // A reader may have recorded a newer state since, which stays unchecked.
                let sql = "UPDATE files SET checked = 1 WHERE bucket = ? AND path = ? AND stamp = \
                    ? AND blob IS ?";
                index.run(sql, params![bucket, path, stamp, blob])?;
            }
        }
        index.set_meta("checked_head", head.to_string())
    })
}

/// Every file of the work tree, attachments included.
pub fn all(index: &Database) -> Result<Vec<String>> {
    index.select(
        "SELECT path FROM files WHERE stamp IS NOT NULL ORDER BY path",
        [],
        |row| row.get(0),
    )
}

/// The files of the work tree that are not Markdown.
pub fn attachments(index: &Database) -> Result<Vec<String>> {
    let sql =
        "SELECT path FROM files WHERE path NOT LIKE '%.md' AND stamp IS NOT NULL ORDER BY path";
    index.select(sql, [], |row| row.get(0))
}

pub fn exists(index: &Database, path: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM files WHERE bucket = ? AND path = ? AND stamp IS NOT NULL";
    Ok(!index
        .select(sql, (bucket_of(path), path), |_| Ok(()))?
        .is_empty())
}

/// The files in which merges have kept the side that they did not show.
pub fn kept_copies(index: &Database) -> Result<Vec<String>> {
    let sql = "SELECT path FROM files INDEXED BY files_kept_copies WHERE instr(path, \
        '.conflict-') AND stamp IS NOT NULL ORDER BY path";
    index.select(sql, [], |row| row.get(0))
}

impl Database {
    /// The hash of a memory's file as it was last read.
    pub fn blob_at(&self, path: &str) -> Result<Option<Oid>> {
        let sql = "SELECT blob FROM files WHERE bucket = ? AND path = ? AND blob IS NOT NULL";
        let blob = self
            .select(sql, (bucket_of(path), path), |row| row.get::<_, Vec<u8>>(0))?
            .pop();
        Ok(blob.and_then(|bytes| Oid::from_bytes(&bytes).ok()))
    }
}

/// The path and time of each memory whose only date is its file's modification time, if that is before
/// `limit`.
pub fn dated_by_file(index: &Database, limit: i64) -> Result<Vec<(String, i64)>> {
    index.select(
        "SELECT path, created FROM memories WHERE undated = 1 AND created BETWEEN 86400 AND ?",
        [limit],
        |row| row.try_into(),
    )
}
