//! BERT's tokenizer: words, cut into the longest pieces that its vocabulary has.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{Result, bail};
use crate::format::hash;

const MAX_WORD_CHARS: usize = 100;

pub struct WordPiece {
    /// By the hash of the piece, which spares start-up 30,000 allocations.
    ids: FxHashMap<u64, u32>,
    lower_case: bool,
    pub unknown: u32,
    pub first: u32,
    pub last: u32,
}

fn key(continues: bool, piece: &str) -> u64 {
    hash::hash((continues, piece))
}

impl WordPiece {
    /// `vocabulary` has one piece on each line.
    pub fn new(vocabulary: &str, lower_case: bool) -> Result<Self> {
        let keys = vocabulary.lines().map(|line| {
            line.strip_prefix("##")
                .filter(|rest| !rest.is_empty())
                .map_or_else(|| key(false, line), |rest| key(true, rest))
        });
        let ids: FxHashMap<_, _> = keys.zip(0..).collect();
        let [Some(unknown), Some(first), Some(last)] =
            ["[UNK]", "[CLS]", "[SEP]"].map(|name| ids.get(&key(false, name)).copied())
        else {
            bail!("vocab.txt lacks [UNK], [CLS] or [SEP]");
        };
        Ok(Self {
            ids,
            lower_case,
            unknown,
            first,
            last,
        })
    }

    /// The pieces of each word. A mark of punctuation is a word, and so is a Chinese character.
    pub fn words(&self, text: &str) -> Vec<Vec<u32>> {
        let stands_alone = |c: char| {
            (!c.is_alphanumeric() && !is_combining_mark(c))
                || matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{2FA1F}')
        };
        let text = if self.lower_case {
            text.to_lowercase()
                .nfd()
                .filter(|c| !is_combining_mark(*c))
                .collect()
        } else {
            text.to_owned()
        };
        let mut spaced = String::with_capacity(text.len());
        for c in text
            .chars()
            .filter(|c| c.is_whitespace() || !c.is_control())
        {
            if stands_alone(c) {
                spaced.extend([' ', c, ' '])
            } else {
                spaced.push(c)
            }
        }
        spaced
            .split_whitespace()
            .map(|word| self.pieces(word).unwrap_or(vec![self.unknown]))
            .collect()
    }

    fn pieces(&self, word: &str) -> Option<Vec<u32>> {
        let mut pieces = Vec::new();
        let mut rest = Some(word).filter(|word| word.chars().count() <= MAX_WORD_CHARS)?;
        while !rest.is_empty() {
            let mut ends = (1..=rest.len())
                .rev()
                .filter(|&end| rest.is_char_boundary(end));
            let (id, end) = ends.find_map(|end| {
                Some((*self.ids.get(&key(!pieces.is_empty(), &rest[..end]))?, end))
            })?;
            pieces.push(id);
            rest = &rest[end..];
        }
        Some(pieces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_folded_and_cut_into_the_longest_pieces() {
        let tokenizer =
            WordPiece::new("[UNK]\n[CLS]\n[SEP]\ncafe\nca\n##s\n,\n备\n", true).unwrap();
        assert_eq!(
            tokenizer.words("Cafés,备份 cax"),
            [&[3, 5][..], &[6], &[7], &[0], &[0]]
        );
    }
}
