//! What brings a memory before an agent, kept so that a hook need not parse any file.

use rusqlite::Error::QueryReturnedNoRows;

use super::database::{Id, Index};
use crate::error::Result;
use crate::format::Key;

/// Each keyword, path and `always` flag of a rule or decision, after its key.
pub fn all(index: &Index) -> Result<Vec<(Id, Key, String)>> {
    index.select("SELECT id, key, value FROM triggers", [], |row| {
        let key = Key::named(row.get_ref(1)?.as_str()?).ok_or(QueryReturnedNoRows)?;
        Ok((row.get(0)?, key, row.get(2)?))
    })
}
