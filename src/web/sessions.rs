//! The pages of past sessions: the list, which is also their search, and one session.

use askama::Template;
use serde::Deserialize;

use super::parts::page;
use super::urls::session_url;
use crate::error::Result;
use crate::format::{Instant, Moment};
use crate::ops::sessions::{self, Listing, Shown, Summary};
use crate::stores::View;
use crate::text::some_of;

const PER_PAGE: usize = 100;
const MAX_HITS: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SessionsForm {
    q: String,
    /// The time from which the list runs backwards, for paging to older sessions.
    until: String,
}

#[derive(Template)]
#[template(path = "sessions.html", config = "src/web/askama.toml")]
struct List<'a> {
    query: &'a str,
    is_kept: bool,
    /// The sessions, each with a date heading if it is the first listed for its day, and with its search
    /// snippet.
    rows: Vec<(Option<String>, Summary, String)>,
    /// The end time of the newest session that did not fit on this page, where the next page begins.
    older: Option<Moment>,
}

#[derive(Template)]
#[template(path = "session.html", config = "src/web/askama.toml")]
struct One {
    shown: Shown,
}

fn local(time: &Instant) -> String {
    Moment::At(*time).local()
}

pub fn list(view: &View, form: &SessionsForm) -> Result<String> {
    let mut shown = List {
        query: form.q.trim(),
        is_kept: view.settings().kept_sessions().is_some(),
        rows: Vec::new(),
        older: None,
    };
    if !shown.query.is_empty() {
        let hits = sessions::search(view.lead(), shown.query, false, None, MAX_HITS)?;
        shown
            .rows
            .extend(hits.into_iter().map(|hit| (None, hit.summary, hit.snippet)));
        return page(shown);
    }
    let listing = Listing {
        until: Moment::parse(&form.until).ok(),
        is_everywhere: true,
        limit: Some(PER_PAGE + 1),
        ..Listing::default()
    };
    let (mut found, mut last_day) = (sessions::list(view.lead(), &listing)?, None);
    shown.older = found
        .drain(PER_PAGE.min(found.len())..)
        .next()
        .map(|first| Moment::At(first.ended));
    for summary in found {
        let day = Moment::At(summary.ended).local_day();
        let heading =
            (last_day.replace(day) != Some(day)).then(|| day.format("%A, %Y-%m-%d").to_string());
        shown.rows.push((heading, summary, String::new()));
    }
    page(shown)
}

pub fn session(view: &View, reference: &str) -> Result<String> {
    page(One {
        shown: sessions::show(view.lead(), reference)?,
    })
}
