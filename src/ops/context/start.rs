//! What an agent is told when its session starts.

use super::briefing::Briefing;
use super::due::{has_reminders_to_update, update_reminders, write_due};
use super::map::{self, ROOM_FOR_TOPICS};
use super::notes::{self, Corrections};
use super::page::Page;
use super::past::{Caller, last_session};
use super::review_notice::review_notice;
use super::scope::Scopes;
use super::seen::Seen;
use super::standing::{always_on, because, write_pinned_and_rules};
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind, Status};
use crate::index::{Entry, Filter, Order};
use crate::ops::read;
use crate::ops::stores::trust;
use crate::store::Allow;
use crate::store::Config;
use crate::store::sync::{news, remote};
use crate::stores::{Stores, View};
use crate::text::{count, harmless, one_line, shorten, some_of};

const MAX_NEWS: usize = 10;
/// The usual room at session start, which keeps it under 7,000 characters with the closing lines. Rules and
/// pinned memories may take more.
const USUAL_ROOM: usize = 6_700;

/// Who is there besides the agent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Audience {
    Person,
    /// The host shows the person nothing of a hook, so only the agent can tell them.
    PersonThroughAgent,
    /// A script has started the run. It gets no reminder, and uses up no notice.
    Nobody,
}

/// The briefing for a session's start. `past` is what the agent is told of the last session, or of this one
/// before a compaction.
pub fn start_session(
    stores: &mut Stores,
    repo: &CodeRepo,
    seen: &Seen,
    audience: Audience,
    past: Option<&str>,
) -> Result<Briefing> {
    with_notices(stores, seen, audience, |view, page| {
        write_memories(view, page, repo, seen, past)
    })
}

/// The part of a session's start that is meant for a person.
pub fn notify_person(stores: &mut Stores, seen: &Seen, audience: Audience) -> Result<Briefing> {
    with_notices(stores, seen, audience, |_, _| Ok(()))
}

/// Begins a page with what is meant for a person, and has `write` do the rest. The only write that a
/// hook makes is to warn of a reminder or archive it. If that fails, a later session does it.
fn with_notices(
    stores: &mut Stores,
    seen: &Seen,
    audience: Audience,
    write: impl Fn(&View, &mut Page) -> Result<()>,
) -> Result<Briefing> {
    let brief = |view: &View, archived: &[Entry]| {
        let mut page = Page::new(view, seen);
        if audience == Audience::Nobody {
            return write(view, &mut page).map(|()| page.finish());
        }
        let numbered = write_for_person(view, &mut page, archived)?;
        write(view, &mut page)?;
        let mut briefing = page.finish();
        if !numbered.is_empty() {
            read::show_due(view, &numbered);
        }
        let mut told = vec![briefing.for_person.clone()];
        if audience == Audience::Person {
            told.extend(review_notice(view)?.into_iter().chain(sync_news(view)));
        }
        if let Some(invitation) = trust::invitation(view) {
            briefing.text += &format!("\n\nTell the user: {invitation}");
            told.push(invitation);
        }
        briefing.for_person = harmless(told.join("\n").trim());
        Ok(briefing)
    };
    if let Some(briefing) = stores.read(|view| {
        let must_write = audience != Audience::Nobody && has_reminders_to_update(&view.first())?;
        (!must_write).then(|| brief(view, &[])).transpose()
    })? {
        return Ok(briefing);
    }
    let written = stores.write(Allow::default(), update_reminders, |view, archived| {
        brief(view, archived)
    });
    written.or_else(|_| stores.read(|view| brief(view, &[])))
}

/// Takes the oldest sync news of all stores, up to `MAX_NEWS` lines. The rest stays for the next session or
/// sync.
fn sync_news(view: &View) -> Vec<String> {
    let (mut lines, mut waiting) = (Vec::new(), 0);
    for store in view.each() {
        let (taken, left) = news::take(store.store, MAX_NEWS - lines.len());
        lines.extend(taken);
        waiting += left;
    }
    lines.extend((waiting > 0).then(|| format!("memrepo: `memrepo sync` shows {waiting} more.")));
    lines
}

/// What a new session would be told. It changes no memory.
pub fn preview_start(view: &View, repo: &CodeRepo, seen: &Seen) -> Result<Briefing> {
    let mut page = Page::new(view, seen);
    write_for_person(view, &mut page, &[])?;
    let folder = view.settings().folder.as_deref().unwrap_or(repo.root());
    let caller = Caller {
        agent: "",
        session: "",
        transcript: None,
        folder,
    };
    let past = last_session(view.lead(), &caller, repo, false);
    write_memories(view, &mut page, repo, seen, past.as_deref())?;
    Ok(page.finish())
}

