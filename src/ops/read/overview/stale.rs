//! The rules by which a memory counts as perhaps out of date.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::error::Result;
use crate::format::{DAY, EdgeType, Key, Kind, Relation};
use crate::index::{Entry, Order, Row};
use crate::ops::read::code::marks::in_doubt;
use crate::ops::read::graph::edge_summary::{EdgeSummary, Lifecycle, RESOLUTIONS, edge_summary};
use crate::search::query;
use crate::stores::domains::aliases;
use crate::stores::{Selection, View};
use crate::text::{has_any_phrase, has_phrase, phrase_key};

const OUTDATED: [&str; 5] = ["old", "deprecated", "replaced", "legacy", "previous"];

const QUESTIONS: [&str; 4] = ["open question", "unresolved", "tbd", "todo"];

const PLACEHOLDERS: [&str; 3] = ["story needed:", "todo:", "placeholder:"];

const DONE: [&str; 6] = [
    "complete",
    "completed",
    "shipped",
    "resolved",
    "done",
    "closed",
];

/// The reasons why a memory may be out of date. A memory is listed once, under the first of these that
/// applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StaleRule {
    Contradiction,
    CodeChanged,
    Alias,
    PerhapsSuperseded,
    OldQuestion,
    Duplicate,
    Expired,
    UnusedRule,
    Finished,
}

impl StaleRule {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Contradiction => "it contradicts another memory, and nothing resolves that",
            Self::CodeChanged => "code that it names has changed or is gone",
            Self::Alias => "its folder's name is an alias of another domain",
            Self::PerhapsSuperseded => "its title suggests that it was superseded",
            Self::OldQuestion => "it is an open question, and over 30 days old",
            Self::Duplicate => {
                "it is a possible duplicate: another memory of the domain has its title"
            }
            Self::Expired => "it is transient, and over 7 days old",
            Self::UnusedRule => "it is a rule over 30 days old that fewer than 2 memories point to",
            Self::Finished => "what it leads to is done",
        }
    }
}

pub struct Stale {
    pub row: Row,
    pub rule: StaleRule,
    pub conflicts_with: Option<Row>,
    pub edge_count: usize,
}

pub fn stale(view: &View, selection: &Selection) -> Result<Vec<Stale>> {
    stale_among(
        view,
        &view.in_order(selection, Order::OldestFirst)?,
        &edge_summary(view, &view.filter(selection)?)?,
    )
}

pub fn stale_among(view: &View, rows: &[Row], summary: &EdgeSummary) -> Result<Vec<Stale>> {
    let alias_names: Vec<_> = view.domain_nodes()?.iter().flat_map(aliases).collect();
    let questions = query::with_any_phrase(view.index, &QUESTIONS)?;
    let in_doubt: FxHashSet<_> = in_doubt(view)?
        .into_iter()
        .map(|found| found.row.id)
        .collect();
    let titles: Vec<_> = rows.iter().map(|row| phrase_key(&row.title)).collect();
    let mut title_counts = FxHashMap::<_, usize>::default();
    title_counts.reserve(rows.len());
    for (row, title) in rows.iter().zip(&titles).filter(|(row, _)| !row.superseded) {
        *title_counts.entry((&row.domain, title)).or_default() += 1;
    }
    let older_than = |time: i64, days: i64| view.now.timestamp() - time > days * DAY;
    let mut stale = Vec::new();
    for (row, title) in rows.iter().zip(&titles) {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| has_phrase(title, phrase));
        let rival = summary.contested_by(row.id);
        let rule = match () {
            _ if rival.is_some() => StaleRule::Contradiction,
            _ if in_doubt.contains(&row.id) => StaleRule::CodeChanged,
            _ if alias_names.contains(&row.domain) => StaleRule::Alias,
            _ if says(&OUTDATED) => StaleRule::PerhapsSuperseded,
            _ if questions.contains(&row.id)
                && older_than(row.occurred.unwrap_or(row.created), 30)
                && is_open_question(view, row, summary)? =>
            {
                StaleRule::OldQuestion
            }
            _ if !row.superseded && title_counts[&(&row.domain, title)] > 1 => StaleRule::Duplicate,
            _ if row.kind == Kind::Transient && older_than(row.created, 7) => StaleRule::Expired,
            _ if row.kind == Kind::Rule
                && older_than(row.created, 30)
                && summary.incoming(row.id).count() < 2 =>
            {
                StaleRule::UnusedRule
            }
            _ if (row.kind == Kind::Goal || says(&PLACEHOLDERS))
                && is_finished(view, row, summary)? =>
            {
                StaleRule::Finished
            }
            _ => continue,
        };
        let conflicts_with = rival.map(|id| view.index.row(id)).transpose()?;
        stale.push(Stale {
            row: row.clone(),
            rule,
            conflicts_with,
            edge_count: summary.edge_count(row.id),
        });
    }
    stale.sort_by_key(|found| found.rule);
    Ok(stale)
}

/// Whether a memory's title, body or status holds one of the phrases.
fn mentions_any(Entry { row, memory, .. }: &Entry, phrases: &[&str]) -> bool {
    [
        Some(&row.title[..]),
        Some(memory.body()),
        memory.text(Key::Status),
    ]
    .into_iter()
    .flatten()
    .any(|text| has_any_phrase(text, phrases))
}

fn is_open_question(view: &View, row: &Row, summary: &EdgeSummary) -> Result<bool> {
    let is_settled = matches!(
        summary.lifecycle(row),
        Some(Lifecycle::Resolved | Lifecycle::Superseded)
    ) || summary.peers(row.id, &RESOLUTIONS[..2]).next().is_some();
    let entry = (!is_settled).then(|| view.entry(row)).transpose()?;
    Ok(entry.is_some_and(|entry| !is_done(&entry.memory) && mentions_any(&entry, &QUESTIONS)))
}

/// Whether a memory's status says that it is done.
pub fn is_done(memory: &crate::format::Memory) -> bool {
    memory
        .text(Key::Status)
        .is_some_and(|status| has_any_phrase(status, &DONE) && !has_any_phrase(status, &["not"]))
}

fn is_finished(view: &View, row: &Row, summary: &EdgeSummary) -> Result<bool> {
    let leads_on = |rel: &EdgeType| {
        rel.is_any(&[Relation::ConnectsTo, Relation::LedTo]) || rel.name() == "leads_to"
    };
    for edge in summary
        .live_edges(row.id)
        .filter(|edge| edge.from == row.id && leads_on(&edge.rel))
    {
        if mentions_any(&view.entry(&view.index.row(edge.to)?)?, &DONE) {
            return Ok(!mentions_any(&view.entry(row)?, &DONE));
        }
    }
    Ok(false)
}
