//! Ranked and literal search.

use rusqlite::params_from_iter;
use rusqlite::types::Value as Sql;

use super::project::searchable;
use super::words::Terms;
use super::{Entry, Filter, Id, Index, Order};
use crate::error::Result;

/// For title, body, why, tags, recall and dates.
const WEIGHTS: &str = "3.0, 1.0, 1.0, 2.0, 2.0, 1.0";
const MAX_QUERY_TERMS: usize = 64;
const SNIPPET_WORDS: usize = 24;
const MAX_SNIPPET_CHARS: usize = 200;

#[derive(Debug, Clone)]
pub struct Hit {
    pub entry: Entry,
    pub score: f64,
    pub snippet: String,
}

impl Index {
    /// Any word may match, and better matches come first. No query is a syntax error.
    pub fn search(&self, query: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let mut terms = Terms::default();
        let mut wanted = terms.telling(query);
        wanted.truncate(MAX_QUERY_TERMS);
        if wanted.is_empty() {
            return self.search_literally(query, filter, limit);
        }
        let (condition, mut params) = filter.sql();
        let any_term = wanted
            .iter()
            .map(|term| format!("\"{term}\""))
            .collect::<Vec<_>>()
            .join(" OR ");
        params.insert(0, any_term.into());
        params.push(Sql::from(i64::try_from(limit).unwrap_or(-1)));
        let sql = format!(
            "SELECT m.id, -bm25(words, {WEIGHTS}) AS score FROM words CROSS JOIN memories m ON m.id = words.rowid \
             WHERE words MATCH ? AND {condition} ORDER BY score DESC, m.created DESC, m.path LIMIT ?"
        );
        let scored: Vec<(Id, f64)> =
            self.select(&sql, params_from_iter(params), |row| row.try_into())?;
        let hit = |(id, score)| {
            let entry = self.entry(self.row(id)?)?;
            let snippet = snippet(&entry, |word| {
                terms
                    .of(word)
                    .split(' ')
                    .any(|term| wanted.iter().any(|w| w == term))
            });
            Ok(Hit {
                entry,
                score,
                snippet,
            })
        };
        scored.into_iter().map(hit).collect()
    }

    /// Memories that hold the text as it stands, in any letter case, newest first.
    pub fn search_literally(&self, text: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        use unicode_normalization::UnicodeNormalization;
        let lower = |text: &str| {
            if text.is_ascii() {
                text.to_ascii_lowercase()
            } else {
                text.nfc().collect::<String>().to_lowercase()
            }
        };
        let wanted = lower(text);
        let first_word = wanted.split_whitespace().next().unwrap_or_default();
        // Parsing is the slow part. A plain word stands in the file as it does in the value.
        let plain_run = wanted
            .split(|c: char| !c.is_ascii_alphanumeric())
            .max_by_key(|run| run.len())
            .unwrap_or_default();
        let mut bytes = self
            .db
            .prepare_cached("SELECT bytes FROM texts WHERE id = ?")?;
        let mut hits = Vec::new();
        for row in self.rows(filter, Order::NewestFirst, None)? {
            if hits.len() == limit {
                break;
            }
            let source = crate::memory::source::Source::decode(
                &bytes.query_row([row.id], |row| row.get::<_, Vec<u8>>(0))?,
            );
            if !source.text.to_ascii_lowercase().contains(plain_run) {
                continue;
            }
            let entry = self.entry(row)?;
            if searchable(&entry.memory)
                .iter()
                .any(|field| lower(field).contains(&wanted))
            {
                let snippet = snippet(&entry, |word| lower(word).contains(first_word));
                hits.push(Hit {
                    entry,
                    score: 1.0,
                    snippet,
                });
            }
        }
        Ok(hits)
    }

    /// The memories that hold all the words of one of these phrases, in some form.
    pub fn holding_any(&self, phrases: &[&str]) -> Result<std::collections::HashSet<Id>> {
        let mut terms = Terms::default();
        let all_words = |phrase: &&str| {
            format!(
                "(\"{}\")",
                terms.of(phrase).trim().replace(' ', "\" AND \"")
            )
        };
        let any = phrases
            .iter()
            .map(all_words)
            .collect::<Vec<_>>()
            .join(" OR ");
        Ok(self
            .select(
                "SELECT rowid FROM words WHERE words MATCH ?",
                [any],
                |row| row.get(0),
            )?
            .into_iter()
            .collect())
    }

    /// Memories that have some words from all over a text, and so may hold the whole of it.
    pub fn likely_holders(&self, text: &str) -> Result<Vec<super::Row>> {
        let terms = Terms::default().telling(text);
        if terms.is_empty() {
            return if text.is_empty() {
                Ok(Vec::new())
            } else {
                self.with_title(text)
            };
        }
        let sample: Vec<_> = terms
            .iter()
            .step_by(terms.len().div_ceil(16))
            .map(|term| format!("\"{term}\""))
            .collect();
        let ids = self.select(
            "SELECT rowid FROM words WHERE words MATCH ?",
            [sample.join(" AND ")],
            |row| row.get(0),
        )?;
        self.rows(&Filter::of_ids(ids), Order::OldestFirst, None)
    }
}

/// The stretch of the memory's text in which most words match.
fn snippet(entry: &Entry, mut matches: impl FnMut(&str) -> bool) -> String {
    let memory = &entry.memory;
    let texts = [
        memory.text("why"),
        Some(memory.body()),
        memory.text("recall"),
        memory.text("target"),
    ];
    let mut best = (0, String::new());
    for text in texts.into_iter().flatten().filter(|text| !text.is_empty()) {
        let words: Vec<&str> = text.split_whitespace().take(20_000).collect();
        let matching: Vec<usize> = (0..words.len()).filter(|&at| matches(words[at])).collect();
        let within = |first: usize| {
            matching[first..].partition_point(|&at| at < matching[first] + SNIPPET_WORDS - 4)
        };
        let first = (0..matching.len()).rev().max_by_key(|&first| within(first));
        let (count, start) = first.map_or((0, 0), |first| {
            (within(first), matching[first].saturating_sub(4))
        });
        if count > best.0 || best.1.is_empty() {
            let start = start.min(words.len().saturating_sub(SNIPPET_WORDS));
            let end = words.len().min(start + SNIPPET_WORDS);
            let dots = |cut| if cut { "…" } else { "" };
            best = (
                count,
                [
                    dots(start > 0),
                    &words[start..end].join(" "),
                    dots(end < words.len()),
                ]
                .concat(),
            );
        }
    }
    crate::text::shorten(
        if best.1.is_empty() {
            &entry.row.title
        } else {
            &best.1
        },
        MAX_SNIPPET_CHARS,
    )
}
