//! Follows edges.

use std::collections::HashSet;

use rusqlite::types::{FromSql, FromSqlResult, ValueRef};

use super::database::Id;
use super::filter::{Filter, State};
use super::names::name_key;
use super::pool::{EdgeGroup, Index, IndexedEdge, completed, crossing, crossing_to};
use super::query::ids;
use super::row::{ROW, Row};
use crate::error::Result;
use crate::format::{EdgeType, Kind, Relation};

/// The memories with an edge to this one, each with the relation.
pub fn sources(index: &Index, target: Id) -> Result<Vec<(Row, EdgeType)>> {
    sources_in(index, target, &EdgeGroup::ALL)
}

/// The memories that have an edge with this relation to `target`.
pub fn sources_by(index: &Index, target: Id, rel: Relation) -> Result<Vec<Row>> {
    let sources = sources_in(index, target, &[EdgeGroup::of(rel)])?.into_iter();
    Ok(sources
        .filter(|(_, by)| *by == rel)
        .map(|(source, _)| source)
        .collect())
}

/// The memories with an edge to `target`, each with the relation. All edges within the target's store count,
/// but edges from other stores count only if they are in `groups`.
fn sources_in(index: &Index, target: Id, groups: &[EdgeGroup]) -> Result<Vec<(Row, EdgeType)>> {
    let sql = format!(
        "SELECT DISTINCT {ROW}, link.rel FROM edges link JOIN memories m ON m.id = link.source \
         WHERE link.target = ? ORDER BY m.path, link.rel"
    );
    let (mut rows, mut relations) = (Vec::new(), Vec::new());
    if let Some((part, id)) = index
        .parts
        .iter()
        .find_map(|part| Some((part, part.local(target)?)))
    {
        let found = part.database.select(&sql, [id], |found| {
            Ok((part.row(found)?, found.get::<_, EdgeType>("rel")?))
        })?;
        (rows, relations) = found.into_iter().unzip();
    }
    for group in groups {
        for edge in crossing_to(index, *group, target)? {
            rows.push(index.row(edge.from)?);
            relations.push(edge.rel.clone());
        }
    }
    Ok(completed(index, rows)?.into_iter().zip(relations).collect())
}

/// The edges that start or end at a memory which the filter selects.
pub fn edges(index: &Index, filter: &Filter) -> Result<Vec<IndexedEdge>> {
    // The first half of the query finds the edges that start in the selection, and the second those that only end in
    // it. The second half starts from whichever is smaller: the selection, or the rest of the store.
    let is_most = filter.is_coarse()
        && 2 * index.count(filter)? > index.count(&Filter::in_state(State::Any))?;
    let sql = |condition: &str| {
        let outgoing = "SELECT e.source, e.rel, e.target, m.archived IS NULL AND NOT EXISTS \
                (SELECT 1 FROM memories INDEXED BY memories_archived WHERE id = e.target AND archived IS NOT NULL), \
                m.kind, coalesce(m.updated, m.created) \
            FROM memories m CROSS JOIN edges e ON e.source = m.id";
        let incoming = match is_most {
            true => format!(
                "{outgoing} WHERE NOT ({condition}) AND EXISTS (SELECT 1 FROM memories m WHERE id = e.target AND {condition})"
            ),
            false => format!(
                "SELECT e.source, e.rel, e.target, a.archived IS NULL AND m.archived IS NULL, \
                     a.kind, coalesce(a.updated, a.created) \
                 FROM memories m CROSS JOIN edges e ON e.target = m.id CROSS JOIN memories a ON a.id = e.source \
                 WHERE {condition} AND e.source NOT IN (SELECT id FROM memories m WHERE {condition})"
            ),
        };
        format!("{outgoing} WHERE {condition} AND e.source != e.target UNION ALL {incoming}")
    };
    let mut edges = index.select_where(filter, sql, |part, row| {
        Ok(IndexedEdge {
            from: part.id(row, 0)?,
            rel: row.get(1)?,
            to: part.id(row, 2)?,
            live: row.get(3)?,
            from_kind: Kind::from_name(row.get_ref(4)?.as_str()?).unwrap_or(Kind::Document),
            from_updated: row.get(5)?,
        })
    })?;
    let mut between = EdgeGroup::ALL
        .into_iter()
        .map(|group| crossing(index, group))
        .collect::<Result<Vec<_>>>()?
        .concat();
    if !between.is_empty() {
        let selected: HashSet<_> = ids(index, filter)?.into_iter().collect();
        between.retain(|edge| selected.contains(&edge.from) || selected.contains(&edge.to));
        edges.append(&mut between);
    }
    // One memory may name another in two ways.
    edges.sort_unstable_by(|a, b| (a.from, a.rel.name(), a.to).cmp(&(b.from, b.rel.name(), b.to)));
    edges.dedup_by(|a, b| (a.from, &a.rel, a.to) == (b.from, &b.rel, b.to));
    Ok(edges)
}

