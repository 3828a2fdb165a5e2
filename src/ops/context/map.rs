//! The map of a repository's memories at session start: a line for each of the most useful, and
//! the topics of the rest.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::memory_text::{day_decided, short_title};
use super::page::Page;
use super::scope::{Scopes, from_each_store, in_turns};
use crate::error::Result;
use crate::format::{DAY, Key, Kind, Status};
use crate::index::{Column, Filter, Order, Row, Terms, graph, is_stop_word, words};
use crate::ops::read::{CodeNews, may_arrive};
use crate::store::commit::reads;
use crate::stores::View;
use crate::text::{count, harmless, one_line, shorten};

/// The most memories that are considered, latest change first, so that the hook stays quick.
const MAX_CONSIDERED: usize = 1_500;
const MAX_TOPICS: usize = 25;
const MAX_DOMAINS: usize = 12;
/// Room that the index leaves for the lines of topics and of other domains.
pub const ROOM_FOR_TOPICS: usize = 900;
/// The kinds that the map leaves out. They have sections of their own, or arrive by their triggers.
const UNLISTED: [Kind; 4] = [Kind::Domain, Kind::Rule, Kind::Reminder, Kind::Goal];

/// Writes the index and the topics. Returns the memories that it lists.
pub fn write_repository(view: &View, page: &mut Page, scopes: &Scopes) -> Result<Vec<Row>> {
    let kinds = Kind::ALL
        .iter()
        .copied()
        .filter(|kind| !UNLISTED.contains(kind));
    let Some(filter) = scopes.only_here(Filter {
        kinds: kinds.collect(),
        ..Filter::default()
    }) else {
        return Ok(Vec::new());
    };
    let mut rows = from_each_store(
        view,
        &filter,
        Order::LatestUpdateFirst,
        MAX_CONSIDERED / view.each().len(),
    )?;
    let beyond = if rows.len() < MAX_CONSIDERED / view.each().len() {
        0
    } else {
        view.index.count(&filter)? - rows.len()
    };
    rows.retain(|row| may_arrive(view, row) && !page.holds(row));
    sort_by_usefulness(view, &mut rows)?;
    in_turns(&mut rows, |row| row);

    page.section("More from this repository. Read one with the memrepo tool `recall`");
    let mut listed = 0;
    for row in &rows {
        let line = index_line(view, row)?;
        if page.width(&line) + ROOM_FOR_TOPICS >= page.room() {
            break;
        }
        page.line(&line);
        page.note(row, "it is in this repository's index", None);
        listed += 1;
    }
    let rest = rows.split_off(listed);
    if !rest.is_empty() {
        let lead = format!(
            "This repository has {}",
            count(rest.len() + beyond, "other memory")
        );
        let about = if beyond > 0 {
            "the newer ones about"
        } else {
            "about"
        };
        write_counts(
            page,
            &format!("{lead}, {about}"),
            topics(&rest),
            ROOM_FOR_TOPICS / 2,
        );
    }
    Ok(rows)
}

pub fn index_line(view: &View, row: &Row) -> Result<String> {
    let entry = view.entry(row)?;
    let status = entry
        .memory
        .text(Key::Status)
        .filter(|status| !matches!(Status::of(Some(status)), Status::Active | Status::Accepted));
    let kind = match (row.kind, status) {
        // A rejected decision's title would otherwise read as what was decided.
        (Kind::Decision, Some(status)) => Some(format!(
            "{} decision",
            shorten(&one_line(status), 30).to_lowercase()
        )),
        (Kind::Decision | Kind::Correction | Kind::Issue | Kind::Assumption, _) => {
            Some(row.kind.name().to_owned())
        }
        _ => None,
    };
    let doubt = CodeNews::of(view, &entry)
        .changes()
        .map(|_| "its code has changed".to_owned());
    let labels: String = [kind, doubt]
        .into_iter()
        .flatten()
        .map(|label| format!(" ({label})"))
        .collect();
    let day = day_decided(row).map(|day| format!(" {day}"));
    Ok(harmless(&format!(
        "- {}{labels} [{}]{}",
        short_title(row),
        row.name(),
        day.unwrap_or_default()
    )))
}

