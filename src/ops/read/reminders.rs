//! Reminders: when they are due, and the numbers by which a user answers them.

use crate::error::{Result, bail};
use crate::format::{Kind, Moment};
use crate::index::{Entry, Life};
use crate::session::{Selection, View};
use crate::store::write_atomically;

/// The slugs of the DUE NOW list that was last shown, one on a line.
const SHOWN: &str = "due-now";

pub fn due(reminder: &Entry) -> Option<i64> {
    reminder.memory.moment("due").map(Moment::unix)
}

impl View<'_> {
    /// Soonest first.
    pub fn reminders(&self, domain: Option<&str>, life: Life) -> Result<Vec<Entry>> {
        let mut entries = self.index.entries(self.list(
            &Selection {
                life,
                ..Selection::of(&[Kind::Reminder], domain)
            },
            None,
        )?)?;
        entries
            .sort_by_cached_key(|entry| (due(entry).unwrap_or(i64::MAX), entry.row.slug.clone()));
        Ok(entries)
    }

    pub fn is_due(&self, reminder: &Entry) -> bool {
        !reminder.row.archived && due(reminder).is_some_and(|due| due <= self.now.timestamp())
    }

    fn shown_due(&self) -> Vec<String> {
        std::fs::read_to_string(self.store.state(SHOWN))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// From now on these are what the numbers mean. A store that cannot be written has no use for them.
    pub fn show_due(&self, slugs: &[String]) {
        if self.shown_due() != slugs {
            let _ = write_atomically(&self.store.state(SHOWN), slugs.join("\n").as_bytes());
        }
    }

    /// The number of each reminder that is due. Unless they are counted `afresh`, numbers that
    /// were shown hold, and others follow them.
    pub fn due_numbers(&self, reminders: &[Entry], afresh: bool) -> Vec<Option<usize>> {
        let mut shown = if afresh { Vec::new() } else { self.shown_due() };
        let mut number = |slug: &String| {
            shown.iter().position(|known| known == slug).map_or_else(
                || {
                    shown.push(slug.clone());
                    shown.len()
                },
                |at| at + 1,
            )
        };
        let numbers = reminders
            .iter()
            .map(|entry| self.is_due(entry).then(|| number(&entry.row.slug)))
            .collect();
        if !shown.is_empty() {
            self.show_due(&shown);
        }
        numbers
    }

    /// By a reference, or by its number in the DUE NOW list.
    pub fn reminder(&self, reference: &str) -> Result<Entry> {
        let Ok(number) = reference.trim().parse::<usize>() else {
            return self.get_of(reference, &[Kind::Reminder], "reminder");
        };
        match self.shown_due().get(number.wrapping_sub(1)) {
            Some(slug) => self.get_of(slug, &[Kind::Reminder], "reminder"),
            None => {
                bail!("the last DUE NOW list had no number {number}"; "see `memrepo reminder list`")
            }
        }
    }
}
