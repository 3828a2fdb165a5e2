//! An open store.

use std::path::Path;

use super::change::Change;
use super::error::{Error, Result};
use super::memory::Memory;
use crate::code::CodeRepo;
use crate::error;
use crate::format::Kind;
use crate::ops::context::{self, HookOptions, Prompt, Seen};
use crate::ops::erase;
use crate::ops::read::{self, Query};
use crate::ops::sync;
use crate::store::{Allow, Network};
use crate::stores::{Selection, Settings, Stores, Tx, View};

/// A store of memories. Each call sees the files as they are then, hand edits included, and other
/// programs may use the store at the same time. The user's own memrepo settings are not read.
pub struct Store(Stores);

/// Which live memories to list or search. Given several kinds or several tags, a memory needs to match only
/// one of each.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Filter(Selection);

impl Filter {
    /// Creates a filter that matches every live memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Matches only the memories of this domain, or of the domain with this alias.
    pub fn domain(mut self, domain: &str) -> Self {
        self.0.domain = Some(domain.into());
        self
    }

    /// Adds a kind to those that the filter matches.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.0.kinds.push(kind);
        self
    }

    /// Adds a tag to those that the filter matches.
    pub fn tag(mut self, tag: &str) -> Self {
        self.0.tags.push(tag.into());
        self
    }
}

/// What a sync did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Synced {
    /// The paths of the files that the remote added, changed or deleted here.
    pub arrived: Vec<String>,
    /// How many files the sync added, changed or deleted on the remote.
    pub sent: usize,
    /// The slugs of memories, and the paths of other files, that keep two sides of a conflict.
    pub conflicts: Vec<String>,
}

impl Store {
    /// Makes a store in a folder, and commits any Markdown that is there. A folder that is a store
    /// already is opened, and any other git repository is refused.
    pub fn init(folder: impl AsRef<Path>) -> Result<Self> {
        let stores = Stores::init(folder.as_ref(), false, settings());
        stores.map(Self).map_err(Error)
    }

    /// Opens a store that exists.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let stores = Stores::open(folder.as_ref(), settings());
        stores.map(Self).map_err(Error)
    }

    /// The memory with this slug, alias, path or title.
    pub fn get(&mut self, reference: &str) -> Result<Memory> {
        self.read(|view| Ok(Memory::of(&view.get(reference)?.memory)))
    }

    /// Lists the memories that match the filter, newest first.
    pub fn list(&mut self, filter: &Filter) -> Result<Vec<Memory>> {
        self.read(|view| {
            let rows = view.list(&filter.0, None)?;
            rows.iter()
                .map(|row| Ok(Memory::of(&view.entry(row)?.memory)))
                .collect()
        })
    }

    /// Returns up to `limit` memories that match some words or a question, best first. They count as read,
    /// which keeps `memrepo purge` from deleting a note as stale.
    pub fn search(&mut self, query: &str, filter: &Filter, limit: usize) -> Result<Vec<Memory>> {
        let query = Query::new(query, filter.0.clone(), limit);
        let hits = self.read(|view| read::recall(view, &query))?;
        Ok(hits
            .iter()
            .map(|hit| Memory::of(&hit.entry.memory))
            .collect())
    }

    /// Makes one commit of all the steps. If any of them fails, nothing is changed. `steps` may be
    /// called again if the index turns out to need rebuilding.
    pub fn change<T>(&mut self, mut steps: impl FnMut(&mut Change) -> Result<T>) -> Result<T> {
        let mut result = None;
        let run = |tx: &mut Tx| {
            let mut change = Change { tx, failure: None };
            result = Some(steps(&mut change).map_err(|error| error.0)?);
            change.failure.map_or(Ok(()), Err)
        };
        self.0
            .write(Allow::default(), run, |_, ()| Ok(()))
            .map_err(Error)?;
        Ok(result.expect("a write that succeeds has run its steps"))
    }

    /// The text that the prompt hook would give an agent which works in `folder`. It may be empty.
    pub fn context(&mut self, prompt: &str, folder: impl AsRef<Path>) -> Result<String> {
        let (repo, seen) = (CodeRepo::at(folder.as_ref()), Seen::default());
        let prompt = Prompt {
            text: prompt,
            folder: folder.as_ref(),
            files: Vec::new(),
        };
        let options = HookOptions::default();
        self.read(|view| Ok(context::on_prompt(view, &prompt, &repo, &seen, options)?.text))
    }

    /// Commits hand edits, then fetches, merges and pushes. If `remote` is given, it becomes the store's
    /// remote for later syncs too. The sync runs the system's git, and never asks for a password.
    pub fn sync(&mut self, remote: Option<&str>) -> Result<Synced> {
        let done = sync::run(
            self.0.first_mut(),
            remote,
            &Network::default(),
            sync::Options::default(),
        );
        let done = done.map_err(Error)?;
        done.notes
            .into_iter()
            .for_each(|note| self.0.first().notice(note));
        Ok(Synced {
            arrived: done.arrived.into_iter().map(|file| file.path).collect(),
            sent: done.sent,
            conflicts: done.conflicts,
        })
    }

    /// Takes the messages for the user that have gathered since the last call, such as that a hand edit was
    /// not committed.
    pub fn take_notices(&mut self) -> Vec<String> {
        self.0.take_notices()
    }

    fn read<T>(&mut self, read: impl FnMut(&View) -> error::Result<T>) -> Result<T> {
        self.0.read(read).map_err(Error)
    }
}

fn settings() -> Settings {
    Settings {
        finish_erasure: Some(erase::finish_pending),
        ..Settings::default()
    }
}
