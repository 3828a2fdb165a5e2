//! Typed links from one memory to another.

use std::collections::HashSet;

use pulldown_cmark::{Event, Tag};

use super::links;
use crate::format::memory::Memory;
use crate::format::names::hash::digest;
use crate::format::names::slug;
use crate::format::schema::keys::{self, Key};
use crate::format::schema::relation::{EdgeType, Relation};
use crate::format::syntax::markdown;
use crate::format::syntax::value::{Fields, Value};
use crate::text::has_any_phrase;

#[derive(Debug, Clone, PartialEq)]
pub struct Edge {
    pub rel: EdgeType,
    /// The target's slug, alias, path or file name, without brackets.
    pub to: String,
    pub because: Option<String>,
    pub verdict: Option<String>,
    pub created: Option<String>,
}

impl Edge {
    pub fn new(rel: impl Into<EdgeType>, to: &str) -> Self {
        Self {
            rel: rel.into(),
            to: to.into(),
            because: None,
            verdict: None,
            created: None,
        }
    }

    /// Reads an item of `edges`.
    pub fn from_value(value: &Value) -> Option<Self> {
        let Some(fields) = value.as_map() else {
            return Some(Self::new(Relation::ConnectsTo, target(value)?));
        };
        let text = |key| fields.text(key).map(str::to_owned);
        Some(Self {
            rel: EdgeType::parse(fields.text("rel").unwrap_or("connects_to")),
            to: target(fields.get("to"))?.into(),
            because: text("because"),
            verdict: text("verdict"),
            created: text("created"),
        })
    }

    pub fn to_value(&self) -> Value {
        let fields = Fields::default()
            .with("rel", self.rel.name())
            .with("to", format!("[[{}]]", self.to))
            .with("because", self.because.clone())
            .with("verdict", self.verdict.clone())
            .with(Key::Created, self.created.clone());
        Value::Map(fields)
    }
}

/// An edge's id depends on nothing but its ends and relation.
pub fn edge_id(from: &str, rel: &EdgeType, to: &str) -> String {
    format!("edge-{}", &digest(format!("{from} {rel} {to}"))[..8])
}

/// The name in `[[name#heading|label]]`, or a bare name. Unquoted, YAML reads the brackets as
/// lists.
pub fn target(value: &Value) -> Option<&str> {
    let text = value.scalars().first()?.trim();
    let name = match text
        .strip_prefix("[[")
        .and_then(|rest| rest.strip_suffix("]]"))
    {
        Some(link) => link,
        None => text,
    };
    name.split('|')
        .next()
        .map(links::without_anchor)
        .filter(|name| !name.is_empty())
}

/// The edges that front matter states: under `edges`, and as properties named for a relation.
pub fn stated(fields: &Fields) -> Vec<Edge> {
    let mut edges: Vec<_> = fields
        .get(Key::Edges)
        .items()
        .iter()
        .filter_map(Edge::from_value)
        .collect();
    for (key, value) in fields.iter().filter(|(key, _)| keys::rank(key).is_none()) {
        let rel = EdgeType::parse(key);
        if rel.is_known() {
            let links = value.items().iter().filter(|item| is_link(item));
            edges.extend(
                links
                    .filter_map(target)
                    .map(|to| Edge::new(rel.clone(), to)),
            );
        }
    }
    edges
}

fn unquoted_link(value: &Value) -> Option<&str> {
    match (value, value.items()) {
        (Value::List(_), [Value::List(inner)]) if matches!(inner[..], [Value::Text(_)]) => {
            target(value)
        }
        _ => None,
    }
}

/// Tells a link from another use of a property's name, such as `resolved: true`.
pub fn is_link(value: &Value) -> bool {
    match value {
        Value::List(_) => true,
        Value::Text(text) => text.starts_with("[[") || slug::is_slug(text),
        _ => false,
    }
}

