//! A part of the graph that is small enough to draw, and the text formats that draw it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::fmt::Write;

use serde_json::json;

use super::walk::traverse;
use crate::error::Result;
use crate::format::{EdgeType, Relation};
use crate::index::{Filter, IndexedEdge, Order, Row, graph};
use crate::ops::read::json::{Link, outgoing};
use crate::stores::{Selection, View};
use crate::text::one_line;

const LABEL_CHARS: usize = 40;

pub struct Diagram {
    pub nodes: Vec<Row>,
    /// Each edge as the position of its source in `nodes`, its relation and the position of its target.
    pub edges: Vec<(usize, EdgeType, usize)>,
    /// The number of nodes before the diagram was cut to its best-connected part. `edges_total` counts its
    /// edges.
    pub nodes_total: usize,
    pub edges_total: usize,
}

/// Which memories a diagram has besides those asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum FarEnds {
    LeftOut,
    /// The memories that share an edge with those asked for, even if archived or in another domain.
    Shown,
}

/// A memory, which comes first, and its neighbours.
pub fn diagram_around(
    view: &View,
    row: &Row,
    depth: usize,
    limit: usize,
    ends: FarEnds,
) -> Result<Diagram> {
    let reached = traverse(
        view,
        vec![row.clone()],
        depth,
        |_| true,
        |reached| reached.len() > limit,
    )?;
    let mut depths: HashMap<_, _> = reached
        .iter()
        .map(|found| (found.row.id, found.depth))
        .collect();
    let mut rows: Vec<_> = reached.into_iter().map(|found| found.row).collect();
    let links = graph::edges(view.index, &Filter::of_ids(depths.keys().copied()))?;
    let own: Vec<_> = links
        .iter()
        .filter(|link| [link.from, link.to].contains(&row.id))
        .cloned()
        .collect();
    add_far_ends(view, &mut rows, &own, ends)?;
    rows.iter()
        .for_each(|row| _ = depths.entry(row.id).or_insert(1));
    // Around a hub, each relation gets one place before any gets a second.
    let (mut weights, mut seen) = (HashMap::new(), HashSet::new());
    for link in own.iter().filter(|link| {
        depths.contains_key(&link.from) && depths.contains_key(&link.to) && rows.len() > limit
    }) {
        let is_first = seen.insert((link.from == row.id, &link.rel));
        let weight = if is_first {
            0
        } else {
            2 * weight(&link.rel) + usize::from(link.to == row.id)
        };
        let least = weights
            .entry(if link.from == row.id {
                link.to
            } else {
                link.from
            })
            .or_insert(weight);
        *least = weight.min(*least);
    }
    let tier = |row: &Row| 10 * depths[&row.id] + weights.get(&row.id).unwrap_or(&0);
    Ok(Diagram::of(rows, links, limit, tier))
}

/// A relation's rank when a diagram has to be cut. Relations that explain more have lower numbers, and are
/// kept first.
fn weight(rel: &EdgeType) -> usize {
    use Relation::*;
    match rel {
        EdgeType::Known(CausedBy | LedTo | Supersedes | Corrects | Contradicts | BlockedBy) => 1,
        EdgeType::Known(ConnectsTo | About | PartOf | IsExampleOf) => 3,
        EdgeType::LinksTo => 4,
        _ => 2,
    }
}

pub fn diagram_of(
    view: &View,
    selection: &Selection,
    limit: usize,
    ends: FarEnds,
) -> Result<Diagram> {
    let mut rows = view.in_order(selection, Order::NewestFirst)?;
    let links = graph::edges(view.index, &view.filter(selection)?)?;
    add_far_ends(view, &mut rows, &links, ends)?;
    Ok(Diagram::of(rows, links, limit, |_| 0))
}

fn add_far_ends(
    view: &View,
    rows: &mut Vec<Row>,
    links: &[IndexedEdge],
    ends: FarEnds,
) -> Result<()> {
    if ends == FarEnds::Shown {
        let known: HashSet<_> = rows.iter().map(|row| row.id).collect();
        let touching = links
            .iter()
            .filter(|link| known.contains(&link.from) || known.contains(&link.to));
        let far = touching
            .flat_map(|link| [link.from, link.to])
            .filter(|id| !known.contains(id));
        rows.extend(
            view.index
                .rows(&Filter::of_ids(far), Order::NewestFirst, None)?,
        );
    }
    Ok(())
}

pub fn diagram_json(view: &View, diagram: &Diagram) -> Result<serde_json::Value> {
    let mut edges = Vec::new();
    for group in diagram.edges.chunk_by(|a, b| a.0 == b.0) {
        let is_drawn = |link: &Link| {
            group
                .iter()
                .any(|(_, rel, to)| *rel == link.rel && diagram.nodes[*to].slug == link.to)
        };
        edges.extend(
            outgoing(view, &view.entry(&diagram.nodes[group[0].0])?)?
                .into_iter()
                .filter(is_drawn),
        );
    }
    let nodes: Vec<_> = diagram
        .nodes
        .iter()
        .map(|row| {
            json!({
                "slug": row.slug, "title": row.title, "kind": row.kind.name(), "domain": row.domain,
            })
        })
        .collect();
    Ok(json!({
        "nodes": nodes, "edges": edges, "nodes_total": diagram.nodes_total,
        "truncated": diagram.is_cut(),
    }))
}

