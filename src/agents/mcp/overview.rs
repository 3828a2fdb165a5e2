//! The tools that give an overview.

use serde_json::{Value as Json, json};

use super::args::{Scope, arguments, given, number, parse, required};
use super::sessions;
use super::shapes::{self, Lister, kind_name, node, with_optional};
use crate::error::{Result, bail};
use crate::format::{self, Moment};
use crate::index::{Order, Row};
use crate::ops::read::{self, Capped, RECENT, USUAL_WINDOW, extended};
use crate::ops::sessions::Listing;
use crate::ops::upkeep;
use crate::ops::write::batch;
use crate::stores::{Selection, View};

const SUMMARY_HINT: &str = "Sum this up for yourself in prose of up to 300 words: where things stand, what was \
    decided and what is open.";
const VERSION: &str = env!("CARGO_PKG_VERSION");

arguments!(Orient {
    domain: String,
    domains: Option<Vec<String>>,
    topic: String,
    digest: bool,
    limit: i64,
});

pub fn orient(view: &View, json: &Json) -> Result<Json> {
    let call: Orient = parse(json)?;
    let lister = Lister {
        view,
        digest: call.digest,
    };
    let one = |domain: &str| {
        let (answer, memories) = orientation(&lister, domain, given(&call.topic))?;
        Ok(match (memories, given(&call.topic)) {
            (0, None) => json!(format!(
                "Nothing is filed in the domain {domain} yet. The tool `domains` lists \
                    those that have memories."
            )),
            _ => extended(
                json!({
                    "summary_hint": SUMMARY_HINT, "server_version": VERSION,
                    "live_nodes": memories,
                }),
                answer,
            ),
        })
    };
    match (given(&call.domain), call.domains.as_deref()) {
        (None, None) => snapshot(view, number(call.limit, RECENT, 500)),
        (Some(domain), None) => one(domain),
        (None, Some([domain])) => one(domain),
        (None, Some(domains)) if (2..=5).contains(&domains.len()) => {
            let each = domains.iter().map(|domain| {
                orientation(&lister, domain, given(&call.topic))
                    .map(|(answer, memories)| extended(answer, json!({ "total_nodes": memories })))
            });
            Ok(json!({
                "summary_hint": SUMMARY_HINT,
                "orientations": each.collect::<Result<Json>>()?, "server_version": VERSION,
            }))
        }
        (None, Some(_)) => bail!("domains takes 1 to 5 names"),
        (Some(_), Some(_)) => bail!("give domain or domains, not both"),
    }
}

/// The `orient` answer for one domain, and the number of live memories in that domain.
fn orientation(lister: &Lister, domain: &str, topic: Option<&str>) -> Result<(Json, usize)> {
    let found = read::orient(lister.view, domain, topic)?;
    let mut answer = json!({
        "domain": found.domain, "archived_nodes": found.archived,
        "stale_count": found.stale_count.min(1000),
        "declared_spine": lister.list(&found.timeline.items)?,
        "recent": lister.list(&found.recent.items)?,
        "rules_results_truncated": found.rules.truncated,
        "declared_spine_results_truncated": found.timeline.truncated,
        "recent_results_truncated": found.recent.truncated,
        "significant_results_truncated": found.relevant.is_none() && found.significant.truncated,
        "relevant_results_truncated": found.relevant.as_ref().is_some_and(|relevant| relevant.truncated),
    });
    match &found.relevant {
        Some(relevant) => answer["relevant"] = lister.list(&relevant.items)?,
        None => answer["significant"] = lister.scored(&found.significant.items, &found.summary)?,
    }
    Ok((
        with_optional(answer, json!({ "rules": lister.list(&found.rules.items)? })),
        found.memories,
    ))
}

fn snapshot(view: &View, each: usize) -> Result<Json> {
    let groups = read::recent_by_domain(view, each)?;
    let summary =
        read::edge_summary_of(view, groups.items.iter().flat_map(|(_, rows)| &rows.items))?;
    let brief = |row: &Row| {
        with_optional(
            json!({
                "id": row.name(), "label": row.title,
                "updated_at": Moment::from_unix(row.updated),
            }),
            json!({ "lifecycle_state": summary.lifecycle(row) }),
        )
    };
    let domains = groups.items.iter().map(|(domain, rows)| {
        json!({
            "domain": domain, "recent": rows.items.iter().map(brief).collect::<Json>(),
            "recent_results_truncated": rows.truncated,
        })
    });
    Ok(json!({
        "mode": "cross_domain_snapshot", "domains": domains.collect::<Json>(),
        "results_truncated": groups.truncated,
    }))
}

arguments!(History {
    order: String,
    domain: String,
    memory_id: String,
    depth: i64,
    #[serde(deserialize_with = "batch::words")]
    tags: Option<Vec<String>>,
    node_kind: String,
    limit: i64,
    digest: bool,
    important_only: bool,
    from: String,
    to: String,
    group_by_domain: bool,
    file: String,
});

