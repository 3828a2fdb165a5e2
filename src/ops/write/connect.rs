//! Makes and removes edges.

use super::outcome::Outcome;
use crate::error::{Hint, Result, bail};
use crate::format::{Edge, EdgeType, Key, Memory, Relation, Value, edge};
use crate::index::graph;
use crate::ops::read;
use crate::session::Tx;
use crate::store::Operation;
use crate::text::some_of;

const VERDICTS: [&str; 3] = ["false_positive", "reconciled", "superseded"];

/// Refuses a relation that a user cannot give.
fn check_relation(rel: &EdgeType) -> Result<()> {
    match rel {
        EdgeType::Known(_) => Ok(()),
        EdgeType::LinksTo => {
            bail!("links_to edges come from links in the text"; "edit the text, or use connects_to")
        }
        EdgeType::Other(name) => {
            bail!("unknown relation {name:?}"; "use one of {}", some_of(Relation::ALL, usize::MAX))
        }
    }
}

/// Adds an edge whose `to` is any reference. One that is there already takes the new reason.
pub fn connect(tx: &mut Tx, from: &str, edge: &Edge) -> Result<Outcome> {
    let mut memory = tx.load_live(from)?;
    let to = attach(tx, &mut memory, edge)?;
    tx.did(
        Operation::Connect,
        format!("{} {} {to}", memory.slug(), edge.rel),
    );
    Ok(Outcome::of_change(memory.path.clone(), tx.save(memory)?))
}

/// Puts an edge on a memory that is about to be written, and returns the target's slug.
pub fn attach(tx: &mut Tx, memory: &mut Memory, edge: &Edge) -> Result<String> {
    check_relation(&edge.rel)?;
    let rel = edge.rel.clone();
    if let Some(verdict) = edge
        .verdict
        .as_deref()
        .filter(|verdict| !VERDICTS.contains(verdict))
    {
        bail!("unknown verdict {verdict:?}"; "use one of {}", VERDICTS.join(", "));
    }
    let target = tx.load_live(&edge.to)?;
    let to = target.slug();
    if target.path == memory.path {
        bail!("{to} cannot be linked to itself"; "name two different memories");
    } else if target.text(Key::Slug).is_none() {
        // Until its slug is written down, a move would change it and break this edge.
        tx.put(target)?;
    }
    let verdict = edge.verdict.clone().filter(|_| rel == Relation::Resolved);
    let because = edge.because.as_deref().map(str::trim).map(str::to_owned);
    let is_it =
        |item: &Value| Edge::from_value(item).is_some_and(|old| is_edge(tx, &old, &rel, &to));
    let mut items = memory.fields.get(Key::Edges).items().to_vec();
    let is_stated = memory.edges().iter().any(|old| is_edge(tx, old, &rel, &to));
    match items.iter_mut().find(|item| is_it(item)) {
        Some(Value::Map(fields)) => {
            because
                .into_iter()
                .for_each(|because| fields.set("because", because));
            verdict
                .into_iter()
                .for_each(|verdict| fields.set("verdict", verdict));
        }
        _ if is_stated && because.is_none() && verdict.is_none() => return Ok(to),
        _ => items.push(
            Edge {
                rel,
                to: to.clone(),
                because,
                verdict,
                created: Some(tx.moment().to_string()),
            }
            .to_value(),
        ),
    }
    memory.set(Key::Edges, items);
    Ok(to)
}

/// Whether an edge, which may name its target in any way, has this relation to this slug.
fn is_edge(tx: &Tx, edge: &Edge, rel: &EdgeType, slug: &str) -> bool {
    let leads_there = || {
        tx.before
            .index
            .link_target(&edge.to)
            .is_ok_and(|row| row.is_some_and(|row| row.slug == slug))
    };
    edge.rel == *rel && (edge.to == slug || leads_there())
}

/// `to` may also be the name in an edge that dangles.
pub fn disconnect(tx: &mut Tx, from: &str, rel: &EdgeType, to: &str) -> Result<Outcome> {
    let mut memory = tx.load(from)?;
    let rel = rel.clone();
    let stated = edge::stated(&memory.fields);
    let dangling = stated.iter().any(|edge| edge.rel == rel && edge.to == to);
    let to = if dangling {
        to.to_owned()
    } else {
        tx.before.resolve(to)?.slug
    };
    if !stated.iter().any(|edge| is_edge(tx, edge, &rel, &to)) {
        check_relation(&rel)?;
        bail!("{} has no {rel} edge to {to}", memory.slug();
            Hint::ListEdges { slug: memory.slug() });
    }
    edge::retain(&mut memory, |edge| !is_edge(tx, edge, &rel, &to));
    tx.did(
        Operation::Disconnect,
        format!("{} {rel} {to}", memory.slug()),
    );
    Ok(Outcome::of_change(memory.path.clone(), tx.save(memory)?))
}

pub fn disconnect_by_id(tx: &mut Tx, id: &str) -> Result<Outcome> {
    let mut ends = graph::edge_ends(tx.before.index)?;
    for row in graph::with_dangling_edges(tx.before.index)? {
        ends.extend(
            read::outgoing(tx.before, &tx.before.entry(&row)?.memory)?
                .into_iter()
                .map(|link| (link.from, link.rel, link.to)),
        );
    }
    match ends
        .iter()
        .find(|(from, rel, to)| edge::edge_id(from, rel, to) == id.trim())
    {
        Some((from, rel, to)) => disconnect(tx, from, rel, to),
        None => bail!("edge not found: {id}"; "recall a memory to see the ids of its edges"),
    }
}
