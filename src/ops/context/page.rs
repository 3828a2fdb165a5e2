//! Lays memories out as text, within the room that a host gives a hook.

use std::collections::{BTreeMap, HashSet};

use super::briefing::{Briefing, Delivered, LINE, PART};
use super::memory_text::{self, EXCERPT_MARK};
use super::scope::in_turns;
use super::seen::Seen;
use crate::error::{Error, Result};
use crate::format::{Key, Kind, Relation, Status, digest};
use crate::index::{Entry, Id, Row};
use crate::ops::read;
use crate::ops::read::may_arrive;
use crate::search::related::Weights;
use crate::stores::View;
use crate::text::{and_more, count, harmless};

/// The room for a page. Claude Code cuts an answer at 10,000 characters, and Codex at 10,000 bytes. The
/// difference is left for the closing lines.
const ROOM: usize = 9_300;
/// The most room that the names of rules which were left out may take.
const MAX_RULE_NAMES: usize = 4_000;

/// Roughly the room that a rule's line takes besides its text and name, including its share of a heading.
const RULE_OVERHEAD: usize = 50;

pub const AGENTS_RULES: &str = "Rules that an agent saved, which the user has not reviewed";

pub struct Page<'a> {
    view: &'a View<'a>,
    seen: &'a Seen,
    pub briefing: Briefing,
    used: usize,
    limit: usize,
    /// Room that later sections need.
    kept_free: usize,
    /// The pending heading. It is written with the next line, so an empty section has none.
    heading: Option<String>,
    placed: HashSet<Id>,
    left_out: BTreeMap<&'static str, usize>,
    rules_left_out: Vec<String>,
    /// Room that is kept free for naming rules: those left out, and those still to be placed.
    for_rule_names: usize,
    has_excerpts: bool,
}

/// How to shorten a memory that does not fit whole.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub weights: &'a Weights,
    pub max_chars: usize,
}

impl<'a> Page<'a> {
    pub fn new(view: &'a View<'a>, seen: &'a Seen) -> Self {
        Self {
            view,
            seen,
            briefing: Briefing::default(),
            used: 0,
            limit: ROOM,
            kept_free: 0,
            heading: None,
            placed: HashSet::new(),
            left_out: BTreeMap::new(),
            rules_left_out: Vec::new(),
            for_rule_names: 0,
            has_excerpts: false,
        }
    }

    /// The length of a text as the host counts it.
    pub fn width(&self, text: &str) -> usize {
        if self.seen.counts_bytes {
            text.len()
        } else {
            text.encode_utf16().count()
        }
    }

    pub fn section(&mut self, heading: &str) {
        self.heading = Some(heading.to_owned()).filter(|heading| !heading.is_empty());
    }

    pub fn room(&self) -> usize {
        let heading = self.heading.as_ref().map_or(0, |heading| heading.len() + 2);
        self.limit.saturating_sub(
            self.used + heading + self.kept_free + self.for_rule_names.min(MAX_RULE_NAMES),
        )
    }

    pub fn keep_free(&mut self, room: usize) {
        self.kept_free = room;
    }

    /// Limits the page to `limit`, but leaves at least `least_more` after what is already written.
    pub fn narrow_to(&mut self, limit: usize, least_more: usize) {
        let least = self.used + self.for_rule_names.min(MAX_RULE_NAMES) + least_more;
        self.limit = limit.max(least).min(ROOM);
    }

    pub fn cannot_hold_commands(&self) -> bool {
        self.seen.cannot_hold_commands
    }

    pub fn line(&mut self, line: &str) {
        let gap = if self.briefing.text.is_empty() {
            ""
        } else {
            "\n"
        };
        let heading = self
            .heading
            .take()
            .map(|heading| format!("{gap}{heading}\n"));
        let text = format!("{}{}\n", heading.unwrap_or_default(), harmless(line));
        self.used += self.width(&text);
        self.briefing.text += &text;
    }