pub fn history(view: &View, json: &Json) -> Result<Json> {
    let call: History = parse(json)?;
    let lister = Lister {
        view,
        digest: call.digest,
    };
    let scope = Scope {
        domain: &call.domain,
        memory_id: &call.memory_id,
        depth: call.depth,
        node_kind: &call.node_kind,
        tags: call.tags.as_ref(),
    };
    let [since, until] =
        [&call.from, &call.to].map(|date| given(date).map(Moment::parse).transpose());
    let selection = Selection {
        since: since?,
        until: until?,
        ..scope.selection(view)?
    };
    let listing = Listing {
        since: selection.since,
        until: selection.until,
        file: given(&call.file),
        is_everywhere: false,
        limit: Some(number(call.limit, 20, 500)),
    };
    if listing.file.is_some() {
        return sessions::history(view, listing);
    }
    let is_dated = call.important_only || selection.since.is_some() || selection.until.is_some();
    let is_narrowed = selection.domain.is_some()
        || !selection.tags.is_empty()
        || given(&call.memory_id).is_some();
    let (order, usual) = match given(&call.order).unwrap_or("effective") {
        "effective" if call.group_by_domain => bail!("group_by_domain needs order: modified"),
        "effective" => (Order::AsItHappened, 20),
        "modified" if is_dated => bail!("important_only, from and to need order: effective"),
        "modified" if call.group_by_domain && given(&call.node_kind).is_some() => {
            bail!("group_by_domain does not go with node_kind")
        }
        "modified" if call.group_by_domain && !is_narrowed => {
            let groups = read::recent_by_domain(view, number(call.limit, 10, 500))?;
            let truncated = groups.truncated || groups.items.iter().any(|(_, rows)| rows.truncated);
            let each = groups.items.iter().map(|(domain, rows)| {
                Ok(json!({ "domain": domain, lister.key(): lister.list(&rows.items)? }))
            });
            return Ok(json!({
                "groups": each.collect::<Result<Json>>()?, "results_truncated": truncated,
            }));
        }
        "modified" => (Order::LatestUpdateFirst, 10),
        other => bail!("unknown order {other:?}"; "use effective or modified"),
    };
    let rows = view
        .in_order(&selection, order)?
        .into_iter()
        .filter(|row| !call.important_only || row.occurred.is_some());
    let Capped { items, truncated } = Capped::new(rows, number(call.limit, usual, 500));
    let sessions = listing
        .since
        .or(listing.until)
        .map(|_| sessions::history(view, listing))
        .transpose()?;
    Ok(extended(
        json!({ lister.key(): lister.list(&items)?, "results_truncated": truncated }),
        json!(sessions),
    ))
}

arguments!(Significance {
    domain: String,
    memory_id: String,
    depth: i64,
    mode: String,
    limit: i64,
    declared_limit: i64,
    recency_window: i64,
    #[serde(deserialize_with = "batch::words")]
    tags: Option<Vec<String>>,
    node_kind: String,
    digest: bool,
});

pub fn significance(view: &View, json: &Json) -> Result<Json> {
    let call: Significance = parse(json)?;
    required(
        &format!("{}{}", call.domain, call.memory_id),
        "domain or memory_id",
    )?;
    let is_anchored = given(&call.memory_id).is_some();
    let tags = call.tags.as_ref().filter(|_| !is_anchored);
    let selection = Scope {
        domain: &call.domain,
        memory_id: &call.memory_id,
        depth: call.depth,
        node_kind: &call.node_kind,
        tags,
    }
    .selection(view)?;
    let [limit, declared_limit] = [
        number(call.limit, 10, 500),
        number(call.declared_limit, 100, 500),
    ]
    .map(|limit| if is_anchored { usize::MAX } else { limit });
    let lister = Lister {
        view,
        digest: call.digest,
    };
    let window = number(call.recency_window, USUAL_WINDOW, usize::MAX);
    let rows = view.in_order(&selection, Order::AsItHappened)?;
    let summary = read::edge_summary_of(view, &rows)?;
    let call_id = format!(
        "call-{}",
        &format::digest(format!("{json} {}", view.now))[..8]
    );
    if call.mode == "trust" {
        let ranked = summary.by_trust(&rows, window).into_iter().take(limit);
        let ranked = ranked.map(|(row, trust, score)| {
            let basis = shapes::basis(row, &trust);
            let more = json!({
                "node_kind": kind_name(row.kind), "trust_score": score, "trust_basis": basis,
            });
            lister.one(row, &summary, more, &format!("(trust: {score:.2}) {basis}"))
        });
        return Ok(json!({ lister.key(): ranked.collect::<Result<Json>>()?, "call_id": call_id }));
    }
    let structural = Capped::new(summary.most_important(&rows, window), limit);
    let dated = || rows.iter().filter(|row| row.occurred.is_some()).cloned();
    let declared = Capped::new(dated(), declared_limit);
    let stale = Capped::new(
        dated().filter(|row| structural.items.iter().all(|(other, _)| other.id != row.id)),
        declared_limit,
    );
    let uncurated: Vec<_> = structural
        .items
        .iter()
        .filter(|(row, _)| row.occurred.is_none())
        .cloned()
        .collect();
    Ok(json!({
        "declared": lister.list(&declared.items)?,
        "structural": lister.scored(&structural.items, &summary)?,
        "uncurated": lister.scored(&uncurated, &summary)?,
        "potentially_stale": lister.list(&stale.items)?, "call_id": call_id,
        "declared_results_truncated": declared.truncated,
        "structural_results_truncated": structural.truncated,
        "uncurated_results_truncated": structural.truncated,
        "potentially_stale_results_truncated": stale.truncated,
    }))
}

