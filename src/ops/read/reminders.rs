//! Reminders: when they are due, and the numbers by which a user answers them.

use crate::error::{Hint, Result, bail};
use crate::format::{Key, Kind, Moment};
use crate::index::{Entry, State};
use crate::store::UserFile;
use crate::stores::{Selection, View};

pub fn due(reminder: &Entry) -> Option<i64> {
    reminder.memory.moment(Key::Due).map(Moment::unix)
}

/// The reminders in a domain or in all, soonest first.
pub fn reminders(view: &View, domain: Option<&str>, state: State) -> Result<Vec<Entry>> {
    let mut entries = view.index.entries(view.list(
        &Selection::of(&[Kind::Reminder], domain).in_state(state),
        None,
    )?)?;
    entries.sort_by_cached_key(|entry| (due(entry).unwrap_or(i64::MAX), entry.row.slug.clone()));
    Ok(entries)
}

pub fn is_due(view: &View, reminder: &Entry) -> bool {
    !reminder.row.archived && due(reminder).is_some_and(|due| due <= view.now.timestamp())
}

fn shown_due(view: &View) -> Vec<String> {
    view.user_state(UserFile::DueNow)
        .text()
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}

/// Records the list, so that later commands can name a reminder by its number. Errors are ignored,
/// since a read-only store takes no such commands.
pub fn show_due(view: &View, slugs: &[String]) {
    if shown_due(view) != slugs {
        let _ = view
            .user_state(UserFile::DueNow)
            .write(slugs.join("\n").as_bytes());
    }
}

/// The number of each reminder that is due. Numbers that the user has already seen are kept and new ones
/// follow them, unless `afresh` is set.
pub fn due_numbers(view: &View, reminders: &[Entry], afresh: bool) -> Vec<Option<usize>> {
    let mut shown = if afresh { Vec::new() } else { shown_due(view) };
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
        .map(|entry| is_due(view, entry).then(|| number(&entry.row.name())))
        .collect();
    if !shown.is_empty() {
        show_due(view, &shown);
    }
    numbers
}

/// Finds a reminder by a reference, or by its number in the DUE NOW list.
pub fn reminder(view: &View, reference: &str) -> Result<Entry> {
    let Ok(number) = reference.trim().parse::<usize>() else {
        return view.get_of(reference, &[Kind::Reminder], "reminder");
    };
    match shown_due(view).get(number.wrapping_sub(1)) {
        Some(slug) => view.get_of(slug, &[Kind::Reminder], "reminder"),
        None => {
            bail!("the last DUE NOW list had no number {number}"; Hint::ListReminders)
        }
    }
}
