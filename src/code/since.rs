//! What a branch has changed, for checking only that.

use std::collections::BTreeSet;

use super::file::{self, CodeFile};
use super::repo::CodeRepo;
use crate::error::{Result, bail};
use crate::format::citation::Citation;
use crate::store::git::ForeignRepo;

pub struct Since<'r> {
    repo: &'r CodeRepo,
    git: &'r ForeignRepo,
    /// The commit at which the work tree parted from the revision.
    base: String,
    changed: BTreeSet<String>,
}

impl<'r> Since<'r> {
    pub fn new(repo: &'r CodeRepo, revision: &str) -> Result<Self> {
        let found = repo
            .git()
            .and_then(|git| Some((git, git.parting_from(revision)?)));
        let Some((git, base)) = found else {
            bail!("{revision:?} is no revision of this repository"; "fetch it first; a shallow clone, as in CI, may lack it");
        };
        Ok(Self {
            repo,
            git,
            changed: git.changed_since(&base)?.into_iter().collect(),
            base,
        })
    }

    /// Whether the cited code differs from what it was then.
    pub fn changed(&self, citation: &Citation) -> bool {
        let (path, symbol) = (citation.path(), citation.symbol());
        let hashes = |file: Option<CodeFile>| {
            let outline = file.and_then(|file| file.outline(&[symbol]).ok());
            let found = outline.iter().flat_map(|outline| outline.matches(symbol));
            found
                .map(|definition| definition.hash.clone())
                .collect::<Vec<_>>()
        };
        let old = || CodeFile::of(path, &self.git.file_at(&self.base, path)?).ok();
        self.changed.contains(path)
            && hashes(old()) != hashes(CodeFile::read(self.repo.root(), path).ok())
    }

    /// Whether a file that `matches` takes has been removed or moved since.
    pub fn removed(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.changed
            .iter()
            .any(|path| matches(path) && !file::exists(self.repo.root(), path))
    }
}
