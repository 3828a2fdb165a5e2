//! Removes what a clone still holds of its old history, once its branch has moved. Each step can be
//! done again, so a command that finds this unfinished starts over.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{AtPath, Result};
use crate::format::path;
use crate::ops::erase::rules::eraser::{Eraser, is_binary};
use crate::ops::erase::rules::erasure::Erasure;
use crate::platform;
use crate::store::Store;
use crate::store::commit::git_lock::GitLock;
use crate::store::commit::lock::Lock;
use crate::store::disk;
use crate::store::git::raw::Objects;
use crate::store::git::{DURABLY, Git, IndexFile, NO_HOOKS};
use crate::store::{Class, StateFile};

pub const STASH_LOG: &str = "logs/refs/stash";
/// What git keeps in its folder that names old commits, or quotes their messages and files.
const LEFT_BY_GIT: [&str; 11] = [
    "ORIG_HEAD",
    "FETCH_HEAD",
    "AUTO_MERGE",
    "REBASE_HEAD",
    "COMMIT_EDITMSG",
    "MERGE_MSG",
    "SQUASH_MSG",
    "rr-cache",
    "lost-found",
    "objects/info/commit-graph",
    "objects/info/commit-graphs",
];
const GC_WAIT: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub erasures: Vec<Erasure>,
    /// The erasure has happened if the branch holds this commit.
    pub head: String,
    /// The other references to move, and the old and the new id of each tip.
    pub references: Vec<String>,
    pub ids: Vec<[String; 2]>,
}

impl Pending {
    pub fn save(&self, store: &Store) -> Result<()> {
        let file = store.state(StateFile::Erasing);
        file.write_json(self)?;
        platform::flush(file.ancestors().take(2).map(PathBuf::from).collect())
    }

    fn discard(store: &Store) {
        store.state(StateFile::Erasing).remove();
    }

    /// None if no erasure is under way, or one stopped before its commit point.
    fn committed(store: &Store, git: &Git) -> Result<Option<Self>> {
        let pending = store.state(StateFile::Erasing).json::<Self>();
        let head = git.head()?;
        Ok(pending.filter(|pending| {
            head.zip(pending.head.parse().ok())
                .is_some_and(|(head, new)| git.contains(head, new))
        }))
    }

    fn with_new_ids(&self, bytes: &[u8]) -> Vec<u8> {
        let Ok(text) = str::from_utf8(bytes) else {
            return bytes.into();
        };
        self.ids
            .iter()
            .fold(text.to_owned(), |text, [old, new]| text.replace(old, new))
            .into_bytes()
    }
}

/// Returns a warning if git still has the old commits.
pub fn finish(store: &Store, _: &Lock, empty_index: impl FnOnce()) -> Result<Option<String>> {
    let git = store.git()?;
    let Some(pending) = Pending::committed(store, &git)? else {
        Pending::discard(store);
        return Ok(None);
    };
    let eraser = Eraser::new(pending.erasures.clone())?;
    for name in &pending.references {
        let now = git.reference(name)?.map(|id| id.to_string());
        if let Some([_, new]) = pending
            .ids
            .iter()
            .find(|[old, _]| Some(old) == now.as_ref())
        {
            GitLock::take(store, name)?.replace(format!("{new}\n").as_bytes())?;
        }
    }
    unstage(store, &git, &eraser)?;
    store.fault.at("erase-references")?;
    // Other processes may have the index open, so it is emptied in place.
    empty_index();
    let index = store.state(StateFile::Index);
    let caches = store
        .state_of_class(Class::Cache)
        .filter(|cache| **cache != *index);
    caches.for_each(|cache| cache.remove());
    let stashes = store.git_dir.join(STASH_LOG);
    let texts = state_files(store, Class::Text).chain(fs::read(&stashes).map(|log| (stashes, log)));
    for (file, bytes) in texts {
        let new = pending.with_new_ids(&eraser.copy(&bytes).unwrap_or_else(|| bytes.clone()));
        if new != bytes {
            disk::write_atomically(&file, &new)?;
        }
    }
    for (file, bytes) in state_files(store, Class::Control) {
        let new = pending.with_new_ids(&bytes);
        if new != bytes && file != *store.state(StateFile::Erasing) {
            disk::write_atomically(&file, &new)?;
        }
    }
    // An open handle would keep Windows from deleting the old packs.
    drop(git);
    // A full disk, say, must not block every later write.
    let failure = remove_objects(store).err().map(|error| error.message);
    store.fault.at("erase-objects")?;
    fs::remove_file(store.state(StateFile::Erasing)).at(&store.state(StateFile::Erasing))?;
    let git = store.git()?;
    let is_left = pending
        .ids
        .iter()
        .any(|[old, _]| old.parse().is_ok_and(|old| git.has_commit(old)));
    let why = failure.or(is_left.then(|| "perhaps a pack has a .keep file".into()));
    Ok(why.map(|why| format!("git still holds the old history ({why}); run `git gc --prune=now` in the store, or clone it afresh")))
}

