//! The changes that a branch has made since a revision, so that a check can be limited to them.

use std::collections::BTreeSet;

use super::file::{self, CodeFile};
use super::repo::CodeRepo;
use crate::error::{Result, bail};
use crate::format::citation::Citation;
use crate::store::git::ForeignRepo;

pub struct Since<'r> {
    repo: &'r CodeRepo,
    git: &'r ForeignRepo,
    /// The merge base of HEAD and the revision.
    base: String,
    changed: BTreeSet<String>,
}

impl<'r> Since<'r> {
    pub fn new(repo: &'r CodeRepo, revision: &str) -> Result<Self> {
        let found = repo
            .git()
            .and_then(|git| Some((git, git.merge_base_with(revision)?)));
        let Some((git, base)) = found else {
            bail!("{revision:?} is not a revision of this repository"; "fetch it first; a shallow clone, as in CI, may lack it");
        };
        Ok(Self {
            repo,
            git,
            changed: git.changed_since(&base)?.into_iter().collect(),
            base,
        })
    }

    /// Whether the cited code in the work tree differs from that in the base commit.
    pub fn changed(&self, citation: &Citation) -> bool {
        let (path, symbol) = (citation.path(), citation.symbol());
        let hashes = |file: Option<CodeFile>| {
            let outline = file.and_then(|file| file.outline(&[symbol]).ok());
            let found = outline.iter().flat_map(|outline| outline.matches(symbol));
            found
                .map(|definition| definition.hash.clone())
                .collect::<Vec<_>>()
        };
        let is_touched = self.changed.contains(path) || self.submodule_of(path).is_some();
        let old = || CodeFile::of(path, &self.old_file(path)?).ok();
        is_touched && hashes(old()) != hashes(CodeFile::read(self.repo.root(), path).ok())
    }

    /// The changed submodule that a file is in, and the file's path there.
    fn submodule_of<'p>(&self, path: &'p str) -> Option<(&'p str, &'p str)> {
        let mut splits = path
            .match_indices('/')
            .map(|(at, _)| (&path[..at], &path[at + 1..]));
        splits.find(|(folder, _)| self.changed.contains(*folder))
    }

    fn old_file(&self, path: &str) -> Option<Vec<u8>> {
        self.git.file_at(&self.base, path).or_else(|| {
            let (folder, inside) = self.submodule_of(path)?;
            let commit = self.git.submodule_commit(&self.base, folder)?;
            ForeignRepo::open(&self.repo.root().join(folder))?.file_at(&commit, inside)
        })
    }

    /// Whether a file that `matches` accepts has been removed or moved since the base commit.
    pub fn removed(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.changed
            .iter()
            .any(|path| matches(path) && !file::exists(self.repo.root(), path))
    }
}
