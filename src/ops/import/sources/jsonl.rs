//! JSON Lines, one memory on each: what `export` prints.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value as Json;

use super::knowledge_graph::Graph;
use crate::error::{AtPath, Error, Result, bail};
use crate::format::{
    self, Edge, EdgeType, Encoding, Key, Memory, Moment, Source, Value, path, repair, slug,
};
use crate::ops::import::batch::{Batch, Incoming, Skipped};
use crate::ops::import::importer::Importer;
use crate::store::disk;

/// The longest line that is read. A line holds a memory twice, as fields and as its file, and JSON may escape
/// one byte as six.
const MAX_LINE_BYTES: u64 = 16 * format::MAX_BYTES as u64;
const LINES_PER_BATCH: usize = 500;
/// Keys of a memory's object that its front matter does not hold.
const DERIVED: [&str; 12] = [
    "domain",
    "path",
    "body",
    "edges",
    "problem",
    "superseded_by",
    "incoming",
    "score",
    "snippet",
    "file",
    "encoding",
    "last_read",
];

/// Imports a file of JSON Lines. `named` is the path that the user gave, and `source` is the same path, or a
/// copy of the input if `named` is a pipe.
pub fn import(
    source: &Path,
    named: &Path,
    domain: Option<&str>,
    importer: &mut Importer,
) -> Result<()> {
    let file = File::open(source).at(source)?;
    let total = file.metadata().at(source)?.len() as usize;
    let mut input = BufReader::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file),
    );
    let (mut batch, mut done, mut line) = (Batch::default(), 0, Vec::new());
    let (mut has_object, mut graph) = (false, Graph::default());
    for number in 1.. {
        line.clear();
        done += input
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .at(source)?;
        let label = format!("line {number}");
        if line.len() as u64 == MAX_LINE_BYTES {
            done += input.skip_until(b'\n').at(source)?;
            batch.skipped.push(Skipped::new(
                label,
                "it is far over the limit of 4 MiB a memory",
            ));
        } else if !line.trim_ascii().is_empty() {
            let read = |json: Json| match graph.take(&json, &label) {
                true => Ok(None),
                false => item(&json, domain).map(Some),
            };
            match object(&line).and_then(read) {
                Ok(item) => batch
                    .items
                    .extend(item.map(|item| Incoming { label, ..item })),
                Err(error) => batch.skipped.push(Skipped::new(label, error.message)),
            }
        }
        has_object |= line.trim_ascii().starts_with(b"{") && line.trim_ascii().ends_with(b"}");
        if line.is_empty() && !has_object && !batch.skipped.is_empty() {
            bail!("no line holds a JSON object";
                "put one memory on each line; `jq -c '.[]'` does that for an array");
        }
        if line.is_empty() || batch.items.len() == LINES_PER_BATCH {
            importer.take(std::mem::take(&mut batch))?;
            importer.progress(if line.is_empty() { total } else { done }, total);
        }
        if line.is_empty() {
            break;
        }
    }
    importer.take(graph.into_batch(named, domain))
}

fn object(line: &[u8]) -> Result<Json> {
    let json: Json = format::json::from_bytes(line)
        .map_err(|error| Error::new(format!("it is not JSON: {error}")))?;
    if !json.is_object() {
        bail!("it is not a JSON object");
    }
    Ok(json)
}

fn item(json: &Json, domain: Option<&str>) -> Result<Incoming> {
    let place = json["path"].as_str();
    if place.is_some_and(|place| {
        !path::is_memory(place)
            || !place.split('/').all(disk::is_safe_name)
            || place.contains(['\0', '\\'])
    }) {
        bail!("its path is not that of a memory inside the store");
    }
    let last_read = json["last_read"]
        .as_str()
        .and_then(|day| Moment::parse(day).ok())
        .map(Moment::local_day);
    let own_domain = json["domain"]
        .as_str()
        .map(str::to_owned)
        .or(place.map(path::domain));
    let item = Incoming {
        domain: domain
            .map(str::to_owned)
            .or(own_domain)
            .unwrap_or(path::INBOX.into()),
        last_read,
        ..Incoming::default()
    };
    let (Some(text), Some(place)) = (json["file"].as_str(), place) else {
        return Ok(Incoming {
            memory: from_keys(json)?,
            file: place.map(|place| path::below_domain(place).into()),
            ..item
        });
    };
    let encoding: Encoding = serde_json::from_value(json["encoding"].clone()).unwrap_or_default();
    let bytes = Source {
        text: text.into(),
        encoding,
        lossy: false,
    }
    .encode();
    let mut memory = Memory::parse(place, &bytes);
    memory.assigned_slug = json["slug"]
        .as_str()
        .filter(|slug| slug::is_slug(slug))
        .map(str::to_owned);
    if bytes.len() > format::MAX_BYTES || (text.is_empty() && !json["problem"].is_null()) {
        bail!("its file is over the limit of 4 MiB, or could not be read");
    }
    Ok(match domain {
        None => Incoming {
            memory,
            exact: Some(bytes),
            ..item
        },
        Some(_) => Incoming {
            file: Some(path::below_domain(place).into()),
            memory: memory.clone().with(Key::Slug, memory.slug()),
            ..item
        },
    })
}

fn from_keys(json: &Json) -> Result<Memory> {
    if !json["body"].is_string() && !json["body"].is_null() {
        bail!("its body is not text");
    }
    let mut memory = Memory::default().with_body(json["body"].as_str().unwrap_or_default());
    for (key, value) in json
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !DERIVED.contains(&key.as_str()))
    {
        memory.set(key, Value::from_json(value));
    }
    // A note's object repeats its first line as the title.
    if memory.text(Key::Title) == memory.body().lines().next() {
        memory.set(Key::Title, "");
    }
    let edges = Value::from_json(&json["edges"]);
    let stated = edges
        .items()
        .iter()
        .filter_map(Edge::from_value)
        .filter(|edge| edge.rel != EdgeType::LinksTo);
    memory.set(
        Key::Edges,
        stated.map(|edge| edge.to_value()).collect::<Vec<_>>(),
    );
    if let Some(fault) = repair::unreadable_value(&memory) {
        bail!("{}", fault.message);
    }
    let kind = memory.kind_name().to_owned();
    Ok(memory.with(Key::Kind, kind))
}
