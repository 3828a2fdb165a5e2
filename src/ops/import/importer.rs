//! Takes in memories from outside, so that doing it again changes only what has changed there.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::attachments;
use super::batch::{Batch, Incoming, Report, Skipped};
use super::reimport::update;
use crate::code::CodeRepo;
use crate::error::{Error, Result, bail};
use crate::format::{
    Edge, Fields, Key, Kind, Memory, Value, path, properties, repair, slug, wording,
};
use crate::index::Entry;
use crate::ops::{read, write};
use crate::store::commit::reads::{self, LastReads};
use crate::store::git::history;
use crate::store::{Operation, Parsed, secrets};
use crate::stores::Tx;
use crate::text;

/// One import. It may take many batches, so that a large source never has to be in memory.
pub struct Importer<'t, 'v> {
    tx: &'t mut Tx<'v>,
    report: Report,
    reads: LastReads,
    /// The source ids and slugs of what the user has deleted.
    deleted: OnceCell<HashSet<String>>,
    /// The paths of the stored memories that an item has been matched with, so that no second item takes
    /// them.
    claimed: HashSet<String>,
}

/// The value of an imported memory's `source` key.
fn source(item: &Incoming, hash: Option<&str>) -> Value {
    let fields = Fields::default()
        .with("id", item.id.as_deref())
        .with("hash", hash);
    Value::Map(fields.with("order", item.order.as_deref()))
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
        self.tx.before.report("Importing", done, total);
    }

    /// Imports a batch. An item that cannot be imported is named in the report, and the others go on.
    pub fn take(&mut self, batch: Batch) -> Result<()> {
        self.report.skipped.extend(batch.skipped);
        self.report.notes.extend(batch.notes);
        self.report.not_understood.extend(batch.not_understood);
        let (mut slugs, mut placed) = (HashMap::new(), Vec::new());
        let repo = batch.repo.as_deref().map(CodeRepo::at);
        let own_domain = repo
            .as_ref()
            .map(|repo| read::own_domain(self.tx.everywhere, repo))
            .transpose()?;
        let (mut is_bound, mut unbound) = (false, BTreeSet::new());
        for mut item in batch.items {
            let home = own_domain
                .as_ref()
                .zip(repo.as_ref())
                .filter(|_| item.domain.is_empty());
            item.domain.extend(home.map(|(domain, _)| domain.as_str()));
            match self.place(&mut item) {
                Ok(known) => {
                    if let Some((domain, repo)) = home.filter(|_| known.is_none() && !is_bound) {
                        write::bind(self.tx, domain, repo)?;
                        is_bound = true;
                    }
                    let earlier_domain = known.as_ref().map(|known| known.row.domain.clone());
                    unbound.extend(
                        earlier_domain
                            .filter(|earlier| home.is_some_and(|(own, _)| own != earlier)),
                    );
                    slugs.extend(item.id.clone().map(|id| (id, item.memory.slug())));
                    placed.push((item, known));
                }
                Err(error) => self.skip(&item.label, error)?,
            }
        }
        self.name_unbound(unbound)?;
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
                    None if known.is_none() => self.report.not_understood.push(format!(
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
        for (label, copied) in attachments::copy(self.tx, batch.attachments, own_domain)? {
            match copied {
                Ok(path) => self.report.attachments.extend(path),
                Err(error) => self.skip(&label, error)?,
            }
        }
        Ok(())
    }

    /// Warns of the domains that hold memories of the batch's repository, and that reach every other repository too.
    fn name_unbound(&mut self, domains: BTreeSet<String>) -> Result<()> {
        for domain in domains.into_iter().filter(|domain| domain != read::GLOBAL) {
            let node = self.tx.before.domain_node(&domain)?;
            if node.is_none_or(|node| node.memory.list(Key::Repos).is_empty()) {
                self.report.notes.push(format!(
                    "some of these are in the domain {domain}, which reaches every repository; `memrepo revise REF --domain NAME` moves one"
                ));
            }
        }
        Ok(())
    }

    /// Changes a memory that an earlier import made.
    pub fn change(&mut self, path: &str, edit: impl FnOnce(&mut Memory)) -> Result<()> {
        let mut memory = self.tx.load(path)?;
        edit(&mut memory);
        let slug = memory.slug();
        match self.tx.save(memory) {
            Ok(changed) => self.report.updated.extend(changed.then_some(slug)),
            Err(error) => self.skip(&slug, error)?,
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
        if !self.reads.is_empty() && self.tx.before.exists() && self.tx.before.store.is_own() {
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
        if let Some(old) = item.file.take() {
            let new = item.file.insert(path::portable(&old));
            // Links still use the old name, so it becomes an alias.
            if path::stem(new) != path::stem(&old) {
                item.memory
                    .add_to_list(Key::Aliases, vec![path::stem(&old).into()]);
            }
        }
        let stated = slug::stated(&item.memory.fields)
            .map(str::to_owned)
            .or(item.exact.as_ref().map(|_| item.memory.slug()));
        if let Some(mut known) = self.already_here(item, &domain, stated.as_deref())? {
            let stored = |part| known.memory.source(part);
            let has_former_id =
                stored("id").is_some_and(|id| item.former_ids.iter().any(|former| former == id));
            let has_moved =
                stored("id") == item.id.as_deref() && stored("order") != item.order.as_deref();
            if has_former_id || (has_moved && item.order.is_some()) {
                known
                    .memory
                    .set(Key::Source, source(item, known.memory.source("hash")));
                self.tx.put(known.memory.clone())?;
            }
            self.claimed.insert(known.row.path.clone());
            self.report.is_known |= item.id.is_some() || known.row.archived;
            if item.exact.is_none() {
                item.memory.set(Key::Slug, known.row.slug.as_str());
                item.memory.path = known.row.path.clone();
            }
            return Ok(Some(known));
        }
        self.tx.refuse_secrets(&item.memory)?;
        let names: Vec<_> = item
            .ids()
            .chain(stated.as_ref().filter(|_| item.id.is_none()))
            .cloned()
            .collect();
        if !item.insisted
            && names.iter().any(|name| {
                self.deleted
                    .get_or_init(|| self.find_deleted().unwrap_or_default())
                    .contains(name)
            })
        {
            self.report.is_known = true;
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
            (Some(_), _) => item
                .ids()
                .map(|id| index.with_source(id))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            (None, Some(slug)) => index.with_slug(slug)?,
            (None, None) => Vec::new(),
        };
        rows.sort_by_key(|row| row.path != item.memory.path);
        let is_its_source = |entry: &Entry| {
            item.id.is_none() || item.ids().any(|id| entry.memory.source("id") == Some(id))
        };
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
        let named = item.file.as_ref().map(|file| Memory {
            path: format!("{domain}/{file}"),
            ..item.memory.clone()
        });
        let mut same_title = index.with_title(&item.memory.title())?;
        same_title.extend(
            named
                .map(|named| index.with_title(&named.title()))
                .transpose()?
                .into_iter()
                .flatten(),
        );
        same_title.retain(|row| row.domain == domain && !(row.archived && row.kind == Kind::Rule));
        let is_duplicate = |entry: &Entry| {
            wording::parts(&entry.memory) == wording::parts(&item.memory)
                && entry.row.kind == item.memory.kind()
        };
        Ok(index
            .entries(same_title)?
            .into_iter()
            .find(|entry| is_unclaimed(entry) && is_duplicate(entry)))
    }

    /// The slugs and source ids of the memories that the user has deleted. Those that an undo removed are
    /// left out, so that they can be imported again.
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
        let (mut memory, hash) = (item.memory.clone(), wording::fingerprint(&item.memory));
        if item.id.is_some() {
            memory.set(Key::Source, source(item, Some(&hash)));
        }
        if let Some(known) = known {
            let changed = update(self.tx, &mut self.report.notes, &known, memory, &hash)?;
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
            let fault = repair::unreadable_value(&memory)
                .map(|fault| format!("{}: {}", item.label, fault.message));
            let [created, updated] = [properties::created(&memory), properties::updated(&memory)];
            // If the stated date cannot be read, today's date is not put in its place.
            let created = created
                .or(updated)
                .or(fault.is_none().then(|| self.tx.moment()));
            for (key, time) in [(Key::Created, created), (Key::Updated, updated.or(created))] {
                if memory.fields.get(key).is_empty() {
                    memory.set(key, time);
                }
            }
            self.tx.put(memory)?;
            self.report.not_understood.extend(fault);
        }
        self.report.added.push(slug);
        Ok(())
    }
}
