//! One unchanging state of the stores, which operations read from.

use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use super::open::OpenStore;
use super::settings::Settings;
use crate::code::{Checker, CodeRepo, Effort};
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::format::{Instant, Key, Kind, Memory, digest, path};
use crate::index::{Entry, Index, Part, files};
use crate::search::Embeddings;
use crate::store::{
    Allow, BadFile, Candidate, Config, Git, HandEdit, Oid, PROJECT, Role, State, Store, UserFile,
    editors, project,
};

/// The name of a store that cannot be read, and the reason.
pub type Unavailable = (String, Error);

/// Holds a read transaction on each store's index, and what its views have worked out so far.
pub(super) struct Snapshot<'a> {
    /// The stores in the snapshot, starting with the one that a change would be made in.
    members: Vec<Member<'a>>,
    all: Index<'a>,
    unavailable: &'a [Unavailable],
    is_alone: bool,
    now: Instant,
    domains: OnceCell<Vec<Entry>>,
    repo: OnceCell<Option<Rc<CodeRepo>>>,
    checker: OnceCell<Option<Checker>>,
}

struct Member<'a> {
    open: &'a OpenStore,
    index: Index<'a>,
    config: Config,
    domains: OnceCell<Vec<Entry>>,
    attachments: OnceCell<Result<Vec<String>>>,
    _transaction: rusqlite::Transaction<'a>,
}

impl<'a> Snapshot<'a> {
    /// Takes a snapshot of the stores, with `stores[first]` as its first. Any other store whose index is
    /// not open is left out.
    pub fn of(
        stores: &'a [OpenStore],
        first: usize,
        unavailable: &'a [Unavailable],
        is_alone: bool,
    ) -> Result<Self> {
        let others = stores[..first].iter().chain(&stores[first + 1..]);
        let indexed = [&stores[first]]
            .into_iter()
            .chain(others.filter(|open| open.has_index()));
        let (mut members, mut parts) = (Vec::new(), Vec::new());
        for (number, open) in indexed.enumerate() {
            let part = Part::new(number, open.name.clone(), open.database());
            parts.push(part.clone());
            members.push(Member {
                open,
                index: Index::of(vec![part]),
                config: open.store().config()?,
                domains: OnceCell::new(),
                attachments: OnceCell::new(),
                _transaction: open.database().snapshot()?,
            });
        }
        Ok(Self {
            members,
            all: Index::of(parts),
            unavailable,
            is_alone,
            now: stores[first].now(),
            domains: OnceCell::new(),
            repo: OnceCell::new(),
            checker: OnceCell::new(),
        })
    }

    pub fn view(&self) -> View<'_> {
        match self.is_alone || self.members.len() == 1 {
            true => self.view_of(&self.members[0]).view,
            false => View {
                index: &self.all,
                all: &self.all,
                now: self.now,
                members: &self.members,
                domains: &self.domains,
                snapshot: self,
            },
        }
    }

    fn view_of<'s>(&'s self, member: &'s Member<'s>) -> StoreView<'s> {
        StoreView {
            store: member.open.store(),
            name: &member.open.name,
            view: View {
                index: &member.index,
                all: &self.all,
                now: self.now,
                members: std::slice::from_ref(member),
                domains: &member.domains,
                snapshot: self,
            },
        }
    }
}

/// The memories of any number of stores, read as one. To reach a store's files or history, take
/// its [`StoreView`].
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The index of the stores in this view.
    pub index: &'a Index<'a>,
    /// The index of all open stores, which tells where an edge out of this view leads.
    pub all: &'a Index<'a>,
    pub now: Instant,
    members: &'a [Member<'a>],
    /// The nodes of the domains that have one.
    pub(super) domains: &'a OnceCell<Vec<Entry>>,
    snapshot: &'a Snapshot<'a>,
}

/// The view of exactly one store.
#[derive(Clone, Copy)]
pub struct StoreView<'a> {
    pub store: &'a Store,
    /// What this user calls the store.
    pub name: &'a Arc<str>,
    view: View<'a>,
}

