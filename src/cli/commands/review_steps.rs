//! Shows a memory for review, and steps through the list on a terminal.

use std::collections::{HashSet, VecDeque};

use super::edit::Edit;
use crate::cli::app::App;
use crate::cli::args::Secrets;
use crate::cli::output::{self, ALERT, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::cli::render;
use crate::error::Result;
use crate::format::{Key, Kind, Moment, Relation};
use crate::index::{Entry, Row};
use crate::ops::read::Query;
use crate::ops::upkeep::{Reason, Waiting};
use crate::ops::{read, upkeep, write};
use crate::stores::{Selection, View};
use crate::text::{one_line, shorten};

/// How much of a memory's text is shown at first. A rule is always shown whole.
const PREVIEW_CHARS: usize = 600;
const CHOICES: &str =
    "[k]eep, [e]dit, [m]erge, [r]eplaced by, re[p]laces, [f]orget, [s]kip, [v]iew all, [q]uit?";
/// The most memories to offer when the person picks the other side of a merge or a replacement.
const MAX_OFFERED: usize = 6;

/// Prints what a person needs to judge a memory. Returns its likely duplicates.
pub(super) fn show(
    view: &View,
    out: &mut Output,
    entry: &Entry,
    reasons: &[Reason],
) -> Result<Vec<Row>> {
    let Entry { row, memory, .. } = entry;
    let about = format!(
        "  {} {}{}",
        row.kind,
        Moment::from_unix(row.updated).local_day(),
        render::by(row.by.as_deref())
    );
    out.styled(&[(SLUG, &row.name()), (ALERT, &row.marks()), (FAINT, &about)]);
    let is_rule = row.kind == Kind::Rule;
    let preview = |text: &str| {
        shorten(
            &one_line(text),
            if is_rule { usize::MAX } else { PREVIEW_CHARS },
        )
    };
    let parts = [
        (STRONG, "", memory.text(Key::Title)),
        (PLAIN, "", Some(memory.body())),
        (PLAIN, "Why: ", memory.text(Key::Why)),
    ];
    for (style, label, text) in parts {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            out.styled(&[(FAINT, &format!("  {label}")), (style, &preview(text))]);
        }
    }
    if is_rule && let occasions @ [_, ..] = &read::occasions(&view.of(&row.store), memory)?[..] {
        out.styled(&[(ALERT, &format!("  It fires {}.", occasions.join(", and ")))]);
    }
    if !is_rule && read::is_standing(view, row) {
        out.styled(&[(ALERT, "  It comes at every session start.")]);
    }
    for link in read::outgoing(view, entry)? {
        if link.rel.is_any(&[Relation::Supersedes, Relation::Corrects]) {
            out.styled(&[(ALERT, &format!("  It {} ", link.rel)), (SLUG, &link.to)]);
        }
    }
    // These reasons are left out, since the line with the name says who wrote the memory, and the next lines
    // say what became of its code.
    for reason in reasons.iter().filter(|reason| {
        !matches!(
            reason,
            Reason::Unreviewed | Reason::AgentsRule | Reason::CodeChanged | Reason::CodeGone
        )
    }) {
        out.styled(&[(ALERT, &format!("  {}", reason.sentence()))]);
    }
    render::code_news(view, out, entry);
    render::origin(view, out, entry, "  ");
    let duplicates = read::likely_duplicates(view, entry)?;
    for other in &duplicates {
        out.styled(&[
            (ALERT, "  Like "),
            (SLUG, &other.name()),
            (PLAIN, &format!("  {}", render::title(&other.title))),
        ]);
    }
    Ok(duplicates)
}

/// The memory that is being reviewed.
struct Shown {
    entry: Entry,
    reasons: Vec<Reason>,
    duplicates: Vec<Row>,
}

/// What the review does after an answer.
enum Next {
    Another,
    /// Show the memory at this path, which the answer has changed.
    Look(String),
    AskAgain,
    Quit,
}

/// Asks about each waiting memory in turn. Each answer is a commit of its own, so stopping at any point loses
/// nothing.
pub(super) fn step_through(
    app: &mut App,
    waiting: Vec<Waiting>,
    domain: Option<&str>,
    secrets: Secrets,
) -> Result<()> {
    let mut paths: VecDeque<_> = waiting.iter().map(|one| one.row.address()).collect();
    while let Some(path) = paths.pop_front() {
        let mut shown = None;
        app.out.flush()?;
        app.read(|view, out| {
            // An answer may have settled later memories too, so the list is made anew.
            let list = upkeep::to_review(view, domain)?;
            let listed: HashSet<_> = list.iter().map(|one| one.row.address()).collect();
            paths.retain(|path| listed.contains(path));
            if let Some(Waiting { row, reasons }) =
                list.into_iter().find(|one| one.row.address() == path)
            {
                render::heading(out, &format!("{} to go", paths.len() + 1));
                let entry = view.entry(&row)?;
                shown = Some(Shown {
                    duplicates: show(view, out, &entry, &reasons)?,
                    entry,
                    reasons,
                });
            }
            Ok(())
        })?;
        let Some(shown) = shown else {
            continue;
        };
        loop {
            app.out.flush()?;
            app.print_notices();
            match act(app, &shown, secrets) {
                Ok(Next::Another) => break,
                Ok(Next::Look(path)) => {
                    paths.retain(|other| *other != path);
                    paths.push_front(path);
                    break;
                }
                Ok(Next::AskAgain) => {}
                Ok(Next::Quit) => return Ok(()),
                Err(error) => {
                    output::error(&error);
                    paths.push_front(path);
                    break;
                }
            }
        }
    }
    app.out.line("That was the last one.");
    Ok(())
}

