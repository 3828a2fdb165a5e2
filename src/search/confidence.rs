//! How likely it is that a text is about a memory: a logistic model on a few measures of their words.
//!
//! `tests/confidence/fit.py` fits the weights and the threshold, and `docs/search.md` has the results.

use serde::Serialize;

/// The least confidence that the best hit needs for an agent to get any memory at all.
pub const MIDDLING: f64 = 0.42;
/// The least confidence at which an agent gets a long memory's text or its best passage, instead of one line.
pub const STRONG: f64 = 0.75;
/// The threshold that replaces `MIDDLING` for a command's errors. It is higher, since errors are full of
/// names that are in the store only by chance.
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

/// The kind of text that memories are matched against.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    Prompt,
    Error,
}

/// The model's inputs: measures of how well a text matches a memory. A word weighs more the fewer memories
/// hold it, and about 1 if only one does. The measures are shares, logarithms or maxima, which limits what a
/// long text gains by chance.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Evidence {
    /// The share of the words of the memory's title that the text has.
    pub title: f64,
    /// The square root of the share of the text's weight that lies in word pairs which follow each other in
    /// both the text and the memory.
    pub pairs: f64,
    /// How far the memory's score stands above the tenth best, from 0 to 1.
    pub lead: f64,
    /// The logarithm of the weight of the text's words in the memory's best run of 15 words.
    pub passage: f64,
    /// The logarithm of the memory's score divided by the text's total weight.
    pub score: f64,
    /// The share of the text's words that no memory has. Such words lower `pairs` and `score`, so this has a
    /// positive weight.
    pub unknown: f64,
    /// The weight of the rarest word that the text and the memory share.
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

    /// The model's probability that the text is about the memory, from 0 to 1.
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
