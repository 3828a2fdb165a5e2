//! Reminders: when they are due, and the numbers by which a user answers them.

use super::create::{Draft, Outcome};
use crate::error::{Result, bail};
use crate::format::{Kind, Memory, Moment, time};
use crate::index::{Entry, Life};
use crate::ops::read::GLOBAL;
use crate::session::{Selection, Tx, View};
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

/// When a reminder is due, in one of the ways to say it.
pub enum When<'a> {
    In(&'a str),
    At(&'a str),
}

impl Tx<'_> {
    /// A known name moves that reminder, and brings it back if it was archived.
    pub fn add_reminder(
        &mut self,
        name: &str,
        when: &When,
        domain: Option<&str>,
        draft: impl Fn(&str, Memory) -> Draft,
    ) -> Result<Outcome> {
        let due = match when {
            When::In(duration) => time::after(self.now, duration)?,
            When::At(time) => Moment::At(Moment::parse(time)?.instant()),
        };
        let domain = domain.map(|name| self.domain(name)).transpose()?;
        let mut known = self.index.with_title(name)?;
        known.retain(|row| {
            row.kind == Kind::Reminder && domain.as_ref().is_none_or(|domain| *domain == row.domain)
        });
        known.sort_by_key(|row| (row.archived, row.domain != GLOBAL));
        let new = Memory::new(Kind::Reminder)
            .with("title", name)
            .with("due", due);
        let draft = draft(domain.as_deref().unwrap_or(GLOBAL), new);
        let Some(row) = known.first() else {
            return self.create(draft);
        };
        let mut memory = self.load(&row.path)?;
        memory.add_to_list("tags", draft.memory.list("tags"));
        draft
            .edges
            .iter()
            .try_for_each(|edge| self.attach(&mut memory, edge).map(drop))?;
        self.reschedule(memory, due, "move")
    }

    pub fn snooze(&mut self, reference: &str, duration: &str) -> Result<Outcome> {
        let memory = self.load_live(&self.reminder(reference)?.row.path)?;
        self.reschedule(memory, time::after(self.now, duration)?, "snooze")
    }

    pub fn archive_reminder(&mut self, reference: &str) -> Result<Outcome> {
        self.forget(&self.reminder(reference)?.row.path, None)
    }

    /// A time that is still to come stays. Otherwise it is due now.
    pub fn unarchive_reminder(&mut self, reference: &str) -> Result<Outcome> {
        let Entry { memory, row, .. } = self.reminder(reference)?;
        if !row.archived {
            bail!("{} is not archived", row.slug; "to change its time, use `memrepo reminder snooze`");
        }
        let due = memory
            .moment("due")
            .filter(|due| due.instant() > self.now)
            .unwrap_or(self.moment());
        self.reschedule(memory, due, "unarchive")
    }

    fn reschedule(&mut self, mut memory: Memory, due: Moment, verb: &str) -> Result<Outcome> {
        memory.unarchive();
        self.did("reminder", format!("{verb} {}", memory.slug()));
        Ok(Outcome::of_change(
            memory.path.clone(),
            self.save(memory.with("due", due).with("warned", ""))?,
        ))
    }
}
