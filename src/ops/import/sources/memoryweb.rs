//! A memoryweb database, of any version so far.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use crate::error::{AtPath, Error, Result, bail};
use crate::format::{Edge, EdgeType, Key, Kind, Memory, Moment, path, slug};
use crate::ops::import::batch::{Batch, Incoming};

/// A row by its columns' names. A column that an older file lacks reads as empty.
struct Record(HashMap<String, String>);

impl Record {
    fn text(&self, column: &str) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    fn given(&self, column: &str) -> Option<String> {
        Some(self.text(column).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// A column as a time. A time with no zone is UTC, and a number counts seconds or milliseconds.
    fn time(&self, column: &str) -> Option<Moment> {
        let text = self.given(column)?;
        if let Ok(number) = text.parse::<i64>() {
            return Some(Moment::from_unix(if number > 1_000_000_000_000 {
                number / 1000
            } else {
                number
            }));
        }
        let time = Moment::parse(&format!("{text}Z"))
            .or_else(|_| Moment::parse(&text))
            .ok()?;
        Some(if let Moment::At(instant) = time {
            Moment::from_unix(instant.timestamp())
        } else {
            time
        })
    }
}

fn table(db: &Connection, name: &str) -> rusqlite::Result<Vec<Record>> {
    if !db.table_exists(None, name)? {
        return Ok(Vec::new());
    }
    let mut select = db.prepare(&format!("SELECT * FROM {name} ORDER BY rowid"))?;
    let columns: Vec<_> = select.column_names().map(str::to_owned).collect();
    let text = |value: ValueRef| match value {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            String::from_utf8_lossy(bytes).into_owned()
        }
        ValueRef::Integer(number) => number.to_string(),
        _ => String::new(),
    };
    let rows = select.query_map([], |row| {
        columns
            .iter()
            .enumerate()
            .map(|(at, column)| Ok((column.clone(), text(row.get_ref(at)?))))
            .collect::<rusqlite::Result<_>>()
            .map(Record)
    })?;
    rows.collect()
}

/// Reads the tables from a copy of the database, since even a read-only connection makes files beside a
/// database in WAL mode.
fn tables(source: &Path) -> Result<[Vec<Record>; 4]> {
    let scratch = tempfile::tempdir()?;
    let copy = scratch.path().join("db");
    std::fs::copy(source, &copy).at(source)?;
    let log = [
        source.canonicalize().at(source)?.into_os_string(),
        "-wal".into(),
    ]
    .into_iter()
    .collect::<std::ffi::OsString>();
    if Path::new(&log).exists() {
        std::fs::copy(&log, scratch.path().join("db-wal")).at(Path::new(&log))?;
    }
    let read = || {
        let db = Connection::open(&copy)?;
        Ok::<_, rusqlite::Error>((
            db.column_exists(None, "nodes", "label").unwrap_or(false),
            [
                table(&db, "nodes")?,
                table(&db, "edges")?,
                table(&db, "domain_aliases")?,
                table(&db, "audit_log")?,
            ],
        ))
    };
    let hint = "give the database file, which is usually ~/.memoryweb.db";
    match read().map_err(|error| {
        Error::new(error.to_string())
            .within(source.display())
            .hint(hint)
    })? {
        (true, tables) => Ok(tables),
        _ => bail!("{} is not a memoryweb database", source.display(); "{hint}"),
    }
}

fn id(node: &str) -> String {
    format!("memoryweb:{node}")
}

pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let [nodes, edges, aliases, log] = tables(source)?;
    let archivings = log.iter().filter(|row| row.text("action") == "archive");
    let reasons: HashMap<_, _> = archivings
        .map(|row| (row.text("node_id"), row.text("reason")))
        .collect();
    let mut outgoing = HashMap::<_, Vec<Edge>>::new();
    for row in &edges {
        add_edge(outgoing.entry(row.text("from_node")).or_default(), row);
    }
    let mut batch = Batch::default();
    for node in &nodes {
        let old = node.text("id");
        batch.items.push(Incoming {
            label: old.into(),
            id: Some(id(old)),
            domain: domain
                .map(str::to_owned)
                .or(node.given("domain"))
                .unwrap_or(path::INBOX.into()),
            memory: memory(node, reasons.get(old).copied()),
            edges: outgoing.remove(old).unwrap_or_default(),
            ..Incoming::default()
        });
    }
    if domain.is_none() {
        let nodes = domain_nodes(&batch.items, &aliases);
        batch.items.extend(nodes);
    }
    if log.iter().any(|row| row.text("action") == "update") {
        batch.notes.push(
            "earlier versions from memoryweb's log are not imported; each memory comes as \
            it is now"
                .into(),
        );
    }
    Ok(batch)
}

