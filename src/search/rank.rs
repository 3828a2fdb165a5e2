//! Puts the memories that match a query in order. `docs/search.md` gives the reasons for the
//! weights.

use rustc_hash::FxHashMap;

use super::postings::Word;
use super::vectors::Similarities;
use crate::error::Result;
use crate::format::Relation;
use crate::index;
use crate::index::{Field, Posting};
use crate::index::{Filter, Id, Index, Order, Row, State, graph};

const BM25: Bm25 = Bm25 {
    saturation: 4.0,
    title_weight: 14.0,
    length_penalty: 0.5,
};
/// Two words that follow each other in a memory as in the query gain up to this share of the lesser weight.
const PHRASE_WEIGHT: f64 = 1.4;
/// A memory gains this share of the weights of the words in its best run of `PASSAGE_WORDS`.
const PASSAGE_WEIGHT: f64 = 0.8;
const PASSAGE_WORDS: u32 = 15;
/// A word at the very start gains this share of its weight, and half as much after `OPENING_WORDS`.
const OPENING_WEIGHT: f64 = 0.8;
const OPENING_WORDS: f64 = 50.0;
const GUESS_WEIGHT: f64 = 0.5;
const MEANING_WEIGHT: f64 = 0.5;
/// How many of the best hits the reranker reads, and how much its opinion counts.
const RERANKED: usize = 30;
const RERANKER_WEIGHT: f64 = 0.45;
/// Where some domains are preferred, the share of its score that a hit in any other keeps.
const ELSEWHERE_WEIGHT: f64 = 0.5;

/// A cheap first score picks this many candidates, which then get the full score.
const SHORTLIST: usize = 200;
/// This many of the best hits boost other hits that were written around the same time.
const BOOSTING_HITS: usize = 12;
const WINDOW_SECONDS: i64 = 30 * 60;
/// More memories than this in one time window are a bulk import, and boost nothing.
const MAX_IN_WINDOW: usize = 60;
/// The share of a hit's score that all other hits in its time window gain. Those written just before or after
/// it gain more: `NEIGHBOUR_WEIGHTS` is indexed by their distance from it in the order of writing.
const WINDOW_WEIGHT: f64 = 0.4;
const NEIGHBOUR_WEIGHTS: [f64; 3] = [0.0, 0.3, 0.18];

pub struct Ranked {
    pub row: Row,
    pub score: f64,
    identifiers: usize,
}

impl Ranked {
    pub fn new(row: Row, score: f64) -> Self {
        Self {
            row,
            score,
            identifiers: 0,
        }
    }
}

pub struct Bm25 {
    /// BM25's k1. The higher it is, the more a word's repetitions count.
    pub saturation: f64,
    pub title_weight: f64,
    /// BM25's b, from 0 to 1: how much less a word counts in a long memory.
    pub length_penalty: f64,
}

impl Bm25 {
    /// The BM25 score of one word's occurrences in a memory, before weighting by rarity. `length` is the
    /// memory's length divided by the usual length.
    pub fn score(&self, postings: &[Posting], length: f64) -> f64 {
        let weight = |posting: &Posting| match posting.field {
            Field::Title => self.title_weight,
            Field::Label => 2.0,
            Field::Text | Field::Why | Field::Date => 1.0,
        };
        let frequency = postings.iter().map(weight).sum::<f64>()
            / (1.0 - self.length_penalty + self.length_penalty * length);
        frequency * (self.saturation + 1.0) / (frequency + self.saturation)
    }
}

/// Finds the run of `length` positions whose distinct query words weigh most, and returns its start and that
/// weight. `words` holds each occurrence as its position and its index in `weights`, sorted by position.
pub fn best_run(words: &[(u64, usize)], weights: &[f64], length: u32) -> (u64, f64) {
    let (mut counts, mut first, mut sum, mut best) = (vec![0; weights.len()], 0, 0.0, (0, 0.0));
    for &(place, word) in words {
        sum += if counts[word] == 0 {
            weights[word]
        } else {
            0.0
        };
        counts[word] += 1;
        while words[first].0 + u64::from(length) <= place {
            let left = words[first].1;
            counts[left] -= 1;
            sum -= if counts[left] == 0 {
                weights[left]
            } else {
                0.0
            };
            first += 1;
        }
        if sum > best.1 + 1e-9 {
            best = (words[first].0, sum);
        }
    }
    best
}

