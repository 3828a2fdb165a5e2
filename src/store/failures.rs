//! Remembers failed commits and transfers for `doctor`, which cannot detect them without trying.

use super::layout::Store;
use super::state::StateFile;

/// A step whose failure is remembered until a later try succeeds.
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
    let file = store.state(StateFile::Failures).child(trouble.file_name());
    match message {
        Some(message) => drop(file.write(message)),
        None => file.remove(),
    }
}
