//! What an agent is told when its session starts.

use super::briefing::Briefing;
use super::due::{has_reminders_to_update, update_reminders, write_due};
use super::page::Page;
use super::scope::{Scope, always_on, elsewhere, may_arrive, scopes, self_triggered, untriggered};
use super::seen::Seen;
use crate::code::CodeRepo;
use crate::error::{Error, Result};
use crate::format::Key;
use crate::format::{Kind, Status};
use crate::index::triggers;
use crate::index::{Entry, Filter, Order, Row};
use crate::ops::read;
use crate::session::{Session, View};
use crate::store::Allow;
use crate::store::sync::remote;
use crate::text::{count, one_line, shorten, some_of};

/// Each note takes at least this much, which bounds how many can fit in a block.
const LEAST_NOTE_CHARS: usize = 20;
/// Kept free for naming the corrections that do not fit.
const ROOM_FOR_NAMES: usize = 400;

/// The only write that a hook makes is to warn of a reminder or archive it. If that fails, a
/// later session does it.
pub fn start_session(session: &mut Session, repo: &CodeRepo, seen: &Seen) -> Result<Briefing> {
    let brief = |view: &View, archived: &[Entry]| {
        let (briefing, numbered) = session_briefing(view, repo, seen, archived)?;
        if !numbered.is_empty() {
            read::show_due(view, &numbered);
        }
        Ok(briefing)
    };
    if let Some(briefing) = session.read(|view| {
        (!has_reminders_to_update(view)?)
            .then(|| brief(view, &[]))
            .transpose()
    })? {
        return Ok(briefing);
    }
    let written = session.write(Allow::default(), update_reminders, |view, archived| {
        brief(view, archived)
    });
    written.or_else(|_| session.read(|view| brief(view, &[])))
}

/// What a new session would be told. It changes nothing.
pub fn preview_start(view: &View, repo: &CodeRepo) -> Result<Briefing> {
    Ok(session_briefing(view, repo, &Seen::default(), &[])?.0)
}

fn session_briefing(
    view: &View,
    repo: &CodeRepo,
    seen: &Seen,
    archived: &[Entry],
) -> Result<(Briefing, Vec<String>)> {
    let mut page = Page::new(view, seen);
    let numbered = write_due(view, &mut page, archived)?;
    page.section("The memory store needs attention");
    needs_attention(view)?
        .iter()
        .for_each(|line| page.line(&format!("- {}", shorten(&one_line(line), 300))));
    page.tell_person();

    let scopes = scopes(view, repo)?;
    write_rules_and_decisions(view, &mut page, &scopes)?;
    page.section("Active goals");
    let mut goals = Vec::new();
    for row in view.index.rows(
        &Filter {
            except_domains: elsewhere(&scopes),
            ..Filter::of_kind(Kind::Goal)
        },
        Order::NewestFirst,
        None,
    )? {
        let is_active = Status::of(view.entry(&row)?.memory.text(Key::Status)) == Status::Active;
        goals.extend(is_active.then_some(row));
    }
    page.place_all(goals.iter().map(|row| (row, "it is an active goal")))?;
    write_notes(view, &mut page, elsewhere(&scopes))?;
    Ok((page.finish(), numbered))
}

/// Conflicts, bad files and a failed sync, a line each.
pub fn needs_attention(view: &View) -> Result<Vec<String>> {
    let (conflicts, bad) = (read::conflict_names(view)?, view.bad_files()?);
    let bad_paths: Vec<_> = bad.iter().map(|file| &file.path).collect();
    let lines = [
        (!conflicts.is_empty()).then(|| {
            format!(
                "`memrepo resolve` shows {}: {}",
                count(conflicts.len(), "conflict"),
                some_of(&conflicts, 5)
            )
        }),
        (!bad.is_empty()).then(|| {
            format!(
                "`memrepo doctor` explains {}: {}",
                count(bad.len(), "bad file"),
                some_of(&bad_paths, 5)
            )
        }),
        remote::sync_failure(view.store).map(|failure| {
            format!(
                "The last sync failed, and `memrepo sync` tries again: {}",
                failure.message
            )
        }),
    ];
    Ok(lines.into_iter().flatten().collect())
}

