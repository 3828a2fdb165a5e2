//! The guard that every change passes before a file is touched or a commit is made.
//!
//! `admit` alone decides what may enter a commit, and `overwrite` alone decides whether a file's
//! bytes may be replaced. A [`Writer`](super::transaction::Writer) asks both about each change, and
//! operations ask earlier so that a refusal changes nothing.

mod admit;
mod change;
mod context;
mod git_hooks;
mod overwrite;

use std::collections::HashSet;

pub use self::admit::{
    Edit, MAX_ATTACHMENT_BYTES, Objection, exposed_text, is_mass_deletion, searchable,
};
pub use self::change::{Allow, FileChange, Origin};
pub use self::context::Guard;
pub use self::git_hooks::HookPaths;
use crate::error::{ErrorKind, Result};

impl Guard<'_> {
    /// Fails unless all of these changes may be made together.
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
                None if change.origin == Origin::Erased => Ok(()),
                None => self.admit_new(change),
            };
            match admitted.and_then(|()| self.check_overwrite(change, &removed)) {
                // An error that a retry would cure must not hide one that it would not.
                Err(error) if error.kind == ErrorKind::Interfered => passing = Err(error),
                checked => checked?,
            }
        }
        passing
    }
}
