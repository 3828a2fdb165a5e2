//! The changes of one commit, gathered in memory before any file is touched.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use super::privacy;
use super::view::{StoreView, View, elsewhere};
use crate::error::{Hint, Result, bail};
use crate::format::keys::FIRST_COMMITS;
use crate::format::{Key, Memory, Moment, path, slug, wording};
use crate::format::{Kind, shape};
use crate::index::graph;
use crate::store::{
    Allow, FileChange, Git, Guard, Message, Objection, Oid, Operation, Origin, Role, blob_id,
    project, secrets,
};
use crate::text::{count, one_line};

/// A transaction, which gathers changes in memory. Any number of operations on it make one commit, or none.
pub struct Tx<'a> {
    /// The store as it was before this change. [`Tx::load`] sees the change too.
    pub before: &'a StoreView<'a>,
    /// All stores as they were before this change, to which a private memory may link.
    pub everywhere: &'a View<'a>,
    pub allow: Allow,
    files: BTreeMap<String, FileChange>,
    /// The path of each memory that this transaction has written, by slug. The path is None if the memory
    /// was deleted, or if its slug is only reserved.
    places: HashMap<String, Option<String>>,
    folders: OnceCell<HashMap<String, String>>,
    /// The guard that checks each change. None while the store does not exist yet.
    guard: Option<Guard<'a>>,
    /// Where content comes from, for the files that are moved, restored or reworked.
    origins: HashMap<String, Origin>,
    /// Each operation that was done, with its summary. The first operation names the commit.
    summaries: Vec<(Operation, String)>,
    /// Lines for the commit's body.
    pub details: Vec<String>,
    /// Lines for the commit's body that are about one memory, each with that memory's slug.
    pub reasons: Vec<(String, String)>,
}

impl<'a> Tx<'a> {
    pub fn run<T>(
        view: &View,
        git: Option<&Git>,
        allow: Allow,
        change: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<(T, Vec<FileChange>, Message)> {
        let first = view.first();
        let mut tx = Tx {
            before: &first,
            everywhere: view,
            allow,
            files: BTreeMap::new(),
            places: HashMap::new(),
            folders: OnceCell::new(),
            guard: git
                .map(|git| Guard::new(first.store, git, allow))
                .transpose()?,
            origins: HashMap::new(),
            summaries: Vec::new(),
            details: Vec::new(),
            reasons: Vec::new(),
        };
        // If the change fails, its notices are dropped with it.
        let said = view.lead().notices.borrow().len();
        let value =
            change(&mut tx).inspect_err(|_| view.lead().notices.borrow_mut().truncate(said))?;
        tx.files
            .retain(|_, file| file.on_disk != file.content.as_deref().map(blob_id));
        let (operation, summary) = match &tx.summaries[..] {
            [] => (Operation::Unknown, String::new()),
            // A summary that holds a secret stays out of the commit's subject, even if the secret was
            // allowed in the memory.
            [(only, text)] if secrets::find_new(text, "").is_some() => (*only, "1 memory".into()),
            [only] => only.clone(),
            many => (many[0].0, count(many.len(), "change")),
        };
        let mut message = Message::new(operation, &summary);
        message.details = tx.details;
        let is_batch = tx.summaries.len() > 1;
        let line = |(slug, reason): (String, String)| {
            if is_batch {
                format!("{slug}: {}", one_line(&reason))
            } else {
                reason
            }
        };
        message.details.extend(tx.reasons.into_iter().map(line));
        if !allow.secret
            && let Some(secret) = secrets::find_new(&message.details.join("\n"), "")
        {
            bail!("the reason holds {secret}"; Hint::RemoveSecret);
        }
        if !first.store.is_own() {
            let (reasons, name) = (message.details.join("\n"), first.name);
            let named = privacy::private_slugs(view, name, &reasons)?;
            if let Some(slug) = named.iter().find(|slug| !tx.places.contains_key(**slug)) {
                return Err(privacy::refusal(slug, name));
            }
        }
        message.slugs = tx.places.into_keys().collect();
        message.slugs.sort();
        Ok((value, tx.files.into_values().collect(), message))
    }

    /// Makes sure that the change runs in the store of this name. In any other store it fails with
    /// `Elsewhere`, which has the whole change run again in the named store.
    pub fn require_store(&self, name: &str) -> Result<()> {
        if **self.before.name == *name {
            return Ok(());
        }
        self.before.require_open(name)?;
        Err(elsewhere("what is to be written", name))
    }

    pub fn moment(&self) -> Moment {
        Moment::At(self.before.now)
    }

    /// Says what was done, for the commit's subject.
    pub fn did(&mut self, operation: Operation, summary: impl Into<String>) {
        self.summaries.push((operation, summary.into()));
    }

    /// Runs an operation that only serves another, and so stays out of the commit's subject.
    pub fn quietly<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let summaries = self.summaries.len();
        let value = change(self)?;

        self.summaries.truncate(summaries);
        Ok(value)
    }

