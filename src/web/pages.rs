//! What each page shows. The templates escape all text.

use std::path::Path;

use askama::Template;
use serde::Deserialize;

use super::diff::{self, Run};
use super::graph::Drawing;
use super::layout::BOX;
use super::markdown;
use super::urls::{encoded, memory_url};
use crate::error::{Error, Result};
use crate::format::links;
use crate::format::merge::conflict;
use crate::format::{Key, Kind, Memory, Moment, Value, citation, keys};
use crate::index::{Entry, Order, Row, State};
use crate::ops::read::{self, Capped, Diagram, Link, LogEntry, Query, plain};
use crate::session::{Selection, View, unavailable_lines};
use crate::store::commit::hand_edits;
use crate::text::{count, one_line, shorten};

const HITS: usize = 50;
const LISTED: usize = 100;
const DRAWN: usize = 24;

/// A field's name, and how its value changed.
type FieldDiff = (String, Vec<Run>);

fn page(template: impl Template) -> Result<String> {
    template
        .render()
        .map_err(|error| Error::new(error.to_string()))
}

fn day(time: &i64) -> String {
    Moment::from_unix(*time).local_day().to_string()
}

fn headline(text: &str) -> String {
    shorten(&one_line(text), 140)
}

/// Citations without their hashes.
fn cited(key: &str, value: &Value) -> Option<String> {
    let citations = citation::parse(value).filter(|_| key == Key::Cites.name())?;
    Some(
        citations
            .into_iter()
            .map(|citation| citation.at)
            .collect::<Vec<_>>()
            .join(", "),
    )
}

fn shown_path(path: &Path) -> String {
    let below_home = etcetera::home_dir()
        .ok()
        .and_then(|home| path.strip_prefix(home).ok());
    below_home
        .map_or(path.into(), |below| Path::new("~").join(below))
        .display()
        .to_string()
}

/// Kinds come in a few colours. Their names tell the rest.
fn family(kind: &Kind) -> &'static str {
    match kind {
        Kind::Decision | Kind::DecisionNote | Kind::Option => "decided",
        Kind::Rule => "rule",
        Kind::Correction | Kind::Issue | Kind::Assumption => "doubt",
        Kind::Entity | Kind::Project | Kind::Domain => "thing",
        Kind::Goal | Kind::Reminder | Kind::Commitment => "ahead",
        _ => "note",
    }
}

#[derive(Template)]
#[template(path = "home.html", config = "src/web/askama.toml")]
struct Home {
    store: String,
    /// Each with when it is due, and whether that has passed.
    reminders: Vec<(Row, String, bool)>,
    conflicted: Vec<Row>,
    troubles: Vec<String>,
    commits: Vec<(Moment, String, Vec<Row>)>,
    latest: Vec<Row>,
    domains: Vec<(String, usize)>,
}

