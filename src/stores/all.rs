//! All the stores of one user: which they are, and which of them a change is made in.

use std::collections::HashSet;
use std::path::Path;
use std::slice;
use std::sync::Arc;

use super::open::{self, Look, OpenStore};
use super::registry::places;
use super::settings::Settings;
use super::target::Target;
use super::tx::Tx;
use super::view::{Unavailable, View};
use crate::error::{ErrorKind, Hint, Result, bail};
use crate::platform::process;
use crate::store::commit::lock;
use crate::store::{Allow, OWN, Role, Store, UserFile};

pub struct Stores {
    /// The open stores, of which there is always at least one. The first is the store that the command was
    /// started in, which is the user's own unless they named another.
    open: Vec<OpenStore>,
    unavailable: Vec<Unavailable>,
    /// Whether the user has named the first store, and so reads and changes no other.
    is_alone: bool,
}

impl Stores {
    /// Opens the store at `root`. The others are opened when they are first needed.
    pub fn open(root: &Path, settings: Settings) -> Result<Self> {
        let store = if settings.create_on_write {
            Store::at(root)?
        } else {
            Store::open(root)?
        };
        let stores = Self::starting_in(store, settings);
        stores.first().complete_set_up();
        Ok(stores)
    }

    /// Makes a store, or completes one, and commits the Markdown that is already there.
    pub fn init(root: &Path, adopt: bool, settings: Settings) -> Result<Self> {
        let mut stores = Self::starting_in(Store::at(root)?, settings);
        stores.first_mut().set_up(adopt)?;
        Ok(stores)
    }

    fn starting_in(mut store: Store, mut settings: Settings) -> Self {
        // A clone that plain git made shows that it is shared only by the mark in its config. The user's
        // own store stays private even if it has that mark, and its sync is refused.
        if store.is_own()
            && !settings.is_own_store(&store.root)
            && store.config().is_ok_and(|config| config.is_shared)
        {
            store.role = Role::Shared { proposes: false };
        }
        if store.is_own() {
            settings.own = Some(store.root.clone());
        }
        Self {
            is_alone: !store.is_own(),
            open: vec![OpenStore::new(store, Arc::new(settings))],
            unavailable: Vec::new(),
        }
    }

    pub fn first(&self) -> &OpenStore {
        &self.open[0]
    }

    pub fn first_mut(&mut self) -> &mut OpenStore {
        &mut self.open[0]
    }

    /// The open stores, starting with the one that the command was started in.
    pub fn each(&self) -> &[OpenStore] {
        &self.open
    }

    pub fn each_mut(&mut self) -> &mut [OpenStore] {
        &mut self.open
    }

    pub fn unavailable(&self) -> &[Unavailable] {
        &self.unavailable
    }

    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// Sets whether reads and changes stay within the first store.
    pub fn set_alone(&mut self, is_alone: bool) {
        self.is_alone = is_alone;
    }

    pub fn settings(&self) -> &Settings {
        &self.first().settings
    }