/// Sorts the most useful memories first. Decisions and corrections count for most, then what was changed or
/// read lately, what others point to, and what a person has reviewed.
fn sort_by_usefulness(view: &View, rows: &mut [Row]) -> Result<()> {
    let filter = Filter::of_ids(rows.iter().map(|row| row.id));
    let incoming: HashMap<_, _> = graph::incoming_counts(view.index, &filter)?
        .into_iter()
        .collect();
    let last_reads = reads::latest(view.first().store)?;
    let freshness = |days: i64| 1.0 / (1.0 + days.max(0) as f64 / 30.0);
    rows.sort_by_cached_key(|row| {
        let kind = match row.kind {
            Kind::Decision | Kind::Correction => 1.5,
            Kind::Transient => 0.0,
            _ => 0.5,
        };
        let changed = freshness((view.now.timestamp() - row.updated) / DAY);
        let read = last_reads
            .get(&row.slug)
            .map(|day| freshness((view.now.date_naive() - *day).num_days()));
        let pointed_to = incoming
            .get(&row.id)
            .map_or(0.0, |edges| (f64::from(*edges).ln_1p() / 4.0).min(0.75));
        let reviewed = if row.by.is_some() && !row.unreviewed {
            0.25
        } else {
            0.0
        };
        Reverse(((kind + changed + read.unwrap_or(0.0) + pointed_to + reviewed) * 1e3) as i64)
    });
    Ok(())
}

/// The commonest tags and words of titles, each with the number of memories that have it.
fn topics(rows: &[Row]) -> Vec<(String, usize)> {
    let (mut terms, mut found) = (
        Terms::default(),
        HashMap::<String, (String, usize, usize)>::new(),
    );
    for (at, row) in rows.iter().enumerate() {
        let title = if row.tags.is_empty() {
            words::fold(&row.title)
        } else {
            String::new()
        };
        let in_title = title.split(|c: char| !c.is_alphanumeric());
        let in_title = in_title.filter(|word| {
            word.len() > 1 && word.chars().all(char::is_alphabetic) && !is_stop_word(word)
        });
        for word in row
            .tags
            .split('\n')
            .filter(|tag| !tag.is_empty())
            .chain(in_title)
        {
            let stem = terms.term(word, words::Shape::Word).into_owned();
            let (_, number, last) = found
                .entry(stem)
                .or_insert_with(|| (word.into(), 0, usize::MAX));
            *number += usize::from(std::mem::replace(last, at) != at);
        }
    }
    let mut topics: Vec<_> = found
        .into_values()
        .map(|(word, number, _)| (word, number))
        .collect();
    topics.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    topics.truncate(MAX_TOPICS);
    topics
}

/// Names the domains that belong to no repository, if any of their memories is not on the page.
pub fn write_other_domains(view: &View, page: &mut Page, scopes: &Scopes) -> Result<()> {
    let mut counts = view.index.count_by(Column::Domain, &Filter::default())?;
    for (domain, number) in &mut counts {
        let is_node = scopes.all.iter().any(|scope| scope.name == domain);
        let prefix = format!("{domain}.");
        let shown = page
            .briefing
            .memories
            .iter()
            .filter(|given| given.slug.starts_with(&prefix));
        *number = number.saturating_sub(usize::from(is_node) + shown.count());
    }
    counts.retain(|(domain, number)| {
        *number > 0 && !scopes.here.contains(domain) && !scopes.elsewhere.contains(domain)
    });
    counts.sort_by_key(|(_, number)| Reverse(*number));
    counts.truncate(MAX_DOMAINS);
    if !counts.is_empty() {
        write_counts(
            page,
            "Domains with more to search",
            counts,
            ROOM_FOR_TOPICS / 2,
        );
    }
    Ok(())
}

fn write_counts(page: &mut Page, lead: &str, counts: Vec<(String, usize)>, room: usize) {
    let mut line = format!("{lead}:");
    for (name, number) in counts {
        let item = format!(" {name} ({number}),");
        if line.len() + item.len() < room.min(page.room()) {
            line += &item;
        }
    }
    if line.ends_with(',') {
        page.paragraph(line.trim_end_matches(','));
    }
}
