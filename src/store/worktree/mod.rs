//! The files on disk: which belong to the store, and which have changed.

pub mod membership;
pub mod monitor;
pub mod scan;
mod watch;
