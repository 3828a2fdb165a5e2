//! What it costs to read the same memories from three stores instead of one.

use std::fs;

use crate::Result;
use crate::agents::{self, Case};
use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::store::Store;

const TARGET: Option<f64> = Some(1.3);
const BASELINE: &str = "the same with one store";

pub fn stores(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let (one, code) = agents::with_triggers(store, "one")?;
    let three = split(&one)?;
    let needle = &store.slugs[42];
    let recalls = [
        ("`recall needle42`, three stores", "needle42", &needle[..]),
        (
            "`recall` of three common words, three stores",
            "deploy cache timeout",
            "area",
        ),
    ];
    let mut rows = Vec::new();
    for (label, query, expected) in recalls {
        let [subject, baseline] = [(label, &three), (BASELINE, &one)].map(|(label, store)| {
            Probe::new(label, move |_| {
                store.memrepo(&["recall", query])?.printed(expected)
            })
        });
        rows.push(compare(runs, subject, baseline, TARGET)?);
    }
    for case in agents::cases(&code) {
        let baseline = Case {
            label: BASELINE,
            ..case.clone()
        };
        rows.push(compare(
            runs,
            case.probe(&three),
            baseline.probe(&one),
            TARGET,
        )?);
    }
    Ok(rows)
}

/// Splits a store in three: the user's own has every third memory, and two added stores have the others.
fn split(whole: &Store) -> Result<Store> {
    let mut parts = [Vec::new(), Vec::new(), Vec::new()];
    for (number, path) in whole
        .git(&["ls-files", "*/*.md"])?
        .stdout
        .lines()
        .enumerate()
    {
        let text = fs::read_to_string(whole.dir.join(path))?;
        // A domain's triggers hold for the rules of the same store, so each store gets the node.
        let is_node = path
            .split_once('/')
            .is_some_and(|(folder, name)| name == format!("{folder}.md"));
        for (at, part) in parts.iter_mut().enumerate() {
            part.extend((is_node || at == number % 3).then(|| (path.to_owned(), text.clone())));
        }
    }
    let [own, team, guild] = parts;
    let own = Store::of(own)?;
    for (name, files) in [("team", team), ("guild", guild)] {
        let shared = Store::of(files)?.copy_beside(&own, name)?;
        own.memrepo(&["store", "add", name, &shared.dir.to_string_lossy()])?;
    }
    own.settle()?;
    Ok(own)
}
