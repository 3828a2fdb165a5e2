//! Pairs of memories that say much the same, and so may conflict.

use std::collections::HashMap;

use super::standing::RESOLUTIONS;
use super::{Order, Row, Selection, View};
use crate::error::Result;
use crate::index::words::Terms;

const ALIKE: f64 = 0.5;
const ALIKE_ACROSS_DOMAINS: f64 = 0.7;
/// A memory is compared with those that share one of its rarest words, and with at most this many.
const MAX_RIVALS: usize = 60;

pub struct Pair {
    pub a: Row,
    pub b: Row,
    /// From 0 to 1.
    pub similarity: f64,
    pub reason: String,
}

impl View<'_> {
    /// The most alike first. Pairs that an edge marks as contradicting or resolved are known already.
    pub fn possible_conflicts(&self, selection: &Selection) -> Result<Vec<Pair>> {
        let mut rows = self.in_order(selection, Order::OldestFirst)?;
        rows.retain(|row| !row.superseded);
        rows.sort_by(|a, b| a.slug.cmp(&b.slug));
        let texts = rows
            .iter()
            .map(|row| Ok(self.entry(row)?.memory.full_text()))
            .collect::<Result<Vec<_>>>()?;
        let standing = self.standing(&self.filter(selection)?)?;
        let known = [&RESOLUTIONS[..], &["contradicts", "corrects"]].concat();
        let mut pairs = Vec::new();
        for (a, b, similarity) in Vocabulary::of(&texts).alike(ALIKE) {
            let (a, b) = (&rows[a], &rows[b]);
            if (a.domain == b.domain || similarity >= ALIKE_ACROSS_DOMAINS)
                && standing.peers(a.id, &known).all(|peer| peer != b.id)
            {
                let reason =
                    "they share most of their words, and no edge says how they relate".into();
                pairs.push(Pair {
                    a: a.clone(),
                    b: b.clone(),
                    similarity,
                    reason,
                });
            }
        }
        pairs.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        Ok(pairs)
    }
}

/// The distinct words of some texts, by number.
struct Vocabulary {
    texts: Vec<Vec<usize>>,
    /// The texts that hold each word.
    holders: Vec<Vec<usize>>,
}

impl Vocabulary {
    fn of(texts: &[String]) -> Self {
        let (mut terms, mut numbers, mut holders) =
            (Terms::default(), HashMap::new(), Vec::<Vec<usize>>::new());
        let mut numbered = Vec::new();
        for (at, text) in texts.iter().enumerate() {
            let mut words = Vec::new();
            for term in terms.telling(text) {
                let next = numbers.len();
                words.push(*numbers.entry(term).or_insert(next));
            }
            holders.resize(numbers.len(), Vec::new());
            words.iter().for_each(|&word| holders[word].push(at));
            words.sort_unstable();
            numbered.push(words);
        }
        Self {
            texts: numbered,
            holders,
        }
    }

    /// Pairs by the cosine of their words, of which rare ones weigh more.
    fn alike(&self, least: f64) -> Vec<(usize, usize, f64)> {
        // A small store says little about which words are rare, so it is padded.
        let weights: Vec<f64> = self
            .holders
            .iter()
            .map(|holders| {
                ((self.texts.len() + 30) as f64 / (holders.len() + 2) as f64)
                    .ln()
                    .powi(2)
            })
            .collect();
        let lengths: Vec<f64> = self
            .texts
            .iter()
            .map(|words| words.iter().map(|&word| weights[word]).sum::<f64>().sqrt())
            .collect();
        let mut pairs = Vec::new();
        for (a, words) in self.texts.iter().enumerate() {
            let mut rarest = words.clone();
            rarest.sort_by_key(|&word| self.holders[word].len());
            let later = rarest.iter().flat_map(|&word| {
                &self.holders[word][self.holders[word].partition_point(|&b| b <= a)..]
            });
            let mut rivals: Vec<usize> = later.copied().take(MAX_RIVALS).collect();
            rivals.sort_unstable();
            rivals.dedup();
            for b in rivals {
                let shared = words
                    .iter()
                    .filter(|word| self.texts[b].binary_search(word).is_ok());
                let similarity =
                    shared.map(|&word| weights[word]).sum::<f64>() / (lengths[a] * lengths[b]);
                pairs.extend((similarity >= least).then_some((a, b, similarity.min(1.0))));
            }
        }
        pairs
    }
}
