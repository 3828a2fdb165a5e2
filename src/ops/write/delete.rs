//! Deletes memories. Their text stays in the store's history.

use std::collections::HashSet;

use super::leftovers;
use crate::error::Result;
use crate::index::{Entry, graph};
use crate::store::Operation;
use crate::stores::Tx;

/// Also names the edges that now lead nowhere.
pub fn delete(tx: &mut Tx, entries: &[Entry]) -> Result<()> {
    let going: HashSet<_> = entries.iter().map(|entry| entry.row.id).collect();
    let mut unsent = Vec::new();
    for entry in entries {
        tx.did(Operation::Delete, &entry.row.slug);
        tx.remove(&entry.memory)?;
        let is_unsent = leftovers::is_unsent(tx.before, entry)?;
        for (source, rel) in graph::sources(tx.before.all, entry.row.id)? {
            let loses_edge = is_unsent && source.store == entry.row.store;
            if !going.contains(&source.id) && !loses_edge {
                let (from, to) = (source.name(), &entry.row.slug);
                tx.before
                    .notice(format!("left dangling: {from} {rel} {to}"));
            }
        }
        unsent.extend(is_unsent.then_some(entry));
    }
    // Nobody else has seen these memories, so no trace of them may go up with the next sync.
    leftovers::remove_edges_to(tx, &unsent)?;
    leftovers::remove_own_attachments(tx, &unsent)
}
