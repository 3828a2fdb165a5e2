//! What a record says of itself under a label: in its front matter, on a line, in a table or as a section.

use super::translation;
use crate::error::Result;
use crate::format::keys::IN_PART;
use crate::format::time::AMBIGUOUS;
use crate::format::{Memory, Moment, markdown, properties};
use crate::text::has_any_phrase;

pub const STATUS: [&str; 4] = ["status", "state", "decision status", "current status"];
const DATE: [&str; 7] = [
    "date",
    "decision date",
    "date decided",
    "decided on",
    "decided",
    "date accepted",
    "created",
];
pub const SUPERSEDES: [&str; 3] = ["supersedes", "replaces", "obsoletes"];
pub const SUPERSEDED_BY: [&str; 4] = [
    "superseded by",
    "replaced by",
    "obsoleted by",
    "deprecated by",
];
/// How many lines at the top of a record are searched for labels. Further down, a line such as `Status: 200`
/// is about something else. A heading counts anywhere.
const HEAD_LINES: usize = 40;

/// A label, and the text that stands under it.
pub type Labelled = (&'static str, String);

/// A record's lines outside code fences, comments and the sections about other options. Spaces and dashes are
/// normalised, emphasis is removed, and wrapped lines are joined.
pub fn plain_lines(memory: &Memory) -> Vec<String> {
    let text = markdown::without_comments(memory.body());
    let mut is_fenced = false;
    let lines = text.lines().filter(|line| {
        let is_fence = ["```", "~~~"]
            .iter()
            .any(|fence| line.trim_start().starts_with(fence));
        is_fenced ^= is_fence;
        !is_fenced && !is_fence
    });
    let (mut kept, mut skipped_level) = (Vec::<String>::new(), None);
    for line in lines.map(plain) {
        let level = line.bytes().take_while(|byte| *byte == b'#').count();
        if level > 0 && skipped_level.is_none_or(|skipped| level <= skipped) {
            let is_option = has_any_phrase(
                &line,
                &[
                    "option",
                    "options",
                    "alternative",
                    "alternatives",
                    "rejected",
                ],
            );
            skipped_level = (level > 1 && is_option && !kept.is_empty() && pair(&line).is_none())
                .then_some(level);
        }
        let goes_on = line.starts_with(char::is_lowercase) && !line.contains(':');
        match kept.last_mut().filter(|last| {
            goes_on
                && !last.is_empty()
                && !last.starts_with(['#', '|', '='])
                && !last.starts_with("--")
                && label(last).is_none()
        }) {
            _ if skipped_level.is_some() => {}
            Some(last) => *last += &format!(" {line}"),
            None => kept.push(line),
        }
    }
    kept
}

fn plain(line: &str) -> String {
    let unstruck: String = line.split("~~").step_by(2).collect();
    let line = unstruck
        .replace(['*', '`', '\u{200B}'], "")
        .replace("__", "")
        .replace(['\u{2010}', '\u{2011}'], "-");
    let line = line
        .replace('（', " (")
        .replace('）', ")")
        .replace("<br>", " ")
        .replace("<br/>", " ")
        .replace("uperced", "upersed")
        .replace("UPERCED", "UPERSED");
    translation::claims(
        line.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .trim_end_matches('\\'),
    )
}

/// A text without the bullet or the emoji before it, which may be spelled like `:white_check_mark:`.
fn bare(text: &str) -> &str {
    let is_emoji = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_lowercase() || b"_+1".contains(&byte))
    };
    let spelled = text
        .trim_start()
        .strip_prefix(':')
        .and_then(|rest| rest.split_once(':'));
    spelled
        .filter(|(name, _)| is_emoji(name))
        .map_or(text, |(_, rest)| rest)
        .trim_start_matches(|c: char| !c.is_alphanumeric() && !"[#".contains(c))
        .trim_end_matches([' ', '_'])
}

fn label(name: &str) -> Option<&'static str> {
    let letters = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| !c.is_alphabetic(), "")
    };
    let name = Some(name).filter(|name| name.len() < 40).map(letters)?;
    [&STATUS[..], &DATE, &SUPERSEDES, &SUPERSEDED_BY]
        .concat()
        .into_iter()
        .find(|known| letters(known) == name)
        .or_else(|| translation::label(&name))
}