impl<'a> Deref for StoreView<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl<'a> View<'a> {
    /// Each store of this view by itself, in the order of the index.
    pub fn each(&self) -> impl ExactSizeIterator<Item = StoreView<'a>> + use<'a> {
        let snapshot = self.snapshot;
        self.members.iter().map(|member| snapshot.view_of(member))
    }

    /// The store that a change would be made in: the user's own, unless they have named another.
    pub fn first(&self) -> StoreView<'a> {
        self.snapshot.view_of(&self.members[0])
    }

    /// The store of this name, or the first if this view has none such.
    pub fn of(&self, name: &str) -> StoreView<'a> {
        self.each()
            .find(|view| **view.name == *name)
            .unwrap_or(self.first())
    }

    /// Every open store, also those that the user has left out by naming one.
    pub fn everywhere(&self) -> impl Iterator<Item = StoreView<'a>> + use<'a> {
        let snapshot = self.snapshot;
        snapshot
            .members
            .iter()
            .map(|member| snapshot.view_of(member))
    }

    /// Whether the user has named one store, and so reads and changes no other.
    pub fn is_alone(&self) -> bool {
        self.snapshot.is_alone
    }

    /// Why the store of this name cannot be read, if it cannot.
    pub fn why_unavailable(&self, name: &str) -> Option<&'a Error> {
        let found = self
            .snapshot
            .unavailable
            .iter()
            .find(|(other, _)| other == name);
        found.map(|(_, error)| error)
    }

    /// Fails unless a store of this name is open.
    pub fn require_open(&self, name: &str) -> Result<()> {
        match self.why_unavailable(name) {
            Some(error) => Err(error.clone().within(format!("the store {name}"))),
            None if self.all.part(name).is_none() => Err(no_such_store(name)),
            None => Ok(()),
        }
    }

    /// A line for each store that is left out of the answers.
    pub fn unavailable_lines(&self) -> Vec<String> {
        let stores = self
            .snapshot
            .unavailable
            .iter()
            .filter(|_| !self.is_alone());
        stores
            .map(|(name, error)| format!("the store {name} is left out: {error}"))
            .collect()
    }

    /// The snapshot's first store, which collects the notices and whose settings apply to all stores.
    pub fn lead(&self) -> &'a OpenStore {
        self.snapshot.members[0].open
    }

    pub fn settings(&self) -> &'a Settings {
        &self.lead().settings
    }

    pub fn user_state(&self, file: UserFile) -> State {
        self.lead().user_state(file)
    }

    /// Queues a message that the user should see although nothing failed.
    pub fn notice(&self, text: String) {
        self.lead().notice(text);
    }

    /// Shows the progress of a long step.
    pub fn report(&self, what: &str, done: usize, total: usize) {
        self.lead().report(what, done, total);
    }

    /// Whether a rule, a decision or a pinned memory applies whatever the repository.
    pub fn is_for_every_repo(&self, memory: &Memory) -> bool {
        let domain = self.domain(&memory.domain()).unwrap_or_default();
        let node = self
            .domain_node(&domain)
            .ok()
            .flatten()
            .map(|node| &node.memory);
        let is_always_on = domain == path::GLOBAL
            || memory.flag(Key::Always)
            || node.is_some_and(|node| node.flag(Key::Always));
        let is_bound = node.is_some_and(|node| !node.list(Key::Repos).is_empty());
        match memory.flag(Key::Pinned) {
            true => is_always_on || !is_bound,
            false => is_always_on && [Kind::Rule, Kind::Decision].contains(&memory.kind()),
        }
    }

    /// The code repository that the user or the agent works in. A store's own repository does not count as
    /// one.
    pub fn repo(&self) -> Option<&'a CodeRepo> {
        let find = || {
            let repo = CodeRepo::around(self.settings().folder.as_ref()?)?;
            let is_store = self
                .everywhere()
                .any(|view| repo.is_rooted_at(&view.store.root));
            (!is_store).then(|| Rc::new(repo))
        };
        self.snapshot.repo.get_or_init(find).as_deref()
    }

    /// The checker of citations against the current code repository. Only the first call's `effort` is
    /// used.
    pub fn checker(&self, effort: Effort) -> Option<&'a Checker> {
        let make = || {
            let root = self.repo()?.root().as_os_str().as_encoded_bytes();
            let cache = self
                .user_state(UserFile::CodeFacts)
                .child(format!("{:.16}.db", digest(root)));
            let cache = self.lead().exists().then(|| cache.prepare().ok()).flatten();
            Some(Checker::new(
                self.snapshot.repo.get()?.clone()?,
                cache.as_deref(),
                effort,
            ))
        };
        self.snapshot.checker.get_or_init(make).as_ref()
    }

    /// Files that are broken, hold a value that cannot be read, or could not be looked at. In any
    /// store but the first, a path begins with the store's name.
    pub fn bad_files(&self) -> Result<Vec<BadFile>> {
        let mut bad = Vec::new();
        for (
            number,
            Member {
                open,
                index,
                config,
                ..
            },
        ) in self.members.iter().enumerate()
        {
            let skipped = open.skipped.iter().map(|(path, why)| BadFile {
                path: path.clone(),
                line: None,
                message: format!("skipped, since {why}"),
            });
            let mut broken = index.bad_files()?;
            broken.retain(|file| !editors::is_template(&open.store().root, &file.path));
            for mut file in broken
                .into_iter()
                .chain(skipped)
                .chain(config.problem.clone())
            {
                if number > 0 {
                    file.path = format!("{}:{}", open.name, file.path);
                }
                bad.push(file);
            }
        }
        Ok(bad)
    }

    /// Gives notices about bad files and unavailable stores. Only the first few files are named, so that
    /// the notices do not crowd out the answer.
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
        self.unavailable_lines()
            .into_iter()
            .for_each(|line| self.notice(line));
        Ok(())
    }
}

