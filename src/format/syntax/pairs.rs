//! Keys and values in order, in which a key is found without a scan however many there are.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

/// Up to this many pairs, a scan is faster than a hash table.
const MAX_SCANNED: usize = 32;

type Pair<V> = (String, V);

#[derive(Debug, Clone, Default)]
pub struct Pairs<V> {
    pairs: Vec<Pair<V>>,
    /// The lookup table. It is built on first use, and boxed because it would otherwise enlarge every value.
    places: OnceLock<Box<Places>>,
}

/// For each key in lower case, the positions of all its spellings.
#[derive(Debug, Clone, Default)]
struct Places(HashMap<String, Vec<usize>>);

impl Places {
    fn add(&mut self, key: &str, at: usize) {
        self.0.entry(key.to_ascii_lowercase()).or_default().push(at);
    }
}

impl<V> Pairs<V> {
    /// The position of the key as it is spelled, or else of its first spelling in another letter case.
    pub fn position(&self, key: &str) -> Option<usize> {
        if self.len() <= MAX_SCANNED {
            let exact = self.iter().position(|(name, _)| name == key);
            return exact.or_else(|| {
                self.iter()
                    .position(|(name, _)| name.eq_ignore_ascii_case(key))
            });
        }
        let places = self.places.get_or_init(|| {
            let mut places = Box::<Places>::default();
            self.iter()
                .enumerate()
                .for_each(|(at, (key, _))| places.add(key, at));
            places
        });
        let spellings = places.0.get(&key.to_ascii_lowercase())?;
        let exact = spellings.iter().find(|&&at| self[at].0 == key);
        exact.or(spellings.first()).copied()
    }

    pub fn push(&mut self, pair: Pair<V>) {
        if let Some(places) = self.places.get_mut() {
            places.add(&pair.0, self.pairs.len());
        }
        self.pairs.push(pair);
    }

    pub fn replace(&mut self, at: usize, value: V) {
        self.pairs[at].1 = value;
    }

    pub fn remove(&mut self, gone: usize) {
        self.pairs.remove(gone);
        for spellings in self
            .places
            .get_mut()
            .into_iter()
            .flat_map(|places| places.0.values_mut())
        {
            spellings.retain(|&at| at != gone);
            spellings
                .iter_mut()
                .for_each(|at| *at -= usize::from(*at > gone));
        }
    }
}

impl<V> Deref for Pairs<V> {
    type Target = Vec<Pair<V>>;

    fn deref(&self) -> &Vec<Pair<V>> {
        &self.pairs
    }
}

/// The caller may move any key, so the table is dropped.
impl<V> DerefMut for Pairs<V> {
    fn deref_mut(&mut self) -> &mut Vec<Pair<V>> {
        self.places.take();
        &mut self.pairs
    }
}

impl<V> FromIterator<Pair<V>> for Pairs<V> {
    fn from_iter<I: IntoIterator<Item = Pair<V>>>(pairs: I) -> Self {
        Self {
            pairs: pairs.into_iter().collect(),
            places: OnceLock::new(),
        }
    }
}

impl<V> IntoIterator for Pairs<V> {
    type Item = Pair<V>;
    type IntoIter = std::vec::IntoIter<Pair<V>>;

    fn into_iter(self) -> Self::IntoIter {
        self.pairs.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Value;

    #[test]
    fn the_table_finds_what_a_scan_finds() {
        let (mut pairs, mut rng) = (Pairs::default(), fastrand::Rng::with_seed(1));
        for _ in 0..5000 {
            let key = format!("{}{}", ["key", "Key", "KEY"][rng.usize(..3)], rng.u8(..60));
            let exact = pairs.iter().position(|(name, _)| *name == key);
            let found = exact.or(pairs
                .iter()
                .position(|(name, _)| name.eq_ignore_ascii_case(&key)));
            assert_eq!(pairs.position(&key), found);
            match (found, rng.u8(..20)) {
                (Some(at), 0..12) => pairs.remove(at),
                (_, 12) => pairs.reverse(),
                _ => pairs.push((key, Value::Null)),
            }
        }
        assert!(pairs.len() > MAX_SCANNED);
    }
}