fn act(app: &mut App, shown: &Shown, secrets: Secrets) -> Result<Next> {
    let (entry, path) = (&shown.entry, &shown.entry.row.address());
    let said = |verb: &'static str| {
        move |view: &View, out: &mut Output, done: &write::Outcome| {
            render::outcome(view, out, done, verb).map(drop)
        }
    };
    match output::ask_for_key(CHOICES) {
        Some('k') => app.write(
            secrets,
            |tx| upkeep::keep_shown(tx, entry, &shown.reasons),
            said("Kept"),
        )?,
        Some('f') => app.write(
            secrets,
            |tx| write::forget(tx, path, Some("Dropped in review")),
            said("Archived"),
        )?,
        Some('e') => return Edit::of(path).run(app).map(|()| Next::Look(path.clone())),
        Some('m') => {
            let Some(into) = pick(app, shown, "Merge into")? else {
                return Ok(Next::AskAgain);
            };
            app.write(
                secrets,
                |tx| write::merge_into(tx, std::slice::from_ref(path), &into),
                said("Merged into"),
            )?;
            return Ok(Next::Look(into));
        }
        Some('r') => {
            let Some(new) = pick(app, shown, "Replaced by")? else {
                return Ok(Next::AskAgain);
            };
            app.write(
                secrets,
                |tx| upkeep::replace(tx, path, &new),
                said("Replaced by"),
            )?;
            return Ok(Next::Look(new));
        }
        Some('p') => {
            let Some(old) = pick(app, shown, "It replaces")? else {
                return Ok(Next::AskAgain);
            };
            app.write(
                secrets,
                |tx| upkeep::keep_in_place_of(tx, entry, &old),
                said("Kept"),
            )?;
        }
        Some('v') => {
            return app
                .read(|view, out| render::whole(view, out, entry))
                .map(|()| Next::AskAgain);
        }
        Some('s') => {}
        Some('q') | None => return Ok(Next::Quit),
        Some(_) => return Ok(Next::AskAgain),
    }
    Ok(Next::Another)
}

/// Lets the person choose another memory from a list, and returns its path. None if they go back.
fn pick(app: &mut App, shown: &Shown, question: &str) -> Result<Option<String>> {
    let mut words = None;
    loop {
        let rows = app
            .stores()?
            .read(|view| others(view, shown, words.as_deref()))?;
        for (number, row) in (1..).zip(&rows) {
            render::row(&mut app.out, &format!("  {number} "), row);
        }
        app.out.flush()?;
        let numbers = if rows.is_empty() {
            ""
        } else {
            "which number? Or "
        };
        match output::ask_for_key(&format!("{question}: {numbers}[/] search, [b]ack")) {
            Some('/') => {
                words = output::ask("Words or a slug:");
                let named = app
                    .stores()?
                    .read(|view| Ok(words.as_ref().and_then(|slug| view.resolve(slug).ok())))?;
                if let Some(row) = named.filter(|row| words == Some(row.name())) {
                    return Ok(Some(row.address()));
                }
            }
            key => {
                let at = key.and_then(|key| key.to_digit(10)?.checked_sub(1));
                return Ok(at.and_then(|at| rows.get(at as usize)).map(Row::address));
            }
        }
    }
}

/// The memories for `pick` to offer: the hits for `words`, or without words, those that the shown memory
/// contradicts or resembles.
fn others(view: &View, shown: &Shown, words: Option<&str>) -> Result<Vec<Row>> {
    let rivals = shown.reasons.iter().filter_map(|reason| match reason {
        Reason::Contradiction(name) => view.resolve(name).ok(),
        _ => None,
    });
    let mut rows: Vec<_> = rivals
        .chain(shown.duplicates.iter().cloned())
        .filter(|_| words.is_none())
        .collect();
    let query = Query::new(
        words.unwrap_or(&shown.entry.row.title),
        Selection::default(),
        2 * MAX_OFFERED,
    );
    rows.extend(
        read::search(view, &query)?
            .into_iter()
            .map(|hit| hit.entry.row),
    );
    let mut ids = HashSet::from([shown.entry.row.id]);
    rows.retain(|row| {
        row.kind != Kind::Domain && !row.superseded && !row.archived && ids.insert(row.id)
    });
    rows.truncate(MAX_OFFERED);
    Ok(rows)
}
