//! base's N-Quads, as nodes with their values.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{AtPath, Result};
use crate::format::{Moment, Source};
use crate::ops::import::batch::Skipped;

/// A node's values by predicate. Any predicate can hold several values, and a link's value is the other
/// node's name.
#[derive(Default)]
pub struct Node(BTreeMap<String, Vec<String>>);

impl Node {
    pub fn all(&self, predicate: &str) -> &[String] {
        self.0.get(predicate).map_or(&[], Vec::as_slice)
    }

    pub fn one(&self, predicate: &str) -> Option<&str> {
        self.all(predicate).first().map(String::as_str)
    }

    pub fn joined(&self, predicate: &str) -> String {
        self.all(predicate).join("\n\n")
    }

    /// A predicate's values as times, earliest first.
    pub fn times(&self, predicate: &str) -> Vec<Moment> {
        let mut times: Vec<_> = self
            .all(predicate)
            .iter()
            .filter_map(|text| Moment::parse(text).ok())
            .collect();
        times.sort_by_key(|time| time.instant());
        times
    }
}

/// The nodes by name, such as `note/some-slug`. The namespace is left out, since users can change it.
pub type Graph = BTreeMap<String, Node>;

fn local_name(iri: &str) -> String {
    let iri = iri.trim_start_matches('<').trim_end_matches('>');
    let starts = [
        "note/",
        "decision/",
        "rule/",
        "entity/",
        "goal/",
        "reminder/",
        "project/",
        "domain/",
    ]
    .into_iter();
    let typed = starts
        .filter_map(|start| iri.find(&format!("/{start}")))
        .min()
        .or(iri.rfind('/'));
    iri[iri.find('#').or(typed).map_or(0, |at| at + 1)..].into()
}

pub fn read(file: &Path, skipped: &mut Vec<Skipped>) -> Result<Graph> {
    let text = Source::decode(&std::fs::read(file).at(file)?).text;
    let mut graph = Graph::new();
    // Each line is parsed alone, so that a truncated line does not spoil the next.
    let quads = (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .filter_map(|(number, line)| {
            Some((
                number,
                oxttl::NQuadsParser::new()
                    .lenient()
                    .for_slice(line.as_bytes())
                    .next()?,
            ))
        });
    for (number, quad) in quads {
        match quad {
            Ok(quad) => {
                let value = match &quad.object {
                    oxrdf::Term::Literal(literal) => literal.value().into(),
                    other => local_name(&other.to_string()),
                };
                let node = graph
                    .entry(local_name(&quad.subject.to_string()))
                    .or_default();
                let values = node
                    .0
                    .entry(local_name(quad.predicate.as_str()))
                    .or_default();
                // The file has no stable order, so values are kept sorted.
                if let Err(at) = values.binary_search(&value) {
                    values.insert(at, value);
                }
            }
            Err(error) => skipped.push(Skipped::new(format!("line {number}"), error.message())),
        }
    }
    Ok(graph)
}
