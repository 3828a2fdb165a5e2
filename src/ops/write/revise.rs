//! Changes and deletes memories.

use super::cite::set_citations;
use super::connect::attach;
use super::create::edge_to_named;
use super::outcome::Outcome;
use crate::error::{Hint, Result, bail};
use crate::format::shape;
use crate::format::slug;
use crate::format::source::tidy_body;
use crate::format::{Fields, Key, Kind, Memory, Moment, Status, Value, keys, path, repair};
use crate::index::Entry;
use crate::ops::read;
use crate::store::{Operation, Origin};
use crate::stores::Tx;

/// The changes to make to one memory. What is not given stays as it is.
#[derive(Debug, Clone, Default)]
pub struct Revision {
    /// The keys to set, with their values. An empty value clears its key.
    pub fields: Vec<(Key, Value)>,
    pub body: Option<String>,
    /// Text for the end of the body.
    pub append: Option<String>,
    /// The domain to move the memory to. A move needs a `reason`.
    pub domain: Option<String>,
    pub reason: Option<String>,
    /// Projects and entities to link to, by name.
    pub subjects: Vec<(Kind, String)>,
    /// The citations that replace the memory's own, each as `PATH` or `PATH#SYMBOL`.
    pub cites: Option<Vec<String>>,
}

impl Revision {
    /// Sets a key if a value was given.
    pub fn with(mut self, key: Key, value: Option<impl Into<Value>>) -> Self {
        self.fields.extend(value.map(|value| (key, value.into())));
        self
    }

    pub fn with_body(self, body: Option<String>) -> Self {
        Self { body, ..self }
    }

    /// Fails if no field was given, which on the command line is a mistake.
    pub fn required(self) -> Result<Self> {
        if self.fields.is_empty()
            && self.body.is_none()
            && self.append.is_none()
            && self.domain.is_none()
            && self.subjects.is_empty()
            && self.cites.is_none()
        {
            bail!("nothing to change was given"; Hint::GiveField);
        }
        Ok(self)
    }

    /// Sets the kind. `transient` is an older way to give the kind, and is ignored if `kind` is given.
    pub fn with_kind(self, kind: Option<String>, transient: Option<bool>) -> Self {
        let implied = transient.map(Kind::of_flag);
        self.with(Key::Kind, kind.or(implied.map(|kind| kind.name().into())))
    }

    fn get(&self, key: Key) -> Option<&Value> {
        self.fields
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value)
    }

    /// Fails if the revision would clear the title, or a decision's rationale. The commands for a single
    /// kind of memory need this, since they know a memory by its title.
    fn refuse_clearing(&self, noun: &str) -> Result<()> {
        let clears = |key| self.get(key).is_some_and(Value::is_empty);
        if noun == Kind::Decision.name() && clears(Key::Why) {
            bail!("a decision's rationale cannot be cleared"; Hint::GiveRationale);
        } else if clears(Key::Title) {
            bail!("the {noun}'s name cannot be cleared"; Hint::GiveName);
        }
        Ok(())
    }

    pub fn apply(&self, memory: &mut Memory) -> Result<()> {
        memory.require_intact()?;

        for (key, value) in &self.fields {
            shape::require_ours(memory, *key)?;
            match keys::is_word_list(key) {
                true => memory.set_list(
                    key,
                    value.scalars().into_iter().map(str::to_owned).collect(),
                ),
                false if *key == Key::Kind => {
                    let kind = Kind::parse(value.as_text().unwrap_or_default())?;
                    if memory.kind_name() != kind.name() {
                        memory.set(key, kind.name())
                    }
                }
                false if keys::is_date(key) && !value.is_empty() => {
                    let moment = Moment::parse(value.as_text().unwrap_or_default())?;
                    if memory.moment(key) != Some(moment) {
                        memory.set(key, moment)
                    }
                }
                false => memory.set(key, value.clone()),
            }
        }
        self.body.iter().for_each(|body| memory.set_body(body));
        if let Some(more) = self
            .append
            .as_deref()
            .map(tidy_body)
            .filter(|more| !more.is_empty())
        {
            // A list item is added to a list that ends the body. Any other text becomes a paragraph of its
            // own.
            let is_item = |line: Option<&str>| {
                line.is_some_and(|line| {
                    ["- ", "* "]
                        .iter()
                        .any(|mark| line.trim_start().starts_with(mark))
                })
            };
            let gap = if is_item(memory.body().lines().last()) && is_item(more.lines().next()) {
                "\n"
            } else {
                "\n\n"
            };
            memory.set_body(&format!("{}{gap}{more}", memory.body()));
        }
        if self.get(Key::Paths).is_some() {
            read::check_triggers(memory)?;
        }
        if memory.text(Key::Title).is_none()
            && memory.body().is_empty()
            && (self.body.is_some() || self.get(Key::Title).is_some())
        {
            bail!("{} would be left with no text", memory.slug(); "give it a title or a body");
        }
        Ok(())
    }
}

/// Changes the given fields of a memory. The slug and every edge survive.
pub fn revise(tx: &mut Tx, reference: &str, revision: &Revision) -> Result<Outcome> {
    let mut memory = tx.load_live(reference)?;
    revision.apply(&mut memory)?;
    if let Some(cites) = &revision.cites {
        set_citations(tx, &mut memory, cites)?;
    }
    for (kind, name) in &revision.subjects {
        let edge = edge_to_named(tx, *kind, name, &memory.domain())?;
        attach(tx, &mut memory, &edge)?;
    }
    if let Some(domain) = &revision.domain {
        move_to(
            tx,
            &mut memory,
            domain,
            revision.reason.as_deref().unwrap_or_default(),
        )?;
    }
    save_revised(tx, memory)
}

