//! What is measured, against what, and the targets.
//!
//! A scenario is a [`Probe`] passed to [`compare`] in one of the [`GROUPS`].
//! A group gets a settled store and must leave its tree clean.

use std::fs;
use std::time::Duration;

use crate::measure::{Probe, compare, memory, peak_mb};
use crate::process::{RG, TIME, Tool};
use crate::report::Row;
use crate::store::Store;
use crate::{Result, agents, corpus, upkeep};

pub struct Group {
    /// The group's name, as given to `--only`.
    pub name: &'static str,
    /// The programs that the group needs besides git.
    pub needs: &'static [Tool],
    pub run: fn(&Store, usize) -> Result<Vec<Row>>,
}

/// The groups of scenarios, in the order in which they run. Those that add memories come last.
pub const GROUPS: &[Group] = &[
    Group {
        name: "recall",
        needs: &[RG],
        run: recall,
    },
    Group {
        name: "sync",
        needs: &[],
        run: crate::sync::sync,
    },
    Group {
        name: "index",
        needs: &[RG],
        run: index,
    },
    Group {
        name: "memory",
        needs: &[TIME],
        run: peak_memory,
    },
    Group {
        name: "upkeep",
        needs: &[],
        run: upkeep::upkeep,
    },
    Group {
        name: "history",
        needs: &[],
        run: upkeep::history,
    },
    Group {
        name: "erase",
        needs: &[],
        run: crate::erase::erase,
    },
    Group {
        name: "hooks",
        needs: &[],
        run: agents::hooks,
    },
    Group {
        name: "sessions",
        needs: &[RG, TIME],
        run: crate::sessions::sessions,
    },
    Group {
        name: "stores",
        needs: &[],
        run: crate::stores::stores,
    },
    Group {
        name: "check",
        needs: &[],
        run: crate::check::check,
    },
    Group {
        name: "mcp",
        needs: &[],
        run: agents::mcp,
    },
    Group {
        name: "watched",
        needs: &[],
        run: crate::watched::watched,
    },
    Group {
        name: "init",
        needs: &[],
        run: crate::import::init_with_images,
    },
    Group {
        name: "meaning",
        needs: &[],
        run: crate::meaning::meaning,
    },
    Group {
        name: "editor",
        needs: &[],
        run: crate::editor::editor,
    },
    Group {
        name: "web",
        needs: &[],
        run: crate::web::web,
    },
    Group {
        name: "growth",
        needs: &[TIME],
        run: crate::growth::growth,
    },
    Group {
        name: "import",
        needs: &[TIME],
        run: crate::import::import,
    },
    Group {
        name: "learn",
        needs: &[],
        run: learn,
    },
];

/// How often to repeat what takes seconds on a large store.
pub fn few(runs: usize) -> usize {
    runs.min(3)
}

pub fn git_status(store: &Store) -> Probe<'_> {
    Probe::new("`git status --porcelain`", |_| {
        store.git_status()?.printed_nothing()
    })
}

fn ripgrep(store: &Store) -> Probe<'_> {
    Probe::new("`rg -lw needle42`", |_| {
        store
            .run(RG.program, &["-lw", "needle42", "."])?
            .printed(&store.slugs[42])
    })
}

fn recall(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let rare = || {
        Probe::new("`recall needle42`", |_| {
            store
                .memrepo(&["recall", "needle42"])?
                .printed(&store.slugs[42])
        })
    };
    let common = Probe::new("`recall` of three common words", |_| {
        let found = store.memrepo(&["recall", "deploy cache timeout"])?;
        let hits = store
            .slugs
            .iter()
            .filter(|slug| found.stdout.contains(*slug));
        found.check(hits.count() >= 10, "ten hits")
    });
    Ok(vec![
        compare(runs, rare(), git_status(store), Some(1.0))?,
        compare(runs, rare(), ripgrep(store), None)?,
        compare(runs, common, git_status(store), Some(1.5))?,
        recall_after_edit(store, runs)?,
    ])
}