    /// The memory that a reference names, with the changes made so far.
    pub fn load(&self, reference: &str) -> Result<Memory> {
        if let Some(memory) = self.written(reference) {
            return Ok(memory);
        } else if let Some(FileChange {
            content: Some(bytes),
            ..
        }) = self.files.get(reference)
        {
            return Ok(Memory::parse(reference, bytes));
        }
        let row = self.before.resolve(reference)?;
        match (self.files.get(&row.path), self.written(&row.slug)) {
            (
                Some(FileChange {
                    content: Some(bytes),
                    ..
                }),
                _,
            ) => Ok(Memory::parse(&row.path, bytes)),
            (Some(_), Some(moved)) => Ok(moved),
            (Some(_), None) => bail!("{} is deleted by this same change", row.slug),
            (None, _) => Ok(self.before.index.entry(row)?.memory),
        }
    }

    pub fn load_live(&self, reference: &str) -> Result<Memory> {
        let memory = self.load(reference)?;
        if memory.is_archived() {
            bail!("{} is archived", memory.slug(); Hint::Restore { slug: memory.slug() });
        }
        Ok(memory)
    }

    /// The memory with this slug, if this transaction wrote it.
    pub fn written(&self, slug: &str) -> Option<Memory> {
        let path = self.places.get(slug)?.as_ref()?;
        Some(Memory::parse(path, self.files.get(path)?.content.as_ref()?))
    }

    /// Writes a memory that was loaded and changed, with a new `updated`. False if nothing changed.
    pub fn save(&mut self, mut memory: Memory) -> Result<bool> {
        memory.require_intact()?;
        let changed = memory.is_changed();
        if changed {
            memory.set(Key::Updated, self.moment());
            self.put(memory)?;
        }
        Ok(changed)
    }

    /// Writes a memory without changing `updated`. Its slug is written into the file, and an agent's
    /// rewrite is marked as that agent's work.
    pub fn put(&mut self, mut memory: Memory) -> Result<()> {
        let slug = memory.slug();
        self.refuse_secrets(&memory)?;
        if self.agent().is_some() && self.is_rewritten(&memory)? {
            self.attribute(&mut memory)?;
        }
        memory.set(Key::Slug, slug.as_str());
        self.put_file(&memory.path, Some(memory.to_bytes()?))?;
        self.places.insert(slug, Some(memory.path));
        Ok(())
    }

    pub fn agent(&self) -> Option<&str> {
        self.before.settings().agent.as_deref()
    }

    /// Whether a memory is new, or has changed in what it says or in when it reaches agents.
    fn is_rewritten(&self, memory: &Memory) -> Result<bool> {
        let earlier = match self.written(&memory.slug()) {
            Some(written) => Some(written),
            None => {
                let index = self.before.index;
                let row = index
                    .at_path(&memory.path)?
                    .or(index.with_slug(&memory.slug())?.pop());
                row.map(|row| index.entry(row))
                    .transpose()?
                    .map(|entry| entry.memory)
            }
        };
        Ok(match earlier {
            Some(earlier) => !wording::has_same_effect(&earlier, memory),
            None => self.origins.get(&memory.path) != Some(&Origin::History),
        })
    }

