//! The one gate before every push. No operation has to remember privacy by itself, since a push
//! takes a [`Cleared`], and only [`Gate::clear`] makes one.
//!
//! `unsent` first takes out of the history what would be stopped here, so that one file never blocks
//! a sync. The forced push of `erase` needs no gate: it sends only what the remote had.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use crate::error::{Result, bail};
use crate::format::slug;
use crate::store::commit::exposed_text;
use crate::store::git::raw::Objects;
use crate::store::git::{Blob, Commit, Git, Oid, Version, history};
use crate::store::layout::Store;
use crate::store::private::PrivateSlugs;

/// A commit that may be pushed.
#[derive(Clone, Copy)]
pub struct Cleared(Oid);

impl Cleared {
    pub fn commit(self) -> Oid {
        self.0
    }
}

pub struct Gate<'a> {
    git: &'a Git,
    /// The commits that the remote has or has had, with their history.
    published: Vec<Oid>,
    /// The finder of private slugs. None for the user's own store, whose remote is theirs alone.
    private: Option<PrivateSlugs>,
    /// The slugs in the files of `published`, which are read only once a private one is met.
    published_slugs: OnceCell<HashSet<String>>,
    /// The private slug, if any, that each checked file would publish, by the file's path and blob.
    checked: RefCell<HashMap<(String, Oid), Option<String>>>,
}

impl<'a> Gate<'a> {
    pub fn new(store: &Store, git: &'a Git, published: Vec<Oid>) -> Self {
        Self {
            git,
            published,
            private: (!store.is_own()).then(|| PrivateSlugs::new(store.privacy_check.clone())),
            published_slugs: OnceCell::new(),
            checked: RefCell::default(),
        }
    }

    /// Clears `tip` for a push. Fails if any content, file name or message that the push would send names a
    /// private memory.
    pub fn clear(&self, tip: Oid) -> Result<Cleared> {
        if self.private.is_none() {
            return Ok(Cleared(tip));
        }
        for commit in self.unsent(tip)? {
            let mut found = self.private_slug_in(&commit.message)?;
            for delta in history::own_changes(self.git, &commit)? {
                if let Some(blob) = delta.new {
                    found = found.or(self.private_slug_in_file(&delta.path, blob)?);
                }
            }
            if let Some(slug) = found {
                bail!("nothing was sent, since commit {:.8} names your private memory {slug}", commit.id.to_string();
                    "share that memory, or take its name out of the commit with git");
            }
        }
        Ok(Cleared(tip))
    }

    /// The commits that lead to `tip` and that the remote lacks, parents first.
    pub fn unsent(&self, tip: Oid) -> Result<Vec<Commit>> {
        let ids = Objects::of(self.git)?.oldest_first(&[tip], &self.published)?;
        ids.into_iter().map(|id| self.git.commit(id)).collect()
    }

    /// The first slug of a private memory that a text would publish.
    pub fn private_slug_in(&self, text: &str) -> Result<Option<String>> {
        let Some(private) = &self.private else {
            return Ok(None);
        };
        for slug in private.in_text(text)? {
            if !self.is_published(&slug)? {
                return Ok(Some(slug));
            }
        }
        Ok(None)
    }

    /// The first slug of a private memory that a file's name or content would publish.
    pub fn private_slug_in_file(&self, path: &str, blob: Blob) -> Result<Option<String>> {
        let key = (path.to_owned(), blob.id);
        if let Some(found) = self.checked.borrow().get(&key) {
            return Ok(found.clone());
        }
        let file = Version::read(self.git, path, blob)?;
        let found = self.private_slug_in(&exposed_text(path, &file.bytes))?;
        self.checked.borrow_mut().insert(key, found.clone());
        Ok(found)
    }

    /// Whether the remote's files name this slug, or did when the unsent commits were made. A memory that was
    /// published and then taken back is private again, but its slug is no secret.
    fn is_published(&self, slug: &str) -> Result<bool> {
        if self.published_slugs.get().is_none() {
            let mut slugs = HashSet::new();
            for file in self.published_files()? {
                let text = exposed_text(&file.path, &file.bytes);
                slugs.extend(
                    slug::found_in(&text)
                        .map(str::to_ascii_lowercase)
                        .chain(file.slug()),
                );
            }
            let _ = self.published_slugs.set(slugs);
        }
        Ok(self
            .published_slugs
            .get()
            .is_some_and(|slugs| slugs.contains(slug)))
    }

    /// The files that the remote has, and those that it had when the unsent commits were made.
    fn published_files(&self) -> Result<Vec<Version>> {
        let unsent = self.git.head()?.map(|head| self.unsent(head)).transpose()?;
        let commits = self
            .published
            .iter()
            .copied()
            .chain(sent_parents(&unsent.unwrap_or_default()));
        let (mut files, mut previous) = (Vec::new(), None);
        for commit in commits {
            for delta in self.git.diff(previous.replace(commit), Some(commit))? {
                let file = delta
                    .new
                    .map(|blob| Version::read(self.git, &delta.path, blob));
                files.extend(file.transpose()?);
            }
        }
        Ok(files)
    }
}

/// The remote's commits that unsent ones build on.
pub fn sent_parents(unsent: &[Commit]) -> HashSet<Oid> {
    let ids: HashSet<_> = unsent.iter().map(|commit| commit.id).collect();
    let parents = unsent.iter().flat_map(|commit| commit.parents.clone());
    parents.filter(|id| !ids.contains(id)).collect()
}
