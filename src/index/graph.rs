//! Follows edges.

use super::project::{Naming, name_key};
use super::query::{ROW, row};
use super::{Id, Index, Row};
use crate::error::Result;

impl Index {
    /// The memory that a link or an edge with this name leads to.
    pub fn link_target(&self, name: &str) -> Result<Option<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM names n JOIN memories m USING (id) WHERE n.key = ? AND n.rank < ? \
             ORDER BY n.rank, length(m.path), m.path LIMIT 1"
        );
        Ok(self
            .select(&sql, [name_key(name), Naming::Title as i64], row)?
            .pop())
    }

    /// The memories with an edge to this one, each with the relation.
    pub fn sources(&self, target: Id) -> Result<Vec<(Row, String)>> {
        let sql = format!(
            "SELECT DISTINCT {ROW}, link.rel FROM edges link JOIN memories m ON m.id = link.source \
             WHERE link.target = ? ORDER BY m.path, link.rel"
        );
        self.select(&sql, [target], |found| Ok((row(found)?, found.get("rel")?)))
    }
}
