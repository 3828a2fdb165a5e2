//! The tools that write.

use serde_json::{Value as Json, json};

use super::args::{self, arguments, given, live, not_found, parse, required};
use super::shapes::{self, node, with_optional};
use crate::error::{Result, bail};
use crate::format::{Edge, EdgeType, Key, Kind, Memory, Moment, Relation, keys, wording};
use crate::index::Entry;
use crate::ops::read::{self, USUAL_WINDOW, extended};
use crate::ops::write::batch::{self, RevisionItem};
use crate::ops::write::{self, Draft, Effect, Outcome};
use crate::store::{Allow, OWN};
use crate::stores::{Stores, Tx, View};
use crate::text::count;

const ORPHAN_WARNING: &str = "No link was made. If this relates to another memory, call connect.";
const HOW_TO_SETTLE: &str = "If this repeats one of possible_duplicates, call revise with this id and merge_into that one. \
    If it replaces one, call connect from this to that one with supersedes. If both hold, do nothing.";
const HOW_TO_REVIVE: &str = "This memory is superseded, so no agent gets it. If it holds again, connect it with supersedes to the memory that replaced it.";

/// Runs `step` on the call's arguments, or on each item of its batch.
fn one_or_each<R>(json: &Json, mut step: impl FnMut(&Json) -> Result<R>) -> Result<Vec<R>> {
    match args::items(json)? {
        Some(items) => batch::each(items, step),
        None => Ok(vec![step(json)?]),
    }
}

arguments!(Remember {
    label: String,
    domain: String,
    store: String,
    description: String,
    why_matters: String,
    #[serde(deserialize_with = "batch::words")]
    tags: Option<Vec<String>>,
    #[serde(deserialize_with = "batch::phrases")]
    keywords: Option<Vec<String>>,
    #[serde(deserialize_with = "batch::phrases")]
    paths: Option<Vec<String>>,
    #[serde(deserialize_with = "batch::phrases")]
    commands: Option<Vec<String>>,
    #[serde(deserialize_with = "batch::phrases")]
    cites: Option<Vec<String>>,
    occurred_at: String,
    node_kind: String,
    transient: bool,
    related_to: Vec<Related>,
    session: String,
});

#[derive(serde::Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected an id, or an object with id and relationship"
)]
enum Related {
    Id(String),
    Typed {
        id: String,
        relationship: Option<String>,
    },
}

/// Creates one memory from the arguments of `remember`. Returns the outcome, and the links that could not be
/// made.
fn create(tx: &mut Tx, json: &Json) -> Result<(Outcome, Vec<Json>)> {
    let new: Remember = parse(json)?;
    // In a batch, an item that names no store must not follow another one into a shared store.
    let view = tx.before;
    tx.require_store(given(&new.store).unwrap_or(if view.is_alone() { view.name } else { OWN }))?;
    let kind = given(&new.node_kind).map_or(Ok(Kind::of_flag(new.transient)), Kind::parse)?;
    let memory = Memory::new(kind)
        .with(Key::Title, required(&new.label, "label")?)
        .with_body(&new.description)
        .with(Key::Why, new.why_matters)
        .with(Key::Tags, new.tags)
        .with(Key::Keywords, new.keywords)
        .with(Key::Paths, new.paths)
        .with(Key::Commands, new.commands)
        .with(keys::SESSION, new.session.trim())
        .with(
            Key::Occurred,
            given(&new.occurred_at).map(Moment::parse).transpose()?,
        );
    let mut draft = Draft::in_domain(given(&new.domain), memory);
    draft.cites = new.cites.unwrap_or_default();
    let mut skipped = Vec::new();
    for related in &new.related_to {
        let (id, rel) = match related {
            Related::Id(id) => (id, None),
            Related::Typed { id, relationship } => (id, relationship.as_deref().and_then(given)),
        };
        match write::edge_target(tx, id) {
            Ok(_) => draft
                .edges
                .push(Edge::new(EdgeType::parse(rel.unwrap_or("connects_to")), id)),
            Err(error) => skipped.push(json!({ "id": id, "reason": not_found(error, id).message })),
        }
    }
    Ok((write::create(tx, draft)?, skipped))
}

