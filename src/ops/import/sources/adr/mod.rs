//! Architecture decision records, in MADR's layout, Nygard's, or a team's own.

mod labels;
mod supersession;

use std::path::Path;

use crate::error::{Result, bail};
use crate::format::time::AMBIGUOUS;
use crate::format::{Key, Kind, Memory, Moment, markdown, path};
use crate::ops::import::batch::{Batch, DECISIONS, Incoming};
use crate::ops::import::sources::markdown::each_file;
use crate::text::shorten;

/// Where a record gives its reasons, best first.
const RATIONALE_HEADINGS: [&str; 3] = ["rationale", "outcome", "context"];

pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let (mut numbers, mut notes) = (Vec::new(), Vec::new());
    let place = |below: &str| (domain.unwrap_or_default().into(), below.into());
    let mut batch = each_file("adr", source, place, |mut item: Incoming| {
        let stem = path::stem(&item.memory.path).to_lowercase();
        let title = item.memory.title();
        let number =
            labels::number_of_file(&stem).or(labels::numbered(&title).map(|(number, _)| number));
        if ["index", "_index", "readme", "toc"].contains(&stem.as_str())
            || (stem.ends_with("template") && number.is_none_or(|number| number == 0))
        {
            bail!("it is an index or a template, not a record");
        }
        notes.extend(
            make_decision(&mut item.memory, number).map(|fault| format!("{}: {fault}", item.label)),
        );
        numbers.push(number);
        Ok(item)
    })?;
    batch.notes.extend(notes);
    supersession::add_edges(&mut batch.items, &numbers);
    if domain.is_none() && batch.repo.is_none() {
        batch
            .items
            .iter_mut()
            .for_each(|item| item.domain = DECISIONS.into());
        batch
            .attachments
            .iter_mut()
            .for_each(|item| item.domain = DECISIONS.into());
    }
    Ok(batch)
}

/// Returns what is wrong with its date, if that could be two.
fn make_decision(memory: &mut Memory, number: Option<u32>) -> Option<String> {
    let labelled = labels::all(memory);
    let status = labels::status(&labelled);
    let date = labels::date(&labelled);
    if memory.text(Key::Why).is_none() {
        memory.set(Key::Why, rationale(memory.body()));
    }
    if let Some(title) = memory.given_title() {
        memory.set(
            Key::Title,
            labels::numbered(&title).map_or(&*title, |(_, rest)| rest),
        );
    }
    let day = date
        .clone()
        .and_then(Result::ok)
        .or(crate::format::properties::day_of_file(&memory.path));
    for key in day.iter().flat_map(|_| [Key::Occurred, Key::Created]) {
        memory.set(key, day);
    }
    let names = number
        .iter()
        .flat_map(|number| [1, 3, 4].map(|width| format!("ADR-{number:0width$}")));
    memory.add_to_list(Key::Aliases, names.collect());
    memory.set(Key::Kind, Kind::Decision.name());
    memory.set(Key::Status, status);
    // A key with such a date is reported for every import.
    let is_reported = memory
        .text("date")
        .is_some_and(|text| Moment::parse(text).is_err());
    let error = date?
        .err()
        .filter(|error| error.message.ends_with(AMBIGUOUS) && !is_reported)?;
    Some(error.to_string())
}

fn rationale(body: &str) -> Option<String> {
    let text = body.replace('\u{A0}', " ");
    let headings: Vec<_> = markdown::headings(&text).collect();
    let ends = headings
        .iter()
        .skip(1)
        .map(|next| next.range.start)
        .chain([text.len()]);
    let sections = headings
        .iter()
        .zip(ends)
        .map(|(heading, end)| (heading, text[heading.range.end.min(end)..end].trim()));
    // The first heading is the title, unless the front matter has that.
    let is_title = |heading: &markdown::Heading| {
        heading.range == headings[0].range && heading.level == pulldown_cmark::HeadingLevel::H1
    };
    let sections: Vec<_> = sections
        .filter(|(heading, text)| !text.is_empty() && !is_title(heading))
        .collect();
    let named = |name: &str| {
        sections
            .iter()
            .find(|(heading, _)| heading.text.to_lowercase().contains(name))
    };
    RATIONALE_HEADINGS
        .into_iter()
        .find_map(named)
        .map(|(_, text)| shorten(text, 20_000))
}