pub fn home(view: &View) -> Result<String> {
    let reminders = read::reminders(view, None, State::Live)?;
    let due = reminders
        .iter()
        .filter(|entry| read::is_due(view, entry))
        .count();
    let dated = |entry: &Entry| {
        (
            entry.row.clone(),
            entry
                .memory
                .moment(Key::Due)
                .map(Moment::local)
                .unwrap_or_default(),
            read::is_due(view, entry),
        )
    };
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
        .chain(unavailable_lines(view.session))
        .chain(copies)
        .chain(duplicates);
    page(Home {
        store: shown_path(&view.store.root),
        reminders: reminders
            .iter()
            .take((due + 3).min(LISTED))
            .map(dated)
            .collect(),
        conflicted: read::conflicted(view)?
            .into_iter()
            .take(LISTED)
            .map(|entry| entry.row)
            .collect(),
        troubles: troubles.take(LISTED).collect(),
        commits: read::recent_commits(view, 8)?,
        latest: view
            .list(&Selection::default(), Some(20))?
            .into_iter()
            .filter(|row| row.kind != Kind::Domain)
            .take(8)
            .collect(),
        domains: view.domain_counts()?,
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SearchForm {
    q: String,
    domain: String,
    kind: String,
    tag: String,
}

#[derive(Template)]
#[template(path = "search.html", config = "src/web/askama.toml")]
struct Search<'a> {
    form: &'a SearchForm,
    domains: Vec<(String, usize)>,
    /// Each with its snippet, and what has happened to its code.
    hits: Capped<(Row, String, Option<String>)>,
    notice: Option<String>,
}

/// Browsing stamps no read.
pub fn search(view: &View, form: &SearchForm) -> Result<String> {
    let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let kind = given(&form.kind).map(|name| Kind::parse(&name)).transpose();
    let selection = Selection {
        domain: given(&form.domain),
        kinds: kind.clone().unwrap_or_default().into_iter().collect(),
        tags: given(&form.tag).into_iter().collect(),
        ..Selection::default()
    };
    let hits = if kind.is_ok() {
        read::search(view, &Query::new(form.q.clone(), selection, HITS + 1))?
    } else {
        Vec::new()
    };
    let hits = Capped::new(
        hits.into_iter().map(|hit| {
            let changes = read::code_changes(view, &hit.entry);
            (hit.entry.row, hit.snippet, changes)
        }),
        HITS,
    );
    page(Search {
        form,
        domains: view.domain_counts()?,
        hits,
        notice: kind.err().map(|error| error.message),
    })
}

#[derive(Template)]
#[template(path = "memory.html", config = "src/web/askama.toml")]
struct MemoryPage<'a> {
    row: &'a Row,
    memory: &'a Memory,
    /// Rendered, and safe.
    body: String,
    why: Option<String>,
    facts: Vec<(String, String)>,
    outgoing: Vec<Link>,
    incoming: Capped<Link>,
    /// The field, and how it differs from the shown side to the other.
    conflicts: Vec<FieldDiff>,
    code_changes: Option<String>,
    file: String,
}

pub fn memory(view: &View, slug: &str) -> Result<String> {
    // Of two files that share a slug, the likely original is shown.
    let entry = view
        .link_target(slug)?
        .map_or_else(|| view.get(slug), |row| view.entry(&row))?;
    let Entry { row, memory, .. } = &entry;
    let render = |text: &str| {
        markdown::render(
            view.of(&row.store),
            &links::in_usual_order(text, &memory.fields),
            &row.path,
            &row.title,
        )
    };
    let is_its_title = memory.text(Key::Title).is_none()
        && memory.body() == headline(&row.title)
        && !memory.body().contains(['[', '`', '*']);
    let shown_elsewhere = |key: &str| {
        [
            "slug",
            "kind",
            "title",
            "why",
            "tags",
            "edges",
            "conflicts",
            "source",
            "created",
            "updated",
        ]
        .contains(&key.to_lowercase().as_str())
    };
    let facts = memory
        .fields
        .iter()
        .filter(|(key, value)| !shown_elsewhere(key) && !value.is_empty())
        .map(|(key, value)| {
            (
                key.replace('_', " "),
                memory
                    .moment(key)
                    .filter(|_| keys::is_date(key))
                    .map_or_else(
                        || cited(key, value).unwrap_or_else(|| plain(&value.to_json())),
                        Moment::local,
                    ),
            )
        });
    let conflicts = conflict::all(memory).into_iter().map(|conflict| {
        let [shown, other] = [&conflict::shown_against(memory, &conflict), &conflict.other]
            .map(|value| plain(&value.to_json()));
        (conflict.field, diff::lines(&shown, &other))
    });
    page(MemoryPage {
        code_changes: read::code_changes(view, &entry),
        row,
        memory,
        body: if is_its_title || row.broken {
            String::new()
        } else {
            render(memory.body())?
        },
        why: memory.text(Key::Why).map(render).transpose()?,
        facts: facts
            .chain(read::authors(view, row)?.map(|[first, _]| ("written by".into(), first)))
            .chain([
                ("created".into(), entry.created().local()),
                ("updated".into(), entry.updated().local()),
            ])
            .collect(),
        outgoing: read::outgoing(view, &entry)?,
        incoming: Capped::new(read::incoming(view, row)?, LISTED),
        conflicts: conflicts.collect(),
        file: shown_path(&view.of(&row.store).store.root.join(&row.path)),
    })
}

#[derive(Template)]
#[template(path = "history.html", config = "src/web/askama.toml")]
struct History<'a> {
    row: &'a Row,
    /// Each commit with the fields that it changed.
    commits: Capped<(LogEntry, Vec<FieldDiff>)>,
    is_uncommitted: bool,
}

