//! The guard that every change passes before a file is touched or a commit is made.
//!
//! `admit` alone decides what may enter a commit, and `overwrite` alone decides whether a file's
//! bytes may be replaced. A [`Writer`](super::transaction::Writer) asks both about each change, and
//! operations ask earlier so that a refusal changes nothing.

mod admit;
mod git_hooks;
mod overwrite;

use std::cell::RefCell;
use std::collections::HashSet;

pub use self::admit::{Edit, Objection, is_mass_deletion};
pub use self::git_hooks::HookPaths;
use crate::error::{ErrorKind, Result};
use crate::store::Store;
use crate::store::git::{Blob, Git, Oid, Snapshot};
use crate::store::worktree::membership::Membership;

/// What the user has allowed for one command.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allow {
    pub secret: bool,
    pub mass_delete: bool,
}

#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: String,
    /// The hash of what the file held when it was read. The change fails if it holds anything else.
    pub on_disk: Option<Oid>,
    /// None deletes the file.
    pub content: Option<Vec<u8>>,
    /// None keeps the mode that it has.
    pub mode: Option<u32>,
    pub origin: Origin,
}

/// Where a change's content comes from.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    /// A command or a hand edit made it.
    #[default]
    New,
    /// It is the file at this other path, perhaps with changes.
    Moved(String),
    /// It is what the user made of the file's present text, and so may replace text that is in no commit.
    Reworked,
    /// It stands in a commit, or was merged from several.
    History,
}

impl FileChange {
    pub fn new(path: &str, on_disk: Option<Oid>, content: Option<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            on_disk,
            content,
            mode: None,
            origin: Origin::New,
        }
    }

    /// Where the file was before the change.
    pub fn source(&self) -> &str {
        match &self.origin {
            Origin::Moved(from) => from,
            _ => &self.path,
        }
    }
}

pub struct Guard<'a> {
    store: &'a Store,
    pub git: &'a Git,
    /// The files whose bytes are safe in git, which is almost always HEAD.
    saved: RefCell<Snapshot<'a>>,
    pub members: Membership,
    pub allow: Allow,
}

impl<'a> Guard<'a> {
    pub fn new(store: &'a Store, git: &'a Git, allow: Allow) -> Result<Self> {
        Self::against(store, git, git.head()?, allow)
    }

    /// For a work tree whose files are safe in another commit or tree than HEAD.
    pub fn against(
        store: &'a Store,
        git: &'a Git,
        saved: Option<Oid>,
        allow: Allow,
    ) -> Result<Self> {
        Ok(Self {
            store,
            git,
            saved: RefCell::new(git.snapshot(saved)?),
            members: Membership::new(store, Some(git)),
            allow,
        })
    }

    pub fn committed(&self, path: &str) -> Result<Option<Blob>> {
        self.saved.borrow_mut().get(path)
    }

    /// Fails unless all of these may be made together.
    pub fn check(&self, changes: &[FileChange]) -> Result<()> {
        let removed = changes.iter().filter(|change| change.content.is_none());
        let removed: HashSet<_> = removed.map(|change| change.path.as_str()).collect();
        let from_history = changes
            .iter()
            .filter(|change| change.origin == Origin::History);
        let hooks = from_history.clone().next().map(|_| HookPaths::of(self.git));
        let mut passing = Ok(());
        for change in changes {
            let admitted = match hooks.as_ref().filter(|_| change.origin == Origin::History) {
                Some(hooks) => self.admit_from_history(change, hooks),
                None => self.admit_new(change),
            };
            match admitted.and_then(|()| self.check_overwrite(change, &removed)) {
                // A hand edit that only waits for its commit must not hide a lasting obstacle.
                Err(error) if error.kind == ErrorKind::Interfered => passing = Err(error),
                checked => checked?,
            }
        }
        passing
    }
}
