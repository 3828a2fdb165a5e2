//! Decides whether a prompt is about anything in the store, and which memories.
//!
//! A search may always answer with its best hits. A hook has to stay quiet unless the evidence is
//! strong, so scores here have a fixed scale: a word that only one memory contains weighs about 1,
//! whatever the size of the store. `docs/search.md` has the measurements behind the constants.

use rustc_hash::FxHashMap;

use super::postings::Word;
use super::rank::{self, Bm25, Ranked};
use crate::error::Result;
use crate::index::{Field, Posting};
use crate::index::{Filter, Id, Index, Row, Terms, is_stop_word, words};

/// Words of conversation, which say nothing about the subject of a request.
const FILLERS: &str = "ok okay yes yeah yep nope sure please thanks thank sorry hi hello hey hmm \
    great good nice fine cool perfect awesome right correct wrong go going ahead keep carry \
    continue proceed next wait try one now let's let look looks want need think know see tell \
    take help maybe really still thing things something anything everything way well sounds seems \
    lgtm today i'm i'd i'll i've it's that's don't doesn't didn't can't you're we're";
/// Looking up a word reads all its occurrences, so a long request gets only this many.
const MAX_WORDS: usize = 48;
const SHORTLIST: usize = 60;
/// The thresholds below hold for these, which are not those of a search.
const BM25: Bm25 = Bm25 {
    saturation: 1.2,
    title_weight: 3.0,
    length_penalty: 0.4,
};
const PROXIMITY_WEIGHT: f64 = 2.0;
/// A long memory contains a few of any prompt's words by chance, so it needs this score.
const LEAST_SCORE: f64 = 1.85;
/// A memory of up to this many characters may instead contain enough of the prompt.
const SHORT_CHARS: usize = 600;
/// Even then, its matching words must not all be common ones.
const LEAST_RARITY: f64 = 0.5;
/// Once one memory matches strongly, others come along with this share of its score.
const RUNNER_UP_SHARE: f64 = 0.6;

/// Stems, each with how much its presence says.
pub type Weights = FxHashMap<String, f64>;

#[derive(Default)]
pub struct Related {
    /// Best first. Empty if nothing matches strongly.
    pub rows: Vec<Row>,
    pub weights: Weights,
}

struct Weighted {
    word: Word,
    weight: f64,
}

/// The distinct stems of the words that may name a text's subject.
pub fn subject_terms(text: &str, terms: &mut Terms) -> Vec<String> {
    let folded = words::fold(text);
    let mut found = terms.significant_words(&folded);
    found.retain(|(word, _)| {
        !is_stop_word(word) && !FILLERS.split(' ').any(|filler| filler == *word)
    });
    found.into_iter().map(|(_, term)| term).collect()
}

