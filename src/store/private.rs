//! Finds the slugs of private memories in what is meant for a shared store. A slug is made of a
//! title's words, so it is as private as the memory.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::format::slug;

/// Tells whether a word names a memory that the user's own store has and the shared one lacks.
pub type IsPrivate = Box<dyn Fn(&str) -> Result<bool>>;
/// Opens the indexes that answer `IsPrivate`. The `stores` layer supplies it, since `store` does not know
/// about indexes.
pub type PrivacyCheck = Arc<dyn Fn() -> Result<IsPrivate> + Send + Sync>;

pub struct PrivateSlugs {
    /// The way to find out which slugs are private. None for a store that nobody else reads.
    check: Option<PrivacyCheck>,
    opened: OnceCell<Result<IsPrivate>>,
    known: RefCell<HashMap<String, bool>>,
}

impl PrivateSlugs {
    pub fn new(check: Option<PrivacyCheck>) -> Self {
        Self {
            check,
            opened: OnceCell::new(),
            known: RefCell::default(),
        }
    }

    /// The private slugs in a text, in lower case. It fails if the user's own store cannot be read,
    /// since any slug may then be private.
    pub fn in_text(&self, text: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        let Some(check) = &self.check else {
            return Ok(found);
        };
        let mut known = self.known.borrow_mut();
        for word in slug::found_in(text) {
            if !known.contains_key(word) {
                let is_private = self
                    .opened
                    .get_or_init(|| check())
                    .as_ref()
                    .map_err(Error::clone)?;
                known.insert(word.into(), is_private(word)?);
            }
            found.extend(known[word].then(|| word.to_ascii_lowercase()));
        }
        Ok(found)
    }
}

/// The error that refuses to put anything in a shared store while the user's own store cannot be read because
/// of `cause`.
pub fn own_store_unreadable(cause: &Error) -> Error {
    Error::new(format!(
        "your own store cannot be read, so there is no telling what is private: {}",
        cause.message
    ))
    .hint("restore or repair the folder that `memrepo config get store` names, and try again")
}