pub fn history(view: &View, slug: &str) -> Result<String> {
    let row = view
        .link_target(slug)?
        .map_or_else(|| view.resolve(slug), Ok)?;
    let commits = read::log(view, &read::LogQuery::of(Some(&row.address()), LISTED + 1))?
        .into_iter()
        .map(|entry| {
            let fields = entry
                .changes
                .iter()
                .flat_map(|file| &file.fields)
                .filter(|field| !["slug", "created"].contains(&field.field.as_str()));

            let diffs = fields
                .map(|field| (field.field.clone(), diff::values(&field.old, &field.new)))
                .collect();
            (entry, diffs)
        });
    page(History {
        commits: Capped::new(commits, LISTED),
        is_uncommitted: read::uncommitted(view.of(&row.store))?.contains(&row.path),
        row: &row,
    })
}

#[derive(Template)]
#[template(path = "domain.html", config = "src/web/askama.toml")]
struct Domain<'a> {
    name: &'a str,
    title: String,
    description: String,
    triggers: Vec<(&'static str, Vec<String>)>,
    rules: Vec<Row>,
    /// Newest first, each with its rationale.
    decisions: Capped<(Row, String)>,
    kinds: std::collections::BTreeMap<Kind, usize>,
    latest: Vec<Row>,
}

pub fn domain(view: &View, name: &str) -> Result<String> {
    let name = &view.known_domain(name)?;
    let node = view
        .domain_node(name)?
        .map(|node| node.memory.clone())
        .unwrap_or_default();
    let rows = view.in_order(&Selection::of(&[], Some(name)), Order::AsItHappened)?;
    let of_kind = |kind| rows.iter().rev().filter(move |row| row.kind == kind);
    let decisions = of_kind(Kind::Decision).take(HITS + 1).map(|row| {
        Ok((
            row.clone(),
            shorten(
                &one_line(view.entry(row)?.memory.text(Key::Why).unwrap_or_default()),
                220,
            ),
        ))
    });
    let always =
        read::is_always_on(name, &node).then(|| ("always", vec!["at every session start".into()]));
    let lists =
        ["keywords", "paths", "repos", "exclude", "aliases"].map(|key| (key, node.list(key)));
    let mut kinds = std::collections::BTreeMap::new();
    rows.iter()
        .for_each(|row| *kinds.entry(row.kind).or_default() += 1);
    let title = node.text(Key::Title).unwrap_or(name).to_owned();
    page(Domain {
        name,
        description: markdown::render(view, node.body(), &node.path, &title)?,
        title,
        triggers: always
            .into_iter()
            .chain(lists)
            .filter(|(_, items)| !items.is_empty())
            .collect(),
        rules: of_kind(Kind::Rule).rev().cloned().collect(),
        decisions: Capped::new(decisions.collect::<Result<Vec<_>>>()?, HITS),
        latest: rows
            .iter()
            .rev()
            .filter(|row| ![Kind::Rule, Kind::Decision].contains(&row.kind))
            .take(12)
            .cloned()
            .collect(),
        kinds,
    })
}

#[derive(Template)]
#[template(path = "graph.html", config = "src/web/askama.toml")]
struct Graph<'a> {
    /// The memory in the middle. With none, it is the domain's diagram.
    centre: Option<&'a Row>,
    domain: &'a str,
    caption: Option<String>,
    drawing: Drawing,
}

fn graph(centre: Option<&Row>, domain: &str, diagram: &Diagram) -> Result<String> {
    page(Graph {
        centre,
        domain,
        caption: diagram.caption(),
        drawing: Drawing::of(diagram),
    })
}

pub fn memory_graph(view: &View, slug: &str) -> Result<String> {
    let row = view
        .link_target(slug)?
        .map_or_else(|| view.resolve(slug), Ok)?;
    graph(
        Some(&row),
        &row.domain,
        &read::diagram_around(view, &row, 2, DRAWN)?,
    )
}

pub fn domain_graph(view: &View, name: &str) -> Result<String> {
    let name = view.known_domain(name)?;
    graph(
        None,
        &name,
        &read::diagram_of(view, &Selection::of(&[], Some(&name)), DRAWN)?,
    )
}

#[derive(Template)]
#[template(path = "failure.html", config = "src/web/askama.toml")]
struct Failure<'a> {
    error: &'a Error,
}

pub fn failure(error: &Error) -> String {
    page(Failure { error }).unwrap_or_default()
}
