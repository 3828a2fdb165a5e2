//! What the edges around memories say about them: their state and their importance.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::error::Result;
use crate::format::{DAY, Kind, Relation};
use crate::index::{Filter, Id, IndexedEdge, Row, graph};
use crate::stores::View;
use crate::text::has_phrase;

pub const RESOLUTIONS: [Relation; 3] = [
    Relation::Resolved,
    Relation::ResolvedBy,
    Relation::Supersedes,
];
/// The days for which an edge counts after its source was last changed.
pub const USUAL_WINDOW: usize = 90;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Lifecycle {
    Contested,
    Superseded,
    Resolved,
}

/// The edges of some memories.
pub struct EdgeSummary {
    edges: Vec<IndexedEdge>,
    /// Each end of each edge, with the edge's place in `edges`, sorted.
    ends: Vec<(Id, usize)>,
    /// The memories that have a `contradicts` edge, which few do.
    contradicting: FxHashSet<Id>,
    now: i64,
}

pub fn edge_summary(view: &View, filter: &Filter) -> Result<EdgeSummary> {
    let edges = graph::edges(view.index, filter)?;
    let mut ends: Vec<_> = edges
        .iter()
        .enumerate()
        .flat_map(|(at, edge)| [(edge.from, at), (edge.to, at)])
        .collect();
    ends.sort_unstable();
    let contradictions = edges
        .iter()
        .filter(|edge| edge.rel == Relation::Contradicts);
    Ok(EdgeSummary {
        contradicting: contradictions
            .flat_map(|edge| [edge.from, edge.to])
            .collect(),
        edges,
        ends,
        now: view.now.timestamp(),
    })
}

pub fn edge_summary_of<'r>(
    view: &View,
    rows: impl IntoIterator<Item = &'r Row>,
) -> Result<EdgeSummary> {
    edge_summary(view, &Filter::of_ids(rows.into_iter().map(|row| row.id)))
}

impl EdgeSummary {
    fn edges_of(&self, id: Id) -> impl Iterator<Item = &IndexedEdge> {
        let from_first = &self.ends[self.ends.partition_point(|(end, _)| *end < id)..];
        from_first
            .iter()
            .take_while(move |(end, _)| *end == id)
            .map(|(_, at)| &self.edges[*at])
    }

    /// The number of a memory's edges, including those to and from archived memories.
    pub fn edge_count(&self, id: Id) -> usize {
        self.edges_of(id).count()
    }

    /// The edges between this memory and other live ones.
    pub fn live_edges(&self, id: Id) -> impl Iterator<Item = &IndexedEdge> {
        self.edges_of(id).filter(|edge| edge.live)
    }

    /// The edges that point to a memory. `supersedes` is left out, since it is no sign of
    /// importance.
    pub fn incoming(&self, id: Id) -> impl Iterator<Item = &IndexedEdge> {
        self.live_edges(id)
            .filter(move |edge| edge.to == id && edge.rel != Relation::Supersedes)
    }

    pub fn peers(&self, id: Id, relations: &[Relation]) -> impl Iterator<Item = Id> {
        let edges = self
            .live_edges(id)
            .filter(|edge| edge.rel.is_any(relations));
        edges.map(move |edge| if edge.from == id { edge.to } else { edge.from })
    }

    /// A memory that contradicts this one, with no resolution between the two.
    pub fn contested_by(&self, id: Id) -> Option<Id> {
        self.contradicting.get(&id)?;
        self.peers(id, &[Relation::Contradicts])
            .find(|&peer| self.peers(id, &RESOLUTIONS).all(|other| other != peer))
    }

    /// The two ends of each `contradicts` edge between live memories that nothing resolves.
    pub fn open_contradictions(&self) -> Vec<(Id, Id)> {
        let is_open = |edge: &&IndexedEdge| {
            edge.rel == Relation::Contradicts
                && self
                    .peers(edge.from, &[Relation::Contradicts])
                    .any(|peer| peer == edge.to)
                && self
                    .peers(edge.from, &RESOLUTIONS)
                    .all(|peer| peer != edge.to)
        };
        self.edges
            .iter()
            .filter(is_open)
            .map(|edge| (edge.from, edge.to))
            .collect()
    }

    pub fn lifecycle(&self, row: &Row) -> Option<Lifecycle> {
        let resolves = |edge: &IndexedEdge| match edge.to == row.id {
            true => edge.rel == Relation::Resolved,
            false => edge.rel.is_any(&RESOLUTIONS),
        };
        let first_word = row
            .title
            .split_whitespace()
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let is_resolved = (row.kind == Kind::Issue && self.live_edges(row.id).any(resolves))
            || self
                .peers(row.id, &[Relation::Contradicts])
                .next()
                .is_some()
            || has_phrase(&first_word, "resolved");
        match () {
            _ if self.contested_by(row.id).is_some() => Some(Lifecycle::Contested),
            _ if row.superseded => Some(Lifecycle::Superseded),
            _ => is_resolved.then_some(Lifecycle::Resolved),
        }
    }

    /// The incoming edges whose source changed within the window, each with a weight that fades
    /// with age.
    pub fn counted(&self, id: Id, window: usize) -> impl Iterator<Item = (&IndexedEdge, f64)> {
        let aged = self.incoming(id).map(|edge| {
            (
                edge,
                (self.now - edge.from_updated).max(0) as f64 / DAY as f64,
            )
        });
        aged.filter(move |(_, days)| *days <= window as f64)
            .map(|(edge, days)| (edge, 1.0 / (1.0 + days)))
    }

    /// The memories that others have pointed to of late, the most important first.
    pub fn most_important(&self, rows: &[Row], window: usize) -> Vec<(Row, f64)> {
        // Most memories have no such edge, and one pass over the edges spares looking each of them up.
        let oldest = self
            .now
            .saturating_sub(DAY.saturating_mul(window.try_into().unwrap_or(i64::MAX)));
        let targets: FxHashSet<_> = self
            .edges
            .iter()
            .filter(|edge| edge.from_updated >= oldest)
            .map(|edge| edge.to)
            .collect();
        let scored = rows
            .iter()
            .filter(|row| targets.contains(&row.id))
            .map(|row| {
                (
                    row,
                    self.counted(row.id, window)
                        .map(|(_, weight)| weight)
                        .sum::<f64>(),
                )
            });
        let mut scored: Vec<_> = scored
            .filter(|(_, score)| *score > 0.0)
            .map(|(row, score)| (row.clone(), score))
            .collect();
        scored.sort_by(|a, b| {
            a.0.superseded
                .cmp(&b.0.superseded)
                .then(b.1.total_cmp(&a.1))
        });
        scored
    }
}