/// The weight of the distinct query words in a memory's best run of `PASSAGE_WORDS`. `postings` holds each
/// query word's occurrences in that memory.
pub fn best_passage(postings: &[&[Posting]], weights: &[f64]) -> f64 {
    let mut places = Vec::new();
    for (word, postings) in postings.iter().enumerate() {
        let in_text = postings
            .iter()
            .filter(|posting| posting.field != Field::Date);
        places.extend(in_text.map(|posting| {
            (
                (posting.field as u64) << 32 | u64::from(posting.offset),
                word,
            )
        }));
    }
    places.sort_unstable();
    best_run(&places, weights, PASSAGE_WORDS).1
}

/// Each word's inverse document frequency.
pub fn weights(index: &Index, words: &[Word]) -> Result<Vec<f64>> {
    let memories = size(index)? as f64;
    let weight = |word: &Word| {
        let holders = word.postings.chunk_by(|a, b| a.id == b.id).count() as f64;
        let rarity = (1.0 + (memories - holders + 0.5).max(0.5) / (holders + 0.5)).ln();
        if word.is_guess && holders > 0.0 {
            rarity * GUESS_WEIGHT
        } else {
            rarity
        }
    };
    Ok(words.iter().map(weight).collect())
}

/// A function that scores each of the best hits again with the reranker, from 0 to 1.
pub type Rerank<'a> = &'a dyn Fn(&[&Row]) -> Result<Vec<f64>>;

pub struct Scorer<'a> {
    pub words: &'a [Word],
    pub weights: &'a [f64],
}

impl Scorer<'_> {
    /// A first score for each matching memory: BM25 without length normalisation. It reads no row, and so is
    /// cheap enough for every memory with a match.
    pub fn rough(&self) -> FxHashMap<Id, f64> {
        let holders = |word: &Word| word.postings.chunk_by(|a, b| a.id == b.id).count();
        let mut scores = FxHashMap::default();
        scores.reserve(self.words.iter().map(holders).max().unwrap_or(0));
        for (word, weight) in self.words.iter().zip(self.weights) {
            let head_start = if word.is_identifier { 1000.0 } else { 0.0 };
            for postings in word.postings.chunk_by(|a, b| a.id == b.id) {
                *scores.entry(postings[0].id).or_default() +=
                    weight * BM25.score(postings, 1.0) + head_start;
            }
        }
        scores
    }

    pub fn full(&self, row: Row, usual_chars: f64) -> Ranked {
        let postings: Vec<_> = self
            .words
            .iter()
            .map(|word| word.postings_in(row.id))
            .collect();
        let mut ranked = Ranked::new(row, 0.0);
        let matched: Vec<_> = (0..postings.len())
            .filter(|&at| !postings[at].is_empty())
            .collect();
        for &at in &matched {
            ranked.score +=
                self.weights[at] * BM25.score(postings[at], ranked.row.chars as f64 / usual_chars);
            if postings[at]
                .iter()
                .any(|posting| posting.field != Field::Date)
            {
                ranked.identifiers += usize::from(self.words[at].is_identifier);
            }
        }
        for &at in &matched {
            let in_text = postings[at]
                .iter()
                .filter(|posting| posting.field != Field::Date);
            let first = in_text.map(|posting| posting.offset).min();
            let earliness = first.map_or(0.0, |first| {
                OPENING_WORDS / (OPENING_WORDS + f64::from(first))
            });
            ranked.score += OPENING_WEIGHT * self.weights[at] * earliness;
        }
        for (pair, weights) in postings.windows(2).zip(self.weights.windows(2)) {
            let times = times_followed(pair[0], pair[1]) as f64;
            ranked.score += PHRASE_WEIGHT * weights[0].min(weights[1]) * times / (times + 1.0);
        }
        ranked.score += PASSAGE_WEIGHT * best_passage(&postings, self.weights);
        ranked.score *= (matched.len() as f64 / postings.len() as f64).sqrt();
        ranked
    }
}

