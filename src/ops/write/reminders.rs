//! Sets, snoozes and archives reminders.

use super::archive::forget;
use super::cite::add_citations;
use super::connect::attach;
use super::create::{Draft, create};
use super::outcome::Outcome;
use crate::error::{Hint, Result, bail};
use crate::format::{Key, Kind, Memory, Moment, time};
use crate::index::Entry;
use crate::ops::read::{self, GLOBAL};
use crate::store::Operation;
use crate::stores::Tx;

/// When a reminder is due, in one of the ways to say it.
pub enum When<'a> {
    In(&'a str),
    At(&'a str),
}

/// Sets a reminder. If one with this name exists, it is rescheduled instead, and brought back if it was
/// archived.
pub fn add_reminder(
    tx: &mut Tx,
    name: &str,
    when: &When,
    domain: Option<&str>,
    draft: impl Fn(&str, Memory) -> Draft,
) -> Result<Outcome> {
    let due = match when {
        When::In(duration) => time::after(tx.before.now, duration)?,
        When::At(time) => Moment::At(Moment::parse(time)?.instant()),
    };
    let domain = domain.map(|name| tx.before.domain(name)).transpose()?;
    let mut known = tx.before.index.with_title(name)?;
    known.retain(|row| {
        row.kind == Kind::Reminder && domain.as_ref().is_none_or(|domain| *domain == row.domain)
    });
    known.sort_by_key(|row| (row.archived, row.domain != GLOBAL));
    let new = Memory::new(Kind::Reminder)
        .with(Key::Title, name)
        .with(Key::Due, due);
    let draft = draft(domain.as_deref().unwrap_or(GLOBAL), new);
    let Some(row) = known.first() else {
        return create(tx, draft);
    };
    let mut memory = tx.load(&row.path)?;
    add_citations(tx, &mut memory, &draft.cites)?;
    memory.add_to_list(Key::Tags, draft.memory.list(Key::Tags));
    draft
        .edges
        .iter()
        .try_for_each(|edge| attach(tx, &mut memory, edge).map(drop))?;
    reschedule(tx, memory, due, "move")
}

pub fn snooze(tx: &mut Tx, reference: &str, duration: &str) -> Result<Outcome> {
    let memory = tx.load_live(&read::reminder(tx.before, reference)?.row.path)?;
    reschedule(tx, memory, time::after(tx.before.now, duration)?, "snooze")
}

pub fn archive_reminder(tx: &mut Tx, reference: &str) -> Result<Outcome> {
    forget(tx, &read::reminder(tx.before, reference)?.row.path, None)
}

/// Brings back an archived reminder. It keeps its due time if that is in the future, and otherwise is due
/// at once.
pub fn unarchive_reminder(tx: &mut Tx, reference: &str) -> Result<Outcome> {
    let Entry { memory, row, .. } = read::reminder(tx.before, reference)?;
    if !row.archived {
        bail!("{} is not archived", row.slug; Hint::Snooze);
    }
    let due = memory
        .moment(Key::Due)
        .filter(|due| due.instant() > tx.before.now)
        .unwrap_or(tx.moment());
    reschedule(tx, memory, due, "unarchive")
}

fn reschedule(tx: &mut Tx, mut memory: Memory, due: Moment, verb: &str) -> Result<Outcome> {
    memory.unarchive();
    tx.did(Operation::Reminder, format!("{verb} {}", memory.slug()));
    Ok(Outcome::of_change(
        memory.path.clone(),
        tx.save(memory.with(Key::Due, due).with(Key::Warned, ""))?,
    ))
}
