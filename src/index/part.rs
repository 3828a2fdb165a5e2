//! One store's share of the index.

use std::sync::Arc;

use rusqlite::types::Value as Sql;

use super::database::{Database, Id};
use super::filter::Filter;
use super::resolve;
use super::row::{self, ROW, Row};
use crate::error::Result;
use crate::store::PROJECT;

/// The size of each store's range of ids. The ranges do not overlap, so an id also tells which store a memory
/// is in.
const IDS: Id = 1 << 40;

#[derive(Clone)]
pub struct Part<'a> {
    pub(super) database: &'a Database,
    pub store: Arc<str>,
    /// The start of this store's range of ids, which is added to the ids in its database.
    pub(super) first_id: Id,
}

impl<'a> Part<'a> {
    pub fn new(number: usize, store: Arc<str>, database: &'a Database) -> Self {
        Self {
            database,
            store,
            first_id: number as Id * IDS,
        }
    }

    /// Converts an id to the one in this store's database. None for a memory of another store.
    pub(super) fn local(&self, id: Id) -> Option<Id> {
        Some(id - self.first_id).filter(|local| (0..IDS).contains(local))
    }

    /// Reads a database id from a column of a result, and converts it to an id that is unique across stores.
    pub(super) fn id(&self, found: &rusqlite::Row, column: usize) -> rusqlite::Result<Id> {
        Ok(self.first_id + found.get::<_, Id>(column)?)
    }

    pub(super) fn row(&self, found: &rusqlite::Row) -> rusqlite::Result<Row> {
        row::row(found, &self.store, self.first_id)
    }

    pub(super) fn rows(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<Row>> {
        self.database.select(sql, params, |found| self.row(found))
    }

    /// The filter as an SQL condition on this store's table `m`. None if no memory of this store can pass.
    pub(super) fn condition(&self, filter: &Filter) -> Option<(String, Vec<Sql>)> {
        let mut own = filter.clone();
        match filter.project.filter(|_| &*self.store == PROJECT) {
            Some(true) => (own.domains, own.except_domains) = Default::default(),
            Some(false) => return None,
            None => {}
        }
        if let Some(ids) = &mut own.ids {
            *ids = ids.iter().filter_map(|id| self.local(*id)).collect();
        }
        let is_wanted = filter
            .store
            .as_ref()
            .is_none_or(|store| **store == *self.store);
        (is_wanted && own.ids.as_ref().is_none_or(|ids| !ids.is_empty())).then(|| own.sql())
    }

    /// The memory that a link in the file at `from` leads to.
    pub(super) fn link_target(&self, from: &str, name: &str) -> Result<Option<Row>> {
        let Some(id) = resolve::link(self.database, from, name)? else {
            return Ok(None);
        };
        Ok(self
            .rows(&format!("SELECT {ROW} FROM memories m WHERE id = ?"), [id])?
            .pop())
    }
}