    /// Changes the settings of every open store. A server needs this, since its client and folder differ
    /// from one request to the next.
    pub fn change_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings().clone();
        change(&mut settings);
        let settings = Arc::new(settings);
        for open in &mut self.open {
            open.settings = settings.clone();
        }
    }

    /// Makes the user's own store if they have none yet, since their state is kept beside it.
    pub fn ensure_own(&mut self) -> Result<()> {
        match self.first().exists() {
            true => Ok(()),
            false => self.first_mut().create_default_store(),
        }
    }

    /// Takes the notices of all stores, without duplicates. A notice tells the user something although
    /// nothing failed.
    pub fn take_notices(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let notices = self.open.iter().flat_map(|open| open.notices.take());
        notices
            .filter(|notice| seen.insert(notice.clone()))
            .collect()
    }

    /// Empties every index, and the next read rebuilds them.
    pub fn discard_indexes(&mut self) {
        self.open.iter_mut().for_each(OpenStore::discard_index);
    }

    /// Starts watching each store for changes on behalf of a server, unless another server watches it
    /// already.
    pub fn keep_watch(&mut self) {
        self.open.iter_mut().for_each(OpenStore::keep_watch);
    }

    /// Reads the stores as they are now, hand edits included. It never waits for a writer.
    pub fn read<T>(&mut self, read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        self.refresh_others(Look::AskWatcher);
        self.target(0, Look::AskWatcher).read(read)
    }

    /// Reads without the help of a server's watcher, for an answer that must not miss any edit.
    pub fn read_scanned<T>(&mut self, read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        self.refresh_others(Look::Scan);
        self.target(0, Look::Scan).read(read)
    }

    /// Reads while no command can change the first store.
    pub fn read_locked<T>(&mut self, read: impl FnMut(&View) -> Result<T>) -> Result<T> {
        let first = self.first();
        let _lock = first
            .exists()
            .then(|| lock::take(first.store()))
            .transpose()?;
        self.read_scanned(read)
    }

    /// Makes one commit of all that `change` does, in the store that it is about, or changes
    /// nothing. Then `present` sees the result.
    pub fn write<T, R>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
        mut present: impl FnMut(&View, &T) -> Result<R>,
    ) -> Result<R> {
        self.route(|target| target.write(allow, &mut change, &mut present))
    }

    /// Runs a change without writing or committing it.
    pub fn dry_run<T>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        self.route(|target| target.dry_run(allow, &mut change))
    }

    /// Runs `work` in the store that it is about. That store is known only once the operation looks up its
    /// memories, so `work` starts in the first store. If it fails with [`ErrorKind::Elsewhere`], it is run
    /// again in the store that the error names.
    pub fn route<T>(&mut self, mut work: impl FnMut(&mut Target) -> Result<T>) -> Result<T> {
        self.refresh_others(Look::AskWatcher);
        let error = match work(&mut self.target(0, Look::AskWatcher)) {
            Err(error) if error.kind == ErrorKind::Elsewhere && !self.is_alone => error,
            done => return done,
        };
        let is_meant = |open: &OpenStore| matches!(&error.hint, Some(Hint::InStore { name }) if name == open.name());
        let at = self.open.iter().position(is_meant).ok_or(error.clone())?;
        self.open[at].complete_set_up();
        work(&mut self.target(at, Look::AskWatcher))
    }

    /// The store that a plain `undo` acts on, which is the first. Fails if the user's last change involved
    /// another store and they have not named one.
    pub fn store_to_undo_in(&mut self) -> Result<&mut OpenStore> {
        let last = self.first().user_state(UserFile::LastChange).text();
        match last.filter(|_| !self.is_alone) {
            None => Ok(self.first_mut()),
            Some(name) if name.is_empty() => {
                bail!("your last change moved memories between stores";
                "`memrepo share REF --to STORE` moves them back, and `memrepo undo --store NAME` acts on one store")
            }
            Some(name) => bail!("your last change was made in the store {name}";
                "say where to undo, with --store {name} or --store {OWN}"),
        }
    }

    fn target(&mut self, at: usize, look: Look) -> Target<'_> {
        Target::new(&mut self.open, at, &self.unavailable, self.is_alone, look)
    }

    /// Opens the other stores that apply now, and drops those that no longer do. One that cannot be
    /// opened counts as unavailable, and does not stop the rest.
    pub fn open_others(&mut self) {
        self.unavailable.clear();
        let mut known = self.open.split_off(1);
        let places = places(self.settings()).unwrap_or_else(|error| {
            self.unavailable.push(("list".into(), error));
            Vec::new()
        });
        for (name, root) in places {
            let first = self.first();
            let is_first = match name.as_str() {
                OWN => first.store().is_own(),
                _ => {
                    !first.store().is_own()
                        && same_file::is_same_file(&root, &first.store().root).unwrap_or(false)
                }
            };
            if is_first {
                self.first_mut().name = name.into();
            } else if name != first.name() && (name != OWN || self.settings().own_store().is_some())
            {
                let is_it = |other: &mut OpenStore| {
                    other.name() == name && other.store().root == root && other.exists()
                };
                let kept = known.extract_if(.., is_it).next();
                match kept.map_or_else(|| self.open_other(&name, &root), Ok) {
                    Ok(other) => self.open.push(other),
                    Err(error) => self.unavailable.push((name, error)),
                }
            }
        }
    }

    fn open_other(&self, name: &str, root: &Path) -> Result<OpenStore> {
        let mut store = Store::open(root).map_err(|error| match name {
            OWN => error,
            _ => error.hint(format!("put it back, or run `memrepo store remove {name}`")),
        })?;
        // An added store is shared even if it was cloned again at the same path, which loses its local
        // mark.
        if store.is_own() && name != OWN {
            store.role = Role::Shared { proposes: false };
        }
        let mut other = OpenStore::new(store, self.first().settings.clone());
        other.name = name.into();
        Ok(other)
    }

    /// Brings the other stores' indexes up to date. One that fails is left out until the next time.
    fn refresh_others(&mut self, look: Look) {
        self.open_others();
        let refresh = |other: &mut OpenStore| {
            let failure = open::read_index(slice::from_mut(other), 0, look, |_| Ok(())).err()?;
            other.close_index();
            Some((other.name().to_owned(), failure))
        };
        std::thread::scope(|scope| {
            let others = self.open[1..].iter_mut();
            let threads: Vec<_> = others
                .map(|other| scope.spawn(move || refresh(other)))
                .collect();
            self.unavailable
                .extend(threads.into_iter().filter_map(process::joined));
        });
    }
}
