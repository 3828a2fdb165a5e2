//! `check` of 1,000 citations in a code repository of 5,000 files, and the hooks there.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::agents::Case;
use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::git_status;
use crate::store::{MEMREPO, Store};
use crate::{Result, process};

const FILES: usize = 5_000;
const CITATIONS: usize = 1_000;
/// How many functions each source file has. This many make about 6 kB.
const FUNCTIONS: usize = 30;

fn path(file: usize) -> String {
    format!("src/part{}/module{file}.py", file % 50)
}

fn source(file: usize) -> String {
    let function = |n: usize| {
        format!(
            "def step_{file}_{n}(items, limit={n}):\n    \"\"\"Keeps the items that fit.\"\"\"\n    \
             kept = [item for item in items if item.size <= limit]\n    return sorted(kept, key=len)[:{file}]\n\n\n"
        )
    };
    (0..FUNCTIONS).map(function).collect()
}

pub fn check(large: &Store, runs: usize) -> Result<Vec<Row>> {
    let notes = (0..CITATIONS).map(|n| (format!("notes/n{n}.md"), format!("Lesson {n}\n")));
    let store = Store::of(notes)?;
    let code = store.dir.with_file_name("code");
    let write = |file: usize, text: String| {
        fs::create_dir_all(code.join(path(file)).parent().unwrap_or(&code))?;
        fs::write(code.join(path(file)), text)
    };
    (0..FILES).try_for_each(|file| write(file, source(file)))?;
    let git = |args: &str| {
        process::run(
            store
                .command("git")
                .current_dir(&code)
                .args(args.split(' ')),
        )
    };
    let commit = || {
        ["init -q", "add -A", "commit -qm Work", "gc -q"]
            .iter()
            .try_for_each(|args| git(args).map(drop))
    };
    commit()?;
    let at = |n: usize| format!("{}#step_{}_7", path(n * 5), n * 5);
    cite(
        &store,
        &code,
        (0..CITATIONS).map(|n| (format!("notes/n{n}.md"), at(n))),
    )?;
    let large = large.copy("citing")?;
    cite(
        &large,
        &code,
        large
            .slugs
            .iter()
            .take(CITATIONS)
            .enumerate()
            .map(|(n, slug)| (slug.clone(), at(n))),
    )?;

    let mut rows = Vec::new();
    for (labels, every) in [
        (
            [
                "`check`, cold, a tenth of the cited files edited",
                "The same, warm",
            ],
            10,
        ),
        (
            ["`check`, cold, all cited files edited", "The same, warm"],
            1,
        ),
    ] {
        // Another function of the file changes, so that `check` has to parse it and still succeeds.
        for file in (0..CITATIONS).step_by(every).map(|n| n * 5) {
            write(file, source(file).replace("limit=3)", "limit=None)"))?;
        }
        commit()?;
        store.settle()?;
        git("status")?;
        for (label, is_cold, target) in [(labels[0], true, 20.0), (labels[1], false, 3.0)] {
            let subject = Probe::new(label, |_| {
                if is_cold {
                    let _ = fs::remove_dir_all(store.dir.join(".git/memrepo/code"));
                }
                process::run(store.command(&MEMREPO).current_dir(&code).arg("check"))?
                    .printed("1000 current")
            });
            let status = Probe::new("`git status` of the code", |_| {
                git("status --porcelain")?.printed_nothing()
            });
            rows.push(compare(runs, subject, status, Some(target))?);
        }
    }

    write(0, source(0).replace("limit=7", "limit=8"))?;
    large.settle()?;
    let hook = Case {
        label: "`hook pre-tool-use`, a cited file that has changed",
        hook: "pre-tool-use",
        event: json!({"cwd": code, "tool_name": "Edit", "tool_input": {"file_path": code.join(path(0))}}),
        expected: &["has changed"],
    };
    rows.push(compare(
        runs,
        hook.probe(&large),
        git_status(&large),
        Some(1.5),
    )?);
    Ok(rows)
}

fn cite(store: &Store, code: &Path, places: impl Iterator<Item = (String, String)>) -> Result<()> {
    let items: Vec<_> = places
        .map(|(id, at)| json!({"id": id, "cites": [at]}))
        .collect();
    let batch = code.with_file_name("batch.json");
    fs::write(&batch, json!(items).to_string())?;
    process::run(
        store
            .command(&MEMREPO)
            .current_dir(code)
            .args(["revise", "--batch"])
            .arg(batch),
    )
    .map(drop)
}
