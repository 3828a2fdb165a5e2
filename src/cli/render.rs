//! How memories look in the terminal.

use serde_json::json;

use super::output::{self, ALERT, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::error::Result;
use crate::format::citation::Citation;
use crate::format::{Key, Memory, Moment, Value, keys};
use crate::index::{Entry, Row};
use crate::ops::read::{self, Link, Reached};
use crate::ops::sessions;
use crate::ops::write::{Effect, Outcome};
use crate::search::Hit;
use crate::stores::View;
use crate::text::{one_line, shorten, shorten_middle};

const TITLE_CHARS: usize = 100;
const ORIGIN_CHARS: usize = 300;

pub fn mention_if_empty<T>(out: &Output, items: &[T]) {
    if items.is_empty() && !out.json {
        output::notice("nothing to list");
    }
}

pub fn title(text: &str) -> String {
    shorten(&one_line(text), TITLE_CHARS)
}

/// The words "by AGENT" for the end of a line. Empty if no agent wrote the memory.
pub fn by(agent: Option<&str>) -> String {
    agent
        .map(|agent| format!("  by {agent}"))
        .unwrap_or_default()
}

pub fn row(out: &mut Output, indent: &str, row: &Row) {
    let about = format!(
        "  {} {}  ",
        row.kind,
        Moment::from_unix(row.created).local_day()
    );
    out.styled(&[
        (PLAIN, indent),
        (SLUG, &row.name()),
        (ALERT, &row.marks()),
        (FAINT, &about),
        (PLAIN, &title(&row.title)),
        (FAINT, &by(row.by.as_deref())),
    ]);
}

/// The name of the memory on each line of a text. A line may be a bare name, or as `row` and `hits` print it.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    fn listed(line: &str) -> Option<&str> {
        let (name, about) = line.split_once("  ")?;
        let day = about.split(' ').nth(1)?;
        Moment::parse(day)
            .ok()
            .and(name.split(" [").next())
            .filter(|name| !name.is_empty())
    }
    // In a listing, the indented lines hold the text of a hit, and name no memory.
    let is_listing = text.split(['\n', '\r']).any(|line| listed(line).is_some());
    let lines = text
        .split(['\n', '\r'])
        .filter(move |line| !(is_listing && line.starts_with(' ')));
    lines
        .map(|line| listed(line).unwrap_or(line).trim())
        .filter(|name| !name.is_empty())
}

pub fn rows(view: &View, out: &mut Output, rows: &[Row]) -> Result<()> {
    mention_if_empty(out, rows);
    let json = |found: &Row| read::object(view, &view.entry(found)?);
    out.each(rows, json, |out, found| {
        row(out, "", found);
        Ok(())
    })
}

/// Says what a write did to one memory. `changed` is the verb for a change.
pub fn outcome(view: &View, out: &mut Output, outcome: &Outcome, changed: &str) -> Result<Entry> {
    let entry = view.get(&outcome.path)?;
    if out.json && outcome.effect == Effect::Known {
        output::notice(&format!("already recorded as {}", entry.row.slug));
    }
    out.either(&read::object(view, &entry)?, |out| {
        out.line(&format!("{} {}", verb(outcome, changed), entry.row.name()))
    })?;
    Ok(entry)
}

pub fn outcomes(view: &View, out: &mut Output, outcomes: &[Outcome], changed: &str) -> Result<()> {
    out.each(
        outcomes,
        |done| read::object(view, &view.get(&done.path)?),
        |out, done| outcome(view, out, done, changed).map(drop),
    )
}

fn verb<'a>(outcome: &Outcome, changed: &'a str) -> &'a str {
    match outcome.effect {
        Effect::Created => "Recorded",
        Effect::Known => "Already recorded as",
        Effect::Changed => changed,
        Effect::Unchanged => "Nothing to change in",
    }
}

