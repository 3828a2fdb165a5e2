//! Moving in: an import must grow in step with its size, and stream its input.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};

use tempfile::{NamedTempFile, TempDir};

use crate::Result;
use crate::measure::{Probe, compare, memory, peak_mb};
use crate::process;
use crate::report::Row;
use crate::scenarios::few;
use crate::store::{MEMREPO, Store};

pub fn import(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let export = NamedTempFile::new()?;
    let mut command = store.command(&MEMREPO);
    process::run(command.arg("export").stdout(export.reopen()?))?;
    let all = Lines::sample(export.reopen()?, 1)?;
    let tenth = Lines::sample(export.reopen()?, 10)?;
    if all.count < store.slugs.len() {
        return Err(format!("`export` printed only {} lines", all.count).into());
    }

    let subject = all.probe("`import jsonl` into an empty store", store);
    let baseline = tenth.probe("the same, a tenth of the lines", store);
    Ok(vec![
        compare(few(runs), subject, baseline, Some(12.0))?,
        memory(1, "Peak memory, `import jsonl`", 500.0, || {
            all.import(store, |args| Ok(peak_mb(store, args)?.1))
        })?,
    ])
}

/// A file for `import jsonl`.
struct Lines {
    file: NamedTempFile,
    count: usize,
}

impl Lines {
    /// Takes lines at even steps: an export is sorted by path, so its start has few domains.
    fn sample(export: File, step: usize) -> Result<Self> {
        let file = NamedTempFile::new()?;
        let (mut out, mut count) = (BufWriter::new(file.reopen()?), 0);
        for line in BufReader::new(export).lines().step_by(step) {
            writeln!(out, "{}", line?)?;
            count += 1;
        }
        out.flush()?;
        Ok(Self { file, count })
    }

    fn probe<'a>(&'a self, label: &'static str, store: &'a Store) -> Probe<'a> {
        Probe::new(label, move |_| {
            self.import(store, |args| Ok(store.memrepo(args)?.elapsed))
        })
    }

    /// Has `run` import the lines into a new store, and checks that all were committed.
    fn import<T>(&self, store: &Store, run: impl FnOnce(&[&str]) -> Result<T>) -> Result<T> {
        let scratch = TempDir::with_prefix("memrepo-bench-")?;
        let dir = scratch.path().to_string_lossy();
        store.memrepo(&["init", &dir])?;
        // Otherwise a timed fsync could wait for the removal of the last round's store.
        if cfg!(unix) {
            store.run("sync", &[])?;
        }
        let source = self.file.path().to_string_lossy();
        let measured = run(&["--store", &dir, "import", "jsonl", &source])?;

        let added = store.git(&["-C", &dir, "diff", "--name-only", "HEAD~", "HEAD"])?;
        let memories = added.stdout.lines().filter(|path| path.ends_with(".md"));
        added.check(memories.count() == self.count, "every line in one commit")?;
        Ok(measured)
    }
}

/// `init` on a vault of 1,000 notes and 200 images of 300 kB.
pub fn init_with_images(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let vault = |name: String| {
        let (folder, mut rng) = (store.dir.with_file_name(name), fastrand::Rng::with_seed(1));
        crate::corpus::write(&folder, 1_000, 5)?;
        for number in 0..200 {
            let mut image = vec![0; 300_000];
            rng.fill(&mut image[8..]);
            std::fs::write(folder.join(format!("{number}.png")), image)?;
        }
        Result::Ok(folder)
    };
    let run = |program: &str, folder: &std::path::Path, args: &[&str]| {
        crate::process::run(store.command(program).current_dir(folder).args(args))
    };
    let is_committed =
        |folder: &std::path::Path| run("git", folder, &["ls-tree", "HEAD"])?.printed("199.png");
    let subject = Probe::new("`init`, 1,000 notes and 60 MB of images", |round| {
        let folder = vault(format!("adopted{round}"))?;
        let done = run(&crate::store::MEMREPO, &folder, &["init", "."])?;
        is_committed(&folder).map(|_| done.elapsed)
    });
    let baseline = Probe::new("`git init`, `add` and `commit`", |round| {
        let folder = vault(format!("added{round}"))?;
        let steps = [&["init"][..], &["add", "--all"], &["commit", "-m", "Notes"]]
            .map(|args| run("git", &folder, args).map(|done| done.elapsed));
        is_committed(&folder).and(steps.into_iter().sum())
    });
    Ok(vec![compare(few(runs), subject, baseline, None)?])
}
