//! What a sync did that the user has to hear of. A sync may run with nobody watching, so the lines
//! wait here until a command or a session start has shown them.

use std::time::Duration;

use crate::error::{AtPath, Error, Result};
use crate::store::file_lock::FileLock;
use crate::store::layout::Store;
use crate::store::state::StateFile;

pub fn keep(store: &Store, lines: &[String]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let (_lock, file) = (lock(store)?, store.state(StateFile::News));
    file.write(format!(
        "{}{}\n",
        file.text().unwrap_or_default(),
        lines.join("\n")
    ))
}

/// Takes up to `most` of the oldest lines, and tells how many are left for later.
pub fn take(store: &Store, most: usize) -> (Vec<String>, usize) {
    let file = store.state(StateFile::News);
    let Some(_lock) = file.exists().then(|| lock(store).ok()).flatten() else {
        return (Vec::new(), 0);
    };
    let mut lines: Vec<_> = file
        .text()
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect();
    let rest = lines.split_off(most.min(lines.len()));
    match rest.is_empty() {
        true => file.remove(),
        // If this fails, the lines are only shown again.
        false => drop(file.write(rest.join("\n") + "\n")),
    }
    (lines, rest.len())
}

/// Locks the news file, since a hook may take lines while an automatic sync adds some.
fn lock(store: &Store) -> Result<FileLock> {
    let path = store.state(StateFile::NewsLock).prepare()?;
    let taken = FileLock::take(&path, Duration::from_secs(1)).at(&path)?;
    taken.ok_or_else(|| {
        Error::new(format!("another memrepo holds {}", path.display())).hint("try again")
    })
}
