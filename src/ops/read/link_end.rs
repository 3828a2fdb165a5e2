//! Where a link in a memory leads, and what a list says beside a memory's name.

use pulldown_cmark::LinkType;

use super::json::sources_by;
use super::overview::stale::is_done;
use super::reminders::is_due;
use crate::error::Result;
use crate::format::{Kind, Relation, links, path};
use crate::index::{Entry, Row};
use crate::stores::View;

pub enum LinkEnd {
    Memory(Box<Row>),
    /// An attachment, by its path in the store.
    File(String),
    /// A folder of the store.
    Folder,
    /// A heading of the same memory.
    Here,
    /// An address such as a web page's.
    Outside,
    Missing,
}

/// Where a link in the file `from` leads. `view` must be that of the store which holds the file.
pub fn link_end(view: &View, from: &str, link_type: LinkType, url: &str) -> Result<LinkEnd> {
    let Some(file) = links::file_named(link_type, url) else {
        return Ok(if url.trim_start().starts_with(['#', '^']) {
            LinkEnd::Here
        } else {
            LinkEnd::Outside
        });
    };
    let name = links::target(link_type, url, from);
    let is_folder = || {
        let places = [path::join(from, &file), path::join("", &file)];
        let is_wikilink = matches!(link_type, LinkType::WikiLink { .. }) && !file.ends_with('/');
        !is_wikilink
            && places
                .iter()
                .flatten()
                .any(|place| view.first().store.root.join(place).is_dir())
    };
    Ok(
        match name
            .map(|name| view.all.link_from(view.first().name, from, &name))
            .transpose()?
            .flatten()
        {
            Some(row) => LinkEnd::Memory(Box::new(row)),
            None if is_folder() => LinkEnd::Folder,
            None => view
                .first()
                .attachment(from, &file)?
                .map_or(LinkEnd::Missing, LinkEnd::File),
        },
    )
}

/// The marks to show beside a memory's name: its row's warnings, and `due`, `corrected` and `done`, which
/// need more than the row.
pub fn marks(view: &View, entry: &Entry) -> Vec<&'static str> {
    let more = [
        (
            entry.row.kind == Kind::Reminder && is_due(view, entry),
            "due",
        ),
        (
            sources_by(view, &entry.row, Relation::Corrects).is_ok_and(|rows| !rows.is_empty()),
            "corrected",
        ),
        (is_done(&entry.memory), "done"),
    ];
    entry
        .row
        .warnings()
        .into_iter()
        .chain(
            more.into_iter()
                .filter_map(|(applies, mark)| applies.then_some(mark)),
        )
        .collect()
}
