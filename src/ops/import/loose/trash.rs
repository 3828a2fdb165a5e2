//! Copies of purged files, in a numbered folder for each purge.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ops::import::source_files::origin;
use crate::platform::flush;
use crate::store::StateFile;
use crate::store::{Store, copy_permissions, disk, write_atomically};

pub const MANIFEST: &str = "manifest.json";

/// A file that a purge removed or shortened. Its old bytes are in the trash, in a file named after its
/// position in the manifest.
#[derive(Serialize, Deserialize)]
pub struct Item {
    pub path: PathBuf,
    /// For an index: the hash of what was left of it, and the lines that were taken out.
    pub shortened: Option<(String, String)>,
}

/// The number of the last purge, which is the name of its folder in the trash.
pub fn last_number(store: &Store) -> Option<u32> {
    let folders = disk::entries(&store.state(StateFile::Trash));
    folders
        .filter(|folder| folder.path().join(MANIFEST).exists())
        .filter_map(|folder| folder.file_name().to_str()?.parse().ok())
        .max()
}

/// How often each file has been purged and not put back, by its id.
pub fn purge_counts(store: &Store) -> HashMap<String, usize> {
    let folders = disk::entries(&store.state(StateFile::Trash));
    let manifests = folders.filter_map(|folder| fs::read(folder.path().join(MANIFEST)).ok());
    let mut counts = HashMap::new();
    for item in
        manifests.flat_map(|json| serde_json::from_slice::<Vec<Item>>(&json).unwrap_or_default())
    {
        *counts.entry(id_of(&item.path)).or_default() += 1;
    }
    counts
}

pub struct Trash {
    pub folder: PathBuf,
    pub items: Vec<Item>,
}

impl Trash {
    /// Copies files into the trash, and flushes the copies to disk before it returns.
    pub fn keep(&mut self, files: Vec<(Item, &[u8])>) -> Result<()> {
        let mut written = vec![self.folder.join(MANIFEST), self.folder.clone()];
        for (item, bytes) in files {
            let copy = self.folder.join(self.items.len().to_string());
            write_atomically(&copy, bytes)?;
            copy_permissions(&item.path, &copy);
            written.push(copy);
            self.items.push(item);
        }
        write_atomically(
            &written[0],
            &serde_json::to_vec(&self.items).map_err(std::io::Error::from)?,
        )?;
        flush(written)
    }
}

/// An id for a file that is the same by whichever path it was found.
pub fn id_of(file: &Path) -> String {
    format!(
        "{}/{}",
        origin("loose", file.parent().unwrap_or(file)),
        file.file_name().unwrap_or_default().display()
    )
}
