//! The DUE NOW list of reminders, and the automatic archiving of a reminder that nobody answers.

use super::page::Page;
use crate::error::Result;
use crate::format::{DAY, Key, Moment};
use crate::index::{Entry, State};
use crate::ops::read::may_arrive;
use crate::ops::read::{self, due};
use crate::store::Operation;
use crate::stores::{Tx, View};
use crate::text::{count, one_line, shell_word, shorten};

const WARN_AFTER: i64 = 8 * DAY;
const ARCHIVE_AFTER: i64 = 10 * DAY;
const LEAST_NOTICE: i64 = 2 * DAY;
/// The most bytes that the list may take, so that a long one still leaves room for the rules.
const ROOM: usize = 4_000;
const MAX_ARCHIVED_AT_ONCE: usize = 5;

/// When the user was warned that the reminder will be archived. A warning from before it was due
/// does not count.
fn warned(reminder: &Entry) -> Option<i64> {
    reminder
        .memory
        .moment(Key::Warned)
        .map(Moment::unix)
        .filter(|&warned| Some(warned) > due(reminder))
}

fn name(reminder: &Entry) -> String {
    shorten(&one_line(&reminder.row.title), 120)
}

/// The reminders that are due, most overdue first.
pub struct DueNow {
    pub shown: Vec<(Entry, String)>,
    more: usize,
}

fn overdue(view: &View) -> Result<Vec<Entry>> {
    let mut reminders = read::reminders(view, None, State::Live)?;
    // A hook cannot archive a reminder in someone else's store, so it only stops showing it.
    let is_current = |entry: &Entry| entry.row.is_own() || overdue_by(view, entry) < ARCHIVE_AFTER;
    reminders.retain(|entry| {
        read::is_due(view, entry) && may_arrive(view, &entry.row) && is_current(entry)
    });
    Ok(reminders)
}

fn overdue_by(view: &View, reminder: &Entry) -> i64 {
    view.now.timestamp() - due(reminder).unwrap_or_default()
}

fn archives_at(view: &View, reminder: &Entry) -> i64 {
    (due(reminder).unwrap_or_default() + ARCHIVE_AFTER)
        .max(warned(reminder).unwrap_or(view.now.timestamp()) + LEAST_NOTICE)
}

pub fn due_now(view: &View, mut overdue: Vec<Entry>) -> DueNow {
    let (total, mut used) = (overdue.len(), 0);
    let lines = overdue.drain(..).zip(1..).map(|(entry, number)| {
        let late = overdue_by(view, &entry);
        let since = if late < DAY {
            "due today".into()
        } else {
            format!("{} overdue", count((late / DAY) as usize, "day"))
        };
        let mut line = format!(
            "{number}. {} ({since}) [{}]{}",
            name(&entry),
            entry.row.name(),
            entry.row.marks()
        );
        if late >= WARN_AFTER && entry.row.is_own() {
            let day = Moment::from_unix(archives_at(view, &entry)).local_day();
            line += &format!(
                "\n   It archives itself on {day}. To keep it: `memrepo reminder snooze \
                {number} 3d`"
            );
        }
        (entry, line)
    });
    let shown: Vec<_> = lines
        .take_while(|(_, line)| {
            used += line.len();
            used <= ROOM
        })
        .collect();
    DueNow {
        more: total - shown.len(),
        shown,
    }
}

/// The reminders to archive, and those whose warning is about to be shown for the first time.
fn reminders_to_update(view: &View) -> Result<[Vec<Entry>; 2]> {
    let mut overdue = overdue(view)?;
    overdue.retain(|entry| entry.row.is_own());
    let is_expired = |entry: &mut Entry| archives_at(view, entry) <= view.now.timestamp();
    let expired = overdue
        .extract_if(.., is_expired)
        .take(MAX_ARCHIVED_AT_ONCE)
        .collect();
    let shown = due_now(view, overdue)
        .shown
        .into_iter()
        .map(|(entry, _)| entry);
    Ok([
        expired,
        shown
            .filter(|entry| overdue_by(view, entry) >= WARN_AFTER && warned(entry).is_none())
            .collect(),
    ])
}

pub fn has_reminders_to_update(view: &View) -> Result<bool> {
    Ok(reminders_to_update(view)?
        .iter()
        .any(|chores| !chores.is_empty()))
}

/// Writes the DUE NOW list, and the reminders that were just archived. Returns the slugs of the due ones in
/// the order of their numbers.
pub fn write_due(view: &View, page: &mut Page, just_archived: &[Entry]) -> Result<Vec<String>> {
    let DueNow { shown, more } = due_now(view, overdue(view)?);
    page.section("DUE NOW");
    shown.iter().for_each(|(_, line)| page.line(line));
    if more > 0 {
        page.line(&format!("and {more} more: `memrepo reminder list`"));
    }
    page.section("Reminders that archived themselves");
    for entry in just_archived {
        page.line(&format!(
            "- {}. To bring it back: `memrepo reminder unarchive {}`",
            name(entry),
            shell_word(&entry.row.slug)
        ));
    }
    Ok(shown
        .into_iter()
        .map(|(entry, _)| entry.row.name())
        .collect())
}

/// Archives expired reminders, which it returns, and marks warnings as shown. It leaves `updated`
/// alone, so that a person's change wins any merge.
pub fn update_reminders(tx: &mut Tx) -> Result<Vec<Entry>> {
    let [expired, unwarned] = reminders_to_update(tx.before)?;
    for entry in &expired {
        let mut memory = entry.memory.clone();
        memory.archive(
            tx.moment(),
            Some("It was overdue, and the warning went unanswered."),
        );
        tx.did(Operation::Hook, format!("archive {}", entry.row.slug));
        tx.put(memory)?;
    }
    for entry in unwarned {
        tx.did(Operation::Hook, format!("warn of {}", entry.row.slug));
        tx.put(entry.memory.with(Key::Warned, tx.moment()))?;
    }
    Ok(expired)
}
