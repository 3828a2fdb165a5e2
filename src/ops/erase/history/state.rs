//! Erases from a store's state files, each in the way that its class requires.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::on_disk;
use crate::error::{AtPath, Result};
use crate::format::path;
use crate::index::{Database, database::TIMEOUT};
use crate::ops::erase::rules::eraser::{Eraser, is_binary};
use crate::ops::erase::rules::erasure::Erasure;
use crate::store::State;
use crate::store::blob_id;
use crate::store::{Class, StateFile, Store, disk};

/// The caches that are made of one store's own memories, and are slow to make again.
const DERIVED: [StateFile; 3] = [StateFile::Index, StateFile::PathLog, StateFile::Vectors];
/// The state files of the user's own store that may quote any of the user's stores.
const ABOUT_ANY_STORE: [StateFile; 3] = [StateFile::Drafts, StateFile::News, StateFile::Given];

type Files = Vec<(PathBuf, Vec<u8>)>;

/// The path and content of each state file of a class, without binary files and the `DERIVED` caches.
pub fn files(store: &Store, class: Class) -> Files {
    let is_derived = |state: &State| DERIVED.iter().any(|file| *store.state(*file) == **state);
    read(
        store
            .state_of_class(class)
            .filter(|state| !is_derived(state)),
    )
}

fn read(states: impl Iterator<Item = State>) -> Files {
    let entries = states.flat_map(walkdir::WalkDir::new).flatten();
    let with_content = entries.filter_map(|entry| {
        let bytes = fs::read(entry.path())
            .ok()
            .filter(|bytes| !is_binary(bytes))?;
        Some((entry.into_path(), bytes))
    });
    with_content.collect()
}

/// The files of `ABOUT_ANY_STORE` to clean in the user's own store after an erasure in another store. There
/// are none if the own store has the erased memory too, as after `share --to own`, since its drafts are
/// then about its own copy.
fn users_texts(own: &Store, eraser: &Eraser) -> Files {
    let has_its_own_copy = eraser.erasures().any(Erasure::has_files)
        && on_disk(own).any(|(file, bytes)| eraser.drops(&file, blob_id(&bytes), &bytes).is_some());
    read(
        ABOUT_ANY_STORE
            .iter()
            .filter(|_| !has_its_own_copy)
            .map(|file| own.state(*file)),
    )
}

/// The texts and caches of a store that hold something to erase.
pub fn holding(store: &Store, eraser: &Eraser) -> Vec<PathBuf> {
    holding_among(
        [files(store, Class::Text), files(store, Class::Cache)],
        eraser,
    )
}

/// The texts and caches of the user's own store that hold something to erase, for an erasure in another
/// store.
pub fn holding_for_user(own: &Store, eraser: &Eraser) -> Vec<PathBuf> {
    holding_among([users_texts(own, eraser), files(own, Class::Cache)], eraser)
}

fn holding_among(all: [Files; 2], eraser: &Eraser) -> Vec<PathBuf> {
    let holding = all
        .into_iter()
        .flatten()
        .filter(|(file, bytes)| erased(eraser, file, bytes).is_some());
    holding.map(|(file, _)| file).collect()
}

/// Rewrites a store's state files of the class `Text`, and deletes its caches. `and_then` makes a further
/// change to each text after the erasing.
pub fn clean(store: &Store, eraser: &Eraser, and_then: impl Fn(&[u8]) -> Vec<u8>) -> Result<()> {
    // Other processes may have the index open, so it is emptied in place.
    Database::discard(store, TIMEOUT);
    let index = store.state(StateFile::Index);
    store
        .state_of_class(Class::Cache)
        .filter(|cache| **cache != *index)
        .for_each(|cache| cache.remove());
    rewrite(files(store, Class::Text), eraser, and_then)
}

/// Cleans what [`holding_for_user`] finds.
pub fn clean_for_user(own: &Store, eraser: &Eraser) -> Result<()> {
    for file in holding_among([files(own, Class::Cache), Vec::new()], eraser) {
        let _ = fs::remove_file(file);
    }
    rewrite(users_texts(own, eraser), eraser, <[u8]>::to_vec)
}

fn rewrite(texts: Files, eraser: &Eraser, and_then: impl Fn(&[u8]) -> Vec<u8>) -> Result<()> {
    for (file, bytes) in texts {
        let new = and_then(&erased(eraser, &file, &bytes).unwrap_or_else(|| bytes.clone()));
        if new != bytes {
            disk::write_atomically(&file, &new)?;
        }
        // A file that could not be put back from the trash keeps its original name, which may hold the
        // erased text.
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let has_users_name =
            path::without_extension(&name) != name && !name.starts_with("memrepo-");
        if has_users_name && eraser.shown(&name) != name {
            disk::rename_new(&file, &file.with_file_name(eraser.shown(&name))).at(&file)?;
        }
    }
    Ok(())
}

/// A state file's content without what is erased, or None if nothing changes. In JSON only the strings
/// change, so that the file still parses.
fn erased(eraser: &Eraser, file: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
    fn erase_strings(eraser: &Eraser, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Some(new) = eraser.copy(text.as_bytes()) {
                    *text = String::from_utf8_lossy(&new).into_owned();
                }
            }
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| erase_strings(eraser, item)),
            Value::Object(fields) => fields
                .values_mut()
                .for_each(|item| erase_strings(eraser, item)),
            _ => {}
        }
    }
    let is_draft = file
        .parent()
        .is_some_and(|folder| folder.ends_with(StateFile::Drafts.file_name()));
    let Some(old) = serde_json::from_slice::<Value>(bytes)
        .ok()
        .filter(|json| !is_draft && (json.is_array() || json.is_object()))
    else {
        return eraser.copy(bytes);
    };
    let mut new = old.clone();
    erase_strings(eraser, &mut new);
    (new != old).then(|| new.to_string().into_bytes())
}
