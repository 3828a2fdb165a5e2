//! The models that run in this process: one that embeds sentences, and one that reranks hits.

mod bert;
pub mod hub;
pub mod install;
mod math;
mod quantized;
mod tokenizer;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::bert::Bert;
use self::tokenizer::Tokenizer;
use super::vectors::{Encoder, Reranker, Scale};
use crate::error::{AtPath, Error, Result, bail};
use crate::format::Source;
use crate::index::words;
use crate::platform::process;
use crate::text::shorten;

const CARD: &str = "memrepo.json";
const WEIGHTS: &str = "model.safetensors";
const PIECE_TOKENS: usize = 160;
const PIECE_OVERLAP: usize = 24;
/// The most pieces of one memory that are embedded. The rest of a longer memory can still be found by its
/// words.
const MAX_PIECES: usize = 200;
/// The scale of the reranker's raw scores: a passage that is this far below the best one gets 1/e of its
/// final score.
const RERANKER_SPREAD: f64 = 3.0;

/// What an install found out about a model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Card {
    pub name: String,
    pub id: String,
    pub dimensions: usize,
    lower_case: bool,
    /// Whether a text's vector is that of its first token, instead of the mean of all its tokens' vectors.
    pools_first: bool,
    question_prefix: String,
    passage_prefix: String,
    scale: Scale,
}

fn text(file: &Path) -> Result<String> {
    Ok(Source::decode(&std::fs::read(file).at(file)?).text)
}

fn json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_str(&text(file)?).map_err(|error| {
        Error::new(error.to_string()).within(file.file_name().unwrap_or_default().display())
    })
}

impl Card {
    /// Reads the card of the model in `folder`. None if no model is installed there.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        folder
            .join(CARD)
            .exists()
            .then(|| json(&folder.join(CARD)))
            .transpose()
    }
}

pub struct Model {
    card: Card,
    bert: Bert,
    tokenizer: Tokenizer,
}

impl Model {
    pub fn open(folder: &Path, card: Card) -> Result<Self> {
        let bert = Bert::open(&folder.join(WEIGHTS), json(&folder.join("config.json"))?)?;
        let tokenizer = Tokenizer::open(folder, card.lower_case)?;
        if tokenizer.size() > bert.vocabulary_size() {
            bail!("its vocabulary has more words than the model");
        }
        Ok(Self {
            tokenizer,
            card,
            bert,
        })
    }

    /// Splits a text into overlapping pieces, and returns a vector for each of the first `most`.
    fn vectors(&self, prefix: &str, text: &str, most: usize) -> Vec<Vec<f32>> {
        let head = [
            vec![self.tokenizer.first],
            self.tokenizer.tokens(prefix.trim_end()),
        ]
        .concat();
        let tokens = self
            .tokenizer
            .tokens(&shorten(text, most * PIECE_TOKENS * 8));
        let room = PIECE_TOKENS
            .min(self.bert.config.max_position_embeddings)
            .saturating_sub(head.len() + 1)
            .max(1);
        let overlap = PIECE_OVERLAP.min(room / 4);
        let starts = (0..tokens.len().saturating_sub(overlap).max(1))
            .step_by(room - overlap)
            .take(most);
        starts
            .map(|start| {
                self.vector(
                    &[
                        &head,
                        &tokens[start..tokens.len().min(start + room)],
                        &[self.tokenizer.last],
                    ]
                    .concat(),
                )
            })
            .collect()
    }

    fn vector(&self, tokens: &[u32]) -> Vec<f32> {
        let mut sum = vec![0.0; self.dimensions()];
        for row in self
            .bert
            .encode(tokens, tokens.len())
            .chunks(sum.len())
            .take(if self.card.pools_first {
                1
            } else {
                tokens.len()
            })
        {
            sum.iter_mut()
                .zip(row)
                .for_each(|(sum, value)| *sum += value);
        }
        let length = math::dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
        sum.into_iter().map(|value| value / length).collect()
    }
}

impl Encoder for Model {
    fn id(&self) -> &str {
        &self.card.id
    }

    fn dimensions(&self) -> usize {
        self.bert.config.hidden_size
    }

    /// The vector of a question, or None if the model knows none of its words. A model would otherwise find
    /// something near to any string of letters.
    fn question(&self, text: &str) -> Option<Vec<f32>> {
        let text = shorten(text, 4_000);
        let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| {
            (word.len() > 2 || !word.is_ascii()) && !words::is_stop_word(&word.to_lowercase())
        });
        let is_known = words.any(|word| self.tokenizer.knows(word));
        is_known.then(|| self.vectors(&self.card.question_prefix, &text, 1).pop())?
    }

    fn passage(&self, text: &str) -> Vec<Vec<f32>> {
        self.vectors(&self.card.passage_prefix, text, MAX_PIECES)
    }

    fn scale(&self) -> Scale {
        self.card.scale
    }
}

impl Reranker for Model {
    fn scores(&self, question: &str, passages: &[String]) -> Vec<f64> {
        let room = PIECE_TOKENS.min(self.bert.config.max_position_embeddings);
        let tokens = |text: &str, most: usize| {
            let mut tokens = self.tokenizer.tokens(&shorten(text, most * 8));
            tokens.truncate(most - 1);
            tokens.into_iter().chain([self.tokenizer.last])
        };
        let head: Vec<_> = [self.tokenizer.first]
            .into_iter()
            .chain(tokens(question, room / 2))
            .collect();
        let scores = process::map_in_parallel(passages, |passage| {
            let pair: Vec<_> = head
                .iter()
                .copied()
                .chain(tokens(passage, room - head.len()))
                .collect();
            f64::from(self.bert.classify(&pair, head.len()).unwrap_or_default())
        });
        let best = scores.iter().copied().fold(f64::MIN, f64::max);
        scores
            .iter()
            .map(|score| ((score - best) / RERANKER_SPREAD).exp())
            .collect()
    }
}
