//! One parallel pass over the work tree, which takes the stat of every file and reads none.

use std::fs::{self, DirEntry};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::membership::{Exclusion, Folder, Membership};
use crate::format::hash::hash;
use crate::platform::{self, process};
use crate::store::disk;
use crate::store::layout::Store;

/// The number of buckets into which files are hashed by path. A bucket's digest tells whether any file in it
/// has changed.
pub const BUCKETS: usize = 256;
/// The stamp of a file so new that it could change again without its stat changing.
pub const UNSETTLED: u64 = 0;
const FILES_PER_TASK: usize = 256;
const MAX_THREADS: usize = 8;
const NOT_UTF8: &str = "its name is not UTF-8";
pub const NOT_DOWNLOADED: &str = "it is not downloaded; have your cloud drive download it";

#[derive(Default)]
pub struct Scan {
    pub digests: Vec<u64>,
    batches: Vec<Batch>,
    /// Paths that could not be looked at, each with the reason.
    pub skipped: Vec<(String, String)>,
}

struct Batch {
    folder: Arc<Folder>,
    /// All the names in one string, which saves an allocation for each.
    names: String,
    files: Vec<Seen>,
}

struct Seen {
    name: std::ops::Range<usize>,
    stamp: u64,
    bucket: u8,
    settled: bool,
}

#[derive(Clone)]
pub struct Found {
    pub path: String,
    /// A hash that changes with the file's size, times and inode, and with the ignore rules above it.
    pub stamp: u64,
    /// Whether an ignore rule matches the file, so that it belongs to the store only while git tracks it.
    pub matches_a_rule: bool,
    pub ignored: bool,
}

enum Task {
    List(Folder),
    Stat(Arc<Folder>, Vec<DirEntry>),
}

fn place(prefix: &str, name: &[u8]) -> u64 {
    hash((hash(prefix), name))
}

/// Splits a path into its folder's prefix and its file name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn bucket_of(path: &str) -> u8 {
    let (prefix, name) = split(path);
    place(prefix, name.as_bytes()) as u8
}

impl Found {
    /// The entry that a scan would give for one path, with an unsettled stamp. None if a scan would not come
    /// across the path.
    pub fn at(store: &Store, members: &Membership, path: &str) -> Option<Self> {
        let excluded =
            disk::is_file_named(&store.root, path).then(|| members.excludes_new(path))?;
        matches!(excluded, None | Some(Exclusion::Ignored)).then(|| Self {
            path: path.into(),
            stamp: UNSETTLED,
            matches_a_rule: members.matches_a_rule(path),
            ignored: excluded.is_some(),
        })
    }
}

impl Scan {
    /// The files that are in the buckets which `buckets` selects, and that `keep` accepts by path and stamp.
    pub fn files_in(
        &self,
        members: &Membership,
        buckets: impl Fn(u8) -> bool,
        mut keep: impl FnMut(&str, u64) -> bool,
    ) -> Vec<Found> {
        let seen = self
            .batches
            .iter()
            .flat_map(|batch| batch.files.iter().map(move |file| (batch, file)));
        let found = seen.filter(|(_, file)| buckets(file.bucket)).filter_map(
            |(Batch { folder, names, .. }, file)| {
                let path = [&folder.prefix, &names[file.name.clone()]].concat();
                let stamp = if file.settled { file.stamp } else { UNSETTLED };
                let matches_a_rule = keep(&path, stamp).then(|| folder.matches(&path, false))?;
                Some(Found {
                    ignored: matches_a_rule && !members.is_tracked(&path),
                    matches_a_rule,
                    path,
                    stamp,
                })
            },
        );
        found.collect()
    }
}

struct Walk<'a> {
    store: &'a Store,
    members: &'a Membership,
    started: Duration,
    /// The tasks that wait, and how many are being worked on.
    queue: Mutex<(Vec<Task>, usize)>,
    changed: Condvar,
}

pub fn run(store: &Store, members: &Membership) -> Scan {
    let walk = Walk {
        store,
        members,
        started: platform::since_epoch(Ok(SystemTime::now())),
        queue: Mutex::new((vec![Task::List(members.root())], 0)),
        changed: Condvar::new(),
    };
    let mut scan = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..process::cores().min(MAX_THREADS))
            .map(|_| scope.spawn(|| walk.work()))
            .collect();
        let mut scan = walk.work();
        for part in helpers.into_iter().map(process::joined) {
            scan.batches.extend(part.batches);
            scan.skipped.extend(part.skipped);
        }
        scan
    });
    scan.digests = vec![0; BUCKETS];
    for file in scan.batches.iter().flat_map(|batch| &batch.files) {
        let digest = &mut scan.digests[usize::from(file.bucket)];
        *digest = digest.wrapping_add(file.stamp);
    }
    scan
}