pub fn remember(stores: &mut Stores, json: &Json) -> Result<Json> {
    let is_batch = args::items(json)?.is_some();
    let change = |tx: &mut Tx| one_or_each(json, |item| create(tx, item));
    stores.write(Allow::default(), change, |view, made| {
        let (mut answers, mut is_linked, mut has_duplicates) = (Vec::new(), false, false);
        for (outcome, skipped) in made {
            let entry = view.get(&outcome.path)?;
            is_linked |= !entry.memory.edges().is_empty();
            let suggested = shapes::suggestions(read::close_suggestions(view, &entry)?);
            let mut answer = with_optional(
                json!({ "node": node(&entry), "suggested_connections": suggested }),
                json!({
                    "skipped_connections": skipped,
                    "trust_nudge": trust_nudge(view, &entry, |_| true)?,
                    "superseded": entry.row.superseded.then_some(HOW_TO_REVIVE),
                    "already_known": outcome.effect == Effect::Known,
                }),
            );
            let duplicates = read::possible_duplicates(view, &entry)?;
            has_duplicates |= !duplicates.is_empty();
            let duplicates = json!({ "possible_duplicates": shapes::nodes(view, &duplicates)? });
            if is_batch {
                answer = with_optional(answer, duplicates);
            } else {
                let home = read::better_domain(view, &entry)?.map(|row| {
                    json!({
                        "possible_misdomain": true, "suggested_domain": row.domain,
                        "suggested_memory_id": row.name(),
                    })
                });
                answer = extended(extended(answer, duplicates), json!(home));
            }
            answers.push(answer);
        }
        let warning = (!is_linked && !answers.is_empty()).then_some(ORPHAN_WARNING);
        let answer = match is_batch {
            true => json!({ "nodes": answers }),
            false => answers.remove(0),
        };
        Ok(with_optional(answer, json!({ "orphan_warning": warning, "next_step": has_duplicates.then_some(HOW_TO_SETTLE) })))
    })
}

/// A warning that names the low-trust memories which `entry` has edges to, if there are any. Only the edge
/// types that `leans` accepts count.
fn trust_nudge(
    view: &View,
    entry: &Entry,
    leans: impl Fn(&EdgeType) -> bool,
) -> Result<Option<String>> {
    let targets: Vec<_> = read::outgoing(view, entry)?
        .into_iter()
        .filter(|link| leans(&link.rel))
        .filter_map(|link| link.peer)
        .collect();
    let summary = read::edge_summary_of(view, &targets)?;
    let low = targets.iter().filter_map(|row| {
        let trust = summary
            .trust(row, USUAL_WINDOW, Some(entry.row.id))
            .filter(|trust| trust.is_low)?;
        Some(format!("{} ({})", row.slug, shapes::basis(row, &trust)))
    });
    Ok(Some(low.collect::<Vec<_>>().join("; "))
        .filter(|low| !low.is_empty())
        .map(|low| format!("This leans on memories of low trust, so check them first: {low}.")))
}

arguments!(Merge {
    id: String,
    merge_into: String
});

/// Handles `revise` with `merge_into`. The answer describes the memory that remains.
fn merge(stores: &mut Stores, json: &Json) -> Result<Json> {
    let Merge { id, merge_into } =
        parse(json).map_err(|error| error.hint("give merge_into with id alone"))?;
    let change = |tx: &mut Tx| {
        let (from, into) = (
            live(tx.before, required(&id, "id")?)?,
            live(tx.before, &merge_into)?,
        );
        Ok((
            write::merge_into(tx, &[from.row.address()], &into.row.address())?,
            into,
        ))
    };
    stores.write(Allow::default(), change, |view, (outcome, before)| {
        revised(view, before, &view.get(&outcome.path)?)
    })
}

pub fn revise(stores: &mut Stores, json: &Json) -> Result<Json> {
    if json["merge_into"].as_str().and_then(given).is_some() {
        return merge(stores, json);
    }
    let is_batch = args::items(json)?.is_some();
    let revisions = one_or_each(json, |item| {
        RevisionItem::parse(item).map_err(args::with_pointer)
    })?;
    let change = |tx: &mut Tx| {
        if !is_batch {
            let (id, revision) = &revisions[0];
            return Ok((
                vec![live(tx.before, id)?],
                vec![write::revise(tx, id, revision)?],
            ));
        }
        Ok((
            batch::each(&revisions, |(id, _)| live(tx.before, id))?,
            batch::revise_all(tx, &revisions)?,
        ))
    };
    stores.write(Allow::default(), change, |view, (before, outcomes)| {
        let answers = before
            .iter()
            .zip(outcomes)
            .map(|(before, outcome)| revised(view, before, &view.get(&outcome.path)?));
        let mut answers = answers.collect::<Result<Vec<_>>>()?;
        Ok(if is_batch {
            json!({ "updated": answers })
        } else {
            answers.remove(0)
        })
    })
}

