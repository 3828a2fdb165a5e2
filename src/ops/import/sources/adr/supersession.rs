//! Which record supersedes which. A retired record no longer reaches agents, so a claim that is in any
//! doubt only links the two.

use std::collections::BTreeMap;

use pulldown_cmark::LinkType;

use super::labels::{self, STATUS, SUPERSEDED_BY, SUPERSEDES};
use crate::format::keys::IN_PART;
use crate::format::{Edge, Key, Moment, Relation, Status, links, path};
use crate::index::is_stop_word;
use crate::ops::import::batch::Incoming;
use crate::text::{has_any_phrase, has_phrase, phrase_key};

const SOME_STAYS: [&str; 7] = [
    "some", "portion", "portions", "aspects", "remains", "remain", "still",
];
const NOT_YET: [&str; 11] = [
    "not", "never", "may", "might", "would", "will", "could", "if", "once", "to be", "pending",
];
/// Words which, after a record's number, show that only a part of that record is meant.
const SCOPES: [&str; 13] = [
    "decision ",
    "item ",
    "point ",
    "rule ",
    "'s",
    "§",
    "for ",
    "regarding",
    "concerning",
    "with respect",
    "where ",
    "as far",
    "on the ",
];
/// The beginnings of the statuses of a record that is in force, or once was.
pub const IN_FORCE: [&str; 14] = [
    "accept",
    "approv",
    "activ",
    "adopt",
    "implement",
    "decided",
    "final",
    "done",
    "agreed",
    "amend",
    "supersed",
    "replace",
    "deprecat",
    "in part",
];
/// The words that may come before the verb in a sentence that is about the record itself.
const SUBJECT_WORDS: [&str; 23] = [
    "deprecated",
    "obsolete",
    "retired",
    "and",
    "status",
    "this",
    "it",
    "adr",
    "decision",
    "record",
    "document",
    "note",
    "is",
    "was",
    "has",
    "been",
    "now",
    "fully",
    "hereby",
    "also",
    "partially",
    "partly",
    "accepted",
];

struct Records<'a> {
    items: &'a [Incoming],
    numbers: &'a [Option<u32>],
}

/// A record's statement that it supersedes another, or is superseded by it.
struct Claim {
    other: usize,
    is_successor: bool,
    /// Whether the statement is free of doubt. None if the other record is only named in passing.
    is_certain: Option<bool>,
}

pub fn add_edges(items: &mut [Incoming], numbers: &[Option<u32>]) {
    let records = Records { items, numbers };
    // For each pair of successor and predecessor: whether a record states it, and whether any leaves a doubt.
    let (mut pairs, mut in_part) = (BTreeMap::<_, (bool, bool)>::new(), Vec::new());
    for (own, item) in items.iter().enumerate() {
        let status = item
            .memory
            .text(Key::Status)
            .unwrap_or_default()
            .to_lowercase();
        let is_in_force = status.is_empty() || IN_FORCE.iter().any(|word| status.starts_with(word));
        let claims = records.claims(own);
        for Claim {
            other,
            is_successor,
            is_certain,
        } in claims.iter().filter(|claim| claim.other != own)
        {
            let (is_said, is_doubted) = pairs
                .entry(if *is_successor {
                    (own, *other)
                } else {
                    (*other, own)
                })
                .or_default();
            *is_said |= *is_certain == Some(true) && (is_in_force || !is_successor);
            *is_doubted |= *is_certain == Some(false);
        }
        let mut about_itself = claims
            .iter()
            .filter(|claim| !claim.is_successor)
            .filter_map(|claim| claim.is_certain)
            .peekable();
        if Status::of(Some(&status)) == Status::Superseded
            && about_itself.peek().is_some()
            && about_itself.all(|is_certain| !is_certain)
        {
            in_part.push(own);
        }
    }
    for ((new, old), (is_said, is_doubted)) in pairs {
        let rel = if is_said && !is_doubted {
            Relation::Supersedes
        } else {
            Relation::ConnectsTo
        };
        let edge = Edge::new(rel, items[old].id.as_deref().unwrap_or_default());
        items[new].edges.push(edge);
    }
    // A record that is superseded only in part would be retired by its status alone, so the status gets a
    // prefix.
    for own in in_part {
        let status = format!(
            "In part: {}",
            items[own].memory.text(Key::Status).unwrap_or_default()
        );
        items[own].memory.set(Key::Status, status);
    }
}

