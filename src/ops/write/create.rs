//! Records new memories. A create never overwrites.

use super::cite::add_citations;
use super::connect::attach;
use super::domain_nodes::domain_for_new;
use super::outcome::{Effect, Outcome};
use crate::error::{Hint, Result, bail};
use crate::format::shape;
use crate::format::{Edge, Key, Kind, Memory, Relation, keys, slug, wording};
use crate::ops::read;
use crate::sessions::{Here, live};
use crate::store::Operation;
use crate::stores::Tx;
use crate::text::some_of;

/// The kinds that `learn` writes.
pub const LEARNABLE: [Kind; 10] = [
    Kind::Insight,
    Kind::Correction,
    Kind::DecisionNote,
    Kind::Commitment,
    Kind::Shift,
    Kind::Finding,
    Kind::Issue,
    Kind::Option,
    Kind::Assumption,
    Kind::Transient,
];

/// A memory that has no slug, place or dates yet.
#[derive(Debug, Clone)]
pub struct Draft {
    /// The memory's domain. None means the domain of the code repository that the writer works in.
    pub domain: Option<String>,
    pub memory: Memory,
    /// The edges to add. The `to` of each may be any reference.
    pub edges: Vec<Edge>,
    /// Projects and entities to link to, by name.
    pub subjects: Vec<(Kind, String)>,
    /// The code to cite, each item as `PATH` or `PATH#SYMBOL`.
    pub cites: Vec<String>,
}

impl Draft {
    pub fn new(domain: &str, memory: Memory) -> Self {
        Self::in_domain(Some(domain), memory)
    }

    pub fn in_domain(domain: Option<&str>, memory: Memory) -> Self {
        Self {
            domain: domain.map(str::to_owned),
            memory,
            edges: Vec::new(),
            subjects: Vec::new(),
            cites: Vec::new(),
        }
    }
}

/// Creates a memory. If an identical memory exists, that one gains any new tags and triggers instead.
pub fn create(tx: &mut Tx, draft: Draft) -> Result<Outcome> {
    let mut memory = draft.memory.clone();
    let name = memory.text(Key::Title).unwrap_or(memory.body()).to_owned();
    if name.is_empty() {
        bail!("the text is empty"; "say what to remember");
    }
    read::check_triggers(&memory)?;
    let domain = domain_for_new(tx, draft.domain.as_deref())?;
    tx.did(operation_for(memory.kind()), &name);
    if let Some(duplicate) = with_same_title(tx, &memory, &domain)?
        .into_iter()
        .find(|other| wording::parts(other) == wording::parts(&memory))
    {
        return update_duplicate(tx, duplicate, &draft);
    }
    if tx.written(&slug::of(&domain, &domain)).is_none() {
        tx.before.announce_if_new(&domain)?;
    }
    let mut edges = edges_of(tx, &draft, &domain)?;
    let scope = if tx.before.store.is_own() {
        tx.everywhere
    } else {
        tx.before
    };
    if memory.kind() == Kind::Correction
        && let Some(wrong) = read::corrected_by(scope, &memory, &read::titled_decisions(scope)?)?
    {
        tx.before.notice(format!("it corrects {}", wrong.name()));
        edges.push(Edge::new(Relation::Corrects, &wrong.address()));
    }
    add_citations(tx, &mut memory, &draft.cites)?;
    note_session(tx, &mut memory);
    tx.name(&mut memory, &domain, &name)?;
    edges
        .iter()
        .try_for_each(|edge| attach(tx, &mut memory, edge).map(drop))?;
    let path = memory.path.clone();
    tx.put(
        memory
            .with(Key::Created, tx.moment())
            .with(Key::Updated, tx.moment()),
    )?;
    Ok(Outcome {
        path,
        effect: Effect::Created,
    })
}

/// Records which session an agent's new memory comes from, unless the agent has given one. Outside the
/// user's own store the key is cleared, since a session means nothing to other people.
fn note_session(tx: &Tx, memory: &mut Memory) {
    let calling = || {
        let (agent, settings) = (tx.agent()?, tx.before.settings());
        let config = settings.kept_sessions()?;
        live::calling(
            &config,
            agent,
            &Here::at(settings.folder.as_ref()?, &config.home),
        )
    };
    if !tx.before.store.is_own() {
        memory.set(keys::SESSION, "");
    } else if memory.fields.get(keys::SESSION).is_empty() {
        memory.set(keys::SESSION, calling());
    }
}

/// The domain's memories of the same kind and title.
pub fn with_same_title(tx: &Tx, memory: &Memory, domain: &str) -> Result<Vec<Memory>> {
    let mut rows = tx.before.index.with_title(&memory.title())?;
    rows.retain(|row| row.domain == domain && row.kind == memory.kind() && !row.broken);
    let mut found = rows
        .iter()
        .map(|row| tx.load(&row.path))
        .collect::<Result<Vec<_>>>()?;
    let slug = slug::of(domain, memory.text(Key::Title).unwrap_or(memory.body()));
    found.extend(
        tx.written(&slug)
            .filter(|other| other.kind() == memory.kind()),
    );
    Ok(found)
}

