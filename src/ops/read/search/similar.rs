//! Pairs of memories that say much the same, and so may conflict.

use std::collections::HashMap;

use super::recall::{Query, search};
use super::semantic::{paraphrases, similar_in_meaning};
use crate::error::Result;
use crate::format::{Key, Kind, Relation, wording};
use crate::index::{Entry, Order, Row, Terms, is_stop_word};
use crate::ops::read::graph::edge_summary::{RESOLUTIONS, edge_summary, edge_summary_of};
use crate::search::Hit;
use crate::search::related;
use crate::stores::{Selection, View};
use crate::text::phrase_key;

const ALIKE: f64 = 0.5;
const ALIKE_ACROSS_DOMAINS: f64 = 0.7;
/// A memory is compared with those that share one of its rarest words, and with at most this many.
const MAX_RIVALS: usize = 60;

pub struct Pair {
    pub a: Row,
    pub b: Row,
    /// From 0 to 1.
    pub similarity: f64,
    pub reason: String,
}

/// The most alike first. Pairs that an edge marks as contradicting or resolved are known already.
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
        .map(|pair| (pair, "they share most of their words"));
    let by_meaning = similar_in_meaning(view, &rows, ALIKE)?
        .into_iter()
        .map(|pair| (pair, "they are close in meaning"));
    let mut seen = std::collections::HashSet::new();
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
    Ok(pairs)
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

fn similar_memories(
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

/// Other live memories of the domain whose title has the same words.
pub fn possible_duplicates(view: &View, entry: &Entry) -> Result<Vec<Row>> {
    let letters = |title: &str| {
        phrase_key(title)
            .replace(|c: char| !c.is_alphanumeric() && c != ' ', "")
            .trim()
            .to_owned()
    };
    let Entry { row, .. } = entry;
    let mut rows = view.index.with_title(&row.title)?;
    rows.extend(
        similar_memories(view, entry, Some(&row.domain), 10, true)?
            .into_iter()
            .map(|hit| hit.entry.row),
    );
    rows.retain(|other| {
        other.id != row.id
            && !other.archived
            && other.domain == row.domain
            && letters(&other.title) == letters(&row.title)
            && !letters(&row.title).is_empty()
    });
    rows.sort_by_key(|other| other.id);
    rows.dedup_by_key(|other| other.id);
    Ok(rows)
}

/// Up to three live memories, of any domain, that share most of their words with this one or, by
/// the model, its meaning.
pub fn likely_duplicates(view: &View, entry: &Entry) -> Result<Vec<Row>> {
    const LEAST: f64 = 0.3;
    let mut others: Vec<_> = similar_memories(view, entry, None, 6, true)?
        .into_iter()
        .map(|hit| hit.entry)
        .collect();
    others.retain(|other| {
        other.row.id != entry.row.id && other.row.kind != Kind::Domain && !other.row.superseded
    });
    let texts: Vec<_> = [entry]
        .into_iter()
        .chain(&others)
        .map(|entry| wording::full_text(&entry.memory))
        .collect();
    let mut pairs = Vocabulary::of(&texts).alike(0.0);
    let has_its_title =
        |at: usize| phrase_key(&others[at - 1].row.title) == phrase_key(&entry.row.title);
    pairs.retain(|(a, b, similarity)| *a == 0 && (*similarity >= LEAST || has_its_title(*b)));
    pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut found: Vec<_> = pairs
        .iter()
        .map(|(_, at, _)| others[at - 1].row.clone())
        .collect();
    for id in paraphrases(view, entry.row.id)?.into_iter().take(10) {
        let row = view.index.row(id)?;
        found.extend(
            (!row.archived && !row.superseded && found.iter().all(|known| known.id != id))
                .then_some(row),
        );
    }
    found.truncate(3);
    Ok(found)
}

/// For the first memory of a domain: one in another domain that says much the same.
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

/// The distinct words of some texts, by number.
struct Vocabulary {
    texts: Vec<Vec<usize>>,
    /// The texts that hold each word.
    holders: Vec<Vec<usize>>,
}

impl Vocabulary {
    fn of(texts: &[String]) -> Self {
        let mut terms = Terms::default();
        let mut numbers = HashMap::new();
        let mut holders = Vec::<Vec<usize>>::new();
        let mut numbered = Vec::new();
        for (at, text) in texts.iter().enumerate() {
            let mut words = Vec::new();
            for term in terms.significant(text) {
                let next = numbers.len();
                words.push(*numbers.entry(term).or_insert(next));
            }
            holders.resize(numbers.len(), Vec::new());
            words.iter().for_each(|&word| holders[word].push(at));
            words.sort_unstable();
            numbered.push(words);
        }
        Self {
            texts: numbered,
            holders,
        }
    }

    /// Pairs by the cosine of their words, of which rare ones weigh more.
    fn alike(&self, least: f64) -> Vec<(usize, usize, f64)> {
        // A small store says little about which words are rare, so it is padded.
        let weights: Vec<f64> = self
            .holders
            .iter()
            .map(|holders| {
                ((self.texts.len() + 30) as f64 / (holders.len() + 2) as f64)
                    .ln()
                    .powi(2)
            })
            .collect();
        let lengths: Vec<f64> = self
            .texts
            .iter()
            .map(|words| words.iter().map(|&word| weights[word]).sum::<f64>().sqrt())
            .collect();
        let mut pairs = Vec::new();
        for (a, words) in self.texts.iter().enumerate() {
            let mut rarest = words.clone();
            rarest.sort_by_key(|&word| self.holders[word].len());
            let later = rarest.iter().flat_map(|&word| {
                &self.holders[word][self.holders[word].partition_point(|&b| b <= a)..]
            });
            let mut rivals: Vec<usize> = later.copied().take(MAX_RIVALS).collect();
            rivals.sort_unstable();
            rivals.dedup();
            for b in rivals {
                let shared = words
                    .iter()
                    .filter(|word| self.texts[b].binary_search(word).is_ok());
                let similarity =
                    shared.map(|&word| weights[word]).sum::<f64>() / (lengths[a] * lengths[b]);
                pairs.extend((similarity >= least).then_some((a, b, similarity.min(1.0))));
            }
        }
        pairs
    }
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
