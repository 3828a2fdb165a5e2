//! Finds memories by name and by their fields.

use rusqlite::params_from_iter;
use rusqlite::types::Value as Sql;

use super::Index;
use super::project::{Naming, name_key, tag_mark};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Kind, Memory, Moment};
use crate::store::git::blob_id;
use crate::store::worktree::scan::bucket_of;
use crate::store::{BadFile, Oid};

/// A memory's row. It holds within one snapshot of the index, and no longer.
pub type Id = i64;

/// What the index knows of a memory without parsing it. Times are Unix seconds.
#[derive(Debug, Clone)]
pub struct Row {
    pub id: Id,
    pub path: String,
    pub slug: String,
    pub kind: Kind,
    pub domain: String,
    /// Cut short if it is very long.
    pub title: String,
    pub created: i64,
    pub updated: i64,
    pub occurred: Option<i64>,
    pub archived: bool,
    pub conflicted: bool,
    pub superseded: bool,
    pub broken: bool,
    /// The length of its title, body and rationale.
    pub chars: usize,
}

impl Row {
    /// What a reader has to know before trusting the memory.
    pub fn warnings(&self) -> Vec<&'static str> {
        let all = [
            (self.archived, "archived"),
            (self.superseded, "superseded"),
            (self.conflicted, "conflict"),
            (self.broken, "broken"),
        ];
        all.into_iter()
            .filter_map(|(applies, word)| applies.then_some(word))
            .collect()
    }

    /// The warnings, to follow its slug.
    pub fn marks(&self) -> String {
        self.warnings()
            .iter()
            .map(|word| format!(" [{word}]"))
            .collect()
    }
}

/// A whole memory.
#[derive(Debug, Clone)]
pub struct Entry {
    pub row: Row,
    pub memory: Memory,
    /// The hash of the file as it was read.
    pub blob: Oid,
}

impl Entry {
    pub fn created(&self) -> Moment {
        self.memory
            .moment("created")
            .unwrap_or(Moment::from_unix(self.row.created))
    }