fn write_rules_and_decisions(view: &View, page: &mut Page, scopes: &[Scope]) -> Result<()> {
    let triggers = triggers::all(view.index)?;
    let triggered = self_triggered(&triggers);
    let flagged = triggers
        .iter()
        .map(|(id, ..)| *id)
        .filter(|id| !triggered.contains(id));
    let flagged = view
        .index
        .rows(&Filter::of_ids(flagged), Order::OldestFirst, None)?;
    let bound: Vec<_> = scopes
        .iter()
        .filter(|scope| scope.is_here == Some(true))
        .flat_map(|scope| scope.folders.clone())
        .collect();
    for (kind, heading, bound) in [
        (Kind::Rule, "Rules that the user has set", &bound[..]),
        (Kind::Decision, "Standing decisions", &[]),
    ] {
        let always = untriggered(view, kind, &always_on(scopes), &triggered)?;
        let bound = untriggered(view, kind, bound, &triggered)?;
        let always_too = |row: &&Row| always.iter().any(|other| other.id == row.id);
        page.section(heading);
        page.place_all(always.iter().map(|row| (row, "its domain is always on")))?;
        page.place_all(
            flagged
                .iter()
                .filter(|row| row.kind == kind && !always_too(row))
                .map(|row| (row, "it is always on")),
        )?;
        page.place_all(
            bound
                .iter()
                .filter(|row| !always_too(row))
                .map(|row| (row, "its domain belongs to this repository")),
        )?;
    }
    Ok(())
}

/// The memory block: corrections first, then other notes, newest first, each whole or not at all.
fn write_notes(view: &View, page: &mut Page, except_domains: Vec<String>) -> Result<()> {
    page.section("Notes from memory, corrections first");
    let notes = |kinds: &[Kind]| Filter {
        kinds: kinds.to_vec(),
        except_domains: except_domains.clone(),
        ..Filter::default()
    };
    let mut corrections = view
        .index
        .rows(&notes(&[Kind::Correction]), Order::NewestFirst, None)?;
    corrections.retain(may_arrive);
    let mut budget = view
        .config
        .budget
        .memory_chars
        .min(page.room().saturating_sub(ROOM_FOR_NAMES));
    let mut place = |row: &Row, why, budget: &mut usize| {
        let size = if row.chars < *budget || page.holds(row) {
            page.place(row, why, *budget)?
        } else {
            None
        };
        *budget -= size.unwrap_or(0);
        Ok::<_, Error>(size.is_some())
    };
    let mut unfitted = Vec::new();
    for row in &corrections {
        unfitted.extend((!place(row, "it is a correction", &mut budget)?).then_some(row));
    }
    let others: Vec<_> = Kind::NOTES
        .into_iter()
        .filter(|kind| *kind != Kind::Correction)
        .collect();
    let small_enough = Filter {
        max_chars: Some(budget),
        ..notes(&others)
    };
    let mut left_out = view.index.count(&notes(&others))?;
    for row in view.index.rows(
        &small_enough,
        Order::NewestFirst,
        Some(budget / LEAST_NOTE_CHARS),
    )? {
        left_out -= usize::from(
            !may_arrive(&row) || place(&row, "it is among the newest notes", &mut budget)?,
        );
    }
    unfitted.retain(|row| !page.holds(row));
    page.leave_out("note", left_out + unfitted.len());
    if !unfitted.is_empty() {
        let slugs: Vec<_> = unfitted.iter().map(|row| row.slug.as_str()).collect();
        let mut room = page.room().min(2_000);
        let fitting = slugs
            .iter()
            .take_while(|slug| {
                room.checked_sub(slug.len() + 2)
                    .map(|left| room = left)
                    .is_some()
            })
            .count();
        page.line(&format!(
            "Corrections that did not fit (`memrepo show SLUG`): {}",
            some_of(&slugs, fitting)
        ));
    }
    Ok(())
}
