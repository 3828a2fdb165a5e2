//! One unchanging state of the stores, which operations read from.

use std::cell::OnceCell;
use std::rc::Rc;

use super::erasure;
use super::open::Session;
use super::others;
use crate::code::{Checker, CodeRepo, Effort};
use crate::error::Result;
use crate::format::{Instant, digest};
use crate::index::{Entry, Index, Part};
use crate::store::UserFile;
use crate::store::commit::lock;
use crate::store::{BadFile, Config, Git, Oid, Role, Store, editors, project};

/// One state of all stores together, or of a single one.
pub struct View<'a> {
    pub session: &'a Session,
    pub index: &'a Index<'a>,
    /// The first store, which a change would be made in.
    pub store: &'a Store,
    pub config: Config,
    pub now: Instant,
    /// The nodes of the domains that have one.
    pub domains: OnceCell<Vec<Entry>>,
    /// The paths of the first store's attachments.
    pub attachments: OnceCell<Result<Vec<String>>>,
    /// The index of all stores, which tells where an edge out of a single one leads.
    pub all: &'a Index<'a>,
    /// A view of each store. Empty in such a view itself.
    singles: &'a [View<'a>],
    repo: OnceCell<Option<Rc<CodeRepo>>>,
    checker: OnceCell<Option<Checker>>,
}

impl<'a> View<'a> {
    /// A view of each store by itself, in the order of the index.
    pub fn each(&self) -> &[View<'a>] {
        if self.singles.is_empty() {
            std::slice::from_ref(self)
        } else {
            self.singles
        }
    }

    /// The view of a store by itself. That of the first, if there is none of this name.
    pub fn of(&self, store: &str) -> &View<'a> {
        let each = self.each();
        each.iter()
            .find(|view| &*view.session.name == store)
            .unwrap_or(&each[0])
    }

    pub fn first(&self) -> &View<'a> {
        &self.each()[0]
    }

    pub fn notice(&self, text: String) {
        self.session.notice(text);
    }

    /// The code repository that the user or the agent works in. The store itself is none.
    pub fn repo(&self) -> Option<&CodeRepo> {
        let find = || CodeRepo::around(self.session.settings.folder.as_ref()?);
        let found = self.repo.get_or_init(|| {
            find()
                .filter(|repo| !repo.is_rooted_at(&self.store.root))
                .map(Rc::new)
        });
        found.as_deref()
    }

    /// What checks citations against that repository. The first call sets its effort.
    pub fn checker(&self, effort: Effort) -> Option<&Checker> {
        let make = || {
            let name = format!(
                "{:.16}.db",
                digest(self.repo()?.root().as_os_str().as_encoded_bytes())
            );
            let cache = self
                .session
                .exists()
                .then(|| {
                    self.store
                        .user_state(UserFile::CodeFacts)
                        .child(name)
                        .prepare()
                        .ok()
                })
                .flatten();
            Some(Checker::new(
                self.repo.get()?.clone()?,
                cache.as_deref(),
                effort,
            ))
        };
        self.checker.get_or_init(make).as_ref()
    }

    /// Files that are broken, hold a value that cannot be read, or could not be looked at. In any
    /// store but the first, a path begins with the store's name.
    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let skipped = self.session.skipped.iter().map(|(path, why)| BadFile {
            path: path.clone(),
            line: None,
            message: format!("skipped, since {why}"),
        });
        let mut bad: Vec<_> = self
            .index
            .bad_files()?
            .into_iter()
            .filter(|file| !editors::is_template(&self.store.root, &file.path))
            .chain(skipped)
            .chain(self.config.problem.clone())
            .collect();
        for other in &self.each()[1..] {
            let named = |file: BadFile| BadFile {
                path: format!("{}:{}", other.session.name, file.path),
                ..file
            };
            bad.extend(other.bad_files()?.into_iter().map(named));
        }
        Ok(bad)
    }

    /// Makes sure that no bad file or store goes unnoticed, and that many do not drown the answer.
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
        unavailable_lines(self.session)
            .into_iter()
            .for_each(|line| self.notice(line));
        Ok(())
    }

    pub fn past(&self) -> Result<Option<(Git, Oid)>> {
        if !self.session.exists()
            || (self.store.role == Role::Project && !project::has_record(self.store))
        {
            return Ok(None);
        }
        let git = self.store.git()?;
        Ok(git.head()?.map(|head| (git, head)))
    }
}

/// A line for each store that is left out of the answers.
pub fn unavailable_lines(session: &Session) -> Vec<String> {
    let stores = session.unavailable.iter().filter(|_| !session.is_alone);
    stores
        .map(|(name, error)| format!("the store {name} is left out: {error}"))
        .collect()
}

impl Session {
    /// Reads the stores as they are now, hand edits included. It never waits for a writer.
    pub fn read<T>(&mut self, mut read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        erasure::finish_if_idle(self);
        others::refresh(self);
        self.read_index(|session| session.view(&mut read))
    }

    pub fn view<T>(&self, read: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let indexed = self.others.iter().filter(|other| other.index.is_some());
        let sessions: Vec<_> = [self].into_iter().chain(indexed).collect();
        let _snapshots = sessions
            .iter()
            .map(|session| session.index().snapshot())
            .collect::<Result<Vec<_>>>()?;
        let parts = sessions
            .iter()
            .enumerate()
            .map(|(number, session)| Part::new(number, session.name.clone(), session.index()));
        let all = Index::of(parts.collect());
        let indexes: Vec<_> = all
            .parts
            .iter()
            .map(|part| Index::of(vec![part.clone()]))
            .collect();
        let now = self.now();
        let singles = sessions.iter().zip(&indexes).map(|(session, index)| {
            Ok(View {
                session,
                index,
                store: &session.store,
                config: session.store.config()?,
                now,
                domains: OnceCell::new(),
                attachments: OnceCell::new(),
                all: &all,
                singles: &[],
                repo: OnceCell::new(),
                checker: OnceCell::new(),
            })
        });
        let singles = singles.collect::<Result<Vec<_>>>()?;
        if self.is_alone || singles.len() == 1 {
            return read(&singles[0]);
        }
        read(&View {
            index: &all,
            config: singles[0].config.clone(),
            domains: OnceCell::new(),
            attachments: OnceCell::new(),
            singles: &singles,
            repo: OnceCell::new(),
            checker: OnceCell::new(),
            ..singles[0]
        })
    }

    /// Reads while no command can change the store.
    pub fn read_locked<T>(&mut self, read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        let _lock = self.exists().then(|| lock::take(&self.store)).transpose()?;
        self.read(read)
    }
}
