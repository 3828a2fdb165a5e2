//! A store of base (basemode): its graph, and its `domains.toml`.

mod graph;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use self::graph::{Graph, Node};
use crate::error::{AtPath, Error, Result, bail};
use crate::format::path::INBOX;
use crate::format::{
    Edge, Fields, Key, Kind, Memory, Moment, Relation, Source, Value, digest, slug,
};
use crate::ops::import::batch::{Batch, Incoming, Skipped};
use crate::ops::import::source_files;
use crate::ops::read::GLOBAL;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Domains {
    domain: Vec<Domain>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Domain {
    name: String,
    mode: String,
    #[serde(alias = "keywords")]
    prompt_keywords: Vec<String>,
    file_keywords: Vec<String>,
    paths: Vec<String>,
    exclude: Vec<String>,
    rules: Vec<toml::Value>,
}

struct Reader<'a> {
    origin: String,
    graph: &'a Graph,
    /// The domain for everything, if the user has named one.
    domain: Option<&'a str>,
    batch: Batch,
}

/// Reads a store of base. `source` is a workspace, its `.base` folder or the graph's file.
pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let places = [
        source.join(".base/graph.nq"),
        source.join("graph.nq"),
        source.into(),
    ];
    let Some(file) = places.into_iter().find(|place| place.is_file()) else {
        bail!("there is no graph.nq in {}", source.display();
            "give a workspace that has a .base folder, or ~/.base-gbl");
    };
    let mut batch = Batch::default();
    let graph = graph::read(&file, &mut batch.skipped)?;
    if graph.is_empty() && !batch.skipped.is_empty() {
        bail!("{} is not N-Quads: {}", file.display(), batch.skipped[0].reason;
            "give base's graph.nq");
    }
    // The global store keeps its settings one folder up.
    let beside = [
        Some(file.with_file_name("domains.toml")),
        file.parent()
            .map(|folder| folder.with_file_name("domains.toml")),
    ];
    let settings = beside
        .into_iter()
        .flatten()
        .find(|place| place.is_file())
        .map(|place| read_domains(&place))
        .transpose()?;
    let mut reader = Reader {
        origin: source_files::origin("base", &file),
        graph: &graph,
        domain,
        batch,
    };
    settings
        .iter()
        .flatten()
        .for_each(|domain| reader.add_domain(domain));
    reader.add_nodes(settings.is_some());
    Ok(reader.batch)
}

fn read_domains(file: &Path) -> Result<Vec<Domain>> {
    let parsed = toml::from_str::<Domains>(&Source::decode(&std::fs::read(file).at(file)?).text);
    parsed.map(|domains| domains.domain).map_err(|error| {
        Error::new(error.to_string().trim_end())
            .within(file.display())
            .hint("correct that file")
    })
}