/// Each sentence is matched by itself as well as all together, so that the words which matter are
/// not diluted by the others.
pub fn find(
    index: &Index,
    sentences: &[&str],
    filter: &Filter,
    preferred: &[String],
) -> Result<Related> {
    let mut terms = Terms::default();
    let mut queries: Vec<_> = sentences
        .iter()
        .map(|text| subject_terms(text, &mut terms))
        .collect();
    let words = look_up(index, &queries)?;
    if queries.len() > 1 {
        queries.push(subject_terms(&sentences.join("\n"), &mut terms));
    }
    let queries = queries.iter().map(|query| {
        query
            .iter()
            .filter_map(|term| words.get(term))
            .collect::<Vec<_>>()
    });
    let queries: Vec<_> = queries.filter(|query| query.len() > 1).collect();

    let mut candidates = FxHashMap::<Id, f64>::default();
    for (id, score) in queries.iter().flat_map(|query| rough_scores(query)) {
        let best = candidates.entry(id).or_default();
        *best = best.max(score);
    }
    let rows = rank::shortlist(index, candidates.into_iter().collect(), filter, SHORTLIST)?;
    let usual_chars = if rows.is_empty() {
        1.0
    } else {
        index.mean_chars()?
    };
    let mut scored: Vec<_> = rows
        .into_iter()
        .map(|row| {
            let each = queries.iter().map(|query| score(query, &row, usual_chars));
            let (score, is_strong) = each.fold((0.0f64, false), |a, b| (a.0.max(b.0), a.1 || b.1));
            (score, is_strong, row)
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored
        .iter()
        .find(|(_, is_strong, _)| *is_strong)
        .map_or(f64::MAX, |found| found.0);
    scored.retain(|(score, is_strong, _)| *is_strong || *score >= RUNNER_UP_SHARE * best);
    let mut ranked: Vec<_> = scored
        .into_iter()
        .map(|(score, _, row)| Ranked::new(row, score))
        .collect();
    rank::weigh_by_origin(index, &mut ranked, preferred)?;
    Ok(Related {
        rows: ranked.into_iter().map(|found| found.row).collect(),
        weights: words
            .into_iter()
            .map(|(term, found)| (term, found.weight))
            .collect(),
    })
}

/// The sentences take turns, so that a long first one does not use up `MAX_WORDS`.
fn look_up(index: &Index, queries: &[Vec<String>]) -> Result<FxHashMap<String, Weighted>> {
    let mut words = FxHashMap::default();
    if queries.iter().map(Vec::len).sum::<usize>() < 2 {
        return Ok(words);
    }
    let memories = rank::size(index)? as f64;
    let in_turns =
        (0..MAX_WORDS).flat_map(|at| queries.iter().filter_map(move |query| query.get(at)));
    for term in in_turns {
        if words.len() < MAX_WORDS && !words.contains_key(term) {
            let mut postings = index.postings(term)?;
            postings.sort();
            let holders = postings.chunk_by(|a, b| a.id == b.id).count() as f64;
            // A small store says little about which words are rare, so both sizes are padded.
            let rarity = (1.0 + (memories + 5.5 - holders) / (holders + 0.5)).ln();
            let word = Word {
                terms: vec![term.clone()],
                postings,
                is_identifier: false,
                is_guess: false,
            };
            words.insert(
                term.clone(),
                Weighted {
                    word,
                    weight: rarity / (memories + 50.0).ln(),
                },
            );
        }
    }
    Ok(words)
}

/// For each memory with two of the words, a score that needs no row.
fn rough_scores(query: &[&Weighted]) -> impl Iterator<Item = (Id, f64)> + use<> {
    let mut scores = FxHashMap::<Id, (f64, usize)>::default();
    for Weighted { word, weight } in query {
        for postings in word.postings.chunk_by(|a, b| a.id == b.id) {
            let (score, matched) = scores.entry(postings[0].id).or_default();
            *score += weight * BM25.score(postings, 1.0);
            *matched += 1;
        }
    }
    scores
        .into_iter()
        .filter(|(_, (_, matched))| *matched > 1)
        .map(|(id, (score, _))| (id, score))
}

/// A memory's score for one sentence, and whether that alone is a reason to bring it.
fn score(query: &[&Weighted], row: &Row, usual_chars: f64) -> (f64, bool) {
    let found = query
        .iter()
        .map(|found| (found.weight, found.word.postings_in(row.id)));
    let matched: Vec<_> = found.filter(|(_, postings)| !postings.is_empty()).collect();
    let in_text = matched
        .iter()
        .filter(|(_, postings)| postings.iter().any(|at| at.field != Field::Date));
    let (count, rarity) = in_text.fold((0, 0.0), |(count, sum), (weight, _)| {
        (count + 1, sum + weight)
    });
    if count < 2 {
        return (0.0, false);
    }
    let length = row.chars as f64 / usual_chars;
    let words: f64 = matched
        .iter()
        .map(|(weight, postings)| weight * BM25.score(postings, length))
        .sum();
    let pairs = matched
        .windows(2)
        .map(|pair| pair[0].0.min(pair[1].0) * proximity(pair[0].1, pair[1].1));
    // Words that the memory lacks count against it, and most of all those that the store lacks.
    let coverage = rarity / query.iter().map(|found| found.weight).sum::<f64>();
    let score = (words + PROXIMITY_WEIGHT * pairs.sum::<f64>()) * coverage.sqrt();
    let least_coverage = [0.5, 0.35, 0.25][count.min(4) - 2];
    let covers_enough =
        row.chars <= SHORT_CHARS && rarity >= LEAST_RARITY && coverage >= least_coverage;
    (score, covers_enough || score >= LEAST_SCORE)
}

/// 1 for words side by side, and less the further apart they stand.
fn proximity(a: &[Posting], b: &[Posting]) -> f64 {
    let pairs = a.iter().take(50).flat_map(|a| {
        b.iter()
            .take(50)
            .filter(|b| a.field == b.field && a.field != Field::Date)
            .map(|b| a.offset.abs_diff(b.offset))
    });
    pairs
        .min()
        .map_or(0.0, |distance| 1.0 / f64::from(distance.max(1)))
}
