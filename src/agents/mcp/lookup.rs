//! The tools that find particular memories.

use serde_json::{Value as Json, json};

use super::args::{self, Scope, arguments, given, live, number, parse};
use super::sessions;
use super::shapes::{self, Lister, checked_node, node, with_optional};
use crate::error::{Result, bail};
use crate::index::{Entry, Order};
use crate::ops::read::{self, Capped, Link, Query};
use crate::ops::sessions as past;
use crate::stores::{Selection, View};

arguments!(Recall { id: String });

pub fn recall(view: &View, json: &Json) -> Result<Json> {
    let Recall { id } = parse(json)?;
    if past::is_reference(view.settings(), &id) {
        return sessions::recall(view, &id);
    }
    let entry = live(view, &id)?;
    read::stamp_reads(view, [&entry]);
    let (outgoing, mut incoming) = (
        read::outgoing(view, &entry)?,
        read::incoming(view, &entry.row)?,
    );
    incoming.retain(|link| {
        link.peer
            .as_ref()
            .is_some_and(|peer| peer.id != entry.row.id)
    });
    let edges = outgoing
        .iter()
        .map(|link| shapes::edge(&entry.row, link))
        .chain(
            incoming
                .iter()
                .map(|link| shapes::incoming_edge(&entry.row, link)),
        );
    Ok(json!({ "node": checked_node(view, &entry), "edges": edges.collect::<Json>() }))
}

/// The edges with both ends among these memories.
fn edges_among(view: &View, entries: &[&Entry]) -> Result<Vec<Json>> {
    let mut edges = Vec::new();
    for entry in entries {
        let is_among = |link: &&Link| {
            entries.iter().any(|other| {
                link.peer
                    .as_ref()
                    .is_some_and(|peer| peer.name() == other.row.name())
            })
        };
        edges.extend(
            read::outgoing(view, entry)?
                .iter()
                .filter(is_among)
                .map(|link| shapes::edge(&entry.row, link)),
        );
    }
    Ok(edges)
}

arguments!(Search {
    query: String,
    domain: String,
    limit: i64,
    exact: bool,
    memory_id: String,
    node_kind: String,
    digest: bool,
    from: String
});

