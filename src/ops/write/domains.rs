//! Creates, changes, renames and merges domains. Each returns the domain's name.

use super::domain_nodes::{add_first_commit, node_of, save_node};
use super::revise::Revision;
use crate::code::CodeRepo;
use crate::error::{ErrorKind, Hint, Result, bail};
use crate::format::shape;
use crate::format::{Key, Kind, Memory, keys, path, slug};
use crate::index::{Filter, State, files, graph};
use crate::ops::read::{self, GLOBAL};
use crate::store::{Exclusion, Objection, Operation, Origin};
use crate::stores::domains::other_stores_with;
use crate::stores::{Tx, domains};

/// Items for the lists in a domain's node, grouped by the list's key.
pub type Triggers = Vec<(Key, Vec<String>)>;

/// Creates a domain's node. If the node exists already, it gains the given fields and triggers.
pub fn create_domain(
    tx: &mut Tx,
    name: &str,
    revision: &Revision,
    triggers: &Triggers,
) -> Result<String> {
    let domain = tx.before.domain(name)?;
    tx.before.announce_if_new(&domain)?;
    let mut node = node_of(tx, &domain)?;
    if tx.before.domain_node(&domain)?.is_some() {
        tx.before
            .notice(format!("the domain {domain} exists already"));
    } else if name.trim() != domain {
        node.set(Key::Title, name);
    }
    revision.apply(&mut node)?;
    add_to_lists(tx, &mut node, triggers)?;
    save_node(tx, domain, node, "create")
}

pub fn update_domain(tx: &mut Tx, name: &str, revision: &Revision) -> Result<String> {
    let domain = tx.before.known_domain(name)?;
    let mut node = node_of(tx, &domain)?;
    revision.apply(&mut node)?;
    save_node(tx, domain, node, "update")
}

pub fn add_triggers(tx: &mut Tx, name: &str, triggers: &Triggers) -> Result<String> {
    require_some(triggers)?;
    let domain = tx.before.domain(name)?;
    tx.before.announce_if_new(&domain)?;
    let mut node = node_of(tx, &domain)?;
    add_to_lists(tx, &mut node, triggers)?;
    save_node(tx, domain, node, "add triggers to")
}

pub fn remove_triggers(tx: &mut Tx, name: &str, triggers: &Triggers) -> Result<String> {
    require_some(triggers)?;
    let domain = tx.before.known_domain(name)?;
    let mut node = node_of(tx, &domain)?;
    for (key, item) in triggers
        .iter()
        .flat_map(|(key, items)| items.iter().map(move |item| (key, item)))
    {
        let (going, staying): (Vec<_>, _) = node
            .list(key)
            .into_iter()
            .partition(|known| known.to_lowercase() == item.to_lowercase());
        if going.is_empty() {
            bail!("{domain} has no {item:?} among its {key}"; "see `memrepo domain get {domain}`");
        }
        node.set_list(key, staying);
    }
    save_node(tx, domain, node, "remove triggers from")
}

/// Gives a domain an alias. If another domain has that alias, it loses it.
pub fn add_alias(tx: &mut Tx, name: &str, alias: &str) -> Result<String> {
    let (domain, owner) = (tx.before.domain(name)?, tx.before.domain(alias)?);
    let alias = slug::domain(alias);
    if alias == domain
        || tx
            .before
            .index
            .any(&Filter::of_domain(&alias, State::Live))?
    {
        bail!("{alias} is a domain, and so cannot be an alias";
            "join the two with `memrepo domain merge {alias} {domain}`");
    } else if owner != alias && owner != domain {
        tx.quietly(|tx| remove_alias(tx, &alias, None))?;
    }
    let mut node = node_of(tx, &domain)?;
    node.add_to_list(Key::Aliases, vec![alias]);
    save_node(tx, domain, node, "add an alias to")
}

