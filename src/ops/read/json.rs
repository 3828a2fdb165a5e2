//! A memory and its edges as plain data.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::code::marks::CodeNews;
use crate::error::Result;
use crate::format::edge::edge_id;
use crate::format::shape;
use crate::format::{Edge, EdgeType, Key, Memory, Moment, Relation, keys, properties};
use crate::index::{Entry, Row, graph};
use crate::stores::View;

pub const STORE: &str = "store";

/// An edge with both ends as slugs.
#[derive(Debug, Clone, Serialize)]
pub struct Link {
    pub id: String,
    pub from: String,
    pub rel: EdgeType,
    pub to: String,
    pub because: Option<String>,
    pub verdict: Option<String>,
    pub created: Option<Moment>,
    /// The memory at the far end. None if the edge dangles.
    #[serde(skip)]
    pub peer: Option<Row>,
}

impl Link {
    /// The name to show for the far end: its slug, with its store's prefix unless that is the user's own.
    /// `slug` is used if the edge dangles.
    pub fn peer_name(&self, slug: &str) -> String {
        self.peer.as_ref().map_or(slug.into(), Row::name)
    }

    fn new(from: &str, edge: Edge, to: String, peer: Option<Row>) -> Self {
        let Edge {
            rel,
            because,
            verdict,
            created,
            ..
        } = edge;
        let created = created.and_then(|text| Moment::parse(&text).ok());
        Self {
            id: edge_id(from, &rel, &to),
            from: from.into(),
            rel,
            to,
            because,
            verdict,
            created,
            peer,
        }
    }
}

/// A memory's object. Its edges become JSON only as they are written, since as a [`Json`] each
/// would take a kilobyte.
pub struct Object {
    /// The object's fields. `edges` is only a placeholder here, which fixes its position.
    fields: Map<String, Json>,
    edges: Vec<Link>,
}

impl Object {
    /// Adds `code_changes` and `code_moves`, if the memory's code has changed or moved.
    pub fn with_code_changes(mut self, view: &View, entry: &Entry) -> Self {
        let news = CodeNews::of(view, entry);
        for (key, line) in [
            ("code_changes", news.changes()),
            ("code_moves", news.moves()),
        ] {
            if let Some(line) = line {
                self.fields.entry(key).or_insert(json!(line));
            }
        }
        self
    }

    pub fn with(mut self, key: &str, value: Json) -> Self {
        self.fields.insert(key.into(), value);
        self
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.fields.len()))?;
        for (key, value) in &self.fields {
            match key.as_str() {
                "edges" => map.serialize_entry(key, &self.edges)?,
                _ => map.serialize_entry(key, value)?,
            }
        }
        map.end()
    }
}

pub fn outgoing(view: &View, entry: &Entry) -> Result<Vec<Link>> {
    links(view, &entry.row.store, &entry.memory)
}

fn links(view: &View, store: &str, memory: &Memory) -> Result<Vec<Link>> {
    let (from, edges) = (memory.slug(), memory.edges());
    let mut links = Vec::with_capacity(edges.len());
    let mut seen = std::collections::HashSet::new();
    for edge in edges {
        let peer = view.all.link_from(store, &memory.path, &edge.to)?;
        let to = peer.as_ref().map_or(&edge.to, |peer| &peer.slug).clone();
        links.extend(
            Some(Link::new(&from, edge, to, peer)).filter(|link| seen.insert(link.id.clone())),
        );
    }
    Ok(links)
}

pub fn incoming(view: &View, row: &Row) -> Result<Vec<Link>> {
    let mut sources: Vec<_> = graph::sources(view.index, row.id)?
        .into_iter()
        .map(|(source, _)| source)
        .collect();
    sources.dedup_by_key(|source| source.id);
    let mut links = Vec::new();
    for source in view.index.entries(sources)? {
        let to_here = |link: &Link| link.peer.as_ref().is_some_and(|peer| peer.id == row.id);
        let theirs = outgoing(view, &source)?.into_iter().filter(to_here);
        links.extend(theirs.map(|link| Link {
            peer: Some(source.row.clone()),
            ..link
        }));
    }
    Ok(links)
}