/// A memory's JSON object, with the keys of `more` added.
pub fn json_with(view: &View, row: &Row, more: serde_json::Value) -> Result<serde_json::Value> {
    Ok(read::extended(
        read::to_json(view, &view.entry(row)?)?,
        more,
    ))
}

pub fn json_of<'a>(
    view: &View,
    rows: impl IntoIterator<Item = &'a Row>,
) -> Result<serde_json::Value> {
    rows.into_iter()
        .map(|row| read::to_json(view, &view.entry(row)?))
        .collect()
}

pub fn heading(out: &mut Output, text: &str) {
    out.styled(&[(STRONG, &format!("\n{text}"))]);
}

pub fn hits(view: &View, out: &mut Output, hits: &[Hit]) -> Result<()> {
    if hits.is_empty() && !out.json {
        output::notice("nothing matches");
    }
    let json = |hit: &Hit| {
        let object = read::object(view, &hit.entry)?
            .with_code_changes(view, &hit.entry)
            .with("score", json!(hit.score));
        Ok(object.with("snippet", json!(hit.snippet)))
    };
    out.each(hits, json, |out, Hit { entry, snippet, .. }| {
        let about = format!(
            "  {} {}",
            entry.memory.kind_name(),
            entry.created().local_day()
        );
        out.styled(&[
            (SLUG, &entry.row.name()),
            (ALERT, &entry.row.marks()),
            (FAINT, &about),
            (FAINT, &by(entry.row.by.as_deref())),
        ]);
        let given = entry.memory.given_title().map(|given| title(&given));
        given
            .iter()
            .for_each(|given| out.styled(&[(PLAIN, "  "), (STRONG, given)]));
        if given.as_ref() != Some(snippet) {
            out.line(&format!("  {snippet}"));
        }
        code_changes(out, &read::CodeNews::of(view, entry));
        Ok(())
    })
}

pub fn code_changes(out: &mut Output, news: &read::CodeNews) {
    if let Some(changes) = news.changes() {
        out.styled(&[(ALERT, &format!("  May be out of date: {changes}"))]);
    }
}

/// Prints the warning about a memory's code, the changed lines, and the new places of code that has moved.
pub fn code_news(view: &View, out: &mut Output, entry: &Entry) {
    let news = read::CodeNews::of(view, entry);
    code_changes(out, &news);
    changed_lines(out, &news.changed_lines(view));
    if let Some(moves) = news.moves() {
        out.styled(&[(FAINT, &format!("  {moves}"))]);
    }
}

pub fn changed_lines(out: &mut Output, lines: &[String]) {
    lines
        .iter()
        .for_each(|line| out.styled(&[(FAINT, &format!("    {line}"))]));
}

/// Prints the prompt after which an agent saved a memory, if that session is kept.
pub fn origin(view: &View, out: &mut Output, entry: &Entry, lead: &str) {
    if let Some((reference, turn)) = sessions::origin(view.lead(), entry) {
        let asked = shorten_middle(&one_line(&turn.asked), ORIGIN_CHARS);
        out.styled(&[
            (FAINT, &format!("{lead}Saved after the prompt ")),
            (PLAIN, &format!("\"{asked}\"")),
            (FAINT, " in "),
            (SLUG, &reference),
        ]);
    }
}

pub fn with_origin(view: &View, entry: &Entry, object: read::Object) -> read::Object {
    match sessions::origin(view.lead(), entry) {
        Some((reference, turn)) => {
            object.with("origin", json!({ "id": reference, "asked": turn.asked }))
        }
        None => object,
    }
}

