//! Reminders: when they are due, and the numbers by which a user answers them.

use super::create::Draft;
use super::outcome::Outcome;
use crate::error::{Result, bail};
use crate::format::{Kind, Memory, Moment, time};
use crate::index::Entry;
use crate::ops::read::GLOBAL;
use crate::session::Tx;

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
