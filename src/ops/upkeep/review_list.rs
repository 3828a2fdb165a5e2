//! The one list of memories that need a person, each with its reasons.

use std::collections::HashMap;

use super::stats::never_opened;
use crate::code::CodeState;
use crate::error::Result;
use crate::format::{Key, Kind, Memory, Moment, Relation, keys};
use crate::index::{self, Entry, Filter, Order, Row, citations, graph};
use crate::ops::read::{self, Finding, Place};
use crate::stores::View;
use crate::text::shell_word;

/// The number of sessions after which a memory that was offered and never opened is probably noise.
const OFTEN_OFFERED: usize = 10;
/// The kinds whose keys decide when they reach an agent, so that a mistyped key does harm.
const STEERED_BY_KEYS: [Kind; 4] = [Kind::Rule, Kind::Domain, Kind::Decision, Kind::Reminder];

/// Why a memory needs a person. The most harmful comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// A sync has left two versions of the memory.
    Conflict,
    AgentsRule,
    /// The memory contradicts the memory with this name.
    Contradiction(String),
    /// Cited code is gone, or a pattern matches no file any more. Confirming cannot settle that.
    CodeGone,
    CodeChanged,
    MistypedKey {
        found: String,
        meant: &'static str,
    },
    Unreviewed,
    /// The memory was offered in this many sessions, and never opened.
    NeverOpened(usize),
}

impl Reason {
    /// The reason's name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Conflict => "conflict",
            Self::AgentsRule => "agents_rule",
            Self::Contradiction(_) => "contradiction",
            Self::CodeGone => "code_gone",
            Self::CodeChanged => "code_changed",
            Self::MistypedKey { .. } => "mistyped_key",
            Self::Unreviewed => "unreviewed",
            Self::NeverOpened(_) => "never_opened",
        }
    }

    /// This reason without its details, for ordering the list.
    fn rank(&self) -> Self {
        match self {
            Self::Contradiction(_) => Self::Contradiction(String::new()),
            Self::MistypedKey { .. } => Self::MistypedKey {
                found: String::new(),
                meant: "",
            },
            Self::NeverOpened(_) => Self::NeverOpened(0),
            plain => plain.clone(),
        }
    }

    pub fn sentence(&self) -> String {
        match self {
            Self::Conflict => "It has two versions, from a sync.".into(),
            Self::AgentsRule => "An agent wrote it, and it steers other agents.".into(),
            Self::Contradiction(other) => format!("It contradicts {other}."),
            Self::CodeGone => "Code that it is about is gone.".into(),
            Self::CodeChanged => "Code that it names has changed.".into(),
            Self::MistypedKey { found, meant } => {
                format!("Its key `{found}` does nothing, and may be meant as `{meant}`.")
            }
            Self::Unreviewed => "An agent wrote it.".into(),
            Self::NeverOpened(sessions) => {
                format!("It was offered in {sessions} sessions, and never opened.")
            }
        }
    }
}

pub struct Waiting {
    pub row: Row,
    /// Why the memory needs a person, the most harmful reason first. Never empty.
    pub reasons: Vec<Reason>,
}

impl Waiting {
    /// Advice for the memory's first reason, and the command that carries it out.
    pub fn next_step(&self) -> (&'static str, String) {
        let (advice, command) = match self.reasons[0] {
            Reason::Conflict => ("See both with", "resolve"),
            Reason::MistypedKey { .. } => ("Correct it with", "edit"),
            Reason::CodeGone => (
                "Give it other `cites` or `paths` with `revise`, or else run",
                "forget",
            ),
            Reason::CodeChanged => ("If it still holds, run", "confirm"),
            Reason::Contradiction(_) => ("If this is the wrong one, run", "forget"),
            Reason::NeverOpened(_) => ("If it is noise, run", "forget"),
            Reason::AgentsRule | Reason::Unreviewed => ("If it is right, run", "review --keep"),
        };
        (
            advice,
            format!("memrepo {command} {}", shell_word(&self.row.name())),
        )
    }
}

/// The memories in force that an agent wrote and no person has kept, latest change first.
pub fn unreviewed(view: &View, domain: Option<&str>) -> Result<Vec<Row>> {
    let (mut rows, is_listed) = (index::unreviewed(view.index)?, is_listed_in(view, domain)?);
    rows.retain(is_listed);
    Ok(rows)
}

/// Returns a test of whether a memory is in force, and in the domain if one is given.
fn is_listed_in(view: &View, domain: Option<&str>) -> Result<impl Fn(&Row) -> bool + use<>> {
    let domains = domain.map(|name| view.domain_names(name)).transpose()?;
    Ok(move |row: &Row| {
        !(row.broken || row.archived || row.superseded)
            && domains
                .as_ref()
                .is_none_or(|names| names.contains(&row.domain))
    })
}

