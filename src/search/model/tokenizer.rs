//! Turns text into a model's tokens, in the same way as in the model's training.

use std::path::Path;

use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;

use crate::error::{Error, Result, bail};

pub const FILES: [&str; 2] = ["tokenizer.json", "vocab.txt"];

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    pub first: u32,
    pub last: u32,
    unknown: Option<u32>,
}

impl Tokenizer {
    /// Loads the tokenizer of the model in `folder`. `lower_case` is for older models, which have only a list
    /// of word pieces that does not say whether to lower-case the text.
    pub fn open(folder: &Path, lower_case: bool) -> Result<Self> {
        let [full, list] = FILES.map(|name| folder.join(name));
        let mut inner = if full.exists() {
            tokenizers::Tokenizer::from_file(full)
                .map_err(|error| Error::new(error.to_string()).within(FILES[0]))?
        } else {
            let pieces = WordPiece::from_file(&list.to_string_lossy()).build();
            let mut inner = tokenizers::Tokenizer::new(
                pieces.map_err(|error| Error::new(error.to_string()).within(FILES[1]))?,
            );
            let _ = inner.with_normalizer(Some(BertNormalizer::new(true, true, None, lower_case)));
            inner.with_pre_tokenizer(Some(BertPreTokenizer));
            inner
        };
        // Truncation is off because long texts are cut into pieces later. A special token that a memory
        // spells out, such as `[SEP]`, is encoded as plain text.
        let _ = inner.with_padding(None).with_truncation(None);
        inner.set_encode_special_tokens(true);
        let id = |names: [&str; 2]| names.iter().find_map(|name| inner.token_to_id(name));
        let [Some(first), Some(last), unknown] =
            [["[CLS]", "<s>"], ["[SEP]", "</s>"], ["[UNK]", "<unk>"]].map(id)
        else {
            bail!("its vocabulary lacks the tokens that begin and end a text");
        };
        Ok(Self {
            inner,
            first,
            last,
            unknown,
        })
    }

    /// The tokens of a text, without the special tokens that begin and end one.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        self.inner
            .encode_fast(text, false)
            .map(|encoding| encoding.get_ids().into())
            .unwrap_or_default()
    }

    pub fn size(&self) -> usize {
        tokenizers::Model::get_vocab_size(self.inner.get_model())
    }

    /// Whether the model knows a word. False if the word has an unknown token, or is ASCII and splits into
    /// pieces of only a few letters each.
    pub fn knows(&self, word: &str) -> bool {
        let pieces = self.tokens(word);
        self.unknown
            .is_none_or(|unknown| !pieces.contains(&unknown))
            && (!word.is_ascii() || pieces.len() == 1 || word.len() > 3 * pieces.len())
    }
}
