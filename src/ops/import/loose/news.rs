//! Which loose files have been written since the last import.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::contents::{self, FileState};
use super::folders::{self, Folder};
use crate::error::Result;
use crate::ops::import::source_files::{Ignores, walk};
use crate::ops::read;
use crate::platform;
use crate::store::StateFile;
use crate::store::Store;
use crate::stores::View;

/// The margin that is taken off an import's time, since file times are coarser than the clock.
const SLACK: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
struct LastImport {
    /// When the last import of all files read them, as the time since 1970.
    time: Duration,
    /// The folders that the user has named.
    folders: BTreeSet<PathBuf>,
}

fn last_import(store: &Store) -> Option<LastImport> {
    store.state(StateFile::LooseImport).json()
}

/// The folders that the user has named in an earlier import, if they are still there.
pub fn named_folders(store: &Store) -> Vec<PathBuf> {
    let folders = last_import(store).unwrap_or_default().folders;
    folders
        .into_iter()
        .filter(|folder| folder.exists())
        .collect()
}

/// Records an import. `read_at` is when the files were read. The time is kept only if `was_of_all`, so that
/// after a partial import the other files still count as new.
pub fn note_import(
    store: &Store,
    named: &[PathBuf],
    read_at: SystemTime,
    was_of_all: bool,
) -> Result<()> {
    let (old, time) = (
        last_import(store),
        platform::since_epoch(Ok(read_at)).saturating_sub(SLACK),
    );
    let mut last = old.unwrap_or(LastImport {
        time,
        ..LastImport::default()
    });
    last.folders
        .extend(named.iter().filter_map(|folder| folder.canonicalize().ok()));
    last.folders
        .retain(|folder| folder.exists() && folder.to_str().is_some());
    if was_of_all {
        last.time = time;
    }
    store.state(StateFile::LooseImport).write_json(&last)
}

/// The loose files that are new or changed since the last import. Empty before the first import, since the
/// user has not yet shown an interest in them.
pub fn since_last_import(
    view: &View,
    of_agents: impl FnOnce() -> Vec<Folder>,
) -> Result<Vec<PathBuf>> {
    let Some(last) = last_import(view.first().store) else {
        return Ok(Vec::new());
    };
    let is_recent = |file: &Path| {
        fs::metadata(file).is_ok_and(|found| platform::stat(&found).changed >= last.time)
    };
    let (known, named) = (
        of_agents(),
        last.folders.iter().filter(|folder| folder.exists()),
    );
    let mut all = [
        folders::named(&named.cloned().collect::<Vec<_>>(), &known)?,
        known,
    ]
    .concat();
    all.retain(|folder| {
        walk(&folder.path, Ignores::None, &mut Vec::new())
            .iter()
            .any(|file| is_recent(&file.path))
    });
    let (mut changed, uncommitted) = (Vec::new(), read::uncommitted(&view.first())?);
    for file in contents::read(all, view.first().store, &mut Vec::new())
        .into_iter()
        .flat_map(|folder| folder.files)
    {
        let has_text = file
            .bytes
            .as_ref()
            .is_ok_and(|bytes| !bytes.trim_ascii().is_empty());
        if has_text
            && is_recent(&file.path)
            && file.state(view, &uncommitted)?.0 != FileState::Stored
        {
            changed.push(file.path);
        }
    }
    Ok(changed)
}
