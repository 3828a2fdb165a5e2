//! What follows the commit point of an erasure, on the clone that made it and on those that follow.

use super::history::cleanup;
use crate::error::Result;
use crate::format::edge;
use crate::format::marker;
use crate::format::{Key, Memory};
use crate::index::Index;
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
    // Taking the write lock runs `finish_pending`, which does the removing.
    drop(open.writer()?);
    if has_vectors {
        open.alone()
            .read(|view| read::save_held_vectors(&view.first()))?;
    }
    Ok(())
}

/// Removes the edges that led to an erased memory. Returns whether there were any.
pub fn drop_edges(open: &mut OpenStore) -> Result<bool> {
    mend(open, "the edges to what was erased", |index| {
        let entries = index.entries(graph::with_dangling_edges(index)?)?;
        let mut memories: Vec<_> = entries.into_iter().map(|entry| entry.memory).collect();
        for memory in &mut memories {
            edge::retain(memory, |edge| !marker::is_marker(&edge.to));
        }
        Ok(memories)
    })
}

/// Keeps other memories from inheriting the slug of an erased memory. Memories whose paths give the same
/// slug are told apart by a suffix, and one of them loses its suffix when the first is erased. `former` has
/// the path and old slug of each such memory. If any slug has changed, every one of them gets its old slug
/// written into its file, since otherwise the next would inherit the slug instead.
pub fn keep_slugs(open: &mut OpenStore, former: &[(String, String)]) -> Result<bool> {
    mend(open, "keep the slugs of other memories", |index| {
        let (mut memories, mut has_inherited) = (Vec::new(), false);
        for (path, slug) in former {
            if let Some(row) = index.at_path(path)? {
                has_inherited |= row.slug != *slug;
                memories.push(index.entry(row)?.memory.with(Key::Slug, slug.as_str()));
            }
        }
        Ok(if has_inherited { memories } else { Vec::new() })
    })
}

/// Commits the memories returned by `mended` that have changed. Returns whether there were any.
fn mend(
    open: &mut OpenStore,
    summary: &str,
    mended: impl Fn(&Index) -> Result<Vec<Memory>>,
) -> Result<bool> {
    let change = |tx: &mut Tx| {
        let mut has_changed = false;
        for memory in mended(tx.before.index)? {
            if memory.is_changed() && tx.obstacle(&memory.path)?.is_none() {
                has_changed |= write::put_if_changed(tx, memory)?.effect == write::Effect::Changed;
            }
        }
        tx.did(Operation::Erase, summary);
        Ok(has_changed)
    };
    match open.alone().dry_run(Allow::default(), change)? {
        true => open
            .alone()
            .write(Allow::default(), change, |_, has_changed| Ok(*has_changed)),
        false => Ok(false),
    }
}

/// Runs the part of an erasure that follows its commit point, and returns any warning for the user. Whoever
/// next takes the store's lock calls this.
pub fn finish_pending(store: &Store, settings: &Settings, lock: &Lock) -> Result<Vec<String>> {
    let own = settings
        .own
        .as_deref()
        .filter(|_| !store.is_own())
        .and_then(|root| Store::open(root).ok());
    cleanup::finish(store, own.as_ref(), lock).map(Vec::from_iter)
}
