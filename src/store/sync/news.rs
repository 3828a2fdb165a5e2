//! What a sync did that the user has to hear of. One may run with nobody watching, so this waits for the next.

use std::fs;

use crate::error::Result;
use crate::store::layout::Store;
use crate::store::state::StateFile;

pub fn keep(store: &Store, lines: &[String]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let old = store.state(StateFile::News).text().unwrap_or_default();
    store
        .state(StateFile::News)
        .write(format!("{old}{}\n", lines.join("\n")).as_bytes())
}

pub fn take(store: &Store) -> Vec<String> {
    let Ok(news) = fs::read_to_string(store.state(StateFile::News)) else {
        return Vec::new();
    };
    store.state(StateFile::News).remove();
    news.lines().map(str::to_owned).collect()
}
