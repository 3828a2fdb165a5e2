//! Looks up the words of a query: which memories contain each, and at which positions.

use chrono::{Datelike, Month, NaiveDate};

use crate::error::Result;
use crate::index::words::{self, Shape, day_term};
use crate::index::{Id, Index, Posting, Terms, is_stop_word, languages};

const MAX_QUERY_WORDS: usize = 64;
const LEAST_PREFIX: usize = 4;
const LEAST_FOR_TYPO: usize = 5;
const MAX_COMPLETIONS: usize = 12;
/// The most unknown words in a query that are tried as typos. Each costs some 500 look-ups.
const MAX_RESPELLED: usize = 3;

pub struct Word {
    /// The word's stem, or for a likely typo the stems of its corrections.
    pub terms: Vec<String>,
    /// The word's occurrences, sorted by memory.
    pub postings: Vec<Posting>,
    pub is_identifier: bool,
    /// No memory contains the word as typed, so `terms` are corrections.
    pub is_guess: bool,
}

impl Word {
    pub fn postings_in(&self, id: Id) -> &[Posting] {
        let rest = &self.postings[self.postings.partition_point(|posting| posting.id < id)..];
        &rest[..rest.partition_point(|posting| posting.id == id)]
    }
}

/// Whether a word looks like code or a reference, such as `std::fs`, `E0502` or `maxRetries`.
pub fn is_identifier(word: &str) -> bool {
    let has = |test: fn(char) -> bool| word.contains(test);
    let is_amount = word.starts_with(|c: char| c.is_ascii_digit())
        && word
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')
            .len()
            <= 2;
    let is_camel_case = word
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_mixed = has(|c| c.is_ascii_digit()) && has(char::is_alphabetic);
    !has(char::is_whitespace)
        && !is_amount
        && (is_camel_case
            || is_mixed
            || word
                .trim_end_matches(['.', ':'])
                .contains(['_', ':', '.', '/', '@', '+', '#']))
}

/// The terms for the days that a query names, as in `8 May`, `May 8th` or `2023-05-08`.
fn days_named(folded: &str) -> Vec<String> {
    let words: Vec<_> = folded
        .split(|c: char| !c.is_alphanumeric() && c != '-')
        .filter(|word| !word.is_empty() && *word != "of")
        .collect();
    let day = |month: &str, day: &str| {
        let day = day
            .trim_end_matches(char::is_alphabetic)
            .parse()
            .ok()
            .filter(|day| (1..=31).contains(day))?;
        Some(day_term(
            month.parse::<Month>().ok()?.number_from_month(),
            day,
        ))
    };
    let spelled = words
        .windows(2)
        .filter_map(|pair| day(pair[0], pair[1]).or(day(pair[1], pair[0])));
    let iso = words
        .iter()
        .filter_map(|word| word.parse::<NaiveDate>().ok())
        .map(|date| day_term(date.month(), date.day()));
    spelled.chain(iso).collect()
}

/// Every word that is one edit away: a letter added, dropped, changed or swapped.
fn respellings(word: &str) -> Vec<String> {
    let mut all = Vec::new();
    for at in 0..=word.len() {
        let (head, tail) = word.split_at(at);
        let rest = tail.get(1..);
        all.extend(rest.map(|rest| format!("{head}{rest}")));
        all.extend(
            tail.get(2..)
                .map(|after| format!("{head}{}{}{after}", &tail[1..2], &tail[..1])),
        );
        for letter in 'a'..='z' {
            all.extend(
                [Some(tail), rest]
                    .into_iter()
                    .flatten()
                    .map(|tail| format!("{head}{letter}{tail}")),
            );
        }
    }
    all
}

pub fn look_up(index: &Index, query: &str, respell: bool, terms: &mut Terms) -> Result<Vec<Word>> {
    // `accessToken` is looked for by its parts only if no memory has it whole.
    let mut folded = words::fold(query);
    for word in query
        .split(|c: char| !c.is_alphanumeric())
        .take(MAX_QUERY_WORDS)
    {
        if let Some(parts) = words::camel_case_parts(word)
            && index
                .postings(&terms.term(&words::fold(word), Shape::Word))?
                .is_empty()
        {
            folded += &format!(" {}", words::fold(&parts));
        }
    }
    let as_typed = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| is_identifier(word));
    let camel_cased: Vec<_> = as_typed.map(words::fold).collect();
    let mut wanted = terms.significant_words(&folded);
    wanted.truncate(MAX_QUERY_WORDS);
    wanted.extend(
        days_named(&folded)
            .into_iter()
            .take(4)
            .map(|term| ("", term)),
    );
    let is_whole_query = |word: &str| word == folded.trim() && word.contains('-');
    let mut respelled = 0;
    let mut other_terms = languages::other_terms(index, query, terms)?;
    wanted
        .into_iter()
        .map(|(word, term)| {
            let is_identifier = is_identifier(word)
                || is_whole_query(word)
                || camel_cased.iter().any(|typed| typed == word);
            let others = other_terms.remove(&term).unwrap_or_default();
            let own_terms = [vec![term], others].concat();
            let mut found = Word {
                postings: index.postings_of_any(&own_terms, u32::MAX)?,
                terms: own_terms,
                is_identifier,
                is_guess: false,
            };
            if respell
                && found.postings.is_empty()
                && respelled < MAX_RESPELLED
                && (LEAST_PREFIX..=30).contains(&word.len())
                && word.bytes().all(|byte| byte.is_ascii_lowercase())
            {
                respelled += 1;
                found = Word {
                    terms: guesses(index, word, terms)?,
                    is_guess: true,
                    is_identifier: false,
                    ..found
                };
                for term in &found.terms {
                    found.postings.extend(index.postings(term)?);
                }
                found.postings.sort();
            }
            Ok(found)
        })
        .collect()
}

/// The indexed terms that begin with a word, or else those that are one edit away from it.
fn guesses(index: &Index, word: &str, terms: &mut Terms) -> Result<Vec<String>> {
    let mut found = Vec::<String>::new();
    while found.len() < MAX_COMPLETIONS
        && let Some(term) = index.next_term(
            &found.last().map_or(word.into(), |last| format!("{last}!")),
            word,
        )?
    {
        found.push(term);
    }
    if found.is_empty() && word.len() >= LEAST_FOR_TYPO {
        // A word that was cut short may still be longer than its stem.
        let heads = (LEAST_FOR_TYPO.max(word.len().saturating_sub(3))..word.len())
            .map(|end| word[..end].to_owned());
        let slips = respellings(word)
            .into_iter()
            .filter(|word| !is_stop_word(word));
        let mut candidates: Vec<_> = slips
            .map(|word| terms.term(&word, Shape::Word).into_owned())
            .chain(heads)
            .collect();
        candidates.retain(|term| !is_stop_word(term));
        candidates.sort();
        candidates.dedup();
        for term in candidates {
            found.extend(index.has_term(&term)?.then_some(term));
        }
    }
    Ok(found)
}
