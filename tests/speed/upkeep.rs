//! Looking after a store: its overviews, and what a long history costs.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Seek, Write};

use chrono::DateTime;
use fastrand::Rng;

use crate::measure::{Probe, compare};
use crate::process::{self, GIT};
use crate::report::Row;
use crate::scenarios::{few, git_status};
use crate::store::Store;
use crate::{Result, corpus};

/// The time of the first commit, 2026-01-01T00:00:00Z. That is after the last memory of any corpus up to
/// 100,000.
const FIRST_COMMIT: i64 = 1_767_225_600;
const SECONDS_APART: i64 = 60;
/// The memory whose history is read. Its edits are spread over the whole history.
const WATCHED: usize = 42;
const WATCHED_EDITS: usize = 10;

pub fn upkeep(store: &Store, runs: usize) -> Result<Vec<Row>> {
    // The corpus has nothing stale, and an empty audit could not be told from a wrong one.
    let store = store.copy("upkeep")?;
    let disputed = &store.slugs[WATCHED];
    store.memrepo(&["connect", &store.slugs[7], "contradicts", disputed])?;
    store.settle()?;
    let domain = disputed.split('.').next().unwrap_or_default();

    let orient = Probe::new("`orient DOMAIN`", |_| {
        let shown = store.memrepo(&["orient", domain])?;
        shown.printed(&format!("{domain}."))
    });
    let audit = Probe::new("`audit stale`", |_| {
        store.memrepo(&["audit", "stale"])?.printed(disputed)
    });
    Ok(vec![
        compare(runs, orient, git_status(&store), Some(3.0))?,
        compare(runs, audit, git_status(&store), Some(15.0))?,
    ])
}

pub fn history(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let (short, long) = (store.copy("short-history")?, store.copy("long-history")?);
    lengthen(&long)?;
    let slug = &store.slugs[WATCHED];
    let path = corpus::path_of(slug);

    let log = Probe::new("`log REF`, long history", |_| {
        let shown = long.memrepo(&["log", slug, "--json"])?;
        let commits = serde_json::from_str::<Vec<serde_json::Value>>(&shown.stdout)?;
        shown.check(
            commits.len() == WATCHED_EDITS + 1,
            "every commit of the memory",
        )
    });
    let git_log = Probe::new("`git log -- FILE`", |_| {
        long.git(&["log", "--oneline", "--", &path])?.printed(slug)
    });

    // The oldest version, which is the furthest to walk to.
    let date = DateTime::from_timestamp(FIRST_COMMIT + 1, 0)
        .ok_or("no such date")?
        .to_rfc3339();
    let show = Probe::new("`show REF --at DATE`, long history", |_| {
        let shown = long.memrepo(&["show", slug, "--at", &date])?;
        shown.printed("needle42")?;
        shown.check(!shown.stdout.contains("Edit number"), "the first version")
    });
    let git_show = Probe::new("`git rev-list --before` + `git show`", |_| {
        let found = long.git(&["rev-list", "-1", "--before", &date, "HEAD"])?;
        let shown = long.git(&["show", &format!("{}:{path}", found.stdout.trim())])?;
        Ok(found.elapsed + shown.printed("needle42")?)
    });

    let same = "the same, short history";
    Ok(vec![
        compare(few(runs), log, git_log, Some(0.5))?,
        compare(few(runs), show, git_show, None)?,
        compare(
            runs,
            recall("`recall needle42`, long history", &long),
            recall(same, &short),
            None,
        )?,
        compare(
            runs,
            learn("`learn`, long history", &long),
            learn(same, &short),
            None,
        )?,
    ])
}

fn recall<'a>(label: &'static str, store: &'a Store) -> Probe<'a> {
    Probe::new(label, |_| {
        store
            .memrepo(&["recall", "needle42"])?
            .printed(&store.slugs[42])
    })
}

fn learn<'a>(label: &'static str, store: &'a Store) -> Probe<'a> {
    Probe::new(label, |round| {
        let text = format!("Review the backup before the release, take {round}.");
        let learned = store.memrepo(&["learn", &text, "--domain", "area00"])?;
        store.expect_committed(&text)?;
        Ok(learned.elapsed)
    })
}

/// Replaces the history with one commit of the present files and `store.commits` edits.
pub fn lengthen(store: &Store) -> Result<()> {
    let mut script = tempfile::tempfile()?;
    write_commits(store, &script)?;
    script.rewind()?;
    let mut import = store.command(GIT.program);
    process::run_with_input(import.args(["fast-import", "--quiet"]), script.into())?;
    store.git(&["reset", "--quiet", "--hard", "imported"])?;
    store.git(&["branch", "--quiet", "-D", "imported"])?;
    store.git(&["gc", "--quiet"])?;
    let counted = store.git(&["rev-list", "--count", "HEAD"])?;
    counted.printed(&(store.commits + 1).to_string())?;
    store.settle()
}

/// Writes the input of `git fast-import`.
fn write_commits(store: &Store, script: &File) -> Result<()> {
    let mut out = BufWriter::new(script);
    let tree = store.git(&["rev-parse", "HEAD^{tree}"])?.stdout;
    write_header(&mut out, 0, "Add the memories")?;
    writeln!(out, "M 040000 {} \"\"", tree.trim())?;

    let mut rng = Rng::with_seed(1);
    let mut edited = HashMap::new();
    let stride = store.commits / WATCHED_EDITS;
    for number in 1..=store.commits {
        let slug = if number % stride == 0 && number / stride <= WATCHED_EDITS {
            &store.slugs[WATCHED]
        } else {
            &store.slugs[rng.usize(WATCHED + 1..store.slugs.len())]
        };
        // About half the commits are plain git's, which no trailer explains.
        let mut message = format!("revise: {slug}");
        if rng.bool() {
            message += &format!("\n\nMemrepo-Operation: revise\nMemrepo-Slug: {slug}");
        }
        let path = corpus::path_of(slug);
        let mut text = match edited.remove(slug) {
            Some(text) => text,
            None => fs::read_to_string(store.dir.join(&path))?,
        };
        text += &format!("Edit number {number}.\n");
        write_header(&mut out, number, &message)?;
        writeln!(out, "M 100644 inline {path}\ndata {}\n{text}", text.len())?;
        edited.insert(slug, text);
    }
    Ok(out.flush()?)
}

fn write_header(out: &mut impl Write, number: usize, message: &str) -> Result<()> {
    let time = FIRST_COMMIT + SECONDS_APART * number as i64;
    writeln!(out, "commit refs/heads/imported")?;
    writeln!(
        out,
        "committer Benchmark <benchmark@example.invalid> {time} +0000"
    )?;
    Ok(writeln!(out, "data {}\n{message}", message.len())?)
}