    /// Writes a line with a blank line before it, and drops any pending heading.
    pub fn paragraph(&mut self, text: &str) {
        self.heading = None;
        let gap = if self.briefing.text.is_empty() {
            ""
        } else {
            "\n"
        };
        self.line(&format!("{gap}{text}"));
    }

    /// Shows everything that is written so far to the person too.
    pub fn tell_person(&mut self) {
        self.briefing.for_person = self.briefing.text.trim().into();
    }

    /// Writes a memory and its corrections whole, or else as an `excerpt`. Returns how much of
    /// `budget` that takes, or None if it does not fit. A memory that the session was given earlier
    /// takes its share again, but is not written.
    pub fn place(
        &mut self,
        row: &Row,
        why: &str,
        budget: usize,
        excerpt: Option<Excerpt>,
    ) -> Result<Option<usize>> {
        if self.placed.contains(&row.id) || self.is_loaded(row) {
            return Ok(Some(0));
        }
        let (corrections, limit) = (self.corrections(row)?, budget.min(self.room()));
        let version = self.version(row, &corrections)?;
        let excerpt_version = format!("{version}{PART}");
        let least = row.chars + row.slug.len();
        if self.seen.has(&row.name(), &version)
            || (excerpt.is_some() && self.seen.has(&row.name(), &excerpt_version))
        {
            return Ok(Some(least.min(budget)));
        } else if least > limit && excerpt.is_none() {
            return Ok(None);
        }
        let memory = self.view.entry(row)?.memory;
        if row.kind == Kind::Decision && Status::of(memory.text(Key::Status)) == Status::Superseded
        {
            return Ok(Some(0));
        }
        let mut text = self.spelled(row, &corrections, None)?;
        let is_whole = self.width(&text) < limit;
        if let Some(mut excerpt) = excerpt.filter(|_| !is_whole) {
            // Titles, indentation and wide characters take room too, so the passage may have to shrink.
            for _ in 0..4 {
                text = self.spelled(row, &corrections, Some(excerpt))?;
                if self.width(&text) < limit {
                    break;
                }
                excerpt.max_chars = excerpt.max_chars.min(limit) * 2 / 3;
            }
            if self.width(&text) >= limit {
                text = self.spelled(
                    row,
                    &corrections,
                    Some(Excerpt {
                        max_chars: 0,
                        ..excerpt
                    }),
                )?;
            }
        }
        let size = self.width(&text) + 1;
        if size > limit {
            return Ok(None);
        }
        self.line(&text);
        self.has_excerpts |= !is_whole;
        self.note(
            row,
            why,
            Some(if is_whole { version } else { excerpt_version }),
        );
        for correction in corrections {
            let version = self.version(&correction, &self.corrections(&correction)?)?;
            let version = if is_whole {
                version
            } else {
                format!("{version}{PART}")
            };
            self.note(
                &correction,
                &format!("it corrects {}", row.name()),
                Some(version),
            );
        }
        Ok(Some(size))
    }

    /// Whether the agent already has this rule from a file such as `CLAUDE.md`. A rule with a keyword or
    /// command trigger never counts as loaded, since it serves as a reminder at that moment.
    pub fn is_loaded(&self, row: &Row) -> bool {
        let Some(loaded) = self.seen.loaded.as_ref().filter(|_| row.kind == Kind::Rule) else {
            return false;
        };
        self.view.entry(row).is_ok_and(|Entry { memory, .. }| {
            [Key::Keywords, Key::Commands]
                .iter()
                .all(|key| memory.list(key).is_empty())
                && loaded.holds(&memory)
                && self.corrections(row).is_ok_and(|found| found.is_empty())
        })
    }