/// The answer to `revise`. It repeats the memory's fields at the top level, where older prompts
/// expect them.
fn revised(view: &View, before: &Entry, entry: &Entry) -> Result<Json> {
    let outgoing = read::outgoing(view, entry)?
        .into_iter()
        .map(|link| ("outbound", link.peer_name(&link.to), link));
    let incoming = read::incoming(view, &entry.row)?
        .into_iter()
        .map(|link| ("inbound", link.peer_name(&link.from), link));
    let connections: Vec<_> = outgoing
        .chain(incoming)
        .map(|(direction, peer, link)| {
            let label = link
                .peer
                .filter(|peer| !peer.archived)
                .map(|peer| peer.title);
            with_optional(
                json!({ "direction": direction, "relationship": link.rel, "peer_id": peer }),
                json!({ "peer_label": label }),
            )
        })
        .collect();
    let says_else = (before.row.kind, wording::parts(&before.memory))
        != (entry.row.kind, wording::parts(&entry.memory));
    let nudge = trust_nudge(view, entry, |rel| {
        says_else
            && rel.is_any(&[
                Relation::ConnectsTo,
                Relation::DependsOn,
                Relation::CausedBy,
                Relation::BlockedBy,
            ])
    })?;
    let envelope = json!({
        "node": node(entry), "connections": connections,
        "suggested_connections": shapes::suggestions(read::close_suggestions(view, entry)?),
    });
    let duplicates = shapes::nodes(view, &read::possible_duplicates(view, entry)?)?;
    Ok(with_optional(
        extended(node(entry), envelope),
        json!({ "possible_duplicates": duplicates, "trust_nudge": nudge }),
    ))
}

arguments!(Connect {
    from_memory: String,
    to_memory: String,
    relationship: String,
    narrative: String,
    verdict: String
});

pub fn connect(stores: &mut Stores, json: &Json) -> Result<Json> {
    let link = |tx: &mut Tx, item: &Json| {
        let new: Connect = parse(item)?;
        let from = live(tx.before, required(&new.from_memory, "from_memory")?)?
            .row
            .path;
        let (to, _) = write::edge_target(tx, required(&new.to_memory, "to_memory")?)
            .map_err(|error| not_found(error, &new.to_memory))?;
        let [because, verdict] =
            [&new.narrative, &new.verdict].map(|text| given(text).map(str::to_owned));
        let rel = EdgeType::parse(required(&new.relationship, "relationship")?);
        let outcome = write::connect(
            tx,
            &from,
            &Edge {
                because,
                verdict,
                ..Edge::new(rel.clone(), new.to_memory.trim())
            },
        )?;
        Ok((from, rel, to, outcome.effect))
    };
    stores.write(
        Allow::default(),
        |tx| one_or_each(json, |item| link(tx, item)),
        |view, made| match (args::items(json)?, &made[..]) {
            (None, [(from, rel, to, _)]) => {
                let from = view.get(from)?;
                let links = read::outgoing(view, &from)?;
                Ok(json!(
                    links
                        .iter()
                        .find(|link| link.rel == *rel
                            && (link.to == *to || link.peer_name("") == *to))
                        .map(|link| shapes::edge(&from.row, link))
                ))
            }
            _ => {
                let created = made
                    .iter()
                    .filter(|(.., effect)| *effect == Effect::Changed);
                Ok(json!({ "edges_created": created.count() }))
            }
        },
    )
}

arguments!(Disconnect { id: String });

pub fn disconnect(stores: &mut Stores, json: &Json) -> Result<Json> {
    let Disconnect { id } = parse(json)?;
    stores.write(
        Allow::default(),
        |tx| write::disconnect_by_id(tx, required(&id, "id")?),
        |_, _| Ok(json!(format!("Removed the edge {id}."))),
    )
}

arguments!(Forget {
    id: String,
    reason: String,
    restore: bool
});
arguments!(Forgotten {
    id: String,
    reason: String
});
arguments!(ForgetAll { items: Vec<Json> });

fn archive(tx: &mut Tx, id: &str, reason: &str) -> Result<Outcome> {
    write::forget(tx, required(id, "id")?, Some(required(reason, "reason")?))
        .map_err(|error| not_found(error, id))
}

pub fn forget(stores: &mut Stores, json: &Json) -> Result<Json> {
    let Forget {
        id,
        reason,
        restore,
    } = parse(json)?;
    let change = |tx: &mut Tx| match restore {
        true => write::restore(tx, required(&id, "id")?).map_err(|error| not_found(error, &id)),
        false => archive(tx, &id, &reason),
    };
    let verb = if restore { "Restored" } else { "Archived" };
    stores.write(Allow::default(), change, |view, done| {
        Ok(json!(format!(
            "{verb} {}.",
            view.resolve(&done.path)?.name()
        )))
    })
}

pub fn forget_all(stores: &mut Stores, json: &Json) -> Result<Json> {
    let items = batch::each(&parse::<ForgetAll>(json)?.items, parse::<Forgotten>)?;
    if items.is_empty() {
        bail!("items is required"; "give an id and a reason for each memory");
    }
    stores.write(
        Allow::default(),
        |tx| batch::each(&items, |item| archive(tx, &item.id, &item.reason)),
        |view, done| {
            let slugs = done
                .iter()
                .map(|outcome| Ok(view.resolve(&outcome.path)?.name()))
                .collect::<Result<Vec<_>>>()?;
            Ok(json!(format!(
                "Archived {}: {}.",
                count(slugs.len(), "memory"),
                slugs.join(", ")
            )))
        },
    )
}
