//! Walks along edges, in either direction.

use std::collections::HashMap;

use crate::error::Result;
use crate::format::EdgeType;
use crate::index::{Filter, Id, Order, Row, graph};
use crate::stores::{Selection, View};

/// A memory that a walk came to.
#[derive(Debug, Clone)]
pub struct Reached {
    pub row: Row,
    pub depth: usize,
    /// The edge that led here. None for where the walk began.
    pub via: Option<Via>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Via {
    pub from: String,
    pub rel: EdgeType,
    pub to: String,
    /// The position of the memory that the walk came from.
    #[serde(skip)]
    pub previous: usize,
}

/// The live memories within `depth` edges of `starts`, nearest first and `starts` included. The walk goes
/// only through memories that pass `admits`, and stops at the first depth at which `enough` is true.
pub fn traverse(
    view: &View,
    starts: Vec<Row>,
    depth: usize,
    admits: impl Fn(&Row) -> bool,
    enough: impl Fn(&[Reached]) -> bool,
) -> Result<Vec<Reached>> {
    let mut reached: Vec<_> = starts
        .into_iter()
        .map(|row| Reached {
            row,
            depth: 0,
            via: None,
        })
        .collect();
    let mut positions: HashMap<Id, usize> = reached
        .iter()
        .enumerate()
        .map(|(at, found)| (found.row.id, at))
        .collect();
    let mut frontier = 0;
    for depth in 1..=depth {
        if frontier == reached.len() || enough(&reached) {
            break;
        }
        let mut steps = HashMap::new();
        for edge in graph::edges(
            view.index,
            &Filter::of_ids(reached[frontier..].iter().map(|found| found.row.id)),
        )? {
            let (near, far) = if positions.contains_key(&edge.from) {
                (edge.from, edge.to)
            } else {
                (edge.to, edge.from)
            };
            if !positions.contains_key(&far) {
                steps.entry(far).or_insert((positions[&near], edge));
            }
        }
        frontier = reached.len();
        let rows = view.index.rows(
            &Filter::of_ids(steps.keys().copied()),
            Order::OldestFirst,
            None,
        )?;
        for row in rows.into_iter().filter(|row| !row.archived && admits(row)) {
            let (previous, edge) = &steps[&row.id];
            let (near, far) = (reached[*previous].row.slug.clone(), row.slug.clone());
            let (from, to) = if edge.to == row.id {
                (near, far)
            } else {
                (far, near)
            };
            positions.insert(row.id, reached.len());
            reached.push(Reached {
                row,
                depth,
                via: Some(Via {
                    from,
                    rel: edge.rel.clone(),
                    to,
                    previous: *previous,
                }),
            });
        }
    }
    Ok(reached)
}

pub fn neighbours(view: &View, reference: &str, depth: usize) -> Result<Vec<Reached>> {
    Ok(traverse(
        view,
        vec![view.resolve(reference)?],
        depth,
        |_| true,
        |_| false,
    )?
    .split_off(1))
}

/// A memory and those within `depth` edges of it, without leaving its domain.
pub fn neighbourhood(view: &View, anchor: &Row, depth: usize) -> Result<Selection> {
    let reached = traverse(
        view,
        vec![anchor.clone()],
        depth,
        |row| row.domain == anchor.domain,
        |_| false,
    )?;
    Ok(Selection {
        among: Some(reached.iter().map(|found| found.row.id).collect()),
        ..Default::default()
    })
}

/// A shortest chain from one memory to another, both included. Empty if there is none.
pub fn path_between(view: &View, from: &str, to: &str) -> Result<Vec<Reached>> {
    let goal = view.resolve(to)?.id;
    let position = |reached: &[Reached]| reached.iter().rposition(|found| found.row.id == goal);
    let reached = traverse(
        view,
        vec![view.resolve(from)?],
        usize::MAX,
        |_| true,
        |reached| position(reached).is_some(),
    )?;
    let steps = std::iter::successors(position(&reached), |&at| {
        Some(reached[at].via.as_ref()?.previous)
    });
    let mut chain: Vec<_> = steps.map(|at| reached[at].clone()).collect();
    chain.reverse();
    Ok(chain)
}
