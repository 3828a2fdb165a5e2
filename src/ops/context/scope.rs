//! Which domains and memories apply in the repository that an agent works in.

use std::collections::{HashMap, HashSet};

use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind, Memory};
use crate::index::{Filter, Id, Order, Row, triggers};
use crate::ops::read::{self, GLOBAL};
use crate::store::OWN;
use crate::stores::View;
use crate::stores::domains::aliases;

/// A domain that has a node.
pub struct Scope<'a> {
    pub name: &'a str,
    pub node: &'a Memory,
    /// The domain's name and aliases, under any of which memories may be filed.
    pub folders: Vec<String>,
}

/// The store's domains, as seen from one repository. Each list includes aliases.
pub struct Scopes<'a> {
    pub all: Vec<Scope<'a>>,
    /// This repository's domains.
    pub here: Vec<String>,
    /// The domains that belong only to other repositories.
    pub elsewhere: Vec<String>,
    /// The domains whose rules and decisions come at every session start.
    pub always_on: Vec<String>,
}

impl<'a> Scopes<'a> {
    pub fn new(view: &'a View, repo: &CodeRepo) -> Result<Self> {
        let here = read::repo_domains(view, repo)?;
        let (mut all, mut elsewhere, mut always_on) = (Vec::new(), Vec::new(), vec![GLOBAL.into()]);
        for node in view.domain_nodes()?.iter().filter(|node| !node.row.broken) {
            let name = &node.row.domain;
            let folders = [aliases(node), vec![name.clone()]].concat();
            // Other people's settings for a domain must not hide the user's own memories in it.
            let has_say = node.row.is_own()
                || !view.of(OWN).has_domain(name)?
                || !view.first().store.is_own();
            if !node.memory.list(Key::Repos).is_empty() && !here.contains(name) && has_say {
                elsewhere.extend(folders.clone());
            }
            if read::is_always_on(name, &node.memory) {
                always_on.extend(folders.clone());
            }
            all.push(Scope {
                name,
                node: &node.memory,
                folders,
            });
        }
        Ok(Self {
            all,
            here,
            elsewhere,
            always_on,
        })
    }
}

impl Scopes<'_> {
    /// Narrows a filter to this repository's domains and its whole project store. None if the repository has
    /// no domain, or there is no repository.
    pub fn only_here(&self, filter: Filter) -> Option<Filter> {
        (!self.here.is_empty()).then(|| Filter {
            domains: self.here.clone(),
            project: Some(true),
            ..filter
        })
    }

    /// Leaves out what belongs only to other repositories.
    pub fn not_elsewhere(&self, filter: Filter) -> Filter {
        Filter {
            except_domains: self.elsewhere.clone(),
            project: Some(true),
            ..filter
        }
    }

    pub fn is_elsewhere(&self, row: &Row) -> bool {
        self.elsewhere.contains(&row.domain) && !row.is_in_project()
    }
}

/// Reorders items so that the stores take turns, and a large one does not use up all the room.
pub fn in_turns<T>(items: &mut [T], row: impl Fn(&T) -> &Row) {
    let mut turns = HashMap::new();
    let places: HashMap<_, _> = items
        .iter()
        .map(&row)
        .map(|row| {
            let turn = turns.entry(row.store.clone()).or_insert(0);
            *turn += 1;
            (row.id, *turn)
        })
        .collect();
    if turns.len() > 1 {
        items.sort_by_key(|item| places[&row(item).id]);
    }
}

/// The rules or decisions of these domains that have no triggers of their own.
pub fn untriggered(view: &View, kind: Kind, domains: &[String]) -> Result<Vec<Row>> {
    if domains.is_empty() {
        return Ok(Vec::new());
    }
    let order = if kind == Kind::Rule {
        Order::OldestFirst
    } else {
        Order::NewestFirst
    };
    let filter = Filter {
        domains: domains.to_vec(),
        ..Filter::of_kind(kind)
    };
    without_own_triggers(view, view.index.rows(&filter, order, None)?)
}

pub fn without_own_triggers(view: &View, mut rows: Vec<Row>) -> Result<Vec<Row>> {
    let mut triggered = HashSet::<Id>::new();
    for key in triggers::LISTS
        .into_iter()
        .chain([Key::OnRequest])
        .filter(|_| !rows.is_empty())
    {
        triggered.extend(
            triggers::with_key(view.index, key)?
                .into_iter()
                .map(|(id, _)| id),
        );
    }
    rows.retain(|row| !triggered.contains(&row.id));
    Ok(rows)
}

/// Up to `limit` rows from each store, interleaved by `in_turns`.
pub fn from_each_store(
    view: &View,
    filter: &Filter,
    order: Order,
    limit: usize,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for part in &view.index.parts {
        let own = Filter {
            store: Some(part.store.to_string()),
            ..filter.clone()
        };
        rows.append(&mut view.index.rows(&own, order, Some(limit))?);
    }
    in_turns(&mut rows, |row| row);
    Ok(rows)
}