/// Removes an alias from the domain that has it. If `of` is given, fails unless the alias belongs to that
/// domain.
pub fn remove_alias(tx: &mut Tx, alias: &str, of: Option<&str>) -> Result<String> {
    if let Some(domain) = of
        && tx.before.domain(alias)? != domain
    {
        bail!("{alias} is no alias of {domain}"; "see `memrepo domain get {domain}`");
    }
    let alias = slug::domain(alias);
    let Some(owner) = tx
        .before
        .domain_nodes()?
        .iter()
        .find(|node| domains::aliases(node).contains(&alias))
    else {
        bail!("{alias} is no domain's alias"; Hint::ListDomains);
    };
    let mut node = owner.memory.clone();
    node.set_list(
        Key::Aliases,
        node.list(Key::Aliases)
            .into_iter()
            .filter(|known| slug::domain(known) != alias)
            .collect(),
    );
    save_node(tx, node.domain(), node, "remove an alias from")
}

/// Renames a domain. Every slug stays, and the old name becomes an alias.
pub fn rename_domain(tx: &mut Tx, old: &str, new: &str) -> Result<String> {
    let (old, taken) = (tx.before.known_domain(old)?, tx.before.domain(new)?);
    let new = slug::domain(new);
    if new == old {
        bail!("the domain is named {new} already"; Hint::Retitle { domain: new });
    } else if tx.before.has_domain(&new)? || (taken != new && taken != old) {
        bail!("{new} is taken by the domain {taken}";
            "join the two with `memrepo domain merge {old} {taken}`");
    }
    tx.did(Operation::Domain, format!("rename {old} to {new}"));
    move_domain(tx, &old, new, "renamed")
}

/// Moves all of the domain `from` into the domain `into`. `from` may be a folder that still holds memories
/// although its name has become an alias.
pub fn merge_domains(tx: &mut Tx, from: &str, into: &str) -> Result<String> {
    let literal = slug::domain(from);
    let from = if tx.before.has_domain(&literal)? {
        literal
    } else {
        tx.before.known_domain(from)?
    };
    let into = tx.before.known_domain(into)?;
    if from == into {
        bail!("both names mean the domain {into}"; "name two different domains");
    }
    tx.did(Operation::Domain, format!("merge {from} into {into}"));
    move_domain(tx, &from, into, "merged")
}

fn move_domain(tx: &mut Tx, old: &str, new: String, reason: &str) -> Result<String> {
    if old == GLOBAL {
        bail!("global cannot be {reason}, since its rules would stop reaching agents";
            Hint::MoveSingly { domain: new });
    }
    for store in other_stores_with(tx.before, old)? {
        tx.before.notice(format!(
            "the store {store} has a domain {old} too, which stays as it is"
        ));
    }
    let mut node = move_node(tx, old, &new)?;
    if can_rewrite(tx, &node)? {
        let mut aliases = node.list(Key::Aliases);
        aliases.retain(|alias| slug::domain(alias) != new);
        node.set_list(Key::Aliases, aliases);
        node.add_to_list(Key::Aliases, vec![old.into()]);
        tx.put(node.with(Key::Updated, tx.moment()))?;
    } else {
        tx.before.notice(format!(
            "{} cannot be changed, so {old} is no alias of {new}; once it is mended, add \
            that with `memrepo domain alias`",
            node.path
        ));
    }

    let folder = tx.folder(&new);
    for file in files::all(tx.before.index.first())? {
        let is_memory = path::is_memory(&file);
        let is_in_domain = (is_memory || file.contains('/') && !file.starts_with('.'))
            && path::domain(&file) == old;
        if !is_in_domain || tx.is_free(&file) {
            continue;
        }
        let destination = format!("{folder}/{}", path::below_domain(&file));
        match tx.obstacle(&file)? {
            Some(Objection::Excluded(Exclusion::Ignored)) => {}
            Some(why) => tx
                .before
                .notice(format!("{file} stays where it is, since {why}")),
            // An ignore file is copied, not moved: the files that it ignores stay in the old
            // folder, and would be committed without it.
            None if path::file_name(&file) == ".gitignore" => {
                if tx.is_free(&destination) {
                    tx.set_origin(&destination, Origin::Moved(file.clone()));
                    tx.put_file(&destination, tx.before.store.read(&file)?)?;
                }
            }
            None => match is_memory.then(|| tx.load(&file)).transpose()? {
                Some(mut memory) if can_rewrite(tx, &memory)? => {
                    tx.relocate(&mut memory, &destination)?;
                    tx.put(memory)?;
                }
                _ => match tx.move_file(&file, &destination) {
                    Err(error) if error.kind == ErrorKind::Failed => tx
                        .before
                        .notice(format!("{file} stays where it is, since {}", error.message)),
                    moved => moved?,
                },
            },
        }
    }
    tx.details.push(format!(
        "domain (was {old} → {new}): the domain was {reason}"
    ));
    Ok(new)
}

