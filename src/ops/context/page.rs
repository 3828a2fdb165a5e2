//! Lays memories out as text, within the room that a host gives a hook.

use std::collections::{BTreeMap, HashSet};

use super::briefing::{Briefing, Delivered};
use super::scope::may_arrive;
use super::seen::Seen;
use crate::error::Result;
use crate::format::{Key, Kind, Memory, Relation, Status, digest, wording};
use crate::index::{Id, Row};
use crate::ops::read;
use crate::session::View;
use crate::text::{count, harmless};

/// Claude Code shows only a preview of more than 10,000 characters. The rest is for the last lines.
const ROOM: usize = 9_300;

pub struct Page<'a> {
    view: &'a View<'a>,
    seen: &'a Seen,
    briefing: Briefing,
    used: usize,
    /// The pending heading. It is written with the next line, so an empty section has none.
    heading: Option<&'static str>,
    placed: HashSet<Id>,
    left_out: BTreeMap<&'static str, usize>,
}

/// The length of a text as hosts count it, in UTF-16 units.
pub fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

impl<'a> Page<'a> {
    pub fn new(view: &'a View<'a>, seen: &'a Seen) -> Self {
        Self {
            view,
            seen,
            briefing: Briefing::default(),
            used: 0,
            heading: None,
            placed: HashSet::new(),
            left_out: BTreeMap::new(),
        }
    }

    pub fn section(&mut self, heading: &'static str) {
        self.heading = Some(heading).filter(|heading| !heading.is_empty());
    }

    pub fn room(&self) -> usize {
        ROOM.saturating_sub(self.used + self.heading.map_or(0, |heading| heading.len() + 2))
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
            .map(|heading| format!("{gap}{heading}\n"))
            .unwrap_or_default();
        let text = format!("{heading}{}\n", harmless(line));
        self.used += width(&text);
        self.briefing.text += &text;
    }

    /// All that is written so far goes to the person too.
    pub fn tell_person(&mut self) {
        self.briefing.for_person = self.briefing.text.trim().into();
    }

    /// Writes a memory and its corrections, whole or not at all. Returns how much of `budget` that
    /// takes. A memory that the session was given earlier takes its share again, but is not
    /// written.
    pub fn place(&mut self, row: &Row, why: &str, budget: usize) -> Result<Option<usize>> {
        if self.placed.contains(&row.id) {
            return Ok(Some(0));
        }
        let corrections = self.corrections(row)?;
        let version = self.version(row, &corrections)?;
        let is_known = self.seen.has(&row.slug, &version);
        let least = row.chars + row.slug.len();
        if is_known || least > budget.min(self.room()) {
            return Ok(is_known.then_some(least.min(budget)));
        }
        let memory = self.view.entry(row)?.memory;
        if memory.kind() == Kind::Decision
            && Status::of(memory.text(Key::Status)) == Status::Superseded
        {
            return Ok(Some(0));
        }
        let mut text = format!("- {}", spelled(row, &memory));
        for correction in &corrections {
            text += &match self.placed.contains(&correction.id) {
                true => format!("\n  Corrected by [{}], above.", correction.slug),
                false => format!(
                    "\n  Correction: {}",
                    spelled(correction, &self.view.entry(correction)?.memory)
                ),
            };
        }
        let size = width(&harmless(&text)) + 1;
        if size > budget.min(self.room()) {
            return Ok(None);
        }
        self.line(&text);
        self.placed.insert(row.id);
        self.briefing.memories.push(Delivered {
            slug: row.slug.clone(),
            why: why.into(),
            version,
        });
        for correction in corrections {
            if self.placed.insert(correction.id) {
                let version = self.version(&correction, &self.corrections(&correction)?)?;
                self.briefing.memories.push(Delivered {
                    slug: correction.slug,
                    why: format!("it corrects {}", row.slug),
                    version,
                });
            }
        }
        Ok(Some(size))
    }

    /// A correction may have been corrected in its turn.
    fn corrections(&self, row: &Row) -> Result<Vec<Row>> {
        let (mut chain, mut next) = (vec![row.clone()], 0);
        while let Some(corrected) = chain.get(next) {
            let mut found = read::sources_by(self.view, corrected, Relation::Corrects)?;
            found.retain(|new| may_arrive(new) && chain.iter().all(|known| known.id != new.id));
            chain.extend(found);
            next += 1;
        }
        Ok(chain.split_off(1))
    }

    /// Places as many as fit, and counts the others.
    pub fn place_all<'r>(
        &mut self,
        rows: impl IntoIterator<Item = (&'r Row, &'r str)>,
    ) -> Result<()> {
        for (row, why) in rows.into_iter().filter(|(row, _)| may_arrive(row)) {
            // Once the page is nearly full, looking at each of thousands would only cost time.
            if (row.chars > self.room() && !self.seen.knows(&row.slug))
                || self.place(row, why, usize::MAX)?.is_none()
            {
                self.leave_out(row.kind.name(), 1);
            }
        }
        Ok(())
    }

    pub fn leave_out(&mut self, noun: &'static str, how_many: usize) {
        if how_many > 0 {
            *self.left_out.entry(noun).or_default() += how_many;
        }
    }

    pub fn holds(&self, row: &Row) -> bool {
        self.placed.contains(&row.id)
    }

    fn version(&self, row: &Row, corrections: &[Row]) -> Result<String> {
        let blobs = [row]
            .into_iter()
            .chain(corrections)
            .map(|row| self.view.index.blob_at(&row.path));
        Ok(digest(format!("{:?}", blobs.collect::<Result<Vec<_>>>()?))[..12].into())
    }

    pub fn finish(mut self) -> Briefing {
        self.heading = None;
        if !self.left_out.is_empty() {
            let counts: Vec<_> = self
                .left_out
                .iter()
                .map(|(noun, number)| count(*number, noun))
                .collect();
            self.line(&format!(
                "\nLeft out for room: {}. `memrepo recall QUERY` searches them all, and \
                `memrepo list --kind KIND` lists them.",
                counts.join(", ")
            ));
        }
        self.briefing.text = self.briefing.text.trim().into();
        self.briefing
    }
}

/// Of a decision that may not be in force, such as a rejected or a proposed one.
fn unusual_status(memory: &Memory) -> Option<String> {
    let is_in_force = matches!(
        Status::of(memory.text(Key::Status)),
        Status::Active | Status::Accepted
    );
    let status = memory.text(Key::Status).filter(|_| !is_in_force)?;
    (memory.kind() == Kind::Decision).then(|| status.to_lowercase())
}

/// Later lines are indented, so that a memory's text cannot pass for a heading or another memory.
fn spelled(row: &Row, memory: &Memory) -> String {
    let mut text = wording::statement(memory);
    text.extend(unusual_status(memory).map(|status| format!(" (Status: {status})")));
    for (label, key) in [("Target", "target"), ("Why", "why")] {
        text.extend(memory.text(key).map(|value| format!(" ({label}: {value})")));
    }
    let mark = if row.conflicted {
        " [conflict: two versions exist; see `memrepo resolve`]"
    } else {
        ""
    };
    format!(
        "{} [{}]{mark}",
        text.replace('\n', "\n  ").replace("\n  \n", "\n\n"),
        row.slug
    )
}
