//! Finds the record that a correction is about.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::format::{Key, Kind, Memory, Relation, slug, wording};
use crate::index::{Filter, Order, Row, completion};
use crate::stores::View;
use crate::text::{has_phrase, phrase_key};

const LEAST_TITLE_WORDS: usize = 3;
const MAX_QUOTES: usize = 200;
/// The number of searches after which the automaton is built. Building it costs about as much as that many
/// searches without it.
const PLAIN_SEARCHES: usize = 16;

/// The decisions that a correction may name by title.
#[derive(Default)]
pub struct Decisions {
    titled: Vec<(String, Row)>,
    searches: Cell<usize>,
    /// An automaton that finds all titles in one pass, with each pattern's index in `titled`.
    automaton: OnceCell<Option<(AhoCorasick, Vec<usize>)>>,
}

impl Decisions {
    /// Up to two decisions whose title is in the text. Two are enough to show that the choice is ambiguous.
    fn named_in(&self, text: &str) -> impl Iterator<Item = Row> {
        let is_worth_it = self.searches.replace(self.searches.get() + 1) >= PLAIN_SEARCHES;
        let automaton = is_worth_it.then(|| self.automaton.get_or_init(|| self.build()));
        let candidates: Vec<_> = match automaton {
            Some(Some((automaton, places))) => {
                let found = automaton.find_overlapping_iter(text);
                let found: BTreeSet<_> = found.map(|found| places[found.pattern()]).collect();
                found.into_iter().map(|at| &self.titled[at]).collect()
            }
            _ => self.titled.iter().collect(),
        };
        let named = candidates
            .into_iter()
            .filter(|(title, _)| has_phrase(text, title));
        named.take(2).map(|(_, row)| row.clone())
    }

    fn build(&self) -> Option<(AhoCorasick, Vec<usize>)> {
        let mut by_title = BTreeMap::<_, Vec<_>>::new();
        for (at, (title, _)) in self.titled.iter().enumerate() {
            by_title.entry(title).or_default().push(at);
        }
        let places: Vec<_> = by_title
            .into_values()
            .flat_map(|same| same.into_iter().take(2))
            .collect();
        let automaton = AhoCorasick::new(places.iter().map(|&at| &self.titled[at].0));
        Some((automaton.ok()?, places))
    }
}

pub fn titled_decisions(view: &View) -> Result<Decisions> {
    decisions_among(view, &Filter::of_kind(Kind::Decision))
}

/// The decisions that one correction may name: those whose title's words all occur in it. That avoids reading
/// the rows of thousands.
pub fn decisions_for(view: &View, correction: &Memory) -> Result<Decisions> {
    let is_gap = |c: char| !c.is_ascii_alphanumeric();
    let text = phrase_key(&wording::full_text(correction));
    let words: FxHashSet<_> = text.split(is_gap).chain([""]).collect();
    let may_be_named = |title: &str| {
        !title.is_ascii()
            || title
                .split(is_gap)
                .all(|word| words.contains(&*word.to_ascii_lowercase()))
    };
    decisions_among(
        view,
        &Filter::of_ids(completion::ids_by_title(
            view.index,
            Kind::Decision,
            may_be_named,
        )?),
    )
}

fn decisions_among(view: &View, filter: &Filter) -> Result<Decisions> {
    let rows = view.index.rows(filter, Order::NewestFirst, None)?;
    let titled = rows
        .into_iter()
        .filter(|row| !row.archived && !row.broken)
        .map(|row| (phrase_key(row.title.trim_end_matches('.')), row))
        .filter(|(title, _)| title.split(' ').count() >= LEAST_TITLE_WORDS);
    Ok(Decisions {
        titled: titled.collect(),
        searches: Cell::new(0),
        automaton: OnceCell::new(),
    })
}

/// The one live record that an unlinked correction names: by slug, by its whole text in
/// quotes, or by a decision's title.
pub fn corrected_by(
    view: &View,
    correction: &Memory,
    decisions: &Decisions,
) -> Result<Option<Row>> {
    if correction
        .edges()
        .iter()
        .any(|edge| edge.rel == Relation::Corrects)
    {
        return Ok(None);
    }
    let text = wording::full_text(correction);
    let mut named = Vec::new();
    for word in slug::found_in(&text) {
        named.extend(view.index.with_slug(word)?);
    }
    for quote in quotations(&text).take(MAX_QUOTES) {
        for row in view
            .index
            .with_title(quote.lines().next().unwrap_or_default())?
        {
            let memory = view.entry(&row)?.memory;
            let texts = [
                memory.text(Key::Title).unwrap_or(memory.body()),
                &wording::full_text(&memory),
            ]
            .map(phrase_key);
            named.extend(texts.contains(&phrase_key(quote)).then_some(row));
        }
    }
    named.extend(decisions.named_in(&phrase_key(&text)));
    named.retain(|row| {
        !row.archived
            && !row.broken
            && (row.path != correction.path || row.store != *view.first().name)
    });
    let mut distinct: BTreeMap<_, _> = named.into_iter().map(|row| (row.id, row)).collect();
    Ok(distinct
        .pop_first()
        .filter(|_| distinct.is_empty())
        .map(|(_, row)| row))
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
