//! What several pages and their templates share.

use askama::Template;

use super::urls::memory_url;
use crate::error::{Error, Result};
use crate::format::{Kind, Moment};
use crate::index::{Entry, Row};
use crate::ops::read;
use crate::stores::View;
use crate::text::{one_line, shorten};
use std::path::Path;

/// A memory as pages list it, with its URL and its status marks.
pub struct Item {
    pub row: Row,
    pub url: String,
    pub marks: Vec<&'static str>,
}

impl std::ops::Deref for Item {
    type Target = Row;

    fn deref(&self) -> &Row {
        &self.row
    }
}

impl Item {
    pub fn of_entry(view: &View, entry: &Entry) -> Result<Self> {
        let in_doubt = read::CodeNews::of(view, entry)
            .changes()
            .map(|_| "may be out of date");
        Ok(Self {
            row: entry.row.clone(),
            url: url_of(view, &entry.row)?,
            marks: read::marks(view, entry)
                .into_iter()
                .chain(in_doubt)
                .collect(),
        })
    }

    /// A label with the memory's store and the agent that wrote it. Empty for what the user wrote in their
    /// own store.
    pub fn origin(&self) -> String {
        let store = (!self.is_own()).then(|| self.store.to_string());
        let agent = self.by.as_ref().map(|agent| {
            format!(
                "by {agent}{}",
                if self.unreviewed {
                    ", not reviewed"
                } else {
                    ""
                }
            )
        });
        store
            .into_iter()
            .chain(agent)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn of(view: &View, row: &Row) -> Result<Self> {
        Self::of_entry(view, &view.entry(row)?)
    }

    pub fn all<'r>(view: &View, rows: impl IntoIterator<Item = &'r Row>) -> Result<Vec<Self>> {
        rows.into_iter().map(|row| Self::of(view, row)).collect()
    }
}

/// The URL of a memory's page. It uses the slug, unless that leads to another file with the same slug, and
/// then the path.
pub fn url_of(view: &View, row: &Row) -> Result<String> {
    let is_its_own = view
        .first()
        .link_target(&row.name())?
        .is_none_or(|found| found.id == row.id);
    Ok(memory_url(&if is_its_own {
        row.name()
    } else {
        row.address()
    }))
}

pub fn page(template: impl Template) -> Result<String> {
    template
        .render()
        .map_err(|error| Error::new(error.to_string()))
}

pub fn day(time: &i64) -> String {
    Moment::from_unix(*time).local_day().to_string()
}

pub fn headline(text: &str) -> String {
    shorten(&one_line(text), 140)
}

/// The CSS class that gives a kind its colour. Related kinds share a colour, and are told apart by their
/// names.
pub fn family(kind: &Kind) -> &'static str {
    match kind {
        Kind::Decision | Kind::DecisionNote | Kind::Option => "decided",
        Kind::Rule => "rule",
        Kind::Correction | Kind::Issue | Kind::Assumption => "doubt",
        Kind::Entity | Kind::Project | Kind::Domain => "thing",
        Kind::Goal | Kind::Reminder | Kind::Commitment => "ahead",
        _ => "note",
    }
}

pub fn shown_path(path: &Path) -> String {
    let below_home = etcetera::home_dir()
        .ok()
        .and_then(|home| path.strip_prefix(home).ok());
    below_home
        .map_or(path.into(), |below| Path::new("~").join(below))
        .display()
        .to_string()
}
