//! How the names and tags of memories stand in the index.

use crate::format::{hash, slug};

/// The ways to name a memory, strongest first. A link may use those before the title.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Slug,
    Alias,
    Path,
    FileName,
    Title,
    /// The id of what it was imported from.
    Source,
}

pub fn name_key(name: &str) -> i64 {
    hash::hash(slug::lookup_key(name)) as i64
}

/// A link by path still holds after either end has moved.
pub fn fallback_key(name: &str) -> Option<i64> {
    name.rsplit_once('/')
        .map(|(_, file_name)| name_key(file_name))
}

/// How a tag stands in the `tags` column, so that it is found whole and in any letter case.
pub fn tag_mark(tag: &str) -> String {
    format!("\n{}\n", slug::lookup_key(tag.trim_start_matches('#')))
}
