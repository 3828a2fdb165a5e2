//! What a front end tells the stores about the user and the surroundings.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::format::Instant;
use crate::index::database::TIMEOUT;
use crate::search::{ModelSource, RerankerSource};
use crate::sessions;
use crate::store::commit::Lock;
use crate::store::{Fault, Store};

/// How long `never_wait` still waits for a lock, since most are held for just a moment.
pub const SHORT_TIMEOUT: Duration = Duration::from_millis(150);

/// A progress callback. It is given the name of the step, the amount done and the total.
pub type Reporter = Arc<dyn Fn(&str, usize, usize) + Send + Sync>;

pub type Listener = Arc<dyn Fn(&Store) + Send + Sync>;

/// A function that finishes an interrupted erasure, and returns warnings for the user.
pub type FinishErasure = fn(&Store, &Settings, &Lock) -> Result<Vec<String>>;

/// The settings that a front end takes from its environment and the user's config.
#[derive(Clone, Default)]
pub struct Settings {
    /// Finishes an erasure that was killed. It is handed in, since `erase` is a layer above this one.
    pub finish_erasure: Option<FinishErasure>,
    /// A fixed time, for tests and demos.
    pub clock: Option<Instant>,
    /// Whether the store may be missing. It then reads as empty, and the first write creates it.
    pub create_on_write: bool,
    /// Whether to avoid waiting for other processes, as hooks must. A write then fails at once if another
    /// is under way, and a read uses an index that another process is writing without refreshing it.
    pub never_wait: bool,
    /// Whether to watch the store for changes, so that no process has to scan it. That is worthwhile for a
    /// server.
    pub watch: bool,
    pub fault: Fault,
    /// How long the user's commit hooks may take, if not the usual time.
    pub commit_limit: Option<Duration>,
    pub progress: Option<Reporter>,
    pub after_commit: Option<Listener>,
    pub model: Option<ModelSource>,
    pub reranker: Option<RerankerSource>,
    /// Loads the settings for past sessions. A server loads them anew each time, since the user may switch
    /// past sessions off.
    pub sessions: Option<fn() -> Result<sessions::Config>>,
    /// Where this program is, for git to run as the merge driver.
    pub program: Option<PathBuf>,
    /// Where the user or the agent works, which may be in a code repository.
    pub folder: Option<PathBuf>,
    /// The agent that makes the writes. None for a person.
    pub agent: Option<String>,
    /// Whether a rule that an agent wrote is withheld from all agents until a person has reviewed it.
    pub withhold_unreviewed_rules: bool,
    /// The file that lists the other stores. With None there are no others.
    pub registry: Option<PathBuf>,
    /// The user's own store. If another private store is opened, that takes its place.
    pub own: Option<PathBuf>,
}

impl Settings {
    /// The user's own store, which may be missing for now. None if they never had one, as on a
    /// machine that only works on a shared store.
    pub(super) fn own_store(&self) -> Option<&Path> {
        let has_added_stores = || self.registry.as_deref().is_some_and(Path::exists);
        self.own
            .as_deref()
            .filter(|root| root.exists() || has_added_stores())
    }

    pub fn registry_file(&self) -> Result<&Path> {
        self.registry.as_deref().ok_or_else(|| {
            Error::new("there is no home folder to keep the list of stores in").hint("set HOME")
        })
    }

    pub fn is_own_store(&self, root: &Path) -> bool {
        let is_it = |own: &Path| own == root || same_file::is_same_file(own, root).unwrap_or(false);
        self.own.as_deref().is_some_and(is_it)
    }

    /// The settings for past sessions, or None unless the user has agreed that they are kept.
    pub fn kept_sessions(&self) -> Option<sessions::Config> {
        self.sessions?().ok().filter(|config| config.options.keep)
    }

    /// How long to wait for another process that is writing an index.
    pub fn index_timeout(&self) -> Duration {
        if self.never_wait {
            SHORT_TIMEOUT
        } else {
            TIMEOUT
        }
    }
}
