//! How alike texts are by their words.

use std::collections::HashMap;

use crate::index::Terms;

/// The most texts that one text is compared with. Those that share its rarest words are taken first.
const MAX_RIVALS: usize = 60;

/// The distinct words of each of some texts, with each word replaced by a number.
pub struct Vocabulary {
    texts: Vec<Vec<usize>>,
    /// The texts that hold each word.
    holders: Vec<Vec<usize>>,
}

impl Vocabulary {
    pub fn of(texts: &[String]) -> Self {
        let mut terms = Terms::default();
        let mut numbers = HashMap::new();
        let mut holders = Vec::<Vec<usize>>::new();
        let mut numbered = Vec::new();
        for (at, text) in texts.iter().enumerate() {
            let mut words = Vec::new();
            for term in terms.significant(text) {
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

    /// The pairs of texts whose cosine similarity is at least `least`. Rare words weigh more.
    pub fn alike(&self, least: f64) -> Vec<(usize, usize, f64)> {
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