/// How often the second word comes right after the first, or after one word between them.
pub fn times_followed(first: &[Posting], second: &[Posting]) -> usize {
    let is_followed = |posting: &&Posting| {
        let next = second.get(second.partition_point(|other| other <= posting));
        next.is_some_and(|next| next.field == posting.field && next.offset - posting.offset <= 2)
    };
    let in_text = first.iter().filter(|posting| posting.field != Field::Date);
    in_text.filter(is_followed).count()
}

fn best_first(ranked: &mut [Ranked]) {
    ranked.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then(b.row.created.cmp(&a.row.created))
            .then_with(|| a.row.path.cmp(&b.row.path))
    });
}

pub fn rank_hits(
    index: &Index,
    (words, weights): (&[Word], &[f64]),
    filter: &Filter,
    limit: usize,
    meaning: Option<&Similarities>,
    preferred: &[String],
    rerank: Option<Rerank>,
) -> Result<Vec<Ranked>> {
    let scorer = Scorer { words, weights };
    let wanted = SHORTLIST.max(limit.saturating_mul(2));
    let mut rough = scorer.rough();
    if !preferred.is_empty() && rough.len() > wanted {
        for id in index::ids(
            index,
            &Filter {
                domains: preferred.to_vec(),
                project: Some(true),
                ..Filter::default()
            },
        )? {
            rough
                .entry(id)
                .and_modify(|score| *score /= ELSEWHERE_WEIGHT);
        }
    }
    let mut rows = shortlist(index, rough.into_iter().collect(), filter, wanted)?;
    if let Some(meaning) = meaning {
        rows.extend(shortlist(index, meaning.near_enough(), filter, wanted)?);
        rows.sort_by_key(|row| row.id);
        rows.dedup_by_key(|row| row.id);
    }
    let usual_chars = median_chars(&rows);
    let mut ranked: Vec<_> = rows
        .into_iter()
        .map(|row| scorer.full(row, usual_chars))
        .collect();

    let best = ranked
        .iter()
        .map(|found| found.score)
        .fold(f64::MIN_POSITIVE, f64::max);
    for found in &mut ranked {
        found.score /= best;
        // A memory that is not embedded yet keeps its word score.
        if let Some(closeness) = meaning.and_then(|meaning| meaning.of(found.row.id)) {
            found.score += MEANING_WEIGHT * (closeness - found.score);
        }
    }
    weigh_by_origin(index, &mut ranked, preferred)?;
    if let Some(rerank) = rerank.filter(|_| ranked.len() > 1) {
        let opinions = rerank(
            &ranked
                .iter()
                .take(RERANKED)
                .map(|found| &found.row)
                .collect::<Vec<_>>(),
        )?;
        for (at, found) in ranked.iter_mut().enumerate() {
            let opinion = opinions.get(at).unwrap_or(&0.0) * origin_weight(&found.row, preferred);
            found.score += RERANKER_WEIGHT * (opinion - found.score);
        }
    }
    // No score so far reaches 2, so an exact identifier beats any looser match.
    ranked
        .iter_mut()
        .for_each(|found| found.score += 2.0 * found.identifiers as f64);
    put_successors_first(index, &mut ranked, filter)?;
    best_first(&mut ranked);
    ranked.truncate(limit);
    Ok(ranked)
}

pub fn median_chars(rows: &[Row]) -> f64 {
    let mut lengths: Vec<_> = rows.iter().map(|row| row.chars).collect();
    lengths.sort_unstable();
    lengths
        .get(lengths.len() / 2)
        .map_or(1, |chars| *chars.max(&1)) as f64
}

/// Adjusts scores by when and in which domain each memory was written, and sorts by them.
pub fn weigh_by_origin(index: &Index, ranked: &mut [Ranked], preferred: &[String]) -> Result<()> {
    best_first(ranked);
    boost_by_time(index, ranked)?;
    ranked
        .iter_mut()
        .for_each(|found| found.score *= origin_weight(&found.row, preferred));
    best_first(ranked);
    Ok(())
}

