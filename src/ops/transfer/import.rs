//! Takes in memories from outside, so that doing it again changes only what has changed there.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

use crate::error::{Error, Hint, Result, bail};
use crate::format::merge::conflict;
use crate::format::{
    Edge, Fields, Key, Kind, Memory, Value, digest, keys, merge, path, slug, wording,
};
use crate::index::Entry;
use crate::ops::read;
use crate::session::Tx;
use crate::store::commit::reads::{self, LastReads};
use crate::store::git::history;
use crate::store::{Operation, Parsed, secrets, write_atomically};
use crate::text;

/// A memory that a reader has made from something outside.
#[derive(Debug, Clone, Default)]
pub struct Incoming {
    /// What to call it in a message.
    pub label: String,
    /// The same on every run, and free of any path of this machine. With none, its slug says which
    /// it is.
    pub id: Option<String>,
    pub domain: String,
    /// Its path below the domain's folder, if that has to be kept for links to hold.
    pub file: Option<String>,
    pub memory: Memory,
    /// The file to write byte for byte, at the memory's own path.
    pub exact: Option<Vec<u8>>,
    /// Each `to` is the id of another in the same batch.
    pub edges: Vec<Edge>,
    pub last_read: Option<NaiveDate>,
    /// It is taken in even if the user once deleted it.
    pub insisted: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub source: String,
    pub reason: String,
    #[serde(skip)]
    pub hint: Option<Hint>,
}

impl Skipped {
    pub fn new(source: impl ToString, reason: impl ToString) -> Self {
        Self {
            source: source.to_string(),
            reason: reason.to_string(),
            hint: None,
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub added: Vec<String>,
    pub updated: Vec<String>,
    pub unchanged: usize,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
}

/// What a reader found.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub items: Vec<Incoming>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
}

/// One import. It may take many batches, so that a large source never has to be in memory.
pub struct Importer<'t, 'v> {
    tx: &'t mut Tx<'v>,
    report: Report,
    reads: LastReads,
    /// The source ids and slugs of what the user has deleted.
    deleted: OnceCell<HashSet<String>>,
    /// Memories of the store that an item was found to be.
    claimed: HashSet<String>,
}

/// A hash of a memory's content, without its path and dates.
fn fingerprint(memory: &Memory) -> String {
    let said = memory.fields.iter().filter(|(key, _)| {
        !["slug", "source", "created", "updated"].contains(&key.to_lowercase().as_str())
    });
    let mut said: Vec<_> = said
        .map(|(key, value)| (key.to_lowercase(), value.scalars()))
        .collect();
    said.sort();
    let parts = said
        .iter()
        .flat_map(|(key, scalars)| [key.as_str()].into_iter().chain(scalars.iter().copied()));
    digest(parts.chain([memory.body()]).collect::<Vec<_>>().join("\0"))[..16].into()
}

impl<'t, 'v> Importer<'t, 'v> {
    pub fn new(tx: &'t mut Tx<'v>) -> Self {
        Self {
            tx,
            report: Report::default(),
            reads: LastReads::new(),
            deleted: OnceCell::new(),
            claimed: HashSet::new(),
        }
    }

    pub fn progress(&self, done: usize, total: usize) {
        self.tx.before.session.report("Importing", done, total);
    }

    /// An item that cannot be taken is named in the report, and the others go on.
    pub fn take(&mut self, batch: Batch) -> Result<()> {
        self.report.skipped.extend(batch.skipped);
        self.report.notes.extend(batch.notes);
        let (mut slugs, mut placed) = (HashMap::new(), Vec::new());
        for mut item in batch.items {
            match self.place(&mut item) {
                Ok(known) => {
                    slugs.extend(item.id.clone().map(|id| (id, item.memory.slug())));
                    placed.push((item, known));
                }
                Err(error) => self.skip(&item.label, error)?,
            }
        }
        let total = placed.len();
        for (done, (mut item, known)) in placed.into_iter().enumerate() {
            for edge in std::mem::take(&mut item.edges) {
                match slugs.get(&edge.to) {
                    Some(to) => item.memory.push(
                        Key::Edges,
                        Edge {
                            to: to.clone(),
                            ..edge
                        }
                        .to_value(),
                    ),
                    None if known.is_none() => self.report.notes.push(format!(
                        "{}: its {} edge is left out, since what it leads to did not come in",
                        item.memory.slug(),
                        edge.rel
                    )),
                    None => {}
                }
            }
            match self.write(&item, known) {
                Ok(()) => self
                    .reads
                    .extend(item.last_read.map(|day| (item.memory.slug(), day))),
                Err(error) => self.skip(&item.label, error)?,
            }
            if item.id.is_some() {
                self.progress(done + 1, total);
            }
        }
        Ok(())
    }

