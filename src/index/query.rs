//! Finds memories by name and by their fields.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::database::Id;
use super::filter::{Filter, Order};
use super::names::{Naming, name_key};
use super::pool::{Index, completed};
use super::row::{Entry, ROW, Row};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Kind, Memory, path, slug};
use crate::store::{BadFile, Oid, blob_id};

fn select_rows(
    index: &Index,
    sql: &str,
    params: impl rusqlite::Params + Clone,
) -> Result<Vec<Row>> {
    completed(
        index,
        index.select(sql, params, |part, found| part.row(found))?,
    )
}

impl Index<'_> {
    pub fn rows(&self, filter: &Filter, order: Order, limit: Option<usize>) -> Result<Vec<Row>> {
        let sorting = match order {
            Order::NewestFirst => "m.created DESC",
            Order::OldestFirst => "m.created",
            Order::LatestUpdateFirst => "coalesce(m.updated, m.created) DESC",
            Order::LatestArchivedFirst => "m.archived DESC",
            Order::AsItHappened => "coalesce(m.occurred, m.created)",
        };
        // For the newest few of a broad selection, it is quickest to go through all memories by age.
        let is_broad = filter.kinds.len() != 1
            && filter.ids.is_none()
            && filter.domains.is_empty()
            && limit.is_some()
            && matches!(order, Order::NewestFirst);
        let by = if is_broad {
            "INDEXED BY memories_by_age"
        } else {
            ""
        };
        // Without a limit, it is quicker to read the rows in stored order and to sort them here.
        let first = limit
            .and_then(|limit| i64::try_from(limit).ok())
            .map(|most| format!("ORDER BY {sorting}, m.path LIMIT {most}"))
            .unwrap_or_default();
        let sql = |condition: &str| {
            format!(
                "SELECT {ROW}, {} FROM memories m {by} WHERE {condition} {first}",
                sorting.trim_end_matches(" DESC")
            )
        };
        let sign = if sorting.ends_with(" DESC") { -1 } else { 1 };
        let mut rows = self.select_where(filter, sql, |part, found| {
            let last = found.as_ref().column_count() - 1;
            Ok((
                sign * found.get::<_, Option<i64>>(last)?.unwrap_or(0),
                part.row(found)?,
            ))
        })?;
        rows.sort_unstable_by(|(a, first), (b, second)| {
            (a, &first.path, first.id).cmp(&(b, &second.path, second.id))
        });
        rows.truncate(limit.unwrap_or(usize::MAX));
        completed(self, rows.into_iter().map(|(_, row)| row).collect())
    }

    pub fn row(&self, id: Id) -> Result<Row> {
        self.rows(&Filter::of_ids([id]), Order::OldestFirst, None)?
            .pop()
            .ok_or_else(|| Error::new("the index lacks a row").with_kind(ErrorKind::IndexDamaged))
    }

    /// The memory at a path of the first store.
    pub fn at_path(&self, path: &str) -> Result<Option<Row>> {
        let rows = self.parts[0].rows(
            &format!("SELECT {ROW} FROM memories m WHERE path = ?"),
            [path],
        )?;
        Ok(completed(self, rows)?.pop())
    }

    /// The hash of a file of the first store, as it was last read.
    pub fn blob_at(&self, path: &str) -> Result<Option<Oid>> {
        self.first().blob_at(path)
    }

    pub fn entry(&self, row: Row) -> Result<Entry> {
        let sql = "SELECT bytes, trouble FROM texts JOIN memories USING (id) WHERE id = ?";
        let (database, id) = self.locate(row.id)?;
        let (bytes, trouble): (Vec<u8>, Option<String>) = database
            .db
            .prepare_cached(sql)?
            .query_row([id], |row| row.try_into())?;
        let mut memory = match trouble.filter(|_| row.broken && bytes.is_empty()) {
            Some(why) => Memory::unreadable(&row.path, &why),
            None => Memory::parse(&row.path, &bytes),
        };
        memory.assigned_slug = Some(row.slug.clone());
        Ok(Entry {
            blob: blob_id(&bytes),
            memory,
            row,
        })
    }

    /// A memory's file, unparsed.
    pub fn bytes(&self, id: Id) -> Result<Vec<u8>> {
        let (database, id) = self.locate(id)?;
        let mut select = database
            .db
            .prepare_cached("SELECT bytes FROM texts WHERE id = ?")?;
        Ok(select.query_row([id], |row| row.get(0))?)
    }

    /// The hash of a memory's file as it was last read.
    pub fn blob_of(&self, row: &Row) -> Result<Option<Oid>> {
        self.locate(row.id)?.0.blob_at(&row.path)
    }

    /// The memories of a domain that were created between two Unix times, oldest first. Empty if
    /// hundreds were created then, as by an import, since their order then says nothing.
    pub fn created_within(&self, window: (i64, i64), domain: &str) -> Result<Vec<Id>> {
        const CROWD: usize = 200;
        const BETWEEN: &str =
            "FROM memories INDEXED BY memories_by_age WHERE created BETWEEN ? AND ?";
        let sql = format!("SELECT 1 {BETWEEN} LIMIT {CROWD}");
        if self.select(&sql, window, |_, _| Ok(()))?.len() >= CROWD {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT created, length(path), path, id {BETWEEN} AND domain = ?");
        let mut found = self.select(&sql, (window.0, window.1, domain), |part, found| {
            Ok((<(i64, i64, String)>::try_from(found)?, part.id(found, 3)?))
        })?;
        found.sort();
        Ok(found.into_iter().map(|(_, id)| id).collect())
    }

    /// Each memory that has text, with the hash of that text, under which its vectors are stored.
    pub fn content_keys(&self) -> Result<Vec<(Id, i64)>> {
        let sql = "SELECT id, content FROM memories WHERE chars > 0 AND kind != 'domain'";
        self.select(sql, [], |part, row| Ok((part.id(row, 0)?, row.get(1)?)))
    }

    pub fn entries(&self, rows: Vec<Row>) -> Result<Vec<Entry>> {
        rows.into_iter().map(|row| self.entry(row)).collect()
    }

    /// The memories that have the strongest claim to a name: by slug, alias, path, file name or
    /// title.
    pub fn named(&self, name: &str) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW}, n.rank FROM names n JOIN memories m USING (id) WHERE n.key = ?1 \
             AND n.rank = (SELECT min(rank) FROM names WHERE key = ?1) ORDER BY length(m.path), m.path"
        );
        let found = self.select(&sql, [name_key(name)], |part, found| {
            Ok((found.get::<_, i64>("rank")?, part.row(found)?))
        })?;
        let best = found.iter().map(|(rank, _)| *rank).min();
        completed(
            self,
            found
                .into_iter()
                .filter(|(rank, _)| Some(*rank) == best)
                .map(|(_, row)| row)
                .collect(),
        )
    }

    /// Every memory that answers to a name, however weak its claim.
    pub fn all_named(&self, name: &str) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM memories m WHERE id IN (SELECT id FROM names WHERE key = ?)"
        );
        select_rows(self, &sql, [name_key(name)])
    }

    pub fn with_slug(&self, slug: &str) -> Result<Vec<Row>> {
        named_by(self, Naming::Slug, slug)
    }

    pub fn with_title(&self, title: &str) -> Result<Vec<Row>> {
        named_by(self, Naming::Title, title)
    }

    pub fn with_source(&self, id: &str) -> Result<Vec<Row>> {
        named_by(self, Naming::Source, id)
    }

    /// The memory that a link with this name leads to, in a file of the first store.
    pub fn link_target(&self, name: &str) -> Result<Option<Row>> {
        self.link_from(&self.parts[0].store, "", name)
    }

    /// Whether a word of a text is a memory's slug, in any letter case, or one of its former slugs.
    /// A domain's node does not count, nor does a file that is just named so, such as `Node.js.md`.
    pub fn has_slug_like(&self, word: &str) -> Result<bool> {
        let is_former =
            |row: &Row| slug::is_slug(word) && !path::stem(&row.path).eq_ignore_ascii_case(word);
        Ok(self.link_target(word)?.is_some_and(|row| {
            row.kind != Kind::Domain && (row.slug.eq_ignore_ascii_case(word) || is_former(&row))
        }))
    }

    pub fn slugs(&self) -> Result<Vec<String>> {
        self.select("SELECT slug FROM memories", [], |_, row| row.get(0))
    }

    pub fn any(&self, filter: &Filter) -> Result<bool> {
        let sql = |condition: &str| format!("SELECT 1 FROM memories m WHERE {condition} LIMIT 1");
        Ok(!self.select_where(filter, sql, |_, _| Ok(()))?.is_empty())
    }

    pub fn count(&self, filter: &Filter) -> Result<usize> {
        let counted = counted_in(filter.is_coarse());
        let sql = |condition: &str| format!("SELECT {counted} WHERE {condition}");
        Ok(self
            .select_where(filter, sql, |_, row| row.get::<_, i64>(0))?
            .into_iter()
            .sum::<i64>() as usize)
    }

    pub fn count_by(&self, column: Column, filter: &Filter) -> Result<Vec<(String, usize)>> {
        let counted = counted_in(filter.is_coarse() && !matches!(column, Column::Agent));
        let column = match column {
            Column::Kind => "kind",
            Column::Domain => "domain",
            Column::Agent => "agent",
        };
        let sql =
            |condition: &str| format!("SELECT {column}, {counted} WHERE {condition} GROUP BY 1");
        let mut counts = BTreeMap::new();
        for (value, count) in
            self.select_where(filter, sql, |_, row| <(String, i64)>::try_from(row))?
        {
            *counts.entry(value).or_default() += count as usize;
        }
        Ok(counts.into_iter().collect())
    }

    /// The files of the first store that have a problem, each with its line and message.
    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let sql = "SELECT path, trouble_line, trouble FROM memories INDEXED BY memories_troubled \
            WHERE trouble IS NOT NULL ORDER BY path";
        self.first().select(sql, [], |row| {
            Ok(BadFile {
                path: row.get(0)?,
                line: row.get(1)?,
                message: row.get(2)?,
            })
        })
    }

    pub fn conflicted(&self) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM memories m INDEXED BY memories_conflicted WHERE conflicted = 1 ORDER BY path"
        );
        select_rows(self, &sql, [])
    }

    /// Each group of memories in the first store that share a slug, the likely original first.
    pub fn duplicates(&self) -> Result<Vec<Vec<Row>>> {
        let sql = format!(
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.rank = 0 AND n.key IN \
             (SELECT key FROM names WHERE rank = 0 GROUP BY key HAVING count(*) > 1) \
             ORDER BY lower(m.slug), length(m.path), m.path"
        );
        let rows = self.parts[0].rows(&sql, [])?;
        Ok(rows
            .chunk_by(|a, b| name_key(&a.slug) == name_key(&b.slug))
            .map(<[Row]>::to_vec)
            .collect())
    }
}

/// The count expression and `FROM` clause of a query that counts memories.
fn counted_in(is_coarse: bool) -> &'static str {
    match is_coarse {
        true => "coalesce(sum(number), 0) FROM counts m",
        false => "count(*) FROM memories m",
    }
}

fn named_by(index: &Index, naming: Naming, name: &str) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.key = ? AND n.rank = ? ORDER BY m.path"
    );
    select_rows(index, &sql, [name_key(name), naming as i64])
}

/// What memories can be counted by.
pub enum Column {
    Kind,
    Domain,
    Agent,
}

/// The ids of the memories that a filter lets through.
pub fn ids(index: &Index, filter: &Filter) -> Result<Vec<Id>> {
    let sql = |condition: &str| format!("SELECT id FROM memories m WHERE {condition}");
    index.select_where(filter, sql, |part, found| part.id(found, 0))
}

/// The live memories that an agent wrote and no person has kept since, latest change first.
pub fn unreviewed(index: &Index) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT {ROW} FROM memories m INDEXED BY memories_unreviewed WHERE unreviewed = 1 AND archived IS NULL"
    );
    let mut rows = select_rows(index, &sql, [])?;
    rows.sort_by_key(|row| Reverse((row.updated, row.id)));
    Ok(rows)
}
