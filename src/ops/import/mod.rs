//! Takes in memories from other tools' stores, from Markdown and from agents' loose files.

mod attachments;
mod batch;
mod importer;
pub mod loose;
mod reimport;
mod source_files;
pub mod sources;

pub use self::batch::{Report, Skipped};
pub use self::importer::Importer;
