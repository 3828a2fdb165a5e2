//! When each note was last read. A read appends to a buffer in the git dir, so it leaves the work
//! tree clean and takes no lock. Now and then the buffer is merged into this clone's file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;

use chrono::NaiveDate;

use super::guard::{FileChange, Guard};
use crate::error::{AtPath, Result};
use crate::format::{DAY, Instant, Moment, Source};
use crate::store::clone_id;
use crate::store::disk::{self};
use crate::store::git::blob_id;
use crate::store::layout::Store;
use crate::store::state::StateFile;

const FOLDER: &str = ".memrepo/reads/";
const MAX_GIVEN_BYTES: u64 = 2 << 20;

pub type LastReads = BTreeMap<String, NaiveDate>;

pub fn is_file(path: &str) -> bool {
    path.starts_with(FOLDER)
}

/// The latest date of each slug. Malformed lines are skipped.
fn parse(files: &[impl AsRef<[u8]>]) -> LastReads {
    let mut reads = LastReads::new();
    for file in files {
        for line in Source::decode(file.as_ref()).text.lines() {
            if let Some((slug, date)) = line.trim().rsplit_once([' ', '\t'])
                && let Ok(day) = date
                    .parse()
                    .or_else(|_| Moment::parse(date).map(Moment::local_day))
            {
                let latest = reads.entry(slug.trim().into()).or_insert(day);
                *latest = day.max(*latest);
            }
        }
    }
    reads
}

fn lines<'a>(reads: impl IntoIterator<Item = (&'a String, &'a NaiveDate)>) -> Vec<u8> {
    reads
        .into_iter()
        .flat_map(|(slug, day)| format!("{slug} {day}\n").into_bytes())
        .collect()
}

/// Merges several files of last-read dates into one, which is sorted and has the latest date of each slug.
pub fn tidy(files: &[impl AsRef<[u8]>]) -> Vec<u8> {
    lines(&parse(files))
}

/// Records that these memories were read today. Errors are ignored, so that a store that cannot be written
/// can still be read.
pub fn stamp(store: &Store, slugs: &[String], now: Instant) {
    append(store, StateFile::Reads, slugs, now);
}

fn append(store: &Store, file: StateFile, slugs: &[String], now: Instant) {
    let today = now.date_naive();
    // Reads are private, so they are recorded only in the user's own store.
    if !slugs.is_empty() && store.is_own() {
        let buffer = File::options()
            .append(true)
            .create(true)
            .open(store.state(file));
        let _ = buffer.and_then(|mut buffer| {
            buffer.write_all(&lines(slugs.iter().map(|slug| (slug, &today))))
        });
    }
}

pub fn stamp_given(store: &Store, slugs: &[String], now: Instant) {
    append(store, StateFile::Given, slugs, now);
    let path = store.state(StateFile::Given);
    if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_GIVEN_BYTES) {
        let _ = path.write(lines(&given(store)));
    }
}

pub fn given(store: &Store) -> LastReads {
    parse(&[fs::read(store.state(StateFile::Given)).unwrap_or_default()])
}

/// The content of this clone's file of last-read dates, with the dates in `more` merged in.
pub fn own_with(store: &Store, more: &LastReads) -> Result<Vec<u8>> {
    Ok(tidy(&[
        store.read(&own_file(store)?)?.unwrap_or_default(),
        lines(more),
    ]))
}

/// The path of each clone's file of last-read dates.
pub fn paths(store: &Store) -> Vec<String> {
    let entries = disk::entries(&store.root.join(FOLDER));
    let mut paths: Vec<_> = entries
        .map(|entry| format!("{FOLDER}{}", entry.file_name().display()))
        .collect();
    paths.sort();
    paths
}

pub fn own_file(store: &Store) -> Result<String> {
    Ok(format!("{FOLDER}{}", clone_id::get(store)?))
}

/// The last-read date of each slug across all clones, including the reads that this clone has not committed
/// yet.
pub fn latest(store: &Store) -> Result<LastReads> {
    let mut files = buffered(store);
    for path in paths(store) {
        files.extend(store.read(&path)?);
    }
    Ok(parse(&files))
}

fn buffered(store: &Store) -> Vec<Vec<u8>> {
    [StateFile::Reads, StateFile::ReadsFlushing]
        .into_iter()
        .filter_map(|name| fs::read(store.state(name)).ok())
        .collect()
}

pub fn are_due(store: &Store, now: Instant) -> bool {
    let last = store
        .state(StateFile::ReadsFlushedAt)
        .text()
        .and_then(|time| time.parse::<i64>().ok());
    last.is_none_or(|last| now.timestamp().abs_diff(last) >= DAY as u64)
}

/// The change that merges the buffer into this clone's file, if that changes it. Call
/// [`mark_flushed`] after its commit.
pub fn flush(store: &Store, guard: &Guard) -> Result<Option<FileChange>> {
    let (buffer, flushing) = (
        store.state(StateFile::Reads),
        store.state(StateFile::ReadsFlushing),
    );
    if buffer.exists() && !flushing.exists() {
        disk::rename_new(&buffer, &flushing).at(&buffer)?;
    }
    let mut files = buffered(store);
    let path = own_file(store)?;
    if files.is_empty()
        || !store.is_own()
        || guard.members.excludes(&path).is_some()
        || store.root.join(&path).is_symlink()
    {
        return Ok(None);
    }
    let old = store.read(&path)?;
    files.extend(old.clone());
    let new = Some(tidy(&files)).filter(|new| !new.is_empty() && Some(new) != old.as_ref());
    let change = new.map(|new| FileChange::new(&path, old.as_deref().map(blob_id), Some(new)));
    // If the guard refuses the change it is left out, since the dates can wait and must not make a write
    // fail.
    Ok(change.filter(|change| guard.check(std::slice::from_ref(change)).is_ok()))
}

/// Deletes the buffered reads that were just committed, and records the time. Errors are ignored, since reads
/// that stay in the buffer are only merged again.
pub fn mark_flushed(store: &Store, now: Instant) {
    store.state(StateFile::ReadsFlushing).remove();
    let _ = store
        .state(StateFile::ReadsFlushedAt)
        .write(now.timestamp().to_string().as_bytes());
}
