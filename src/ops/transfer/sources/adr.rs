//! Architecture decision records, in MADR's layout or Nygard's.

use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::error::{Result, bail};
use crate::format::{Edge, Key, Kind, Memory, Moment, Relation, markdown, path};
use crate::ops::transfer::import::{Batch, Incoming};
use crate::text::shorten;

/// Where a record gives its reasons, best first.
const RATIONALE_HEADINGS: [&str; 3] = ["rationale", "outcome", "context"];

pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let mut batch =
        crate::ops::transfer::sources::markdown::each_file("adr", source, |file, item| {
            let stem = path::stem(&file.below).to_lowercase();
            if ["index", "readme", "toc"].contains(&stem.as_str())
                || (stem.ends_with("template") && number(&stem).is_none_or(|number| number == 0))
            {
                bail!("it is an index or a template, not a record");
            }
            let memory = decision(item.memory);
            Ok(Incoming {
                domain: domain.unwrap_or("decisions").into(),
                file: Some(file.below.clone()),
                memory,
                ..item
            })
        })?;
    for at in 0..batch.items.len() {
        for (is_successor, other) in supersessions(&batch.items[at], &batch.items) {
            let (new, old) = if is_successor {
                (at, other)
            } else {
                (other, at)
            };
            let edge = Edge::new(
                Relation::Supersedes,
                batch.items[old].id.as_deref().unwrap_or_default(),
            );
            if new != old && !batch.items[new].edges.contains(&edge) {
                batch.items[new].edges.push(edge);
            }
        }
    }
    Ok(batch)
}

fn decision(mut memory: Memory) -> Memory {
    let body = memory.body().to_owned();
    let sections = sections(&body);
    let section = |name: &str| {
        sections
            .iter()
            .skip(1)
            .find(|(heading, text)| heading.contains(name) && !text.is_empty())
            .map(|(_, text)| *text)
    };
    let stated = |key: &str| {
        memory
            .text(key)
            .or_else(|| labelled(&body, key))
            .or_else(|| {
                sections
                    .iter()
                    .find(|(heading, _)| heading == key)?
                    .1
                    .lines()
                    .next()
            })
            .map(str::to_owned)
    };
    let status = stated("status");
    let date = stated("date").and_then(|date| Moment::parse(&date).ok());
    if memory.text(Key::Why).is_none() {
        memory.set(
            Key::Why,
            RATIONALE_HEADINGS
                .into_iter()
                .find_map(section)
                .map(|text| shorten(text, 20_000)),
        );
    }
    if let Some(title) = memory.given_title() {
        memory.set(Key::Title, without_number(&title));
    }
    for key in date.iter().flat_map(|_| ["occurred", "created"]) {
        memory.set(key, date);
    }
    memory
        .with(Key::Kind, Kind::Decision.name())
        .with(Key::Status, status)
}

/// Each heading in lower case, with the text up to the next heading.
fn sections(body: &str) -> Vec<(String, &str)> {
    let (mut headings, mut open) = (Vec::<(String, std::ops::Range<usize>)>::new(), false);
    for (event, range) in markdown::parser(body).into_offset_iter() {
        match (event, headings.last_mut()) {
            (Event::Start(Tag::Heading { .. }), _) => {
                headings.push((String::new(), range));
                open = true;
            }
            (Event::End(TagEnd::Heading(_)), _) => open = false,
            (Event::Text(text), Some((heading, _))) if open => *heading += &text.to_lowercase(),
            _ => {}
        }
    }
    let ends = headings
        .iter()
        .skip(1)
        .map(|(_, range)| range.start)
        .chain([body.len()]);
    headings
        .iter()
        .zip(ends)
        .map(|((heading, range), end)| {
            (
                heading.trim_matches([' ', ':']).into(),
                body[range.end.min(end)..end].trim(),
            )
        })
        .collect()
}

/// The lines outside code fences.
fn prose_lines(body: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    body.lines().filter(move |line| {
        fenced ^= ["```", "~~~"]
            .iter()
            .any(|fence| line.trim_start().starts_with(fence));
        !fenced
    })
}

/// The rest of a line such as `Date: 2026-03-12` or `* **Status:** accepted`.
fn labelled<'a>(body: &'a str, label: &str) -> Option<&'a str> {
    let marks: &[char] = &['*', '-', '_', ' '];
    let mut pairs = prose_lines(body)
        .take(30)
        .filter_map(|line| line.split_once(':'));
    pairs
        .find(|(key, _)| key.trim_matches(marks).eq_ignore_ascii_case(label))
        .map(|(_, value)| value.trim_matches(marks))
        .filter(|value| !value.is_empty())
}

/// `7. Use X` and `ADR-0007: Use X` are `Use X`.
fn without_number(title: &str) -> &str {
    let is_numbering = |head: &str| {
        let head = head.to_lowercase();
        head.trim_start_matches("adr")
            .trim_start_matches([' ', '-'])
            .parse::<u32>()
            .is_ok()
    };
    let mut cuts = [". ", ": ", " - "]
        .into_iter()
        .filter_map(|joint| title.split_once(joint));
    cuts.find(|(head, _)| is_numbering(head))
        .map_or(title, |(_, rest)| rest)
}

/// The first number in a text.
fn number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

/// The records that this one supersedes (true) or is superseded by (false).
fn supersessions(item: &Incoming, all: &[Incoming]) -> Vec<(bool, usize)> {
    let memory = &item.memory;
    let fields = memory
        .fields
        .iter()
        .filter(|(key, _)| *key == "status" || key.to_lowercase().starts_with("super"));
    let field_lines = fields.map(|(key, value)| {
        format!(
            "{} {}",
            key.replace(['_', '-'], " "),
            value.scalars().join(" ")
        )
    });
    let mut found = Vec::new();
    for line in field_lines.chain(prose_lines(memory.body()).map(str::to_owned)) {
        let lower = line.to_lowercase().replace("superced", "supersed");
        let claim = lower
            .trim_start_matches(|c: char| !c.is_alphabetic())
            .trim_start_matches("status")
            .trim_start_matches(|c: char| !c.is_alphabetic());
        let claim = claim
            .split_once(", ")
            .filter(|(first, _)| !first.contains(' '))
            .map_or(claim, |(_, rest)| rest);
        let Some((is_successor, rest)) = [(true, "supersedes"), (false, "superseded by")]
            .into_iter()
            .find_map(|(is, words)| Some((is, claim.strip_prefix(words)?)))
        else {
            continue;
        };
        let linked = markdown::links(&line, &item.label);
        let is_named = |other: &Incoming| match linked.is_empty() {
            false => linked
                .iter()
                .any(|link| path::stem(link).eq_ignore_ascii_case(path::stem(&other.label))),
            true => number(rest).is_some() && number(rest) == number(path::stem(&other.label)),
        };
        let mut named: Vec<_> = (0..all.len()).filter(|&at| is_named(&all[at])).collect();
        // Each category folder may count from 1.
        if named.len() > linked.len().max(1) {
            named.retain(|&at| path::beside(&all[at].label, "") == path::beside(&item.label, ""));
        }
        found.extend(named.into_iter().map(|at| (is_successor, at)));
    }
    found
}