    /// If an agent makes this change, marks the memory as its work, which waits for review.
    pub fn attribute(&self, memory: &mut Memory) -> Result<()> {
        let Some(agent) = self.agent().filter(|_| memory.kind() != Kind::Domain) else {
            return Ok(());
        };
        match shape::require_ours(memory, Key::By) {
            // Without the mark, the agent's words would arrive as the user's rule.
            Err(error) if memory.kind() == Kind::Rule => return Err(error),
            Err(_) => {}
            Ok(()) => {
                memory.set(Key::By, agent);
                self.note_repo(memory);
                if memory.moment(Key::Reviewed).is_some() {
                    memory.set(Key::Reviewed, "");
                }
            }
        }
        Ok(())
    }

    /// Records the repository in which an agent wrote a memory that is meant for every repository, since it
    /// applies only there until it is reviewed. The repository is identified by its first commit where
    /// possible, which does not give away its name.
    fn note_repo(&self, memory: &mut Memory) {
        if self.before.is_for_every_repo(memory) {
            let repo = self.before.repo();
            let first = repo.and_then(|repo| repo.git()?.first_commit());
            let name = repo
                .filter(|_| first.is_none() && self.before.store.is_own())
                .map(|repo| repo.name());
            memory.set(FIRST_COMMITS, Vec::from_iter(first));
            memory.set(Key::Repos, Vec::from_iter(name));
        }
    }

    pub fn remove(&mut self, memory: &Memory) -> Result<()> {
        self.places.insert(memory.slug(), None);
        self.put_file(&memory.path, None)
    }

    /// Removes a memory's file and gives the memory the path `wanted`, or a numbered variant if that is
    /// taken. The caller then writes it.
    pub fn relocate(&mut self, memory: &mut Memory, wanted: &str) -> Result<()> {
        memory.set(Key::Slug, memory.slug());
        self.remove(memory)?;
        // A file named after its domain is read as the domain's node, so a memory that moves to or from
        // such a name has to state its kind.
        if path::is_domain_node(wanted) || path::is_domain_node(&memory.path) {
            memory.set(Key::Kind, memory.kind_name().to_owned());
        }
        let from = std::mem::replace(&mut memory.path, self.free_path(wanted));
        self.note_move(&from, &memory.path);
        if memory.path != wanted {
            self.before.notice(format!(
                "{wanted} is taken, so {} is at {}; check any link to it by file name",
                memory.slug(),
                memory.path
            ));
        }
        Ok(())
    }

    /// Moves a file byte for byte to `wanted`, or to a numbered variant if that is taken.
    pub fn move_file(&mut self, from: &str, wanted: &str) -> Result<()> {
        let (content, to) = (self.before.store.read(from)?, self.free_path(wanted));
        let on_disk = content.as_deref().map(blob_id);
        self.note_move(from, &to);
        self.put_file(&to, content)?;
        self.put_change(FileChange::new(from, on_disk, None))
    }

    fn note_move(&mut self, from: &str, to: &str) {
        let origin = self
            .origins
            .get(from)
            .filter(|origin| **origin != Origin::Reworked);
        let origin = origin.cloned().unwrap_or(Origin::Moved(from.into()));
        self.origins.insert(to.into(), origin);
    }

    /// Says where the next content of a file comes from.
    pub fn set_origin(&mut self, path: &str, origin: Origin) {
        self.origins.insert(path.into(), origin);
    }

    /// Why a file has to be left as it is, if it has to.
    pub fn obstacle(&self, path: &str) -> Result<Option<Objection>> {
        let Some(guard) = &self.guard else {
            return Ok(None);
        };
        match guard.members.excludes(path) {
            Some(why) => Ok(Some(Objection::Excluded(why))),
            None => guard.obstacle(path, self.before.index.blob_at(path)?),
        }
    }

    pub fn free_path(&self, wanted: &str) -> String {
        let numbered = (2..).map(|number| path::with_suffix(wanted, &format!("-{number}")));
        [wanted.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|path| self.is_free(path))
            .unwrap_or_default()
    }

    pub fn put_file(&mut self, path: &str, content: Option<Vec<u8>>) -> Result<()> {
        let on_disk = self
            .files
            .get(path)
            .map_or_else(|| self.on_disk(path), |file| Ok(file.on_disk))?;
        let origin = self.origins.get(path).cloned().unwrap_or_default();
        self.put_change(FileChange {
            origin,
            ..FileChange::new(path, on_disk, content)
        })
    }

