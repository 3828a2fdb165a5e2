//! Brings the index up to date with the files.

use std::collections::{BTreeSet, HashMap};
use std::sync::mpsc;

use rusqlite::{OptionalExtension, params};

use super::database::Database;
use super::memory_rows::{MemoryRows, RowWriter};
use super::words::Terms;
use crate::error::Result;
use crate::format::{self, Memory, path};
use crate::platform::process;
use crate::store::commit::journal;
use crate::store::git::convert;
use crate::store::git::history::{self, Addition};
use crate::store::worktree::scan::{self, BUCKETS, Found, Scan, UNSETTLED};
use crate::store::{Git, Membership, Oid, Store, adopted, blob_id, bucket_of, read_file};

const FROM_HEAD: &str = "indexed_from_head";
const FILES_PER_BATCH: usize = 64;
/// A digest that matches no scan, and so forces a file-by-file comparison. An empty bucket's is
/// zero.
const DISTRUSTED: u64 = 1;

/// A progress callback. It is given the name of the task, the amount done and the total.
pub type Progress<'a> = &'a dyn Fn(&str, usize, usize);

#[derive(Default)]
struct Changed {
    present: Vec<Found>,
    gone: Vec<String>,
}

impl Changed {
    fn probed(store: &Store, members: &Membership, paths: Vec<String>) -> Self {
        let mut changes = Self::default();
        for path in paths {
            match Found::at(store, members, &path) {
                Some(found) => changes.present.push(found),
                None => changes.gone.push(path),
            }
        }
        changes
    }

    /// Looks at these paths on disk again, and replaces what the scan saw of them.
    fn probe_again(&mut self, store: &Store, members: &Membership, paths: BTreeSet<String>) {
        self.present.retain(|found| !paths.contains(&found.path));
        self.gone.retain(|path| !paths.contains(path));
        let now = Self::probed(store, members, paths.into_iter().collect());
        self.present.extend(now.present);
        self.gone.extend(now.gone);
    }
}

/// A scan of the work tree, with the commit that was HEAD when it began. Making one needs no index.
pub struct Scanned {
    /// The repository. None if libgit2 cannot open it, in which case the files can still be read.
    git: Option<Git>,
    head: Option<Oid>,
    members: Membership,
    scan: Scan,
}

impl Scanned {
    pub fn of(store: &Store) -> Self {
        let git = store.git().ok();
        let head = git.as_ref().and_then(|git| git.head().ok().flatten());
        let members = Membership::new(store, git.as_ref());
        Self {
            git,
            head,
            scan: scan::run(store, &members),
            members,
        }
    }
}

/// A file as it was just read.
#[derive(Default)]
struct FileRecord {
    path: String,
    /// The hash of the file's size, times and inode. None if the file is gone.
    stamp: Option<u64>,
    ignored: bool,
    ignorable: bool,
    content: Option<(Oid, MemoryRows)>,
}

/// Whether the index has been filled. False for a new index, and for one that another process has discarded.
pub fn is_filled(index: &Database) -> bool {
    index
        .select("SELECT 1 FROM meta WHERE key = 'digests'", [], |_| Ok(()))
        .is_ok_and(|rows| !rows.is_empty())
}

/// Indexes the files that a scan shows to have changed. Returns the paths that could not be looked at.
pub fn from_scan(
    index: &Database,
    store: &Store,
    scanned: Scanned,
    progress: Progress,
) -> Result<Vec<(String, String)>> {
    let Scanned {
        git,
        head,
        members,
        scan,
    } = scanned;
    if digests(index)? != scan.digests {
        index.write(|| {
            let mut changes = compare(index, store, &members, &scan)?;
            // The scan may have seen half of a write that has finished since.
            let (scanned_at, mut digests) = (head, scan.digests.clone());
            let head = git.as_ref().and_then(|git| git.head().ok().flatten());
            if let Some(git) = git.as_ref().filter(|_| head != scanned_at) {
                let written: BTreeSet<_> = git
                    .diff(scanned_at, head)?
                    .into_iter()
                    .map(|delta| delta.path)
                    .collect();
                distrust(&mut digests, &written);
                changes.probe_again(store, &members, written);
            }
            apply(index, store, git.as_ref(), head, changes, digests, progress)
        })?;
    }
    git.iter()
        .try_for_each(|git| apply_git_only_changes(index, store, git, &members, progress))?;
    Ok(scan.skipped)
}

/// Takes in what git changes without touching a file: a first commit gives a date, and `git add --force`
/// and `git rm --cached` change what belongs to the store.
pub fn apply_git_only_changes(
    index: &Database,
    store: &Store,
    git: &Git,
    members: &Membership,
    progress: Progress,
) -> Result<()> {
    let sql = "SELECT path, blob IS NULL FROM files INDEXED BY files_ignorable WHERE ignorable = 1";
    let mut changed = index.select(sql, [], |row| <(String, bool)>::try_from(row))?;
    changed.retain(|(path, was_ignored)| members.is_tracked(path) == *was_ignored);
    match changed.is_empty() {
        true => date_from_history(index, store, git),
        false => from_paths(
            index,
            store,
            git,
            git.head()?,
            changed.into_iter().map(|(path, _)| path).collect(),
            progress,
        ),
    }
}

