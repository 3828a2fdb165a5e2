//! An open store with its index, kept fresh for each read.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::time::Duration;

use super::domains::Domains;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Instant;
use crate::index::refresh::Survey;
use crate::index::{Index, PATIENCE};
use crate::ops::read::{Meaning, ModelSource};
use crate::platform::process;
use crate::store::worktree::watch::Watch;
use crate::store::{BadFile, Config, Fault, Store};

/// What `never_wait` still allows for a lock, since most are held for just a moment.
const BRIEFLY: Duration = Duration::from_millis(150);

/// Told what is being done, how much of it is done, and how much there is.
pub type Reporter = Box<dyn Fn(&str, usize, usize) + Send>;

pub type Listener = Box<dyn Fn(&Store) + Send>;

/// What the front end has learnt from its surroundings.
#[derive(Default)]
pub struct Settings {
    /// A fixed time, for tests and demos.
    pub clock: Option<Instant>,
    /// The store may be missing: it reads as empty, and the first write creates it.
    pub create_on_write: bool,
    /// For hooks: a write fails at once if another is under way, and a read takes an index that
    /// another process is writing as it stands.
    pub never_wait: bool,
    /// Watch the store instead of scanning it each time, which pays for a session that lasts.
    pub watch: bool,
    pub fault: Fault,
    /// How long the user's commit hooks may take, if not the usual time.
    pub commit_limit: Option<Duration>,
    pub progress: Option<Reporter>,
    pub after_commit: Option<Listener>,
    pub model: Option<ModelSource>,
    /// Where this program is, for git to run as the merge driver.
    pub program: Option<std::path::PathBuf>,
}

pub struct Session {
    pub store: Store,
    pub settings: Settings,
    index: Option<Index>,
    /// With the files that a write was in the middle of, which have to be looked at again.
    watch: Option<(Watch, Vec<String>)>,
    /// Paths that the last scan could not look at.
    skipped: Vec<(String, String)>,
    pub notices: RefCell<Vec<String>>,
    pub meaning: RefCell<Option<Meaning>>,
}

