//! The shapes that memories and edges take in answers.

use serde_json::{Value as Json, json};

use crate::error::{Error, Hint, Result};
use crate::format::properties;
use crate::format::{Key, Kind, citation, shape};
use crate::index::{Entry, Row};
use crate::ops::read::{self, EdgeSummary, Link, Trust, USUAL_WINDOW, extended};
use crate::stores::View;
use crate::text::{one_line, shorten};

const LEAN_WHY_BYTES: usize = 150;
const EXCERPT_CHARS: usize = 300;
const MAX_ERROR_CHARS: usize = 4_000;

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Rule => "standing",
        Kind::Entity => "reference",
        other => other.name(),
    }
}

/// Extends `object` with the fields of `optional` that are not null, false or empty.
pub fn with_optional(object: Json, mut optional: Json) -> Json {
    let is_empty = |value: &Json| {
        value.is_null()
            || *value == false
            || *value == ""
            || value.as_array().is_some_and(Vec::is_empty)
    };
    optional
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !is_empty(value)));
    extended(object, optional)
}

pub fn node(entry: &Entry) -> Json {
    let Entry { row, memory, .. } = entry;
    with_optional(
        json!({
            "id": row.name(), "label": memory.title(), "description": memory.body(),
            "why_matters": memory.text(Key::Why).unwrap_or_default(), "domain": row.domain,
            "created_at": entry.created(), "updated_at": entry.updated(),
            "node_kind": kind_name(row.kind),
        }),
        json!({
            "tags": properties::tags(memory).join(" "), "keywords": memory.list(Key::Keywords),
            "occurred_at": memory.moment(Key::Occurred),
            "archived_at": row.archived.then(|| memory.moment(Key::Archived).unwrap_or(entry.updated())),
            "due": memory.moment(Key::Due), "superseded": row.superseded,
            "conflicts": memory.fields.get(Key::Conflicts).to_json(),
            "paths": memory.list(Key::Paths), "commands": shape::list(memory, Key::Commands),
            "cites": citation::all(memory).into_iter().map(|citation| citation.at).collect::<Json>(),
            "store": (!row.is_own()).then_some(&*row.store), "by": row.by, "unreviewed": row.unreviewed,
        }),
    )
}

/// A memory's `node`, plus what has happened to the code that it cites. Use it for a memory that an agent is
/// about to rely on.
pub fn checked_node(view: &View, entry: &Entry) -> Json {
    let news = read::CodeNews::of(view, entry);
    with_optional(
        node(entry),
        json!({ "code_changes": news.changes(), "changed_lines": news.changed_lines(view), "code_moves": news.moves() }),
    )
}

pub fn nodes<'r>(view: &View, rows: impl IntoIterator<Item = &'r Row>) -> Result<Json> {
    rows.into_iter()
        .map(|row| Ok(checked_node(view, &view.entry(row)?)))
        .collect()
}

/// An edge from the memory `near`.
pub fn edge(near: &Row, link: &Link) -> Json {
    edge_between(near.name(), link.peer_name(&link.to), link)
}

pub fn incoming_edge(near: &Row, link: &Link) -> Json {
    edge_between(link.peer_name(&link.from), near.name(), link)
}

fn edge_between(from: String, to: String, link: &Link) -> Json {
    let object = json!({
        "id": link.id, "from_memory": from, "to_memory": to, "relationship": link.rel,
        "narrative": link.because.as_deref().unwrap_or_default(), "created_at": link.created,
    });
    with_optional(object, json!({ "verdict": link.verdict }))
}

pub fn suggestions(found: Vec<(Row, String)>) -> Json {
    let suggestion = |(row, reason): (Row, String)| json!({ "id": row.name(), "label": row.title, "reason": reason, "domain": row.domain });
    found.into_iter().map(suggestion).collect()
}

pub fn basis(row: &Row, trust: &Trust) -> String {
    let supporters: String = trust
        .supporters
        .iter()
        .map(|(kind, count)| format!(", {}×{count}", kind_name(*kind)))
        .collect();
    format!("self:{}{supporters}", kind_name(row.kind))
}

/// A rationale shortened to `LEAN_WHY_BYTES`, and whether it was cut. The cut falls after the last whole
/// sentence that fits, if any does.
fn lean_why(why: &str) -> (String, bool) {
    if why.len() <= LEAN_WHY_BYTES {
        return (why.into(), false);
    }
    let window = &why[..(0..=LEAN_WHY_BYTES)
        .rfind(|&at| why.is_char_boundary(at))
        .unwrap_or(0)];
    let mut ends = window.rmatch_indices(['.', '!', '?']).map(|(at, _)| at + 1);
    let end = ends.find(|&end| window[end..].chars().next().is_none_or(char::is_whitespace));
    (
        end.map_or(format!("{window}..."), |end| window[..end].into()),
        true,
    )
}

/// Lists memories briefly: as small objects, or as one line each if `digest` is set.
pub struct Lister<'a> {
    pub view: &'a View<'a>,
    pub digest: bool,
}

