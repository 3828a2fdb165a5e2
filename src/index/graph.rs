//! Follows edges.

use rusqlite::types::{FromSql, FromSqlResult, ValueRef};

use super::database::{Id, Index};
use super::filter::Filter;
use super::project::{Naming, fallback_key, name_key};
use super::row::{ROW, Row, row};
use crate::error::Result;
use crate::format::{EdgeType, Kind};

/// An edge between two different memories.
#[derive(Debug, Clone)]
pub struct IndexedEdge {
    pub from: Id,
    pub rel: EdgeType,
    pub to: Id,
    /// Neither end is archived.
    pub live: bool,
    pub from_kind: Kind,
    pub from_updated: i64,
}

impl Index {
    /// The memory that a link or an edge with this name leads to.
    pub fn link_target(&self, name: &str) -> Result<Option<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.key = ? AND n.rank < ? \
             ORDER BY n.rank, length(m.path), m.path LIMIT 1"
        );
        for key in [name_key(name)].into_iter().chain(fallback_key(name)) {
            if let Some(found) = self.select(&sql, [key, Naming::Title as i64], row)?.pop() {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// The memories with an edge to this one, each with the relation.
pub fn sources(index: &Index, target: Id) -> Result<Vec<(Row, EdgeType)>> {
    let sql = format!(
        "SELECT DISTINCT {ROW}, link.rel FROM edges link JOIN memories m ON m.id = link.source \
         WHERE link.target = ? ORDER BY m.path, link.rel"
    );
    index.select(&sql, [target], |found| Ok((row(found)?, found.get("rel")?)))
}

/// The edges with an end among these memories.
pub fn edges(index: &Index, filter: &Filter) -> Result<Vec<IndexedEdge>> {
    let (condition, params) = filter.sql();
    let by_end = |end| {
        format!(
            "SELECT e.source, e.rel, e.target, a.archived IS NULL AND b.archived IS NULL, a.kind, coalesce(a.updated, a.created) \
         FROM memories m CROSS JOIN edges e ON e.{end} = m.id CROSS JOIN memories a ON a.id = e.source \
         CROSS JOIN memories b ON b.id = e.target WHERE {condition} AND e.source != e.target"
        )
    };
    let sql = format!(
        "{} UNION ALL {} AND e.source NOT IN (SELECT id FROM memories m WHERE {condition})",
        by_end("source"),
        by_end("target")
    );
    let mut edges = index.select(
        &sql,
        rusqlite::params_from_iter(params.iter().cycle().take(3 * params.len())),
        |row| {
            Ok(IndexedEdge {
                from: row.get(0)?,
                rel: row.get(1)?,
                to: row.get(2)?,
                live: row.get(3)?,
                from_kind: Kind::from_name(row.get_ref(4)?.as_str()?).unwrap_or(Kind::Document),
                from_updated: row.get(5)?,
            })
        },
    )?;
    // One memory may name another in two ways.
    edges.sort_unstable_by(|a, b| (a.from, a.rel.name(), a.to).cmp(&(b.from, b.rel.name(), b.to)));
    edges.dedup_by(|a, b| (a.from, &a.rel, a.to) == (b.from, &b.rel, b.to));
    Ok(edges)
}

/// The memories that state an edge which leads nowhere.
pub fn with_dangling_edges(index: &Index) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT {ROW} FROM memories m WHERE id IN \
         (SELECT source FROM edges WHERE target IS NULL AND rel != 'links_to') ORDER BY path"
    );
    index.select(&sql, [], row)
}

/// Each edge that leads somewhere, as its source's slug, its relation and its target's slug.
pub fn edge_ends(index: &Index) -> Result<Vec<(String, EdgeType, String)>> {
    let sql = "SELECT a.slug, e.rel, b.slug FROM edges e JOIN memories a ON a.id = e.source JOIN \
        memories b ON b.id = e.target";
    index.select(sql, [], |row| row.try_into())
}

impl FromSql for EdgeType {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str().map(Self::parse)
    }
}

/// For each memory of a selection that others point to, how many edges do.
pub fn incoming_counts(index: &Index, filter: &Filter) -> Result<Vec<(Id, u32)>> {
    let (condition, params) = filter.sql();
    let sql = format!(
        "SELECT m.id, count(*) FROM memories m CROSS JOIN edges e ON e.target = m.id \
         WHERE {condition} GROUP BY m.id"
    );
    index.select(&sql, rusqlite::params_from_iter(params), |row| {
        row.try_into()
    })
}