    /// Names the commit, and keeps the last-read dates.
    pub fn finish(mut self, source: &str) -> Result<Report> {
        let count = self.report.added.len() + self.report.updated.len();
        self.tx.did(
            Operation::Import,
            format!("{} from {source}", text::count(count, "memory")),
        );
        let known = if self.reads.is_empty() {
            LastReads::new()
        } else {
            reads::latest(self.tx.before.store)?
        };
        self.reads.retain(|slug, day| known.get(slug) < Some(day));
        if !self.reads.is_empty()
            && self.tx.before.session.exists()
            && self.tx.before.store.is_own()
        {
            let store = self.tx.before.store;
            let file = reads::own_file(store)?;
            let stamps = reads::own_with(store, &self.reads)?;
            if let Err(error) = self.tx.put_file(&file, Some(stamps)) {
                self.report.notes.push(format!(
                    "the last-read dates are left out: {}",
                    error.message
                ));
            }
        }
        Ok(self.report)
    }

    fn skip(&mut self, label: &str, error: Error) -> Result<()> {
        if error.kind.is_about_index() {
            return Err(error);
        }
        let label = if secrets::find_new(label, "").is_some() {
            "an item whose name looks like a secret"
        } else {
            label
        };
        let skipped = Skipped {
            hint: error.hint,
            ..Skipped::new(label, error.message)
        };
        self.report.skipped.push(skipped);
        Ok(())
    }

    /// Gives the item its slug and path. Returns the memory that it already is, if any.
    fn place(&mut self, item: &mut Incoming) -> Result<Option<Entry>> {
        let domain = self.tx.before.domain(&item.domain)?;
        let stated = item
            .memory
            .text(Key::Slug)
            .map(str::to_owned)
            .or(item.exact.as_ref().map(|_| item.memory.slug()));
        if let Some(known) = self.already_here(item, &domain, stated.as_deref())? {
            self.claimed.insert(known.row.path.clone());
            if item.exact.is_none() {
                item.memory.set(Key::Slug, known.row.slug.as_str());
                item.memory.path = known.row.path.clone();
            }
            return Ok(Some(known));
        }
        self.tx.refuse_secrets(&item.memory)?;
        let identity = item.id.as_ref().or(stated.as_ref());
        if !item.insisted
            && identity.is_some_and(|name| {
                self.deleted
                    .get_or_init(|| self.find_deleted().unwrap_or_default())
                    .contains(name)
            })
        {
            bail!("it was imported before, and then deleted"; "`memrepo restore` brings it back");
        } else if item.exact.is_some() {
            return Ok(None);
        }
        let memory = &mut item.memory;
        let file = item
            .file
            .clone()
            .or((memory.kind() == Kind::Domain).then(|| format!("{domain}.md")));
        let name = file
            .as_deref()
            .map(path::without_extension)
            .or(memory.text(Key::Title))
            .unwrap_or(memory.body())
            .to_owned();
        if name.is_empty() {
            bail!("it holds no text");
        }
        match stated.filter(|slug| slug::is_slug(slug)) {
            Some(slug) if self.tx.is_unused(&slug)? => {
                memory.path = format!("{}/{slug}.md", self.tx.folder(&domain))
            }
            _ => self.tx.name(memory, &domain, &name)?,
        }
        if let Some(file) = file {
            memory.path = format!("{}/{file}", self.tx.folder(&domain));
        }
        self.tx.reserve(&memory.slug());
        Ok(None)
    }

