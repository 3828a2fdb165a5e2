//! Turns text into search terms, the same way for a memory and for a query.
//!
//! Words are folded and stemmed. An identifier such as `std::fs` or `maxRetries` gives its parts and also
//! itself. Scripts that are written without spaces give each character and each pair. A word in Latin letters
//! is stemmed as English, and `languages` adds what other languages need.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::text::is_unspaced;

const MAX_TERM_BYTES: usize = 100;
const MAX_REMEMBERED_STEMS: usize = 100_000;

const STOP_WORDS: &str = "a about above after again all also am an and any are as at be because been before being \
    between both but by can could did do does doing done down during each few for from had has have having he her \
    here hers him his how i if in into is it its just me more most my no nor not of off on once only or other our \
    ours out over own same she should so some such than that the their them then there these they this those \
    through to too under until up us very was we were what when where which while who whom whose why will with \
    would you your";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Word,
    /// Words joined by punctuation, kept whole.
    Compound,
    /// One character of a longer run in a script without spaces. Queries ignore these.
    Character,
    /// A Korean noun of one syllable, without the particle that followed it. Longer nouns are found by their
    /// pairs of characters.
    ShortNoun,
}

/// Whether people may leave a character out: an accent, or a vowel mark of Hebrew, Arabic or Syriac.
fn is_optional(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36F}' | '\u{FE0F}' | '\u{AD}' | '\u{640}')
        || (('\u{591}'..='\u{74A}').contains(&c) && is_combining_mark(c))
}

/// The parts of a word such as `refreshAccessToken` or `HTTPServer`, with spaces between them.
pub fn camel_case_parts(word: &str) -> Option<String> {
    // Anything longer is an encoded blob.
    let bytes = Some(word.as_bytes()).filter(|bytes| bytes.len() <= 48)?;
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    // The `s` of `APIs` begins no part.
    let starts_part = |at: &usize| {
        bytes[*at].is_ascii_uppercase()
            && (is_lower(at - 1) || (is_lower(at + 1) && is_lower(at + 2)))
    };
    let mut starts = (1..bytes.len()).filter(starts_part).peekable();
    starts.peek()?;
    let edges: Vec<_> = [0].into_iter().chain(starts).chain([word.len()]).collect();
    let parts = edges
        .windows(2)
        .map(|pair| &word[pair[0]..pair[1]])
        .filter(|part| part.len() > 1);
    Some(parts.collect::<Vec<_>>().join(" "))
}

/// The text in lower case, without accents and other marks that people may leave out.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut before = ' ';
    let bare = text.nfkd().filter(|c| {
        // The breve of the Russian `й` makes a letter of its own, which the stemmer needs.
        let is_short_i = *c == '\u{306}' && "иИ".contains(before);
        before = *c;
        is_short_i || !is_optional(*c)
    });
    let mut folded = String::with_capacity(text.len());
    for c in bare.nfc().flat_map(char::to_lowercase) {
        match c {
            '\u{DF}'..='\u{24F}' if c.is_alphabetic() => {
                folded += deunicode::deunicode_char(c).unwrap_or("")
            }
            '’' => folded.push('\''),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
    folded
}

pub fn is_stop_word(word: &str) -> bool {
    static SET: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
        std::sync::LazyLock::new(|| STOP_WORDS.split(' ').collect());
    SET.contains(word.strip_suffix("'s").unwrap_or(word))
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c))
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27BF}' | '\u{1F300}'..='\u{1FAFF}')
}

/// Calls `emit` with each unstemmed term of folded text.
pub fn split<'a>(folded: &'a str, mut emit: impl FnMut(&'a str, Shape)) {
    let mut rest = folded;
    while let Some(start) = rest.find(|c| is_letter(c) || is_unspaced(c) || is_emoji(c)) {
        rest = &rest[start..];
        let first = rest.chars().next().unwrap_or(' ');
        let length = if is_letter(first) {
            split_compound(rest, &mut emit)
        } else if is_unspaced(first) {
            split_unspaced(rest, &mut emit)
        } else {
            emit(&rest[..first.len_utf8()], Shape::Word);
            first.len_utf8()
        };
        rest = &rest[length..];
    }
}

/// The length of the word at the start of `text`. `won't`, `c++` and `c#` are each one word.
fn word_length(text: &str) -> usize {
    let letters = |from: usize| {
        text[from..]
            .find(|c| !is_letter(c))
            .map_or(text.len(), |at| from + at)
    };
    let mut end = letters(0);
    while text[end..]
        .strip_prefix('\'')
        .is_some_and(|rest| rest.starts_with(is_letter))
    {
        end = letters(end + 1);
    }
    match &text.as_bytes()[end..] {
        [b'+', b'+', ..] => end + 2,
        [b'#', ..] if end == 1 && !text[2..].starts_with(is_letter) => end + 1,
        _ => end,
    }
}