fn recall_after_edit(store: &Store, runs: usize) -> Result<Row> {
    let slug = &store.slugs[7];
    let file = store.dir.join(corpus::path_of(slug));
    let original = fs::read_to_string(&file)?;
    let subject = Probe::new("`recall` right after a hand edit", |round| {
        // A new word each round, which a stale index cannot know.
        let word = format!("edited{round}");
        fs::write(&file, format!("{original}{word}\n"))?;
        store.memrepo(&["recall", &word])?.printed(slug)
    });
    let baseline = Probe::new("`git status --porcelain`", |_| {
        store.git_status()?.printed(slug)
    });
    let row = compare(runs, subject, baseline, None)?;
    fs::write(&file, original)?;
    Ok(row)
}

fn index(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let build = Probe::new("First index build", |_| {
        first_build(store, || {
            Ok(store.memrepo(&["index", "--rebuild"])?.elapsed)
        })
    });
    Ok(vec![compare(few(runs), build, ripgrep(store), Some(20.0))?])
}

/// Runs `build` with no index, as on a fresh clone, and checks that it made one.
fn first_build<T>(store: &Store, build: impl FnOnce() -> Result<T>) -> Result<T> {
    let state = store.dir.join(".git/memrepo");
    fs::remove_dir_all(&state).map_err(|error| format!("{}: {error}", state.display()))?;
    let measured = build()?;
    // Look before recalling, since recall would build a missing index itself.
    let mut bytes = 0;
    for entry in fs::read_dir(&state).into_iter().flatten() {
        bytes += entry?.metadata()?.len();
    }
    if bytes < store.slugs.iter().map(|slug| slug.len() as u64).sum() {
        return Err(format!("the build left no full index in {}", state.display()).into());
    }
    store
        .memrepo(&["recall", "needle42"])?
        .printed(&store.slugs[42])?;
    Ok(measured)
}

fn peak_memory(store: &Store, runs: usize) -> Result<Vec<Row>> {
    Ok(vec![
        memory(few(runs), "Peak memory, first index build", 300.0, || {
            first_build(store, || Ok(peak_mb(store, &["index", "--rebuild"])?.1))
        })?,
        memory(few(runs), "Peak memory, warm `recall`", 50.0, || {
            let (found, mb) = peak_mb(store, &["recall", "needle42"])?;
            found.printed(&store.slugs[42])?;
            Ok(mb)
        })?,
    ])
}

fn learn(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let plain = store.copy("plain-git")?;
    let [subject, baseline] = learning(store, &plain);
    Ok(vec![
        compare(runs, subject, baseline, Some(1.25))?,
        revise(store, &plain, runs)?,
    ])
}

/// Two probes: `learn` in one store, and committing the same note with plain git in another.
pub fn learning<'a>(store: &'a Store, plain: &'a Store) -> [Probe<'a>; 2] {
    let note = |round| format!("Retry the deploy once the cache is warm, take {round}.");
    let subject = Probe::new("`learn`", move |round| {
        let text = note(round);
        let learned = store.memrepo(&["learn", &text, "--domain", "area00"])?;
        store.expect_committed(&text)?;
        Ok(learned.elapsed)
    });
    let baseline = Probe::new("`git add` + `git commit`", move |round| {
        commit_with_git(
            plain,
            &format!("area00/area00.take-{round}.md"),
            "",
            &note(round),
        )
    });
    [subject, baseline]
}

fn revise(store: &Store, plain: &Store, runs: usize) -> Result<Row> {
    let reason = |round| format!("The cache was cold, take {round}.");
    let subject = Probe::new("`revise`", |round| {
        let (text, slug) = (reason(round), &store.slugs[round % store.slugs.len()]);
        let revised = store.memrepo(&["revise", slug, "--why", &text])?;
        store.expect_committed(&text)?;
        Ok(revised.elapsed)
    });
    let baseline = Probe::new("`git add` + `git commit`", |round| {
        let path = corpus::path_of(&store.slugs[round % store.slugs.len()]);
        let old = fs::read_to_string(plain.dir.join(&path))?;
        commit_with_git(plain, &path, &old, &reason(round))
    });
    compare(runs, subject, baseline, Some(1.25))
}

/// Writes `old` and a new line to a file, and times git's commit of it.
fn commit_with_git(plain: &Store, path: &str, old: &str, line: &str) -> Result<Duration> {
    fs::write(plain.dir.join(path), format!("{old}{line}\n"))?;
    let added = plain.git(&["add", path])?;
    let committed = plain.git(&["commit", "--quiet", "-m", line])?;
    plain.expect_committed(line)?;
    Ok(added.elapsed + committed.elapsed)
}
