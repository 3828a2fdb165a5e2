//! Cuts a file of instructions into the parts that each make a rule.

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};

use crate::format::markdown::{self, Heading};
use crate::text::is_unspaced;

/// The length above which a section is split at its own headings, since a hook has room for few of this size.
/// A section of twice this length with no headings is split between its paragraphs and list items.
const LONG_SECTION: usize = 2_000;
/// A heading of this many words that has no text below it is an instruction itself.
const SENTENCE_WORDS: usize = 3;

pub struct Section<'t> {
    /// The headings that lead down to the section, ending with its own, without the file's title. Empty
    /// before the first heading.
    pub headings: Vec<String>,
    pub text: &'t str,
}

/// A file's title and its sections. The title is the `#` heading that the file opens with, if it is the only
/// one.
pub fn of(text: &str) -> (Option<String>, Vec<Section<'_>>) {
    let mut found = Vec::new();
    let (title, rest) = match &top_headings(text)[..] {
        [only] if only.level == HeadingLevel::H1 && !says_something(&text[..only.range.start]) => {
            (Some(only.text.clone()), &text[only.range.end..])
        }
        _ => (None, text),
    };
    split(rest, Vec::new(), &mut found);
    (title, found)
}

fn top_headings(text: &str) -> Vec<Heading> {
    let mut headings: Vec<_> = markdown::headings(text).collect();
    let top = headings.iter().map(|heading| heading.level).min();
    headings.retain(|heading| Some(heading.level) == top);
    headings
}

fn split<'t>(text: &'t str, above: Vec<String>, found: &mut Vec<Section<'t>>) {
    let headings = if above.is_empty() || text.len() > LONG_SECTION {
        top_headings(text)
    } else {
        Vec::new()
    };
    let own = &text[..headings
        .first()
        .map_or(text.len(), |first| first.range.start)];
    let is_sentence = headings.is_empty()
        && above
            .last()
            .is_some_and(|heading| count_words(heading) >= SENTENCE_WORDS);
    if says_something(own) || is_sentence {
        found.extend(pieces(own).into_iter().map(|text| Section {
            headings: above.clone(),
            text,
        }));
    }
    let ends = headings
        .iter()
        .skip(1)
        .map(|next| next.range.start)
        .chain([text.len()]);
    for (heading, end) in headings.iter().zip(ends) {
        split(
            &text[heading.range.end..end],
            [&above[..], std::slice::from_ref(&heading.text)].concat(),
            found,
        );
    }
}

/// Cuts a very long section between its paragraphs. A list stays with the line before it, unless it is too
/// long itself.
fn pieces(text: &str) -> Vec<&str> {
    let (mut cuts, mut depth) = (vec![0], 0);
    for (event, range) in markdown::parser(text)
        .into_offset_iter()
        .filter(|_| text.len() > 2 * LONG_SECTION)
    {
        let since = range.start.saturating_sub(cuts[cuts.len() - 1]);
        match event {
            Event::Start(Tag::Paragraph) if depth == 0 && since > LONG_SECTION / 2 => {
                cuts.push(range.start)
            }
            Event::Start(Tag::Item) => {
                cuts.extend((depth == 0 && since > LONG_SECTION).then_some(range.start));
                depth += 1;
            }
            Event::Start(Tag::BlockQuote(_)) => depth += 1,
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => depth -= 1,
            _ => {}
        }
    }
    cuts.push(text.len());
    cuts.windows(2)
        .map(|pair| &text[pair[0]..pair[1]])
        .collect()
}

/// Whether there is more than comments, `@path` lines and the sentence that Claude Code's `/init` writes.
fn says_something(text: &str) -> bool {
    markdown::without_comments(text)
        .lines()
        .map(|line| line.trim_start_matches(['-', ' ']).trim())
        .any(|line| {
            let is_import = line.starts_with('@') && !line.replace("\\ ", "").contains(' ');
            let is_preface =
                line.starts_with("This file provides guidance to") && !line.contains(". ");
            line.contains(char::is_alphanumeric) && !is_import && !is_preface
        })
}

/// About how many words a text has. In a script without spaces, three characters count as one.
fn count_words(text: &str) -> usize {
    text.split_whitespace()
        .count()
        .max(text.chars().filter(|c| is_unspaced(*c)).count() / 3)
}