fn split_compound<'a>(text: &'a str, emit: &mut impl FnMut(&'a str, Shape)) -> usize {
    let (mut start, mut parts) = (0, 0);
    loop {
        let end = start + word_length(&text[start..]);
        emit(&text[start..end], Shape::Word);
        parts += 1;
        let joint = text[end..]
            .bytes()
            .take_while(|byte| b":./_-@".contains(byte))
            .count();
        let joins = matches!(
            &text[end..end + joint],
            ":" | "." | "/" | "_" | "-" | "@" | "::" | "__"
        );
        if !joins || !text[end + joint..].starts_with(is_letter) {
            if parts > 1 {
                emit(&text[..end], Shape::Compound);
            }
            return end;
        }
        start = end + joint;
    }
}

fn split_unspaced<'a>(text: &'a str, emit: &mut impl FnMut(&'a str, Shape)) -> usize {
    let run = &text[..text.find(|c| !is_unspaced(c)).unwrap_or(text.len())];
    let edges: Vec<usize> = run
        .char_indices()
        .map(|(at, _)| at)
        .chain([run.len()])
        .collect();
    let alone = if edges.len() == 2 {
        Shape::Word
    } else {
        Shape::Character
    };
    for (index, pair) in edges.windows(2).enumerate() {
        emit(&run[pair[0]..pair[1]], alone);
        if let Some(&end) = edges.get(index + 2) {
            emit(&run[pair[0]..end], Shape::Word);
        }
    }
    if let Some(first) = edges
        .get(1)
        .filter(|end| is_short_noun(run.split_at(**end)))
    {
        emit(&run[..*first], Shape::ShortNoun);
    }
    run.len()
}

/// Whether a word is one Korean syllable, alone or with a particle.
fn is_short_noun((first, rest): (&str, &str)) -> bool {
    const PARTICLES: &str = "은 는 이 가 을 를 에 의 도 만 와 과 로 랑 으로 에서 에게 에는 에도 까지 부터 처럼 보다 이나 이랑 하고 \
        마다 이다 에서는 으로는 입니다";
    first.starts_with(|c| matches!(c, '\u{AC00}'..='\u{D7AF}'))
        && (rest.is_empty() || PARTICLES.split(' ').any(|particle| particle == rest))
}

/// The stemmer for a letter's script, if one language dominates that script.
pub fn stemmer_of_script(letter: char) -> Option<Algorithm> {
    match letter {
        '\u{370}'..='\u{3FF}' => Some(Algorithm::Greek),
        '\u{400}'..='\u{4FF}' => Some(Algorithm::Russian),
        '\u{620}'..='\u{64A}' => Some(Algorithm::Arabic),
        '\u{B80}'..='\u{BFF}' => Some(Algorithm::Tamil),
        _ => None,
    }
}

/// The stem of a folded word whose script has a stemmer (see `stemmer_of_script`). Any other word is
/// unchanged.
pub fn stem_by_script(word: &str) -> Cow<'_, str> {
    let algorithm = word.chars().next().and_then(stemmer_of_script);
    let stem = algorithm.map(|algorithm| Stemmer::create(algorithm).stem(word));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(word.into())
}

/// The plain form of an irregular verb or plural, which no stemmer finds.
fn base_form(word: &str) -> &str {
    const FORMS: &str = "ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring \
        built:build came:come caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw driven:drive \
        drove:drive eaten:eat felt:feel flew:fly forgot:forget forgotten:forget found:find froze:freeze frozen:freeze \
        gave:give given:give gone:go got:get gotten:get grew:grow grown:grow heard:hear held:hold hidden:hide \
        indices:index kept:keep knew:know known:know learnt:learn lost:lose made:make meant:mean men:man met:meet paid:pay \
        people:person ran:run rebuilt:rebuild rewritten:rewrite rewrote:rewrite said:say sang:sing saw:see seen:see sent:send shown:show \
        slept:sleep sold:sell spent:spend spoke:speak spoken:speak taken:take taught:teach thought:think threw:throw \
        thrown:throw told:tell took:take understood:understand went:go women:woman won:win written:write wrote:write";
    static MAP: std::sync::LazyLock<FxHashMap<&str, &str>> = std::sync::LazyLock::new(|| {
        FORMS
            .split(' ')
            .filter_map(|pair| pair.split_once(':'))
            .collect()
    });
    MAP.get(word).copied().unwrap_or(word)
}

/// The term for a day of the year. No text gives it, so a number alone never matches a date.
pub fn day_term(month: u32, day: u32) -> String {
    format!("@{month}/{day}")
}

type Short = [u8; 16];

