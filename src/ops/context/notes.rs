//! The block of notes at a session's start: corrections, then this repository's notes, then the others,
//! each newest first.

use super::map::{ROOM_FOR_TOPICS, index_line};
use super::memory_text::short_title;
use super::page::Page;
use super::scope::{Scopes, from_each_store};
use crate::error::Result;
use crate::format::Kind;
use crate::index::{Filter, Order, Row};
use crate::ops::read::may_arrive;
use crate::stores::View;

/// How many corrections are read at first, which is more than a page could name.
const MAX_CORRECTIONS: usize = 300;
/// The least room that a note takes, which bounds how many can fit in a block.
const LEAST_NOTE_CHARS: usize = 20;
/// The longest note that is given whole. A longer one gets a line, so that it does not take the room of many.
const LONG_NOTE_CHARS: usize = 1_000;
/// A long note of another domain gets a line only if it is among this many of the newest notes.
const NEWEST: usize = 5;
/// Roughly the length of a line that names a memory.
const LINE_CHARS: usize = 150;
/// The most room that is kept for corrections, however much the rules need.
const MAX_KEPT_FOR_CORRECTIONS: usize = 1_200;

fn of_kinds(scopes: &Scopes, kinds: &[Kind]) -> Filter {
    scopes.not_elsewhere(Filter {
        kinds: kinds.to_vec(),
        ..Filter::default()
    })
}

/// The newest corrections that are in force.
pub struct Corrections {
    rows: Vec<Row>,
    /// How many older corrections were not looked at.
    older: usize,
}

impl Corrections {
    pub fn of(view: &View, scopes: &Scopes) -> Result<Self> {
        let (filter, mut limit) = (of_kinds(scopes, &[Kind::Correction]), MAX_CORRECTIONS);
        let total = view.index.count(&filter)?;
        loop {
            let mut rows = from_each_store(view, &filter, Order::NewestFirst, limit)?;
            let older = total.saturating_sub(rows.len());
            rows.retain(|row| may_arrive(view, row));
            // Read more if many were dropped, so that superseded corrections do not hide older ones.
            if rows.len() >= MAX_CORRECTIONS / 2 || limit >= total {
                return Ok(Self { rows, older });
            }
            limit *= 4;
        }
    }

    pub fn room_needed(&self) -> usize {
        let size = |row: &Row| row.chars.min(LONG_NOTE_CHARS) + row.slug.len() + LINE_CHARS / 2;
        self.rows
            .iter()
            .map(size)
            .sum::<usize>()
            .min(MAX_KEPT_FOR_CORRECTIONS)
    }
}

/// About how much room the notes and the index could fill.
pub fn room_wanted(view: &View, scopes: &Scopes) -> Result<usize> {
    let here = scopes
        .only_here(Filter::default())
        .map(|filter| view.index.count(&filter));
    let memories =
        view.index.count(&of_kinds(scopes, &Kind::NOTES))? + here.transpose()?.unwrap_or(0);
    Ok(memories.saturating_mul(LINE_CHARS))
}

/// Writes the block of notes, and returns how many notes it leaves out.
pub fn write(
    view: &View,
    page: &mut Page,
    scopes: &Scopes,
    corrections: &Corrections,
) -> Result<usize> {
    page.section("Notes from memory, corrections first");
    let room = page.room().saturating_sub(ROOM_FOR_TOPICS);
    // Where the repository's index follows, a third of the room is left for it.
    let share = if scopes.here.is_empty() {
        room
    } else {
        room * 2 / 3
    };
    let mut budget = view
        .first()
        .config()
        .budget
        .memory_chars
        .min(share.max(corrections.room_needed()));
    let mut unfitted = Vec::new();
    for row in &corrections.rows {
        if !place_whole(page, row, "it is a correction", &mut budget)? {
            unfitted.push(row);
        }
    }
    // Naming the corrections that did not fit matters more than giving other notes whole.
    budget = budget.saturating_sub(unfitted.len() * LINE_CHARS);
    let others: Vec<_> = Kind::NOTES
        .into_iter()
        .filter(|kind| *kind != Kind::Correction)
        .collect();
    let mut left_out = view.index.count(&of_kinds(scopes, &others))? + corrections.older;
    let here = scopes.only_here(of_kinds(scopes, &others));
    let not_here = Filter {
        except_domains: [&scopes.elsewhere[..], &scopes.here].concat(),
        project: Some(here.is_none()),
        ..of_kinds(scopes, &others)
    };
    for filter in [here, Some(not_here.clone())].into_iter().flatten() {
        let short = Filter {
            max_chars: Some(budget.min(LONG_NOTE_CHARS)),
            ..filter
        };
        for row in from_each_store(view, &short, Order::NewestFirst, budget / LEAST_NOTE_CHARS)? {
            let why = "it is among the newest notes";
            left_out -=
                usize::from(!may_arrive(view, &row) || place_whole(page, &row, why, &mut budget)?);
        }
    }
    // Only other domains' long notes get a line here. This repository's are listed in its index.
    let mut long = from_each_store(
        view,
        &not_here,
        Order::NewestFirst,
        if budget > 0 { NEWEST } else { 0 },
    )?;
    long.retain(|row| row.chars > LONG_NOTE_CHARS && may_arrive(view, row));
    left_out -= long.len();
    page.section("More notes. Read one with the memrepo tool `recall`");
    let floor = (page.room() / 3).min(ROOM_FOR_TOPICS + room / 4);
    for row in unfitted.into_iter().chain(&long) {
        let fits = |text: &str| page.width(text) + floor < page.room();
        // Making a line reads the memory, so it is not made if its title and name alone are too long.
        let line = fits(&(short_title(row) + &row.name()))
            .then(|| index_line(view, row))
            .transpose()?;
        let Some(line) = line.filter(|line| fits(line)) else {
            left_out += usize::from(!page.holds(row));
            continue;
        };
        if !page.holds(row) && !page.was_named(row) {
            page.line(&line);
            page.note_line(row, "it is a correction, or among the newest notes");
        }
    }
    Ok(left_out)
}

fn place_whole(page: &mut Page, row: &Row, why: &str, budget: &mut usize) -> Result<bool> {
    let may_fit = (row.chars < *budget && row.chars <= LONG_NOTE_CHARS) || page.holds(row);
    let size = if may_fit {
        page.place(row, why, *budget, None)?
    } else {
        None
    };
    *budget -= size.unwrap_or(0);
    Ok(size.is_some())
}
