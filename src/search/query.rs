//! Ranked and literal search.

use super::related::Weights;
use super::snippet::snippet;
use super::vectors::{Reranker, Similarities};
use super::{passage, postings, rank};
use crate::error::Result;
use crate::format::{Moment, Source, wording};
use crate::index::{Entry, Filter, Id, Index, Order, Row, Terms, searchable};
use crate::text::shorten;

#[derive(Debug, Clone)]
pub struct Hit {
    pub entry: Entry,
    pub score: f64,
    pub snippet: String,
}

/// The ways of matching and ranking that a search uses besides the query's own words.
#[derive(Default)]
pub struct Matching<'a> {
    /// Treat a word that no memory contains as a typo, or as the start of a longer word.
    pub spelling: bool,
    pub meaning: Option<&'a Similarities>,
    pub reranker: Option<&'a dyn Reranker>,
    /// Domains whose memories rank above those that match about as well elsewhere.
    pub preferred: &'a [String],
}

/// Searches for memories with any of the query's words, best first. Every query is valid: there are no syntax
/// errors.
pub fn ranked(
    index: &Index,
    query: &str,
    filter: &Filter,
    limit: usize,
    matching: &Matching,
) -> Result<Vec<Hit>> {
    let mut terms = Terms::default();
    let words = postings::look_up(index, query, matching.spelling, &mut terms)?;
    if words.is_empty() {
        return literal(index, query, filter, limit);
    }
    let weights = rank::weights(index, &words)?;
    let rerank = matching.reranker.map(|reranker| {
        let by_term = words
            .iter()
            .zip(&weights)
            .flat_map(|(word, weight)| word.terms.iter().map(|term| (term.clone(), *weight)));
        let by_term: Weights = by_term.collect();
        move |rows: &[&Row]| {
            let passages = rows
                .iter()
                .map(|row| Ok(for_reranker(&index.entry((*row).clone())?, &by_term)));
            Ok(reranker.scores(query, &passages.collect::<Result<Vec<_>>>()?))
        }
    });
    let hits = rank::rank_hits(
        index,
        (&words, &weights),
        filter,
        limit,
        matching.meaning,
        matching.preferred,
        rerank.as_ref().map(|rerank| rerank as _),
    )?
    .into_iter()
    .map(|ranked| {
        let entry = index.entry(ranked.row)?;
        let snippet = snippet(&entry, &weights, |word| {
            let own = terms.of(word);
            let is_it = |at: &usize| {
                own.split(' ')
                    .any(|term| words[*at].terms.iter().any(|wanted| wanted == term))
            };
            (0..words.len()).filter(is_it).collect()
        });
        Ok(Hit {
            entry,
            snippet,
            score: ranked.score,
        })
    });
    hits.collect()
}

/// The text that the reranker reads for a memory: all of a short memory, or the title and the most relevant
/// passage of a long one. The memory's date comes first, since a question may name one.
fn for_reranker(Entry { row, memory, .. }: &Entry, weights: &Weights) -> String {
    const MAX_CHARS: usize = 500;
    let text = wording::full_text(memory);
    let day = Moment::from_unix(row.occurred.unwrap_or(row.created)).local_day();
    let day = day.format("%-d %B %Y");
    match row.chars <= MAX_CHARS {
        true => format!("{day}: {text}"),
        false => format!(
            "{day}: {}\n{}",
            shorten(&row.title, 150),
            passage::best(&text, &row.title, weights, MAX_CHARS)
        ),
    }
}

/// Memories that hold the text as it stands, in any letter case, newest first.
pub fn literal(index: &Index, text: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
    use unicode_normalization::UnicodeNormalization;
    let lower = |text: &str| {
        if text.is_ascii() {
            text.to_ascii_lowercase()
        } else {
            text.nfc().collect::<String>().to_lowercase()
        }
    };
    let wanted = lower(text);
    let first_word = wanted.split_whitespace().next().unwrap_or_default();
    // Parsing is slow, so first look in the raw file for a part that YAML never escapes.
    let plain_run = wanted
        .split(|c: char| !c.is_ascii_alphanumeric())
        .max_by_key(|run| run.len())
        .unwrap_or_default();

    let mut hits = Vec::new();
    for row in index.rows(filter, Order::NewestFirst, None)? {
        if hits.len() == limit {
            break;
        }
        let source = Source::decode(&index.bytes(row.id)?);
        if !source.text.to_ascii_lowercase().contains(plain_run) {
            continue;
        }
        let entry = index.entry(row)?;
        if searchable(&entry.memory)
            .iter()
            .any(|field| lower(field).contains(&wanted))
        {
            let snippet = snippet(&entry, &[1.0], |word| {
                Vec::from_iter(lower(word).contains(first_word).then_some(0))
            });
            hits.push(Hit {
                entry,
                score: 1.0,
                snippet,
            });
        }
    }
    Ok(hits)
}

/// The memories that hold all the words of one of these phrases, in some form.
pub fn with_any_phrase(index: &Index, phrases: &[&str]) -> Result<std::collections::HashSet<Id>> {
    let mut terms = Terms::default();
    let terms_of = |phrase: &&str| {
        terms
            .of(phrase)
            .trim()
            .split(' ')
            .map(str::to_owned)
            .collect()
    };
    let groups: Vec<_> = phrases.iter().map(terms_of).collect();
    Ok(index.holding_any_group(&groups)?.into_iter().collect())
}

/// Candidates for containing `text`: the memories that have a sample of its words.
pub fn likely_to_contain(index: &Index, text: &str) -> Result<Vec<Row>> {
    let terms = Terms::default().significant(text);
    if terms.is_empty() {
        return if text.is_empty() {
            Ok(Vec::new())
        } else {
            index.with_title(text)
        };
    }
    let sample = terms.iter().step_by(terms.len().div_ceil(16)).cloned();
    let ids = index.holding_any_group(&[sample.collect()])?;
    index.rows(&Filter::of_ids(ids), Order::OldestFirst, None)
}