/// Each verb such as "supersedes" or "replaced by" in a lower-case text: where it starts and ends, and
/// whether its subject is the successor.
fn verbs(text: &str) -> Vec<(usize, usize, bool)> {
    let active = SUPERSEDES
        .iter()
        .chain(&["superseding"])
        .flat_map(|verb| text.match_indices(verb));
    let mut found: Vec<_> = active
        .map(|(at, verb)| (at, at + verb.len(), true))
        .collect();
    // A date or "in part" may stand before the "by".
    for (at, _) in SUPERSEDED_BY
        .iter()
        .flat_map(|verb| text.match_indices(verb.trim_end_matches(" by")))
    {
        let by = [" by", "-by"]
            .iter()
            .filter_map(|by| text[at..].find(by))
            .min();
        let is_near = |by: &usize| {
            *by < 40
                && !text[at + 1..at + by].contains(['.', ';', ',', '\n'])
                && !text[at + 1..at + by].contains("superseded")
        };
        found.extend(
            by.filter(is_near)
                .map(|by| (at, at + by + " by".len(), false)),
        );
    }
    found.sort();
    found
}

/// Whether the words before a verb mean the record itself, and no part of it or anything else.
fn is_whole_record(subject: &str) -> bool {
    let words = subject
        .split_whitespace()
        .filter(|word| Moment::parse(word).is_err());
    words
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric()))
        .all(|word| SUBJECT_WORDS.contains(&word) || word.is_empty())
}

/// Whether a remark in brackets after a record's number says no more than its title or a date does.
fn is_aside(remark: &str, title: &str) -> bool {
    let words: Vec<_> = remark
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !is_stop_word(word))
        .collect();
    let known = words.iter().filter(|word| {
        has_phrase(title, word) || ["deprecated", "fully", "entirely", "full", "now"].contains(word)
    });
    remark.starts_with("see ") || Moment::parse(remark).is_ok() || 2 * known.count() >= words.len()
}