/// Reads just these paths, when it is known that nothing else had changed while `head` was the last commit. They
/// may be half of a write that has finished since, so the files of any later commit are read too.
pub fn from_paths(
    index: &Database,
    store: &Store,
    git: &Git,
    head: Option<Oid>,
    paths: Vec<String>,
    progress: Progress,
) -> Result<()> {
    index.write(|| {
        let mut digests = digests(index)?;
        distrust(&mut digests, &paths);
        apply(
            index,
            store,
            Some(git),
            head,
            Changed::probed(store, &Membership::new(store, Some(git)), paths),
            digests,
            progress,
        )
    })?;
    date_from_history(index, store, git)
}

/// The paths that were indexed from the last commit, since a write was changing their files. No
/// watcher will report them again, so they have to be read without being asked for.
pub fn paths_indexed_from_head(index: &Database) -> Result<BTreeSet<String>> {
    let paths = index.meta::<String>(FROM_HEAD)?;
    Ok(paths
        .and_then(|paths| serde_json::from_str(&paths).ok())
        .unwrap_or_default())
}

/// Makes the next scan compare the buckets of these paths file by file.
fn distrust<'p>(digests: &mut [u64], paths: impl IntoIterator<Item = &'p String>) {
    for path in paths {
        digests[usize::from(bucket_of(path))] = DISTRUSTED;
    }
}

fn digests(index: &Database) -> Result<Vec<u64>> {
    let bytes = index.meta::<Vec<u8>>("digests")?.unwrap_or_default();
    let mut digests: Vec<_> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|digest| u64::from_le_bytes(*digest))
        .collect();
    digests.resize(BUCKETS, 0);
    Ok(digests)
}

