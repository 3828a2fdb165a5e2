//! The `memory.jsonl` of the reference MCP memory server: entities with observations, and relations.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::format::{Edge, EdgeType, Key, Kind, Memory, Relation, digest, path};
use crate::ops::import::batch::{Batch, Incoming, Skipped};
use crate::ops::import::source_files::{SourceRepo, origin};

const TOOL: &str = "mcp-memory";

#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
enum Line {
    Entity {
        name: String,
        entity_type: Option<String>,
        observations: Vec<String>,
    },
    Relation {
        from: String,
        to: String,
        relation_type: String,
    },
}

/// The lines of a knowledge graph. A relation may come before its entities, so all lines are gathered first.
#[derive(Default)]
pub struct Graph(Vec<(String, Line)>);

impl Graph {
    /// Keeps a line if it is an entity or a relation. Returns false for a line of another format.
    pub fn take(&mut self, json: &Json, label: &str) -> bool {
        let line = json["path"]
            .is_null()
            .then(|| Line::deserialize(json).ok())
            .flatten();
        line.map(|line| self.0.push((label.into(), line))).is_some()
    }

    pub fn into_batch(self, source: &Path, domain: Option<&str>) -> Batch {
        let mut batch = Batch::default();
        let repo = SourceRepo::around(TOOL, source).filter(|_| !self.0.is_empty());
        let by_place = if source.is_file() {
            origin(TOOL, source)
        } else {
            format!("{TOOL}:{}", domain.unwrap_or_default())
        };
        let origins: Vec<_> = repo
            .iter()
            .flat_map(|repo| repo.ids(source))
            .chain([by_place])
            .collect();
        let mut places = HashMap::new();
        for (label, line) in &self.0 {
            let Line::Entity {
                name,
                entity_type,
                observations,
            } = line
            else {
                continue;
            };
            let at = *places.entry(name).or_insert_with(|| {
                let memory = Memory::new(Kind::Entity)
                    .with(Key::Title, name.as_str())
                    .with(Key::EntityType, entity_type.clone());
                let item = Incoming {
                    label: label.clone(),
                    domain: domain.unwrap_or(path::INBOX).into(),
                    memory,
                    ..Incoming::default()
                };
                // The name is hashed, since ids ignore letter case and entity names do not.
                batch.items.push(
                    item.with_ids(
                        origins
                            .iter()
                            .map(|origin| format!("{origin}#{:.12}", digest(name)))
                            .collect(),
                    ),
                );
                batch.items.len() - 1
            });
            let memory = &mut batch.items[at].memory;
            let list: String = observations
                .iter()
                .map(|text| format!("\n- {}", text.trim().replace('\n', "\n  ")))
                .collect();
            memory.set_body(&format!("{}{list}", memory.body()));
        }
        for (label, line) in &self.0 {
            let Line::Relation {
                from,
                to,
                relation_type,
            } = line
            else {
                continue;
            };
            let [Some(&source), Some(&target)] = [from, to].map(|name| places.get(name)) else {
                batch.skipped.push(Skipped::new(
                    label,
                    format!("{from} {relation_type} {to}: the file lacks one of those entities"),
                ));
                continue;
            };
            let rel = Some(EdgeType::parse(relation_type)).filter(EdgeType::is_known);
            let mut edge = Edge::new(
                rel.unwrap_or(Relation::ConnectsTo.into()),
                batch.items[target].id.as_deref().unwrap_or_default(),
            );
            let edges = &mut batch.items[source].edges;
            // Two memories can have only one edge of a relation, so its `because` lists all the file's names
            // for it.
            let earlier = edges
                .extract_if(.., |old| (&old.rel, &old.to) == (&edge.rel, &edge.to))
                .filter_map(|old| old.because);
            edge.because = Some(
                earlier
                    .chain([relation_type.clone()])
                    .collect::<Vec<_>>()
                    .join("; "),
            );
            edges.push(edge);
        }
        batch
    }
}