/// The relations that a basic-memory note lists in its text, as in `- supersedes [[Use MySQL]]`. They may
/// have any name. A relation with a remark such as "partly" is left out, and stays a plain link.
pub fn listed(memory: &Memory) -> Vec<Edge> {
    let text = memory.prose();
    if !(memory.fields.holds(keys::PERMALINK) || memory.fields.holds("type"))
        || !text.contains("[[")
    {
        return Vec::new();
    }
    let items = markdown::parser(text)
        .into_offset_iter()
        .filter(|(event, _)| *event == Event::Start(Tag::Item));
    let relation = |line: &str| {
        let (name, rest) = line.split_once("[[")?;
        let (link, remark) = rest.split_once("]]")?;
        let name = name.trim_matches(['-', '*', '+', ':', '`', ' ', '\t']);
        let to = target(&Value::from(link))?.to_owned();
        (!name.is_empty() && !has_any_phrase(remark, &keys::IN_PART))
            .then(|| Edge::new(EdgeType::parse(name), &to))
    };
    items
        .filter_map(|(_, range)| relation(text[range].lines().next()?))
        .collect()
}

impl Memory {
    /// The edges that the front matter states or the text lists, then one `links_to` for each other link.
    pub fn edges(&self) -> Vec<Edge> {
        let mut edges = stated(&self.fields);
        let mut typed = listed(self);
        typed.retain(|edge| edge.rel.is_known());
        edges.extend(typed.clone());
        let holds_links = |key: &str| {
            !["edges", "conflicts", "source"].contains(&key) && !EdgeType::parse(key).is_known()
        };
        let properties = self.fields.iter().flat_map(|(key, value)| {
            value
                .scalars()
                .into_iter()
                .filter(move |text| text.contains('[') && holds_links(key))
        });
        let prose = links::in_usual_order(self.prose(), &self.fields);
        let linked = properties
            .chain([&*prose])
            .flat_map(|text| links::to_memories(text, &self.path));
        let unquoted = self
            .fields
            .iter()
            .filter(|(key, _)| keys::rank(key).is_none() && holds_links(key));
        let unquoted = unquoted
            .flat_map(|(_, value)| [value].into_iter().chain(value.items()))
            .filter_map(unquoted_link);
        edges.extend(
            linked
                .chain(unquoted.map(str::to_owned))
                .filter(|to| typed.iter().all(|edge| edge.to != *to))
                .map(|to| Edge::new(EdgeType::LinksTo, &to)),
        );
        if edges.len() > 1 {
            let mut seen = HashSet::new();
            edges.retain(|edge| seen.insert((edge.rel.clone(), slug::lookup_key(&edge.to))));
        }
        edges
    }
}

/// Keeps only the stated edges that pass `keep`, both in `edges` and in the properties named for a relation.
pub fn retain(memory: &mut Memory, keep: impl Fn(&Edge) -> bool) {
    for (key, value) in memory.fields.clone().iter() {
        let rel = EdgeType::parse(key);
        let read = |item: &Value| match rel.name() {
            "edges" => Edge::from_value(item),
            _ if rel.is_known() && is_link(item) => {
                target(item).map(|to| Edge::new(rel.clone(), to))
            }
            _ => None,
        };
        let kept: Vec<_> = value
            .items()
            .iter()
            .filter(|item| read(item).is_none_or(|edge| keep(&edge)))
            .cloned()
            .collect();
        if kept.len() < value.items().len() {
            memory.fields.set(key, kept);
        }
    }
}

/// Rewrites edges and wikilinks after a rename. `renamed` gives the new slug for each old one that changes.
pub fn relink<'a>(memory: &mut Memory, renamed: &dyn Fn(&str) -> Option<&'a str>) {
    fn relink<'a>(value: &mut Value, key: &str, renamed: &dyn Fn(&str) -> Option<&'a str>) {
        let takes_slug = key == "to" || key == "edges" || Relation::named(key).is_some();
        match value {
            Value::Text(text) => {
                let bare = renamed(text).filter(|_| takes_slug);
                *text = bare.map_or_else(|| links::relinked(text, renamed), str::to_owned);
            }
            Value::List(items) => items.iter_mut().for_each(|item| relink(item, key, renamed)),
            Value::Map(fields) => {
                (fields.0.iter_mut()).for_each(|(key, value)| relink(value, key, renamed))
            }
            _ => {}
        }
    }
    for (key, value) in memory.fields.0.iter_mut() {
        relink(value, key, renamed);
    }
    memory.body = links::relinked(&memory.body, renamed);
}
