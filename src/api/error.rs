//! The library's error.

use std::fmt;

use crate::error::{self, ErrorKind};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why something failed. It displays as the cause, and then the next step if one is known.
#[derive(Debug)]
pub struct Error(pub(super) error::Error);

impl Error {
    /// Whether a reference named no memory.
    pub fn is_not_found(&self) -> bool {
        self.0.kind == ErrorKind::NotFound
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