fn edges_of(tx: &mut Tx, draft: &Draft, domain: &str) -> Result<Vec<Edge>> {
    let mut edges = draft.edges.clone();
    for (kind, name) in &draft.subjects {
        edges.push(edge_to_named(tx, *kind, name, domain)?);
    }
    Ok(edges)
}

fn update_duplicate(tx: &mut Tx, mut duplicate: Memory, draft: &Draft) -> Result<Outcome> {
    let again = &draft.memory;
    edges_of(tx, draft, &duplicate.domain())?
        .iter()
        .try_for_each(|edge| attach(tx, &mut duplicate, edge).map(drop))?;
    add_citations(tx, &mut duplicate, &draft.cites)?;
    for key in keys::WORD_LISTS {
        duplicate.add_to_list(key, again.list(key));
    }
    if let commands @ [_, ..] = &again.list(Key::Commands)[..] {
        shape::require_ours(&duplicate, Key::Commands)?;
        duplicate.add_to_list(Key::Commands, commands.to_vec());
    }
    for (key, value) in again
        .fields
        .iter()
        .filter(|(key, _)| !keys::is_word_list(key) && *key != Key::Commands.name())
    {
        if duplicate.fields.get(key).is_empty() {
            duplicate.set(key, value.clone());
        } else if !["kind", "title"].contains(&key) && duplicate.fields.get(key) != value {
            bail!("{} says this already, with another `{key}`", duplicate.slug();
                "change that memory instead");
        }
    }
    if duplicate.is_changed() {
        tx.before.notice(format!(
            "{} gains the details that it lacked",
            duplicate.slug()
        ));
    }
    if duplicate.is_archived() {
        tx.before
            .notice(format!("{} was archived, and is back", duplicate.slug()));
        duplicate.unarchive();
    }
    let path = duplicate.path.clone();
    tx.save(duplicate)?;
    Ok(Outcome {
        path,
        effect: Effect::Known,
    })
}

/// Creates an entity or a goal. If one of that name exists, as when a note has named it, that one
/// gains the details.
pub fn create_named(tx: &mut Tx, draft: Draft) -> Result<Outcome> {
    let memory = &draft.memory;
    if memory.text(Key::Title).is_none() {
        bail!("the name is empty"; Hint::GiveName);
    }
    let domain = domain_for_new(tx, draft.domain.as_deref())?;
    match with_same_title(tx, memory, &domain)?.pop() {
        Some(known) if known.body().is_empty() || memory.body().is_empty() => {
            tx.did(operation_for(memory.kind()), known.title());
            let body = format!("{}{}", known.body(), memory.body());
            update_duplicate(tx, known.with_body(&body), &draft)
        }
        _ => create(tx, draft),
    }
}

/// Records a decision. It needs a rationale, and a domain can hold only one decision with each title.
pub fn log_decision(tx: &mut Tx, draft: Draft) -> Result<Outcome> {
    let memory = &draft.memory;
    if memory.text(Key::Title).is_none() {
        bail!("the decision is empty"; Hint::GiveDecision);
    } else if memory.text(Key::Why).is_none() {
        bail!("the rationale is empty"; Hint::GiveRationale);
    }
    let domain = domain_for_new(tx, draft.domain.as_deref())?;
    match with_same_title(tx, memory, &domain)?.pop() {
        Some(known) if known.text(Key::Why) != memory.text(Key::Why) => {
            bail!("{} is logged already, with another rationale", known.slug();
                Hint::ChangeRationale { slug: known.slug() })
        }
        Some(known) => {
            tx.did(Operation::Decision, known.title());
            update_duplicate(tx, known, &draft)
        }
        None => create(tx, draft),
    }
}

/// An edge to the project or entity of this name, which is created in `domain` if it is new.
pub fn edge_to_named(tx: &mut Tx, kind: Kind, name: &str, domain: &str) -> Result<Edge> {
    let rel = if kind == Kind::Project {
        Relation::PartOf
    } else {
        Relation::About
    };
    if name.trim().is_empty() {
        bail!("the {kind}'s name is empty"; "give a name, or leave it out");
    }
    let domain = tx.before.domain(domain)?;
    let mut known = tx.before.index.named(name)?;
    known.extend(tx.before.index.with_title(name)?);
    known.extend(tx.before.index.with_slug(&slug::of(&domain, name))?);
    known.retain(|row| row.kind == kind && !row.archived);
    known.sort_by_key(|row| (row.domain != domain, row.id));
    known.dedup_by_key(|row| row.id);
    let path = match &known[..] {
        [] => {
            let made = tx.quietly(|tx| {
                create(
                    tx,
                    Draft::new(&domain, Memory::new(kind).with(Key::Title, name)),
                )
            })?;
            tx.before
                .notice(format!("new {kind} {}", tx.load(&made.path)?.slug()));
            made.path
        }
        [first, _, ..] if first.domain != domain => {
            let slugs: Vec<_> = known.iter().map(|row| &row.slug).collect();
            bail!("{name:?} names several: {}", some_of(&slugs, 10); "give the slug of one")
        }
        [first, ..] => first.path.clone(),
    };
    Ok(Edge::new(rel, &path))
}

/// The operation that names the commit for a new memory: the one named after its kind, or `Learn` for a
/// note.
fn operation_for(kind: Kind) -> Operation {
    Operation::named(kind.name()).unwrap_or(Operation::Learn)
}
