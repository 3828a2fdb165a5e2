//! Which domains apply in the repository that an agent works in.

use std::collections::HashSet;

use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind, Memory};
use crate::index::{Filter, Id, Order, Row};
use crate::ops::read::{self, GLOBAL};
use crate::session::View;
use crate::session::domains::aliases;

/// A domain as a hook sees it.
pub struct Scope<'a> {
    pub name: &'a str,
    pub node: &'a Memory,
    /// Its name and aliases, under any of which memories may be filed.
    pub folders: Vec<String>,
    /// Whether its `repos` name this repository. None if it names none.
    pub is_here: Option<bool>,
}

pub fn scopes<'a>(view: &'a View, repo: &CodeRepo) -> Result<Vec<Scope<'a>>> {
    let nodes = view.domain_nodes()?.iter().filter(|node| !node.row.broken);
    Ok(nodes
        .map(|node| {
            let repos = node.memory.list(Key::Repos);
            Scope {
                name: &node.row.domain,
                node: &node.memory,
                folders: [aliases(node), vec![node.row.domain.clone()]].concat(),
                is_here: (!repos.is_empty())
                    .then(|| repos.iter().any(|name| repo.answers_to(name))),
            }
        })
        .collect())
}

/// The memories of one kind in these domains that have no triggers of their own.
pub fn untriggered(
    view: &View,
    kind: Kind,
    domains: &[String],
    triggered: &HashSet<Id>,
) -> Result<Vec<Row>> {
    if domains.is_empty() {
        return Ok(Vec::new());
    }
    let order = if kind == Kind::Rule {
        Order::OldestFirst
    } else {
        Order::NewestFirst
    };
    let mut rows = view.index.rows(
        &Filter {
            domains: domains.to_vec(),
            ..Filter::of_kind(kind)
        },
        order,
        None,
    )?;
    rows.retain(|row| !triggered.contains(&row.id));
    Ok(rows)
}

pub fn always_on(scopes: &[Scope]) -> Vec<String> {
    let on = scopes
        .iter()
        .filter(|scope| read::is_always_on(scope.name, scope.node));
    on.flat_map(|scope| scope.folders.clone())
        .chain([GLOBAL.into()])
        .collect()
}

/// The domains that belong only to other repositories.
pub fn elsewhere(scopes: &[Scope]) -> Vec<String> {
    scopes
        .iter()
        .filter(|scope| scope.is_here == Some(false))
        .flat_map(|scope| scope.folders.clone())
        .collect()
}

/// The memories that have keywords or paths of their own.
pub fn self_triggered(triggers: &[(Id, Key, String)]) -> HashSet<Id> {
    triggers
        .iter()
        .filter(|(_, key, _)| *key != Key::Always)
        .map(|(id, ..)| *id)
        .collect()
}

/// A broken file may hold conflict markers, or say the opposite of what its lost fields meant.
pub fn may_arrive(row: &Row) -> bool {
    !(row.archived || row.superseded || row.broken)
}
