//! Moves memories from one store to another. They are written there first and deleted here second, so
//! an interruption leaves them in both, and running it again finishes the job.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::attachments::{self, Attachment};
use super::redact::redacted;
use crate::error::{Result, bail};
use crate::format::{Key, Kind, Memory, Relation, edge};
use crate::index::{Entry, Row, graph};
use crate::ops::{read, write};
use crate::store::git::history;
use crate::store::{Allow, OWN, Operation};
use crate::stores::{StoreView, Stores, Tx, View};

#[derive(Serialize)]
pub struct Shared {
    pub slug: String,
    pub title: String,
    pub from: String,
    pub to: String,
    /// The path and the text of the file as it is published.
    pub path: String,
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub left_out: Vec<String>,
    #[serde(skip)]
    entry: Entry,
    /// The memory to write to the other store. None if that store has it already.
    #[serde(skip)]
    copy: Option<Memory>,
}

pub fn share(
    stores: &mut Stores,
    references: &[String],
    to: &str,
    allow: Allow,
    dry_run: bool,
) -> Result<Vec<Shared>> {
    // Naming a store says where to look for the memories, and does not hide the others.
    let only = stores.is_alone().then(|| stores.first().name().to_owned());
    stores.set_alone(false);
    let plans = stores.read(|view| plan(view, only.as_deref(), references, to))?;
    let publish = |tx: &mut Tx| publish(tx, &plans, to);
    if dry_run {
        return stores.dry_run(allow, publish).map(|()| plans);
    }
    stores.write(allow, publish, |view, ()| {
        mention_idle_rules(&view.of(to), &plans)
    })?;
    stores.first().store().fault.at("shared")?;
    let sources: BTreeSet<_> = plans
        .iter()
        .map(|plan| &plan.from)
        .filter(|from| *from != to)
        .collect();
    for from in sources {
        stores.write(
            Allow::default(),
            |tx| withdraw(tx, &plans, from),
            |_, ()| Ok(()),
        )?;
    }
    Ok(plans)
}

fn plan(view: &View, only: Option<&str>, references: &[String], to: &str) -> Result<Vec<Shared>> {
    view.require_open(to)?;
    let (mut moving, mut rows) = (HashSet::new(), Vec::new());
    for reference in references {
        let name = only
            .filter(|_| !reference.contains(':'))
            .map_or(reference.clone(), |store| format!("{store}:{reference}"));
        rows.extend(Some(source(view, &name, to)?).filter(|row| moving.insert(row.id)));
    }
    let plans = view.index.entries(rows)?.into_iter().map(|entry| {
        let Entry { row, memory, .. } = &entry;
        memory.require_intact()?;
        if row.kind == Kind::Domain {
            bail!("{} is a domain's own node", row.slug; "share its memories");
        } else if row.conflicted {
            bail!("{} has a conflict", row.slug; "resolve that first");
        }
        let (mut copy, mut left_out) = match to == OWN || *row.store == *to {
            true => (memory.clone(), Vec::new()),
            false => redacted(view, &entry, to, &moving)?,
        };
        copy.set(Key::Slug, row.slug.as_str());
        if copy.moment(Key::Created).is_none() {
            copy.set(Key::Created, entry.created());
        }
        let text = Memory::parse(&copy.path, &copy.to_bytes()?).source.text;
        let attachments = attachments::of(&view.of(&row.store), memory, &text, &mut left_out)?;
        Ok(Shared {
            path: copy.path.clone(),
            attachments,
            slug: row.slug.clone(),
            title: row.title.clone(),
            from: row.store.to_string(),
            to: to.into(),
            text,
            left_out,
            copy: (*row.store != *to && !has_already(&view.of(to), &copy)?).then_some(copy),
            entry,
        })
    });
    plans.collect()
}

/// Finds the memory to move. After an interrupted share both stores have it, so the copy outside the store
/// `to` is preferred.
fn source(view: &View, reference: &str, to: &str) -> Result<Row> {
    let mut named = view.index.named(reference)?;
    named.retain(|row| *row.store != *to);
    match named.len() {
        1 => Ok(named.remove(0)),
        _ => view.find(reference),
    }
}

/// Whether a store has, or once had, a memory with this content. Fails if a different memory there has its
/// slug.
fn has_already(view: &StoreView, copy: &Memory) -> Result<bool> {
    let Some(row) = view.index.with_slug(&copy.slug())?.pop() else {
        return Ok(false);
    };
    let content = |memory: &Memory| {
        let fields = memory.fields.iter().filter(|(key, value)| {
            !value.is_empty() && ![Key::By.name(), Key::Reviewed.name()].contains(key)
        });
        (
            fields
                .map(|(key, value)| (key.to_owned(), value.to_json()))
                .collect::<serde_json::Map<_, _>>(),
            memory.body().to_owned(),
        )
    };
    let is_it = |memory: &Memory| content(memory) == content(copy);
    let was_it = |(git, head)| {
        let mut versions = history::file_history(&git, head, &row.path).map_while(Result::ok);
        versions.any(|(_, diff)| diff.latest().memory().is_some_and(is_it))
    };
    if is_it(&view.entry(&row)?.memory) || view.past()?.is_some_and(was_it) {
        return Ok(true);
    }
    bail!("{}:{} exists already, and differs", row.store, row.slug; "compare the two with `memrepo show`, and keep one")
}