    /// Stages a file change if the privacy check and the guard allow it. The writer asks the guard again,
    /// but asking this early means that a refusal changes nothing.
    fn put_change(&mut self, change: FileChange) -> Result<()> {
        if !self.before.store.is_own() {
            privacy::check(self.before, &change, |slug| self.places.contains_key(slug))?;
        }
        let store = self.before.store;
        if store.role == Role::Project
            && change.on_disk.is_none()
            && change.content.is_some()
            && let Some(ignored) = project::ignored_by_code(&store.root, &change.path)
        {
            return Err(ignored);
        }
        if let Some(guard) = &self.guard {
            guard.check_uncommitted(&change)?;
            if change.origin != Origin::History {
                guard.admit_new(&change)?;
            }
        }
        self.files.insert(change.path.clone(), change);
        Ok(())
    }

    /// The id of the content that a file is expected to have on disk. For a memory this is what the index
    /// read, so an edit saved since then fails the write.
    fn on_disk(&self, path: &str) -> Result<Option<Oid>> {
        match path::is_memory(path) {
            true => self.before.index.blob_at(path),
            false => Ok(self.before.store.read(path)?.as_deref().map(blob_id)),
        }
    }

    /// Fails if a memory adds a secret that was not allowed. Call this before any error that names the
    /// memory, since its slug could contain the secret.
    pub fn refuse_secrets(&self, memory: &Memory) -> Result<()> {
        let text = wording::all_text(memory);
        let source = match self.origins.get(&memory.path) {
            Some(Origin::Moved(from)) => from,
            _ => &memory.path,
        };
        let secret = match &self.guard {
            _ if self.allow.secret => None,
            Some(guard) => guard.new_secret(&text, source)?,
            None => secrets::find_new(&text, ""),
        };
        match secret {
            // If the secret is in an uncommitted hand edit, the error about that edit is the more
            // useful one.
            Some(secret)
                if self.origins.get(source) != Some(&Origin::Reworked)
                    && self.before.index.blob_at(source)?.is_some() =>
            {
                let unchanged = FileChange::new(source, None, None);
                self.guard
                    .iter()
                    .try_for_each(|guard| guard.check_uncommitted(&unchanged))?;
                Err(secret.refusal())
            }
            secret => secret.map_or(Ok(()), |secret| Err(secret.refusal())),
        }
    }

    /// The folder of a domain: the one that it has, however that is spelled, or else a new one.
    pub fn folder(&self, domain: &str) -> String {
        let folders = self
            .folders
            .get_or_init(|| self.before.store.domain_folders().unwrap_or_default());
        folders
            .get(domain)
            .map_or(domain, String::as_str)
            .to_owned()
    }

    pub fn is_free(&self, path: &str) -> bool {
        match self.files.get(path) {
            Some(file) => file.content.is_none(),
            None => {
                std::fs::symlink_metadata(self.before.store.root.join(path)).is_err()
                    && self
                        .guard
                        .as_ref()
                        .is_none_or(|guard| !guard.members.is_not_downloaded(path))
            }
        }
    }

    /// Whether a new memory could take this slug without changing what any link means.
    pub fn is_unused(&self, slug: &str) -> Result<bool> {
        let view = self.before;
        let is_taken = view.link_target(slug)?.is_some_and(|row| {
            row.store == *view.name || graph::is_linked_to(view.index, slug).unwrap_or(true)
        });
        Ok(!self.places.contains_key(slug) && !is_taken)
    }

    /// Keeps a slug for a memory that is written later in this transaction.
    pub fn reserve(&mut self, slug: &str) {
        self.places.entry(slug.into()).or_default();
    }

    /// Gives a new memory a slug and a path that nothing else has.
    pub fn name(&self, memory: &mut Memory, domain: &str, name: &str) -> Result<()> {
        let fallbacks =
            (0..).map(|round| slug::distinct(domain, name, &wording::identity(memory, round)));
        let folder = self.folder(domain);
        for slug in [slug::of(domain, name)].into_iter().chain(fallbacks) {
            let path = format!("{folder}/{slug}.md");
            if self.is_unused(&slug)? && self.is_free(&path) {
                memory.path = path;
                memory.set(Key::Slug, slug);
                break;
            }
        }
        Ok(())
    }
}
