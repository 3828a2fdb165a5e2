//! Rules, and the triggers that say when a rule or a decision comes before an agent.

use std::collections::HashMap;

use super::globs::glob;
use crate::error::{Hint, Result, bail};
use crate::format::keys::FIRST_COMMITS;
use crate::format::shape;
use crate::format::{Key, Kind, Memory, Relation};
use crate::index::Entry;
use crate::index::{Order, Row};
use crate::index::{graph, triggers};
use crate::store::Role;
use crate::store::git::history;
use crate::stores::domains::other_stores_with;
use crate::stores::{Selection, View};

pub use crate::format::path::GLOBAL;

pub fn check_triggers(memory: &Memory) -> Result<()> {
    memory
        .list(Key::Paths)
        .iter()
        .try_for_each(|pattern| glob(pattern).map(drop))
}

/// Whether a memory says when it arrives. If it does not, it arrives with its domain.
pub fn has_own_triggers(memory: &Memory) -> bool {
    shape::is_on_request(memory)
        || triggers::LISTS
            .iter()
            .any(|key| !shape::list(memory, *key).is_empty())
}

/// Whether a domain's rules and decisions come at every session start.
pub fn is_always_on(domain: &str, node: &Memory) -> bool {
    domain == GLOBAL || node.flag(Key::Always)
}

/// Whether a memory has the force of a rule: it is one, or it comes at every session start.
pub fn is_standing(view: &View, row: &Row) -> bool {
    let has = |key: Key| triggers::has(view.index, row.id, key).unwrap_or(true);
    let node = || view.domain_node(&row.domain).ok().flatten();
    let is_always_on = || {
        row.domain == GLOBAL
            || has(Key::Always)
            || node().is_some_and(|node| node.memory.flag(Key::Always))
    };
    row.kind == Kind::Rule || has(Key::Pinned) || (row.kind == Kind::Decision && is_always_on())
}

/// Whether the user keeps this memory from agents until they have reviewed it.
pub fn is_withheld(view: &View, row: &Row) -> bool {
    view.settings().withhold_unreviewed_rules && row.unreviewed && is_standing(view, row)
}

/// Whether this is an unreviewed rule for every repository that an agent wrote while it worked in another
/// one. Such a rule does not apply here, since a stranger's text in one repository could otherwise steer all
/// the others. A review lifts the limit.
fn is_from_elsewhere(view: &View, row: &Row) -> bool {
    let Some(Entry { memory, .. }) = (row.unreviewed && is_standing(view, row))
        .then(|| view.entry(row).ok())
        .flatten()
    else {
        return false;
    };
    let (commits, names) = (memory.list(FIRST_COMMITS), memory.list(Key::Repos));
    let is_here = match view.repo() {
        Some(repo) => {
            let has_commit = |id: &String| repo.git().is_some_and(|git| git.has_commit(id));
            commits.iter().any(has_commit) || names.iter().any(|name| repo.answers_to(name))
        }
        None => commits.is_empty() && names.is_empty(),
    };
    !is_here && !row.is_in_project() && view.is_for_every_repo(&memory)
}

/// The last version of a memory that a person wrote or reviewed, if that applied in every repository. It
/// stays in force in the other repositories while an agent's unreviewed rewording applies in only one.
pub fn users_wording(view: &View, row: &Row) -> Option<Memory> {
    /// How many commits are searched for a memory whose dates show no revision.
    const RECENT_COMMITS: usize = 20;
    let (git, head) = is_from_elsewhere(view, row)
        .then(|| view.of(&row.store).past().ok())
        .flatten()??;
    let mut commits = git.commits(head).take(if row.updated > row.created {
        usize::MAX
    } else {
        RECENT_COMMITS
    });
    let changes =
        history::file_history_among(&git, &row.path, |_| commits.next()).map_while(Result::ok);
    let mut earlier = changes.map_while(|(_, diff)| diff.old?.memory().cloned());
    earlier
        .find(|memory| !shape::is_unreviewed(memory))
        .filter(|memory| !memory.is_archived() && view.is_for_every_repo(memory))
}

/// Whether a memory may be put before an agent. A broken file may hold conflict markers,
/// or say the opposite of what its lost fields meant.
pub fn may_arrive(view: &View, row: &Row) -> bool {
    let is_replaced = || {
        let successors =
            graph::sources_by(view.index, row.id, Relation::Supersedes).unwrap_or_default();
        // Until it is reviewed, an agent's memory replaces a person's rule only if it is a rule of the same
        // domain.
        let can_stand_in = |newer: &Row| {
            !newer.unreviewed
                || row.unreviewed
                || (newer.kind == Kind::Rule && newer.domain == row.domain)
        };
        successors.iter().any(|newer| {
            !newer.archived
                && newer.id != row.id
                && can_stand_in(newer)
                && may_override(view, newer, row)
        })
    };
    let is_superseded = row.superseded && (row.kind != Kind::Rule || is_replaced());
    !(row.archived
        || is_superseded
        || row.broken
        || is_withheld(view, row)
        || (is_from_elsewhere(view, row) && users_wording(view, row).is_none()))
}