/// Prints a memory with every field, and its edges in both directions.
pub fn whole(view: &View, out: &mut Output, entry: &Entry) -> Result<()> {
    let incoming = read::incoming(view, &entry.row)?;
    let authors = read::authors(view, &entry.row)?;
    if out.json {
        let mut object = read::object(view, entry)?
            .with_code_changes(view, entry)
            .with("incoming", json!(incoming));
        if let Some([first, last]) = authors {
            object = object.with("committed_by", json!({ "first": first, "last": last }));
        }
        return out.either(&with_origin(view, entry, object), |_| {});
    }
    let outgoing = read::outgoing(view, entry)?;
    let dated = entry
        .memory
        .clone()
        .with(Key::Created, entry.created())
        .with(Key::Updated, entry.updated());
    let written = authors.map(|[first, last]| match first == last {
        true => format!("  written by {first}"),
        false => format!("  written by {first}, last changed by {last}"),
    });
    memory(
        out,
        &dated,
        &entry.row.name(),
        &(entry.row.marks() + &written.unwrap_or_default()),
    );
    code_news(view, out, entry);
    origin(view, out, entry, "\n");
    if !outgoing.is_empty() || !incoming.is_empty() {
        out.line("");
    }
    outgoing
        .iter()
        .for_each(|edge| link(out, &format!("→ {} ", edge.rel), &edge.to, edge));
    incoming
        .iter()
        .for_each(|edge| link(out, &format!("← {} ", edge.rel), &edge.from, edge));
    Ok(())
}

pub fn memory(out: &mut Output, memory: &Memory, name: &str, marks: &str) {
    out.styled(&[(SLUG, name), (ALERT, marks)]);
    let mut field = |key: &str, value: &str| {
        out.styled(&[
            (FAINT, &format!("{key:9} ")),
            (PLAIN, &value.replace('\n', "\n          ")),
        ])
    };
    memory
        .text(Key::Title)
        .into_iter()
        .for_each(|title| field("title", title));
    field("kind", memory.kind_name());
    field("domain", &memory.domain());
    field("path", &memory.path);
    let shown_elsewhere = |key: &str| {
        ["slug", "kind", "title", "edges"]
            .iter()
            .any(|other| other.eq_ignore_ascii_case(key))
    };
    for (key, value) in memory
        .fields
        .iter()
        .filter(|(key, value)| !shown_elsewhere(key) && !value.is_empty())
    {
        let item = |item: &Value| match item.as_map() {
            Some(fields) if key == Key::Cites.name() && fields.holds("hash") => {
                let is_absent =
                    Citation::from_value(item).is_some_and(|citation| citation.is_absent());
                format!(
                    "{}{}",
                    fields.text("at").unwrap_or_default(),
                    if is_absent { " (known to be gone)" } else { "" }
                )
            }
            Some(fields) => fields
                .iter()
                .map(|(key, value)| format!("{key}: {}", value.scalars().join(", ")))
                .collect::<Vec<_>>()
                .join("; "),
            None => item.scalars().join(", "),
        };
        let separator = if value.items().iter().any(|item| item.as_map().is_some()) {
            "\n"
        } else {
            ", "
        };
        let as_time = memory
            .moment(key)
            .filter(|_| keys::is_date(key))
            .map(Moment::local);
        field(
            key,
            &as_time.unwrap_or_else(|| {
                value
                    .items()
                    .iter()
                    .map(item)
                    .collect::<Vec<_>>()
                    .join(separator)
            }),
        );
    }
    if !memory.body().is_empty() {
        out.line(&format!("\n{}", memory.body()));
    }
}

pub fn link(out: &mut Output, lead: &str, peer: &str, link: &Link) {
    let marks = link.peer.as_ref().map_or(" [missing]".into(), Row::marks);
    let because = link
        .because
        .as_deref()
        .map(|because| format!("  {}", one_line(because)))
        .unwrap_or_default();
    out.styled(&[
        (PLAIN, lead),
        (SLUG, &link.peer_name(peer)),
        (ALERT, &marks),
        (FAINT, &because),
    ]);
}

pub fn reached_json(view: &View, found: &Reached) -> Result<serde_json::Value> {
    json_with(
        view,
        &found.row,
        json!({ "depth": found.depth, "via": found.via }),
    )
}