/// Git keeps a version that was staged, and then edited further. Its other words become a draft.
fn unstage(store: &Store, git: &Git, eraser: &Eraser) -> Result<()> {
    let Some(head) = git.head()? else {
        return Ok(());
    };
    let listed =
        git.system()
            .run(&["diff-index", "--cached", "--no-renames", "-z", "HEAD", "--"])?;
    let (fields, objects, mut paths) = (
        listed.split(|byte| *byte == 0).collect::<Vec<_>>(),
        Objects::of(git)?,
        Vec::new(),
    );
    for [change, file] in fields.as_chunks().0 {
        let id = String::from_utf8_lossy(change)
            .split(' ')
            .nth(3)
            .and_then(|id| id.parse().ok());
        let Some(blob) = id.and_then(|id| objects.read(id).ok()) else {
            continue;
        };
        let (file, new) = (path::from_bytes(file), eraser.content(blob.data()));
        if eraser.drops(&file, blob.id(), blob.data()).is_some() {
            paths.push(file);
        } else if new.is_some() || eraser.path(&file) != file {
            store.keep_draft(new.as_deref().unwrap_or(blob.data()))?;
            paths.push(file);
        }
    }
    if paths.is_empty() {
        return Ok(());
    }
    let lock = GitLock::take(store, "index")?;
    lock.replace(&IndexFile::read(git)?.updated(git, head, paths.iter().map(String::as_str))?)
}

/// The state files of a class that hold text, with their content.
pub fn state_files(store: &Store, class: Class) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    let entries = store.state_of_class(class).flat_map(walkdir::WalkDir::new);
    entries.flatten().filter_map(|entry| {
        let bytes = fs::read(entry.path())
            .ok()
            .filter(|bytes| !is_binary(bytes))?;
        Some((entry.into_path(), bytes))
    })
}

fn remove_objects(store: &Store) -> Result<()> {
    let logs = walkdir::WalkDir::new(store.git_dir.join("logs"))
        .into_iter()
        .flatten();
    let logs =
        logs.filter(|entry| entry.file_type().is_file() && !entry.path().ends_with(STASH_LOG));
    for file in logs
        .map(walkdir::DirEntry::into_path)
        .chain(LEFT_BY_GIT.map(|name| store.git_dir.join(name)))
    {
        let _ = fs::remove_file(&file).or_else(|_| fs::remove_dir_all(&file));
    }
    let settings = [
        "-c",
        "gc.writeCommitGraph=false",
        "-c",
        "gc.bigPackThreshold=0",
        "-c",
        "gc.packRefs=false",
        "-c",
        "gc.reflogExpire=never",
        "-c",
        "gc.reflogExpireUnreachable=never",
    ];
    let gc = [
        &NO_HOOKS[..],
        &DURABLY,
        &settings,
        &["gc", "--quiet", "--prune=now"],
    ]
    .concat();
    let (system, started) = (store.git()?.system().env("LC_ALL", "C"), Instant::now());
    loop {
        match system.run(&gc) {
            // One that began earlier may be packing the old objects again.
            Err(error)
                if error.message.contains("already running") && started.elapsed() < GC_WAIT =>
            {
                std::thread::sleep(Duration::from_millis(100));
            }
            done => return done.map(drop),
        }
    }
}
