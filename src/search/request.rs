//! Picks out the user's own request from a prompt, which may also hold pasted text.

use crate::text::sentence_starts;

/// A longer prompt is taken to hold pasted text.
const MAX_TYPED_BYTES: usize = 1_500;
const MAX_SENTENCE_CHARS: usize = 400;
/// How many sentences are kept from each end of a long prompt.
const SENTENCES_AT_EACH_END: usize = 4;

/// The sentences that the user typed. For a long prompt, these are its first and last few sentences of prose,
/// plus the first pasted line that reports an error.
pub fn sentences(prompt: &str) -> Vec<&str> {
    let is_long = prompt.len() > MAX_TYPED_BYTES;
    let (mut sentences, mut error, mut is_fenced) = (Vec::new(), None, false);
    for line in prompt.lines() {
        is_fenced ^= line.trim_start().starts_with("```");
        if is_long && (is_fenced || !is_prose(line)) {
            error = error.or(reports_error(line).then_some(line));
            continue;
        }
        let starts: Vec<_> = sentence_starts(line)
            .into_iter()
            .map(|(_, start)| start)
            .collect();
        let ends = starts.iter().copied().chain([line.len()]);
        let parts = [0].into_iter().chain(starts.iter().copied()).zip(ends);
        sentences.extend(
            parts
                .map(|(start, end)| line[start..end].trim())
                .filter(|part| !part.is_empty()),
        );
    }
    if is_long && sentences.len() > 2 * SENTENCES_AT_EACH_END {
        sentences.drain(SENTENCES_AT_EACH_END..sentences.len() - SENTENCES_AT_EACH_END);
    }
    let cut = |text: &'_ str| {
        text.char_indices()
            .nth(MAX_SENTENCE_CHARS)
            .map_or(text.len(), |(at, _)| at)
    };
    sentences
        .into_iter()
        .chain(error)
        .map(|text| &text[..cut(text)])
        .collect()
}

/// All the sentences outside pasted code, logs and quotations.
pub fn prose(prompt: &str) -> Vec<&str> {
    if prompt.len() > MAX_TYPED_BYTES {
        let is_typed = |sentence: &&str| {
            is_prose(sentence) && !sentence.starts_with('>') && !reports_error(sentence)
        };
        return sentences(prompt).into_iter().filter(is_typed).collect();
    }
    let mut is_fenced = false;
    let is_typed = |line: &&str| {
        is_fenced ^= line.trim_start().starts_with("```");
        !is_fenced && !line.starts_with(['>', '\t']) && !line.starts_with("    ")
    };
    prompt
        .lines()
        .filter(is_typed)
        .flat_map(sentences)
        .collect()
}

/// Whether a line looks like prose. Lines of logs and code are indented, begin with a time or a log level, or
/// are full of symbols.
fn is_prose(line: &str) -> bool {
    let first_word = line.split([' ', ':']).next().unwrap_or_default();
    let is_level = first_word.len() > 3 && first_word.chars().all(|c| c.is_ascii_uppercase());
    let plain = line
        .chars()
        .filter(|c| c.is_alphabetic() || " ,.'".contains(*c))
        .count();
    !line.starts_with(|c: char| c.is_whitespace() || c.is_ascii_digit() || c == '[')
        && !is_level
        && plain * 10 >= line.chars().count() * 8
}

fn reports_error(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["error", "panic", "exception", "fatal"]
        .iter()
        .any(|word| line.contains(word))
}

/// The words that could be paths, as in `@src/main.rs:12,` or `(see app/[id]/page.tsx)`.
pub fn path_words<'a>(sentences: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let words = sentences
        .iter()
        .flat_map(|text| text.split("]("))
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || "`'\",".contains(c)));
    let paths = words.filter(|word| word.contains(['/', '.']) && !word.contains("://"));
    paths.map(|word| {
        let word = word
            .trim_start_matches(['@', '('])
            .trim_end_matches(['.', '?', '!', ')', ';', ':']);
        let line_number = word.match_indices([':', '#']).find(|(at, _)| *at > 1);
        line_number.map_or(word, |(at, _)| &word[..at])
    })
}
