//! The forms that a text takes in a store: escaped, wrapped, made into a slug, or cut short.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::bytes::{Regex, RegexBuilder};

use crate::error::{Error, Result};
use crate::format::{marker, slug};

/// The shortest text that can be erased. A shorter one would match inside too many other words.
pub const LEAST_CHARS: usize = 4;

/// A pattern for any of the texts. It also matches them with the escapes of YAML, JSON, Markdown or a URL,
/// with other spaces and line breaks, and wrapped inside a block quote.
pub fn spellings<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Option<Regex>> {
    let mut patterns: Vec<_> = texts.into_iter().map(pattern).collect();
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.len()));
    compiled(&patterns)
}

pub fn compiled(patterns: &[String]) -> Result<Option<Regex>> {
    let build = || {
        RegexBuilder::new(&patterns.join("|"))
            .unicode(false)
            .size_limit(1 << 28)
            .build()
    };
    (!patterns.is_empty())
        .then(build)
        .transpose()
        .map_err(|_| Error::new("that is too much to search for at once").hint("erase it in parts"))
}

/// A pattern for exactly these bytes.
pub fn literal(text: &str) -> String {
    text.bytes().map(|byte| format!(r"\x{byte:02x}")).collect()
}

/// A pattern for a text in any of its spellings.
pub fn pattern(text: &str) -> String {
    let spelled = |c: char| {
        let plain = literal(c.encode_utf8(&mut [0; 4]));
        if c.is_ascii_alphanumeric() {
            return plain;
        }
        let in_url: String = c
            .to_string()
            .bytes()
            .map(|byte| format!("%{byte:02x}"))
            .collect();
        let in_json: String = c
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!(r"\\u{unit:04x}"))
            .collect();
        let doubled = if c == '\'' { "''|" } else { "" };
        format!(r"(?:{doubled}\\{plain}|{plain}|(?i:{in_url}|{in_json}))")
    };
    let words = text
        .split(|c: char| c.is_ascii_whitespace() || c == '\u{A0}')
        .filter(|word| !word.is_empty())
        .map(|word| word.chars().map(spelled).collect::<String>());
    words
        .collect::<Vec<_>>()
        .join(r"(?:(?:\s|\xc2\xa0|\\[nrt]|%20|%0[aAdD])[>#]*)+")
}

/// Replaces each span with the marker. The spans must be in order. Without any, `bytes` is returned as it
/// is.
pub fn replaced<'b>(bytes: Cow<'b, [u8]>, spans: &[Range<usize>], marker: &str) -> Cow<'b, [u8]> {
    edited(
        bytes,
        spans.iter().map(|span| (span.clone(), marker)).collect(),
    )
}

/// Replaces each span with its text. The spans must be in order, and a span that overlaps an earlier one is
/// merged into it.
pub fn edited<'b>(bytes: Cow<'b, [u8]>, edits: Vec<(Range<usize>, &str)>) -> Cow<'b, [u8]> {
    if edits.is_empty() {
        return bytes;
    }
    let (mut out, mut at) = (Vec::with_capacity(bytes.len()), 0);
    for (span, new) in edits {
        if span.start >= at {
            out.extend(&bytes[at..span.start]);
            out.extend(new.as_bytes());
        }
        at = at.max(span.end);
    }
    out.extend(&bytes[at..]);
    Cow::Owned(out)
}

/// The slug or the file name around `span`, without punctuation at its ends and without `.md`.
pub fn name_around(bytes: &[u8], span: &Range<usize>) -> Range<usize> {
    // The scan is bounded, since a long run of such characters would be scanned again for each match in it.
    const REACH: usize = 255;
    let is_inner = |byte: &&u8| byte.is_ascii_alphanumeric() || b".-".contains(byte);
    let mut start = span.start
        - bytes[..span.start]
            .iter()
            .rev()
            .take(REACH)
            .take_while(is_inner)
            .count();
    let mut end = span.end
        + bytes[span.end..]
            .iter()
            .take(REACH)
            .take_while(is_inner)
            .count();
    start += bytes[start..span.start]
        .iter()
        .take_while(|byte| b".-".contains(byte))
        .count();
    end -= bytes[span.end..end]
        .iter()
        .rev()
        .take_while(|byte| b".-".contains(byte))
        .count();
    start..end
}

/// The spellings that a text has in a slug: that of the plain text, and those of its URL-encoded forms.
pub fn as_words(text: &str) -> BTreeSet<String> {
    const IN_URL: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    const IN_SCRIPT: &AsciiSet = &IN_URL
        .remove(b'!')
        .remove(b'*')
        .remove(b'\'')
        .remove(b'(')
        .remove(b')');
    let encoded = [IN_URL, IN_SCRIPT].map(|set| utf8_percent_encode(text, set).to_string());
    encoded
        .iter()
        .map(String::as_str)
        .chain([text])
        .map(slug::words)
        .collect()
}

