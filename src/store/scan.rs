//! One parallel pass over the work tree, which takes the stat of every file and reads none.

use std::collections::HashMap;
use std::fs::{self, DirEntry, Metadata};
use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Store, disk};
use crate::memory::source::Source;

/// Files fall into buckets by path. A bucket's digest tells whether any file in it has changed.
pub const BUCKETS: usize = 256;
/// The stamp of a file so new that it could change again without its stat changing.
pub const UNSETTLED: u64 = 0;
const FILES_PER_TASK: usize = 256;
const MAX_THREADS: usize = 8;

#[derive(Default)]
pub struct Scan {
    pub digests: Vec<u64>,
    batches: Vec<Batch>,
    /// Paths that could not be looked at, each with the reason.
    pub skipped: Vec<(String, String)>,
}

struct Batch {
    folder: Arc<Folder>,
    /// One after another, which spares an allocation for each.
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
    /// Changes with the file's size, times and inode, and with the ignore rules above it.
    pub stamp: u64,
    pub ignored: bool,
}

#[derive(Default)]
struct Folder {
    /// Empty, or a path that ends in `/`.
    prefix: String,
    /// Outermost first.
    rules: Vec<Arc<Gitignore>>,
    rules_hash: u64,
}

enum Task {
    List(Folder),
    Stat(Arc<Folder>, Vec<DirEntry>),
}

/// A well-mixed hash. It may differ between builds, which the index checks for.
pub fn hash(value: impl Hash) -> u64 {
    let mixed = rustc_hash::FxBuildHasher.hash_one(value);
    (mixed ^ (mixed >> 29))
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        .rotate_left(31)
}

fn place(prefix: &str, name: &[u8]) -> u64 {
    hash((hash(prefix), name))
}

/// The folder's prefix, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn bucket_of(path: &str) -> u8 {
    let (prefix, name) = split(path);
    place(prefix, name.as_bytes()) as u8
}

impl Found {
    /// A path whose stat is not known, and which may not exist.
    pub fn unsettled(path: String) -> Self {
        Self {
            path,
            stamp: UNSETTLED,
            ignored: false,
        }
    }
}

impl Scan {
    /// The files of some buckets that `keep` chooses by path and stamp.
    pub fn files_in(
        &self,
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
                keep(&path, stamp).then(|| Found {
                    ignored: folder.ignores(&path, false),
                    path,
                    stamp,
                })
            },
        );
        found.collect()
    }
}

/// Tells of single paths what a scan would make of them.
pub struct Probe<'a> {
    store: &'a Store,
    /// By prefix. None for a folder that a scan does not enter.
    folders: HashMap<String, Option<Arc<Folder>>>,
}

impl<'a> Probe<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            folders: HashMap::new(),
        }
    }

    /// Whether a file at this path would be passed over.
    pub fn ignores(&mut self, path: &str) -> bool {
        self.folder_of(path)
            .is_none_or(|folder| folder.ignores(path, false))
    }

    /// None if a scan would not come across it.
    pub fn find(&mut self, path: &str) -> Option<Found> {
        let is_exact = |file: &Path| {
            // Where the disk ignores case, a file that was renamed still answers to its old name.
            cfg!(target_os = "linux") || file.canonicalize().is_ok_and(|real| real.ends_with(path))
        };
        let file = self.store.root.join(path);
        let is_there =
            fs::symlink_metadata(&file).is_ok_and(|metadata| metadata.is_file()) && is_exact(&file);
        let folder = is_there.then(|| self.folder_of(path))??;
        Some(Found {
            ignored: folder.ignores(path, false),
            ..Found::unsettled(path.into())
        })
    }

    fn folder_of(&mut self, path: &str) -> Option<Arc<Folder>> {
        let (prefix, _) = split(path);
        if !self.folders.contains_key(prefix) {
            let folder = match prefix.strip_suffix('/') {
                None => Some(Folder::root(self.store)),
                Some(name)
                    if self.store.root.join(name).is_symlink() || split(name).1 == ".git" =>
                {
                    None
                }
                Some(name) => self
                    .folder_of(name)
                    .and_then(|parent| parent.child(name.into())),
            };
            let entered = folder.and_then(|folder| folder.enter(self.store).ok());
            self.folders.insert(prefix.into(), entered.map(Arc::new));
        }
        self.folders[prefix].clone()
    }
}

impl Folder {
    fn root(store: &Store) -> Self {
        let mut root = Self::default();
        root.add_rules(&store.git_dir.join("info/exclude"));
        root
    }

    /// None if it is ignored.
    fn child(&self, path: String) -> Option<Self> {
        let (rules, rules_hash) = (self.rules.clone(), self.rules_hash);
        (!self.ignores(&path, true)).then(|| Self {
            prefix: path + "/",
            rules,
            rules_hash,
        })
    }

