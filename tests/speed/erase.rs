//! `erase` on a long history, of something that the first commit added.

use std::fs;

use crate::Result;
use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::few;
use crate::store::Store;
use crate::upkeep::lengthen;

/// A word that is in one memory only, even as a prefix, since the corpus has no longer number that begins
/// with its digits.
fn needle(store: &Store) -> String {
    format!("needle{}", store.slugs.len() - 1)
}

pub fn erase(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let long = store.copy("erase")?;
    lengthen(&long)?;
    let (text, slug) = (needle(store), &store.slugs[store.slugs.len() - 1]);
    let cases: [(_, &[&str], _); 3] = [
        ("`erase --text`, long history", &["--text", &text], false),
        ("`erase REF`, long history", &[slug], false),
        (
            "`erase --text` with its forced push",
            &["--text", &text],
            true,
        ),
    ];
    let rows = cases.map(|(label, what, has_remote)| {
        let subject = Probe::new(label, |_| {
            let copy = long.copy("erased")?;
            let remote = copy.dir.with_file_name("erased.git");
            if has_remote {
                copy.git(&["clone", "--quiet", "--bare", ".", "../erased.git"])?;
                copy.memrepo(&["sync", "--remote", "../erased.git"])?;
            }
            let erased = copy.memrepo(&[&["erase", "--yes"], what].concat())?;
            copy.git(&["log", "--all", "--format=%h", "-S", &text])?
                .printed_nothing()?;
            fs::remove_dir_all(&copy.dir)?;
            has_remote.then(|| fs::remove_dir_all(remote)).transpose()?;
            erased.printed("commits rewritten")
        });
        let baseline = Probe::new("`git log --raw`", |_| {
            long.git(&["log", "--raw"])?.printed(slug)
        });
        compare(few(runs), subject, baseline, Some(10.0))
    });
    rows.into_iter().collect()
}
