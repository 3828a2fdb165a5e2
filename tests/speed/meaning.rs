//! Search by meaning, with the model in the folder that `MEMREPO_TEST_MODEL` names.

use serde_json::{Value, json};

use crate::Result;
use crate::agents::Server;
use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::git_status;
use crate::store::Store;

pub fn meaning(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let Some(folder) = std::env::var_os("MEMREPO_TEST_MODEL") else {
        eprintln!("Skipped: set MEMREPO_TEST_MODEL to a folder that holds the model");
        return Ok(Vec::new());
    };
    let folder = std::fs::canonicalize(&folder)
        .map_err(|error| format!("MEMREPO_TEST_MODEL={}: {error}", folder.display()))?;
    let store = &store.copy("meaning")?;
    store.memrepo(&["model", "install", &folder.to_string_lossy()])?;
    eprintln!("Embedding {} memories", store.slugs.len());
    store.memrepo(&["index"])?;
    store.settle()?;
    let status = store.memrepo(&["model", "status", "--json"])?;
    let waiting = &serde_json::from_str::<Value>(&status.stdout)?["waiting"];
    status.check(*waiting == 0, "a vector for every memory")?;

    let rows = questions(store, runs)?;
    // Later groups share the home folder, and are measured without a model.
    store.memrepo(&["model", "remove"])?;
    Ok(rows)
}

/// A question, and the slug that it must find. Each round gets another, so that no cache of answers can help.
fn question(store: &Store, round: usize) -> (String, &str) {
    let number = round % store.slugs.len();
    let text = format!("Why did the deploy of needle{number} hit a cache timeout?");
    (text, &store.slugs[number])
}

fn questions(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let process = |label, flags: &'static [&str]| {
        Probe::new(label, move |round| {
            let (text, slug) = question(store, round);
            let found = store.memrepo(&[&["recall", &text], flags].concat())?;
            // A notice would mean that the model was left out.
            found.check(found.stderr.is_empty(), "no notice")?;
            found.printed(slug)
        })
    };
    let with_model = process("`recall` of a question, with the model", &[]);
    let lexical = process("`recall --lexical` of the same question", &["--lexical"]);
    let mut rows = vec![
        compare(runs, with_model, git_status(store), Some(12.0))?,
        compare(runs, lexical, git_status(store), None)?,
    ];

    let mut server = Server::start(store)?;
    let served = Probe::new("MCP `search` for a question, with the model", |round| {
        let (text, slug) = question(store, round);
        let search = json!({"name": "search", "arguments": {"query": text}});
        server.request("tools/call", &search, slug)
    });
    rows.push(compare(runs, served, git_status(store), Some(4.0))?);
    Ok(rows)
}
