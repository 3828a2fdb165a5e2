//! Reads the databases of several stores as one index.
//!
//! Each store keeps its own database, so that a store which comes and goes with the current folder
//! costs the others nothing. Only the edges from one store to another are worked out on reading.

use std::cell::OnceCell;

use rusqlite::params_from_iter;

use super::database::{Database, Id};
use super::filter::Filter;
use super::part::Part;
use super::row::Row;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{EdgeType, Kind, Relation};
use crate::store::OWN;

pub struct Index<'a> {
    /// The stores, of which there is at least one. The first is the store that is written to.
    pub parts: Vec<Part<'a>>,
    /// The edges between stores, for each [`EdgeGroup`].
    crossing: [OnceCell<Vec<IndexedEdge>>; 3],
}

/// A group of relations. Edges between stores are worked out a group at a time, since most reads need only
/// the few overrides.
#[derive(Clone, Copy)]
pub enum EdgeGroup {
    /// `supersedes` and `corrects`
    Overrides,
    OtherStated,
    /// Plain links in the text of memories.
    Links,
}

impl EdgeGroup {
    pub const ALL: [Self; 3] = [Self::Overrides, Self::OtherStated, Self::Links];

    pub fn of(rel: Relation) -> Self {
        match rel {
            Relation::Supersedes | Relation::Corrects => Self::Overrides,
            _ => Self::OtherStated,
        }
    }

    fn condition(self) -> &'static str {
        match self {
            Self::Overrides => "IN ('supersedes', 'corrects')",
            Self::OtherStated => "NOT IN ('supersedes', 'corrects', 'links_to')",
            Self::Links => "= 'links_to'",
        }
    }
}

/// An edge between two different memories.
#[derive(Debug, Clone)]
pub struct IndexedEdge {
    pub from: Id,
    pub rel: EdgeType,
    pub to: Id,
    /// Whether both ends are live, that is, not archived.
    pub live: bool,
    pub from_kind: Kind,
    pub from_updated: i64,
}

impl<'a> Index<'a> {
    pub fn of(parts: Vec<Part<'a>>) -> Self {
        Self {
            parts,
            crossing: Default::default(),
        }
    }

    pub fn first(&self) -> &'a Database {
        self.parts[0].database
    }

    pub fn part(&self, store: &str) -> Option<&Part<'a>> {
        self.parts.iter().find(|part| &*part.store == store)
    }

    /// The database that has a memory, and its id there.
    pub(super) fn locate(&self, id: Id) -> Result<(&'a Database, Id)> {
        let found = self
            .parts
            .iter()
            .find_map(|part| Some((part.database, part.local(id)?)));
        found.ok_or_else(|| Error::new("the index lacks a row").with_kind(ErrorKind::IndexDamaged))
    }

    /// Runs a query in each store, and joins the results.
    pub(super) fn select<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params + Clone,
        mut read: impl FnMut(&Part, &rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for part in &self.parts {
            let mut rows = part
                .database
                .select(sql, params.clone(), |found| read(part, found))?;
            // There is usually one store, whose rows need not be copied.
            if all.is_empty() {
                all = rows
            } else {
                all.append(&mut rows)
            }
        }
        Ok(all)
    }

    /// Runs a query in each store that the filter can match, and joins the results. `sql` builds the query
    /// around the filter's condition.
    pub(super) fn select_where<T>(
        &self,
        filter: &Filter,
        sql: impl Fn(&str) -> String,
        mut read: impl FnMut(&Part, &rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for part in &self.parts {
            if let Some((condition, params)) = part.condition(filter) {
                let sql = sql(&condition);
                // The condition may appear several times in the query, so its parameters are repeated.
                let params = params.iter().cycle().take(sql.matches('?').count());
                all.append(
                    &mut part
                        .database
                        .select(&sql, params_from_iter(params), |found| read(part, found))?,
                );
            }
        }
        Ok(all)
    }

    /// The memory that a link in the file `from` of a store leads to. The same store is tried first, and then
    /// the shared ones. `from` may be empty.
    pub fn link_from(&self, store: &str, from: &str, name: &str) -> Result<Option<Row>> {
        let found = match self
            .part(store)
            .map(|part| part.link_target(from, name))
            .transpose()?
        {
            Some(Some(row)) => Some(row),
            _ => link_elsewhere(self, store, name)?,
        };
        Ok(completed(self, Vec::from_iter(found))?.pop())
    }
}

/// The memory that a link leads to in a store other than `from`. The user's own store is skipped, so that
/// nothing in a shared store can point at a private memory, or supersede one.
fn link_elsewhere(index: &Index, from: &str, name: &str) -> Result<Option<Row>> {
    let qualified = name
        .split_once(':')
        .filter(|(store, _)| index.part(store).is_some());
    let is_meant = |part: &&Part| qualified.is_none_or(|(store, _)| store == &*part.store);
    let others = index
        .parts
        .iter()
        .filter(|part| ![from, OWN].contains(&&*part.store));
    for part in others.filter(is_meant) {
        if let Some(found) = part.link_target("", qualified.map_or(name, |(_, name)| name))? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The edges from one store to another.
pub fn crossing<'i>(index: &'i Index, group: EdgeGroup) -> Result<&'i [IndexedEdge]> {
    let known = &index.crossing[group as usize];
    if known.get().is_none() && index.parts.len() > 1 {
        let sql = "SELECT e.source, e.rel, e.name, m.archived IS NULL, m.kind, \
            coalesce(m.updated, m.created) FROM edges e INDEXED BY edges_by_target CROSS JOIN memories m \
            ON m.id = e.source WHERE e.target IS NULL AND e.rel";
        let sql = format!("{sql} {}", group.condition());
        let dangling = index.select(&sql, [], |part, found| {
            let edge = IndexedEdge {
                from: part.id(found, 0)?,
                rel: EdgeType::parse(found.get_ref(1)?.as_str()?),
                to: 0,
                live: found.get(3)?,
                from_kind: Kind::from_name(found.get_ref(4)?.as_str()?).unwrap_or(Kind::Document),
                from_updated: found.get(5)?,
            };
            Ok((part.store.clone(), edge, found.get::<_, String>(2)?))
        })?;
        let mut edges = Vec::new();
        for (store, edge, name) in dangling {
            let target = link_elsewhere(index, &store, &name)?;
            edges.extend(target.map(|row| IndexedEdge {
                to: row.id,
                live: edge.live && !row.archived,
                ..edge
            }));
        }
        edges.sort_by_key(|edge| edge.to);
        let _ = known.set(edges);
    }
    Ok(known.get().map_or(&[], Vec::as_slice))
}

/// The edges of a group that lead from another store to `target`.
pub fn crossing_to<'i>(
    index: &'i Index,
    group: EdgeGroup,
    target: Id,
) -> Result<impl Iterator<Item = &'i IndexedEdge>> {
    let edges = crossing(index, group)?;
    Ok(edges[edges.partition_point(|edge| edge.to < target)..]
        .iter()
        .take_while(move |edge| edge.to == target))
}

/// Marks the rows that a memory of another store supersedes, which their own database cannot know.
pub fn completed(index: &Index, mut rows: Vec<Row>) -> Result<Vec<Row>> {
    for row in rows.iter_mut().filter(|row| !row.is_own()) {
        row.superseded |= crossing_to(index, EdgeGroup::Overrides, row.id)?
            .any(|edge| edge.live && edge.rel == Relation::Supersedes);
    }
    Ok(rows)
}
