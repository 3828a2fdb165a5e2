//! How memories look in the terminal.

use serde_json::json;

use super::output::{self, ALERT, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::error::Result;
use crate::memory::{Memory, Moment, keys};
use crate::ops::json::Link;
use crate::ops::{Entry, Hit, Row, View};
use crate::text::{one_line, shorten};

const TITLE_CHARS: usize = 100;

/// What a reader has to know before trusting a memory.
pub fn marks(row: &Row) -> String {
    let marks = [
        (row.archived, "archived"),
        (row.superseded, "superseded"),
        (row.conflicted, "conflict"),
        (row.broken, "broken"),
    ];
    marks
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, mark)| format!(" [{mark}]"))
        .collect()
}

pub fn title(text: &str) -> String {
    shorten(&one_line(text), TITLE_CHARS)
}

pub fn row(out: &mut Output, indent: &str, row: &Row) {
    let about = format!(
        "  {} {}  ",
        row.kind,
        Moment::from_unix(row.created).local_day()
    );
    out.styled(&[
        (PLAIN, indent),
        (SLUG, &row.slug),
        (ALERT, &marks(row)),
        (FAINT, &about),
        (PLAIN, &title(&row.title)),
    ]);
}

pub fn rows(view: &View, out: &mut Output, rows: &[Row]) -> Result<()> {
    if rows.is_empty() && !out.json {
        output::notice("nothing to list");
    }
    let json = |found: &Row| view.json(&view.entry(found)?);
    out.each(rows, json, |out, found| {
        row(out, "", found);
        Ok(())
    })
}

pub fn hits(view: &View, out: &mut Output, hits: &[Hit]) -> Result<()> {
    if hits.is_empty() && !out.json {
        output::notice("nothing matches");
    }
    let json = |hit: &Hit| {
        let mut object = view.json(&hit.entry)?;
        object["score"] = json!(hit.score);
        object["snippet"] = json!(hit.snippet);
        Ok(object)
    };
    out.each(hits, json, |out, Hit { entry, snippet, .. }| {
        let about = format!(
            "  {} {}",
            entry.memory.kind_name(),
            entry.created().local_day()
        );
        out.styled(&[
            (SLUG, &entry.row.slug),
            (ALERT, &marks(&entry.row)),
            (FAINT, &about),
        ]);
        let given = entry.memory.given_title().map(|given| title(&given));
        given
            .iter()
            .for_each(|given| out.styled(&[(PLAIN, "  "), (STRONG, given)]));
        if given.as_ref() != Some(snippet) {
            out.line(&format!("  {snippet}"));
        }
        Ok(())
    })
}

/// Every field, with edges in both directions.
pub fn whole(view: &View, out: &mut Output, entry: &Entry) -> Result<()> {
    let (outgoing, incoming) = (view.outgoing(&entry.memory)?, view.incoming(&entry.row)?);
    let mut object = view.json(entry)?;
    object["incoming"] = json!(incoming);
    out.either(&object, |out| {
        let dated = entry
            .memory
            .clone()
            .with("created", entry.created())
            .with("updated", entry.updated());
        memory(out, &dated, &marks(&entry.row));
        if !outgoing.is_empty() || !incoming.is_empty() {
            out.line("");
        }
        outgoing
            .iter()
            .for_each(|edge| link(out, &format!("→ {} ", edge.rel), &edge.to, edge));
        incoming
            .iter()
            .for_each(|edge| link(out, &format!("← {} ", edge.rel), &edge.from, edge));
    })
}

pub fn memory(out: &mut Output, memory: &Memory, marks: &str) {
    out.styled(&[(SLUG, &memory.slug()), (ALERT, marks)]);
    let mut field = |key: &str, value: &str| {
        out.styled(&[
            (FAINT, &format!("{key:9} ")),
            (PLAIN, &value.replace('\n', "\n          ")),
        ])
    };
    memory
        .text("title")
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
        let item = |item: &crate::memory::Value| match item.as_map() {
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
    let marks = link.peer.as_ref().map_or(" [missing]".into(), marks);
    let because = link
        .because
        .as_deref()
        .map(|because| format!("  {}", one_line(because)))
        .unwrap_or_default();
    out.styled(&[
        (PLAIN, lead),
        (SLUG, peer),
        (ALERT, &marks),
        (FAINT, &because),
    ]);
}