arguments!(Audit {
    mode: String, domain: String, limit: i64,
    #[serde(deserialize_with = "batch::words")]
    tags: Option<Vec<String>>,
    node_kind: String, digest: bool, memory_id: String, depth: i64,
});

pub fn audit(view: &View, json: &Json) -> Result<Json> {
    let call: Audit = parse(json)?;
    let selection = Scope {
        domain: &call.domain,
        memory_id: &call.memory_id,
        depth: call.depth,
        node_kind: &call.node_kind,
        tags: call.tags.as_ref(),
    }
    .selection(view)?;
    let lister = Lister {
        view,
        digest: call.digest,
    };
    let listed = |rows: Vec<Row>, usual, key: &str| {
        let Capped { items, truncated } = Capped::new(rows, number(call.limit, usual, 500));
        Ok(json!({
            key: if call.digest { lister.list(&items)? } else { shapes::nodes(view, &items)? },
            "results_truncated": truncated,
        }))
    };
    match required(&call.mode, "mode")? {
        "stale" => stale(&lister, &selection, number(call.limit, 10, 500)),
        "unsaved" => sessions::unsaved(view, number(call.limit, 20, 30)),
        "orphans" => upkeep::orphans(view, &selection).and_then(|rows| {
            let key = if rows.is_empty() {
                "nodes"
            } else {
                lister.key()
            };
            listed(rows, 50, key)
        }),
        "archived" => listed(upkeep::archived(view, &selection)?, 25, "nodes"),
        "conflicts" => {
            let Capped { items, truncated } = Capped::new(
                read::possible_conflicts(view, &selection)?,
                number(call.limit, 10, 100),
            );
            let pairs = items.iter().map(|pair| {
                json!({
                    "a_id": pair.a.name(), "a_label": pair.a.title, "b_id": pair.b.name(),
                    "b_label": pair.b.title, "semantic_distance": 1.0 - pair.similarity,
                    "reason": pair.reason,
                })
            });
            Ok(with_optional(
                json!({ "candidates": pairs.collect::<Json>(), "results_truncated": truncated }),
                json!({ "truncated": truncated }),
            ))
        }
        "kind_coverage" => {
            let found = upkeep::coverage(view, &selection)?;
            let Capped { items, truncated } =
                Capped::new(found.candidates, number(call.limit, 50, 500));
            Ok(json!({
                "total_nodes": found.total,
                "by_kind": found.by_kind.iter().map(|(kind, count)| (kind_name(*kind), *count)).collect::<Json>(),
                "legacy_dominant_pct": found.decision_and_rule_percent,
                "migration_candidates": Lister { view, digest: false }.list(&items)?,
                "results_truncated": truncated,
            }))
        }
        other => {
            bail!("unknown mode {other:?}";
                "use stale, orphans, archived, conflicts, kind_coverage or unsaved")
        }
    }
}

fn stale(lister: &Lister, selection: &Selection, limit: usize) -> Result<Json> {
    let view = lister.view;
    let Capped { items, truncated } = Capped::new(read::stale(view, selection)?, limit);
    let summary = read::edge_summary_of(view, items.iter().map(|found| &found.row))?;
    let candidates = items.iter().map(|found| {
        let (reason, edges) = (found.rule.reason(), found.edge_count);
        if lister.digest {
            return lister.one(
                &found.row,
                &summary,
                Json::Null,
                &format!("({reason}, edges: {edges})"),
            );
        }
        let rival = found
            .conflicts_with
            .as_ref()
            .map(|row| view.entry(row))
            .transpose()?;
        let candidate = json!({
            "node": shapes::checked_node(view, &view.entry(&found.row)?), "reason": reason, "edge_count": edges,
        });
        Ok(with_optional(
            candidate,
            json!({ "conflicts_with": rival.as_ref().map(node) }),
        ))
    });
    Ok(json!({
        if lister.digest { "lines" } else { "candidates" }: candidates.collect::<Result<Json>>()?,
        "results_truncated": truncated,
    }))
}
