//! Commands and hooks while an MCP server runs, whose watcher spares them the scan.

use serde_json::json;

use crate::Result;
use crate::agents::{self, Server};
use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::{git_status, learning};
use crate::store::Store;

pub fn watched(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let (plain, (store, code)) = (
        store.copy("unwatched")?,
        agents::with_triggers(store, "watched")?,
    );
    let store = &store;
    // In a smaller store, starting a process is most of the time.
    let target = |ratio: f64| (store.slugs.len() >= agents::LARGE).then_some(ratio);
    let mut server = Server::start(store)?;
    server.request(
        "tools/call",
        &json!({"name": "search", "arguments": {"query": "needle42"}}),
        &store.slugs[42],
    )?;
    let recalls = [
        (
            "`recall needle42`, server running",
            "needle42",
            &store.slugs[42][..],
        ),
        (
            "`recall` of three common words",
            "deploy cache timeout",
            "area",
        ),
    ];
    let recalls = recalls.map(|(label, query, expected)| {
        Probe::new(label, move |_| {
            store.memrepo(&["recall", query])?.printed(expected)
        })
    });
    let hooks = agents::cases(&code)
        .into_iter()
        .map(|case| case.probe(store));
    let reads = recalls
        .into_iter()
        .chain(hooks)
        .map(|probe| compare(runs, probe, git_status(store), target(0.15)));
    let mut rows = reads.collect::<Result<Vec<_>>>()?;
    let [subject, baseline] = learning(store, &plain);
    rows.push(compare(runs, subject, baseline, target(0.4))?);
    Ok(rows)
}