/// The memories that have an edge with this relation.
pub fn having(index: &Index, rel: Relation) -> Result<Vec<Id>> {
    let sql = "SELECT DISTINCT source FROM edges WHERE rel = ?";
    let mut ids = index.select(sql, [rel.name()], |part, row| part.id(row, 0))?;
    let between = crossing(index, EdgeGroup::of(rel))?;
    ids.extend(
        between
            .iter()
            .filter(|edge| edge.rel == rel)
            .map(|edge| edge.from),
    );
    Ok(ids)
}

/// The memories that state an edge which leads nowhere within their own store.
pub fn with_dangling_edges(index: &Index) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT {ROW} FROM memories m WHERE id IN \
         (SELECT source FROM edges WHERE target IS NULL AND rel != 'links_to') ORDER BY path"
    );
    index.select(&sql, [], |part, found| part.row(found))
}

/// Whether an edge or a link in the first store has this name.
pub fn is_linked_to(index: &Index, name: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM edges WHERE key = ? LIMIT 1";
    Ok(!index
        .first()
        .select(sql, [name_key(name)], |_| Ok(()))?
        .is_empty())
}

/// Each edge within a store, as its source's id and slug, its relation and its target's slug.
pub fn edge_ends(index: &Index) -> Result<Vec<(Id, String, EdgeType, String)>> {
    let sql = "SELECT a.id, a.slug, e.rel, b.slug FROM edges e JOIN memories a ON a.id = e.source JOIN \
        memories b ON b.id = e.target";
    index.select(sql, [], |part, row| {
        Ok((part.id(row, 0)?, row.get(1)?, row.get(2)?, row.get(3)?))
    })
}

impl FromSql for EdgeType {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str().map(Self::parse)
    }
}

/// The number of incoming edges from its own store, for each selected memory that has any.
pub fn incoming_counts(index: &Index, filter: &Filter) -> Result<Vec<(Id, u32)>> {
    let sql = |condition: &str| {
        format!(
            "SELECT m.id, count(*) FROM memories m CROSS JOIN edges e ON e.target = m.id \
         WHERE {condition} GROUP BY m.id"
        )
    };
    index.select_where(filter, sql, |part, row| Ok((part.id(row, 0)?, row.get(1)?)))
}

/// The number of edges and links in the first store that lead to a memory, and the target name of each one
/// that dangles.
pub fn link_counts(index: &Index) -> Result<(usize, Vec<String>)> {
    let resolved = index
        .first()
        .select("SELECT count(target) FROM edges", [], |row| {
            row.get::<_, i64>(0)
        })?;
    let sql = "SELECT name FROM edges WHERE target IS NULL ORDER BY count(*) OVER (PARTITION BY key) DESC, key";
    Ok((
        resolved.iter().sum::<i64>() as usize,
        index.first().select(sql, [], |row| row.get(0))?,
    ))
}