    fn spelled(&self, row: &Row, corrections: &[Row], excerpt: Option<Excerpt>) -> Result<String> {
        let one = |row: &Row| {
            let mut entry = self.view.entry(row)?;
            if let Some(memory) = read::users_wording(self.view, row) {
                (entry.memory, entry.row.unreviewed) = (memory, false);
            }
            let row = &entry.row;
            let text = match excerpt.filter(|excerpt| row.chars > excerpt.max_chars) {
                Some(Excerpt { weights, max_chars }) => {
                    memory_text::excerpt(row, &entry.memory, weights, max_chars)
                }
                None => memory_text::whole(row, &entry.memory),
            };
            Ok::<_, Error>(text + &memory_text::about_code(self.view, &entry))
        };
        let mut text = format!("- {}", one(row)?);
        for correction in corrections {
            text += &match self.placed.contains(&correction.id) {
                true => format!("\n  Corrected by [{}], above.", correction.name()),
                false => format!("\n  Correction: {}", one(correction)?),
            };
        }
        Ok(harmless(&text))
    }

    /// Records that a memory is on the page. With no `version` it was only named.
    pub fn note(&mut self, row: &Row, why: &str, version: Option<String>) {
        if self.placed.insert(row.id) {
            self.briefing.memories.push(Delivered {
                slug: row.slug.clone(),
                store: row.store.to_string(),
                name: row.name(),
                why: why.into(),
                version,
            });
        }
    }

    /// The corrections of a memory, including corrections of those corrections.
    fn corrections(&self, row: &Row) -> Result<Vec<Row>> {
        let (mut chain, mut next) = (vec![row.clone()], 0);
        while let Some(corrected) = chain.get(next) {
            let mut found = read::sources_by(self.view, corrected, Relation::Corrects)?;
            found.retain(|new| {
                may_arrive(self.view, new)
                    && read::may_override(self.view, new, corrected)
                    && chain.iter().all(|known| known.id != new.id)
            });
            chain.extend(found);
            next += 1;
        }
        Ok(chain.split_off(1))
    }

    /// Writes as many of the memories as fit whole, and counts the others as left out.
    pub fn place_all(&mut self, rows: &[(Row, String)]) -> Result<()> {
        let mut rows: Vec<_> = rows
            .iter()
            .filter(|(row, _)| may_arrive(self.view, row))
            .collect();
        in_turns(&mut rows, |(row, _)| row);
        for (row, why) in rows {
            if !self.place_whole(row, why, usize::MAX)? {
                self.leave_out(row.kind.name(), 1);
            }
        }
        Ok(())
    }

    fn place_whole(&mut self, row: &Row, why: &str, budget: usize) -> Result<bool> {
        // Once the page is nearly full, this avoids reading thousands of memories that cannot fit.
        let may_fit = row.chars <= self.room() || self.seen.knows(&row.name()) || self.holds(row);
        Ok(may_fit && self.place(row, why, budget, None)?.is_some())
    }

    /// Writes the user's rules under `heading`, then those of each shared store and those of agents under
    /// their own. Room is kept to name each one that does not fit.
    pub fn place_rules(&mut self, heading: &str, rules: &[(Row, String)]) -> Result<()> {
        let mut ids = HashSet::new();
        let mut rules: Vec<_> = rules
            .iter()
            .filter(|(row, _)| {
                may_arrive(self.view, row) && ids.insert(row.id) && !self.is_loaded(row)
            })
            .collect();
        let source = |row: &Row| {
            (
                row.unreviewed,
                (!row.is_own() && !row.unreviewed).then(|| row.store.clone()),
            )
        };
        read::sort_as_in_files(self.view, &mut rules, |(row, _)| row)?;
        rules.sort_by_cached_key(|(row, _)| source(row));
        let name_size = |row: &Row| row.name().len() + 2;
        self.for_rule_names += rules.iter().map(|(row, _)| name_size(row)).sum::<usize>();
        let groups: Vec<_> = rules
            .chunk_by(|a, b| source(&a.0) == source(&b.0))
            .collect();
        for (at, group) in groups.iter().enumerate() {
            self.section(&match source(&group[0].0) {
                (true, _) => AGENTS_RULES.into(),
                (_, Some(store)) => format!("Rules from the shared store {store}"),
                _ => heading.to_owned(),
            });
            // Each later store keeps its share of the room, or what it needs if that is less.
            let later = groups[at + 1..]
                .iter()
                .filter(|group| !group[0].0.unreviewed);
            let share = self.room() / (later.clone().count() + 1);
            let needs = later.map(|group| {
                group
                    .iter()
                    .map(|(row, _)| row.chars + name_size(row) + RULE_OVERHEAD)
                    .sum::<usize>()
            });
            let kept: usize = needs.map(|need| need.min(share)).sum();
            for (row, why) in *group {
                self.for_rule_names -= name_size(row);
                let budget = if kept == 0 {
                    usize::MAX
                } else {
                    self.room().saturating_sub(kept)
                };
                if !self.place_whole(row, why, budget)? {
                    self.for_rule_names += name_size(row);
                    self.rules_left_out.push(row.name());
                    self.leave_out("rule", 1);
                }
            }
        }
        Ok(())
    }

