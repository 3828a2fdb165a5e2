//! Finds the notes that nobody has used for a while, on any clone.

use chrono::NaiveDate;
use std::collections::HashSet;

use serde::Serialize;

use crate::error::{Result, bail};
use crate::format::Key;
use crate::format::{DAY, Kind, Moment, path};
use crate::index::{Entry, Filter, Order, graph};
use crate::ops::{read, write};
use crate::store::commit::reads;
use crate::store::git::history;
use crate::store::{Operation, Parsed, Version};
use crate::stores::{Selection, StoreView, Tx, View};
use crate::text::count;

#[derive(Debug, Serialize)]
pub struct CloneReport {
    pub clone: String,
    /// When the clone last committed its last-read dates. A note that it has read since then may look
    /// stale.
    pub reported: Option<Moment>,
    pub is_this_one: bool,
}

/// Finds the notes that are not pinned, that were not created, changed, recalled or reviewed in the last
/// `days` days, and that no remaining memory links to.
pub fn stale_notes(view: &View, days: u32, domain: Option<&str>) -> Result<Vec<Entry>> {
    if !view.first().store.is_own() {
        bail!("the store {} is shared, and memrepo cannot know who reads it", view.first().name; "forget or delete its notes one by one");
    }
    let view = view.first();
    let cutoff = view.now.timestamp() - i64::from(days) * DAY;
    let (reads, edited) = (reads::latest(view.store)?, edited_by_hand(&view, cutoff)?);
    let cutoff_day = Moment::from_unix(cutoff).instant().date_naive();
    let mut rows = view.in_order(&Selection::of(&Kind::NOTES, domain), Order::OldestFirst)?;
    rows.retain(|row| {
        row.created.max(row.updated) <= cutoff
            && reads.get(&row.slug).is_none_or(|day| *day < cutoff_day)
            && !(edited.contains(&row.path)
                || edited.contains(&row.slug)
                || row.broken
                || row.conflicted)
    });
    let mut entries = view.index.entries(rows)?;
    entries.retain(|Entry { memory, .. }| {
        !memory.flag(Key::Pinned)
            && memory
                .moment(Key::Reviewed)
                .is_none_or(|time| time.unix() <= cutoff)
    });
    let mut going: HashSet<_> = entries.iter().map(|entry| entry.row.id).collect();
    let mut edges = graph::edges(view.index, &Filter::of_ids(going.iter().copied()))?;
    edges.sort_by_key(|edge| edge.from);
    let mut staying: Vec<_> = edges
        .iter()
        .map(|edge| edge.from)
        .filter(|id| !going.contains(id))
        .collect();
    staying.dedup();
    while let Some(id) = staying.pop() {
        let outgoing = edges[edges.partition_point(|edge| edge.from < id)..]
            .iter()
            .take_while(|edge| edge.from == id);
        staying.extend(
            outgoing
                .map(|edge| edge.to)
                .filter(|target| going.remove(target)),
        );
    }
    entries.retain(|entry| going.contains(&entry.row.id));
    Ok(entries)
}

/// For each of these notes, the last day within `days` on which a hook on this machine gave it to
/// an agent.
pub fn lately_given(view: &StoreView, notes: &[Entry], days: u32) -> Vec<Option<NaiveDate>> {
    let (given, today) = (reads::given(view.store), view.now.date_naive());
    let day = |note: &Entry| given.get(&note.row.slug).copied();
    notes
        .iter()
        .map(|note| day(note).filter(|day| (today - *day).num_days() <= days.into()))
        .collect()
}

/// The paths of the memories that are uncommitted, or were changed after `cutoff` in a way that leaves
/// `updated` alone, such as a hand edit. A file that has moved since is listed by its slug too.
fn edited_by_hand(view: &StoreView, cutoff: i64) -> Result<HashSet<String>> {
    let mut edited = read::uncommitted(view)?;
    let Some((git, head)) = view.past()? else {
        return Ok(edited);
    };
    for commit in git.commits(head) {
        let commit = commit?;
        let operation = Parsed::new(&commit.message).operation();
        if commit.time.unix() <= cutoff
            || commit.parents.len() > 1
            || !matches!(
                operation,
                None | Some(Operation::HandEdit | Operation::Init | Operation::Restore)
            )
        {
            continue;
        }
        for delta in history::own_changes(&git, &commit)?
            .into_iter()
            .filter(|delta| path::is_memory(&delta.path))
        {
            if let (Some(blob), None) = (delta.new, view.index.blob_at(&delta.path)?) {
                edited.extend(Version::read(&git, &delta.path, blob)?.slug());
            }
            edited.insert(delta.path);
        }
    }
    Ok(edited)
}

pub fn clone_reports(view: &StoreView) -> Result<Vec<CloneReport>> {
    let Some((git, head)) = view.past()? else {
        return Ok(Vec::new());
    };
    let own = reads::own_file(view.store).ok();
    let report = |file: String| {
        Ok(CloneReport {
            reported: history::file_history(&git, head, &file)
                .next()
                .transpose()?
                .map(|(commit, _)| commit.time),
            clone: path::file_name(&file).into(),
            is_this_one: own.as_ref() == Some(&file),
        })
    };
    reads::paths(view.store).into_iter().map(report).collect()
}

pub fn purge(tx: &mut Tx, stale: &[Entry]) -> Result<()> {
    tx.did(Operation::Purge, count(stale.len(), "stale note"));
    tx.quietly(|tx| write::delete(tx, stale))
}
