//! Takes out of a store what a memory that moves to another would leave behind.

use std::collections::BTreeSet;

use super::archive::put_if_changed;
use crate::error::Result;
use crate::format::{Source, edge, links};
use crate::index::{Entry, Filter, Order, State, graph};
use crate::stores::{StoreView, Tx};

/// Removes the edges to these memories, since an edge holds the slug of its target.
pub fn remove_edges_to(tx: &mut Tx, leaving: &[&Entry]) -> Result<()> {
    let view = tx.before;
    for target in leaving {
        for (source, _) in graph::sources(view.index, target.row.id)? {
            if leaving.iter().any(|entry| entry.row.id == source.id)
                || source.broken
                || tx.obstacle(&source.path)?.is_some()
            {
                continue;
            }
            let mut memory = tx.load(&source.path)?;
            edge::retain(&mut memory, |edge| {
                !view
                    .link_target(&edge.to)
                    .is_ok_and(|row| row.is_some_and(|row| row.id == target.row.id))
            });
            let (from, to) = (source.name(), &target.row.slug);
            if memory.is_changed() {
                view.notice(format!("removed the edge from {from} to {to}"));
            }
            if memory.body().contains(to) {
                view.notice(format!(
                    "the text of {from} still names {to}; edit that out"
                ));
            }
            tx.quietly(|tx| put_if_changed(tx, memory))?;
        }
    }
    Ok(())
}

/// Removes the attachments that only these memories link to.
pub fn remove_own_attachments(tx: &mut Tx, leaving: &[&Entry]) -> Result<()> {
    let view = tx.before;
    let mut files = BTreeSet::new();
    for entry in leaving {
        files.append(&mut linked_files(
            view,
            &entry.row.path,
            &entry.memory.source.text,
        )?);
    }
    for file in unlinked(view, files, leaving)? {
        if tx.obstacle(&file)?.is_none() {
            tx.put_file(&file, None)?;
        }
    }
    Ok(())
}

/// Returns the files in `files` that no memory links to. Links from the memories in `except` do not count.
pub fn unlinked(
    view: &StoreView,
    mut files: BTreeSet<String>,
    except: &[&Entry],
) -> Result<BTreeSet<String>> {
    if files.is_empty() {
        return Ok(files);
    }
    for row in view
        .index
        .rows(&Filter::in_state(State::Any), Order::NewestFirst, None)?
    {
        if except.iter().all(|entry| entry.row.id != row.id) {
            let text = Source::decode(&view.index.bytes(row.id)?).text;
            files = &files - &linked_files(view, &row.path, &text)?;
        }
    }
    Ok(files)
}

fn linked_files(view: &StoreView, from: &str, text: &str) -> Result<BTreeSet<String>> {
    let links = links::to_attachments(text);
    links
        .iter()
        .filter_map(|link| view.attachment(from, link).transpose())
        .collect()
}