impl Walk<'_> {
    fn work(&self) -> Scan {
        let mut found = Scan::default();
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(task) = queue.0.pop() {
                queue.1 += 1;
                drop(queue);
                match task {
                    Task::List(folder) => self.list(folder, &mut found),
                    Task::Stat(folder, entries) => self.stat(folder, entries, &mut found),
                }
                queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
                queue.1 -= 1;
            } else if queue.1 == 0 {
                self.changed.notify_all();
                return found;
            } else {
                queue = self
                    .changed
                    .wait(queue)
                    .unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn push(&self, task: Task) {
        self.queue
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .push(task);
        self.changed.notify_one();
    }

    fn list(&self, folder: Folder, found: &mut Scan) {
        let folder = match self.members.enter(folder) {
            Ok(folder) => folder,
            Err(prefix) => {
                return found
                    .skipped
                    .push((prefix, "it is a git repository of its own".into()));
            }
        };
        let entries = match fs::read_dir(self.store.root.join(&folder.prefix)) {
            Ok(entries) => entries,
            Err(error) if platform::is_absent(&error) => return,
            Err(error) => return found.skipped.push((folder.prefix, error.to_string())),
        };
        let folder = Arc::new(folder);
        let mut files = Vec::with_capacity(FILES_PER_TASK);
        for entry in entries.flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_file() => files.push(entry),
                Ok(kind) if kind.is_dir() && entry.file_name() != ".git" => {
                    let path = format!(
                        "{}{}",
                        folder.prefix,
                        platform::entry_name(&entry).display()
                    );
                    let child = folder.child(path.clone());
                    match (self.members.reaches(&child), entry.file_name().to_str()) {
                        (false, _) => {}
                        (true, None) => found.skipped.push((path, NOT_UTF8.into())),
                        (true, Some(_)) => self.push(Task::List(child)),
                    }
                }
                _ => {}
            }
            if files.len() == FILES_PER_TASK {
                let full = std::mem::replace(&mut files, Vec::with_capacity(FILES_PER_TASK));
                self.push(Task::Stat(folder.clone(), full));
            }
        }
        self.stat(folder, files, found);
    }

    fn stat(&self, folder: Arc<Folder>, entries: Vec<DirEntry>, found: &mut Scan) {
        let mut files = Vec::with_capacity(entries.len());
        let mut names = String::with_capacity(entries.len() * 64);
        for entry in entries {
            let name = platform::entry_name(&entry);
            let mut skip = |why| {
                found
                    .skipped
                    .push((format!("{}{}", folder.prefix, name.display()), why))
            };
            match (name.to_str(), entry.metadata()) {
                (None, _) => skip(NOT_UTF8.into()),
                (Some(name), Ok(metadata)) => {
                    if let Some(missing) = Membership::placeholder_for(name) {
                        found
                            .skipped
                            .push((format!("{}{missing}", folder.prefix), NOT_DOWNLOADED.into()));
                    }
                    let place = place(&folder.prefix, name.as_bytes());
                    let stat = platform::stat(&metadata);
                    let stamp = hash((place, folder.rules_hash, &stat)) | 1;
                    names += name;
                    files.push(Seen {
                        name: names.len() - name.len()..names.len(),
                        stamp,
                        bucket: place as u8,
                        settled: self.is_settled(stat.changed),
                    });
                }
                (_, Err(error)) if platform::is_absent(&error) => {}
                (_, Err(error)) => skip(error.to_string()),
            }
        }
        found.batches.push(Batch {
            folder,
            names,
            files,
        });
    }

    /// Whether a file last changed long enough before the scan that another edit would change its time. File
    /// times move in ticks: of the kernel's clock, or of two seconds on older file systems.
    fn is_settled(&self, changed: Duration) -> bool {
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 {
            2000
        } else {
            20
        });
        // A time far in the future comes from another machine's clock, so an edit here will not get the same
        // time soon.
        changed + tick < self.started || changed > self.started + Duration::from_secs(60)
    }
}
