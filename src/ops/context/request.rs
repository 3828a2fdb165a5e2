//! Reads a prompt: which of it is the user's own request, and whether that is worth saving.

use crate::text::{has_phrase, phrase_key, sentence_starts};

/// A longer prompt is taken to hold pasted text.
const MAX_TYPED_BYTES: usize = 1_500;
const MAX_SENTENCE_CHARS: usize = 400;
/// Of a long prompt, this many sentences from each end count.
const SENTENCES_AT_EACH_END: usize = 4;

const CORRECTING_OPENINGS: [&str; 8] = [
    "no,",
    "no.",
    "no!",
    "nope,",
    "wrong,",
    "wrong.",
    "not that",
    "stop doing",
];
const CORRECTING_PHRASES: [&str; 14] = [
    "i told you",
    "i already told you",
    "i've told you",
    "i have told you",
    "i already said",
    "i said not",
    "i said no",
    "that's wrong",
    "that is wrong",
    "you got it wrong",
    "not what i asked",
    "not what i said",
    "how many times",
    "i keep telling you",
];
/// These state a lasting wish wherever they stand in a sentence.
const LASTING_PHRASES: [&str; 13] = [
    "from now on",
    "going forward",
    "in future",
    "in the future,",
    "next time",
    "from here on",
    "remember that",
    "remember this",
    "keep in mind",
    "i prefer",
    "i always want",
    "i never want",
    "for future reference",
];
/// These do so only as an order: "never use X", but not "it never returns".
const LASTING_OPENINGS: [&str; 14] = [
    "don't use",
    "do not use",
    "we use",
    "we don't use",
    "we do not use",
    "never",
    "always",
    "remember",
    "don't ever",
    "do not ever",
    "we never",
    "we always",
    "you should never",
    "you should always",
];
/// What may stand before an order.
const LEAD_INS: [&str; 10] = [
    "actually", "please", "and", "also", "but", "ok", "oh", "btw", "just", "so",
];

/// The sentences that the user typed. Of a long prompt these are the first and last ones in prose,
/// and the first line of a log that reports an error.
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

/// Lines of logs and code are indented, begin with a time or a level, or are full of symbols.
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

pub fn is_correction(sentences: &[&str]) -> bool {
    let prompt = phrase_key(&sentences.join(" "));
    let is_polite = ["no, thank", "no, that's fine", "no, that's all"]
        .iter()
        .any(|opening| prompt.starts_with(opening));
    let says = |phrase: &&str| {
        has_phrase(&prompt, phrase)
            && (*phrase != "how many times" || has_phrase(&prompt, "tell you"))
    };
    (!is_polite
        && CORRECTING_OPENINGS
            .iter()
            .any(|opening| prompt.starts_with(opening)))
        || CORRECTING_PHRASES.iter().any(says)
}

pub fn states_lasting_wish(sentences: &[&str]) -> bool {
    sentences
        .iter()
        .map(|text| phrase_key(text))
        .filter(|text| !text.ends_with('?') || text.contains("you remember that"))
        .any(|text| {
            LASTING_PHRASES
                .iter()
                .any(|phrase| has_phrase(&text, phrase))
                || text.split([',', ':', ';']).any(is_lasting_order)
                || (text.starts_with("use ") && text.contains(", not "))
        })
}

fn is_lasting_order(clause: &str) -> bool {
    let words = clause
        .split_whitespace()
        .skip_while(|word| LEAD_INS.contains(word));
    let clause = words.collect::<Vec<_>>().join(" ");
    let opens_with = |opening: &&str| {
        clause
            .strip_prefix(*opening)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let habit = clause
        .strip_prefix("stop ")
        .and_then(|rest| rest.split(' ').next());
    (LASTING_OPENINGS.iter().any(opens_with) || habit.is_some_and(|verb| verb.ends_with("ing")))
        && !["never mind", "remember when"]
            .iter()
            .any(|idiom| clause.starts_with(idiom))
}
