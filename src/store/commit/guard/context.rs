//! What the guard knows: the last commit, the ignore rules and what the user allowed.

use std::cell::RefCell;

use super::change::Allow;
use crate::error::Result;
use crate::store::git::{Blob, Git, Oid, Snapshot};
use crate::store::layout::Store;
use crate::store::private::PrivateSlugs;
use crate::store::worktree::membership::Membership;

pub struct Guard<'a> {
    pub store: &'a Store,
    pub git: &'a Git,
    /// The snapshot of the files whose bytes are saved in git. It is almost always HEAD.
    saved: RefCell<Snapshot<'a>>,
    pub members: Membership,
    pub allow: Allow,
    pub private_slugs: PrivateSlugs,
}

impl<'a> Guard<'a> {
    pub fn new(store: &'a Store, git: &'a Git, allow: Allow) -> Result<Self> {
        Self::against(store, git, git.head()?, allow)
    }

    /// A guard that compares the work tree with the commit or tree `saved` instead of with HEAD.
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
            private_slugs: PrivateSlugs::new(store.privacy_check.clone()),
        })
    }

    pub fn committed(&self, path: &str) -> Result<Option<Blob>> {
        self.saved.borrow_mut().get(path)
    }
}