    /// Finds the stored memory for an item: by source id, by slug if it has no source, or else by
    /// equal text.
    fn already_here(
        &self,
        item: &Incoming,
        domain: &str,
        slug: Option<&str>,
    ) -> Result<Option<Entry>> {
        let index = self.tx.before.index;
        let is_unclaimed = |entry: &Entry| !self.claimed.contains(&entry.row.path);
        let mut rows = match (&item.id, slug) {
            (Some(id), _) => index.with_source(id)?,
            (None, Some(slug)) => index.with_slug(slug)?,
            (None, None) => Vec::new(),
        };
        rows.sort_by_key(|row| row.path != item.memory.path);
        let is_its_source =
            |entry: &Entry| item.id.is_none() || entry.memory.source("id") == item.id.as_deref();
        if let Some(found) = index
            .entries(rows)?
            .into_iter()
            .find(|entry| is_unclaimed(entry) && is_its_source(entry))
        {
            return Ok(Some(found));
        } else if item.memory.kind() == Kind::Domain && item.exact.is_none() {
            return Ok(self.tx.before.domain_node(domain)?.cloned());
        } else if item.id.is_none() && slug.is_some() {
            return Ok(None);
        }
        let mut same_title = index.with_title(&item.memory.title())?;
        same_title.retain(|row| row.domain == domain);
        let is_duplicate = |entry: &Entry| {
            wording::parts(&entry.memory) == wording::parts(&item.memory)
                && entry.row.kind == item.memory.kind()
        };
        Ok(index
            .entries(same_title)?
            .into_iter()
            .find(|entry| is_unclaimed(entry) && is_duplicate(entry)))
    }

    /// What an undo took away may be imported again.
    fn find_deleted(&self) -> Result<HashSet<String>> {
        let mut gone = read::deleted_by_hand(self.tx.before)?;
        if let Some((git, head)) = self.tx.before.past()? {
            for deletion in history::deletions(&git, head) {
                let (commit, files) = deletion?;
                if Parsed::new(&commit.message).operation() != Some(Operation::Undo) {
                    gone.extend(files);
                }
            }
        }
        let memories = gone.iter().filter_map(|file| file.memory());
        Ok(memories
            .flat_map(|memory| [Some(memory.slug()), memory.source("id").map(str::to_owned)])
            .flatten()
            .collect())
    }

    fn write(&mut self, item: &Incoming, known: Option<Entry>) -> Result<()> {
        let (mut memory, hash) = (item.memory.clone(), fingerprint(&item.memory));
        if let Some(id) = &item.id {
            memory.set(
                Key::Source,
                Value::Map(
                    Fields::default()
                        .with("id", id.as_str())
                        .with("hash", hash.as_str()),
                ),
            );
        }
        if let Some(known) = known {
            let changed = self.update(&known, memory, &hash)?;
            self.report.unchanged += usize::from(!changed);
            self.report
                .updated
                .extend(changed.then_some(known.row.slug));
            return Ok(());
        }
        memory.path = self.tx.free_path(&memory.path);
        let slug = memory.slug();
        if let Some(bytes) = &item.exact {
            self.tx.put_file(&memory.path, Some(bytes.clone()))?;
            self.tx.reserve(&slug);
        } else {
            let created = memory
                .text(Key::Created)
                .or(memory.text(Key::Updated))
                .map_or(self.tx.moment().to_string(), str::to_owned);
            let updated = memory.text(Key::Updated).unwrap_or(&created).to_owned();
            self.tx.put(
                memory
                    .with(Key::Created, created)
                    .with(Key::Updated, updated),
            )?;
        }
        self.report.added.push(slug);
        Ok(())
    }

