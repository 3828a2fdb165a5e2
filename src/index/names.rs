//! How the names and tags of memories stand in the index.

use crate::format::{Memory, hash, keys, path, properties, slug};

/// The ways to name a memory, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Slug,
    Alias,
    Path,
    FileName,
    /// A site generator's slug or a permalink. Also the slug that the memory's path would give, if another
    /// memory has taken that.
    OtherSlug,
    Title,
    /// The id of what the memory was imported from.
    Source,
    /// The file's name or the title as a wiki spells it: with no escapes, or with other signs between the
    /// words.
    PageName,
}

/// The condition on the table `names` for the names that a link may use.
pub fn linkable() -> String {
    format!("rank != {}", Naming::Source as u8)
}

/// The hashed key of each of a memory's names, with the kind of name. The first is the slug's.
pub fn of(memory: &Memory, title: &str) -> Vec<(i64, Naming)> {
    let page = path::typed_name(&memory.path, &memory.fields);
    let permalink = memory
        .text(keys::PERMALINK)
        .map(|link| link.trim_matches('/'));
    let respelled = [
        Some(path::stem(&memory.path)),
        page.as_deref(),
        Some(title),
        permalink.map(path::file_name),
    ];
    let mut respelled: Vec<_> = respelled
        .into_iter()
        .flatten()
        .filter(|_| page.is_some())
        .filter_map(words_only)
        .collect();
    // A link that spells a file's name must win over one that spells another note's title.
    respelled.retain(|words| {
        name_key(words) != name_key(title)
            || page.as_deref().and_then(words_only).as_ref() == Some(words)
    });
    let site_names = slug::of_site(&memory.fields).into_iter().chain(permalink);
    let kinds = [
        (vec![memory.slug()], Naming::Slug),
        (properties::aliases(memory), Naming::Alias),
        (vec![memory.path.clone()], Naming::Path),
        (vec![path::file_name(&memory.path).into()], Naming::FileName),
        (site_names.map(Into::into).collect(), Naming::OtherSlug),
        (
            page.into_iter()
                .chain(respelled)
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

/// A name's words joined by single spaces, whatever separated them. The signs of `C++` and `C#` stay.
fn words_only(name: &str) -> Option<String> {
    let name = slug::lookup_key(name);
    let words = name.split(|c: char| {
        !c.is_alphanumeric() && c.is_ascii() && !"+#".contains(c) || "–—".contains(c)
    });
    Some(
        words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
    )
    .filter(|words| !words.is_empty())
}

pub fn name_key(name: &str) -> i64 {
    hash::hash(slug::lookup_key(name)) as i64
}

/// The key by which a link is looked up if no memory has its exact name. It goes by the words of the file's
/// name, so that `[[Site Roadmap]]` finds `site_roadmap.md`, and a link by path holds after either end has
/// moved.
pub fn fallback_key(name: &str) -> Option<i64> {
    let file_name = path::file_name(name);
    // A slug names one memory, and must not find another whose title has the same words.
    let words = words_only(file_name).filter(|_| !slug::is_slug(&slug::lookup_key(file_name)));
    Some(name_key(words.as_deref().unwrap_or(file_name))).filter(|key| *key != name_key(name))
}

/// How a tag stands in the `tags` column, so that it is found whole and in any letter case.
pub fn tag_mark(tag: &str) -> String {
    format!("\n{}\n", slug::lookup_key(tag.trim_start_matches('#')))
}
