//! Deletes memories. Their text stays in the store's history.

use std::collections::HashSet;

use crate::error::Result;
use crate::index::{Entry, graph};
use crate::store::Operation;
use crate::stores::Tx;

/// Deletes memories, with a notice for each edge that is left dangling.
pub fn delete(tx: &mut Tx, entries: &[Entry]) -> Result<()> {
    let going: HashSet<_> = entries.iter().map(|entry| entry.row.id).collect();
    for entry in entries {
        tx.did(Operation::Delete, &entry.row.slug);
        tx.remove(&entry.memory)?;
        for (source, rel) in graph::sources(tx.before.all, entry.row.id)? {
            if !going.contains(&source.id) {
                let (from, to) = (source.name(), &entry.row.slug);
                tx.before
                    .notice(format!("left dangling: {from} {rel} {to}"));
            }
        }
    }
    Ok(())
}