    /// Tells whether anything changed.
    fn update(&mut self, known: &Entry, mut new: Memory, hash: &str) -> Result<bool> {
        let mut ours = known.memory.clone();
        let has_same_source = ours.source("id") == new.source("id");
        if known.row.kind == Kind::Domain
            && (!has_same_source || ours.source("hash") != Some(hash))
            && new.source("id").is_some()
        {
            keys::WORD_LISTS
                .iter()
                .for_each(|key| ours.add_to_list(key, new.list(key)));
            for (key, value) in new
                .fields
                .iter()
                .filter(|(key, _)| !["created", "updated"].contains(key))
            {
                if ours.fields.get(key).is_empty() || (key == "source" && has_same_source) {
                    ours.set(key, value.clone());
                }
            }
            return self.tx.save(ours);
        } else if fingerprint(&ours) == hash
            || ours.source("hash") == Some(hash)
            || (!has_same_source && new.source("id").is_some())
        {
            return Ok(false);
        } else if known.row.archived && !new.is_archived() {
            bail!("it has changed, but {} is archived", known.row.slug;
                "`memrepo restore` it first");
        }
        let past = self.past_versions(known)?;
        if new.source("id").is_none()
            && past.iter().any(|(_, version)| fingerprint(version) == hash)
        {
            return Ok(false);
        }
        ours.require_intact()?;
        let base = self.last_import(&ours, past);
        if new.source("id").is_none()
            && base.is_none()
            && new.moment(Key::Created) != ours.moment(Key::Created)
        {
            bail!("its slug is that of another memory, {}", known.row.path; "give it another slug");
        }
        for key in ["slug", "created"] {
            new.set(key, ours.fields.get(key).clone());
        }
        let updated = new
            .moment(Key::Updated)
            .filter(|theirs| theirs.instant() > known.updated().instant())
            .unwrap_or(self.tx.moment());
        let new = Memory::parse(&ours.path, &new.with(Key::Updated, updated).to_bytes()?);
        let Some(merged) = merge::merge_showing(base.as_ref(), &new, &ours) else {
            bail!("it cannot be merged with {}", known.row.slug);
        };
        let mut merged = Memory::parse(&ours.path, &merged);
        if fingerprint(&merged) != hash && self.tx.before.session.exists() {
            // No commit will hold the source as it is now, and the next merge needs that as its
            // base.
            write_atomically(
                &self.tx.before.store.state(&format!("imports/{hash}")),
                &new.to_bytes()?,
            )?;
        }
        if !conflict::any(&merged)
            && fingerprint(&merged) == fingerprint(&ours)
            && new.source("id").is_none()
        {
            return Ok(false);
        } else if conflict::any(&merged) {
            self.report.notes.push(format!(
                "{} changed both here and there; `memrepo resolve` shows the two sides",
                known.row.slug
            ));
        }
        merged.set(Key::Slug, known.row.slug.as_str());
        self.tx.put(merged).map(|()| true)
    }

    /// Newest first, each with whether an import added it.
    fn past_versions(&self, known: &Entry) -> Result<Vec<(bool, Memory)>> {
        let Some((git, head)) = self.tx.before.past()? else {
            return Ok(Vec::new());
        };
        let steps = history::file_history(&git, head, &known.row.path)
            .collect::<Result<Vec<_>>>()?
            .into_iter();
        Ok(steps
            .filter_map(|(commit, diff)| {
                let was_imported = diff.old.is_none()
                    && Parsed::new(&commit.message).operation() == Some(Operation::Import);
                Some((was_imported, diff.new?.memory()?.clone()))
            })
            .collect())
    }

    /// The source as it was last imported. With none, a merge keeps all the text of both sides.
    fn last_import(&self, ours: &Memory, past: Vec<(bool, Memory)>) -> Option<Memory> {
        let Some(hash) = ours
            .source("hash")
            .filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
        else {
            return past
                .into_iter()
                .find(|(was_imported, _)| *was_imported)
                .map(|(_, version)| version);
        };
        let kept = std::fs::read(self.tx.before.store.state(&format!("imports/{hash}")))
            .ok()
            .map(|bytes| Memory::parse(&ours.path, &bytes));
        past.into_iter()
            .map(|(_, version)| version)
            .chain(kept)
            .find(|version| fingerprint(version) == hash)
    }
}
