//! Reads a repository that is not a store: the one that holds the user's code.

use std::path::Path;

use git2::{Oid, Repository};

/// Finding the first commit gives up after this many, and takes the oldest that it has seen.
const MAX_WALKED: usize = 50_000;

pub struct ForeignRepo(Repository);

impl ForeignRepo {
    pub fn open(root: &Path) -> Option<Self> {
        Repository::open(root).ok().map(Self)
    }

    /// The addresses of its remotes, with that of `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let mut remotes = Vec::new();
        let _ = self.0.config().and_then(|config| {
            config
                .entries(Some(r"^remote\..*\.url$"))?
                .for_each(|entry| {
                    let url = String::from_utf8_lossy(entry.value_bytes()).into_owned();
                    remotes.push((entry.name_bytes() != b"remote.origin.url", url));
                })
        });
        remotes.sort();
        remotes.into_iter().map(|(_, url)| url).collect()
    }

    /// The git dir that all its work trees share.
    pub fn common_dir(&self) -> &Path {
        self.0.commondir()
    }

    /// The commit that its history starts with, which every fork and full clone has too.
    pub fn first_commit(&self) -> Option<String> {
        let head = self.0.head().ok()?.peel_to_commit().ok();
        let line = std::iter::successors(head, |commit| commit.parent(0).ok());
        Some(line.take(MAX_WALKED).last()?.id().to_string())
    }

    pub fn has_commit(&self, id: &str) -> bool {
        id.len() == 40 && Oid::from_str(id).is_ok_and(|id| self.0.find_commit(id).is_ok())
    }
}