/// The files whose stamp is not the one on record, and those on record that were not found.
fn compare(index: &Database, store: &Store, members: &Membership, scan: &Scan) -> Result<Changed> {
    let digests = digests(index)?;
    let differs = |bucket: u8| digests[usize::from(bucket)] != scan.digests[usize::from(bucket)];
    let mut on_record = HashMap::<String, i64>::new();
    for bucket in (0..=u8::MAX).filter(|&bucket| differs(bucket)) {
        let sql = "SELECT path, stamp FROM files WHERE bucket = ? AND stamp IS NOT NULL";
        on_record.extend(index.select(sql, [bucket], |row| Ok((row.get(0)?, row.get(1)?)))?);
    }
    let changed = scan.files_in(members, differs, |path, stamp| {
        on_record.remove(path) != Some(stamp as i64) || stamp == UNSETTLED
    });
    // Another process may have recorded a file that appeared after our scan.
    let mut changes = Changed::probed(store, members, on_record.into_keys().collect());
    changes.present.extend(changed);
    changes.present.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

/// Reads the changed files and records them. It runs inside the index's transaction, so that an older reading
/// never replaces a newer one.
fn apply(
    index: &Database,
    store: &Store,
    git: Option<&Git>,
    head_before: Option<Oid>,
    changes: Changed,
    mut digests: Vec<u64>,
    progress: Progress,
) -> Result<()> {
    let mut writer = RowWriter::new(index, changes.present.len())?;
    let earlier = paths_indexed_from_head(index)?;
    let mut from_head = earlier.clone();
    let mut record = |file: FileRecord, as_scanned: bool| {
        from_head.remove(&file.path);
        if !as_scanned {
            digests[usize::from(bucket_of(&file.path))] = DISTRUSTED;
        }
        record(index, file, &mut writer)
    };
    for path in changes.gone {
        record(
            FileRecord {
                path,
                ..FileRecord::default()
            },
            true,
        )?;
    }
    let mut done = 0;
    read_all(store, &changes.present, |file| {
        done += 1;
        progress("Indexing", done, changes.present.len());
        let as_scanned = file.stamp.is_some_and(|stamp| stamp != UNSETTLED);
        record(file, as_scanned)
    })?;

    // A writer may be half way through a batch, so its files are indexed from the last commit
    // instead.
    let mut being_written = BTreeSet::from_iter(journal::paths_being_written(store));
    if let Some(git) = git {
        let head = git.head()?;
        being_written.extend(
            git.diff(head_before, head)?
                .into_iter()
                .map(|delta| delta.path),
        );
        let (mut tree, mut terms) = (git.snapshot(head)?, Terms::default());
        for path in being_written.iter().cloned() {
            let blob = tree.get(&path)?.filter(|blob| blob.is_file());
            let bytes = blob
                .filter(|_| path::is_memory(&path))
                .map(|blob| convert::read(git, &path, blob.id))
                .transpose()?;
            let content = bytes.map(|bytes| rows_of_file(store, &path, Ok(bytes), &mut terms));
            record(
                FileRecord {
                    path,
                    stamp: blob.map(|_| UNSETTLED),
                    content,
                    ..FileRecord::default()
                },
                false,
            )?;
        }
    }
    writer.finish()?;
    from_head.append(&mut being_written);
    if from_head != earlier {
        index.set_meta(FROM_HEAD, serde_json::json!(from_head).to_string())?;
    }
    index.set_meta(
        "digests",
        digests
            .iter()
            .flat_map(|digest| digest.to_le_bytes())
            .collect::<Vec<_>>(),
    )
}

fn record(index: &Database, file: FileRecord, writer: &mut RowWriter) -> Result<()> {
    let FileRecord {
        path,
        stamp,
        ignored,
        ignorable,
        content,
    } = file;
    let bucket = bucket_of(&path);
    let mut select = index
        .db
        .prepare_cached("SELECT blob FROM files WHERE bucket = ? AND path = ?")?;
    let old: Option<Vec<u8>> = select
        .query_row(params![bucket, path], |row| row.get(0))
        .optional()?
        .flatten();
    let id = content.as_ref().map(|(id, _)| *id);
    let blob = id.as_ref().map(Oid::as_bytes);
    if old.as_deref() != blob {
        let created = if old.is_some() {
            writer.remove(&path)?
        } else {
            None
        };
        if let Some((_, rows)) = content {
            writer.insert(rows, created)?;
        }
    }
    let stamp = stamp.map(|stamp| stamp as i64);
    index.run(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
        params![bucket, path, stamp, blob, ignored, ignorable],
    )
}

/// Dates each committed memory that states no date. It gets the time that was recorded when its file was
/// adopted, or else the time of its first commit.
fn date_from_history(index: &Database, store: &Store, git: &Git) -> Result<()> {
    let undated = || {
        index.select("SELECT path FROM memories WHERE undated = 1", [], |row| {
            row.get::<_, String>(0)
        })
    };
    let Ok(Some(head)) = git.head() else {
        return Ok(());
    };
    if index.meta("dated_head")? == Some(head.to_string()) || undated()?.is_empty() {
        return Ok(());
    }
    index.write(|| {
        let earlier = adopted::times(store);
        for (path, Addition { time, delta, .. }) in
            history::first_committed(git, head, &undated()?)?
        {
            let time = delta
                .new
                .and_then(|blob| earlier.get(&adopted::key(&delta.path, blob.id)))
                .unwrap_or(&time);
            index.run(
                "UPDATE memories SET created = ?, undated = 0 WHERE path = ?",
                params![time.unix(), path],
            )?;
        }
        index.set_meta("dated_head", head.to_string())
    })
}

/// Reads and parses on other threads while this one takes the results.
fn read_all(
    store: &Store,
    files: &[Found],
    mut take: impl FnMut(FileRecord) -> Result<()>,
) -> Result<()> {
    if files.len() <= FILES_PER_BATCH {
        let terms = &mut Terms::default();
        return files
            .iter()
            .try_for_each(|file| take(read(store, file, terms)));
    }
    let threads = process::cores().min(4);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(threads * 2);
        for first in 0..threads {
            let sender = sender.clone();
            scope.spawn(move || {
                let terms = &mut Terms::default();
                let mut batches = files.chunks(FILES_PER_BATCH).skip(first).step_by(threads);
                batches.try_for_each(|batch| {
                    sender
                        .send(
                            batch
                                .iter()
                                .map(|file| read(store, file, terms))
                                .collect::<Vec<_>>(),
                        )
                        .ok()
                })
            });
        }
        drop(sender);
        receiver.into_iter().flatten().try_for_each(take)
    })
}

fn read(store: &Store, found: &Found, terms: &mut Terms) -> FileRecord {
    let Found {
        path,
        stamp,
        ignored,
        matches_a_rule,
    } = found.clone();
    let mut file = FileRecord {
        ignorable: matches_a_rule && path::is_memory(&path),
        path,
        stamp: Some(stamp),
        ignored,
        content: None,
    };
    if !ignored && path::is_memory(&file.path) {
        match read_file(&store.root.join(&file.path), format::MAX_BYTES).transpose() {
            Some(bytes) => file.content = Some(rows_of_file(store, &file.path, bytes, terms)),
            None => file.stamp = None,
        }
    }
    file
}

fn rows_of_file(
    store: &Store,
    path: &str,
    bytes: std::io::Result<Vec<u8>>,
    terms: &mut Terms,
) -> (Oid, MemoryRows) {
    let (id, memory, bytes) = match bytes {
        Ok(bytes) if bytes.len() <= format::MAX_BYTES => {
            (blob_id(&bytes), Memory::parse(path, &bytes), bytes)
        }
        Ok(bytes) => (blob_id(&bytes), Memory::parse(path, &bytes), Vec::new()),
        Err(error) => (
            Oid::ZERO_SHA1,
            Memory::unreadable(path, &format!("the file cannot be read: {error}")),
            Vec::new(),
        ),
    };
    let modified = || {
        Some(chrono::DateTime::<chrono::Utc>::from(
            std::fs::metadata(store.root.join(path))
                .ok()?
                .modified()
                .ok()?,
        ))
    };
    let file_time = || modified().map_or(0, |time| time.timestamp());
    (id, MemoryRows::new(&memory, bytes, file_time, terms))
}
