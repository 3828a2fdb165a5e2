//! The few words of a hit that show why it matched.

use crate::format::Key;
use crate::index::Entry;
use crate::text::shorten;

const SNIPPET_WORDS: usize = 24;
const MAX_SNIPPET_CHARS: usize = 200;

/// The stretch of the memory's text in which most words match.
pub fn snippet(entry: &Entry, mut matches: impl FnMut(&str) -> bool) -> String {
    let memory = &entry.memory;
    let texts = [
        memory.text(Key::Why),
        Some(memory.body()),
        memory.text(Key::Recall),
        memory.text(Key::Target),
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
    shorten(
        if best.1.is_empty() {
            &entry.row.title
        } else {
            &best.1
        },
        MAX_SNIPPET_CHARS,
    )
}