/// Revises a memory that has to be of one of these kinds, for a command such as `rule` or `goal`. `noun` is
/// the word for those kinds in errors.
pub fn revise_of(
    tx: &mut Tx,
    reference: &str,
    kinds: &[Kind],
    noun: &str,
    revision: &Revision,
) -> Result<Outcome> {
    let memory = tx.before.get_of(reference, kinds, noun)?.memory;
    revision.refuse_clearing(noun)?;
    revise(tx, &memory.path, revision)
}

/// Moves a memory that is about to be saved to another domain. Nothing happens if `domain` is a name or
/// alias of its current domain.
pub fn move_to(tx: &mut Tx, memory: &mut Memory, domain: &str, reason: &str) -> Result<()> {
    let (old, new) = (memory.domain(), tx.before.domain(domain)?);
    if old == new {
        return Ok(());
    } else if reason.trim().is_empty() {
        bail!("a reason is required when changing domain";
            "say why {} belongs in {new}", memory.slug());
    } else if memory.kind() == Kind::Domain {
        bail!("{} is the domain's own node", memory.slug();
            "use `memrepo domain rename` or `domain merge`");
    }
    tx.before.announce_if_new(&new)?;
    tx.relocate(
        memory,
        &format!("{}/{}", tx.folder(&new), path::below_domain(&memory.path)),
    )?;
    memory.set(Key::Updated, tx.moment());
    // The domain decides where a memory reaches agents, so an agent's move needs review as a rewrite does.
    tx.attribute(memory)?;
    tx.put(memory.clone())?;
    tx.reasons.push((
        memory.slug(),
        format!("domain (was {old} → {new}): {}", reason.trim()),
    ));
    Ok(())
}

/// Records that a memory came up again. That is neither a change to it nor a read.
pub fn mention(tx: &mut Tx, reference: &str, context: Option<&str>) -> Result<Outcome> {
    let mut memory = tx.load_live(reference)?;
    if !tx.before.store.is_own() {
        bail!("{} is shared, and others would see where it came up", memory.slug(); "write a note of your own that links to it");
    }
    let mention = Fields::default()
        .with("at", tx.moment())
        .with("context", context.map(str::trim));
    memory.push(Key::Mentions, Value::Map(mention));
    tx.did(Operation::Mention, memory.slug());
    let path = memory.path.clone();
    tx.put(memory).map(|()| Outcome::of_change(path, true))
}

pub fn save_revised(tx: &mut Tx, memory: Memory) -> Result<Outcome> {
    tx.did(Operation::Revise, memory.slug());
    let moved = tx.before.index.at_path(&memory.path)?.is_none();
    Ok(Outcome::of_change(
        memory.path.clone(),
        tx.save(memory)? || moved,
    ))
}

/// Revises a decision. Setting the status `archived` archives it, and setting any other status brings it
/// back.
pub fn update_decision(tx: &mut Tx, reference: &str, revision: &Revision) -> Result<Outcome> {
    let mut memory = tx
        .before
        .get_of(reference, &[Kind::Decision], "decision")?
        .memory;
    revision.refuse_clearing("decision")?;
    revision.apply(&mut memory)?;
    match revision.get(Key::Status).and_then(Value::as_text) {
        Some(_) if Status::of(memory.text(Key::Status)) == Status::Archived => {
            memory.archive(tx.moment(), None)
        }
        Some(_) => memory.unarchive(),
        None => {}
    }
    save_revised(tx, memory)
}

/// Replaces a memory's file with the text that the user saved in an editor. `opened` is the version that
/// the editor was given.
pub fn replace_text(tx: &mut Tx, opened: &Entry, bytes: &[u8]) -> Result<Outcome> {
    let Entry { row, blob, .. } = opened;
    tx.require_store(&row.store)?;
    if tx.before.index.blob_at(&row.path)? != Some(*blob) {
        bail!("{} changed while the editor was open", row.path;
            "run `memrepo edit {}` again", row.slug);
    }
    let mut edited = Memory::parse(&row.path, bytes);
    edited.require_intact()?;
    if edited.source.text.trim().is_empty() {
        bail!("the text is empty, so nothing was changed"; "to delete the memory, delete its file");
    } else if let Some(bad) = repair::unreadable_value(&edited)
        .filter(|_| repair::unreadable_value(&opened.memory).is_none())
    {
        bail!("{}:{}: {}", row.path, bad.line, bad.message);
    }
    let is_shared = tx.before.index.with_slug(&row.slug)?.len() > 1;
    match slug::stated(&edited.fields) {
        None if !is_shared => edited.set(Key::Slug, row.slug.as_str()),
        Some(slug) if slug != row.slug && !is_shared && !row.broken => {
            bail!("the slug {} is the memory's identity, and links depend on it", row.slug;
                "put it back, and add {slug} under `aliases` instead")
        }
        _ => {}
    }
    tx.did(Operation::Edit, edited.slug());
    tx.set_origin(&row.path, Origin::Reworked);
    tx.put(edited.with(Key::Updated, tx.moment()))?;
    Ok(Outcome::of_change(row.path.clone(), true))
}
