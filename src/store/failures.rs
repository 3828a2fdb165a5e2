//! Failures that only show when something is tried, remembered for `doctor`.

use std::fs;

use super::disk;
use super::layout::Store;

pub const FOLDER: &str = "troubles";

/// Something that only shows when it is tried, and is remembered until a later try works.
#[derive(Clone, Copy)]
pub enum FailedStep {
    Commit,
    Transfer,
    SideBranch,
}

impl FailedStep {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Transfer => "transfer",
            Self::SideBranch => "branch",
        }
    }
}

/// Records a failure, or with None clears it. Only `doctor` reads this, so errors are ignored.
pub fn record(store: &Store, trouble: FailedStep, message: Option<String>) {
    let file = store.state(FOLDER).join(trouble.file_name());
    match message {
        Some(message) => drop(disk::write_atomically(&file, message.as_bytes())),
        None => drop(fs::remove_file(file)),
    }
}
