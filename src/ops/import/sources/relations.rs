//! Carries the links and typed relations of a folder of notes over, and names those that lose their meaning.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::format::{Edge, EdgeType, Relation, edge, path};
use crate::index::names::{self, fallback_key, name_key};
use crate::ops::import::batch::{Batch, Incoming};
use crate::text::{count, some_of};

/// How many examples a sentence of the report gives.
const EXAMPLES: usize = 5;
/// Relations that say no more than a link does.
const PLAIN: [&str; 5] = ["relates_to", "related_to", "related", "see", "see_also"];

/// Relations that memrepo has under another name. `true` means that memrepo's edge runs the other way.
const SYNONYMS: [(&str, Relation, bool); 9] = [
    ("superseded_by", Relation::Supersedes, true),
    ("replaced_by", Relation::Supersedes, true),
    ("replaces", Relation::Supersedes, false),
    ("requires", Relation::DependsOn, false),
    ("required_by", Relation::DependsOn, true),
    ("leads_to", Relation::LedTo, false),
    ("causes", Relation::CausedBy, true),
    ("blocks", Relation::BlockedBy, true),
    ("contains", Relation::PartOf, true),
];

pub fn carry_over(batch: &mut Batch) {
    let by_name = notes_by_name(&batch.items);
    let find = |name: &str| {
        [Some(name_key(name)), fallback_key(name)]
            .into_iter()
            .flatten()
            .find_map(|key| by_name.get(&key))
    };
    let (mut dangling, mut unknown, mut added) =
        (Vec::new(), BTreeMap::<_, usize>::new(), BTreeSet::new());
    for (own, note) in batch.items.iter().enumerate() {
        let links = note.memory.edges().into_iter().map(|edge| edge.to);
        dangling.extend(links.filter(|name| find(name).is_none()));
        for Edge { rel, to, .. } in edge::listed(&note.memory) {
            let EdgeType::Other(name) = rel else { continue };
            match (
                SYNONYMS.iter().position(|(synonym, ..)| *synonym == name),
                find(&to).map(Vec::as_slice),
            ) {
                (Some(at), Some(&[other])) => drop(added.insert(if SYNONYMS[at].2 {
                    (other, at, own)
                } else {
                    (own, at, other)
                })),
                // A name that is not written as one snake_case word is just a sentence that ends in a link.
                _ if PLAIN.contains(&&*name)
                    || !note.memory.body().contains(&format!("{name} [[")) => {}
                _ => *unknown.entry(name).or_default() += 1,
            }
        }
    }
    for (from, at, to) in added {
        let (relation, id) = (
            SYNONYMS[at].1,
            batch.items[to].id.clone().unwrap_or_default(),
        );
        let note = &mut batch.items[from];
        let leads_there = |edge: &Edge| {
            edge.rel == relation && find(&edge.to).is_some_and(|found| found.contains(&to))
        };
        let edge = Edge::new(relation, &id);
        if !note.memory.edges().iter().any(leads_there) && !note.edges.contains(&edge) {
            note.edges.push(edge);
        }
    }
    if !dangling.is_empty() {
        let names: BTreeSet<_> = dangling
            .iter()
            .map(|name| format!("{:?}", path::without_extension(name)))
            .collect();
        let names = some_of(&Vec::from_iter(names), EXAMPLES);
        batch.not_understood.push(format!(
            "{} to no note of this folder: {names}",
            count(dangling.len(), "link")
        ));
    }
    if !unknown.is_empty() {
        let names: Vec<_> = unknown
            .iter()
            .map(|(name, times)| format!("{name} ({times})"))
            .collect();
        batch.not_understood.push(format!(
            "relations that memrepo lacks, and reads as plain links: {}",
            some_of(&names, 2 * EXAMPLES)
        ));
    }
}

/// For the key of each name, the places in the batch of the notes that have it.
fn notes_by_name(notes: &[Incoming]) -> HashMap<i64, Vec<usize>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (at, note) in notes.iter().enumerate() {
        for (key, _) in names::of(&note.memory, &note.memory.title()) {
            let holders = by_name.entry(key).or_default();
            holders.extend((holders.last() != Some(&at)).then_some(at));
        }
    }
    by_name
}