impl Lister<'_> {
    /// The brief form of one memory. The object form gains the fields of `more`, and the line form ends in
    /// `suffix`.
    pub fn one(&self, row: &Row, summary: &EdgeSummary, more: Json, suffix: &str) -> Result<Json> {
        let entry = self.view.entry(row)?;
        let news = read::CodeNews::of(self.view, &entry);
        let (changes, moves, memory) = (news.changes(), news.moves(), entry.memory);
        let (why, truncated) = lean_why(memory.text(Key::Why).unwrap_or_default());
        let day = memory
            .moment(Key::Occurred)
            .map(|moment| moment.local_day().to_string());
        let state = json!(summary.lifecycle(row));
        let is_agents_rule = row.kind == Kind::Rule && row.unreviewed;
        if !self.digest {
            // A note has no title, so its label is only its first line.
            let rest = memory
                .given_title()
                .is_none()
                .then(|| memory.body().split_once('\n'))
                .flatten()
                .map(|(_, rest)| shorten(&one_line(rest), EXCERPT_CHARS));
            let optional = json!({
                "why_matters": why, "truncated": truncated, "occurred_at": day,
                "lifecycle_state": state, "excerpt": rest, "conflicted": row.conflicted,
                "unreviewed_rule_by": row.by.as_ref().filter(|_| is_agents_rule), "code_changes": changes, "code_moves": moves,
            });
            return Ok(extended(
                with_optional(json!({ "id": row.name(), "label": row.title }), optional),
                more,
            ));
        }
        let why = if why.is_empty() {
            why
        } else {
            format!("— {why}")
        };
        let marks = [
            day.as_deref(),
            state.as_str(),
            row.conflicted.then_some("conflict"),
            is_agents_rule.then_some("an agent's rule, unreviewed"),
            changes.as_deref(),
            moves.as_deref(),
        ];
        let marks: String = marks
            .into_iter()
            .flatten()
            .map(|mark| format!(" ({mark})"))
            .collect();
        Ok(one_line(&format!(
            "[{}] {} {why}{marks} {suffix}",
            row.name(),
            row.title
        ))
        .into())
    }

    pub fn list(&self, rows: &[Row]) -> Result<Json> {
        let summary = read::edge_summary_of(self.view, rows)?;
        rows.iter()
            .map(|row| self.one(row, &summary, Json::Null, ""))
            .collect()
    }

    /// Lists search hits with their snippets. A snippet is left out if the label, rationale or excerpt
    /// already shows it.
    pub fn with_snippets(&self, rows: &[Row], snippets: &[String]) -> Result<Json> {
        let summary = read::edge_summary_of(self.view, rows)?;
        let hit = |(at, row): (usize, &Row)| {
            let brief = self.one(row, &summary, Json::Null, "")?;
            let shown = [
                &brief,
                &brief["label"],
                &brief["why_matters"],
                &brief["excerpt"],
            ]
            .map(Json::as_str);
            let is_new = |snippet: &&String| {
                !shown
                    .iter()
                    .flatten()
                    .any(|text| text.contains(snippet.trim_matches('…')))
            };
            Ok(match (snippets.get(at).filter(is_new), brief.as_str()) {
                (Some(snippet), Some(line)) => format!("{line} — {snippet}").into(),
                (snippet, _) if brief.is_object() => {
                    with_optional(brief.clone(), json!({ "snippet": snippet }))
                }
                _ => brief.clone(),
            })
        };
        rows.iter().enumerate().map(hit).collect()
    }

    pub fn scored(&self, scored: &[(Row, f64)], summary: &EdgeSummary) -> Result<Json> {
        scored
            .iter()
            .map(|(row, score)| {
                let low = summary
                    .trust(row, USUAL_WINDOW, None)
                    .filter(|trust| trust.is_low)
                    .map(|trust| format!("low — {}", basis(row, &trust)));
                let suffix = format!(
                    "(score: {score:.2}) {}",
                    low.as_ref()
                        .map(|low| format!("(trust: {low})"))
                        .unwrap_or_default()
                );
                self.one(
                    row,
                    summary,
                    with_optional(
                        json!({ "importance_score": score }),
                        json!({ "trust": low }),
                    ),
                    &suffix,
                )
            })
            .collect()
    }

    /// The key that a list goes under.
    pub fn key(&self) -> &'static str {
        if self.digest { "lines" } else { "nodes" }
    }
}

/// The text of an error, with its hint worded in terms of MCP tools and their arguments.
pub fn error(error: Error) -> String {
    // The message may quote an argument of any length.
    let error = Error {
        message: shorten(&error.message, MAX_ERROR_CHARS),
        ..error
    };
    let hint = match &error.hint {
        Some(Hint::Restore { .. }) => "`forget` with restore: true brings it back",
        Some(Hint::FindSlug) => "`search` and `orient` show ids",
        Some(Hint::ListStores) => "leave `store` out, or ask the user for its name",
        Some(Hint::ListDomains) => "the tool `domains` lists them",
        Some(Hint::ListReminders) => "`remind` with action: list shows them",
        _ => return error.to_string(),
    };
    error.hint(hint).to_string()
}
