//! The home page, and the whole list of what needs review.

use askama::Template;

use super::parts::{Item, day, family, headline, page, shown_path};
use super::plot::Plot;
use super::urls::encoded;
use crate::error::Result;
use crate::format::{DAY, Key, Kind, Moment};
use crate::index::{Entry, State};
use crate::ops::read;
use crate::ops::upkeep::{self, Totals, Waiting};
use crate::store::commit::hand_edits;
use crate::stores::{Selection, View};
use crate::text::count;

const LISTED: usize = 100;
const REVIEW_AT_HOME: usize = 5;
const REVIEW_ON_ITS_PAGE: usize = 1_000;
const PLOTTED_DAYS: i64 = 30;

/// A memory that needs a person's review, with the reasons and the next step.
struct ReviewLine {
    row: Item,
    reasons: String,
    advice: &'static str,
    command: String,
}

impl ReviewLine {
    fn all(view: &View, waiting: &[Waiting], most: usize) -> Result<Vec<Self>> {
        let line = |one: &Waiting| {
            let (advice, command) = one.next_step();
            let reasons: Vec<_> = one.reasons.iter().map(upkeep::Reason::sentence).collect();
            Ok(Self {
                row: Item::of(view, &one.row)?,
                reasons: reasons.join(" "),
                advice,
                command,
            })
        };
        waiting.iter().take(most).map(line).collect()
    }
}

#[derive(Template)]
#[template(path = "review.html", config = "src/web/askama.toml")]
struct Review {
    to_review: usize,
    review: Vec<ReviewLine>,
}

pub fn review(view: &View) -> Result<String> {
    let waiting = upkeep::to_review(view, None)?;
    page(Review {
        to_review: waiting.len(),
        review: ReviewLine::all(view, &waiting, REVIEW_ON_ITS_PAGE)?,
    })
}

#[derive(Template)]
#[template(path = "home.html", config = "src/web/askama.toml")]
struct Home {
    keeps_sessions: bool,
    store: String,
    /// The reminders, each with its due time.
    reminders: Vec<(Item, String)>,
    to_review: usize,
    review: Vec<ReviewLine>,
    unchecked: Option<&'static str>,
    stats: Totals,
    plot: Plot,
    troubles: Vec<String>,
    commits: Vec<(Moment, String, Vec<Item>)>,
    latest: Vec<Item>,
    domains: Vec<(String, usize)>,
}

pub fn home(view: &View) -> Result<String> {
    let reminders = read::reminders(view, None, State::Live)?;
    let due = reminders
        .iter()
        .filter(|entry| read::is_due(view, entry))
        .count();
    let dated = |entry: &Entry| {
        Ok((
            Item::of_entry(view, entry)?,
            entry
                .memory
                .moment(Key::Due)
                .map(Moment::local)
                .unwrap_or_default(),
        ))
    };
    let commits = read::recent_commits(&view.first(), 8)?
        .into_iter()
        .map(|(time, subject, rows)| Ok((time, subject, Item::all(view, &rows)?)));
    let latest = view.list(&Selection::default(), Some(20))?;
    let status = read::status(view)?;
    let copies = read::kept_copies(view)?
        .into_iter()
        .map(|copy| format!("{copy} holds the other side of a conflict"));
    let duplicates = status.duplicates.iter().map(|found| {
        format!(
            "{} share the slug {}",
            found.paths.join(" and "),
            found.slug
        )
    });
    let others = status.blocked.clone().into_iter().chain(
        status
            .sync_error
            .map(|failure| format!("The last sync failed: {}", failure.message)),
    );
    let troubles = others
        .chain(hand_edits::objection_lines(&status.pending))
        .chain(view.bad_files()?.into_iter().map(|file| file.to_string()))
        .chain(view.unavailable_lines())
        .chain(copies)
        .chain(duplicates);
    let waiting = upkeep::to_review(view, None)?;
    let stats = upkeep::totals(
        view,
        Some(Moment::from_unix(
            view.now.timestamp() - (PLOTTED_DAYS - 1) * DAY,
        )),
    )?;
    page(Home {
        keeps_sessions: view.settings().kept_sessions().is_some(),
        store: shown_path(&view.first().store.root),
        reminders: reminders
            .iter()
            .take((due + 3).min(LISTED))
            .map(dated)
            .collect::<Result<_>>()?,
        to_review: waiting.len(),
        review: ReviewLine::all(view, &waiting, REVIEW_AT_HOME)?,
        plot: Plot::of(&stats),
        unchecked: upkeep::unchecked_code(view)?,
        stats,
        troubles: troubles.take(LISTED).collect(),
        commits: commits.collect::<Result<_>>()?,
        latest: Item::all(
            view,
            latest.iter().filter(|row| row.kind != Kind::Domain).take(8),
        )?,
        domains: view.domain_counts()?,
    })
}