impl<'a> StoreView<'a> {
    fn member(&self) -> &'a Member<'a> {
        &self.view.members[0]
    }

    /// Whether the store exists on disk. The default store does not before its first write.
    pub fn exists(&self) -> bool {
        self.member().open.exists()
    }

    pub fn config(&self) -> &'a Config {
        &self.member().config
    }

    /// The model and the vectors that this process holds for the store.
    pub fn embeddings(&self) -> &'a RefCell<Option<Embeddings>> {
        self.member().open.embeddings()
    }

    /// The paths of the store's files that are no Markdown.
    pub fn attachments(&self) -> Result<&'a [String]> {
        let member = self.member();
        let found = member
            .attachments
            .get_or_init(|| files::attachments(member.index.first()));
        found.as_deref().map_err(Error::clone)
    }

    /// Which of the candidates differ from their last commit, and why any is held back.
    pub fn hand_edits(&self, git: &Git, candidates: Vec<Candidate>) -> Result<Vec<HandEdit>> {
        self.member()
            .open
            .find_hand_edits(git, candidates, Allow::default())
    }

    /// The store's repository and its last commit. None if there is no history yet.
    pub fn past(&self) -> Result<Option<(Git, Oid)>> {
        if !self.exists() || (self.store.role == Role::Project && !project::has_record(self.store))
        {
            return Ok(None);
        }
        let git = self.store.git()?;
        Ok(git.head()?.map(|head| (git, head)))
    }
}

/// The error by which an operation asks to be run in another store.
pub fn elsewhere(what: &str, store: &str) -> Error {
    Error::new(format!("{what} is in the store {store}"))
        .hint(Hint::InStore { name: store.into() })
        .with_kind(ErrorKind::Elsewhere)
}

pub fn no_such_store(name: &str) -> Error {
    match name {
        PROJECT => Error::new("there is no trusted project store here").hint("check out a branch that has .memory/ and run `memrepo trust`, or make one with `memrepo init --project`"),
        _ => Error::new(format!("there is no store named {name:?}")).hint(Hint::ListStores),
    }
}