pub fn search(view: &View, json: &Json) -> Result<Json> {
    let call: Search = parse(json)?;
    let limit = number(call.limit, 10, 500);
    let view = &match given(&call.from) {
        from if past::is_meant(view.settings(), from) => {
            return sessions::search(view, &call.query, call.exact, limit);
        }
        Some(store) => view.require_open(store).map(|()| *view.of(store))?,
        None => {
            if past::has_match(view.lead(), &call.query) {
                view.notice(r#"past sessions match too; from: "sessions" searches them"#.into());
            }
            *view
        }
    };
    let selection = Scope {
        domain: &call.domain,
        memory_id: &call.memory_id,
        node_kind: &call.node_kind,
        ..Scope::default()
    }
    .selection(view)?;
    let mut snippets = Vec::new();
    let found: Vec<_> = match (given(&call.query), given(&call.node_kind)) {
        (None, None) => bail!("query is required"; "or give node_kind to list memories of a kind"),
        (None, _) => view
            .in_order(&selection, Order::LatestUpdateFirst)?
            .iter()
            .take(limit + 1)
            .map(|row| view.entry(row))
            .collect::<Result<_>>()?,
        _ => read::search(
            view,
            &Query {
                text: call.query.clone(),
                selection,
                limit: limit + 1,
                exact: call.exact,
                lexical: false,
            },
        )?
        .into_iter()
        .map(|hit| {
            snippets.push(hit.snippet);
            hit.entry
        })
        .collect(),
    };
    let Capped { items, truncated } = Capped::new(&found, limit);
    read::stamp_reads(view, items.iter().copied());
    let edges = edges_among(view, &items)?;
    let rows: Vec<_> = items.iter().map(|entry| entry.row.clone()).collect();
    let brief_edges: Json = edges
        .iter()
        .map(|edge| {
            json!({
                "from_memory": edge["from_memory"], "to_memory": edge["to_memory"],
                "relationship": edge["relationship"],
            })
        })
        .collect();
    let answer = match (
        call.exact,
        Lister {
            view,
            digest: call.digest,
        },
    ) {
        (true, _) => {
            json!({
                "nodes": items.into_iter().map(|entry| checked_node(view, entry)).collect::<Json>(),
                "edges": edges,
            })
        }
        (_, lister) if call.digest => with_optional(
            json!({ "lines": lister.with_snippets(&rows, &snippets)? }),
            json!({ "edges": brief_edges }),
        ),
        (_, lister) => {
            json!({ "nodes": lister.with_snippets(&rows, &snippets)?, "edges": brief_edges })
        }
    };
    Ok(with_optional(answer, json!({ "truncated": truncated })))
}

arguments!(About {
    id: String,
    limit: i64
});

pub fn suggest_connections(view: &View, json: &Json) -> Result<Json> {
    let About { id, limit } = parse(json)?;
    read::suggestions(view, &live(view, &id)?, number(limit, 5, 500), false)
        .map(shapes::suggestions)
}

pub fn revisions(view: &View, json: &Json) -> Result<Json> {
    let About { id, limit } = parse(json)?;
    let limit = number(limit, 20, 500);
    let Capped {
        mut items,
        truncated,
    } = Capped::new(
        read::log(view, &read::LogQuery::of(given(&id), limit + 1))
            .map_err(|error| args::not_found(error, &id))?,
        limit,
    );
    // Each commit's list of changes is capped, since that of an import would not fit in an answer.
    items
        .iter_mut()
        .for_each(|entry| entry.changes.truncate(20));
    Ok(json!({ "revisions": items, "results_truncated": truncated }))
}

arguments!(WhyConnected {
    from_id: String,
    from_label: String,
    to_id: String,
    to_label: String,
    domain: String
});

pub fn why_connected(view: &View, json: &Json) -> Result<Json> {
    let call: WhyConnected = parse(json)?;
    let end = |side: &str, id: &str, label: &str| match (given(id), given(label)) {
        (Some(id), None) => live(view, id),
        (None, Some(label)) => {
            let query = Query {
                text: label.into(),
                selection: Selection::of(&[], given(&call.domain)),
                limit: 500,
                exact: true,
                lexical: true,
            };
            let hits = read::search(view, &query)?
                .into_iter()
                .map(|hit| hit.entry)
                .rev();
            match hits.max_by_key(|entry| {
                (
                    entry
                        .row
                        .title
                        .to_lowercase()
                        .contains(&label.to_lowercase()),
                    entry.row.updated,
                )
            }) {
                Some(entry) => Ok(entry),
                None => {
                    bail!("no memory matches {side}_label {label:?}";
                        "search for it, and give its id")
                }
            }
        }
        _ => bail!("exactly one of {side}_id and {side}_label is required"),
    };
    let from = end("from", &call.from_id, &call.from_label)?;
    let to = end("to", &call.to_id, &call.to_label)?;
    let mut edges = edges_among(view, &[&from, &to])?;
    edges.retain(|edge| edge["from_memory"] != edge["to_memory"]);
    Ok(json!({ "from": node(&from), "to": node(&to), "edges": edges }))
}

arguments!(Visualise {
    memory_id: String,
    domain: String,
    limit: i64
});

pub fn visualise(view: &View, json: &Json) -> Result<Json> {
    let call: Visualise = parse(json)?;
    let diagram = match (given(&call.memory_id), given(&call.domain)) {
        (Some(id), _) => {
            read::diagram_around(view, &live(view, id)?.row, 1, 100, read::FarEnds::LeftOut)?
        }
        (None, Some(domain)) => read::diagram_of(
            view,
            &Selection::of(&[], Some(domain)),
            number(call.limit, 40, 100),
            read::FarEnds::LeftOut,
        )?,
        (None, None) => bail!("memory_id or domain is required"),
    };
    if diagram.nodes.is_empty() {
        return Ok(json!({ "error": format!("the domain {} has no live memory", call.domain) }));
    }
    let slug = |at: &usize| diagram.nodes[*at].name();
    let answer = json!({
        "mermaid": diagram.mermaid(), "node_count": diagram.nodes.len(),
        "edge_count": diagram.edges.len(),
        "nodes": diagram.nodes.iter().map(|row| json!({ "id": row.name(), "label": row.title })).collect::<Json>(),
        "edges": diagram.edges.iter().map(|(from, rel, to)| json!({ "from": slug(from), "to": slug(to), "relationship": rel })).collect::<Json>(),
    });
    let [nodes, edges] = [diagram.nodes_total, diagram.edges_total]
        .map(|total| given(&call.memory_id).is_none().then_some(total));
    Ok(with_optional(
        answer,
        json!({ "nodes_total": nodes, "edges_total": edges, "truncated": diagram.is_cut() }),
    ))
}
