//! The files that memrepo keeps on this machine, in `.git/memrepo`. They are never committed.
//!
//! Each one is declared here with its [`Class`], and there is no other way to name one. So `erase`
//! knows what to do with every file, including those that are added later.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::disk;
use crate::error::Result;

/// What is lost if a state file is deleted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    /// Losing such a file costs only time, some counts, or a notice that is then given twice. `erase` deletes
    /// these files.
    Cache,
    /// Such a file holds the user's words, or slugs made from them. `erase` rewrites these files as it does
    /// memories.
    Text,
    /// Such a file decides how memrepo acts. It holds the user's words only while a write or an erasure is
    /// under way. `erase` changes just the commit ids in these files.
    Control,
    /// Losing such a file costs nothing once no process runs. `erase` leaves these files alone.
    Lock,
}

macro_rules! state_files {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $file:literal, $class:ident;)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub enum $name {
            $($(#[$about])* $variant,)*
        }

        impl $name {
            const ALL: &[(&str, Class)] = &[$(($file, Class::$class),)*];

            pub fn file_name(self) -> &'static str {
                Self::ALL[self as usize].0
            }
        }
    };
}

state_files! {
    /// A file or folder that belongs to one clone of one store.
    StateFile {
        Index = "index.db", Cache;
        /// Which commits changed each path.
        PathLog = "paths.db", Cache;
        Vectors = "vectors", Cache;
        /// An empty file for each commit in which `undo` found nothing left to undo.
        NothingToUndo = "spent", Cache;
        /// The last commit that was searched for an agent's changes to rules.
        RulesChecked = "review-notice-head", Cache;
        /// Why the last sync failed.
        SyncFailure = "sync-failure", Cache;
        /// Why the last commit or transfer failed, for `doctor`.
        Failures = "troubles", Cache;

        /// Text that a refused write or an open editor would otherwise lose.
        Drafts = "drafts", Text;
        /// Agents' memory files that `memory purge` took away.
        Trash = "trash", Text;
        /// Imported files as they were, which the next import merges against.
        ImportBases = "imports", Text;
        /// Writes that recovery could neither finish nor take back.
        Unrecovered = "unrecovered", Text;
        /// What a sync did that the user has not been told of yet.
        News = "proposal-news", Text;
        /// Last-read dates that are in no commit yet.
        Reads = "reads", Text;
        /// The last-read dates that are being committed, set aside while reads go on.
        ReadsFlushing = "reads-flushing", Text;
        /// When a hook last gave each memory to an agent.
        Given = "given", Text;
        /// When, and from which folders, agents' memory files were last imported.
        LooseImport = "loose.json", Text;

        CloneId = "clone-id", Control;
        /// The location and metadata of the clone id's file, by which a copy of the store is recognised.
        CloneFingerprint = "clone-id-fingerprint", Control;
        /// Marks the clone as shared, and says whether its changes go up for review.
        Sharing = "sharing", Control;
        /// A project store's token, which shows that this very clone of the code is the one that the user
        /// trusted.
        TrustToken = "trust", Control;
        Proposal = "proposal", Control;
        /// The commits that the remote's branch was at before its history was rewritten.
        FormerTips = "former-tips", Control;
        ReadsFlushedAt = "reads-flushed", Control;
        /// The write that is under way.
        Journal = "journal", Control;
        /// The files that the write under way swaps in and out.
        JournalSlots = "slots", Control;
        /// The last commit that this clone has followed on the remote's branch that announces erasures.
        FollowedErasure = "followed-erasure", Control;
        /// The erasure that is under way.
        Erasing = "erasing", Control;

        WriteLock = "lock", Lock;
        SyncLock = "sync-turn", Lock;
        NewsLock = "news-lock", Lock;
        /// The lock held by an automatic sync that waits for more writes.
        SyncWaiting = "sync-waiting", Lock;
        /// A hard link to each of git's lock files that we hold.
        GitLocks = "git-locks", Lock;
        /// The list of git's lock files that existed before the fetch or push that is under way.
        Transfer = "transfer", Lock;
        /// The watcher's lock, socket address and marker files.
        Watch = "watch", Lock;
    }
}

state_files! {
    /// A file or folder that belongs to the user, and may be about any of their stores. It lies
    /// beside the state of their own store, whichever store a command runs in.
    UserFile {
        /// For each session of an agent: which memories it was given, and what it has done.
        AgentSessions = "sessions", Cache;
        /// What is known of each code repository.
        CodeFacts = "code", Cache;
        /// For each day: what the hooks gave agents, and which memories were opened.
        Usage = "usage", Cache;
        /// The reminders that were last listed, in the order of their numbers.
        DueNow = "due-now", Cache;
        /// What the user was last told of memories that wait for review.
        ReviewNotice = "review-notice", Cache;
        /// The store that the user's last change was made in, unless that is their own. It is
        /// empty after a share, which changes two stores.
        LastChange = "last-change", Control;
        /// The lock held by the one server that embeds memories while it is idle.
        EmbeddingLock = "embedding.lock", Lock;
    }
}

/// The place of a state file, which need not exist.
pub struct State(PathBuf);

impl State {
    pub(super) fn new(folder: &Path, name: &str) -> Self {
        Self(folder.join(name))
    }

    /// Every state file of a class that a state folder may hold.
    pub(super) fn all_of(folder: &Path, class: Class) -> impl Iterator<Item = Self> + use<> {
        let folder = folder.to_owned();
        let declared = StateFile::ALL.iter().chain(UserFile::ALL);
        let wanted = declared.filter(move |(_, found)| *found == class);
        wanted.map(move |(name, _)| Self::new(&folder, name))
    }

    /// A file inside this folder. It has the folder's class.
    pub fn child(&self, name: impl AsRef<Path>) -> Self {
        Self(self.0.join(name))
    }

    /// Creates the file's folder and returns the file's path, so that a lock or a database can be opened
    /// there.
    pub fn prepare(&self) -> Result<PathBuf> {
        disk::create_parent(&self.0).map(|()| self.0.clone())
    }

    /// The file's text. None if the file is missing or cannot be read.
    pub fn text(&self) -> Option<String> {
        fs::read_to_string(&self.0).ok()
    }

    /// The file parsed as JSON. None if the file is missing or damaged.
    pub fn json<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.text()?).ok()
    }

    /// Writes the file atomically, so that readers see the old content or the new, and never a part.
    pub fn write(&self, content: impl AsRef<[u8]>) -> Result<()> {
        disk::write_atomically(&self.0, content.as_ref())
    }

    pub fn write_json(&self, value: &impl Serialize) -> Result<()> {
        self.write(serde_json::json!(value).to_string())
    }

    /// Deletes the file or folder, if it is there and can be deleted.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}

impl Deref for State {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for State {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_state_files_share_a_name() {
        let declared = || StateFile::ALL.iter().chain(UserFile::ALL);
        let names: std::collections::HashSet<_> = declared().map(|(name, _)| name).collect();
        assert_eq!(names.len(), declared().count());
    }
}
