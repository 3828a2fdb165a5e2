//! Inputs of awkward shapes, each at one size and at ten times that.

use std::time::Duration;

use serde_json::{Map, json};

use crate::Result;
use crate::measure::{Probe, compare, memory, peak_mb};
use crate::report::Row;
use crate::scenarios::few;
use crate::store::Store;

const TARGET: f64 = 15.0;
const LINKS: usize = 330_000;
const LINKS_LIMIT_MB: f64 = 300.0;
const NOTE: &str = "d/x.md";

/// Makes a store for a size, and times one command in it.
type Case = fn(usize) -> Result<Duration>;

/// The cases, each with its label and the larger of its two sizes.
const CASES: &[(&str, usize, Case)] = &[
    ("`revise`, 10,000 keys", 10_000, |n| {
        let store = note(&keys(n, "v"))?;
        store
            .memrepo(&["revise", "d.x", "--why", "New"])?
            .printed("d.x")
    }),
    ("`show`, 10,000 keys", 10_000, |n| {
        note(&keys(n, "v"))?
            .memrepo(&["show", "d.x"])?
            .printed(&format!("k{n} "))
    }),
    ("`log`, 10,000 keys", 10_000, |n| {
        note(&keys(n, "v"))?
            .memrepo(&["log", "--json"])?
            .printed(&format!("k{n}"))
    }),
    ("`import jsonl`, 10,000 keys", 10_000, import),
    ("`undo`, 3,000 clashing keys", 3_000, |n| {
        undo(["a", "b", "c"].map(|value| keys(n, value)), "other: a")
    }),
    ("`undo`, a list of 10,000", 10_000, |n| {
        let list = |name| {
            format!(
                "---\ntags:\n{}---\n",
                lines(n, |at| format!("  - {name}{at}"))
            )
        };
        undo(["a", "b", "c"].map(list), &format!("a{n}"))
    }),
    (
        "`undo`, 50,000 like lines, every other changed",
        50_000,
        |n| {
            undo_body(
                lines(n, |_| "same".into()),
                lines(n, |at| ["same", "new"][at % 2].into()),
            )
        },
    ),
    (
        "`undo`, 50,000 lines of 4 sorts, all changed",
        50_000,
        |n| {
            let [old, new] = [1, 2].map(|seed| {
                let mut rng = fastrand::Rng::with_seed(seed);
                lines(n, |_| format!("line {}", rng.u8(..4)))
            });
            undo_body(old, new)
        },
    ),
    (
        "`doctor`, 4,000 corrections that name no decision",
        4_000,
        |n| doctor(n, "Something else"),
    ),
    (
        "`doctor`, 4,000 corrections that each name one",
        4_000,
        |n| doctor(n, DECISION),
    ),
    ("`show`, 330,000 links", LINKS, |n| {
        linking(n)?.memrepo(&["show", "d.x"])?.printed("links_to")
    }),
    ("`sync`, 1,200 clashing slugs", 1_200, namesakes),
    (
        "`log --limit 1`, 4,000 edited and 4,000 added",
        4_000,
        edited_and_added,
    ),
];

pub fn growth(_: &Store, runs: usize) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for &(what, size, case) in CASES {
        let large = Probe::new(what, |_| case(size));
        let small = Probe::new("a tenth of that", |_| case(size / 10));
        rows.push(compare(few(runs), large, small, Some(TARGET))?);
    }
    let store = linking(LINKS)?;
    for (what, args) in [
        ("Peak memory, `show`, 330,000 links", &["show", "d.x"][..]),
        (
            "Peak memory, the same with `--json`",
            &["show", "d.x", "--json"],
        ),
    ] {
        rows.push(memory(1, what, LINKS_LIMIT_MB, || {
            let (shown, mb) = peak_mb(&store, args)?;
            shown.printed("links_to").map(|_| mb)
        })?);
    }
    Ok(rows)
}

fn lines(count: usize, line: impl FnMut(usize) -> String) -> String {
    (1..=count).map(line).map(|line| line + "\n").collect()
}

