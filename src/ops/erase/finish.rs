//! What follows the commit point of an erasure, on the clone that made it and on those that follow.

use super::history::purge;
use crate::error::Result;
use crate::format::edge;
use crate::format::marker;
use crate::index::Database;
use crate::index::database::TIMEOUT;
use crate::index::graph;
use crate::ops::{read, write};
use crate::store::Store;
use crate::store::commit::Lock;
use crate::store::{Allow, Operation};
use crate::stores::Settings;
use crate::stores::{OpenStore, Tx};

/// Removes the old history and all that was derived from it. The vectors of the memories that stay
/// are kept, since making them again takes minutes.
pub fn finish(open: &mut OpenStore) -> Result<()> {
    let has_vectors =
        open.with_fresh_index(|open| open.view(|view| read::hold_vectors(&view.first())))?;
    open.close_index();
    drop(open.writer()?);
    if has_vectors {
        open.alone()
            .read(|view| read::save_held_vectors(&view.first()))?;
    }
    Ok(())
}

/// Removes the edges that led to an erased memory. Tells whether there were any.
pub fn drop_edges(open: &mut OpenStore) -> Result<bool> {
    let change = |tx: &mut Tx| {
        let mut has_changed = false;
        for row in graph::with_dangling_edges(tx.before.index)? {
            let mut memory = tx.before.index.entry(row)?.memory;
            edge::retain(&mut memory, |edge| !marker::is_marker(&edge.to));
            if memory.is_changed() && tx.obstacle(&memory.path)?.is_none() {
                has_changed |= write::put_if_changed(tx, memory)?.effect == write::Effect::Changed;
            }
        }
        tx.did(Operation::Erase, "the edges to what was erased");
        Ok(has_changed)
    };
    match open.alone().dry_run(Allow::default(), change)? {
        true => open
            .alone()
            .write(Allow::default(), change, |_, has_changed| Ok(*has_changed)),
        false => Ok(false),
    }
}

/// The part of an erasure after its commit point, which the next holder of the lock does.
pub fn finish_pending(store: &Store, _: &Settings, lock: &Lock) -> Result<Vec<String>> {
    Ok(Vec::from_iter(purge::finish(store, lock, || {
        Database::discard(store, TIMEOUT)
    })?))
}
