//! The id by which commits and read stamps tell one clone from another.

use std::fs;

use super::layout::Store;
use super::state::StateFile;
use crate::error::{AtPath, Result};
use crate::format::digest;
use crate::platform::{self, process};

/// Made on first use, by the holder of the lock. A copy of the store gets a new one.
pub fn get(store: &Store) -> Result<String> {
    let path = store.state(StateFile::CloneId);
    let recorded = store.state(StateFile::CloneFingerprint).text();
    let known = known(store);
    let id = match known.clone() {
        Some(id) if !is_copy(store, recorded.as_deref()) => id,
        // Derived from the location, so that a folder which a cloud drive mirrors gets one id on
        // each machine.
        Some(_) => digest(place(store))[..12].into(),
        None => digest(
            std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), &*path).to_le_bytes(),
        )[..12]
            .into(),
    };
    if known.as_ref() != Some(&id) {
        path.write(&id)?;
    }
    let fingerprint = fingerprint(store).at(&path)?.join("\n");
    if recorded.as_ref() != Some(&fingerprint) {
        // Without it the id still works, and only a copy goes unnoticed.
        let _ = store
            .state(StateFile::CloneFingerprint)
            .write(fingerprint.as_bytes());
    }
    Ok(id)
}

/// The id as the last write left it, for a reader, which holds no lock.
pub fn known(store: &Store) -> Option<String> {
    let is_id = |id: &String| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    store.state(StateFile::CloneId).text().filter(is_id)
}

/// False until a later copy of this store could be told from it.
pub fn has_fingerprint(store: &Store) -> bool {
    store.state(StateFile::CloneFingerprint).exists()
}

/// A copy differs in every part. Some of them also change when the store is moved, is restored
/// from a backup, or lies on a drive that is mounted again.
fn is_copy(store: &Store, recorded: Option<&str>) -> bool {
    let both = recorded.zip(fingerprint(store).ok());
    both.is_some_and(|(then, now)| {
        then.lines().count() == 3 && then.lines().zip(now).all(|(then, now)| then != now)
    })
}

fn place(store: &Store) -> String {
    let root = store.root.canonicalize().unwrap_or_default();
    format!("{} {}", process::machine_name(), root.display())
}

/// Where the id's file is, which file it is, and when its metadata last changed.
fn fingerprint(store: &Store) -> std::io::Result<[String; 3]> {
    let file = fs::metadata(store.state(StateFile::CloneId))?;
    let (stat, born) = (platform::stat(&file), platform::since_epoch(file.created()));
    Ok([
        digest(place(store)),
        format!("{} {}", stat.identity, born.as_nanos()),
        stat.changed.as_nanos().to_string(),
    ])
}