/// Reads a label and its value from `Status: accepted`, or from the same with a dash for the colon.
fn pair(text: &str) -> Option<Labelled> {
    let mut cuts = [":", "：", " - ", " — ", " – "]
        .into_iter()
        .filter_map(|joint| text.split_once(joint));
    cuts.find_map(|(name, value)| Some((label(name)?, bare(value).into())))
}

pub fn all(memory: &Memory) -> Vec<Labelled> {
    let fields = memory.fields.iter().filter(|(key, _)| *key != "created");
    let mut found: Vec<_> = fields
        .filter_map(|(key, value)| Some((label(key)?, plain(&value.scalars().join(", ")))))
        .collect();
    let lines = plain_lines(memory);
    let cells = |line: &str| {
        line.trim_matches(['|', ' '])
            .split('|')
            .map(|cell| bare(cell).to_owned())
            .collect::<Vec<_>>()
    };
    for (at, line) in lines
        .iter()
        .enumerate()
        .filter(|(at, line)| *at < HEAD_LINES || line.starts_with('#'))
    {
        let below = &lines[at + 1..];
        if line.starts_with('|') {
            let is_header = below.first().is_some_and(|rule| rule.contains("--"));
            let [own, next] = [Some(line), below.get(1)]
                .map(|line| line.map(|line| cells(line)).unwrap_or_default());
            // A table of two columns may have a label and a value in each row, even in its header.
            let has_columns = is_header
                && (own.len() != 2
                    || label(&own[1]).is_some()
                    || next.first().is_some_and(|cell| {
                        label(cell).is_none()
                            && below.get(2).is_none_or(|more| !more.starts_with('|'))
                    }));
            let values = if has_columns {
                &next[..]
            } else {
                &own[1..own.len().min(2)]
            };
            found.extend(
                own.iter()
                    .zip(values)
                    .filter_map(|(name, value)| Some((label(name)?, value.clone()))),
            );
        } else if let Some(name) =
            label(line).filter(|_| pair(line).is_none_or(|(_, value)| value.is_empty()))
        {
            let below = below
                .iter()
                .skip_while(|line| !line.contains(char::is_alphanumeric));
            let belongs = |next: &&String| {
                !next.starts_with('#')
                    && (line.starts_with('#') || (!next.is_empty() && pair(next).is_none()))
            };
            found.push((
                name,
                below
                    .take_while(belongs)
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join("\n"),
            ));
        } else {
            found.extend(line.split(['|', '·', '•']).filter_map(pair));
        }
    }
    found.retain(|(_, value)| !value.is_empty());
    if under(&found, &STATUS).is_none() {
        found.extend(only_status_heading(memory));
    }
    for (_, text) in found.iter_mut().filter(|(label, _)| STATUS.contains(label)) {
        *text = translation::status(bare(text)).unwrap_or(std::mem::take(text));
    }
    found
}

/// The status in a heading such as `### Status: Accepted`, or in the heading right below `## Status`. It
/// counts even in a section about options, unless each option has one.
fn only_status_heading(memory: &Memory) -> Option<Labelled> {
    let headings: Vec<_> = markdown::headings(memory.body()).collect();
    let mut statuses = headings.iter().enumerate().filter_map(|(at, heading)| {
        let below = headings
            .get(at + 1)
            .filter(|next| next.level > heading.level);
        let found =
            pair(&heading.text).or_else(|| Some((label(&heading.text)?, below?.text.clone())));
        found.filter(|(label, text)| STATUS.contains(label) && !text.is_empty())
    });
    statuses.next().filter(|_| statuses.next().is_none())
}

fn under<'l>(labelled: &'l [Labelled], names: &[&str]) -> Option<&'l str> {
    names
        .iter()
        .find_map(|name| labelled.iter().find(|(label, _)| label == name))
        .map(|(_, text)| text.as_str())
}

