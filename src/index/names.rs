//! How the names and tags of memories stand in the index.

use crate::format::{Memory, hash, path, properties, slug};

/// The ways to name a memory, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Slug,
    Alias,
    Path,
    FileName,
    /// A site generator's slug, or the one from its path if another memory has that.
    OtherSlug,
    Title,
    /// The id of what it was imported from.
    Source,
    /// Its file's name as Logseq or a wiki shows it, with no escapes or with spaces for dashes.
    PageName,
}

/// The condition on `names` for those that a link may use.
pub fn linkable() -> String {
    format!(
        "rank NOT IN ({}, {})",
        Naming::Title as u8,
        Naming::Source as u8
    )
}

/// The first is its slug.
pub fn of(memory: &Memory, title: &str) -> Vec<(i64, Naming)> {
    let page = path::typed_name(&memory.path, &memory.fields);
    let spaced = page.as_ref().map(|name| name.replace(['-', '_'], " "));
    let kinds = [
        (vec![memory.slug()], Naming::Slug),
        (properties::aliases(memory), Naming::Alias),
        (vec![memory.path.clone()], Naming::Path),
        (vec![path::file_name(&memory.path).into()], Naming::FileName),
        (
            Vec::from_iter(slug::of_site(&memory.fields).map(Into::into)),
            Naming::OtherSlug,
        ),
        (
            page.into_iter()
                .chain(spaced)
                .chain(properties::day_names(&memory.path))
                .collect(),
            Naming::PageName,
        ),
    ];
    let mut seen = rustc_hash::FxHashSet::default();
    let names = kinds
        .iter()
        .flat_map(|(names, naming)| names.iter().map(|name| (name_key(name), *naming)));
    let mut names: Vec<_> = names.filter(|(key, _)| seen.insert(*key)).collect();
    names.push((name_key(title), Naming::Title));
    names.extend(memory.source("id").map(|id| (name_key(id), Naming::Source)));
    names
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
