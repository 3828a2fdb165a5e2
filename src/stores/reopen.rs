//! A session for a server, which outlives any one state of the store.

use super::open::Session;
use crate::error::{Error, Result};

pub type Opener = Box<dyn Fn() -> Result<Session> + Send>;

/// A server's session. It is opened on first use, so that a missing store is an answer and not an
/// exit, and opened again after a panic.
pub struct ServerStores {
    open: Opener,
    session: Option<Session>,
}

impl ServerStores {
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