impl Reader<'_> {
    fn push(&mut self, name: &str, domain: &str, memory: Memory) -> &mut Incoming {
        let id = Some(format!("{}/{name}", self.origin));
        let domain = self.domain.unwrap_or(domain).into();
        self.batch.items.push(Incoming {
            label: name.into(),
            id,
            domain,
            memory,
            ..Incoming::default()
        });
        let last = self.batch.items.len() - 1;
        &mut self.batch.items[last]
    }

    /// Adds a domain's node and rules. Triggers are taken from its settings where there are any, since the
    /// graph never drops old ones.
    fn add_domain(&mut self, domain: &Domain) {
        let name = slug::domain(
            Some(domain.name.trim())
                .filter(|name| !name.is_empty())
                .unwrap_or(INBOX),
        );
        if !["", "always", "triggered", "active"].contains(&domain.mode.to_lowercase().as_str()) {
            self.batch.not_understood.push(format!(
                "the domain {name} has the unknown mode {:?}, and is taken as triggered",
                domain.mode
            ));
        }
        let by_file_name = domain
            .file_keywords
            .iter()
            .map(|word| format!("*{}*", globset::escape(word)));
        let node = Memory::new(Kind::Domain)
            .with(
                Key::Title,
                Some(&*domain.name).filter(|title| *title != name),
            )
            .with(Key::Keywords, domain.prompt_keywords.clone())
            .with(
                Key::Paths,
                domain
                    .paths
                    .iter()
                    .cloned()
                    .chain(by_file_name)
                    .collect::<Vec<_>>(),
            )
            .with(Key::Exclude, domain.exclude.clone())
            .with(
                Key::Always,
                domain.mode.eq_ignore_ascii_case("always").then_some(true),
            );
        if self.domain.is_none() {
            self.push(&format!("domain/{name}"), &name, node);
        }
        for rule in &domain.rules {
            let part = |key| rule.get(key).and_then(toml::Value::as_str);
            let text = rule.as_str().or(part("text")).unwrap_or_default();
            let matches = rule
                .get("match")
                .and_then(toml::Value::as_array)
                .into_iter()
                .flatten();
            let matched = |key| -> Vec<&str> {
                let values = matches.clone().filter_map(|entry| entry.get(key));
                values
                    .flat_map(|value| {
                        value
                            .as_array()
                            .map_or(std::slice::from_ref(value), Vec::as_slice)
                    })
                    .filter_map(toml::Value::as_str)
                    .collect()
            };
            let memory = Memory::new(Kind::Rule)
                .with_body(text)
                .with(Key::Why, part("rationale"))
                .with(Key::Keywords, matched("words"))
                .with(Key::Paths, matched("place"));
            let synced = self.graph.iter().filter(|(known, node)| {
                known.starts_with(&format!("rule/{name}/"))
                    && node.one("source").is_some()
                    && node.one("ruleText") == Some(text)
            });
            let aliases: Vec<_> = synced.map(|(known, _)| known.as_str()).collect();
            self.push(
                &format!("rule/{name}/toml-{}", &digest(text)[..8]),
                &name,
                memory.with(Key::Aliases, aliases),
            );
        }
    }

    fn add_nodes(&mut self, has_settings: bool) {
        let mut others = BTreeMap::<&str, usize>::new();
        for (name, node) in self.graph {
            let Some(class) = node.one("type") else {
                self.batch.skipped.push(Skipped::new(
                    name,
                    "it has no type, so base does not show it either",
                ));
                continue;
            };
            let texts = if class == "Note" {
                node.all("noteText")
            } else {
                &[]
            };
            match memory(class, node) {
                _ if class == "Domain" && !has_settings => self.add_domain(&Domain {
                    name: node
                        .one("name")
                        .unwrap_or(name.trim_start_matches("domain/"))
                        .into(),
                    mode: node.joined("status"),
                    prompt_keywords: node.all("promptKeyword").into(),
                    paths: node.all("triggerPath").into(),
                    ..Domain::default()
                }),
                _ if class == "Domain"
                    || (has_settings && node.one("source") == Some("domains.toml")) => {}
                // base gives two notes that begin alike the same node, so each text becomes a memory.
                Some(memory) if texts.len() > 1 => {
                    texts.iter().enumerate().for_each(|(at, text)| {
                        let own_name = if at == 0 {
                            name.clone()
                        } else {
                            format!("{name}-{}", at + 1)
                        };
                        self.add(&own_name, name, node, memory.clone().with_body(text));
                    })
                }
                Some(memory) => self.add(name, name, node, memory),
                None => *others.entry(class).or_default() += 1,
            }
        }
        let skipped = others.into_iter().map(|(class, count)| {
            Skipped::new(
                format!("{count} of the class {class}"),
                "memrepo has no such kind",
            )
        });
        self.batch.skipped.extend(skipped);
    }

    fn add(&mut self, own_name: &str, name: &str, node: &Node, mut memory: Memory) {
        let linked = node.all("hasDomain").iter().chain(node.all("relatedTo"));
        let owners = self
            .graph
            .range("domain/".to_owned().."domain0".to_owned())
            .filter(|(_, domain)| {
                ["hasDecision", "hasRule"]
                    .iter()
                    .any(|has| domain.all(has).iter().any(|owned| owned == name))
            });
        let domain = linked
            .chain(owners.map(|(domain, _)| domain))
            .find_map(|target| target.strip_prefix("domain/"));
        let by_name = name
            .strip_prefix("decision/")
            .and_then(|rest| rest.split_once('.'))
            .or(name
                .strip_prefix("rule/")
                .and_then(|rest| rest.split_once('/')));
        let domain = domain
            .or(by_name.map(|(domain, _)| domain))
            .filter(|domain| !domain.is_empty())
            .unwrap_or(GLOBAL);

        let created = node.times("createdAt").first().copied();
        let updated = node.times("updatedAt").pop().or(created);
        let bare_slug = name
            .strip_prefix("decision/")
            .filter(|slug| !slug.is_empty());
        memory = memory
            .with(
                Key::Aliases,
                [own_name].into_iter().chain(bare_slug).collect::<Vec<_>>(),
            )
            .with(Key::Created, created)
            .with(Key::Updated, updated);
        memory.set(
            Key::Slug,
            bare_slug.filter(|slug| slug::is_slug(slug) && self.domain.is_none()),
        );
        if node
            .all("status")
            .iter()
            .any(|status| status == "archived" || status == "retired")
            || node.one("retiredAt").is_some()
        {
            let at = node
                .times("archivedAt")
                .pop()
                .or(node.times("retiredAt").pop())
                .or(updated);
            memory.archive(
                at.unwrap_or(Moment::from_unix(0)),
                node.one("archivedReason"),
            );
        }
        let edge =
            |rel: Relation, target: &String| Edge::new(rel, &format!("{}/{target}", self.origin));
        let related = node
            .all("relatedTo")
            .iter()
            .filter(|target| !target.starts_with("domain/"))
            .map(|target| match target.split('/').next() {
                Some("project") => edge(Relation::PartOf, target),
                Some("entity") => edge(Relation::About, target),
                _ => edge(Relation::ConnectsTo, target),
            });
        let replaced = self.graph.iter().filter(|(old, other)| {
            node.all("supersedes").contains(old)
                || other.all("supersededBy").iter().any(|new| new == name)
        });
        let edges = related
            .chain(replaced.map(|(old, _)| edge(Relation::Supersedes, old)))
            .collect();
        let item = self.push(own_name, domain, memory);
        (item.edges, item.last_read) = (
            edges,
            node.times("lastRead")
                .pop()
                .map(|time| time.instant().date_naive()),
        );
    }
}

