//! Finds the record that a correction is about.

use std::collections::BTreeMap;

use super::{Order, Row, View};
use crate::error::Result;
use crate::index::Filter;
use crate::memory::{Kind, Memory, slug};
use crate::text::{has_phrase, phrase_key};

const LEAST_TITLE_WORDS: usize = 3;
const MAX_QUOTES: usize = 200;

impl View<'_> {
    /// The decisions that a correction may name by title.
    pub(super) fn titled_decisions(&self) -> Result<Vec<(String, Row)>> {
        let rows = self
            .index
            .rows(&Filter::of_kind(Kind::Decision), Order::NewestFirst, None)?;
        let keyed = rows
            .into_iter()
            .map(|row| (phrase_key(row.title.trim_end_matches('.')), row));
        Ok(keyed
            .filter(|(title, _)| title.split(' ').count() >= LEAST_TITLE_WORDS)
            .collect())
    }

    /// The one live record that an unlinked correction names: by slug, by its whole text in
    /// quotes, or by a decision's title.
    pub(super) fn corrected_by(
        &self,
        correction: &Memory,
        decisions: &[(String, Row)],
    ) -> Result<Option<Row>> {
        if correction.edges().iter().any(|edge| edge.rel == "corrects") {
            return Ok(None);
        }
        let text = correction.full_text();
        let mut named = Vec::new();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
        for word in words
            .map(|word| word.trim_matches(['.', '-']))
            .filter(|word| slug::is_slug(word))
        {
            named.extend(self.index.with_slug(word)?);
        }
        for quote in quotations(&text).take(MAX_QUOTES) {
            for row in self
                .index
                .with_title(quote.lines().next().unwrap_or_default())?
            {
                let memory = self.entry(&row)?.memory;
                let texts = [
                    memory.text("title").unwrap_or(memory.body()),
                    &memory.full_text(),
                ]
                .map(phrase_key);
                named.extend(texts.contains(&phrase_key(quote)).then_some(row));
            }
        }
        let text = phrase_key(&text);
        named.extend(
            decisions
                .iter()
                .filter(|(title, _)| has_phrase(&text, title))
                .map(|(_, row)| row.clone()),
        );
        named.retain(|row| !row.archived && !row.broken && row.path != correction.path);
        let mut distinct: BTreeMap<_, _> = named.into_iter().map(|row| (row.id, row)).collect();
        Ok(distinct
            .pop_first()
            .filter(|_| distinct.is_empty())
            .map(|(_, row)| row))
    }
}

/// What stands between any two quotation marks of a pair.
fn quotations(text: &str) -> impl Iterator<Item = &str> {
    [('"', '"'), ('“', '”'), ('\'', '\''), ('‘', '’'), ('`', '`')]
        .into_iter()
        .flat_map(move |(open, close)| {
            let rests = text
                .match_indices(open)
                .map(move |(at, _)| &text[at + open.len_utf8()..]);
            rests.flat_map(move |rest| {
                rest.match_indices(close)
                    .take(4)
                    .map(|(end, _)| &rest[..end])
            })
        })
}