    pub fn updated(&self) -> Moment {
        self.memory.moment("updated").unwrap_or(self.created())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Life {
    #[default]
    Live,
    Archived,
    Any,
}

/// Each part that is set must hold. Within a list, any one item will do.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub domains: Vec<String>,
    pub kinds: Vec<Kind>,
    pub tags: Vec<String>,
    pub ids: Option<Vec<Id>>,
    pub life: Life,
    /// Bounds on when it happened, or else was recorded.
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub except_domains: Vec<String>,
    pub max_chars: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub enum Order {
    NewestFirst,
    OldestFirst,
    LatestUpdateFirst,
    LatestArchivedFirst,
    /// By when it happened, or else was recorded.
    AsItHappened,
}

/// A list this short is written into the query, where it helps SQLite to choose an index.
const MAX_SPELLED_OUT: usize = 32;

pub const ROW: &str = "m.id, m.path, m.slug, m.kind, m.domain, m.title, m.created, \
    coalesce(m.updated, m.created), m.occurred, m.archived IS NOT NULL, m.conflicted, \
    EXISTS (SELECT 1 FROM edges e JOIN memories newer ON newer.id = e.source \
        WHERE e.target = m.id AND e.rel = 'supersedes' AND newer.archived IS NULL AND newer.id != m.id), \
    m.broken, m.chars";

pub fn row(row: &rusqlite::Row) -> rusqlite::Result<Row> {
    Ok(Row {
        id: row.get(0)?,
        path: row.get(1)?,
        slug: row.get(2)?,
        kind: Kind::from_name(row.get_ref(3)?.as_str()?).unwrap_or(Kind::Document),
        domain: row.get(4)?,
        title: row.get(5)?,
        created: row.get(6)?,
        updated: row.get(7)?,
        occurred: row.get(8)?,
        archived: row.get(9)?,
        conflicted: row.get(10)?,
        superseded: row.get(11)?,
        broken: row.get(12)?,
        chars: row.get::<_, i64>(13)? as usize,
    })
}

impl Filter {
    pub fn of_kind(kind: Kind) -> Self {
        Self {
            kinds: vec![kind],
            ..Self::default()
        }
    }

    /// These memories, archived or not.
    pub fn of_ids(ids: impl IntoIterator<Item = Id>) -> Self {
        Self {
            ids: Some(ids.into_iter().collect()),
            life: Life::Any,
            ..Self::default()
        }
    }

    /// A condition on the memories table `m`, and its parameters.
    pub fn sql(&self) -> (String, Vec<Sql>) {
        let (mut parts, mut params) = (Vec::new(), Vec::<Sql>::new());
        // A list goes in as one JSON value, since SQLite limits how many terms a statement may have.
        let listed = |items: serde_json::Value| Sql::from(items.to_string());
        let mut among = |column: &str, negation: &str, mut items: Vec<String>| {
            if items.len() > MAX_SPELLED_OUT {
                parts.push(format!(
                    "{column} {negation} IN (SELECT value FROM json_each(?))"
                ));
                params.push(listed(items.into()));
            } else if !items.is_empty() {
                parts.push(format!(
                    "{column} {negation} IN ({})",
                    vec!["?"; items.len()].join(", ")
                ));
                params.extend(items.drain(..).map(Sql::from));
            }
        };
        among("m.domain", "", self.domains.clone());
        among("m.domain", "NOT", self.except_domains.clone());
        among(
            "m.kind",
            "",
            self.kinds.iter().map(|kind| kind.name().into()).collect(),
        );
        let tags =
            (!self.tags.is_empty()).then(|| self.tags.iter().map(|tag| tag_mark(tag)).collect());
        let conditions = [
            (
                "m.id IN (SELECT value FROM json_each(?))",
                self.ids.clone().map(|ids| listed(ids.into())),
            ),
            (
                "m.tags != '' AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(m.tags, value))",
                tags.map(listed),
            ),
            (
                "coalesce(m.occurred, m.created) >= ?",
                self.since.map(Sql::from),
            ),
            (
                "coalesce(m.occurred, m.created) <= ?",
                self.until.map(Sql::from),
            ),
            (
                "m.chars <= ?",
                self.max_chars.map(|max| Sql::from(max.min(1 << 30) as i64)),
            ),
        ];
        for (condition, value) in conditions {
            parts.extend(value.is_some().then(|| condition.into()));
            params.extend(value);
        }
        parts.push(match self.life {
            Life::Live => "m.archived IS NULL".into(),
            Life::Archived => "m.archived IS NOT NULL".into(),
            Life::Any => "1".into(),
        });
        (parts.join(" AND "), params)
    }
}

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
            "SELECT {ROW} FROM memories m {by} WHERE {condition} ORDER BY {order}, m.path LIMIT {limit}"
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

    /// The memories that have the strongest claim to a name: by slug, alias, path, file name or title.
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
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.key = ? AND n.rank = ? ORDER BY m.path"
        );
        self.select(&sql, [name_key(name), naming as i64], row)
    }

    /// Every file of the work tree, attachments included.
    pub fn files(&self) -> Result<Vec<String>> {
        self.select(
            "SELECT path FROM files WHERE stamp IS NOT NULL ORDER BY path",
            [],
            |row| row.get(0),
        )
    }

    pub fn has_file(&self, path: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM files WHERE bucket = ? AND path = ? AND stamp IS NOT NULL";
        Ok(!self
            .select(sql, (bucket_of(path), path), |_| Ok(()))?
            .is_empty())
    }

    /// The files in which merges have kept the side that they did not show.
    pub fn kept_copies(&self) -> Result<Vec<String>> {
        let sql = "SELECT path FROM files INDEXED BY files_kept_copies WHERE instr(path, '.conflict-') AND stamp IS NOT NULL ORDER BY path";
        self.select(sql, [], |row| row.get(0))
    }

    /// Each keyword, path and `always` flag of a rule or decision, after its key.
    pub fn triggers(&self) -> Result<Vec<(Id, String, String)>> {
        self.select("SELECT id, key, value FROM triggers", [], |row| {
            row.try_into()
        })
    }

    pub fn slugs(&self) -> Result<Vec<String>> {
        self.select("SELECT slug FROM memories", [], |row| row.get(0))
    }

    /// The hash of a memory's file as it was last read.
    pub fn blob_at(&self, path: &str) -> Result<Option<Oid>> {
        let sql = "SELECT blob FROM files WHERE bucket = ? AND path = ? AND blob IS NOT NULL";
        let blob = self
            .select(sql, (bucket_of(path), path), |row| row.get::<_, Vec<u8>>(0))?
            .pop();
        Ok(blob.and_then(|bytes| Oid::from_bytes(&bytes).ok()))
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

    pub fn count_by_kind(&self, filter: &Filter) -> Result<Vec<(String, usize)>> {
        self.count_by("kind", filter)
    }

    pub fn count_by_domain(&self, filter: &Filter) -> Result<Vec<(String, usize)>> {
        self.count_by("domain", filter)
    }

    fn count_by(&self, column: &str, filter: &Filter) -> Result<Vec<(String, usize)>> {
        let (condition, params) = filter.sql();
        let sql = format!(
            "SELECT {column}, count(*) FROM memories m WHERE {condition} GROUP BY 1 ORDER BY 1"
        );
        self.select(&sql, params_from_iter(params), |row| {
            Ok((row.get(0)?, row.get::<_, i64>(1)? as usize))
        })
    }

    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let sql = "SELECT path, trouble_line, trouble FROM memories INDEXED BY memories_troubled WHERE trouble IS NOT NULL ORDER BY path";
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
            "SELECT {ROW} FROM memories m INDEXED BY memories_conflicted WHERE conflicted = 1 ORDER BY path"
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
