//! The memories that a keyword, a file or a shell command brings.

use std::collections::{HashMap, HashSet};

use super::page::{Excerpt, Page};
use super::scope::{Scopes, untriggered};
use crate::error::Result;
use crate::format::{Key, Kind, Memory, shape};
use crate::index::{Filter, Order, Row, triggers};
use crate::ops::read::{self, may_arrive};
use crate::search::related::Weights;
use crate::stores::View;

/// The room in one answer for all memories other than rules and triggered decisions.
const ROOM_FOR_NOTES: usize = 2_300;
const MAX_NOTES: usize = 5;
/// The most memories that may mention a file for the mentions to count. A file that more mention, such as a
/// README, is not what they are about.
const MAX_MENTIONING: usize = 3;
const MAX_PASSAGE_CHARS: usize = 800;

/// The memories whose triggers fire, each with the reason.
#[derive(Default)]
pub struct Fired {
    pub triggered: Vec<(Row, String)>,
    /// The memories that only mention a file in their text, and so get just a line.
    pub mentioning: Vec<(Row, String)>,
}

impl Fired {
    /// Adds the memories whose own trigger under `key` fires, and then the rules and decisions of
    /// the domains whose trigger does. `fires` gets one trigger, and the list in which it stands.
    pub fn add(
        &mut self,
        view: &View,
        scopes: &Scopes,
        key: Key,
        fires: impl Fn(&str, &[String]) -> bool,
        is_excluded: impl Fn(&Memory) -> bool,
    ) -> Result<()> {
        let noun = key.name().trim_end_matches('s');
        let mut lists = HashMap::<_, Vec<_>>::new();
        for (id, value) in triggers::with_key(view.index, key)? {
            lists.entry(id).or_default().push(value);
        }
        let firing = |list: &[String]| list.iter().find(|value| fires(value, list)).cloned();
        let reasons: HashMap<_, _> = lists
            .into_iter()
            .filter_map(|(id, list)| Some((id, format!("its {noun} {:?}", firing(&list)?))))
            .collect();
        let (excluded, open): (Vec<_>, Vec<_>) =
            scopes.all.iter().partition(|scope| is_excluded(scope.node));
        for row in view.index.rows(
            &Filter::of_ids(reasons.keys().copied()),
            Order::NewestFirst,
            None,
        )? {
            // A prompt may name another project, but a path or a command is about this one.
            let is_elsewhere = key != Key::Keywords && scopes.is_elsewhere(&row);
            if !is_elsewhere
                && !excluded
                    .iter()
                    .any(|scope| scope.folders.contains(&row.domain))
                && !is_excluded(&view.entry(&row)?.memory)
            {
                let why = reasons[&row.id].clone();
                self.triggered.push((row, why));
            }
        }
        for scope in open
            .iter()
            .filter(|scope| !scopes.elsewhere.iter().any(|name| name == scope.name))
        {
            if let Some(trigger) = firing(&shape::list(scope.node, key)) {
                let why = format!("the {noun} {trigger:?} of the domain {}", scope.name);
                for kind in [Kind::Rule, Kind::Decision] {
                    let rows = untriggered(view, kind, &scope.folders)?;
                    self.triggered
                        .extend(rows.into_iter().map(|row| (row, why.clone())));
                }
            }
        }
        Ok(())
    }

    pub fn add_files(
        &mut self,
        view: &View,
        scopes: &Scopes,
        files: &[String],
        is_excluded: impl Fn(&Memory) -> bool,
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let matches =
            |pattern: &str, all: &[String]| read::pattern_reaches(view, pattern, all, files);
        self.add(view, scopes, Key::Paths, matches, &is_excluded)?;
        for file in files {
            let [citing, mut mentioning] = read::naming_file(view, file)?;
            if mentioning.len() > MAX_MENTIONING || !file.contains('/') {
                mentioning.clear();
            }
            // Rules, reminders and goals arrive by trigger or at session start, so a mention does not bring
            // them.
            mentioning.retain(|row| ![Kind::Rule, Kind::Reminder, Kind::Goal].contains(&row.kind));
            for (rows, verb, list) in [
                (citing, "cites", &mut self.triggered),
                (mentioning, "mentions", &mut self.mentioning),
            ] {
                for row in rows {
                    if !is_excluded(&view.entry(&row)?.memory) {
                        list.push((row, format!("it {verb} {file}")));
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes the rules and decisions that fired. Returns what is left to write: the memories of other kinds,
    /// and the decisions that are too long to give whole.
    pub fn write_rules_and_decisions(mut self, page: &mut Page) -> Result<Vec<(Row, String)>> {
        let mut ids = HashSet::new();
        self.triggered.retain(|(row, _)| ids.insert(row.id));
        let (rules, others): (Vec<_>, Vec<_>) = self
            .triggered
            .into_iter()
            .partition(|(row, _)| row.kind == Kind::Rule);
        page.place_rules("Rules that the user has set for this", &rules)?;
        let is_short_decision =
            |(row, _): &(Row, String)| row.kind == Kind::Decision && row.chars <= ROOM_FOR_NOTES;
        let (decisions, notes): (Vec<_>, Vec<_>) = others.into_iter().partition(is_short_decision);
        page.section("Decisions that bear on this");
        page.place_all(&decisions)?;
        Ok(notes)
    }
}

/// Writes each note whole if it fits into its share of the room, and otherwise as its best passage. The first
/// note has the largest share.
pub fn write_notes(
    view: &View,
    page: &mut Page,
    notes: &[(Row, String)],
    weights: &Weights,
) -> Result<()> {
    page.section("Memories that may bear on this");
    let mut notes: Vec<_> = notes
        .iter()
        .filter(|(row, _)| may_arrive(view, row))
        .collect();
    page.leave_out("memory", notes.len().saturating_sub(MAX_NOTES));
    notes.truncate(MAX_NOTES);
    let mut left = ROOM_FOR_NOTES;
    for (at, (row, why)) in notes.iter().enumerate() {
        let (own, later) = (if at == 0 { 3 } else { 2 }, 2 * (notes.len() - at - 1));
        let share = left * own / (own + later);
        let excerpt = Excerpt {
            weights,
            max_chars: share
                .saturating_sub(row.slug.len() + 120)
                .min(MAX_PASSAGE_CHARS),
        };
        match page.place(row, why, share, Some(excerpt))? {
            Some(size) => left -= size,
            None => page.leave_out("memory", 1),
        }
    }
    Ok(())
}
