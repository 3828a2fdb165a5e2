//! What the server does between requests: it watches the store, and embeds the memories that have no vector
//! yet.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::error::Result;
use crate::ops::read::Backlog;
use crate::ops::read::has_model;
use crate::store::FileLock;
use crate::store::UserFile;
use crate::stores::{ServerStores, Stores};

/// The server counts as idle after this long without a request.
const PAUSE: Duration = Duration::from_secs(1);
/// While idle, the server checks for other programs' changes to embed once in this many pauses.
const PAUSES_PER_LOOK: u32 = 30;

pub struct Shared {
    stores: Mutex<ServerStores>,
    requests: AtomicU64,
}

impl Shared {
    pub fn start(stores: ServerStores) -> Arc<Self> {
        let shared = Arc::new(Self {
            stores: Mutex::new(stores),
            requests: AtomicU64::new(0),
        });
        let own = shared.clone();
        thread::spawn(move || own.work());
        shared
    }

    pub fn answer<T>(&self, work: impl FnOnce(&mut Stores) -> Result<T>) -> Result<T> {
        self.requests.fetch_add(1, Ordering::Relaxed);
        self.with(work)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Stores) -> Result<T>) -> Result<T> {
        self.stores
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .with(work)
    }

    /// Runs background work, and drops its errors and notices. Nobody asked for the work, so reporting a
    /// failure is left to a request that runs into it.
    fn quietly<T>(&self, work: impl FnOnce(&mut Stores) -> Result<T>) -> Option<T> {
        self.with(|stores| {
            let done = stores.first().exists().then(|| work(stores).ok()).flatten();
            stores.take_notices();
            Ok(done)
        })
        .ok()?
    }

    fn work(&self) {
        let (mut seen, mut pauses) = (0, 0);
        loop {
            // Hooks gain from the watcher even if the agent never calls a tool.
            self.quietly(|stores| {
                stores.keep_watch();
                Ok(())
            });
            thread::sleep(PAUSE);
            let requests = self.requests.load(Ordering::Relaxed);
            if std::mem::replace(&mut seen, requests) != requests {
                pauses = 0;
                continue;
            }
            if pauses % PAUSES_PER_LOOK == 0 {
                self.embed_while(|| self.requests.load(Ordering::Relaxed) == seen);
            }
            pauses += 1;
        }
    }

    fn embed_while(&self, is_idle: impl Fn() -> bool) -> Option<()> {
        // Each agent starts its own server, and the lock lets only one of them embed at a time.
        let _lock = self.quietly(|stores| {
            if !has_model(stores) {
                return Ok(None);
            }
            Ok(FileLock::take(
                &stores
                    .first()
                    .user_state(UserFile::EmbeddingLock)
                    .prepare()?,
                Duration::ZERO,
            )?)
        })??;
        while is_idle() {
            let mut save = Some(
                self.quietly(|stores| stores.read(Backlog::next))??
                    .embed_slowly(),
            );
            self.quietly(|stores| {
                stores.read(|view| save.take().map_or(Ok(()), |save| save(view)))
            })?;
        }
        Some(())
    }
}
