//! The id by which commits and read stamps tell one clone from another.

use std::fs;

use super::layout::Store;
use super::state::StateFile;
use crate::error::{AtPath, Result};
use crate::format::digest;
use crate::platform::{self, process};

/// This clone's id, which is made on first use. A copy of the store gets a new id. The caller must hold the
/// store's lock.
pub fn get(store: &Store) -> Result<String> {
    let path = store.state(StateFile::CloneId);
    let recorded = store.state(StateFile::CloneFingerprint).text();
    let known = known(store);
    let id = match known.clone() {
        Some(id) if !is_copy(store, recorded.as_deref()) => id,
        // A copy's id is derived from its location, so that a folder which a cloud drive mirrors gets one id
        // on each machine.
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
        // A failed write is ignored: without the fingerprint the id still works, and only a copy of the store
        // goes unnoticed.
        let _ = store
            .state(StateFile::CloneFingerprint)
            .write(fingerprint.as_bytes());
    }
    Ok(id)
}

/// The clone's id as the last write left it. It changes no file, so a reader can call it without the lock.
pub fn known(store: &Store) -> Option<String> {
    let is_id = |id: &String| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    store.state(StateFile::CloneId).text().filter(is_id)
}

/// Whether the fingerprint is recorded, without which a later copy of this store cannot be recognised.
pub fn has_fingerprint(store: &Store) -> bool {
    store.state(StateFile::CloneFingerprint).exists()
}

/// Whether the store is a copy of the one whose fingerprint is `recorded`. All three parts must differ, since
/// some also change when the store is moved, is restored from a backup, or lies on a drive that is mounted
/// again.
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

/// The three values that tell the id's file from a copy: a hash of the store's location, the file's inode and
/// creation time, and when its metadata last changed.
fn fingerprint(store: &Store) -> std::io::Result<[String; 3]> {
    let file = fs::metadata(store.state(StateFile::CloneId))?;
    let (stat, born) = (platform::stat(&file), platform::since_epoch(file.created()));
    Ok([
        digest(place(store)),
        format!("{} {}", stat.identity, born.as_nanos()),
        stat.changed.as_nanos().to_string(),
    ])
}
