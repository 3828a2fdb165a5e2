//! A memory's text, put together for comparing, searching and showing.

use super::edge;
use crate::format::memory::Memory;
use crate::format::names::hash::digest;
use crate::format::names::slug;
use crate::format::schema::keys::Key;
use crate::format::schema::relation::Relation;
use crate::format::syntax::source;

/// A memory's title, body and rationale. Two memories of one kind are the same if all three agree.
pub fn parts(memory: &Memory) -> [&str; 3] {
    [
        memory.text(Key::Title).unwrap_or_default(),
        &memory.body,
        memory.text(Key::Why).unwrap_or_default(),
    ]
}

/// What is hashed to set a new memory's slug apart from one that is taken. `round` counts the tries.
pub fn identity(memory: &Memory, round: usize) -> String {
    format!(
        "{}\n{}\n{round}",
        memory.kind_name(),
        parts(memory).join("\n")
    )
}

/// The title on a line of its own, the body and the rationale.
pub fn full_text(memory: &Memory) -> String {
    parts(memory)
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The body, every key and value, and the comments, a line each.
pub fn all_text(memory: &Memory) -> String {
    let values = memory
        .fields
        .iter()
        .flat_map(|(key, value)| [vec![key], value.scalars()].concat());
    let parts: Vec<_> = [memory.body()].into_iter().chain(values).collect();
    format!("{}\n{}", parts.join("\n"), comments(memory))
}

/// The title and the body, without the rationale.
pub fn statement(memory: &Memory) -> String {
    match (memory.text(Key::Title), memory.body()) {
        (Some(title), "") => title.into(),
        (Some(title), body) if !body.starts_with(title) => format!("{title}: {body}"),
        (_, body) => body.into(),
    }
}

/// Whether two separately created memories are duplicates. A rationale that only one of them has does not
/// count as a difference.
pub fn says_the_same(memory: &Memory, other: &Memory) -> bool {
    let ([title, body, why], theirs) = (parts(memory), parts(other));
    memory.kind() == other.kind()
        && [title, body] == theirs[..2]
        && (why == theirs[2] || why.is_empty() || theirs[2].is_empty())
}

/// Whether two versions of a memory would tell an agent the same, on the same occasions.
pub fn has_same_effect(a: &Memory, b: &Memory) -> bool {
    use Key::*;
    let keys = [
        Keywords, Paths, Commands, Exclude, Always, OnRequest, Pinned, Status, Target,
    ];
    let overridden = |memory: &Memory| {
        let edges = edge::stated(&memory.fields).into_iter();
        let overriding =
            edges.filter(|edge| edge.rel.is_any(&[Relation::Supersedes, Relation::Corrects]));
        overriding.map(|edge| edge.to).collect::<Vec<_>>()
    };
    (a.kind(), parts(a), overridden(a)) == (b.kind(), parts(b), overridden(b))
        && keys
            .iter()
            .all(|key| a.fields.get(key) == b.fields.get(key))
}

/// The text after the `#` on each line of the front matter.
pub fn comments(memory: &Memory) -> String {
    let source::Layout::Fenced { yaml, .. } = memory.source.layout() else {
        return String::new();
    };
    let comments = memory.source.text[yaml]
        .lines()
        .filter_map(|line| line.split_once('#'));
    comments
        .map(|(_, comment)| format!("{comment}\n"))
        .collect()
}

/// A hash of a memory's content, without its path and dates.
pub fn fingerprint(memory: &Memory) -> String {
    let said = memory.fields.iter().filter(|(key, _)| {
        !["slug", slug::SECOND_KEY, "source", "created", "updated"]
            .contains(&key.to_lowercase().as_str())
    });
    let mut said: Vec<_> = said
        .map(|(key, value)| (key.to_lowercase(), value.scalars()))
        .collect();
    said.sort();
    let parts = said
        .iter()
        .flat_map(|(key, scalars)| [key.as_str()].into_iter().chain(scalars.iter().copied()));
    digest(parts.chain([memory.body()]).collect::<Vec<_>>().join("\0"))[..16].into()
}
