//! A sentence-embedding model that runs in this process.

mod bert;
pub mod install;
mod math;
mod wordpiece;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::bert::Bert;
use self::wordpiece::WordPiece;
use super::vectors::{Encoder, Scale};
use crate::error::{AtPath, Error, Result, bail};
use crate::format::Source;
use crate::index::words;
use crate::text::shorten;

const CARD: &str = "memrepo.json";
const WEIGHTS: &str = "model.safetensors";
const PIECE_TOKENS: usize = 160;
const PIECE_OVERLAP: usize = 24;
/// Of a longer memory only the beginning is embedded. Its words can all be found.
const MAX_PIECES: usize = 200;

/// What an install found out about a model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Card {
    pub name: String,
    pub id: String,
    pub dimensions: usize,
    lower_case: bool,
    /// A text's vector is its first token's, and not the mean of all.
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
    /// None if no model is installed there.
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
    tokenizer: WordPiece,
}

impl Model {
    pub fn open(folder: &Path, card: Card) -> Result<Self> {
        let bert = Bert::open(&folder.join(WEIGHTS), json(&folder.join("config.json"))?)?;
        let vocabulary = text(&folder.join("vocab.txt"))?;
        if vocabulary.lines().count() > bert.vocabulary_size() {
            bail!("vocab.txt has more words than the model");
        }
        Ok(Self {
            tokenizer: WordPiece::new(&vocabulary, card.lower_case)?,
            card,
            bert,
        })
    }

    /// A vector for each of the first `most` overlapping pieces.
    fn vectors(&self, prefix: &str, tokens: &[u32], most: usize) -> Vec<Vec<f32>> {
        let head = [
            vec![self.tokenizer.first],
            self.tokenizer.words(prefix).concat(),
        ]
        .concat();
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
            .encode(tokens)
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

    /// A model finds something near to any string of letters, so a question needs a word that it
    /// knows.
    fn question(&self, text: &str) -> Option<Vec<f32>> {
        let text = shorten(text, 4_000);
        let is_known = |word: &str| match &self.tokenizer.words(word).concat()[..] {
            pieces if pieces.contains(&self.tokenizer.unknown) => false,
            pieces => !word.is_ascii() || pieces.len() == 1 || word.len() > 3 * pieces.len(),
        };
        let mut words = text
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 2 && !words::is_stop_word(&word.to_lowercase()));
        words.any(is_known).then(|| {
            self.vectors(
                &self.card.question_prefix,
                &self.tokenizer.words(&text).concat(),
                1,
            )
            .pop()
        })?
    }

    fn passage(&self, text: &str) -> Vec<Vec<f32>> {
        let tokens = self
            .tokenizer
            .words(&shorten(text, MAX_PIECES * PIECE_TOKENS * 8))
            .concat();
        self.vectors(&self.card.passage_prefix, &tokens, MAX_PIECES)
    }

    fn scale(&self) -> Scale {
        self.card.scale
    }
}
