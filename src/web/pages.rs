//! What each page shows. The templates escape all text.

use askama::Template;

use super::diff::{self, Run};
use super::graph::Drawing;
use super::layout::BOX;
use super::markdown;
use super::parts::{Item, day, family, headline, page, shown_path};
use super::urls::session_url;
use super::urls::{encoded, memory_url};
use crate::error::{Error, ErrorKind, Result};
use crate::format::links;
use crate::format::merge::conflict;
use crate::format::{Key, Kind, Memory, Moment, Value, citation, keys};
use crate::index::{Entry, Order, Row};
use crate::ops::read::{self, Capped, CodeNews, Diagram, FarEnds, Link, LogEntry, plain};
use crate::ops::sessions;
use crate::store::PROJECT_FOLDER;
use crate::stores::{Selection, View};
use crate::text::shell_word;
use crate::text::{one_line, shorten};

const HITS: usize = 50;
const LISTED: usize = 100;
const DRAWN: usize = 24;

/// A field's name, and how its value changed.
type FieldDiff = (String, Vec<Run>);

/// The cited locations in a `cites` field, without their hashes. None for any other field.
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

#[derive(Template)]
#[template(path = "memory.html", config = "src/web/askama.toml")]
struct MemoryPage<'a> {
    row: Item,
    heading: String,
    /// The other files that have this memory's slug.
    namesakes: Vec<Item>,
    memory: &'a Memory,
    /// The body as HTML that is safe to insert without escaping.
    body: String,
    why: Option<String>,
    facts: Vec<(String, String)>,
    outgoing: Vec<EdgeLine>,
    incoming: Capped<EdgeLine>,
    /// Each field with a conflict, and the diff from the side that is shown to the other side.
    conflicts: Vec<FieldDiff>,
    code: CodeNews,
    changed_lines: Vec<String>,
    /// The URL of the session turn in which an agent saved the memory, and the start of that turn's prompt.
    origin: Option<(String, String)>,
    file: String,
}

/// An edge as it reads from the memory whose page it is on.
struct EdgeLine {
    relation: String,
    peer: Option<Item>,
    link: Link,
}

impl EdgeLine {
    fn new(view: &View, relation: String, link: Link) -> Result<Self> {
        Ok(Self {
            relation,
            peer: link
                .peer
                .as_ref()
                .map(|peer| Item::of(view, peer))
                .transpose()?,
            link,
        })
    }
}

/// The memory that a name in a URL refers to. If two files share a slug, the slug gives the likely original,
/// and the other is reached by its path.
fn named(view: &View, name: &str) -> Result<Row> {
    view.link_target(name)?
        .map_or_else(|| view.resolve(name), Ok)
}

pub fn memory(view: &View, slug: &str) -> Result<String> {
    let entry = view.entry(&named(view, slug)?)?;
    let Entry { row, memory, .. } = &entry;
    // An explicit title is shown whole. A first line that serves as the title is shortened, since the body
    // shows it in full.
    let heading = memory
        .given_title()
        .map_or(headline(&row.title), |title| one_line(&title));
    let mut namesakes = view.of(&row.store).index.with_slug(&row.slug)?;
    namesakes.retain(|other| other.id != row.id);
    let outgoing = read::outgoing(view, &entry)?
        .into_iter()
        .map(|link| EdgeLine::new(view, link.rel.name().replace('_', " "), link));
    let incoming = read::incoming(view, row)?
        .into_iter()
        .take(LISTED + 1)
        .map(|link| EdgeLine::new(view, link.rel.reversed(), link));
    let render = |text: &str| {
        markdown::render(
            &view.of(&row.store),
            &links::in_usual_order(text, &memory.fields),
            &row.path,
            &heading,
        )
    };
    let is_its_title = memory.text(Key::Title).is_none()
        && memory.body() == heading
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
    let code = CodeNews::of(view, &entry);
    let authors = read::authors(view, row)?.map(|[first, last]| match first == last {
        true => first,
        false => format!("{first}, last changed by {last}"),
    });
    page(MemoryPage {
        origin: sessions::origin(view.lead(), &entry)
            .map(|(reference, turn)| (session_url(&reference), turn.title())),
        changed_lines: code.changed_lines(view),
        code,
        row: Item::of_entry(view, &entry)?,
        heading: heading.clone(),
        namesakes: Item::all(view, &namesakes)?,
        memory,
        body: if is_its_title || row.broken {
            String::new()
        } else {
            render(memory.body())?
        },
        why: memory.text(Key::Why).map(render).transpose()?,
        facts: facts
            .chain(authors.map(|names| ("written by".into(), names)))
            .chain([
                ("created".into(), entry.created().local()),
                ("updated".into(), entry.updated().local()),
            ])
            .collect(),
        outgoing: outgoing.collect::<Result<_>>()?,
        incoming: Capped::new(incoming.collect::<Result<Vec<_>>>()?, LISTED),
        conflicts: conflicts.collect(),
        file: shown_path(&view.of(&row.store).store.root.join(&row.path)),
    })
}

