//! One open store with its index, which is brought up to date before each use.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::settings::{SHORT_TIMEOUT, Settings};
use crate::error::{ErrorKind, Result};
use crate::format::Instant;
use crate::index::{Database, Index, Part, Scanned, refresh, watched};
use crate::platform::process;
use crate::search::Embeddings;
use crate::store::commit::lock;
use crate::store::private::{IsPrivate, own_store_unreadable};
use crate::store::sync::settings;
use crate::store::worktree::monitor::{self, Monitor};
use crate::store::{OWN, PROJECT, Role, State, Store, UserFile};

/// How long a watcher has to answer before the store is scanned after all.
const WATCHER_TIMEOUT: Duration = Duration::from_millis(5);
const OWN_WATCHER_TIMEOUT: Duration = Duration::from_millis(100);
const WATCH_RETRY: Duration = Duration::from_secs(10);

/// How a store's changed files are found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    /// Ask a server's watcher if there is one. It misses an edit through a hard link or a memory
    /// map for up to a minute, so only plain reads and writes rely on it.
    AskWatcher,
    Scan,
}

pub struct OpenStore {
    store: Store,
    pub(super) settings: Arc<Settings>,
    pub(super) name: Arc<str>,
    index: Option<Database>,
    /// The file watcher, if this is the process that watches the store for all others.
    monitor: Option<Monitor>,
    watch_tried: Option<std::time::Instant>,
    /// Paths that the last scan could not look at, each with the reason.
    pub(super) skipped: Vec<(String, String)>,
    pub(super) notices: RefCell<Vec<String>>,
    embeddings: RefCell<Option<Embeddings>>,
}

impl OpenStore {
    pub fn new(mut store: Store, settings: Arc<Settings>) -> Self {
        store.fault = settings.fault.clone();
        store.limits.commit = settings.commit_limit.unwrap_or(store.limits.commit);
        if settings.never_wait {
            store.limits.git_lock = SHORT_TIMEOUT;
        }
        if let (Role::Shared { .. }, Some(own)) = (store.role, settings.own_store()) {
            let own = own.to_owned();
            let root = store.root.clone();
            store.privacy_check = Some(Arc::new(move || privacy_check(&own, &root)));
        }
        let name = match store.role {
            Role::Own => OWN,
            Role::Project => PROJECT,
            Role::Shared { .. } => "shared",
        };
        Self {
            name: name.into(),
            store,
            settings,
            index: None,
            monitor: None,
            watch_tried: None,
            skipped: Vec::new(),
            notices: RefCell::default(),
            embeddings: RefCell::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// What this user calls the store.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn exists(&self) -> bool {
        Store::exists_at(&self.store.root)
    }

    pub fn now(&self) -> Instant {
        self.settings
            .clock
            .unwrap_or_else(|| chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 0))
    }

    /// The model and the vectors that this process holds for the store.
    pub fn embeddings(&self) -> &RefCell<Option<Embeddings>> {
        &self.embeddings
    }

    /// A state file that belongs to the user. It is kept in the user's own store, or in this store if the
    /// user has none.
    pub fn user_state(&self, file: UserFile) -> State {
        let elsewhere = self.settings.own.as_ref().filter(|_| !self.store.is_own());
        let own = elsewhere.and_then(|root| Store::open(root).ok());
        own.as_ref().unwrap_or(&self.store).user_state(file)
    }

    /// Queues a message that the user should see although nothing failed.
    pub fn notice(&self, text: String) {
        self.notices.borrow_mut().push(text);
    }

    /// Shows the progress of a long step.
    pub fn report(&self, what: &str, done: usize, total: usize) {
        if let Some(report) = &self.settings.progress {
            report(what, done, total);
        }
    }

    /// Restores the git settings that plain `git pull` and `git push` need in this clone.
    pub fn complete_set_up(&self) {
        if let Some(program) = self.settings.program.as_ref().filter(|_| {
            self.exists() && self.store.role != Role::Project && self.store.config().is_ok()
        }) {
            settings::complete(&self.store, program);
        }
    }

    /// Starts watching the store for changes on behalf of a server, unless another server watches it
    /// already.
    pub(super) fn keep_watch(&mut self) {
        // After a failure to start watching, wait a while instead of retrying on every request.
        let is_due = self
            .watch_tried
            .is_none_or(|tried| tried.elapsed() > WATCH_RETRY);
        if self.settings.watch
            // A change of branch may replace a project's folder, which would end the watch.
            && self.store.role != Role::Project
            && is_due
            && self.exists()
            && !self.monitor.as_ref().is_some_and(Monitor::is_running)
        {
            self.monitor = Monitor::start(&self.store);
            self.watch_tried = Some(std::time::Instant::now());
        }
    }

    pub(super) fn has_index(&self) -> bool {
        self.index.is_some()
    }

