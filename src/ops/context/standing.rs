//! What applies all the time in a repository: its pinned memories and its rules.

use super::briefing::Briefing;
use super::page::{AGENTS_RULES, Excerpt, Page};
use super::scope::{Scopes, untriggered, without_own_triggers};
use super::seen::Seen;
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind};
use crate::index::{Filter, Order, Row, triggers};
use crate::ops::read::may_arrive;
use crate::search::related::Weights;
use crate::stores::View;

/// The room that all pinned memories share, limited so that rules still fit. Each gets at least a line.
const PINNED_ROOM: usize = 5_000;
const LEAST_PINNED_SHARE: usize = 350;

/// The pinned memories and rules for a subagent, which starts with an empty context but does work that the
/// rules are about.
pub fn on_subagent_start(view: &View, repo: &CodeRepo, seen: &Seen) -> Result<Briefing> {
    let mut page = Page::new(view, seen);
    write_pinned_and_rules(view, &mut page, &Scopes::new(view, repo)?)?;
    Ok(page.finish())
}

pub fn write_pinned_and_rules(view: &View, page: &mut Page, scopes: &Scopes) -> Result<()> {
    write_pinned(view, page, scopes)?;
    let mut rules = always_on(view, scopes, Kind::Rule)?;
    let here = scopes
        .only_here(Filter::of_kind(Kind::Rule))
        .map(|filter| view.index.rows(&filter, Order::OldestFirst, None));
    let here = without_own_triggers(view, here.transpose()?.unwrap_or_default())?;
    rules.extend(because(here, "its domain belongs to this repository"));
    if page.cannot_hold_commands() {
        let mut for_commands = flagged(view, Key::Commands)?;
        for_commands.retain(|row| row.kind == Kind::Rule && !scopes.is_elsewhere(row));
        rules.extend(because(
            for_commands,
            "this host could give it only after its command has run",
        ));
    }
    page.place_rules("Rules that the user has set", &rules)
}

/// The rules or decisions that come in every repository.
pub fn always_on(view: &View, scopes: &Scopes, kind: Kind) -> Result<Vec<(Row, String)>> {
    let by_domain = untriggered(view, kind, &scopes.always_on)?;
    let mut flagged = without_own_triggers(view, flagged(view, Key::Always)?)?;
    flagged.retain(|row| row.kind == kind && !scopes.always_on.contains(&row.domain));
    Ok([
        because(by_domain, "its domain is always on"),
        because(flagged, "it is always on"),
    ]
    .concat())
}

pub fn because(rows: Vec<Row>, why: &str) -> Vec<(Row, String)> {
    rows.into_iter().map(|row| (row, why.into())).collect()
}

fn flagged(view: &View, key: Key) -> Result<Vec<Row>> {
    let ids = triggers::with_key(view.index, key)?
        .into_iter()
        .map(|(id, _)| id);
    view.index
        .rows(&Filter::of_ids(ids), Order::OldestFirst, None)
}

/// Writes the pinned memories, shortest first, so that the room which they leave unused goes to the longer
/// ones.
fn write_pinned(view: &View, page: &mut Page, scopes: &Scopes) -> Result<()> {
    let mut pinned = flagged(view, Key::Pinned)?;
    pinned.retain(|row| may_arrive(view, row) && !scopes.is_elsewhere(row));
    let is_agents_rule = |row: &Row| row.kind == Kind::Rule && row.unreviewed;
    pinned.sort_by_key(|row| (is_agents_rule(row), row.chars));
    let (mut left, mut waiting, mut unfitted) = (PINNED_ROOM, pinned.len(), Vec::new());
    for group in pinned.chunk_by(|a, b| is_agents_rule(a) == is_agents_rule(b)) {
        page.section(if is_agents_rule(&group[0]) {
            AGENTS_RULES
        } else {
            "Pinned"
        });
        for row in group {
            let share = (left / waiting).max(LEAST_PINNED_SHARE).min(left);
            let excerpt = Excerpt {
                weights: &Weights::default(),
                max_chars: share,
            };
            match page.place(row, "it is pinned", share, Some(excerpt))? {
                Some(size) => left -= size,
                None => unfitted.push(row.name()),
            }
            waiting -= 1;
        }
    }
    page.list_names(
        "Also pinned",
        &unfitted,
        unfitted.len(),
        page.room().min(1_500),
    );
    Ok(())
}
