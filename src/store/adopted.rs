//! Records when the files that `init` took over were originally written.
//!
//! Git keeps no file times, and adopting a note does not edit it. So each clone keeps the times in a file of
//! its own, where a line holds a time and a hash of the note's path and content.

use std::collections::HashMap;
use std::fs;

use super::git::Oid;
use super::layout::Store;
use super::{clone_id, disk};
use crate::error::Result;
use crate::format::{Moment, Source, digest};

const FOLDER: &str = ".memrepo/adopted";

pub fn key(path: &str, blob: Oid) -> String {
    digest(format!("{blob} {path}"))[..16].into()
}

/// The recorded times of all clones, by the hash that `key` returns.
pub fn times(store: &Store) -> HashMap<String, Moment> {
    let texts: Vec<_> = disk::entries(&store.root.join(FOLDER))
        .map(|file| Source::decode(&fs::read(file.path()).unwrap_or_default()).text)
        .collect();
    let lines = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.split_once(' '));
    lines
        .filter_map(|(time, key)| Some((key.trim().into(), Moment::parse(time).ok()?)))
        .collect()
}

pub fn record(store: &Store, mut files: Vec<(String, Moment)>) -> Result<()> {
    let known = times(store);
    files.retain(|(key, _)| !known.contains_key(key));
    if files.is_empty() {
        return Ok(());
    }
    let file = disk::inside(&store.root, &format!("{FOLDER}/{}", clone_id::get(store)?))?;
    let mut bytes = fs::read(&file).unwrap_or_default();
    bytes.extend(
        files
            .iter()
            .flat_map(|(key, time)| format!("{time} {key}\n").into_bytes()),
    );
    disk::write_atomically(&file, &bytes)
}
