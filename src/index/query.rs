//! Finds memories by name and by their fields.

use rusqlite::params_from_iter;

use super::database::{Id, Index};
use super::filter::{Filter, Order};
use super::project::{Naming, name_key};
use super::row::{Entry, ROW, Row, row};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Memory;
use crate::store::{BadFile, blob_id};

impl Index {
    pub fn rows(&self, filter: &Filter, order: Order, limit: Option<usize>) -> Result<Vec<Row>> {
        let (condition, params) = filter.sql();
        let order = match order {
            Order::NewestFirst => "m.created DESC",
            Order::OldestFirst => "m.created",
            Order::LatestUpdateFirst => "coalesce(m.updated, m.created) DESC",
            Order::LatestArchivedFirst => "m.archived DESC",
            Order::AsItHappened => "coalesce(m.occurred, m.created)",
        };
        // The newest few of a broad selection are found soonest by going through all in order.
        let is_broad = filter.kinds.len() != 1
            && filter.ids.is_none()
            && filter.domains.is_empty()
            && limit.is_some()
            && order == "m.created DESC";
        let by = if is_broad {
            "INDEXED BY memories_by_age"
        } else {
            ""
        };
        let limit = limit
            .and_then(|limit| i64::try_from(limit).ok())
            .unwrap_or(-1);
        let sql = format!(
            "SELECT {ROW} FROM memories m {by} WHERE {condition} ORDER BY {order}, \
                m.path LIMIT {limit}"
        );
        self.select(&sql, params_from_iter(params), row)
    }

    pub fn row(&self, id: Id) -> Result<Row> {
        let rows = self.select(
            &format!("SELECT {ROW} FROM memories m WHERE id = ?"),
            [id],
            row,
        )?;
        rows.into_iter()
            .next()
            .ok_or_else(|| Error::new("the index lacks a row").with_kind(ErrorKind::IndexDamaged))
    }

    pub fn at_path(&self, path: &str) -> Result<Option<Row>> {
        Ok(self
            .select(
                &format!("SELECT {ROW} FROM memories m WHERE path = ?"),
                [path],
                row,
            )?
            .pop())
    }

    pub fn entry(&self, row: Row) -> Result<Entry> {
        let sql = "SELECT bytes, trouble FROM texts JOIN memories USING (id) WHERE id = ?";
        let (bytes, trouble): (Vec<u8>, Option<String>) = self
            .db
            .prepare_cached(sql)?
            .query_row([row.id], |row| row.try_into())?;
        let memory = match trouble.filter(|_| row.broken && bytes.is_empty()) {
            Some(why) => Memory::unreadable(&row.path, &why),
            None => Memory::parse(&row.path, &bytes),
        };
        Ok(Entry {
            blob: blob_id(&bytes),
            memory,
            row,
        })
    }

    pub fn entries(&self, rows: Vec<Row>) -> Result<Vec<Entry>> {
        rows.into_iter().map(|row| self.entry(row)).collect()
    }

    /// The memories that have the strongest claim to a name: by slug, alias, path, file name or
    /// title.
    pub fn named(&self, name: &str) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.key = ?1 \
             AND n.rank = (SELECT min(rank) FROM names WHERE key = ?1) ORDER BY length(m.path), m.path"
        );
        self.select(&sql, [name_key(name)], row)
    }

    pub fn with_slug(&self, slug: &str) -> Result<Vec<Row>> {
        self.named_by(Naming::Slug, slug)
    }

    pub fn with_title(&self, title: &str) -> Result<Vec<Row>> {
        self.named_by(Naming::Title, title)
    }

    pub fn with_source(&self, id: &str) -> Result<Vec<Row>> {
        self.named_by(Naming::Source, id)
    }

    fn named_by(&self, naming: Naming, name: &str) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.key = ? AND \
                n.rank = ? ORDER BY m.path"
        );
        self.select(&sql, [name_key(name), naming as i64], row)
    }

    pub fn slugs(&self) -> Result<Vec<String>> {
        self.select("SELECT slug FROM memories", [], |row| row.get(0))
    }

    pub fn any(&self, filter: &Filter) -> Result<bool> {
        let (condition, params) = filter.sql();
        let sql = format!("SELECT 1 FROM memories m WHERE {condition} LIMIT 1");
        Ok(!self
            .select(&sql, params_from_iter(params), |_| Ok(()))?
            .is_empty())
    }

    pub fn count(&self, filter: &Filter) -> Result<usize> {
        let (condition, params) = filter.sql();
        let sql = format!("SELECT count(*) FROM memories m WHERE {condition}");
        Ok(self
            .db
            .query_row(&sql, params_from_iter(params), |row| row.get::<_, i64>(0))?
            as usize)
    }

    pub fn count_by(&self, column: Column, filter: &Filter) -> Result<Vec<(String, usize)>> {
        let column = match column {
            Column::Kind => "kind",
            Column::Domain => "domain",
        };
        let (condition, params) = filter.sql();
        let sql = format!(
            "SELECT {column}, count(*) FROM memories m WHERE {condition} GROUP BY 1 ORDER BY 1"
        );
        self.select(&sql, params_from_iter(params), |row| {
            Ok((row.get(0)?, row.get::<_, i64>(1)? as usize))
        })
    }

    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let sql = "SELECT path, trouble_line, trouble FROM memories INDEXED BY memories_troubled \
            WHERE trouble IS NOT NULL ORDER BY path";
        self.select(sql, [], |row| {
            Ok(BadFile {
                path: row.get(0)?,
                line: row.get(1)?,
                message: row.get(2)?,
            })
        })
    }

    pub fn conflicted(&self) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM memories m INDEXED BY memories_conflicted WHERE \
                conflicted = 1 ORDER BY path"
        );
        self.select(&sql, [], row)
    }

    /// Each group of memories that share a slug, the likely original first.
    pub fn duplicates(&self) -> Result<Vec<Vec<Row>>> {
        let sql = format!(
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.rank = 0 AND n.key IN \
             (SELECT key FROM names WHERE rank = 0 GROUP BY key HAVING count(*) > 1) \
             ORDER BY lower(m.slug), length(m.path), m.path"
        );
        let rows = self.select(&sql, [], row)?;
        Ok(rows
            .chunk_by(|a, b| name_key(&a.slug) == name_key(&b.slug))
            .map(<[Row]>::to_vec)
            .collect())
    }
}

/// What memories can be counted by.
pub enum Column {
    Kind,
    Domain,
}

/// The ids of the memories that a filter lets through.
pub fn ids(index: &Index, filter: &Filter) -> Result<Vec<Id>> {
    let (condition, params) = filter.sql();
    let sql = format!("SELECT id FROM memories m WHERE {condition}");
    index.select(&sql, params_from_iter(params), |row| row.get(0))
}

/// The live memories that an agent wrote and no person has kept since, latest change first.
pub fn unreviewed(index: &Index) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT {ROW} FROM memories m INDEXED BY memories_unreviewed WHERE unreviewed = 1 \
         AND archived IS NULL ORDER BY coalesce(updated, created) DESC, id DESC"
    );
    index.select(&sql, [], row)
}
