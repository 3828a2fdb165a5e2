//! What a record says of itself under a label: in its front matter, on a line, in a table or as a section.

use crate::error::Result;
use crate::format::time::AMBIGUOUS;
use crate::format::{Memory, Moment, markdown, properties};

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
/// Further down, a line such as `Status: 200` is about something else. A heading counts anywhere.
const HEAD_LINES: usize = 40;

/// A label, and the text that stands under it.
pub type Labelled = (&'static str, String);

/// The lines outside code fences, comments and the sections about other options. They have plain spaces
/// and dashes and no emphasis, and one that was wrapped is whole again.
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
            let is_option = ["option", "alternative", "rejected"]
                .iter()
                .any(|word| line.to_lowercase().contains(word));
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
    line.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .trim_end_matches('\\')
        .into()
}

/// Without the bullet or emoji before it.
fn bare(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"[#".contains(c))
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
}

/// `Status: accepted`, or with a dash for the colon.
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
            // Two columns may be labels and values even in the header.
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
    found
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
    Some(
        bare(&line)
            .trim_end_matches(|c: char| !c.is_alphanumeric() && !")]".contains(c))
            .into(),
    )
}

/// The date that its label is followed by, or else one that stands in the status.
pub fn date(labelled: &[Labelled]) -> Option<Result<Moment>> {
    // The day on which it was retired is not the day of the decision.
    let status = under(labelled, &STATUS).filter(|text| {
        !["supersed", "deprecat", "replaced"].iter().any(|word| {
            text.lines()
                .next()
                .unwrap_or(text)
                .to_lowercase()
                .contains(word)
        })
    });
    [under(labelled, &DATE), status]
        .into_iter()
        .flatten()
        .find_map(|text| {
            let words: Vec<_> = text
                .lines()
                .next()?
                .split([' ', '(', ')', ';'])
                .filter(|word| !word.is_empty())
                .take(12)
                .collect();
            let runs = (0..words.len())
                .flat_map(|start| (start + 1..=words.len()).rev().map(move |end| start..end));
            let mut readings =
                runs.map(|run| Moment::parse(words[run].join(" ").trim_end_matches([',', '.'])));
            readings.find(|reading| {
                reading
                    .as_ref()
                    .map_or_else(|error| error.message.ends_with(AMBIGUOUS), |_| true)
            })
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

/// `7. Use X` and `ADR-0007: Use X` are 7 and `Use X`.
pub fn numbered(title: &str) -> Option<(u32, &str)> {
    let (number, rest) = leading_number(title.trim_start_matches('['))?;
    let words = rest.trim_start_matches(|c: char| c.is_whitespace() || ".:-—–]".contains(c));
    let joint = &rest[..rest.len() - words.len()];
    let is_numbering = joint.contains(char::is_whitespace)
        && (!joint.trim().is_empty() || title.starts_with(['a', 'A', '0']));
    (is_numbering && !words.is_empty()).then_some((number, words))
}