fn publish(tx: &mut Tx, plans: &[Shared], to: &str) -> Result<()> {
    tx.require_store(to)?;
    let copies = || plans.iter().filter_map(|plan| plan.copy.clone());
    for copy in copies() {
        [copy.list(Key::Aliases), vec![copy.slug()]]
            .concat()
            .iter()
            .for_each(|name| tx.reserve(name));
    }
    for mut copy in copies() {
        write::bind_like_own(tx, &copy.domain())?;
        copy.path = tx.free_path(&copy.path);
        tx.did(Operation::Share, copy.slug());
        tx.put(copy)?;
    }
    let new = plans.iter().filter(|plan| plan.copy.is_some());
    attachments::put(tx, new.flat_map(|plan| &plan.attachments))
}

fn mention_idle_rules(view: &StoreView, plans: &[Shared]) -> Result<()> {
    for rule in plans
        .iter()
        .filter_map(|plan| plan.copy.as_ref())
        .filter(|copy| copy.kind() == Kind::Rule)
    {
        if !view.store.is_own() && read::occasions(view, rule)?.is_empty() {
            view.notice(format!("{} will not fire for others, since its domain's triggers stay private; give it triggers of its own", rule.slug()));
        }
    }
    Ok(())
}

fn withdraw(tx: &mut Tx, plans: &[Shared], from: &str) -> Result<()> {
    tx.require_store(from)?;
    let leaving: Vec<_> = plans.iter().filter(|plan| plan.from == from).collect();
    for Shared {
        entry: Entry { row, memory, blob },
        to,
        ..
    } in &leaving
    {
        if tx.before.index.blob_at(&row.path)? != Some(*blob) {
            bail!("{} changed while it was shared, so both stores have it", row.slug; "compare it with {to}:{}, and keep one", row.slug);
        }
        tx.did(Operation::Share, &row.slug);
        tx.remove(memory)?;
    }
    // A row's id holds only within one view, so the plans' rows are looked up again.
    let rows = leaving
        .iter()
        .filter_map(|plan| tx.before.index.at_path(&plan.entry.row.path).transpose());
    let entries = tx.before.index.entries(rows.collect::<Result<_>>()?)?;
    let entries: Vec<_> = entries.iter().collect();
    if from == OWN {
        mend_links_to_shared(tx, &entries)?;
    } else if leaving.iter().all(|plan| plan.to == OWN) {
        write::remove_edges_to(tx, &entries)?;
    }
    write::remove_own_attachments(tx, &entries)
}

/// Updates the memories that stay in the user's own store, so that the links to and from the shared ones
/// keep their effect.
fn mend_links_to_shared(tx: &mut Tx, shared: &[&Entry]) -> Result<()> {
    // A shared memory's former slugs stay behind, so the links that use one get the present slug.
    for entry in shared {
        let slug = &entry.row.slug;
        let former: Vec<_> = entry.memory.list(Key::Aliases);
        for (source, _) in graph::sources(tx.before.index, entry.row.id)?
            .iter()
            .filter(|_| !former.is_empty())
        {
            if let Ok(mut memory) = tx.load(&source.path) {
                edge::relink(&mut memory, &|name| {
                    former.iter().any(|alias| alias == name).then_some(slug)
                });
                tx.quietly(|tx| write::put_if_changed(tx, memory))?;
            }
        }
    }
    // The shared copy loses its `supersedes` edge to a private memory. That edge kept the older memory from
    // agents, so the older memory is archived instead.
    for entry in shared {
        let slug = &entry.row.slug;
        for edge in edge::stated(&entry.memory.fields)
            .iter()
            .filter(|edge| edge.rel == Relation::Supersedes && !entry.row.archived)
        {
            if let Some(old) =
                tx.before.index.link_target(&edge.to)?.filter(|old| {
                    !old.archived && shared.iter().all(|entry| entry.row.id != old.id)
                })
            {
                tx.quietly(|tx| {
                    write::forget(tx, &old.path, Some(&format!("Superseded by {slug}")))
                })?;
                tx.before.notice(format!(
                    "{}, which it supersedes, is now archived",
                    old.slug
                ));
            }
        }
    }
    Ok(())
}
