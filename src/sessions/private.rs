//! Writes files that only this user can read.

use std::io::Write;
use std::path::Path;

use crate::error::{AtPath, Result};
use crate::platform;

/// Makes a folder that only this user can read. Git ignores it, since a home folder may be a repository.
pub(super) fn prepare_folder(folder: &Path) -> Result<()> {
    let ignore = folder.join(".gitignore");
    if !ignore.exists() {
        platform::create_private_folder(folder).at(folder)?;
        platform::create_private_file(&ignore)
            .and_then(|mut file| file.write_all(b"*\n"))
            .at(&ignore)?;
    }
    Ok(())
}

/// Replaces a file atomically with one that only this user can read.
pub(super) fn write(file: &Path, text: &str) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    let mut new = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    new.write_all(text.as_bytes()).at(file)?;
    new.persist(file)
        .map(drop)
        .map_err(|failed| failed.error)
        .at(file)
}
