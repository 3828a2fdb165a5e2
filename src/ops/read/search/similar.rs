//! Pairs of memories that say much the same, and so may conflict.

use std::collections::{HashMap, HashSet};

use super::recall::{Query, search};
use super::semantic::similar_in_meaning;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::format::{Key, Kind, Relation, wording};
use crate::index::{Entry, Order, Row, Terms, is_stop_word};
use crate::ops::read::graph::edge_summary::{RESOLUTIONS, edge_summary, edge_summary_of};
use crate::search::Hit;
use crate::search::related;
use crate::stores::{Selection, View};
use crate::text::phrase_key;

const BY_WORDS: &str = "they share most of their words";
const ALIKE: f64 = 0.5;
const ALIKE_ACROSS_DOMAINS: f64 = 0.7;

pub struct Pair {
    pub a: Row,
    pub b: Row,
    /// How alike the two are, from 0 to 1.
    pub similarity: f64,
    pub reason: String,
}

/// The pairs of memories that may conflict, most alike first, with one pair of each group at the front. Pairs
/// that an edge already marks as contradicting or resolved are left out.
pub fn possible_conflicts(view: &View, selection: &Selection) -> Result<Vec<Pair>> {
    let mut rows = view.in_order(selection, Order::OldestFirst)?;
    rows.retain(|row| !row.superseded);
    rows.sort_by(|a, b| a.slug.cmp(&b.slug));
    let texts = rows
        .iter()
        .map(|row| Ok(wording::full_text(&view.entry(row)?.memory)))
        .collect::<Result<Vec<_>>>()?;
    let summary = edge_summary(view, &view.filter(selection)?)?;
    let known = [
        &RESOLUTIONS[..],
        &[Relation::Contradicts, Relation::Corrects],
    ]
    .concat();
    let mut pairs = Vec::new();
    let by_words = Vocabulary::of(&texts)
        .alike(ALIKE)
        .into_iter()
        .map(|pair| (pair, BY_WORDS));
    let by_meaning = similar_in_meaning(view, &rows, ALIKE)?
        .into_iter()
        .map(|pair| (pair, "they are close in meaning"));
    let mut seen = HashSet::new();
    for ((a, b, similarity), how) in by_words
        .chain(by_meaning)
        .filter(|((a, b, _), _)| seen.insert((*a, *b)))
    {
        let (a, b) = (&rows[a], &rows[b]);
        if (a.domain == b.domain || similarity >= ALIKE_ACROSS_DOMAINS)
            && summary.peers(a.id, &known).all(|peer| peer != b.id)
        {
            let reason = format!("{how}, and no edge says how they relate");
            pairs.push(Pair {
                a: a.clone(),
                b: b.clone(),
                similarity,
                reason,
            });
        }
    }
    pairs.sort_by(|a, b| {
        b.similarity
            .total_cmp(&a.similarity)
            .then_with(|| (&a.a.slug, &a.b.slug).cmp(&(&b.a.slug, &b.b.slug)))
    });
    Ok(one_of_each_group_first(pairs))
}

/// Moves all but the first pair of each group to the end, where a group is a set of memories that share their
/// words. Records written to one template are all alike, and their pairs would push out every other. Likeness
/// in meaning makes no group, since chains of it would join most of a store.
fn one_of_each_group_first(pairs: Vec<Pair>) -> Vec<Pair> {
    let mut neighbours = HashMap::<_, Vec<_>>::new();
    for Pair { a, b, .. } in pairs
        .iter()
        .filter(|pair| pair.reason.starts_with(BY_WORDS))
    {
        neighbours.entry(a.id).or_default().push(b.id);
        neighbours.entry(b.id).or_default().push(a.id);
    }
    let mut listed = HashSet::new();
    let (mut firsts, others): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|pair| {
        let mut group = vec![pair.a.id, pair.b.id];
        let is_first = group.iter().all(|id| !listed.contains(id));
        while let Some(id) = group.pop().filter(|_| is_first) {
            listed.insert(id);
            group.extend(neighbours.remove(&id).unwrap_or_default());
        }
        is_first
    });
    firsts.extend(others);
    firsts
}

