//! An open store with its index, kept fresh for each read.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::format::Instant;
use crate::index::database::TIMEOUT;
use crate::index::{Database, Index, Part, Scanned, refresh, watched};
use crate::platform::process;
use crate::search::{Embeddings, ModelSource, RerankerSource};
use crate::store::commit::lock;
use crate::store::sync::settings;
use crate::store::worktree::monitor::{self, Monitor};
use crate::store::{Fault, OWN, PROJECT, Role, Store};

/// What `never_wait` still allows for a lock, since most are held for just a moment.
pub const SHORT_TIMEOUT: Duration = Duration::from_millis(150);

/// How long a watcher has to answer before the store is scanned after all.
const WATCHER_TIMEOUT: Duration = Duration::from_millis(5);
const OWN_WATCHER_TIMEOUT: Duration = Duration::from_millis(100);
const WATCH_RETRY: Duration = Duration::from_secs(10);

/// Told what is being done, how much of it is done, and how much there is.
pub type Reporter = Arc<dyn Fn(&str, usize, usize) + Send + Sync>;

pub type Listener = Arc<dyn Fn(&Store) + Send + Sync>;

/// The settings that a front end takes from its environment and the user's config.
#[derive(Clone, Default)]
pub struct Settings {
    /// A fixed time, for tests and demos.
    pub clock: Option<Instant>,
    /// The store may be missing: it reads as empty, and the first write creates it.
    pub create_on_write: bool,
    /// For hooks: a write fails at once if another is under way, and a read takes an index that
    /// another process is writing as it stands.
    pub never_wait: bool,
    /// Watch the store, so that no process has to scan it. That pays for a session that lasts.
    pub watch: bool,
    pub fault: Fault,
    /// How long the user's commit hooks may take, if not the usual time.
    pub commit_limit: Option<Duration>,
    pub progress: Option<Reporter>,
    pub after_commit: Option<Listener>,
    pub model: Option<ModelSource>,
    pub reranker: Option<RerankerSource>,
    /// Where this program is, for git to run as the merge driver.
    pub program: Option<std::path::PathBuf>,
    /// Where the user or the agent works, which may be in a code repository.
    pub folder: Option<std::path::PathBuf>,
    /// The agent that makes the writes. None for a person.
    pub agent: Option<String>,
    /// Keep a rule that an agent wrote from all agents until a person has reviewed it.
    pub withhold_unreviewed_rules: bool,
    /// The file that lists the other stores. With None there are no others.
    pub registry: Option<std::path::PathBuf>,
    /// The user's own store, if the session is opened on another.
    pub own: Option<std::path::PathBuf>,
}

impl Settings {
    fn index_timeout(&self) -> Duration {
        if self.never_wait {
            SHORT_TIMEOUT
        } else {
            TIMEOUT
        }
    }
}

pub struct Session {
    pub store: Store,
    pub settings: Settings,
    /// What this user calls the store.
    pub name: Arc<str>,
    pub others: Vec<Session>,
    /// The other stores that cannot be read, each with the reason.
    pub unavailable: Vec<(String, Error)>,
    /// The user has named this store, and so reads and changes no other.
    pub is_alone: bool,
    pub index: Option<Database>,
    /// Set while this is the process that watches the store for all.
    monitor: Option<Monitor>,
    watch_tried: Option<std::time::Instant>,
    /// Paths that the last scan could not look at.
    pub skipped: Vec<(String, String)>,
    pub notices: RefCell<Vec<String>>,
    pub embeddings: RefCell<Option<Embeddings>>,
}

impl Session {
    pub fn open(root: &Path, settings: Settings) -> Result<Self> {
        let store = if settings.create_on_write {
            Store::at(root)?
        } else {
            Store::open(root)?
        };
        let session = Self::of(store, settings);
        session.complete_set_up();
        Ok(session)
    }

    pub fn complete_set_up(&self) {
        if let Some(program) = self.settings.program.as_ref().filter(|_| {
            self.exists() && self.store.role != Role::Project && self.store.config().is_ok()
        }) {
            settings::complete(&self.store, program);
        }
    }