#[derive(Template)]
#[template(path = "history.html", config = "src/web/askama.toml")]
struct History {
    row: Item,
    is_deleted: bool,
    /// Each commit with the fields that it changed.
    commits: Capped<(LogEntry, Vec<FieldDiff>)>,
    is_uncommitted: bool,
    /// The `git log` command for a memory of a project store. Such a memory is committed with the code, and
    /// this page does not list those commits.
    git_log: Option<String>,
}

pub fn history(view: &View, slug: &str) -> Result<String> {
    let (row, reference, is_deleted) = match named(view, slug) {
        Ok(row) => (Item::of(view, &row)?, row.address(), false),
        Err(missing) if missing.kind == ErrorKind::NotFound => {
            (deleted(view, slug)?.ok_or(missing)?, slug.into(), true)
        }
        Err(error) => return Err(error),
    };
    let commits = read::log(view, &read::LogQuery::of(Some(&reference), LISTED + 1))?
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
        git_log: row.is_in_project().then(|| {
            format!(
                "git log --follow -- {}",
                shell_word(&format!("{PROJECT_FOLDER}/{}", row.path))
            )
        }),
        is_uncommitted: read::uncommitted(&view.of(&row.store))?.contains(&row.path),
        row,
        is_deleted,
    })
}

fn deleted(view: &View, reference: &str) -> Result<Option<Item>> {
    let (home, name) = view.home(reference);
    let file = read::deleted(&home, &name)?;
    let row = file
        .as_ref()
        .and_then(|file| file.memory())
        .map(|memory| Row::unsaved(home.name.clone(), memory));
    Ok(row.map(|row| Item {
        url: memory_url(&row.name()),
        marks: vec!["deleted"],
        row,
    }))
}

#[derive(Template)]
#[template(path = "domain.html", config = "src/web/askama.toml")]
struct Domain<'a> {
    name: &'a str,
    title: String,
    description: String,
    triggers: Vec<(&'static str, Vec<String>)>,
    memories: usize,
    rules: Vec<Item>,
    /// The domain's decisions, newest first, each with its rationale.
    decisions: Capped<(Item, String)>,
    kinds: std::collections::BTreeMap<Kind, usize>,
    latest: Vec<Item>,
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
            Item::of(view, row)?,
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
        memories: rows.len(),
        rules: Item::all(view, of_kind(Kind::Rule).rev())?,
        decisions: Capped::new(decisions.collect::<Result<Vec<_>>>()?, HITS),
        latest: Item::all(
            view,
            rows.iter()
                .rev()
                .filter(|row| ![Kind::Rule, Kind::Decision].contains(&row.kind))
                .take(12),
        )?,
        kinds,
    })
}

#[derive(Template)]
#[template(path = "graph.html", config = "src/web/askama.toml")]
struct Graph<'a> {
    /// The memory in the middle of the diagram. None for the diagram of a whole domain.
    centre: Option<Item>,
    domain: &'a str,
    caption: Option<String>,
    /// How many links between the memories shown are not drawn.
    left_out: usize,
    drawing: Drawing,
}

fn graph(view: &View, centre: Option<Item>, domain: &str, mut diagram: Diagram) -> Result<String> {
    let (left_out, diagram) = (diagram.thin_out_links(), &diagram);
    page(Graph {
        centre,
        domain,
        caption: diagram.caption(),
        left_out,
        drawing: Drawing::of(diagram, Item::all(view, &diagram.nodes)?),
    })
}

pub fn memory_graph(view: &View, slug: &str) -> Result<String> {
    let row = named(view, slug)?;
    graph(
        view,
        Some(Item::of(view, &row)?),
        &row.domain,
        read::diagram_around(view, &row, 2, DRAWN, FarEnds::Shown)?,
    )
}

pub fn domain_graph(view: &View, name: &str) -> Result<String> {
    let name = view.known_domain(name)?;
    graph(
        view,
        None,
        &name,
        read::diagram_of(
            view,
            &Selection::of(&[], Some(&name)),
            DRAWN,
            FarEnds::Shown,
        )?,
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
