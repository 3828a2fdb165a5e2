//! Many changes as one commit, and the JSON in which revisions are given.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::outcome::Outcome;
use super::revise::{Revision, revise};
use crate::error::{Error, Result, bail};
use crate::format::{Key, split_commas};
use crate::stores::Tx;
use crate::text::shorten;

const MAX_ITEMS: usize = 10_000;

/// Keys that older callers send, each with its present name.
const RETIRED: [(&str, &str); 4] = [
    ("updates", "items"),
    ("decision_type", "node_kind"),
    ("from_node", "from_memory"),
    ("to_node", "to_memory"),
];

/// Runs `step` on each item. An error names the item by its position, counted from 0.
pub fn each<T, R>(items: &[T], mut step: impl FnMut(&T) -> Result<R>) -> Result<Vec<R>> {
    if items.len() > MAX_ITEMS {
        bail!("the batch is over the limit of 10,000 items"; "split it into several");
    }
    let steps = items.iter().enumerate();
    steps
        .map(|(position, item)| {
            step(item).map_err(|error| error.within(format!("item {position}")))
        })
        .collect()
}

/// Deserializes a JSON object, treating a null as a missing key. An error names the key at fault.
pub fn from_json<T: DeserializeOwned>(json: &Json) -> Result<T> {
    let Json::Object(fields) = json else {
        bail!("expected an object");
    };
    if let Some((retired, now)) = RETIRED.iter().find(|(key, _)| fields.contains_key(*key)) {
        bail!("`{retired}` is retired"; "use `{now}`");
    }
    let given = fields
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.clone(), value.clone()));
    serde_path_to_error::deserialize(Json::Object(given.collect()))
        .map_err(|error| Error::new(shorten(&error.to_string(), 400)))
}

/// A list, which agents also send as one string, or as JSON inside a string.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
enum Listed {
    Many(Vec<String>),
    One(String),
}

fn listed<'de, D: Deserializer<'de>>(
    json: D,
    split: fn(&str) -> Vec<&str>,
) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(match Listed::deserialize(json)? {
        Listed::Many(items) => items,
        Listed::One(text) if text.trim_start().starts_with('[') => {
            serde_json::from_str(&text).map_err(serde::de::Error::custom)?
        }
        Listed::One(text) => split(&text)
            .into_iter()
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect(),
    }))
}

/// Deserializes a list that may be given as one string, with its items separated by spaces or commas.
pub fn words<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Vec<String>>, D::Error> {
    listed(json, |text| {
        text.split(|c: char| c == ',' || c.is_whitespace())
            .collect()
    })
}

/// Deserializes a list that may be given as one string, with its items separated by commas.
pub fn phrases<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Vec<String>>, D::Error> {
    listed(json, split_commas)
}

/// The arguments of the MCP tool `revise`, which are also the items of `revise --batch`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RevisionItem {
    id: String,
    label: Option<String>,
    description: Option<String>,
    append: Option<String>,
    why_matters: Option<String>,
    #[serde(deserialize_with = "words")]
    tags: Option<Vec<String>>,
    #[serde(deserialize_with = "phrases")]
    keywords: Option<Vec<String>>,
    #[serde(deserialize_with = "phrases")]
    paths: Option<Vec<String>>,
    #[serde(deserialize_with = "phrases")]
    commands: Option<Vec<String>>,
    #[serde(deserialize_with = "phrases")]
    cites: Option<Vec<String>>,
    occurred_at: Option<String>,
    node_kind: Option<String>,
    transient: Option<bool>,
    domain: Option<String>,
    reason: Option<String>,
    /// The memory to merge into. Only an empty value is accepted here, since a merge is not a revision of
    /// one memory.
    merge_into: Option<String>,
}

impl RevisionItem {
    /// Parses an item into the reference of the memory to revise and the changes to make.
    pub fn parse(json: &Json) -> Result<(String, Revision)> {
        let item: Self = from_json(json)?;
        if item.id.trim().is_empty() {
            bail!("id is required"; "give the slug of the memory to revise");
        } else if item.merge_into.is_some_and(|into| !into.trim().is_empty()) {
            bail!("merge_into cannot be part of a batch"; "make that call by itself");
        }
        let revision = Revision {
            body: item.description,
            append: item.append,
            domain: item.domain,
            reason: item.reason,
            cites: item.cites,
            ..Revision::default()
        }
        .with(Key::Title, item.label)
        .with(Key::Why, item.why_matters)
        .with(Key::Tags, item.tags)
        .with(Key::Keywords, item.keywords)
        .with(Key::Paths, item.paths)
        .with(Key::Commands, item.commands)
        .with(Key::Occurred, item.occurred_at)
        .with_kind(item.node_kind, item.transient);
        Ok((item.id, revision))
    }
}

/// Applies all the revisions in one transaction. If one fails, the error gives its position.
pub fn revise_all(tx: &mut Tx, items: &[(String, Revision)]) -> Result<Vec<Outcome>> {
    let done = each(items, |(reference, revision)| {
        let outcome = revise(tx, reference, revision)?;
        Ok((tx.load(&outcome.path)?.slug(), outcome))
    })?;
    // A later item may have moved what an earlier one changed.
    let settle = |(slug, outcome): (String, Outcome)| Outcome {
        path: tx.written(&slug).map_or(outcome.path, |memory| memory.path),
        ..outcome
    };
    Ok(done.into_iter().map(settle).collect())
}