fn keys(count: usize, value: &str) -> String {
    format!(
        "---\n{}---\nText\n",
        lines(count, |at| format!("k{at}: {value}"))
    )
}

fn note(text: &str) -> Result<Store> {
    Store::of([(NOTE.into(), text.into())])
}

fn linking(count: usize) -> Result<Store> {
    note(&lines(count, |at| format!("[[n{at}]]")))
}

fn commit(store: &Store, files: impl IntoIterator<Item = (String, String)>) -> Result<()> {
    store.write(files)?;
    store.git(&["add", "--all"])?;
    store.git(&["commit", "--quiet", "-m", "Edit"])?;
    store.memrepo(&["index"]).map(drop)
}

fn import(count: usize) -> Result<Duration> {
    let object: Map<_, _> = (0..count)
        .map(|at| (format!("k{at}"), json!("v")))
        .chain([("body".into(), json!("More text"))])
        .collect();
    let store = note("Text\n")?;
    store.write([("../in.jsonl".into(), json!(object).to_string())])?;
    let imported = store.memrepo(&["import", "jsonl", "../in.jsonl"])?;
    store.expect_committed("k0: v")?;
    Ok(imported.elapsed)
}

/// Undoes the second of three versions, which has to merge and to bring back `restored`.
fn undo([first, second, third]: [String; 3], restored: &str) -> Result<Duration> {
    let store = note(&first)?;
    commit(&store, [(NOTE.into(), second)])?;
    let second = store.git(&["rev-parse", "HEAD"])?.stdout;
    commit(&store, [(NOTE.into(), third)])?;
    let undone = store.memrepo(&["undo", second.trim()])?;
    store.expect_committed(restored)?;
    Ok(undone.elapsed)
}

fn undo_body(old: String, new: String) -> Result<Duration> {
    let later = format!("Later\n{new}");
    undo([old + "Earlier\n", new, later], "+Earlier")
}

const DECISION: &str = "We keep the cache number";

fn doctor(count: usize, named: &str) -> Result<Duration> {
    let store = Store::of((0..count).flat_map(|at| {
        let decision = format!("---\nkind: decision\ntitle: {DECISION} {at}\n---\n");
        let correction = format!("---\nkind: correction\n---\n{named} {at} was a mistake.\n");
        [
            (format!("d/d{at}.md"), decision),
            (format!("d/c{at}.md"), correction),
        ]
    }))?;
    // `doctor` exits with 1 when it finds something.
    let code = r#""$0" doctor; [ $? -le 1 ]"#;
    let report = store.run("sh", &["-c", code, &crate::store::MEMREPO])?;
    let found = report.stdout.matches("the correction names").count();
    report.check(
        found == if named == DECISION { count } else { 0 },
        "each unlinked correction",
    )
}

fn notes(folder: &str, count: usize, text: &str) -> impl Iterator<Item = (String, String)> {
    (0..count).map(move |at| {
        let file = format!("---\nslug: {folder}.n{at}\n---\n{text} {at}\n");
        (format!("{folder}/n{at}.md"), file)
    })
}

fn namesakes(count: usize) -> Result<Duration> {
    let theirs = Store::of(notes("d", count, "Their note"))?;
    let ours = Store::of(notes("d", count, "Our note"))?;
    theirs.git(&["init", "--quiet", "--bare", "../remote.git"])?;
    let remote = theirs
        .dir
        .with_file_name("remote.git")
        .display()
        .to_string();
    theirs.memrepo(&["sync", "--remote", &remote])?;
    let synced = ours.memrepo(&["sync", "--remote", &remote])?;
    let files = ours.git(&["ls-files", "d"])?.stdout.lines().count();
    synced.check(files == 2 * count, "both sides' memories")
}

fn edited_and_added(count: usize) -> Result<Duration> {
    let store = Store::of(notes("d", count, "Old"))?;
    commit(
        &store,
        notes("d", count, "Edited").chain(notes("e", count, "Added")),
    )?;
    store.memrepo(&["log", "--limit", "1"])?.printed("Edit")
}
