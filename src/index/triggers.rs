//! The triggers that bring a memory to an agent. They are indexed so that a hook need not parse any file.

use super::database::Id;
use super::pool::Index;
use crate::error::Result;
use crate::format::{Key, Kind, Memory, shape};

/// The keys that list occasions for a memory to arrive.
pub const LISTS: [Key; 3] = [Key::Keywords, Key::Paths, Key::Commands];

/// A memory's rows in the table `triggers`: each item of those lists, each flag that is set, and under
/// `source` the place of an imported rule in the order of its files.
pub fn of(memory: &Memory) -> Vec<(Key, String)> {
    // A domain's triggers bring its memories, not the node itself.
    if memory.kind() == Kind::Domain {
        return Vec::new();
    }
    let items = LISTS.into_iter().flat_map(|key| {
        shape::list(memory, key)
            .into_iter()
            .map(move |item| (key, item))
    });
    let flags = [Key::Always, Key::Pinned]
        .into_iter()
        .filter(|key| memory.flag(key));
    let flags = flags.chain(shape::is_on_request(memory).then_some(Key::OnRequest));
    let order = memory
        .source("order")
        .map(|order| (Key::Source, order.to_owned()));
    items
        .chain(flags.map(|key| (key, String::new())))
        .chain(order)
        .collect()
}

/// Each memory that has this key, with each of its values.
pub fn with_key(index: &Index, key: Key) -> Result<Vec<(Id, String)>> {
    let sql = "SELECT id, value FROM triggers WHERE key = ?";
    index.select(sql, [key.name()], |part, row| {
        Ok((part.id(row, 0)?, row.get(1)?))
    })
}

pub fn has(index: &Index, id: Id, key: Key) -> Result<bool> {
    let sql = "SELECT 1 FROM triggers WHERE id = ? AND key = ?";
    let (database, id) = index.locate(id)?;
    Ok(!database
        .select(sql, (id, key.name()), |_| Ok(()))?
        .is_empty())
}