    pub fn of(mut store: Store, settings: Settings) -> Self {
        store.fault = settings.fault.clone();
        store.limits.commit = settings.commit_limit.unwrap_or(store.limits.commit);
        if settings.never_wait {
            store.limits.git_lock = SHORT_TIMEOUT;
        }
        if let (Role::Shared { .. }, Some(own)) = (store.role, settings.own.clone()) {
            let root = store.root.clone();
            store.private_slugs = Some(Arc::new(move || &slugs_at(&own) - &slugs_at(&root)));
        }
        let name = match store.role {
            Role::Own => OWN,
            Role::Project => PROJECT,
            Role::Shared { .. } => "shared",
        };
        Self {
            name: name.into(),
            others: Vec::new(),
            unavailable: Vec::new(),
            is_alone: !store.is_own(),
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

    pub fn exists(&self) -> bool {
        Store::exists_at(&self.store.root)
    }

    pub fn now(&self) -> Instant {
        self.settings
            .clock
            .unwrap_or_else(|| chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 0))
    }

    /// Things that the user should hear of, though nothing failed.
    pub fn take_notices(&self) -> Vec<String> {
        let (mut notices, mut seen) = (self.notices.take(), HashSet::new());
        notices.extend(self.others.iter().flat_map(Self::take_notices));
        notices.retain(|notice| seen.insert(notice.clone()));
        notices
    }

    pub fn notice(&self, text: String) {
        self.notices.borrow_mut().push(text);
    }

    /// The next read makes it again.
    pub fn discard_index(&mut self) {
        self.index = None;
        if self.exists() {
            Database::discard(&self.store, self.settings.index_timeout());
        }
        // There is no telling whose index a query found damaged.
        for other in &mut self.others {
            other.discard_index();
            let _ = other.refresh();
        }
    }

    /// Damage can come to light in any query, so `work` is tried again on an index that is sound.
    pub fn with_fresh_index<T>(&mut self, mut work: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        let mut rebuilt = false;
        for _ in 0..2 {
            match self.refresh().and_then(|()| work(self)) {
                Err(error) if error.kind == ErrorKind::IndexDamaged && !rebuilt => {
                    self.discard_index();
                    rebuilt = true;
                }
                Err(error) if error.kind == ErrorKind::IndexBusy && self.settings.never_wait => {
                    return Err(error);
                }
                Err(error) if error.kind.is_about_index() => break,
                done => return done,
            }
        }
        self.index = Some(Database::in_memory(&self.store, !rebuilt)?);
        self.refresh().and_then(|()| work(self))
    }

    /// The same for a reader, which takes an index that another process is writing as it stands.
    pub fn read_index<T>(&mut self, mut work: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        lock::recover_if_idle(&self.store);
        match self.with_fresh_index(&mut work) {
            Err(busy) if busy.kind == ErrorKind::IndexBusy => {
                let index = Database::open(&self.store, SHORT_TIMEOUT)?;
                self.index = Some(Some(index).filter(refresh::is_filled).ok_or(busy)?);
                work(self)
            }
            done => done,
        }
    }

    fn refresh(&mut self) -> Result<()> {
        if !self.exists() {
            self.index = Some(Database::in_memory(&self.store, false)?);
            return Ok(());
        }
        self.store.config()?;
        keep_watch(self);
        let (known, store, timeout) = (
            self.index.take(),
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
        let (index, skipped) = if monitor::may_answer(store) {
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

    pub fn report(&self, what: &str, done: usize, total: usize) {
        self.settings
            .progress
            .iter()
            .for_each(|report| report(what, done, total));
    }

    pub fn index(&self) -> &Database {
        self.index
            .as_ref()
            .expect("the index is opened before any work is done")
    }
}

/// None for a store that cannot be read, which must not stop the others.
fn slugs_at(root: &Path) -> HashSet<String> {
    let read = |session: &Session| {
        Index::of(vec![Part::new(0, session.name.clone(), session.index())]).slugs()
    };
    let slugs =
        Session::open(root, Settings::default()).and_then(|mut session| session.read_index(read));
    slugs.into_iter().flatten().collect()
}

/// For a server: watches its stores, unless another server does.
pub fn keep_watch(session: &mut Session) {
    // After a failure it is not tried for every request.
    let is_due = session
        .watch_tried
        .is_none_or(|tried| tried.elapsed() > WATCH_RETRY);
    if session.settings.watch
        && is_due
        && session.exists()
        && !session.monitor.as_ref().is_some_and(Monitor::is_running)
    {
        (session.monitor, session.watch_tried) = (
            Monitor::start(&session.store),
            Some(std::time::Instant::now()),
        );
    }
    session.others.iter_mut().for_each(keep_watch);
}
