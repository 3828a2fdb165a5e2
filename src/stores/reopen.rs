//! Keeps a long-running server's stores open between requests, and reopens them when needed.

use super::all::Stores;
use crate::error::{Error, Result};

pub type Opener = Box<dyn Fn() -> Result<Stores> + Send>;

/// A server's stores. They are opened on first use, so that a missing store fails a request and does not
/// stop the server. They are opened again after a panic.
pub struct ServerStores {
    open: Opener,
    stores: Option<Stores>,
}

impl ServerStores {
    pub fn new(open: Opener) -> Self {
        Self { open, stores: None }
    }

    pub fn with<T>(&mut self, work: impl FnOnce(&mut Stores) -> Result<T>) -> Result<T> {
        let mut stores = self
            .stores
            .take()
            .filter(|stores| stores.first().exists())
            .map_or_else(&self.open, Ok)?;
        let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&mut stores)));
        self.stores = done.is_ok().then_some(stores);
        done.unwrap_or_else(|_| {
            Err(Error::new("internal error in memrepo").hint("please report it"))
        })
    }
}