/// Whether the words of a slug are so unusual that no other text would have given them.
pub fn is_distinctive(words: &str) -> bool {
    let is_mixed = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            && word.contains(|c: char| c.is_ascii_alphabetic())
    };
    words.len() >= 24 || (words.len() >= 8 && words.split('-').any(is_mixed))
}

/// The span in which a slug holds `words`, given that their first characters are at `found`. A long slug
/// may have been cut short after the first few words. Words that are not distinctive match only in the
/// slugs listed in `sources`. With `is_name`, the bytes are a file's name, and so need not look like a
/// slug.
pub fn in_slug(
    bytes: &[u8],
    found: Range<usize>,
    words: &str,
    is_name: bool,
    sources: &BTreeSet<String>,
) -> Option<Range<usize>> {
    let around = name_around(bytes, &found);
    let name = str::from_utf8(&bytes[around.clone()]).ok()?;
    if name.contains(|c: char| c.is_ascii_uppercase()) || !(is_name || name.contains('.')) {
        return None;
    }
    let name = name.strip_suffix(".md").unwrap_or(name);
    let kept = match bytes[found.start..].starts_with(words.as_bytes()) {
        true => words.len(),
        false => slug::kept_of(name, found.start - around.start, words)?,
    };
    (sources.contains(name) || is_distinctive(&words[..kept]))
        .then(|| found.start..found.start + kept)
}

/// Where the beginning of `text` stands before an ellipsis, as in a subject that was cut short.
pub fn cut_short(bytes: &[u8], text: &str) -> Vec<Range<usize>> {
    const ELLIPSIS: &[u8] = "…".as_bytes();
    const LONGEST: usize = 1024;
    let ends = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(ELLIPSIS));
    let span = |end: usize| {
        let mut lengths = (LEAST_CHARS..=text.len().min(end).min(LONGEST)).rev();
        let length =
            lengths.find(|length| bytes[end - length..end] == text.as_bytes()[..*length])?;
        Some(end - length..end)
    };
    ends.filter_map(span).collect()
}

/// The span of `old` that each marker in `new` replaced, as two lists: the earliest possible spans and the
/// latest. None unless `new` is `old` with markers in place of some spans.
pub fn stretches(old: &str, new: &str, markers: &[Range<usize>]) -> Option<[Vec<Range<usize>>; 2]> {
    let starts = [0]
        .into_iter()
        .chain(markers.iter().map(|marker| marker.end));
    let ends = markers.iter().map(|marker| marker.start).chain([new.len()]);
    let kept: Vec<_> = starts
        .zip(ends)
        .map(|(start, end)| &new[start..end])
        .collect();
    gaps(old, &kept)
}

/// A search for the markers with these tags.
pub fn markers<'t>(tags: impl Iterator<Item = &'t str>) -> Result<Option<Regex>> {
    let patterns: Vec<_> = tags
        .map(|tag| format!("(?i:{})", marker::in_slug(tag)))
        .collect();
    compiled(&patterns)
}

/// What lies between the `kept` pieces of a text, with each piece found as early and as late as it can be.
fn gaps(text: &str, kept: &[&str]) -> Option<[Vec<Range<usize>>; 2]> {
    let [first, middle @ .., last] = kept else {
        return None;
    };
    let inner = first.len()..first.len() + text.strip_prefix(first)?.strip_suffix(last)?.len();
    let (mut earliest, mut latest, Range { mut start, mut end }) =
        (Vec::new(), Vec::new(), inner.clone());
    for (early, late) in middle.iter().zip(middle.iter().rev()) {
        let found = start + text[start..inner.end].find(early)?;
        earliest.push(start..found);
        start = found + early.len();
        let found = inner.start + text[inner.start..end].rfind(late)?;
        latest.push(found + late.len()..end);
        end = found;
    }
    earliest.push(start..inner.end);
    latest.push(inner.start..end);
    latest.reverse();
    Some([earliest, latest])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_found_escaped_and_wrapped_but_not_in_other_letter_case() {
        let search = spellings(["it's 50% off"]).unwrap().unwrap();
        for text in [
            "it''s 50% off",
            "it%27s%2050%25%20off",
            "it\\u0027s 50%\n> off",
        ] {
            assert!(search.is_match(text.as_bytes()), "{text}");
        }
        assert!(!search.is_match(b"It's 50% off"));
    }

    #[test]
    fn only_a_beginning_before_an_ellipsis_counts_as_cut_short() {
        let subject = "pin: ops.door-zq7c… and ops.door-zq7";
        assert_eq!(
            cut_short(subject.as_bytes(), "ops.door-zq7cd"),
            vec![Range { start: 5, end: 18 }]
        );
    }

    #[test]
    fn stretches_are_found_only_where_nothing_else_differs() {
        let marker = [Range { start: 4, end: 5 }];
        let [early, late] = stretches("The code is", "The X is", &marker).unwrap();
        assert_eq!((early[0].clone(), early), (4..8, late));
        assert!(stretches("The code is", "The X was", &marker).is_none());
    }
}
