//! The few words of a hit that show why it matched.

use super::rank::best_run;
use crate::format::{Key, markdown};
use crate::index::Entry;
use crate::text::shorten;

const SNIPPET_WORDS: usize = 24;
const MAX_SNIPPET_CHARS: usize = 200;

/// The stretch of a memory's text that contains most of the query. `matches` maps a word of the text to the
/// indexes in `weights` of the query words that it matches.
pub fn snippet(
    entry: &Entry,
    weights: &[f64],
    mut matches: impl FnMut(&str) -> Vec<usize>,
) -> String {
    let memory = &entry.memory;
    // The title is shown anyway.
    let (first_line, rest) = memory.body().split_once('\n').unwrap_or_default();
    let is_title = first_line.starts_with('#')
        && markdown::opening_heading(first_line).is_some_and(|heading| heading == entry.row.title);
    let below_title = if is_title { rest } else { memory.body() };
    let texts = [
        memory.text(Key::Why),
        Some(below_title),
        memory.text(Key::Recall),
        memory.text(Key::Target),
    ];
    let mut best = (0.0, shorten(&entry.row.title, MAX_SNIPPET_CHARS));
    for (number, text) in texts
        .into_iter()
        .flatten()
        .filter(|text| !text.trim().is_empty())
        .enumerate()
    {
        let found = best_stretch(text, weights, &mut matches);
        if number == 0 || found.0 > best.0 {
            best = found;
        }
    }
    best.1
}

/// The stretch of one text that contains most of the query, as the weight of the query words in it and the
/// stretch itself. `matches` maps a word of the text to indexes in `weights`.
pub fn best_stretch(
    text: &str,
    weights: &[f64],
    mut matches: impl FnMut(&str) -> Vec<usize>,
) -> (f64, String) {
    let words: Vec<&str> = text.split_whitespace().take(20_000).collect();
    let matching = (0..)
        .zip(&words)
        .flat_map(|(at, word)| matches(word).into_iter().map(move |number| (at, number)));
    let (first, weight) = best_run(
        &matching.collect::<Vec<_>>(),
        weights,
        SNIPPET_WORDS as u32 - 4,
    );
    // The stretch begins at the start of the first match's sentence, if that is at most four words earlier.
    let first = first as usize;
    let is_start = |at: &usize| *at == 0 || words[at - 1].ends_with(['.', '!', '?']);
    let start = (first.saturating_sub(4)..=first)
        .rfind(is_start)
        .unwrap_or(first.saturating_sub(4));
    let mut start = start.min(words.len().saturating_sub(SNIPPET_WORDS));
    // Long words before the match must not push it past the end.
    let lead_chars = |start: usize| {
        words[start..first]
            .iter()
            .map(|word| word.chars().count() + 1)
            .sum::<usize>()
    };
    while start < first
        && lead_chars(start) > MAX_SNIPPET_CHARS / 2
        && lead_chars(start) + tail_chars(&words[first..]) > MAX_SNIPPET_CHARS
    {
        start += 1;
    }
    let end = words.len().min(start + SNIPPET_WORDS);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let stretch = [
        dots(start > 0),
        &words[start..end].join(" "),
        dots(end < words.len()),
    ]
    .concat();
    (weight, shorten(&stretch, MAX_SNIPPET_CHARS))
}

/// How many characters the words from a match on would take.
fn tail_chars(words: &[&str]) -> usize {
    words
        .iter()
        .take(SNIPPET_WORDS)
        .map(|word| word.chars().count() + 1)
        .sum()
}
