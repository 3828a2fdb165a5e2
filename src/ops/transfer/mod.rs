//! Operations that move memories in and out: imports, loose files, export and sync.

pub mod import;
pub mod loose;
mod redact;
mod repair;
pub mod share;
mod source_files;
pub mod sources;
pub mod stores;
pub mod sync;

pub use self::import::{Batch, Importer, Skipped};
