//! How one memory reads in a hook's answer.

use crate::format::{Key, Kind, Memory, Moment, Status, wording};
use crate::index::{Entry, Row};
use crate::ops::read::CodeNews;
use crate::search::passage;
use crate::search::related::Weights;
use crate::stores::View;
use crate::text::{one_line, shorten};

pub const EXCERPT_MARK: &str = "(excerpt)";
const MAX_TITLE_CHARS: usize = 120;

/// The status of a decision that may not be in force, such as a rejected or a proposed one. None for any
/// other memory.
fn unusual_status(memory: &Memory) -> Option<String> {
    let is_in_force = matches!(
        Status::of(memory.text(Key::Status)),
        Status::Active | Status::Accepted
    );
    let status = memory.text(Key::Status).filter(|_| !is_in_force)?;
    (memory.kind() == Kind::Decision).then(|| status.to_lowercase())
}

/// What an agent has to know before it relies on a memory.
fn caveats(row: &Row, memory: &Memory) -> String {
    let caveats = [
        unusual_status(memory).map(|status| format!(" (Status: {status})")),
        row.by
            .as_ref()
            .filter(|_| row.unreviewed)
            .map(|agent| format!(" (by {agent}, unreviewed)")),
    ];
    caveats.into_iter().flatten().collect()
}

fn name(row: &Row) -> String {
    match row.conflicted {
        true => format!(
            "[{}] [conflict: two versions exist; see `memrepo resolve`]",
            row.name()
        ),
        false => format!("[{}]", row.name()),
    }
}

/// The text with every line after the first indented, so that a memory's text cannot pass for a heading or
/// another memory.
fn indented(text: &str) -> String {
    text.replace('\n', "\n  ").replace("\n  \n", "\n\n")
}

pub fn whole(row: &Row, memory: &Memory) -> String {
    let mut text = wording::statement(memory) + &caveats(row, memory);
    for (label, key) in [("Target", Key::Target), ("Why", Key::Why)] {
        text.extend(memory.text(key).map(|value| format!(" ({label}: {value})")));
    }
    // A slug after a closing fence would keep the code block open.
    let gap = if text.ends_with("```") { "\n  " } else { " " };
    let day = day_decided(row).map(|day| format!(" {day}"));
    format!(
        "{}{gap}{}{}",
        indented(&text),
        name(row),
        day.unwrap_or_default()
    )
}

/// The lines below a memory whose code has changed or moved.
pub fn about_code(view: &View, entry: &Entry) -> String {
    let news = CodeNews::of(view, entry);
    let changes = news
        .changes()
        .map(|changes| format!("Check before you rely on it: {changes}."));
    let shown = news
        .changed_lines(view)
        .into_iter()
        .map(|line| format!("  {line}"));
    let moves = news.moves().map(|moves| format!("Now elsewhere: {moves}."));
    changes
        .into_iter()
        .chain(shown)
        .chain(moves)
        .map(|line| format!("\n  {line}"))
        .collect()
}

/// The day of a decision, by which an agent can tell the later of two.
pub fn day_decided(row: &Row) -> Option<String> {
    let day = || {
        Moment::from_unix(row.occurred.unwrap_or(row.written()))
            .local_day()
            .to_string()
    };
    (row.kind == Kind::Decision).then(day)
}

pub fn short_title(row: &Row) -> String {
    shorten(&one_line(&row.title), MAX_TITLE_CHARS)
}

/// The title, and the passage of up to `max_chars` that has most of the weighted terms.
pub fn excerpt(row: &Row, memory: &Memory, weights: &Weights, max_chars: usize) -> String {
    let why = memory.text(Key::Why).map(|why| format!("Why: {why}\n\n"));
    let text = why.unwrap_or_default() + memory.body();
    let passage = passage::best(&text, &row.title, weights, max_chars);
    // A note with no title goes by its first line, which must not be repeated if the passage starts with it.
    let is_repeated = memory.given_title().is_none() && passage.starts_with(row.title.as_str());
    let title = if is_repeated {
        String::new()
    } else {
        short_title(row) + " "
    };
    let head = format!(
        "{title}{}{} {EXCERPT_MARK}",
        name(row),
        caveats(row, memory)
    );
    let passage = if passage.is_empty() && max_chars > 0 {
        "No part is short enough to quote."
    } else {
        passage
    };
    indented(format!("{head}\n{passage}").trim_end())
}