/// Whether a memory's file can be rewritten. False if it is broken or held back, or if its front matter
/// cannot take the `slug` key.
fn can_rewrite(tx: &Tx, memory: &Memory) -> Result<bool> {
    let takes_slug = slug::stated(&memory.fields).is_some()
        || memory
            .clone()
            .with(Key::Slug, memory.slug())
            .to_bytes()
            .is_ok();
    let is_on_disk = tx.before.index.at_path(&memory.path)?.is_some();
    Ok(memory.problem.is_none()
        && takes_slug
        && !(is_on_disk && tx.obstacle(&memory.path)?.is_some()))
}

/// Returns the node that the domain `new` is to have. If both domains have a node, the old node's text is
/// kept as a document.
fn move_node(tx: &mut Tx, old: &str, new: &str) -> Result<Memory> {
    let mut node = node_of(tx, new)?;
    let Some(mut leaving) = tx.before.domain_node(old)?.map(|node| node.memory.clone()) else {
        return Ok(node);
    };
    if !can_rewrite(tx, &leaving)? || !can_rewrite(tx, &node)? {
        return Ok(node);
    }
    if tx.before.domain_node(new)?.is_none() {
        tx.relocate(&mut leaving, &node.path)?;
        return Ok(leaving);
    }
    for key in keys::WORD_LISTS {
        node.add_to_list(key, leaving.list(key));
        leaving.set(key, "");
    }
    node.add_to_list(read::FIRST_COMMITS, leaving.list(read::FIRST_COMMITS));
    leaving.set(read::FIRST_COMMITS, "");
    node.add_to_list(Key::Commands, shape::list(&leaving, Key::Commands));
    if leaving.flag(Key::Always) {
        node.set(Key::Always, true);
    }
    let says_more = !leaving.body().is_empty()
        || leaving.text(Key::Why).is_some()
        || !leaving.edges().is_empty()
        || leaving
            .fields
            .iter()
            .any(|(key, value)| shape::is_users(key, value));
    let is_linked = graph::sources(tx.before.index, tx.before.resolve(&leaving.path)?.id)?
        .pop()
        .is_some();
    if says_more || is_linked {
        tx.relocate(&mut leaving, &format!("{}/{old}.md", tx.folder(new)))?;
        tx.put(
            leaving
                .with(Key::Kind, Kind::Document.name())
                .with(Key::Always, ""),
        )?;
    } else {
        tx.remove(&leaving)?;
    }
    Ok(node)
}

fn require_some(triggers: &Triggers) -> Result<()> {
    if triggers.iter().all(|(_, items)| items.is_empty()) {
        bail!("no trigger was given"; Hint::GiveTrigger);
    }
    Ok(())
}

fn add_to_lists(tx: &Tx, node: &mut Memory, triggers: &Triggers) -> Result<()> {
    for (key, items) in triggers {
        shape::require_ours(node, *key)?;
        node.add_to_list(key, items.clone());
        let is_given =
            |repo: &&CodeRepo| *key == Key::Repos && items.iter().any(|name| repo.answers_to(name));
        if let Some(repo) = tx.before.repo().filter(is_given) {
            add_first_commit(node, repo);
        }
    }
    Ok(())
}
