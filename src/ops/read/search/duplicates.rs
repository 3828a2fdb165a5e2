//! The few memories that one memory repeats, or may replace.

use super::semantic::paraphrases;
use super::similar::similar_memories;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::format::{Kind, Relation, wording};
use crate::index::{Entry, Id, Row, Terms, citations};
use crate::ops::read::graph::edge_summary::{RESOLUTIONS, edge_summary_of};
use crate::ops::read::rules::GLOBAL;
use crate::search::related::subject_terms;
use crate::stores::View;
use crate::text::phrase_key;

const MOST: usize = 3;
/// The least score at which a memory is reported. Word similarity contributes from 0 to 1.
const LEAST: f64 = 0.3;
/// The most other memories that may name a file for it to count. A file that more name says little about any
/// two of them.
const MAX_NAMING: usize = 5;
const MAX_FILES: usize = 10;

/// The likely duplicates that an agent may deal with as it saves: those in the memory's own domain or in
/// `global`.
pub fn possible_duplicates(view: &View, entry: &Entry) -> Result<Vec<Row>> {
    find(view, entry, Some(&entry.row.domain))
}

/// The likely duplicates in any domain, for a person to look at.
pub fn likely_duplicates(view: &View, entry: &Entry) -> Result<Vec<Row>> {
    find(view, entry, None)
}

/// A memory's likely duplicates, likeliest first. Those that an edge already links to it as resolved,
/// superseded or corrected are left out.
fn find(view: &View, entry: &Entry, domain: Option<&str>) -> Result<Vec<Row>> {
    let own = &entry.row;
    let by_code = sharing_code(view, entry)?;
    let by_meaning = paraphrases(view, own.id)?
        .into_iter()
        .take(MOST)
        .map(|id| (id, LEAST));
    let bonuses: Vec<_> = by_code.into_iter().chain(by_meaning).collect();

    let mut rows = view.index.with_title(&own.title)?;
    for domain in [domain]
        .into_iter()
        .chain(domain.filter(|name| *name != GLOBAL).map(|_| Some(GLOBAL)))
    {
        rows.extend(
            similar_memories(view, entry, domain, 8, true)?
                .into_iter()
                .map(|hit| hit.entry.row),
        );
    }
    for (id, _) in &bonuses {
        rows.push(view.index.row(*id)?);
    }
    let settling = [&RESOLUTIONS[..], &[Relation::Corrects]].concat();
    let settled: Vec<_> = edge_summary_of(view, [own])?
        .peers(own.id, &settling)
        .chain([own.id])
        .collect();
    rows.retain(|row| {
        !(row.archived
            || row.superseded
            || row.broken
            || row.kind == Kind::Domain
            || settled.contains(&row.id))
            && domain.is_none_or(|name| [name, GLOBAL].contains(&row.domain.as_str()))
    });
    rows.sort_by_key(|row| row.id);
    rows.dedup_by_key(|row| row.id);

    let (own_text, mut terms, mut scored) = (
        wording::full_text(&entry.memory),
        Terms::default(),
        Vec::new(),
    );
    for row in rows {
        let texts = [
            own_text.clone(),
            wording::full_text(&view.entry(&row)?.memory),
        ];
        let similarity = Vocabulary::of(&texts)
            .alike(0.0)
            .pop()
            .map_or(0.0, |(.., similarity)| similarity);
        // Between two very short texts, one shared word would reach the threshold, so its score is capped.
        let [ours, theirs] = texts.each_ref().map(|text| terms.significant(text));
        let shares_one = ours
            .iter()
            .filter(|term| theirs.contains(term))
            .take(2)
            .count()
            < 2;
        let by_words = if shares_one {
            similarity.min(LEAST / 2.0)
        } else {
            similarity
        };
        let bonus = bonuses
            .iter()
            .filter(|(id, _)| *id == row.id)
            .map(|(_, bonus)| *bonus)
            .fold(0.0, f64::max);
        let score = by_words.max(title_likeness(&own.title, &row.title, &mut terms)) + bonus;
        scored.extend((score >= LEAST).then_some((score, row)));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().take(MOST).map(|(_, row)| row).collect())
}

/// The share of the longer title's subject words that both have. One word in common counts for nothing.
fn title_likeness(one: &str, other: &str, terms: &mut Terms) -> f64 {
    let letters = |title| phrase_key(title).replace(|c: char| !c.is_alphanumeric(), "");
    let [ours, theirs] = [one, other].map(|title| subject_terms(title, terms));
    match ours.iter().filter(|term| theirs.contains(term)).count() {
        _ if !letters(one).is_empty() && letters(one) == letters(other) => 1.0,
        0 | 1 => 0.0,
        shared => shared as f64 / ours.len().max(theirs.len()) as f64,
    }
}

/// The memories that name the same code, each with a bonus for its score. Citing the same code is enough by
/// itself, while a mention, or another symbol of the file, needs some words in common too.
fn sharing_code(view: &View, entry: &Entry) -> Result<Vec<(Id, f64)>> {
    let mut found = Vec::new();
    for own in citations::of(&entry.memory).iter().take(MAX_FILES) {
        let mut others = citations::to_path(view.index, own.citation.path())?;
        others.retain(|(id, _)| *id != entry.row.id);
        let is_rare = others.len() <= MAX_NAMING;
        for (id, other) in others {
            let is_cited = !own.is_mention || !other.is_mention;
            match (own.citation.symbol(), other.citation.symbol()) {
                (Some(ours), Some(theirs)) if ours == theirs => found.push((id, 2.0 * LEAST)),
                _ if !is_rare => {}
                (None, _) | (_, None) if is_cited => found.push((id, LEAST)),
                _ => found.push((id, LEAST * 2.0 / 3.0)),
            }
        }
    }
    Ok(found)
}