/// Whether `newer` may supersede or correct `older`. For a user who withholds agents' rules, an agent cannot
/// replace or correct a rule either, until that is reviewed.
pub fn may_override(view: &View, newer: &Row, older: &Row) -> bool {
    let is_withheld =
        view.settings().withhold_unreviewed_rules && newer.unreviewed && older.kind == Kind::Rule;
    !is_withheld && !is_from_elsewhere(view, newer)
}

/// Puts imported rules into the order of the files that they came from. They change places only with others
/// of their domain, and all other items stay where they are.
pub fn sort_as_in_files<T: Clone>(
    view: &View,
    items: &mut [T],
    row: impl Fn(&T) -> &Row,
) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let orders: HashMap<_, _> = triggers::with_key(view.index, Key::Source)?
        .into_iter()
        .collect();
    let mut by_domain = HashMap::<_, Vec<_>>::new();
    for (at, item) in items.iter().enumerate() {
        if let Some(order) = orders.get(&row(item).id) {
            let numbers: Vec<u32> = order
                .split('.')
                .map_while(|number| number.parse().ok())
                .collect();
            by_domain
                .entry(row(item).domain.clone())
                .or_default()
                .push((at, numbers, item.clone()));
        }
    }
    for mut rules in by_domain.into_values() {
        let places: Vec<_> = rules.iter().map(|(at, ..)| *at).collect();
        rules.sort_by(|(_, first, _), (_, second, _)| first.cmp(second));
        for (at, (.., item)) in places.into_iter().zip(rules) {
            items[at] = item;
        }
    }
    Ok(())
}

/// The rules by domain and oldest first, each with its number in its domain.
pub fn numbered_rules(view: &View, domain: Option<&str>) -> Result<Vec<(usize, Row)>> {
    let mut rows = view.index.rows(
        &view.filter(&Selection::of(&[Kind::Rule], domain))?,
        Order::OldestFirst,
        None,
    )?;
    sort_as_in_files(view, &mut rows, |row| row)?;
    // `rule remove --index` counts within one store, so its rules come first.
    rows.sort_by_cached_key(|row| (row.domain.clone(), row.store != *view.first().name));
    let groups = rows.chunk_by(|a, b| a.domain == b.domain);
    Ok(groups
        .flat_map(|group| (1..).zip(group.iter().cloned()))
        .collect())
}

pub fn rule_at(view: &View, domain: &str, number: usize) -> Result<Row> {
    match numbered_rules(view, Some(domain))?
        .into_iter()
        .find(|(found, _)| *found == number)
    {
        Some((_, row)) => Ok(row),
        None if !other_stores_with(view, domain)?.is_empty() => {
            bail!("{domain} has no rule number {number} in this store"; "remove another store's rule by its slug")
        }
        None => {
            bail!("{domain} has no rule number {number}"; Hint::ListRules { domain: domain.into() })
        }
    }
}

/// The occasions on which a rule comes before an agent. An empty list means that it never does.
pub fn occasions(view: &View, rule: &Memory) -> Result<Vec<String>> {
    let domain = view.domain(&rule.domain())?;
    let node = view
        .domain_node(&domain)?
        .map(|node| node.memory.clone())
        .unwrap_or_default();
    let has_own = has_own_triggers(rule);
    let trigger = if has_own { rule } else { &node };
    let listed = |memory: &Memory, key: Key, occasion: &str| {
        let mut items = shape::list(memory, key);
        items.retain(|item| key != Key::Paths || glob(item).is_ok());
        let excluded: Vec<_> = items
            .extract_if(.., |item| key == Key::Paths && item.starts_with('!'))
            .collect();
        let except: String = excluded
            .iter()
            .map(|item| format!(", but not {}", &item[1..]))
            .collect();
        (!items.is_empty()).then(|| format!("{occasion} {}{except}", items.join(" or ")))
    };
    let at_start = match !has_own && (rule.flag(Key::Always) || is_always_on(&domain, &node)) {
        true => Some("at every session start".into()),
        false if view.first().store.role == Role::Project => {
            (!has_own).then(|| "at session start in this repository".into())
        }
        false => listed(&node, Key::Repos, "at session start in").filter(|_| !has_own),
    };
    let pinned = rule.flag(Key::Pinned).then(|| {
        listed(&node, Key::Repos, "at session start in").unwrap_or("at every session start".into())
    });
    let at_start = at_start.or(pinned);
    let others = [
        shape::is_on_request(rule).then(|| "on a prompt that matches its words".into()),
        listed(trigger, Key::Keywords, "on a prompt with"),
        listed(trigger, Key::Paths, "before a tool touches"),
        listed(trigger, Key::Commands, "on the command"),
    ];
    Ok([at_start].into_iter().chain(others).flatten().collect())
}

/// What to do about a rule that has no occasion.
pub fn how_to_fire(rule: &Memory) -> String {
    format!(
        "give it a trigger with `memrepo rule update {} --keywords ...`, or its domain \
            one with `memrepo domain add-trigger --domain {} --keyword ...`",
        rule.slug(),
        rule.domain()
    )
}
