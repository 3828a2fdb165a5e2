//! What a sync did that the user has to hear of. One may run with nobody watching, so this waits for the next.

use std::fs;

use crate::error::Result;
use crate::store::disk;
use crate::store::layout::Store;

const NEWS: &str = "proposal-news";

pub fn keep(store: &Store, lines: &[String]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let old = fs::read_to_string(store.state(NEWS)).unwrap_or_default();
    disk::write_atomically(
        &store.state(NEWS),
        format!("{old}{}\n", lines.join("\n")).as_bytes(),
    )
}

pub fn take(store: &Store) -> Vec<String> {
    let Ok(news) = fs::read_to_string(store.state(NEWS)) else {
        return Vec::new();
    };
    let _ = fs::remove_file(store.state(NEWS));
    news.lines().map(str::to_owned).collect()
}
