//! How likely it is that a text is about a memory: a logistic model on a few measures of their words.
//!
//! `tests/confidence/fit.py` fits the weights and the threshold, and `docs/search.md` has the results.

use serde::Serialize;

/// The least confidence at which a memory is named in a line.
pub const MIDDLING: f64 = 0.42;
/// The least confidence at which a memory arrives whole or as its best passage.
pub const STRONG: f64 = 0.75;
/// A command's errors are full of names that only happen to be in the store, so they need more.
pub const MIDDLING_FOR_ERROR: f64 = 0.5;

const BIAS: f64 = -7.13;
const WEIGHTS: Evidence = Evidence {
    title: 5.03,
    pairs: 1.69,
    lead: 2.54,
    passage: 3.33,
    score: 1.41,
    unknown: 0.32,
    rarest: 1.41,
};

/// What the words come from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    Prompt,
    Error,
}

/// A word weighs more the fewer memories hold it, and about 1 if only one does. The measures are shares,
/// logarithms or maxima, which limits what a long text gains by chance.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Evidence {
    /// The share of the words of the memory's title that the text has.
    pub title: f64,
    /// The root of the share of the text's weight that lies in words which follow each other in both.
    pub pairs: f64,
    /// How far the memory's score stands above the tenth best, from 0 to 1.
    pub lead: f64,
    /// The logarithm of the weight of the text's words in the memory's best run of 15 words.
    pub passage: f64,
    /// The logarithm of its score for each unit of the text's weight.
    pub score: f64,
    /// The share of the text's words that no memory has. Such words lower `pairs` and `score`, so this has a positive weight.
    pub unknown: f64,
    /// The weight of the rarest word that both have.
    pub rarest: f64,
}

impl Evidence {
    fn values(self) -> [f64; 7] {
        let Self {
            title,
            pairs,
            lead,
            passage,
            score,
            unknown,
            rarest,
        } = self;
        [title, pairs, lead, passage, score, unknown, rarest]
    }

    /// From 0 to 1.
    pub fn confidence(self) -> f64 {
        let sum: f64 = self
            .values()
            .iter()
            .zip(WEIGHTS.values())
            .map(|(value, weight)| value * weight)
            .sum();
        1.0 / (1.0 + (-BIAS - sum).exp())
    }
}