fn origin_weight(row: &Row, preferred: &[String]) -> f64 {
    let is_here = preferred.is_empty() || preferred.contains(&row.domain) || row.is_in_project();
    if is_here { 1.0 } else { ELSEWHERE_WEIGHT }
}

pub fn size(index: &Index) -> Result<usize> {
    index.count(&Filter::in_state(State::Any))
}

/// The best of the candidates that the filter lets through.
pub fn shortlist(
    index: &Index,
    mut candidates: Vec<(Id, f64)>,
    filter: &Filter,
    wanted: usize,
) -> Result<Vec<Row>> {
    if let Some(only) = &filter.ids {
        let only: rustc_hash::FxHashSet<_> = only.iter().collect();
        candidates.retain(|(id, _)| only.contains(id));
    }
    let (mut rows, mut rest, mut step) = (Vec::new(), &mut candidates[..], wanted);
    while rows.len() < wanted / 2 && !rest.is_empty() {
        if step < rest.len() {
            rest.select_nth_unstable_by(step, |a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        }
        let (best, others) = rest.split_at_mut(step.min(rest.len()));
        rows.extend(index.rows(
            &Filter {
                ids: Some(best.iter().map(|(id, _)| *id).collect()),
                ..filter.clone()
            },
            Order::NewestFirst,
            None,
        )?);
        (rest, step) = (others, step.saturating_mul(4));
    }
    Ok(rows)
}

/// Boosts hits that were written close in time to the best ones, since such memories tend to share
/// a subject.
fn boost_by_time(index: &Index, ranked: &mut [Ranked]) -> Result<()> {
    let mut boosts = FxHashMap::<Id, [f64; 2]>::default();
    for Ranked { row, score, .. } in ranked
        .iter()
        .take(BOOSTING_HITS)
        .filter(|_| ranked.len() > 1)
    {
        let window = (row.created - WINDOW_SECONDS, row.created + WINDOW_SECONDS);
        let nearby = index.created_within(window, &row.domain)?;
        let nearby = if nearby.len() <= MAX_IN_WINDOW && !nearby.is_empty() {
            nearby
        } else {
            vec![row.id]
        };
        let anchor = nearby.iter().position(|id| *id == row.id).unwrap_or(0);
        for (at, id) in nearby.into_iter().enumerate() {
            let [shared, near] = boosts.entry(id).or_default();
            *shared = shared.max(WINDOW_WEIGHT * score);
            *near = near.max(NEIGHBOUR_WEIGHTS.get(at.abs_diff(anchor)).unwrap_or(&0.0) * score);
        }
    }
    for found in ranked {
        // A hit also boosts itself, so that one with no neighbours is not at a disadvantage.
        let [shared, near] = boosts.get(&found.row.id).copied().unwrap_or_default();
        found.score += shared.max(WINDOW_WEIGHT * found.score) + near;
    }
    Ok(())
}

/// Ranks the successor of each superseded hit just above that hit, even if the successor has none of the
/// query's words.
fn put_successors_first(index: &Index, ranked: &mut Vec<Ranked>, filter: &Filter) -> Result<()> {
    let mut waiting: Vec<_> = (0..ranked.len())
        .filter(|&at| ranked[at].row.superseded)
        .collect();
    // Edges may form a cycle, so the number of steps is bounded.
    for _ in 0..2_000 {
        let Some(old) = waiting.pop() else { break };
        let sources = graph::sources_by(index, ranked[old].row.id, Relation::Supersedes)?;
        let successors = sources.into_iter().map(|row| (row.id, 0.0));
        for row in shortlist(index, successors.collect(), filter, SHORTLIST)? {
            let new = ranked
                .iter()
                .position(|found| found.row.id == row.id)
                .unwrap_or_else(|| {
                    ranked.push(Ranked::new(row, 0.0));
                    ranked.len() - 1
                });
            if new != old && ranked[new].score <= ranked[old].score {
                ranked[new].score = ranked[old].score + 1e-6;
                waiting.extend(ranked[new].row.superseded.then_some(new));
            }
        }
    }
    Ok(())
}
