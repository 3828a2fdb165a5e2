//! Finds memories that may need a person's care.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::format::{Kind, wording};
use crate::index::{Order, Row, State};
use crate::ops::read;
use crate::search::query;
use crate::stores::{Selection, View};
use crate::text::has_any_phrase;

const NOT_A_DECISION: [&str; 12] = [
    "found that",
    "observed",
    "confirmed",
    "verified",
    "discovered",
    "measured",
    "demonstrated",
    "should we",
    "unclear whether",
    "open question",
    "unknown whether",
    "do we need",
];

pub struct Coverage {
    pub total: usize,
    pub by_kind: BTreeMap<Kind, usize>,
    /// The percentage of the memories that are decisions or rules.
    pub decision_and_rule_percent: f64,
    /// Decisions that read like findings or questions.
    pub candidates: Vec<Row>,
}

/// Live memories with no edge at all, newest first.
pub fn orphans(view: &View, selection: &Selection) -> Result<Vec<Row>> {
    let summary = read::edge_summary(view, &view.filter(selection)?)?;
    let mut rows = view.in_order(selection, Order::NewestFirst)?;
    rows.retain(|row| row.kind != Kind::Transient && summary.edge_count(row.id) == 0);
    Ok(rows)
}

pub fn archived(view: &View, selection: &Selection) -> Result<Vec<Row>> {
    view.in_order(
        &selection.clone().in_state(State::Archived),
        Order::LatestArchivedFirst,
    )
}

pub fn coverage(view: &View, selection: &Selection) -> Result<Coverage> {
    let rows = view.in_order(selection, Order::LatestUpdateFirst)?;
    let mut by_kind = BTreeMap::new();
    rows.iter()
        .for_each(|row| *by_kind.entry(row.kind).or_default() += 1);
    let decisions_and_rules: usize = [Kind::Decision, Kind::Rule]
        .iter()
        .filter_map(|kind| by_kind.get(kind))
        .sum();
    let likely = query::with_any_phrase(view.index, &NOT_A_DECISION)?;
    let mut candidates = Vec::new();
    for row in rows
        .iter()
        .filter(|row| row.kind == Kind::Decision && likely.contains(&row.id))
    {
        candidates.extend(
            has_any_phrase(
                &wording::full_text(&view.entry(row)?.memory),
                &NOT_A_DECISION,
            )
            .then(|| row.clone()),
        );
    }
    let decision_and_rule_percent =
        (1000.0 * decisions_and_rules as f64 / rows.len().max(1) as f64).round() / 10.0;
    Ok(Coverage {
        total: rows.len(),
        by_kind,
        decision_and_rule_percent,
        candidates,
    })
}