/// The memory for a node. None for a class that memrepo has no kind for.
fn memory(class: &str, node: &Node) -> Option<Memory> {
    let named = |kind| {
        Memory::new(kind)
            .with(Key::Title, node.all("name").join(" / "))
            .with(Key::Status, node.one("status"))
    };
    Some(match class {
        "Note" => {
            let kind = node.one("noteType").and_then(Kind::of_note);
            // base keeps only the count and the last time.
            let count = node
                .all("mentionCount")
                .iter()
                .filter_map(|count| count.parse::<usize>().ok())
                .max()
                .unwrap_or(0);
            let mention =
                Value::Map(Fields::default().with("at", node.times("lastMentioned").pop()));
            let mentions = if mention.is_empty() {
                Vec::new()
            } else {
                vec![mention; count.clamp(1, 100)]
            };
            Memory::new(kind.unwrap_or(Kind::Insight))
                .with_body(&node.joined("noteText"))
                .with(Key::Mentions, mentions)
        }
        "Decision" => named(Kind::Decision)
            .with(Key::Why, node.joined("rationale"))
            .with(Key::Recall, node.joined("recall"))
            .with(Key::Keywords, node.all("decisionKeyword").to_vec()),
        "Rule" => Memory::new(Kind::Rule)
            .with_body(&node.joined("ruleText"))
            .with(Key::Why, node.joined("rationale"))
            .with(Key::Keywords, node.all("matchWord").to_vec())
            .with(Key::Paths, node.all("matchPlace").to_vec()),
        "Person" | "Organization" | "Entity" => named(Kind::Entity)
            .with(Key::EntityType, class.to_lowercase())
            .with_body(&node.joined("description")),
        "Goal" => named(Kind::Goal).with(Key::Target, node.joined("description")),
        "Project" => named(Kind::Project)
            .with("folder", node.one("path"))
            .with("stage", node.one("stage"))
            .with_body(&node.joined("description")),
        "Reminder" => {
            let mut times = node.times("resurfaceAt");
            let due = times.pop().or(node.times("dueDate").pop());
            let earlier: Vec<_> = times
                .iter()
                .map(|time| format!("It was also set for {time}."))
                .collect();
            named(Kind::Reminder)
                .with(Key::Due, due)
                .with(Key::Warned, node.times("warnedAt").pop())
                .with_body(&earlier.join("\n"))
        }
        _ => return None,
    })
}
