//! Runs a read, or a write from lock to commit, in one store with the others in view.

use std::collections::HashSet;

use super::open::{self, Look, OpenStore};
use super::tx::Tx;
use super::view::{Snapshot, StoreView, Unavailable, View};
use crate::error::{ErrorKind, Result};
use crate::store::Allow;
use crate::store::commit::lock;
use crate::store::worktree::monitor;

/// The store that an operation works in, among the stores that it can see.
pub struct Target<'a> {
    stores: &'a mut [OpenStore],
    at: usize,
    unavailable: &'a [Unavailable],
    /// Whether the operation is limited to this store. The other stores then only serve to tell where a
    /// link leads, and what is private.
    is_alone: bool,
    look: Look,
}

impl OpenStore {
    /// This store as a target that sees no other.
    pub fn alone(&mut self) -> Target<'_> {
        Target::new(std::slice::from_mut(self), 0, &[], true, Look::Scan)
    }

    /// Reads this store alone, as its index has it now. Bring that up to date first.
    pub fn view<T>(&self, read: impl FnOnce(&StoreView) -> Result<T>) -> Result<T> {
        read(
            &Snapshot::of(std::slice::from_ref(self), 0, &[], true)?
                .view()
                .first(),
        )
    }
}

impl<'a> Target<'a> {
    pub(super) fn new(
        stores: &'a mut [OpenStore],
        at: usize,
        unavailable: &'a [Unavailable],
        is_alone: bool,
        look: Look,
    ) -> Self {
        Self {
            stores,
            at,
            unavailable,
            is_alone,
            look,
        }
    }

    pub fn store(&mut self) -> &mut OpenStore {
        &mut self.stores[self.at]
    }

    pub fn others(&self) -> impl Iterator<Item = &OpenStore> {
        self.stores[..self.at]
            .iter()
            .chain(&self.stores[self.at + 1..])
    }

    /// Reads the stores as they are now, hand edits included. It never waits for a writer.
    pub fn read<T>(&mut self, mut read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        let open = self.store();
        if open.has_erasure_to_finish()
            && let Ok(Some(lock)) = lock::try_take(open.store())
        {
            // If this fails, the next writer says why.
            let _ = open.finish_erasure(&lock);
        }
        let Self {
            at,
            unavailable,
            is_alone,
            ..
        } = *self;
        open::read_index(self.stores, at, self.look, |stores| {
            read(&Snapshot::of(stores, at, unavailable, is_alone)?.view())
        })
    }

    /// Runs a change without writing or committing it.
    pub fn dry_run<T>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let open = self.store();
        let git = open.exists().then(|| open.store().git().ok()).flatten();
        self.read(|view| Ok(Tx::run(view, git.as_ref(), allow, &mut change)?.0))
    }

    /// Makes one commit of all that `change` does, or changes nothing. Then `present` sees the
    /// result.
    pub fn write<T, R>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
        mut present: impl FnMut(&View, &T) -> Result<R>,
    ) -> Result<R> {
        if !self.store().exists() {
            // A write that is going to be refused should leave no store behind.
            self.dry_run(allow, &mut change)?;
            self.store().notices.take();
            self.store().create_default_store()?;
        }
        let writer = match self.store().writer() {
            // An error in locking this store must not block a change to another store, so a dry run finds
            // out where the change belongs.
            Err(blocked) if self.stores.len() > 1 => {
                let tried = self.dry_run(allow, change).err();
                let elsewhere = tried.filter(|error| error.kind == ErrorKind::Elsewhere);
                return Err(elsewhere.unwrap_or(blocked));
            }
            writer => writer?,
        };
        let Self {
            at,
            unavailable,
            is_alone,
            ..
        } = *self;
        let mut made = None;
        let mut attempt = |stores: &[OpenStore]| {
            let (open, snapshot) = (&stores[at], || {
                Snapshot::of(stores, at, unavailable, is_alone)
            });
            // If the index fails after the commit, only the presenting is done again.
            let value = match &made {
                Some(value) => value,
                None => {
                    let (value, changes, message) =
                        Tx::run(&snapshot()?.view(), Some(&writer.git), allow, &mut change)?;
                    // `allow` covers this write's own text, not hand edits that happen to be
                    // uncommitted.
                    let hand = open.commit_hand_edits(&writer, Allow::default(), None)?;
                    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
                    if !changes.is_empty() {
                        open.commit_with_reads(&writer, changes, &message, allow)?;
                    }
                    let value = &*made.insert(value);
                    let written: HashSet<_> = paths.iter().collect();
                    let untouched = hand
                        .edits
                        .iter()
                        .filter(|edit| !written.contains(&edit.path));
                    open.mention_held_back(untouched);
                    open.reindex(&writer, paths)?;
                    value
                }
            };
            present(&snapshot()?.view(), value)
        };
        match open::with_fresh_index(self.stores, at, self.look, &mut attempt) {
            // The file may hold an edit that the watcher has missed.
            Err(error)
                if error.kind == ErrorKind::Interfered && monitor::may_answer(&writer.store) =>
            {
                open::with_fresh_index(self.stores, at, Look::Scan, attempt)
            }
            done => done,
        }
    }
}
