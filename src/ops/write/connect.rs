//! Makes and removes edges.

use super::outcome::Outcome;
use crate::error::{ErrorKind, Hint, Result, bail};
use crate::format::slug;
use crate::format::{Edge, EdgeType, Key, Memory, Relation, Value, edge};
use crate::index::graph;
use crate::ops::read;
use crate::store::Operation;
use crate::stores::{Tx, privacy};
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

/// Adds an edge, whose `to` may be any reference. If the edge exists already, it takes the new reason.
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
    let (to, target) = edge_target(tx, &edge.to)?;
    if target
        .as_ref()
        .is_some_and(|target| target.path == memory.path)
    {
        bail!("{to} cannot be linked to itself"; "name two different memories");
    } else if let Some(mut target) = target {
        // Two memories that supersede each other would both be hidden from agents, so the new edge replaces
        // the opposite one.
        if rel == Relation::Supersedes {
            edge::retain(&mut target, |old| !is_edge(tx, old, &rel, &memory.slug()));
        }
        // The target is also written if its file states no slug, since a move would then change the slug
        // and break this edge.
        if target.is_changed() || slug::stated(&target.fields).is_none() {
            tx.put(target)?;
        }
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

/// Returns the name that an edge has to use for a live memory, and the memory itself if it is in the same
/// store. Only a private memory may point into another store.
pub fn edge_target(tx: &Tx, reference: &str) -> Result<(String, Option<Memory>)> {
    let row = match tx.load_live(reference) {
        Err(error) if error.kind == ErrorKind::Elsewhere => tx.before.find(reference)?,
        target => return target.map(|target| (target.slug(), Some(target))),
    };
    if !tx.before.store.is_own() {
        return Err(privacy::refusal(&row.name(), tx.before.name));
    } else if row.archived {
        bail!("{} is archived", row.name(); Hint::Restore { slug: row.name() });
    }
    // A store's name may differ on another machine, so it is written only where it has to be.
    let is_unique = tx
        .before
        .link_target(&row.slug)?
        .is_some_and(|found| found.id == row.id);
    Ok((if is_unique { row.slug } else { row.name() }, None))
}

/// Whether an edge, which may name its target in any way, has this relation to this slug.
fn is_edge(tx: &Tx, edge: &Edge, rel: &EdgeType, slug: &str) -> bool {
    let leads_there = || {
        let [target, meant] =
            [&edge.to[..], slug].map(|name| tx.before.link_target(name).ok().flatten());
        target
            .zip(meant)
            .is_some_and(|(target, meant)| (target.store, target.slug) == (meant.store, meant.slug))
    };
    edge.rel == *rel && (edge.to == slug || leads_there())
}

/// Removes an edge. `to` is a reference to its target, or the name written in a dangling edge.
pub fn disconnect(tx: &mut Tx, from: &str, rel: &EdgeType, to: &str) -> Result<Outcome> {
    let mut memory = tx.load(from)?;
    let rel = rel.clone();
    let stated = edge::stated(&memory.fields);
    let dangling = stated.iter().any(|edge| edge.rel == rel && edge.to == to);
    let to = if dangling {
        to.to_owned()
    } else {
        let row = tx.before.find(to)?;
        if row.store == *tx.before.name {
            row.slug
        } else {
            row.name()
        }
    };
    if !stated.iter().any(|edge| is_edge(tx, edge, &rel, &to)) {
        check_relation(&rel)?;
        if edge::listed(&memory)
            .iter()
            .any(|edge| is_edge(tx, edge, &rel, &to))
        {
            bail!("that edge is a line in the text of {}", memory.slug(); "remove the line with `memrepo edit {}`", memory.slug());
        }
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
    let view = tx.everywhere;
    let mut ends = graph::edge_ends(view.index)?;
    ends.retain(|(_, from, rel, to)| edge::edge_id(from, rel, to) == id.trim());
    for row in graph::with_dangling_edges(view.index)? {
        let links = read::outgoing(view, &view.entry(&row)?)?
            .into_iter()
            .filter(|link| link.id == id.trim());
        ends.extend(links.map(|link| (row.id, link.from, link.rel, link.to)));
    }
    let Some((source, _, rel, to)) = ends.first() else {
        bail!("edge not found: {id}"; "recall a memory to see the ids of its edges");
    };
    let source = view.index.row(*source)?;
    tx.require_store(&source.store)?;
    disconnect(tx, &source.path, rel, to)
}