/// Live memories that are like this one and not linked to it, each with the reason. With
/// `lexical`, no model is asked.
pub fn suggestions(
    view: &View,
    entry: &Entry,
    limit: usize,
    lexical: bool,
) -> Result<Vec<(Row, String)>> {
    let summary = edge_summary_of(view, [&entry.row])?;
    let linked: Vec<_> = summary
        .live_edges(entry.row.id)
        .flat_map(|edge| [edge.from, edge.to])
        .chain([entry.row.id])
        .collect();
    let hits = similar_memories(
        view,
        entry,
        Some(&entry.row.domain),
        limit.saturating_add(linked.len() + 1),
        lexical,
    )?;
    let unlinked = hits
        .into_iter()
        .filter(|hit| !linked.contains(&hit.entry.row.id) && hit.entry.row.kind != Kind::Domain);
    Ok(unlinked
        .take(limit)
        .map(|hit| (likeness(entry, &hit.entry), hit.entry.row))
        .map(|(reason, row)| (row, reason))
        .collect())
}

/// The few suggestions that are worth an agent's reading after a write: those that share a tag, or two
/// words of the title.
pub fn close_suggestions(view: &View, entry: &Entry) -> Result<Vec<(Row, String)>> {
    let mut terms = Terms::default();
    let (words, tags) = (
        related::subject_terms(&entry.row.title, &mut terms),
        entry.row.tags.to_lowercase(),
    );
    let mut found = suggestions(view, entry, 5, true)?;
    found.retain(|(row, _)| {
        let theirs = related::subject_terms(&row.title, &mut terms);
        let shared = theirs.iter().filter(|word| words.contains(word));
        shared.count() >= words.len().min(theirs.len()).clamp(1, 2)
            || row
                .tags
                .to_lowercase()
                .lines()
                .any(|tag| tags.lines().any(|own| own == tag))
    });
    found.truncate(3);
    Ok(found)
}

pub(super) fn similar_memories(
    view: &View,
    entry: &Entry,
    domain: Option<&str>,
    limit: usize,
    lexical: bool,
) -> Result<Vec<Hit>> {
    let text = format!(
        "{} {}",
        entry.row.title,
        entry.memory.list(Key::Tags).join(" ")
    );
    search(
        view,
        &Query {
            text,
            selection: Selection::of(&[], domain),
            limit,
            lexical,
            ..Query::default()
        },
    )
}

/// If this is the only memory of its domain, a memory in another domain that says much the same.
pub fn better_domain(view: &View, entry: &Entry) -> Result<Option<Row>> {
    if view
        .list(&Selection::of(&[], Some(&entry.row.domain)), Some(2))?
        .len()
        > 1
    {
        return Ok(None);
    }
    let is_alike = |hit: &Hit| {
        !Vocabulary::of(&[entry, &hit.entry].map(|entry| wording::full_text(&entry.memory)))
            .alike(ALIKE)
            .is_empty()
    };
    let hits = similar_memories(view, entry, None, 5, true)?.into_iter();
    Ok(hits
        .filter(|hit| hit.entry.row.id != entry.row.id)
        .find(is_alike)
        .map(|hit| hit.entry.row))
}

fn likeness(a: &Entry, b: &Entry) -> String {
    let shared = |label: &str, [mine, theirs]: [Vec<String>; 2]| {
        let both: Vec<_> = mine
            .into_iter()
            .filter(|word| theirs.contains(word))
            .collect();
        (!both.is_empty()).then(|| format!("{label}: {}", both.join(", ")))
    };
    let tags = [a, b].map(|entry| {
        entry
            .memory
            .list(Key::Tags)
            .iter()
            .map(|tag| tag.to_lowercase())
            .collect()
    });
    let words = [a, b].map(|entry| {
        let title = phrase_key(&entry.row.title);
        title
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() >= 3 && !is_stop_word(word))
            .map(str::to_owned)
            .collect()
    });
    let parts: Vec<_> = [
        shared("shares tags", tags),
        shared("similar label words", words),
    ]
    .into_iter()
    .flatten()
    .collect();
    if parts.is_empty() {
        "similar text".into()
    } else {
        parts.join("; ")
    }
}
