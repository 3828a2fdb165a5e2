//! How well a memory is backed by the kinds of memory that point to it.

use std::collections::BTreeMap;

use super::edge_summary::EdgeSummary;
use crate::format::{Kind, Relation};
use crate::index::{Id, Row};

pub struct Trust {
    /// The weight of the memory's own kind, plus what each edge to it adds or takes away.
    pub raw: f64,
    /// The kinds that point to it, the most frequent first.
    pub supporters: Vec<(Kind, usize)>,
    /// Whether memories point to it, but none of its supporters is a finding, decision, rule or correction,
    /// or its opponents weigh at least as much.
    pub is_low: bool,
}

fn weight(kind: Kind) -> f64 {
    use Kind::*;
    match kind {
        Finding | Decision | DecisionNote | Rule | Correction => 1.0,
        Goal | Option | Insight | Commitment | Shift | Document => 0.6,
        Issue => 0.4,
        Assumption => 0.2,
        Entity | Project | Transient | Reminder | Domain => 0.0,
    }
}

impl EdgeSummary {
    /// How well a memory is backed. None for a kind that makes no claim. Edges from `except` do not count.
    pub fn trust(&self, row: &Row, window: usize, except: Option<Id>) -> Option<Trust> {
        let own = Some(weight(row.kind)).filter(|&own| own > 0.0)?;
        let mut support = 0.0;
        let mut is_solid = false;
        let mut supporters = BTreeMap::<Kind, usize>::new();
        for (edge, decay) in self
            .counted(row.id, window)
            .filter(|(edge, _)| Some(edge.from) != except)
        {
            let is_against = edge
                .rel
                .is_any(&[Relation::Contradicts, Relation::Corrects]);
            support += weight(edge.from_kind) * if is_against { -decay } else { decay };
            is_solid |= !is_against && weight(edge.from_kind) >= 1.0;
            *supporters.entry(edge.from_kind).or_default() += 1;
        }
        let mut supporters: Vec<_> = supporters.into_iter().collect();
        supporters.sort_by_key(|(kind, count)| (std::cmp::Reverse(*count), kind.name()));
        Some(Trust {
            raw: own + support,
            is_low: !supporters.is_empty() && (support <= 0.0 || !is_solid),
            supporters,
        })
    }

    /// The memories by trust, highest first, each with a score from 0 to 1 relative to the others.
    pub fn by_trust<'r>(&self, rows: &'r [Row], window: usize) -> Vec<(&'r Row, Trust, f64)> {
        let mut ranked: Vec<_> = rows
            .iter()
            .filter_map(|row| Some((row, self.trust(row, window, None)?)))
            .collect();
        ranked.sort_by(|a, b| b.1.raw.total_cmp(&a.1.raw));
        let [most, least] =
            [ranked.first(), ranked.last()].map(|end| end.map_or(0.0, |(_, trust)| trust.raw));
        let scaled = |raw: f64| {
            if most > least {
                (raw - least) / (most - least)
            } else {
                1.0
            }
        };
        ranked
            .into_iter()
            .map(|(row, trust)| (row, scaled(trust.raw), trust))
            .map(|(row, score, trust)| (row, trust, score))
            .collect()
    }
}
