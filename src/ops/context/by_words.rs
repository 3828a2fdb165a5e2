//! The memories that arrive because their words match a prompt or an error.

use super::briefing::Nearest;
use super::map::index_line;
use super::page::Page;
use super::scope::Scopes;
use crate::error::Result;
use crate::format::{Key, Kind, Memory, shape};
use crate::index::{Entry, Filter, Row};
use crate::ops::read::{self, may_arrive};
use crate::search::confidence::{MIDDLING, MIDDLING_FOR_ERROR, STRONG, Source};
use crate::search::related::{self, Hit, Related};
use crate::stores::View;

/// The kinds that arrive by trigger or at session start, never by matching words. A rule that is `on_request`
/// is the exception.
const NOT_BY_WORDS: [Kind; 4] = [Kind::Rule, Kind::Domain, Kind::Reminder, Kind::Goal];
/// A memory of up to this many characters is hardly longer than a line that names it, and comes whole.
const SHORT_CHARS: usize = 200;
const MAX_LINES: usize = 5;
/// The least confidence for hits after the best one. It is low, since the best hit has already shown that the
/// store knows the subject.
const LEAST_FOR_RUNNER_UP: f64 = 0.1;

pub fn find(
    view: &View,
    scopes: &Scopes,
    sentences: &[&str],
    is_excluded: &dyn Fn(&Memory) -> bool,
) -> Result<Related> {
    let excluded = scopes.all.iter().filter(|scope| is_excluded(scope.node));
    let filter = Filter {
        kinds: Kind::ALL
            .iter()
            .copied()
            .filter(|kind| !NOT_BY_WORDS.contains(kind))
            .collect(),
        except_domains: excluded
            .flat_map(|scope| scope.folders.clone())
            .chain(scopes.elsewhere.clone())
            .collect(),
        or_on_request: true,
        project: Some(true),
        ..Filter::default()
    };
    // A memory that is always on, or has triggers of its own, arrives that way and not by words. A document's
    // `keywords` are often just another tool's metadata, and so do not hide it.
    let may_come = |row: &Row| {
        let Entry { memory, .. } = view.entry(row)?;
        let is_always_on = row.kind == Kind::Decision
            && (scopes.always_on.contains(&row.domain) || memory.flag(Key::Always));
        let has_triggers = row.kind != Kind::Document
            && !shape::is_on_request(&memory)
            && read::has_own_triggers(&memory);
        Ok(!is_always_on && !has_triggers && !is_excluded(&memory) && may_arrive(view, row))
    };
    related::find(view.index, sentences, &filter, &scopes.here, may_come)
}

/// The hits that are given to the agent, split by how much of each is shown.
#[derive(Default)]
pub struct Chosen {
    /// The hits that are given whole, or as their best passage.
    pub passages: Vec<Row>,
    /// The hits that get one line each.
    pub lines: Vec<Row>,
}

impl Chosen {
    /// Chooses the hits to give. If the best hit is too weak, or was given before, none is chosen.
    pub fn among(hits: &[Hit], source: Source, page: &mut Page) -> Self {
        let nearest = |hit: &Hit| Nearest {
            slug: hit.row.name(),
            confidence: hit.confidence,
            evidence: hit.evidence,
        };
        page.briefing.nearest = hits.iter().map(nearest).collect();
        let mut chosen = Self::default();
        let least = if source == Source::Error {
            MIDDLING_FOR_ERROR
        } else {
            MIDDLING
        };
        if hits
            .first()
            .is_some_and(|best| best.confidence >= least && !page.was_given(&best.row))
        {
            for hit in hits
                .iter()
                .filter(|hit| hit.confidence >= LEAST_FOR_RUNNER_UP)
            {
                let is_strong = hit.confidence >= STRONG
                    || (hit.confidence >= least && hit.row.chars <= SHORT_CHARS);
                if is_strong {
                    &mut chosen.passages
                } else {
                    &mut chosen.lines
                }
                .push(hit.row.clone());
            }
        }
        chosen
    }
}

/// Names each memory that the session has not been told of, by its title and slug.
pub fn write_lines(view: &View, page: &mut Page, rows: &[(Row, String)]) -> Result<()> {
    page.section("Perhaps related. The memrepo tool `recall` reads one");
    for (row, why) in rows
        .iter()
        .filter(|(row, _)| may_arrive(view, row))
        .take(MAX_LINES)
    {
        let line = index_line(view, row)?;
        if !page.holds(row)
            && !page.was_named(row)
            && !page.is_loaded(row)
            && page.width(&line) < page.room()
        {
            page.line(&line);
            page.note_line(row, why);
        }
    }
    Ok(())
}
