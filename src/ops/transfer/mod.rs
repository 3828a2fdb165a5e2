//! Operations that move memories in and out: imports, loose files, export, sync and erase.

mod attachments;
mod batch;
pub mod erase;
pub mod export_rules;
mod import;
pub mod loose;
mod redact;
mod reimport;
mod repair;
pub mod share;
mod source_files;
pub mod sources;
pub mod stores;
pub mod sync;

pub use self::batch::{Batch, Report, Skipped};
pub use self::import::Importer;