    pub fn leave_out(&mut self, noun: &'static str, how_many: usize) {
        if how_many > 0 {
            *self.left_out.entry(noun).or_default() += how_many;
        }
    }

    /// Whether an earlier answer has given the session this memory as it is now, whole or in part.
    pub fn was_given(&self, row: &Row) -> bool {
        let version = self
            .corrections(row)
            .and_then(|corrections| self.version(row, &corrections));
        version.is_ok_and(|version| {
            [format!("{version}{PART}"), version]
                .iter()
                .any(|given| self.seen.has(&row.name(), given))
        })
    }

    /// Whether the session has already been given this memory, or at least the line that names it.
    pub fn was_named(&self, row: &Row) -> bool {
        self.seen.has(&row.name(), LINE) || self.was_given(row)
    }

    /// Records that a memory has a line on the page, which need not come again.
    pub fn note_line(&mut self, row: &Row, why: &str) {
        self.note(row, why, Some(LINE.into()));
    }

    pub fn holds(&self, row: &Row) -> bool {
        self.placed.contains(&row.id)
    }

    fn version(&self, row: &Row, corrections: &[Row]) -> Result<String> {
        let blobs = [row]
            .into_iter()
            .chain(corrections)
            .map(|row| self.view.index.blob_of(row));
        Ok(digest(format!("{:?}", blobs.collect::<Result<Vec<_>>>()?))[..12].into())
    }

    /// Lists as many slugs as fit into `room`, and counts the rest of `total`.
    pub fn list_names(&mut self, lead: &str, slugs: &[String], total: usize, mut room: usize) {
        let fits = |slug: &&String| {
            room.checked_sub(slug.len() + 2)
                .map(|left| room = left)
                .is_some()
        };
        let fitting = slugs.iter().take_while(fits).count();
        if !slugs.is_empty() {
            self.line(&format!(
                "{lead} (`memrepo show SLUG`): {}",
                and_more(&slugs[..fitting], total - fitting)
            ));
        }
    }

    pub fn finish(mut self) -> Briefing {
        if self.has_excerpts {
            self.paragraph(&format!("For all of an {EXCERPT_MARK}, call the memrepo tool `recall` or run `memrepo show SLUG`."));
        }
        if !self.left_out.is_empty() {
            let counts = self
                .left_out
                .iter()
                .map(|(noun, number)| count(*number, noun));
            self.paragraph(&format!(
                "Left out for room: {}. `memrepo recall QUERY` searches them all, and \
                 `memrepo list --kind KIND` lists them.",
                counts.collect::<Vec<_>>().join(", ")
            ));
            let rules = std::mem::take(&mut self.rules_left_out);
            self.list_names(
                "Rules that apply and did not fit",
                &rules,
                rules.len(),
                MAX_RULE_NAMES,
            );
        }
        self.briefing.text = self.briefing.text.trim().into();
        self.briefing
    }
}
