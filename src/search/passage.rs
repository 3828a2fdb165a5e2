//! Picks the part of a long memory that best answers a prompt. A passage is made of whole
//! sentences, headings, table rows and code blocks.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};
use rustc_hash::FxHashSet;

use super::related::Weights;
use crate::format::markdown;
use crate::index::Terms;
use crate::text::sentence_starts;

/// The most of a text that is searched for a passage, so that a hook stays quick.
const MAX_BYTES: usize = 200_000;

/// The smallest piece that a passage may start or end with.
struct Unit<'a> {
    range: Range<usize>,
    chars: usize,
    /// Whether the unit means little without what follows: a heading, a horizontal rule or a line that ends
    /// in a colon.
    leads_on: bool,
    is_indented: bool,
    /// The prompt's terms that the unit contains.
    terms: Vec<&'a str>,
}

/// The passage of up to `max_chars` that contains most of the weighted terms, or the first such passage in a
/// tie. Empty if every sentence is longer than that. A first heading that repeats `title` is left out.
pub fn best<'t>(text: &'t str, title: &str, weights: &Weights, max_chars: usize) -> &'t str {
    let mut units = units(text, weights);
    if units.first().is_some_and(|first| {
        let first = &text[first.range.clone()];
        first.trim() == title
            || markdown::opening_heading(first).is_some_and(|heading| heading == title)
    }) {
        units.remove(0);
    }
    let mut best = (f64::MIN, 0..0);
    for start in 0..units.len() {
        let mut chars = 0;
        let fitting = units[start..].iter().take_while(|unit| {
            chars += unit.chars;
            chars <= max_chars
        });
        let run = &units[start..start + fitting.count()];
        let Some(last) = run.iter().rposition(|unit| !unit.leads_on) else {
            continue;
        };
        let score = score(&run[..=last], weights);
        if score > best.0 {
            best = (score, run[0].range.start..run[last].range.end);
        }
    }
    text[best.1].trim_end().trim_start_matches('\n')
}

/// The score of a passage: the sum of its terms' weights, where a repeated term adds only a little. A match
/// in the first unit adds a little too, since what follows a match usually explains it. Starting with an
/// indented item costs a little, since that item belongs to the one before.
fn score(run: &[Unit], weights: &Weights) -> f64 {
    let mut seen = FxHashSet::default();
    let terms = run.iter().flat_map(|unit| &unit.terms);
    let sum: f64 = terms
        .map(|term| weights[*term] * if seen.insert(term) { 1.0 } else { 0.1 })
        .sum();
    let start = if run[0].is_indented {
        -0.1
    } else if run[0].terms.is_empty() {
        0.0
    } else {
        0.1
    };
    sum + start
}

fn units<'w>(text: &str, weights: &'w Weights) -> Vec<Unit<'w>> {
    let starts = unit_starts(text);
    let ends = starts.iter().skip(1).map(|(at, _)| *at);
    let ends = ends.chain((text.len() <= MAX_BYTES).then_some(text.len()));
    let mut stemmer = Terms::default();
    let unit = |(&(start, is_heading), end): (&(usize, bool), usize)| {
        let own = &text[start..end];
        let bare = own.trim_matches(|c: char| c.is_whitespace() || "-*+_".contains(c));
        // A list of related notes repeats their titles, and says nothing itself.
        let is_link = bare.starts_with('[')
            && bare.ends_with([')', ']'])
            && !bare.starts_with("[ ]")
            && !bare.starts_with("[x]");
        let found = if weights.is_empty() || is_link {
            String::new()
        } else {
            stemmer.of(own)
        };
        let wanted = found
            .split(' ')
            .filter_map(|term| weights.get_key_value(term));
        Unit {
            range: start..end,
            chars: own.chars().count(),
            leads_on: is_heading || bare.is_empty() || bare.ends_with(':'),
            is_indented: own.starts_with([' ', '\t']),
            terms: wanted.map(|(term, _)| term.as_str()).collect(),
        }
    };
    starts.iter().zip(ends).map(unit).collect()
}

/// Where each block and each further sentence begins, and whether that is a heading.
fn unit_starts(text: &str) -> Vec<(usize, bool)> {
    let end = (0..=text.len().min(MAX_BYTES)).rfind(|at| text.is_char_boundary(*at));
    let text = &text[..end.unwrap_or(0)];
    let sentences = sentence_starts(text);
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let (mut starts, mut unbreakable) = (Vec::new(), 0);
    for (event, range) in markdown::parser(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Paragraph | Tag::Item) | Event::Rule => {
                starts.push((line_start(range.start), false))
            }
            Event::Start(
                tag @ (Tag::Heading { .. }
                | Tag::CodeBlock(_)
                | Tag::HtmlBlock
                | Tag::TableHead
                | Tag::TableRow),
            ) => {
                starts.push((
                    line_start(range.start),
                    matches!(tag, Tag::Heading { .. } | Tag::TableHead),
                ));
                unbreakable += 1;
            }
            Event::Start(Tag::Link { .. }) => unbreakable += 1,
            Event::End(
                TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::TableHead
                | TagEnd::TableRow
                | TagEnd::Link,
            ) => unbreakable -= 1,
            // Inline code is another event, so a full stop in it ends nothing.
            Event::Text(_) if unbreakable == 0 => {
                let within =
                    &sentences[sentences.partition_point(|(stop, _)| *stop < range.start)..];
                let within = within.iter().take_while(|(stop, _)| *stop < range.end);
                // The next block has a start of its own, at the beginning of its line.
                let is_same_block = |(stop, next): &&(usize, usize)| {
                    text[*stop..*next].matches('\n').count() < 2
                        && !text[*next..].starts_with(['-', '*', '+', '#', '`', '|', '>'])
                };
                starts.extend(within.filter(is_same_block).map(|(_, next)| (*next, false)));
            }
            _ => {}
        }
    }
    starts.sort_by_key(|(at, is_heading)| (*at, !is_heading));
    // Of two starts with only indentation or a list marker between them, the first stays.
    starts.dedup_by(|later, earlier| text[earlier.0..later.0].trim().is_empty());
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_is_neither_a_list_of_links_nor_ends_on_a_lead_in() {
        let text = "Nothing here.\n\n- [otter dens](otter-dens.md)\n- [otter food](otter-food.md)\n\nSome filler words go here.\n\nAn otter eats fish.\n\n---\n\n**Example**:\n\n```\na long block of code that cannot fit\n```";
        let weights = Weights::from_iter([("otter".into(), 1.0)]);
        assert_eq!(best(text, "", &weights, 62), "An otter eats fish.");
    }
}