pub fn status(labelled: &[Labelled]) -> Option<String> {
    let text = under(labelled, &STATUS)?;
    let ticked = text
        .lines()
        .find_map(|line| line.split_once("[x]").or(line.split_once("[X]")));
    let line = ticked.map(|(_, rest)| rest).or(text.lines().next())?;
    let line = pair(line)
        .filter(|(label, _)| STATUS.contains(label))
        .map_or(line.into(), |(_, value)| value);
    let line = bare(&line).trim_end_matches(|c: char| !c.is_alphanumeric() && !")]".contains(c));
    // A date after the status is no part of it, but what a record was superseded by is.
    let status = match date_in(line) {
        Some((at, _))
            if at > 0 && !has_any_phrase(line, &["by"]) && !has_any_phrase(line, &IN_PART) =>
        {
            let before = line[..at].trim_end_matches(|c: char| !c.is_alphanumeric());
            let joints = [" on", " as of", " since", " am", " le", " el", " em"];
            joints
                .iter()
                .find_map(|joint| before.strip_suffix(joint))
                .unwrap_or(before)
        }
        _ => line,
    };
    let is_one_word = !status.contains([' ', '(']);
    Some(
        if is_one_word {
            status.trim_matches(['[', ']'])
        } else {
            status
        }
        .into(),
    )
}

/// The date that follows a label for dates, or else one that stands in the status.
pub fn date(labelled: &[Labelled]) -> Option<Result<Moment>> {
    // The day on which a record was retired is not the day of the decision.
    let status = under(labelled, &STATUS).filter(|text| {
        let first_line = text.lines().next().unwrap_or(text).to_lowercase();
        !["supersed", "deprecat", "replaced"]
            .iter()
            .any(|word| first_line.contains(word))
    });
    let mut texts = [under(labelled, &DATE), status].into_iter().flatten();
    texts.find_map(|text| Some(date_in(text.lines().next()?)?.1))
}

/// The first date among the opening words of a line, and where it starts. An ambiguous date is an error.
fn date_in(line: &str) -> Option<(usize, Result<Moment>)> {
    const MAX_WORDS: usize = 12;
    let spaced = line.replace(['(', ')', ';'], " ");
    let starts = [0]
        .into_iter()
        .chain(spaced.match_indices(' ').map(|(at, _)| at + 1));
    let mut starts = starts
        .filter(|at| !spaced[*at..].starts_with(' '))
        .take(MAX_WORDS);
    starts.find_map(|at| {
        let words: Vec<_> = spaced[at..].split_whitespace().take(MAX_WORDS).collect();
        let runs = (1..=words.len())
            .rev()
            .map(|length| words[..length].join(" "));
        let mut readings = runs.map(|run| Moment::parse(run.trim_end_matches([',', '.'])));
        let is_date = |reading: &Result<Moment>| {
            reading
                .as_ref()
                .err()
                .is_none_or(|error| error.message.ends_with(AMBIGUOUS))
        };
        Some((at, readings.find(is_date)?))
    })
}

/// The number that a text begins with, after any `ADR-`, and the rest.
pub fn leading_number(text: &str) -> Option<(u32, &str)> {
    let words = ["adrs", "adr", "decision", "record", "dr"];
    let word = words.iter().find(|word| {
        text.get(..word.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(word))
    });
    let text = text[word.map_or(0, |word| word.len())..]
        .trim_start_matches([' ', '-', '_', '#', '\u{A0}', '\u{2011}', '–']);
    let (digits, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let is_date = text.get(..10).is_some_and(|day| Moment::parse(day).is_ok());
    Some((
        digits
            .parse()
            .ok()
            .filter(|_| digits.len() <= 5 && !is_date)?,
        rest,
    ))
}

pub fn number_of_file(stem: &str) -> Option<u32> {
    let from_word = &stem[stem
        .find("adr")
        .filter(|_| leading_number(stem).is_none())
        .unwrap_or(0)..];
    let (number, _) = leading_number(from_word)?;
    (properties::day_of_file(stem).is_none() || number < 1900).then_some(number)
}

/// Splits a numbered title: both `7. Use X` and `ADR-0007: Use X` give 7 and `Use X`.
pub fn numbered(title: &str) -> Option<(u32, &str)> {
    let (number, rest) = leading_number(title.trim_start_matches('['))?;
    let words = rest.trim_start_matches(|c: char| c.is_whitespace() || ".:-—–]".contains(c));
    let joint = &rest[..rest.len() - words.len()];
    let is_numbering = joint.contains(char::is_whitespace)
        && (!joint.trim().is_empty() || title.starts_with(['a', 'A', '0']));
    (is_numbering && !words.is_empty()).then_some((number, words))
}