impl Diagram {
    /// Builds a diagram of at most `limit` nodes. A lower `tier` comes first, and within a tier the
    /// best-connected nodes do.
    fn of(
        mut nodes: Vec<Row>,
        mut links: Vec<IndexedEdge>,
        limit: usize,
        tier: impl Fn(&Row) -> usize,
    ) -> Self {
        let mut degrees: HashMap<_, usize> = nodes.iter().map(|row| (row.id, 0)).collect();
        links.retain(|link| degrees.contains_key(&link.from) && degrees.contains_key(&link.to));
        links
            .iter()
            .flat_map(|link| [link.from, link.to])
            .for_each(|id| *degrees.entry(id).or_default() += 1);
        nodes.sort_by_key(|row| (tier(row), Reverse(degrees[&row.id])));
        let (nodes_total, edges_total) = (nodes.len(), links.len());
        if limit < nodes_total {
            keep_connected(&mut nodes, &links, limit, tier);
        }
        let positions: HashMap<_, _> = nodes
            .iter()
            .enumerate()
            .map(|(at, row)| (row.id, at))
            .collect();
        let mut edges: Vec<_> = links
            .into_iter()
            .filter_map(|link| {
                Some((
                    *positions.get(&link.from)?,
                    link.rel,
                    *positions.get(&link.to)?,
                ))
            })
            .collect();
        edges.sort_by_cached_key(|(from, rel, to)| (*from, rel.to_string(), *to));
        Self {
            nodes,
            edges,
            nodes_total,
            edges_total,
        }
    }

    /// If there are more edges than nodes, drops each plain link whose ends are already connected some other
    /// way. Returns how many were dropped.
    pub fn thin_out_links(&mut self) -> usize {
        let (before, mut groups) = (self.edges.len(), Vec::from_iter(0..self.nodes.len()));
        if before > self.nodes.len() {
            self.edges
                .sort_by_key(|(_, rel, _)| *rel == EdgeType::LinksTo);
            self.edges.retain(|(from, rel, to)| {
                let (a, b) = (groups[*from], groups[*to]);
                groups
                    .iter_mut()
                    .filter(|group| **group == a)
                    .for_each(|group| *group = b);
                a != b || *rel != EdgeType::LinksTo
            });
        }
        before - self.edges.len()
    }

    pub fn is_cut(&self) -> bool {
        self.nodes.len() < self.nodes_total
    }

    pub fn dot(&self) -> String {
        // Graphviz reads entities and backslash codes inside a label.
        let quoted = |text: &str| {
            format!(
                "\"{}\"",
                text.replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('&', "&amp;")
            )
        };
        let mut text =
            String::from("digraph memories {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
        for (at, row) in self.nodes.iter().enumerate() {
            let _ = writeln!(
                text,
                "  n{at} [label={}, tooltip={}];",
                quoted(&label(&row.title)),
                quoted(&one_line(&format!("{} ({})", row.slug, row.kind)))
            );
        }
        for (from, rel, to) in &self.edges {
            let _ = writeln!(
                text,
                "  n{from} -> n{to} [label={}];",
                quoted(&label(rel.name()))
            );
        }
        text + "}\n"
    }

    /// What to say of a diagram that is cut.
    pub fn caption(&self) -> Option<String> {
        self.is_cut().then(|| {
            format!(
                "Showing the best-connected {} of {} memories.",
                self.nodes.len(),
                self.nodes_total
            )
        })
    }

    pub fn mermaid(&self) -> String {
        // Mermaid reads `#code;` as a character, which keeps any text from being taken for syntax
        // or HTML.
        let escaped = |text: &str| -> String {
            label(text)
                .chars()
                .map(|c| match c {
                    '"' => "#quot;".into(),
                    '#' | '<' | '>' | '&' | '`' | '%' | '\\' | '$' => format!("#{};", c as u32),
                    _ => c.to_string(),
                })
                .collect()
        };
        let mut text = String::from("flowchart TD\n");
        for (at, row) in self.nodes.iter().enumerate() {
            let _ = writeln!(text, "  n{at}[\"{}\"]", escaped(&row.title));
        }
        for (from, rel, to) in &self.edges {
            let _ = writeln!(text, "  n{from} -- \"{}\" --> n{to}", escaped(rel.name()));
        }
        text
    }
}

/// Cuts the nodes to `limit`. It takes the first, and then within each tier always the node with the most
/// edges to those already taken, so that the result stays connected.
fn keep_connected(
    nodes: &mut Vec<Row>,
    links: &[IndexedEdge],
    limit: usize,
    tier: impl Fn(&Row) -> usize,
) {
    let positions: HashMap<_, _> = nodes
        .iter()
        .enumerate()
        .map(|(at, row)| (row.id, at))
        .collect();
    let mut neighbours = vec![Vec::new(); nodes.len()];
    for [from, to] in links
        .iter()
        .map(|link| [positions[&link.from], positions[&link.to]])
    {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let mut pulls = vec![0usize; nodes.len()];
    let mut is_taken = vec![false; nodes.len()];
    let mut taken = Vec::new();
    let mut queue: BinaryHeap<_> = nodes
        .iter()
        .enumerate()
        .map(|(at, row)| (Reverse(tier(row)), 0, Reverse(at)))
        .collect();
    while taken.len() < limit
        && let Some((_, _, Reverse(at))) = queue.pop()
    {
        if !std::mem::replace(&mut is_taken[at], true) {
            taken.push(nodes[at].clone());
            for &other in &neighbours[at] {
                pulls[other] += 1;
                queue.push((Reverse(tier(&nodes[other])), pulls[other], Reverse(other)));
            }
        }
    }
    *nodes = taken;
}

fn label(text: &str) -> String {
    match one_line(text) {
        line if line.chars().count() > LABEL_CHARS => line
            .chars()
            .take(LABEL_CHARS - 3)
            .chain("...".chars())
            .collect(),
        line if line.is_empty() => "untitled".into(),
        line => line,
    }
}