/// Writes the part that the person sees too: due reminders and problems of the store. Returns the slugs of
/// the reminders, in the order of their numbers.
fn write_for_person(view: &View, page: &mut Page, archived: &[Entry]) -> Result<Vec<String>> {
    let numbered = write_due(view, page, archived)?;
    page.section("The memory store needs attention");
    for line in needs_attention(view)? {
        page.line(&format!("- {}", shorten(&one_line(&line), 300)));
    }
    page.tell_person();
    Ok(numbered)
}

fn write_memories(
    view: &View,
    page: &mut Page,
    repo: &CodeRepo,
    seen: &Seen,
    past: Option<&str>,
) -> Result<()> {
    // A resumed session already has the instructions for saving, and the map.
    let is_new = !seen.is_under_way();
    if is_new {
        page.paragraph(&how_to_save(view, repo)?);
    }
    past.into_iter().for_each(|text| page.paragraph(text));
    let scopes = Scopes::new(view, repo)?;
    let corrections = Corrections::of(view, &scopes)?;
    // Long rules must not push out the user's corrections.
    page.keep_free(corrections.room_needed());
    write_pinned_and_rules(view, page, &scopes)?;
    page.keep_free(0);
    // A user who has raised the budget for notes wants a longer start.
    let raised = view
        .first()
        .config()
        .budget
        .memory_chars
        .saturating_sub(Config::default().budget.memory_chars);
    page.narrow_to(
        USUAL_ROOM.saturating_add(raised),
        corrections.room_needed() + ROOM_FOR_TOPICS,
    );
    // Decisions and goals get half of what is left, unless notes and the index need less than the other half.
    page.keep_free(
        notes::room_wanted(view, &scopes)?
            .min(page.room() / 2)
            .max(corrections.room_needed()),
    );
    page.section("Standing decisions");
    page.place_all(&always_on(view, &scopes, Kind::Decision)?)?;
    write_goals(view, page, &scopes)?;
    page.keep_free(0);
    let mut notes_left_out = notes::write(view, page, &scopes, &corrections)?;
    if is_new {
        let listed = map::write_repository(view, page, &scopes)?;
        notes_left_out -= listed
            .iter()
            .filter(|row| row.kind.is_note())
            .count()
            .min(notes_left_out);
        map::write_other_domains(view, page, &scopes)?;
        page.leave_out("note", notes_left_out);
    }
    Ok(())
}

fn how_to_save(view: &View, repo: &CodeRepo) -> Result<String> {
    let place = match repo.git() {
        Some(_) => format!(
            "This repository's domain is `{}`",
            read::own_domain(view, repo)?
        ),
        None => "Name the project or topic as the domain".into(),
    };
    Ok(format!(
        "You have a lasting memory, memrepo. When the user corrects you or states a lasting wish, or \
         you learn something that the code and its history cannot tell, save it with the memrepo \
         tool `remember` (or `memrepo learn TEXT`).\n\
         {place}; `global` is only for what holds in every project.{}",
        if view.each().len() > 1 {
            " It goes to the user's private store. Name another `store` only if they ask you to share it."
        } else {
            ""
        }
    ))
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
        remote::sync_failure(view.first().store).map(|failure| {
            format!(
                "The last sync failed, and `memrepo sync` tries again: {}",
                failure.message
            )
        }),
    ];
    let others = view.each().skip(1).filter_map(|other| {
        let failure = remote::sync_failure(other.store)?;
        Some(format!(
            "The last sync of the store {} failed: {}",
            other.name, failure.message
        ))
    });
    Ok(lines
        .into_iter()
        .flatten()
        .chain(others)
        .chain(view.unavailable_lines())
        .collect())
}

fn write_goals(view: &View, page: &mut Page, scopes: &Scopes) -> Result<()> {
    let filter = scopes.not_elsewhere(Filter::of_kind(Kind::Goal));
    let mut goals = Vec::new();
    for row in view.index.rows(&filter, Order::NewestFirst, None)? {
        let status = Status::of(view.entry(&row)?.memory.text(Key::Status));
        goals.extend((status == Status::Active).then_some(row));
    }
    page.section("Active goals");
    page.place_all(&because(goals, "it is an active goal"))
}