fn memory(node: &Record, archived_reason: Option<&str>) -> Memory {
    let kind = node.given("node_kind").or(node.given("decision_type"));
    let kind = kind.unwrap_or(Kind::of_flag(node.text("transient") == "1").to_string());
    let mut tags: Vec<_> = node
        .text("tags")
        .split(|c: char| c == ',' || c.is_whitespace())
        .filter(|tag| !tag.is_empty())
        .collect();
    tags.dedup();
    let untitled = node
        .given("description")
        .is_none()
        .then(|| node.text("id").to_owned());
    let mut memory = Memory::default()
        .with(
            Key::Kind,
            Kind::from_name(&kind).map_or(&*kind, |kind| kind.name()),
        )
        .with(Key::Title, node.given("label").or(untitled))
        .with_body(node.text("description"))
        .with(Key::Why, node.text("why_matters").replace("\r\n", "\n"))
        .with(Key::Tags, tags)
        .with(Key::Aliases, vec![node.text("id")])
        .with(Key::Occurred, node.time("occurred_at"))
        .with(Key::Created, node.time("created_at"))
        .with(Key::Updated, node.time("updated_at"));
    if node.given("archived_at").is_some() {
        memory.archive(
            node.time("archived_at").unwrap_or(Moment::from_unix(0)),
            archived_reason,
        );
    }
    memory
}

/// Adds a row's edge. An edge that memoryweb holds twice becomes one with both narratives.
fn add_edge(edges: &mut Vec<Edge>, row: &Record) {
    let rel = EdgeType::parse(&row.given("relationship").unwrap_or("connects_to".into()));
    let (to, because) = (id(row.text("to_node")), row.given("narrative"));
    match edges
        .iter_mut()
        .find(|edge| edge.rel == rel && edge.to == to)
    {
        Some(edge) if edge.because == because => {}
        Some(edge) => {
            edge.because = Some(
                [edge.because.take(), because]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
        }
        None => edges.push(Edge {
            rel,
            to,
            because,
            verdict: row.given("verdict"),
            created: row.time("created_at").map(|time| time.to_string()),
        }),
    }
}

/// A node for each domain that has aliases, or a name that its folder cannot spell.
fn domain_nodes(items: &[Incoming], aliases: &[Record]) -> Vec<Incoming> {
    let targets: HashMap<_, _> = aliases
        .iter()
        .map(|row| (row.text("alias"), row.text("domain")))
        .collect();
    let mut nodes = BTreeMap::<String, (&str, Vec<String>)>::new();
    for item in items
        .iter()
        .filter(|item| slug::domain(&item.domain) != item.domain)
    {
        nodes
            .entry(slug::domain(&item.domain))
            .or_insert((&item.domain, Vec::new()));
    }
    for alias in aliases.iter().map(|row| row.text("alias")) {
        // Renames make chains, and nothing prevents a cycle.
        let chain = std::iter::successors(Some(alias), |name| targets.get(name).copied())
            .take(aliases.len() + 1);
        let in_use = |name: &&str| {
            items
                .iter()
                .any(|item| slug::domain(&item.domain) == slug::domain(name))
        };
        let end = chain
            .clone()
            .skip(1)
            .find(in_use)
            .or(chain.last().filter(|name| !targets.contains_key(name)));
        if let Some(domain) = end.filter(|domain| {
            slug::domain(domain) != slug::domain(alias) && !domain.trim().is_empty()
        }) {
            nodes
                .entry(slug::domain(domain))
                .or_insert((domain, Vec::new()))
                .1
                .push(alias.into());
        }
    }
    nodes
        .into_iter()
        .map(|(domain, (name, aliases))| Incoming {
            label: format!("the domain {name}"),
            id: Some(id(&format!("domain/{domain}"))),
            memory: Memory::new(Kind::Domain)
                .with(Key::Title, Some(name).filter(|name| *name != domain))
                .with(Key::Aliases, aliases),
            domain,
            ..Incoming::default()
        })
        .collect()
}