/// One state of the store.
pub struct View<'a> {
    pub session: &'a Session,
    pub index: &'a Index,
    pub store: &'a Store,
    pub config: Config,
    pub now: Instant,
    pub domains: OnceCell<Domains>,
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
        if let Some(program) = self
            .settings
            .program
            .as_ref()
            .filter(|_| self.exists() && self.store.config().is_ok())
        {
            self.store.complete_set_up(program);
        }
    }

    pub fn of(mut store: Store, settings: Settings) -> Self {
        store.fault = settings.fault.clone();
        store.limits.commit = settings.commit_limit.unwrap_or(store.limits.commit);
        if settings.never_wait {
            store.limits.git_lock = BRIEFLY;
        }
        Self {
            store,
            settings,
            index: None,
            watch: None,
            skipped: Vec::new(),
            notices: RefCell::default(),
            meaning: RefCell::default(),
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
        let (mut notices, mut seen) = (self.notices.take(), std::collections::HashSet::new());
        notices.retain(|notice| seen.insert(notice.clone()));
        notices
    }

    pub fn notice(&self, text: String) {
        self.notices.borrow_mut().push(text);
    }

    /// Reads the store as it is now, hand edits included. It never waits for a writer.
    pub fn read<T>(&mut self, mut read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        self.store.recover_if_idle();
        match self.with_fresh_index(|session| session.view(&mut read)) {
            Err(busy) if busy.kind == ErrorKind::IndexBusy => {
                let index = Index::open(&self.store, BRIEFLY)?;
                self.index = Some(Some(index).filter(Index::is_filled).ok_or(busy)?);
                self.view(read)
            }
            done => done,
        }
    }

    /// The next read makes it again.
    pub fn discard_index(&mut self) {
        self.index = None;
        if self.exists() {
            Index::discard(&self.store, self.index_patience());
        }
    }

    fn index_patience(&self) -> Duration {
        if self.settings.never_wait {
            BRIEFLY
        } else {
            PATIENCE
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
        self.index = Some(Index::in_memory(&self.store, !rebuilt)?);
        self.refresh().and_then(|()| work(self))
    }

    fn refresh(&mut self) -> Result<()> {
        if !self.exists() {
            self.index = Some(Index::in_memory(&self.store, false)?);
            return Ok(());
        }
        self.store.config()?;
        let watched = self
            .watch
            .take()
            .filter(|_| self.index.as_ref().is_some_and(Index::is_filled));
        let known = self.index.take();
        let changes = watched
            .and_then(|(mut watch, in_flux)| Some(([watch.changes()?, in_flux].concat(), watch)));
        let (progress, mut in_flux) = (
            |what: &str, done, total| self.report(what, done, total),
            self.store.paths_in_flux(),
        );
        let (index, watch) = match (known, changes) {
            (Some(index), Some((paths, watch))) if paths.is_empty() => (index, Some(watch)),
            (Some(index), Some((paths, watch))) if self.store.git().is_ok() => {
                index.refresh_paths(&self.store, &self.store.git()?, paths, &progress)?;
                (index, Some(watch))
            }
            (known, _) => {
                let (store, patience) = (&self.store, self.index_patience());
                let watch = self.settings.watch.then(|| Watch::start(store)).flatten();
                let (survey, index) = process::side_by_side(
                    || Survey::of(store),
                    || known.map_or_else(|| Index::open(store, patience), Ok),
                );
                let index = index?;
                self.skipped = index.refresh(store, survey, &progress)?;
                (index, watch)
            }
        };
        if let Some(watch) = watch {
            in_flux.extend(self.store.paths_in_flux());
            self.watch = Some((watch, in_flux));
        }
        self.index = Some(index);
        Ok(())
    }

    pub fn forget_index(&mut self) {
        self.index = None;
    }

    pub fn report(&self, what: &str, done: usize, total: usize) {
        self.settings
            .progress
            .iter()
            .for_each(|report| report(what, done, total));
    }

    pub fn index(&self) -> &Index {
        self.index
            .as_ref()
            .expect("the index is opened before any work is done")
    }

    pub fn view<T>(&self, read: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let (index, store) = (self.index(), &self.store);
        let view = View {
            session: self,
            index,
            store,
            config: store.config()?,
            now: self.now(),
            domains: OnceCell::new(),
        };
        index.snapshot(|| read(&view))
    }
}

impl View<'_> {
    pub fn notice(&self, text: String) {
        self.session.notice(text);
    }

    /// Files that are broken, hold a value that cannot be read, or could not be looked at.
    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let skipped = self.session.skipped.iter().map(|(path, why)| BadFile {
            path: path.clone(),
            line: None,
            message: format!("skipped, since {why}"),
        });
        Ok(self
            .index
            .bad_files()?
            .into_iter()
            .chain(skipped)
            .chain(self.config.problem.clone())
            .collect())
    }

    /// Makes sure that no bad file goes unnoticed, and that many do not drown the answer.
    pub fn mention_bad_files(&self) -> Result<()> {
        const NAMED: usize = 3;
        let bad = self.bad_files()?;
        bad.iter()
            .take(NAMED)
            .for_each(|file| self.notice(file.to_string()));
        if bad.len() > NAMED {
            self.notice(format!(
                "`memrepo status` names all {} files that need attention",
                bad.len()
            ));
        }
        Ok(())
    }
}

pub type Opener = Box<dyn Fn() -> Result<Session> + Send>;

/// A server's session. It is opened on first use, so that a missing store is an answer and not an
/// exit, and opened again after a panic.
pub struct Reopening {
    open: Opener,
    session: Option<Session>,
}

impl Reopening {
    pub fn new(open: Opener) -> Self {
        Self {
            open,
            session: None,
        }
    }

    pub fn with<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self
            .session
            .take()
            .filter(Session::exists)
            .map_or_else(&self.open, Ok)?;
        let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&mut session)));
        self.session = done.is_ok().then_some(session);
        done.unwrap_or_else(|_| {
            Err(Error::new("memrepo met a fault of its own").hint("please report it"))
        })
    }
}