fn padded(word: &str) -> Short {
    let mut short = Short::default();
    short
        .iter_mut()
        .zip(word.bytes())
        .for_each(|(slot, byte)| *slot = byte);
    short
}

/// Stems words, and remembers them, since most words of a store have been met before.
pub struct Terms {
    stemmer: Stemmer,
    /// A cache from words to their stems, both stored inline and padded with zeros. Following a pointer to
    /// each would take longer than all the other work here.
    stems: FxHashMap<Short, Short>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            stemmer: Stemmer::create(Algorithm::English),
            stems: FxHashMap::default(),
        }
    }
}

impl Terms {
    pub fn term<'a>(&'a mut self, word: &'a str, shape: Shape) -> Cow<'a, str> {
        if shape == Shape::ShortNoun {
            // The sign sets the noun apart from the same syllable in a longer word.
            return format!("{word}+").into();
        } else if shape == Shape::Word && !word.is_ascii() && word.len() <= MAX_TERM_BYTES {
            return stem_by_script(word);
        } else if shape != Shape::Word
            || word.len() > 40
            || !word.bytes().all(|b| b.is_ascii_lowercase() || b == b'\'')
        {
            let cut = (0..=word.len().min(MAX_TERM_BYTES)).rfind(|&at| word.is_char_boundary(at));
            return word[..cut.unwrap_or(0)].into();
        }
        let stem = || self.stemmer.stem(base_form(word));
        if word.len() >= size_of::<Short>() {
            return stem();
        }
        if self.stems.len() == MAX_REMEMBERED_STEMS {
            self.stems.clear();
        }
        let stem = self
            .stems
            .entry(padded(word))
            .or_insert_with(|| padded(&stem()));
        let length = stem
            .iter()
            .position(|byte| *byte == 0)
            .unwrap_or(stem.len());
        str::from_utf8(&stem[..length]).unwrap_or(word).into()
    }

    /// The text's terms, with a space after each.
    pub fn of(&mut self, text: &str) -> String {
        let mut terms = String::with_capacity(text.len() + 1);
        let mut add = |text: &str| {
            split(&fold(text), |word, shape| {
                terms += &self.term(word, shape);
                terms.push(' ');
            })
        };
        // The parts of a camelCase word come right after that word, so that they count as near the words
        // around it.
        let (bytes, mut done, mut seen) = (text.as_bytes(), 0, 0);
        for at in (1..bytes.len())
            .filter(|&at| bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_alphanumeric())
        {
            if at > seen {
                let start = bytes[..at]
                    .iter()
                    .rposition(u8::is_ascii_whitespace)
                    .map_or(0, |space| space + 1);
                seen = bytes[at..]
                    .iter()
                    .position(u8::is_ascii_whitespace)
                    .map_or(bytes.len(), |length| at + length);
                for parts in text[start..seen]
                    .split(|c: char| !c.is_alphanumeric())
                    .filter_map(camel_case_parts)
                {
                    add(&text[std::mem::replace(&mut done, seen)..seen]);
                    add(&parts);
                }
            }
        }
        add(&text[done..]);
        terms
    }

    /// The text's distinct terms. Stop words count only when there is nothing else.
    pub fn significant(&mut self, text: &str) -> Vec<String> {
        self.significant_words(&fold(text))
            .into_iter()
            .map(|(_, term)| term)
            .collect()
    }

    /// The distinct terms of folded text, as `significant` chooses them, each with the word that gave it.
    pub fn significant_words<'a>(&mut self, folded: &'a str) -> Vec<(&'a str, String)> {
        let mut found = Vec::new();
        split(folded, |word, shape| {
            found.extend((shape != Shape::Character).then_some((word, shape)))
        });
        if found.iter().any(|(word, _)| !is_stop_word(word)) {
            found.retain(|(word, _)| !is_stop_word(word));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        let stems = found
            .into_iter()
            .map(|(word, shape)| (word, self.term(word, shape).into_owned()));
        stems
            .filter(|(_, term)| seen.insert(term.clone()))
            .collect()
    }

    pub fn of_date(&mut self, date: chrono::NaiveDate) -> String {
        use chrono::Datelike;
        self.of(&date.format("%B %Y").to_string()) + &day_term(date.month(), date.day())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_becomes_folded_stems_identifiers_and_pairs() {
        let terms = |text| Terms::default().of(text);
        assert_eq!(terms("Größere CAFÉS, running."), "grosser cafe run ");
        assert_eq!(
            terms("C++ and std::fs, won’t"),
            "c++ and std fs std::fs won't "
        );
        assert_eq!(terms("备份db 🔥"), "备 备份 份 db 🔥 ");
        assert_eq!(
            terms("a.maxRetries() HTTPServer APIs"),
            "a maxretri a.maxretries max retri httpserver http server api "
        );
    }
}
