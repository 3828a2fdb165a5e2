//! Architecture decision records, in MADR's layout, Nygard's, or a team's own.

mod labels;
mod supersession;
mod translation;

use std::path::Path;

use crate::error::{Result, bail};
use crate::format::{Key, Kind, Memory, markdown, path, properties};
use crate::ops::import::batch::{Batch, Incoming};
use crate::ops::import::source_files::project_around;
use crate::ops::import::sources::markdown::each_file;
use crate::text::shorten;

/// The domain for decision records that are in no repository.
const DECISIONS: &str = "decisions";
/// The beginnings of the usual statuses of a record that is not in force.
const NOT_IN_FORCE: [&str; 14] = [
    "obsolete",
    "retired",
    "propos",
    "draft",
    "reject",
    "declin",
    "withdrawn",
    "pending",
    "open",
    "defer",
    "partial",
    "in progress",
    "in review",
    "under ",
];

pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let (mut numbers, mut unread) = (Vec::new(), Vec::new());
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
        } else if !markdown::without_comments(item.memory.body()).contains(char::is_alphanumeric)
            && item.memory.text(Key::Title).is_none()
        {
            bail!("it is empty");
        }
        let faults = make_decision(&mut item.memory, number).into_iter();
        unread.extend(faults.map(|fault| format!("{}: {fault}", item.label)));
        numbers.push(number);
        Ok(item)
    })?;
    batch.not_understood.extend(unread);
    batch.repo = project_around(source).map(|repo| repo.root().into());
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

/// Makes a decision of a record, and returns what could not be read of its status and its date.
fn make_decision(memory: &mut Memory, number: Option<u32>) -> Vec<String> {
    let labelled = labels::all(memory);
    let has_own_date = properties::created(&Memory::parse("", &memory.source.encode())).is_some();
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
        .or(properties::day_of_file(&memory.path));
    for key in day.iter().flat_map(|_| [Key::Occurred, Key::Created]) {
        memory.set(key, day);
    }
    let names = number
        .iter()
        .flat_map(|number| [1, 3, 4].map(|width| format!("ADR-{number:0width$}")));
    memory.add_to_list(Key::Aliases, names.collect());
    memory.set(Key::Kind, Kind::Decision.name());
    let is_known = |status: &str| {
        supersession::IN_FORCE
            .iter()
            .chain(&NOT_IN_FORCE)
            .any(|known| status.to_lowercase().starts_with(known))
    };
    let of_status = match &status {
        None => Some("no status was found".into()),
        Some(status) if !is_known(status) => Some(format!(
            "the status {:?} is not known, and is kept as text",
            shorten(status, 60)
        )),
        Some(_) => None,
    };
    memory.set(Key::Status, status);
    let of_date = match date {
        // The importer reports an ambiguous date in the front matter.
        Some(Err(_)) if memory.text("date").is_some() => None,
        Some(Err(error)) => Some(error.to_string()),
        None if day.is_none() && !has_own_date => {
            Some("no date was found, so the time of the file stands in for it".into())
        }
        _ => None,
    };
    of_status.into_iter().chain(of_date).collect()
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
    let named = |names: &str| {
        sections.iter().find(|(heading, _)| {
            names
                .split(' ')
                .any(|name| heading.text.to_lowercase().contains(name))
        })
    };
    translation::RATIONALE_HEADINGS
        .into_iter()
        .find_map(named)
        .map(|(_, text)| shorten(text, 20_000))
}