/// The live memories that have this relation to `row`, such as those that supersede it.
pub fn sources_by(view: &View, row: &Row, rel: Relation) -> Result<Vec<Row>> {
    let mut sources = graph::sources_by(view.index, row.id, rel)?;
    sources.retain(|source| !source.archived && source.id != row.id);
    Ok(sources)
}

/// The object that `--json` prints for a memory.
pub fn object(view: &View, entry: &Entry) -> Result<Object> {
    let successors = if entry.row.superseded {
        sources_by(view, &entry.row, Relation::Supersedes)?
    } else {
        Vec::new()
    };
    let successors: Vec<_> = successors.into_iter().map(|row| row.slug).collect();
    Ok(memory_object(view, &entry.row.store, &entry.memory)?
        .with("created", json!(entry.created()))
        .with("updated", json!(entry.updated()))
        .with(
            "superseded_by",
            json!((!successors.is_empty()).then_some(successors)),
        ))
}

/// The JSON object for a memory that may no longer be in the store.
pub fn memory_object(view: &View, store: &str, memory: &Memory) -> Result<Object> {
    Ok(Object {
        edges: links(view, store, memory)?,
        ..bare_object(store, memory)
    })
}

/// The JSON object for a memory, with an empty list of edges.
pub fn bare_object(store: &str, memory: &Memory) -> Object {
    let first = [
        ("slug", json!(memory.slug())),
        ("kind", json!(memory.kind_name())),
        ("title", json!(memory.title())),
        ("domain", json!(memory.domain())),
        ("path", json!(memory.path)),
        ("body", json!(memory.body())),
        ("why", json!(memory.text(Key::Why))),
        ("tags", json!(properties::tags(memory))),
        ("edges", Json::Null),
        ("problem", json!(memory.problem)),
    ];
    let mut fields = Map::from_iter(first.map(|(key, value)| (key.into(), value)));
    add_other_keys(&mut fields, memory);
    // If the file has its own `store` key, that value is kept.
    fields.entry(STORE).or_insert(json!(store));
    Object {
        fields,
        edges: Vec::new(),
    }
}

/// [`object`] as a JSON value, to embed in other JSON.
pub fn to_json(view: &View, entry: &Entry) -> Result<Json> {
    Ok(json!(object(view, entry)?))
}

pub fn memory_json(view: &View, memory: &Memory) -> Result<Json> {
    Ok(json!(memory_object(view, view.first().name, memory)?))
}

fn add_other_keys(object: &mut Map<String, Json>, memory: &Memory) {
    for &key in Key::ALL {
        let value = memory.fields.get(key);
        object.entry(key.name()).or_insert_with(|| match key {
            _ if value.is_empty() => Json::Null,
            _ if shape::is_users(key.name(), value) => value.to_json(),
            Key::Always | Key::Pinned => json!(memory.flag(key)),
            Key::Commands => json!(memory.list(key)),
            _ if keys::is_word_list(key) => json!(memory.list(key)),
            _ if keys::is_text(key) && value.as_text().is_some() => json!(memory.text(key)),
            _ if keys::DATES.contains(&key) => memory
                .moment(key)
                .map_or_else(|| value.to_json(), |moment| json!(moment)),
            _ => value.to_json(),
        });
    }
    for (key, value) in memory
        .fields
        .iter()
        .filter(|(key, value)| shape::is_users(key, value))
    {
        object.entry(key).or_insert_with(|| value.to_json());
    }
}

/// An object with the keys of another added.
pub fn extended(mut object: Json, more: Json) -> Json {
    if let (Json::Object(fields), Json::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

/// A field's value as text.
pub fn plain(value: &Json) -> String {
    use serde_json::Value::*;
    match value {
        Null => "(none)".into(),
        String(text) => text.clone(),
        Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Object(fields) => fields.values().map(plain).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// The JSON of a domain's node, with `name` and `memories` added. A domain that has no node gets a blank one.
pub fn domain_json(view: &View, domain: &str, memories: usize) -> Result<serde_json::Value> {
    let mut object = match view.domain_node(domain)? {
        Some(node) => to_json(view, node)?,
        None => {
            let blank = Memory::parse(&format!("{domain}/{domain}.md"), b"");
            let mut object = memory_json(view, &blank)?;
            object["slug"].take();
            object["path"].take();
            object
        }
    };
    object["name"] = domain.into();
    object["memories"] = memories.into();
    Ok(object)
}
