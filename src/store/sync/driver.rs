//! The merge driver that git calls for one file. It refuses a file that it cannot merge as `sync` would.

use super::merge::{contents, outranks};
use crate::error::{Result, bail};
use crate::format::slug;
use crate::format::{Key, Kind, Memory, wording};
use crate::store::git::{FILE, Version};

pub fn merge(path: &str, versions: [Vec<u8>; 3]) -> Result<Vec<u8>> {
    let [base, ours, theirs] = versions.map(|bytes| Version::new(path, FILE, bytes));
    let base = Some(base).filter(|base| !base.bytes.is_empty());
    if let (Some(a), Some(b)) = (ours.memory(), theirs.memory())
        && !is_one_memory(base.as_ref().and_then(Version::memory), a, b)
    {
        bail!("{path}: git has paired two different memories";
            "run `memrepo sync`, which keeps both");
    }
    let (shown, other) = if outranks(&ours, &theirs) {
        (&ours, &theirs)
    } else {
        (&theirs, &ours)
    };
    match contents(base.as_ref(), shown, other) {
        Some(merged) => Ok(merged),
        None => {
            bail!("{path}: the two versions cannot be merged into one file";
                "run `memrepo sync`, which keeps both")
        }
    }
}

/// Whether the versions that git has paired are of one memory. Git pairs files by path and by similarity, and
/// neither proves that.
fn is_one_memory(base: Option<&Memory>, ours: &Memory, theirs: &Memory) -> bool {
    let mut slugs: Vec<_> = [base, Some(ours), Some(theirs)]
        .into_iter()
        .flatten()
        .filter_map(|memory| slug::stated(&memory.fields))
        .collect();
    slugs.dedup();
    slugs.len() <= 1
        && match base {
            None => ours.kind() == Kind::Domain || wording::says_the_same(ours, theirs),
            Some(base) => [ours, theirs].iter().all(|side| {
                let created = base.moment(Key::Created).zip(side.moment(Key::Created));
                let is_recreated = created.is_some_and(|(a, b)| a != b);
                !is_recreated
                    || base.problem.is_some()
                    || wording::parts(side) == wording::parts(base)
            }),
        }
}