impl Records<'_> {
    fn claims(&self, own: usize) -> Vec<Claim> {
        let memory = &self.items[own].memory;
        let labelled = labels::all(memory)
            .into_iter()
            .filter_map(|(label, text)| match label {
                _ if STATUS.contains(&label) => Some(text),
                _ if SUPERSEDES.contains(&label) || SUPERSEDED_BY.contains(&label) => {
                    Some(format!("{label} {text}"))
                }
                _ => None,
            });
        let is_about_itself = |line: &String| {
            let line = line.to_lowercase();
            verbs(&line).first().is_some_and(|(at, ..)| {
                let sentence = line[..*at].rsplit(". ").next().unwrap_or_default();
                is_whole_record(sentence)
            })
        };
        let texts = labelled.chain(
            labels::plain_lines(memory)
                .into_iter()
                .filter(is_about_itself),
        );
        texts
            .flat_map(|text| self.claims_in(own, &text.to_lowercase().replace('’', "'")))
            .collect()
    }

    /// The claims in a lower-case text of the record `own`. A verb's clause runs from the last punctuation
    /// mark before it to the next verb's clause.
    fn claims_in(&self, own: usize, text: &str) -> Vec<Claim> {
        let verbs = verbs(text);
        let clause_start = |number: usize| {
            let (floor, at) = (
                number.checked_sub(1).map_or(0, |before| verbs[before].1),
                verbs.get(number)?.0,
            );
            let lead = text.get(floor..at)?;
            let mark = lead
                .rfind([',', ';', '(', ')', '.', '\n'])
                .or(lead.rfind(" and "))
                .map(|mark| floor + mark + 1);
            Some(mark.unwrap_or(if number == 0 { 0 } else { at }))
        };
        let mut claims = Vec::new();
        for (number, &(start, end, is_successor)) in verbs.iter().enumerate() {
            let object = text
                .get(end..clause_start(number + 1).unwrap_or(text.len()))
                .unwrap_or_default()
                .trim_start();
            let object = object.split("\n\n").next().unwrap_or_default();
            let clause = clause_start(number).unwrap_or(start);
            let lead = &text[clause..end];
            let (named, remarks) = self.list(own, object);
            let says = |words: &[&str]| {
                [lead]
                    .into_iter()
                    .chain(remarks.iter().map(String::as_str))
                    .any(|text| has_any_phrase(text, words))
            };
            let has_scope = remarks.iter().any(|remark| {
                SCOPES.iter().any(|scope| {
                    remark
                        .trim_start_matches([' ', '(', ','])
                        .starts_with(scope)
                })
            });
            // Free words after the number may be anything. They matter less where a record retires itself.
            let runs_on = remarks.iter().any(|remark| {
                let remark = remark.trim_start_matches(' ');
                (remark.starts_with(char::is_alphabetic) || remark.starts_with('('))
                    && ![
                        "on ", "in 2", "as of", "since ", "and ", "entirely", "fully", "in full",
                    ]
                    .iter()
                    .any(|word| remark.starts_with(word))
            });
            let is_doubtful = says(&IN_PART)
                || says(&SOME_STAYS)
                || !is_whole_record(&text[clause..start])
                || has_scope
                || (is_successor && (runs_on || says(&NOT_YET)));
            let is_partial = named.is_empty() && says(&IN_PART);
            claims.extend(named.iter().map(|&other| Claim {
                other,
                is_successor,
                is_certain: Some(!is_doubtful),
            }));
            let in_passing = object
                .match_indices("adr")
                .filter_map(|(at, _)| self.reference(own, &object[at..])?.0);
            claims.extend(in_passing.map(|other| Claim {
                other,
                is_successor,
                is_certain: is_partial.then_some(false),
            }));
        }
        claims
    }

    /// The records that a text begins with, and the words after each that are not its title.
    fn list(&self, own: usize, text: &str) -> (Vec<usize>, Vec<String>) {
        let is_joint = |c: char| c.is_whitespace() || ":,;&/+-—–|\"'".contains(c);
        let next = |text| {
            let text: &str = str::trim_start_matches(text, is_joint);
            self.reference(
                own,
                text.strip_prefix("and ")
                    .or(text.strip_prefix("both "))
                    .unwrap_or(text),
            )
        };
        let (mut named, mut remarks, mut found) = (Vec::new(), Vec::new(), next(text));
        if found.is_none() {
            remarks.push(text.into());
        }
        while let Some((record, rest)) = found.take() {
            let (mut depth, mut end) = (0, rest.len());
            for (at, c) in rest.char_indices() {
                depth += i32::from(c == '(') - i32::from(c == ')');
                let is_gap = ",;&/+\n".contains(c) || rest[at..].starts_with(" and ");
                if depth < 0 {
                    break;
                } else if depth == 0
                    && is_gap
                    && let Some(another) = next(&rest[at..])
                {
                    (found, end) = (Some(another), at);
                    break;
                }
            }
            let title = record.map(|record| phrase_key(&self.items[record].memory.title()));
            let (title, remark) = (
                title.unwrap_or_default(),
                rest[..end].trim_start_matches(' '),
            );
            let aside = remark
                .strip_prefix('(')
                .and_then(|remark| remark.split_once(')'));
            let remark = aside
                .filter(|(inner, _)| {
                    is_aside(inner, &title) && !has_any_phrase(&inner.replace(&title, ""), &IN_PART)
                })
                .map_or(remark, |(_, after)| after);
            remarks.push(remark.replace(&title, ""));
            named.extend(record);
        }
        (named, remarks)
    }

    /// Reads the link or number that a text begins with. Gives the record that it means, if that is in this
    /// import, and the rest of the text.
    fn reference<'t>(&self, own: usize, text: &'t str) -> Option<(Option<usize>, &'t str)> {
        let by_label = |label: &str| self.numbered(own, labels::leading_number(label)?.0);
        if let Some((link, rest)) = text
            .strip_prefix("[[")
            .and_then(|text| text.split_once("]]"))
        {
            let name = links::without_anchor(link.split('|').next()?);
            return Some((self.linked(own, name).or_else(|| by_label(name)), rest));
        } else if let Some((label, rest)) =
            text.strip_prefix('[').and_then(|text| text.split_once(']'))
        {
            let Some((url, rest)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
            else {
                return Some((by_label(label), rest));
            };
            // A URL may lead to another project's record with that number, so its label is not used.
            let record = match links::target(LinkType::Inline, url, &self.items[own].label) {
                Some(file) => self.linked(own, &file).or_else(|| by_label(label)),
                None => self.linked(own, url.split('#').next()?),
            };
            return Some((record, rest));
        }
        // `#19` is an issue, and `decision 3` a part of a record.
        let (number, rest) =
            labels::leading_number(text).filter(|_| !text.starts_with(['#', 'd', 'r']))?;
        // The number may be the beginning of a file name.
        let is_name = rest
            .strip_prefix(['-', '_'])
            .is_some_and(|name| name.starts_with(char::is_alphabetic) && !name.starts_with("adr"));
        let rest = if is_name {
            rest.trim_start_matches(|c: char| c.is_alphanumeric() || "-_.".contains(c))
        } else {
            rest
        };
        let is_amount = text.starts_with(|c: char| c.is_ascii_digit())
            && !text.starts_with('0')
            && rest.trim_start().starts_with(char::is_alphabetic)
            && !rest.starts_with(" and ");
        (!is_amount).then(|| (self.numbered(own, number), rest))
    }

    fn linked(&self, own: usize, link: &str) -> Option<usize> {
        let files = self.items.iter().map(|item| item.memory.path.as_str());
        let file = links::nearest(&self.items[own].label, link, files.clone())?;
        files.into_iter().position(|other| other == file)
    }

    /// The record with this number. Each category's folder may count from 1, so among several the one in the
    /// same folder as `own` is taken.
    fn numbered(&self, own: usize, number: u32) -> Option<usize> {
        let mut found: Vec<_> = (0..self.items.len())
            .filter(|&at| self.numbers[at] == Some(number))
            .collect();
        let folder = |at: usize| path::beside(&self.items[at].label, "");
        if found.len() > 1 {
            found.retain(|&at| folder(at) == folder(own));
        }
        found.pop().filter(|_| found.is_empty())
    }
}
