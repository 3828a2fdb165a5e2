//! Ranks past sessions by a query's words, and finds the turn of each that matches best.
//!
//! A session's score is the sum of four parts: BM25 of the whole session, BM25 of its best turn, its best
//! run of words, and the pairs of words that follow each other as in the query.

use rustc_hash::FxHashMap;

use super::rank::{self, Bm25};
use super::snippet;
use crate::error::Result;
use crate::index::sessions::{DigestRow, SessionIndex, split_id};
use crate::index::{Id, Posting, Terms};

const OF_SESSION: Bm25 = Bm25 {
    saturation: 8.0,
    title_weight: 1.0,
    length_penalty: 0.85,
};
const OF_TURN: Bm25 = Bm25 {
    saturation: 4.0,
    title_weight: 1.0,
    length_penalty: 0.3,
};
const MAX_QUERY_WORDS: usize = 64;
/// How many sessions get the full score. They are picked by BM25 of the whole session.
const SHORTLIST: usize = 50;

pub struct SessionHit {
    pub row: DigestRow,
    /// The turn that matches best, counted from 0.
    pub turn: usize,
    pub score: f64,
}

/// A query's words, with where each occurs.
pub struct SessionQuery {
    rows: Vec<DigestRow>,
    terms: Vec<String>,
    postings: Vec<Vec<Posting>>,
    /// How rare each word is among turns.
    weights: Vec<f64>,
    usual_turn: f64,
    usual_session: f64,
}

fn rarity(all: usize, holders: usize) -> f64 {
    (1.0 + (all.saturating_sub(holders) as f64 + 0.5) / (holders as f64 + 0.5)).ln()
}

fn length(row: &DigestRow) -> f64 {
    row.lengths.iter().map(|words| f64::from(*words)).sum()
}

fn digest_of(posting: &Posting) -> Id {
    split_id(posting.id).0
}

/// The postings whose `key` equals `wanted`. The list must be sorted by that key.
fn having<K: Ord + Copy>(
    postings: &[Posting],
    wanted: K,
    key: impl Fn(&Posting) -> K,
) -> &[Posting] {
    let rest = &postings[postings.partition_point(|posting| key(posting) < wanted)..];
    &rest[..rest.partition_point(|posting| key(posting) == wanted)]
}

impl SessionQuery {
    pub fn new(index: &SessionIndex, query: &str) -> Result<Self> {
        let mut terms = Terms::default().significant(query);
        terms.truncate(MAX_QUERY_WORDS);
        let postings: Vec<_> = terms
            .iter()
            .map(|term| index.postings(term))
            .collect::<Result<_>>()?;
        let rows = index.newest(usize::MAX, |_| true)?;
        let turns: usize = rows.iter().map(|row| row.lengths.len()).sum();
        let words = rows.iter().map(length).sum::<f64>().max(1.0);
        let weights = postings
            .iter()
            .map(|found| rarity(turns, found.chunk_by(|a, b| a.id == b.id).count()));
        Ok(Self {
            weights: weights.collect(),
            usual_turn: words / turns.max(1) as f64,
            usual_session: words / rows.len().max(1) as f64,
            rows,
            terms,
            postings,
        })
    }

    /// The best `limit` sessions, best first. Each score is multiplied by the session's `weight`, and a
    /// session with a weight of 0 is left out.
    pub fn ranked(&self, limit: usize, weight: impl Fn(&DigestRow) -> f64) -> Vec<SessionHit> {
        let rows: FxHashMap<_, _> = self
            .rows
            .iter()
            .map(|row| (row.id, (row, length(row))))
            .collect();
        let mut scores = FxHashMap::<Id, f64>::default();
        for postings in &self.postings {
            let sessions = || postings.chunk_by(|a, b| digest_of(a) == digest_of(b));
            let rarity = rarity(rows.len(), sessions().count());
            for (found, (row, length)) in
                sessions().filter_map(|found| Some((found, rows.get(&digest_of(&found[0]))?)))
            {
                *scores.entry(row.id).or_default() +=
                    rarity * OF_SESSION.score(found, length / self.usual_session);
            }
        }
        // The rows are newest first, and a stable sort keeps that order among equals.
        let matching = self
            .rows
            .iter()
            .filter_map(|row| Some((row, *scores.get(&row.id)?, weight(row))));
        let mut shortlist: Vec<_> = matching.filter(|(_, _, weight)| *weight > 0.0).collect();
        shortlist.sort_by(|a, b| (b.1 * b.2).total_cmp(&(a.1 * a.2)));
        shortlist.truncate(SHORTLIST.max(limit));
        let full = |(row, score, weight): (&DigestRow, f64, f64)| {
            let (turn, more) = self.within(row);
            SessionHit {
                row: row.clone(),
                turn,
                score: (score + more) * weight,
            }
        };
        let mut hits: Vec<_> = shortlist.into_iter().map(full).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
        hits
    }

    /// A session's best turn, and the parts of its score that depend on where the words stand.
    fn within(&self, row: &DigestRow) -> (usize, f64) {
        let in_session: Vec<_> = self
            .postings
            .iter()
            .map(|all| having(all, row.id, digest_of))
            .collect();
        let (mut best, mut best_turn, mut best_run) = ((0, 0.0), 0.0_f64, 0.0_f64);
        let mut pairs = vec![0; self.terms.len()];
        for (number, length) in row.lengths.iter().enumerate() {
            let in_turn: Vec<_> = in_session
                .iter()
                .map(|all| having(all, number, |posting| split_id(posting.id).1))
                .collect();
            let words = in_turn.iter().zip(&self.weights);
            let score: f64 = words
                .map(|(found, weight)| {
                    weight * OF_TURN.score(found, f64::from(*length) / self.usual_turn)
                })
                .sum();
            let run = rank::best_passage(&in_turn, &self.weights);
            for (count, pair) in pairs.iter_mut().zip(in_turn.windows(2)) {
                *count += rank::times_followed(pair[0], pair[1]);
            }
            (best_turn, best_run) = (best_turn.max(score), best_run.max(run));
            if score + run > best.1 {
                best = (number, score + run);
            }
        }
        let pairs = pairs.iter().zip(self.weights.windows(2));
        let pairs = pairs.map(|(times, weights)| {
            weights[0].min(weights[1]) * *times as f64 / (*times + 1) as f64
        });
        (best.0, best_turn + best_run + pairs.sum::<f64>())
    }

    /// The few words of a text that show why it matched.
    pub fn snippet(&self, text: &str, terms: &mut Terms) -> String {
        let matches = |word: &str| {
            let own = terms.of(word);
            (0..self.terms.len())
                .filter(|at| own.split(' ').any(|term| term == self.terms[*at]))
                .collect()
        };
        snippet::best_stretch(text, &self.weights, matches).1
    }
}