    /// Takes in the folder's own ignore rules. Fails with its prefix if it is another repository.
    fn enter(mut self, store: &Store) -> Result<Self, String> {
        let path = store.root.join(&self.prefix);
        if !self.prefix.is_empty() && path.join(".git").exists() {
            return Err(self.prefix);
        }
        if fs::symlink_metadata(path.join(".gitignore")).is_ok_and(|file| file.is_file()) {
            self.add_rules(&path.join(".gitignore"));
        }
        Ok(self)
    }

    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let verdicts = self
            .rules
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder));
        verdicts
            .into_iter()
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    /// A pattern that cannot be understood matches nothing, as in git.
    fn add_rules(&mut self, file: &Path) {
        let text = Source::decode(&fs::read(file).unwrap_or_default()).text;
        let mut rules = GitignoreBuilder::new(if self.prefix.is_empty() {
            "."
        } else {
            &self.prefix
        });
        text.lines()
            .for_each(|line| drop(rules.add_line(None, line)));
        self.rules.extend(
            rules
                .build()
                .ok()
                .filter(|rules| !rules.is_empty())
                .map(Arc::new),
        );
        self.rules_hash = hash((self.rules_hash, text));
    }
}

struct Walk<'a> {
    store: &'a Store,
    started: Duration,
    /// The tasks that wait, and how many are being worked on.
    queue: Mutex<(Vec<Task>, usize)>,
    changed: Condvar,
}

impl Store {
    pub fn scan(&self) -> Scan {
        let walk = Walk {
            store: self,
            started: SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap_or_default(),
            queue: Mutex::new((vec![Task::List(Folder::root(self))], 0)),
            changed: Condvar::new(),
        };
        let mut scan = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..crate::process::cores().min(MAX_THREADS))
                .map(|_| scope.spawn(|| walk.work()))
                .collect();
            let mut scan = walk.work();
            for part in helpers.into_iter().map(crate::process::joined) {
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
        let folder = match folder.enter(self.store) {
            Ok(folder) => folder,
            Err(prefix) => {
                return found
                    .skipped
                    .push((prefix, "it is a git repository of its own".into()));
            }
        };
        let entries = match fs::read_dir(self.store.root.join(&folder.prefix)) {
            Ok(entries) => entries,
            Err(error) if disk::is_absent(&error) => return,
            Err(error) => return found.skipped.push((folder.prefix, error.to_string())),
        };
        let folder = Arc::new(folder);
        let mut files = Vec::with_capacity(FILES_PER_TASK);
        for entry in entries.flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_file() => files.push(entry),
                Ok(kind) if kind.is_dir() && entry.file_name() != ".git" => {
                    let path = format!("{}{}", folder.prefix, entry.file_name().to_string_lossy());
                    if entry.file_name().to_str().is_none() {
                        found.skipped.push((path, "its name is not UTF-8".into()));
                    } else if let Some(child) = folder.child(path) {
                        self.push(Task::List(child));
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
            let name = entry.file_name();
            let mut skip = |why| {
                found
                    .skipped
                    .push((format!("{}{}", folder.prefix, name.display()), why))
            };
            match (name.to_str(), entry.metadata()) {
                (None, _) => skip("its name is not UTF-8".into()),
                (Some(name), Ok(metadata)) => {
                    let place = place(&folder.prefix, name.as_bytes());
                    let (changed, identity) = change_marks(&metadata);
                    let stamp =
                        hash((place, folder.rules_hash, changed, identity, metadata.len())) | 1;
                    names += name;
                    files.push(Seen {
                        name: names.len() - name.len()..names.len(),
                        stamp,
                        bucket: place as u8,
                        settled: self.is_settled(changed),
                    });
                }
                (_, Err(error)) if disk::is_absent(&error) => {}
                (_, Err(error)) => skip(error.to_string()),
            }
        }
        found.batches.push(Batch {
            folder,
            names,
            files,
        });
    }

    /// File times move in ticks: of the kernel's clock, or of two seconds on older file systems.
    fn is_settled(&self, changed: Duration) -> bool {
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 {
            2000
        } else {
            20
        });
        // A time far ahead comes from another machine's clock, and will not be met again soon.
        changed + tick < self.started || changed > self.started + Duration::from_secs(60)
    }
}

/// When the file last changed, and what else sets it apart.
#[cfg(unix)]
fn change_marks(m: &Metadata) -> (Duration, impl Hash) {
    use std::os::unix::fs::MetadataExt;
    (
        Duration::new(m.ctime().max(0) as u64, m.ctime_nsec() as u32),
        (m.mtime(), m.mtime_nsec(), m.ino()),
    )
}

#[cfg(not(unix))]
fn change_marks(m: &Metadata) -> (Duration, impl Hash) {
    let modified = m
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (modified.unwrap_or_default(), m.created().ok())
}
