//! Removes what a clone still holds of its old history, once its branch has moved. Each step is safe to
//! repeat, so a command that finds the cleanup unfinished starts it over.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{lfs, state};
use crate::error::{AtPath, Result};
use crate::format::path;
use crate::ops::erase::rules::eraser::Eraser;
use crate::ops::erase::rules::erasure::Erasure;
use crate::platform;
use crate::store::Store;
use crate::store::commit::git_lock::GitLock;
use crate::store::commit::lock::Lock;
use crate::store::disk;
use crate::store::git::housekeeping::LEAVING_REFERENCES;
use crate::store::git::raw::Objects;
use crate::store::git::{DURABLY, Git, IndexFile, NO_HOOKS};
use crate::store::sync::proposal::Proposal;
use crate::store::{Class, StateFile};

pub const STASH_LOG: &str = "logs/refs/stash";
/// The files and folders in the git dir that name old commits, or quote their messages and files.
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

/// The content of the state file `erasing`: what is left to do after the commit point. It holds the erased
/// text itself, until the cleaning is done.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub erasures: Vec<Erasure>,
    /// The id of the rewritten head. The erasure has passed its commit point if the branch contains this
    /// commit.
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

    /// Loads the pending erasure. None if no erasure is under way, or if it stopped before its commit
    /// point.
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

/// Does the work that the state file `erasing` lists, and deletes that file. `own` is the user's own store,
/// if `store` is a different one. Returns a warning if git fails to drop the old history.
pub fn finish(store: &Store, own: Option<&Store>, _: &Lock) -> Result<Option<String>> {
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
    state::clean(store, &eraser, |text| pending.with_new_ids(text))?;
    own.map(|own| state::clean_for_user(own, &eraser))
        .transpose()?;
    let stashes = store.git_dir.join(STASH_LOG);
    if let Ok(log) = fs::read(&stashes) {
        // Each line is two ids, a name and a date, and after a tab the stash's message.
        let line = |line: &[u8]| {
            let (head, message) = line.split_at(
                line.iter()
                    .position(|byte| *byte == b'\t')
                    .unwrap_or(line.len()),
            );
            [
                pending.with_new_ids(head),
                eraser.copy(message).unwrap_or(message.into()),
            ]
            .concat()
        };
        disk::write_atomically(
            &stashes,
            &log.split_inclusive(|byte| *byte == b'\n')
                .flat_map(line)
                .collect::<Vec<_>>(),
        )?;
    }
    for (file, bytes) in state::files(store, Class::Control) {
        let new = pending.with_new_ids(&bytes);
        if new != bytes && file != *store.state(StateFile::Erasing) {
            disk::write_atomically(&file, &new)?;
        }
    }
    // An open handle would keep Windows from deleting the old packs.
    drop(git);
    // A failure here, such as a full disk, only becomes a warning, so that it does not block every later
    // write.
    let failure = remove_objects(store, "logs")
        .err()
        .map(|error| error.message);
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

/// Takes what is erased out of git's index, since `git gc` keeps staged versions. If only a text is erased,
/// the rest of the staged version is kept as a draft.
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
        let (file, new) = (path::from_bytes(file), eraser.everywhere(blob.data()));
        let was_at = |erasure: &Erasure| erasure.files.iter().any(|(path, _)| *path == file);
        if eraser.drops(&file, blob.id(), blob.data()).is_some()
            || (eraser.erasures().any(was_at) && store.read(&file)?.is_none())
        {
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

/// Has git delete all that no reference leads to, after emptying the reflogs in the folder `logs`.
pub fn remove_objects(store: &Store, logs: &str) -> Result<()> {
    // Temporary references protect the commits of a proposal from `git gc`. Its branch may be gone from the
    // remote, and the commits are still needed to work out the review's verdict.
    let git = store.git()?;
    let sent = Proposal::load(store)
        .commits()
        .into_iter()
        .filter(|id| git.has_commit(*id));
    let (keep, release): (String, String) = sent
        .enumerate()
        .map(|(at, id)| {
            (
                format!("update refs/memrepo/sent/{at} {id}\n"),
                format!("delete refs/memrepo/sent/{at}\n"),
            )
        })
        .unzip();
    let system = git.system();
    drop(git);
    let update = |lines: String| {
        system.feed(
            &[&NO_HOOKS[..], &["update-ref", "--stdin"]].concat(),
            lines.as_bytes(),
        )
    };
    update(keep)?;
    let collected = collect_garbage(store, logs);
    update(release).and(collected)
}

fn collect_garbage(store: &Store, logs: &str) -> Result<()> {
    let logs = walkdir::WalkDir::new(store.git_dir.join(logs))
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
    ];
    let gc = [
        &NO_HOOKS[..],
        &DURABLY,
        &settings,
        &LEAVING_REFERENCES,
        &["gc", "--quiet", "--prune=now"],
    ]
    .concat();
    let (system, started) = (store.git()?.system(), Instant::now());
    let is_packing = || store.git_dir.join("gc.pid").exists();
    loop {
        match system.run(&gc) {
            // A `git gc` that began earlier may be packing the old objects again.
            Err(_) if is_packing() && started.elapsed() < GC_WAIT => {
                std::thread::sleep(Duration::from_millis(100));
            }
            done => return done.and_then(|_| lfs::prune(&store.git()?)),
        }
    }
}