/// Lists the memories that need a person, by their most harmful reason and then latest change first.
pub fn to_review(view: &View, domain: Option<&str>) -> Result<Vec<Waiting>> {
    let by_agent = |row: Row| {
        let reason = if read::is_standing(view, &row) || supersedes_rule(view, &row) {
            Reason::AgentsRule
        } else {
            Reason::Unreviewed
        };
        (row, reason)
    };
    let about_code = |found: Finding| match (found.verdict.state, found.place) {
        (CodeState::Gone, Place::Cites | Place::Paths) => (found.row, Reason::CodeGone),
        _ => (found.row, Reason::CodeChanged),
    };
    let found = (view
        .index
        .conflicted()?
        .into_iter()
        .map(|row| (row, Reason::Conflict)))
    .chain(index::unreviewed(view.index)?.into_iter().map(by_agent))
    .chain(read::in_doubt(view)?.into_iter().map(about_code))
    .chain(contradictions(view)?)
    .chain(mistyped_keys(view)?)
    .chain(unopened(view)?);
    let (is_listed, mut by_id) = (is_listed_in(view, domain)?, HashMap::new());
    for (row, reason) in found.filter(|(row, _)| is_listed(row)) {
        by_id
            .entry(row.id)
            .or_insert(Waiting {
                row,
                reasons: Vec::new(),
            })
            .reasons
            .push(reason);
    }
    let mut list: Vec<_> = by_id.into_values().collect();
    for Waiting { reasons, .. } in &mut list {
        reasons.sort();
        reasons.dedup();
    }
    list.sort_by_cached_key(|Waiting { row, reasons }| {
        (reasons[0].rank(), std::cmp::Reverse((row.updated, row.id)))
    });
    Ok(list)
}

fn supersedes_rule(view: &View, row: &Row) -> bool {
    let links = view
        .entry(row)
        .and_then(|entry| read::outgoing(view, &entry))
        .unwrap_or_default();
    links.iter().any(|link| {
        link.rel == Relation::Supersedes
            && link.peer.as_ref().is_some_and(|old| old.kind == Kind::Rule)
    })
}

/// Finds the open contradictions. Each pair is listed once, under the memory that has the edge.
fn contradictions(view: &View) -> Result<Vec<(Row, Reason)>> {
    let mut found = Vec::new();
    let sources = Filter::of_ids(graph::having(view.index, Relation::Contradicts)?);
    for (from, to) in read::edge_summary(view, &sources)?.open_contradictions() {
        let other = view.index.row(to)?;
        if !other.superseded {
            found.push((view.index.row(from)?, Reason::Contradiction(other.name())));
        }
    }
    Ok(found)
}

/// Finds the memories with a key that looks mistyped. A memory that a person has kept is left out, unless
/// the key was meant as a rule's trigger: such a rule fires at the wrong times.
fn mistyped_keys(view: &View) -> Result<Vec<(Row, Reason)>> {
    let filter = Filter {
        kinds: STEERED_BY_KEYS.into(),
        ..Filter::default()
    };
    let entries = view
        .index
        .entries(view.index.rows(&filter, Order::NewestFirst, None)?)?;
    let with_reason = |Entry { row, memory, .. }| {
        let (found, meant) = mistyped(&memory)?;
        let is_trigger = row.kind == Kind::Rule
            && [Key::Paths, Key::Keywords, Key::Commands, Key::Exclude].contains(&meant);
        (is_trigger || memory.moment(Key::Reviewed).is_none()).then_some((
            row,
            Reason::MistypedKey {
                found,
                meant: meant.name(),
            },
        ))
    };
    Ok(entries.into_iter().filter_map(with_reason).collect())
}

/// Finds an unknown key that is one typo away from a memrepo key that the memory lacks. Returns the unknown
/// key and the key that was probably meant.
fn mistyped(memory: &Memory) -> Option<(String, Key)> {
    // Keys of three letters or fewer are skipped, since too many other words are one typo away from them.
    let lacking = || {
        Key::ALL
            .iter()
            .filter(|key| key.name().len() > 3 && memory.fields.get(key).is_empty())
    };
    let mut unknown = memory
        .fields
        .iter()
        .filter(|(name, _)| keys::rank(name).is_none());
    unknown.find_map(|(name, _)| {
        let meant =
            lacking().find(|key| strsim::osa_distance(&name.to_lowercase(), key.name()) == 1)?;
        Some((name.to_owned(), *meant))
    })
}

/// The memories that were often offered and never opened. Offers from before a person kept one do not count.
fn unopened(view: &View) -> Result<Vec<(Row, Reason)>> {
    let mut found = Vec::new();
    for (name, days) in never_opened(view)
        .into_iter()
        .filter(|(_, days)| days.len() >= OFTEN_OFFERED)
    {
        if let Some(row) = view.link_target(&name)?.filter(|row| row.name() == name) {
            let kept = view
                .entry(&row)?
                .memory
                .moment(Key::Reviewed)
                .map(Moment::local_day);
            let sessions = days
                .iter()
                .filter(|day| kept.is_none_or(|kept| **day > kept))
                .count();
            found.extend(
                (sessions >= OFTEN_OFFERED).then_some((row, Reason::NeverOpened(sessions))),
            );
        }
    }
    Ok(found)
}

/// A message for the user if memories cite code that cannot be checked, because the current folder is in no
/// repository.
pub fn unchecked_code(view: &View) -> Result<Option<&'static str>> {
    let is_unchecked = view.repo().is_none() && citations::any_hashed(view.index)?;
    Ok(is_unchecked
        .then_some("cited code is only checked inside its repository, and this folder is in none"))
}
