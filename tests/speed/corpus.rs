//! Seeded synthetic memories.
//!
//! Words follow a Zipf curve, so that posting lists have a realistic shape.
//! Memory number N alone holds the word `needleN`.

use std::fmt::Write as _;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use chrono::{DateTime, SecondsFormat};
use fastrand::Rng;

use crate::Result;

const SEED: u64 = 1;

const INVENTED_WORDS: usize = 30_000;
/// The frequency rank of the first real word. The words above it stand in for "the" and "of".
const FIRST_COMMON_RANK: usize = 40;
const COMMON: &str = "deploy cache database timeout retry queue schema index release token build \
    test latency migration backup cluster config branch review alert budget customer invoice";
const RELATIONS: [&str; 4] = ["depends_on", "caused_by", "led_to", "connects_to"];
/// The creation time of the first memory, 2025-01-01T00:00:00Z.
const FIRST_CREATED: i64 = 1_735_689_600;
const SECONDS_APART: i64 = 300;

/// Writes `count` memories below `dir` and returns their slugs, by number.
pub fn write(dir: &Path, count: usize, domains: usize) -> Result<Vec<String>> {
    for domain in 0..domains {
        fs::create_dir_all(dir.join(domain_name(domain)))?;
    }
    let mut author = Author::new();
    let mut slugs = Vec::with_capacity(count);
    for _ in 0..count {
        let (slug, text) = author.memory(&slugs, domains)?;
        fs::write(dir.join(path_of(&slug)), text)?;
        slugs.push(slug);
    }
    Ok(slugs)
}

/// Where a memory lies, relative to the store.
pub fn path_of(slug: &str) -> String {
    let domain = slug.split('.').next().unwrap_or_default();
    format!("{domain}/{slug}.md")
}

fn domain_name(number: usize) -> String {
    format!("area{number:02}")
}

pub struct Author {
    rng: Rng,
    common: Vec<&'static str>,
    /// The words, most frequent first.
    vocabulary: Vec<String>,
    /// Running sum of 1/rank, to draw a word by binary search.
    cumulative: Vec<f64>,
}

impl Author {
    pub fn new() -> Self {
        let mut rng = Rng::with_seed(SEED);
        let common: Vec<_> = COMMON.split(' ').collect();
        let mut vocabulary: Vec<_> = (0..INVENTED_WORDS).map(|_| invent(&mut rng)).collect();
        let real = common.iter().map(|word| word.to_string());
        vocabulary.splice(FIRST_COMMON_RANK..FIRST_COMMON_RANK, real);
        let cumulative = (1..=vocabulary.len())
            .scan(0.0, |sum, rank| {
                *sum += 1.0 / rank as f64;
                Some(*sum)
            })
            .collect();
        Self {
            rng,
            common,
            vocabulary,
            cumulative,
        }
    }

    /// The slug and file text of the memory that follows `earlier`.
    fn memory(&mut self, earlier: &[String], domains: usize) -> Result<(String, String)> {
        let number = earlier.len();
        let domain = domain_name(self.rng.usize(..domains));
        let title = self.sentence(4..=8);
        let stem: Vec<_> = title.split(' ').take(3).collect();
        let slug = format!("{domain}.{}-{number}", stem.join("-").to_lowercase());
        let created = DateTime::from_timestamp(FIRST_CREATED + SECONDS_APART * number as i64, 0)
            .ok_or("too many memories to date")?
            .to_rfc3339_opts(SecondsFormat::Secs, true);

        let mut text = format!("---\nslug: {slug}\nkind: {}\n", self.kind());
        writeln!(text, "title: {title}\nwhy: {}.", self.sentence(8..=20))?;
        writeln!(text, "tags: [{}]", self.tags().join(", "))?;
        let targets = self.targets(number);
        if !targets.is_empty() {
            text.push_str("edges:\n");
        }
        for target in targets {
            let rel = pick(&mut self.rng, &RELATIONS);
            writeln!(text, "  - rel: {rel}\n    to: {}", earlier[target])?;
        }
        writeln!(text, "created: {created}\nupdated: {created}\n---")?;
        writeln!(text, "{} needle{number}.", self.sentence(30..=90))?;
        Ok((slug, text))
    }

    fn kind(&mut self) -> &'static str {
        match self.rng.u8(..20) {
            0..8 => "insight",
            8..14 => "decision",
            14..17 => "finding",
            17 => "correction",
            18 => "issue",
            _ => "assumption",
        }
    }

    fn tags(&mut self) -> Vec<&'static str> {
        distinct((0..2).map(|_| pick(&mut self.rng, &self.common)))
    }

    /// The numbers of up to three earlier memories.
    fn targets(&mut self, earlier: usize) -> Vec<usize> {
        let count = self.rng.usize(0..=3).min(earlier);
        distinct((0..count).map(|_| self.rng.usize(..earlier)))
    }

    pub fn sentence(&mut self, words: RangeInclusive<usize>) -> String {
        let total = self.cumulative[self.cumulative.len() - 1];
        let words: Vec<_> = (0..self.rng.usize(words))
            .map(|_| {
                let point = self.rng.f64() * total;
                self.vocabulary[self.cumulative.partition_point(|&sum| sum < point)].as_str()
            })
            .collect();
        let mut sentence = words.join(" ");
        sentence[..1].make_ascii_uppercase();
        sentence
    }
}

fn invent(rng: &mut Rng) -> String {
    (0..rng.usize(2..=4))
        .flat_map(|_| [pick(rng, b"bdfgklmnprstvz"), pick(rng, b"aeiou")])
        .map(char::from)
        .collect()
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items.dedup();
    items
}
