//! Lets any process ask a server's watcher what has changed, in place of a scan.
//!
//! An index keeps the [`Token`] up to which it is fresh. The watcher answers with the paths that changed
//! since, and a new token. It never touches the index, so it answers while its server is busy.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::watch::{MAX_PATHS, Watch};
use crate::platform::datagram::{self, Listener};
use crate::platform::process;
use crate::store::file_lock::FileLock;
use crate::store::layout::Store;
use crate::store::state::{State, StateFile};

/// How long a token stays valid at most, after which a scan is needed. The limit exists because a change
/// through a hard link or a memory map raises no event.
const SCAN_EVERY: Duration = Duration::from_secs(60);
/// The most bytes of paths in one answer. Any more might not fit into one datagram.
const MAX_ANSWER_BYTES: usize = 100_000;

/// A place in one watcher's list of changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Token {
    list: String,
    length: usize,
}

#[derive(Serialize, Deserialize)]
struct Question {
    /// The root of the asker's store. The watcher checks it, since a store that was moved or copied still has
    /// its old watcher's address.
    root: PathBuf,
    since: Option<Token>,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// The token for the instant of the answer, to be sent with the next question.
    pub token: Token,
    /// The paths that changed since the question's token. None if only a scan can tell.
    pub paths: Option<Vec<String>>,
}

/// The file that says where the watcher listens.
fn address(store: &Store) -> State {
    store.state(StateFile::Watch).child("address")
}

/// Whether a watcher is listening. It may still fail to answer in time, if its process is stopped or is
/// behind.
pub fn may_answer(store: &Store) -> bool {
    datagram::has_listener(&address(store))
}

/// Asks the store's watcher what has changed since a token. None if no watcher answers in time.
pub fn ask(store: &Store, since: Option<&Token>, timeout: Duration) -> Option<Answer> {
    let question = Question {
        root: store.root.canonicalize().ok()?,
        since: since.cloned(),
    };
    let answer = datagram::ask(
        &address(store),
        &serde_json::to_vec(&question).ok()?,
        timeout,
    )?;
    serde_json::from_slice(&answer).ok()?
}

/// A handle on the thread that watches a store and answers questions about it. The thread ends once the
/// handle is dropped.
pub struct Monitor(Arc<()>);

impl Monitor {
    /// Starts watching the store. None if another process watches it already, or if it cannot be watched.
    pub fn start(store: &Store) -> Option<Self> {
        let lock = FileLock::take(
            &store.state(StateFile::Watch).child("lock").prepare().ok()?,
            Duration::ZERO,
        )
        .ok()??;
        let mut log = Log {
            store: store.clone(),
            watch: Some(Watch::start(store)?),
            name: String::new(),
            paths: Vec::new(),
            begun: Instant::now(),
        };
        log.begin_anew();
        let (listener, monitor) = (Listener::bind(&address(store))?, Self(Arc::new(())));
        let owner = Arc::downgrade(&monitor.0);
        std::thread::spawn(move || {
            let _lock = lock;
            // Someone may have deleted the address, with the rest of the git dir's state.
            while owner.strong_count() > 0 && address(&log.store).exists() {
                listener.answer(Duration::from_secs(1), |question| {
                    let answer = serde_json::from_slice(question)
                        .ok()
                        .and_then(|question| log.answer(question));
                    serde_json::json!(answer).to_string().into_bytes()
                });
                if log.watch.is_none() {
                    log.watch = Watch::start(&log.store);
                    log.begin_anew();
                }
                if log.watch.is_none() {
                    return;
                }
            }
        });
        Some(monitor)
    }

    pub fn is_running(&self) -> bool {
        Arc::weak_count(&self.0) > 0
    }
}

struct Log {
    store: Store,
    watch: Option<Watch>,
    name: String,
    paths: Vec<String>,
    begun: Instant,
}

impl Log {
    /// Starts an empty list of changes under a new name, which invalidates all earlier tokens.
    fn begin_anew(&mut self) {
        (self.begun, self.paths) = (Instant::now(), Vec::new());
        self.name = format!("{} {:?}", process::own_name(), std::time::SystemTime::now());
    }

    fn answer(&mut self, Question { root, since }: Question) -> Option<Answer> {
        if self.watch.as_ref()?.root() != root {
            return None;
        }
        let Some(changes) = self.watch.as_mut()?.changes() else {
            self.watch = None;
            return None;
        };
        self.paths.extend(changes);
        if self.begun.elapsed() > SCAN_EVERY || self.paths.len() > 10 * MAX_PATHS {
            self.begin_anew();
        }
        let paths = since
            .filter(|since| since.list == self.name)
            .and_then(|since| self.paths.get(since.length..));
        let paths = paths.filter(|paths| {
            paths.iter().map(|path| path.len() + 3).sum::<usize>() < MAX_ANSWER_BYTES
        });
        let paths = paths.map(|paths| {
            std::collections::BTreeSet::from_iter(paths.iter().cloned())
                .into_iter()
                .collect()
        });
        Some(Answer {
            token: Token {
                list: self.name.clone(),
                length: self.paths.len(),
            },
            paths,
        })
    }
}