    pub(super) fn database(&self) -> &Database {
        self.index
            .as_ref()
            .expect("the index is opened before any work is done")
    }

    /// The index of this store alone.
    pub(super) fn index(&self) -> Index<'_> {
        Index::of(vec![Part::new(0, self.name.clone(), self.database())])
    }

    pub fn close_index(&mut self) {
        self.index = None;
    }

    /// Empties the index, and the next read rebuilds it.
    pub(super) fn discard_index(&mut self) {
        self.close_index();
        if self.exists() {
            Database::discard(&self.store, self.settings.index_timeout());
        }
    }

    /// Brings the index up to date by a scan and runs `work`, which may be run again if the index is damaged.
    pub fn with_fresh_index<T>(&mut self, mut work: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        with_fresh_index(std::slice::from_mut(self), 0, Look::Scan, |stores| {
            work(&stores[0])
        })
    }

    fn refresh(&mut self, look: Look) -> Result<()> {
        if !self.exists() {
            self.index = Some(Database::in_memory(&self.store, false)?);
            return Ok(());
        }
        self.store.config()?;
        self.keep_watch();
        let (known, store, timeout) = (
            self.index.take().filter(Database::is_in_place),
            &self.store,
            self.settings.index_timeout(),
        );
        let progress = |what: &str, done, total| self.report(what, done, total);
        let open =
            |known: Option<Database>| known.map_or_else(|| Database::open(store, timeout), Ok);
        let patience = if self.monitor.is_some() {
            OWN_WATCHER_TIMEOUT
        } else {
            WATCHER_TIMEOUT
        };
        let (index, skipped) = if look == Look::AskWatcher && monitor::may_answer(store) {
            let index = open(known)?;
            let skipped = watched::refresh(&index, store, patience, &progress)?;
            (index, skipped)
        } else {
            let (scanned, index) = process::side_by_side(|| Scanned::of(store), || open(known));
            let index = index?;
            let skipped = refresh::from_scan(&index, store, scanned, &progress)?;
            (index, skipped)
        };
        (self.index, self.skipped) = (Some(index), skipped);
        Ok(())
    }
}

/// Brings the index of `stores[at]` up to date and runs `work`. Damage can come to light in any
/// query, so `work` is then tried again on indexes that are sound.
pub(super) fn with_fresh_index<T>(
    stores: &mut [OpenStore],
    at: usize,
    look: Look,
    mut work: impl FnMut(&[OpenStore]) -> Result<T>,
) -> Result<T> {
    let mut rebuilt = false;
    for _ in 0..2 {
        match stores[at].refresh(look).and_then(|()| work(stores)) {
            Err(error) if error.kind == ErrorKind::IndexDamaged && !rebuilt => {
                // There is no telling whose index a query found damaged.
                for (number, store) in stores.iter_mut().enumerate() {
                    store.discard_index();
                    if number != at {
                        let _ = store.refresh(look);
                    }
                }
                rebuilt = true;
            }
            Err(error) if error.kind == ErrorKind::IndexBusy && stores[at].settings.never_wait => {
                return Err(error);
            }
            Err(error) if error.kind.is_about_index() => break,
            done => return done,
        }
    }
    stores[at].index = Some(Database::in_memory(&stores[at].store, !rebuilt)?);
    stores[at].refresh(look).and_then(|()| work(stores))
}

/// Runs `work` like [`with_fresh_index`], but for a reader: if another process is writing the index, the
/// index is used without being refreshed.
pub(super) fn read_index<T>(
    stores: &mut [OpenStore],
    at: usize,
    look: Look,
    mut work: impl FnMut(&[OpenStore]) -> Result<T>,
) -> Result<T> {
    lock::recover_if_idle(&stores[at].store);
    match with_fresh_index(stores, at, look, &mut work) {
        Err(busy) if busy.kind == ErrorKind::IndexBusy => {
            let index = Database::open(&stores[at].store, SHORT_TIMEOUT)?;
            stores[at].index = Some(Some(index).filter(refresh::is_filled).ok_or(busy)?);
            work(stores)
        }
        done => done,
    }
}

/// Builds the test of whether a word is the slug of a private memory that the shared store lacks. It opens
/// both stores' indexes anew, since the guard runs the test while they are in use.
fn privacy_check(own: &Path, shared: &Path) -> Result<IsPrivate> {
    let indexed = |root: &Path| {
        let mut open = OpenStore::new(Store::open(root)?, Arc::default());
        open.with_fresh_index(|_| Ok(())).map(|()| open)
    };
    let own = indexed(own).map_err(|error| own_store_unreadable(&error))?;
    let shared = indexed(shared)?;
    Ok(Box::new(move |word| {
        Ok(own.index().has_slug_like(word)? && shared.index().link_target(word)?.is_none())
    }))
}
