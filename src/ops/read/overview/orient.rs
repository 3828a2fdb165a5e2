//! An overview of one domain, or of what is recent in all.

use std::cmp::Reverse;

use super::stale::stale_among;
use crate::error::Result;
use crate::format::Kind;
use crate::index::{Filter, Order, Row, State};
use crate::ops::read::graph::edge_summary::{EdgeSummary, USUAL_WINDOW, edge_summary};
use crate::ops::read::rules::is_withheld;
use crate::ops::read::search::recall::{Query, search};
use crate::stores::{Selection, View};

const RULES: usize = 20;
const TIMELINE: usize = 20;
const SIGNIFICANT: usize = 10;
const RELEVANT: usize = 5;
pub const RECENT: usize = 5;
/// How many of the latest changes an overview of all domains draws on.
const LATEST: usize = 1000;

/// The first items of a list, and whether there were more.
#[derive(Debug, Clone)]
pub struct Capped<T> {
    pub items: Vec<T>,
    pub truncated: bool,
}

impl<T> Capped<T> {
    pub fn new(items: impl IntoIterator<Item = T>, cap: usize) -> Self {
        let mut items = items.into_iter();
        Self {
            items: items.by_ref().take(cap).collect(),
            truncated: items.next().is_some(),
        }
    }
}

pub struct Orientation {
    pub domain: String,
    pub memories: usize,
    pub archived: usize,
    pub stale_count: usize,
    pub rules: Capped<Row>,
    /// The newest of the memories that have a date, oldest first.
    pub timeline: Capped<Row>,
    pub significant: Capped<(Row, f64)>,
    /// The memories that match the topic, if one was given. They are shown in place of `significant`.
    pub relevant: Option<Capped<Row>>,
    pub recent: Capped<Row>,
    pub summary: EdgeSummary,
}

pub fn orient(view: &View, domain: &str, topic: Option<&str>) -> Result<Orientation> {
    let selection = Selection::of(&[], Some(domain));
    let filter = view.filter(&selection)?;
    let mut rows = view.index.rows(&filter, Order::LatestUpdateFirst, None)?;
    rows.retain(|row| row.kind != Kind::Domain && !is_withheld(view, row));
    let summary = edge_summary(view, &filter)?;

    let mut rules: Vec<_> = rows
        .iter()
        .filter(|row| row.kind == Kind::Rule && !row.superseded)
        .cloned()
        .collect();
    rules.sort_by_cached_key(|row| (Reverse(summary.incoming(row.id).count()), row.created));
    let mut dated: Vec<_> = rows
        .iter()
        .filter(|row| row.occurred.is_some())
        .cloned()
        .collect();
    dated.sort_by_key(|row| Reverse(row.occurred));
    let mut timeline = Capped::new(dated, TIMELINE);
    timeline.items.reverse();
    let relevant = topic
        .filter(|topic| !topic.trim().is_empty())
        .map(|topic| search(view, &Query::new(topic, selection, RELEVANT + 1)));
    Ok(Orientation {
        domain: view.domain(domain)?,
        memories: rows.len(),
        archived: view.index.count(&Filter {
            state: State::Archived,
            ..filter
        })?,
        stale_count: stale_among(view, &rows, &summary)?.len(),
        rules: Capped::new(rules, RULES),
        timeline,
        significant: Capped::new(summary.most_important(&rows, USUAL_WINDOW), SIGNIFICANT),
        relevant: relevant
            .transpose()?
            .map(|hits| Capped::new(hits.into_iter().map(|hit| hit.entry.row), RELEVANT)),
        recent: Capped::new(rows, RECENT),
        summary,
    })
}

/// The latest changes of each domain, the most recently active domain first.
pub fn recent_by_domain(view: &View, each: usize) -> Result<Capped<(String, Capped<Row>)>> {
    let latest = Capped::new(
        view.index.rows(
            &Filter::default(),
            Order::LatestUpdateFirst,
            Some(LATEST + 1),
        )?,
        LATEST,
    );
    let mut groups = Vec::<(String, Vec<Row>)>::new();
    for row in latest
        .items
        .into_iter()
        .filter(|row| row.kind != Kind::Domain)
    {
        match groups.iter_mut().find(|(domain, _)| *domain == row.domain) {
            Some((_, rows)) => rows.push(row),
            None => groups.push((row.domain.clone(), vec![row])),
        }
    }
    let items = groups
        .into_iter()
        .map(|(domain, rows)| (domain, Capped::new(rows, each)))
        .collect();
    Ok(Capped {
        items,
        truncated: latest.truncated,
    })
}
