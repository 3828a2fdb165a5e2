//! One unchanging state of the store, which operations read from.

use std::cell::OnceCell;

use super::open::{SHORT_TIMEOUT, Session};
use crate::code::CodeRepo;
use crate::error::{ErrorKind, Result};
use crate::format::Instant;
use crate::index::refresh;
use crate::index::{Entry, Index};
use crate::store::commit::lock;
use crate::store::{BadFile, Config, Git, Oid, Store};

/// One state of the store.
pub struct View<'a> {
    pub session: &'a Session,
    pub index: &'a Index,
    pub store: &'a Store,
    pub config: Config,
    pub now: Instant,
    /// The nodes of the domains that have one.
    pub domains: OnceCell<Vec<Entry>>,
    repo: OnceCell<Option<CodeRepo>>,
}

impl View<'_> {
    pub fn notice(&self, text: String) {
        self.session.notice(text);
    }

    /// The code repository that the user or the agent works in. The store itself is none.
    pub fn repo(&self) -> Option<&CodeRepo> {
        let find = || CodeRepo::around(self.session.settings.folder.as_ref()?);
        let found = self
            .repo
            .get_or_init(|| find().filter(|repo| !repo.is_rooted_at(&self.store.root)));
        found.as_ref()
    }

    /// Files that are broken, hold a value that cannot be read, or could not be looked at.
    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let skipped = self.session.skipped.iter().map(|(path, why)| BadFile {
            path: path.clone(),
            line: None,
            message: format!("skipped, since {why}"),
        });
        Ok(self
            .index
            .bad_files()?
            .into_iter()
            .chain(skipped)
            .chain(self.config.problem.clone())
            .collect())
    }

    /// Makes sure that no bad file goes unnoticed, and that many do not drown the answer.
    pub fn mention_bad_files(&self) -> Result<()> {
        const NAMED: usize = 3;
        let bad = self.bad_files()?;
        bad.iter()
            .take(NAMED)
            .for_each(|file| self.notice(file.to_string()));
        if bad.len() > NAMED {
            self.notice(format!(
                "`memrepo status` names all {} files that need attention",
                bad.len()
            ));
        }
        Ok(())
    }
}

impl Session {
    /// Reads the store as it is now, hand edits included. It never waits for a writer.
    pub fn read<T>(&mut self, mut read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        lock::recover_if_idle(&self.store);
        match self.with_fresh_index(|session| session.view(&mut read)) {
            Err(busy) if busy.kind == ErrorKind::IndexBusy => {
                let index = Index::open(&self.store, SHORT_TIMEOUT)?;
                self.index = Some(Some(index).filter(refresh::is_filled).ok_or(busy)?);
                self.view(read)
            }
            done => done,
        }
    }
}

impl Session {
    pub fn view<T>(&self, read: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let (index, store) = (self.index(), &self.store);
        let view = View {
            session: self,
            index,
            store,
            config: store.config()?,
            now: self.now(),
            domains: OnceCell::new(),
            repo: OnceCell::new(),
        };
        index.snapshot(|| read(&view))
    }
}

impl View<'_> {
    pub fn past(&self) -> Result<Option<(Git, Oid)>> {
        if !self.session.exists() {
            return Ok(None);
        }
        let git = self.store.git()?;
        Ok(git.head()?.map(|head| (git, head)))
    }
}

impl Session {
    /// Reads while no command can change the store.
    pub fn read_locked<T>(&mut self, read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        let _lock = self.exists().then(|| lock::take(&self.store)).transpose()?;
        self.read(read)
    }
}
