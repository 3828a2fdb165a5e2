//! Finds the notes that nobody has used for a while, on any clone.

use std::collections::HashSet;

use serde::Serialize;

use crate::error::Result;
use crate::format::time::DAY;
use crate::format::{Kind, Moment, path};
use crate::index::{Entry, Filter, Order};
use crate::session::{Selection, Tx, View};
use crate::store::commit::message::{self, Parsed};
use crate::store::git::changes::Version;
use crate::text::count;

#[derive(Debug, Serialize)]
pub struct CloneReport {
    pub clone: String,
    /// When its reads were last committed. A note that it has read since may look stale.
    pub reported: Option<Moment>,
    pub is_this_one: bool,
}

impl View<'_> {
    /// Notes that were not created, changed or recalled in these days, and that nothing which stays links to.
    pub fn stale_notes(&self, days: u32) -> Result<Vec<Entry>> {
        let cutoff = self.now.timestamp() - i64::from(days) * DAY;
        let (reads, edited) = (self.store.last_reads()?, self.edited_by_hand(cutoff)?);
        let cutoff_day = Moment::from_unix(cutoff).instant().date_naive();
        let mut rows = self.in_order(&Selection::of(&Kind::NOTES, None), Order::OldestFirst)?;
        rows.retain(|row| {
            row.created.max(row.updated) <= cutoff
                && reads.get(&row.slug).is_none_or(|day| *day < cutoff_day)
                && !(edited.contains(&row.path)
                    || edited.contains(&row.slug)
                    || row.broken
                    || row.conflicted)
        });
        let mut going: HashSet<_> = rows.iter().map(|row| row.id).collect();
        let mut ties = self.index.ties(&Filter::of_ids(going.iter().copied()))?;
        ties.sort_by_key(|tie| tie.from);
        let mut staying: Vec<_> = ties
            .iter()
            .map(|tie| tie.from)
            .filter(|id| !going.contains(id))
            .collect();
        staying.dedup();
        while let Some(id) = staying.pop() {
            let outgoing = ties[ties.partition_point(|tie| tie.from < id)..]
                .iter()
                .take_while(|tie| tie.from == id);
            staying.extend(
                outgoing
                    .map(|tie| tie.to)
                    .filter(|target| going.remove(target)),
            );
        }
        rows.retain(|row| going.contains(&row.id));
        self.index.entries(rows)
    }

    /// The paths, or for files that have moved on the slugs, of changes that leave `updated` alone.
    fn edited_by_hand(&self, cutoff: i64) -> Result<HashSet<String>> {
        let mut edited = self.uncommitted()?;
        let Some((git, head)) = self.past()? else {
            return Ok(edited);
        };
        for commit in git.commits(head) {
            let commit = commit?;
            let operation = Parsed::new(&commit.message).operation();
            if commit.time.unix() <= cutoff
                || commit.parents.len() > 1
                || !matches!(
                    operation,
                    None | Some(message::HAND_EDIT | message::INIT | "restore")
                )
            {
                continue;
            }
            for delta in git
                .own_changes(&commit)?
                .into_iter()
                .filter(|delta| path::is_memory(&delta.path))
            {
                if let (Some(blob), None) = (delta.new, self.index.blob_at(&delta.path)?) {
                    edited.extend(Version::read(&git, &delta.path, blob)?.slug());
                }
                edited.insert(delta.path);
            }
        }
        Ok(edited)
    }

    pub fn clone_reports(&self) -> Result<Vec<CloneReport>> {
        let Some((git, head)) = self.past()? else {
            return Ok(Vec::new());
        };
        let own = self.store.own_read_file().ok();
        let report = |file: String| {
            Ok(CloneReport {
                reported: git
                    .trail(head, &file)
                    .next()
                    .transpose()?
                    .map(|(commit, _)| commit.time),
                clone: path::file_name(&file).into(),
                is_this_one: own.as_ref() == Some(&file),
            })
        };
        self.store.read_files().into_iter().map(report).collect()
    }
}

impl Tx<'_> {
    pub fn purge(&mut self, stale: &[Entry]) -> Result<()> {
        self.did("purge", count(stale.len(), "stale note"));
        self.quietly(|tx| tx.delete(stale))
    }
}
