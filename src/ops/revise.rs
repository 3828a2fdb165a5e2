//! Changes and deletes memories.

use super::create::Outcome;
use super::{Entry, Tx};
use crate::error::{Result, bail};
use crate::memory::{Kind, Memory, Value, keys};

/// The changes to make to one memory. What is not given stays as it is.
#[derive(Debug, Clone, Default)]
pub struct Revision {
    /// An empty value clears its key.
    pub fields: Vec<(&'static str, Value)>,
    pub body: Option<String>,
}

impl Revision {
    /// Sets a key if a value was given.
    pub fn with(mut self, key: &'static str, value: Option<impl Into<Value>>) -> Self {
        self.fields.extend(value.map(|value| (key, value.into())));
        self
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.fields
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value)
    }

    fn apply(&self, memory: &mut Memory) -> Result<()> {
        memory.require_intact()?;
        if self.fields.is_empty() && self.body.is_none() {
            bail!("nothing to change was given"; "pass a field; --help lists them");
        }
        for (key, value) in &self.fields {
            match keys::WORD_LISTS.contains(key) {
                true => memory.set_list(
                    key,
                    value.scalars().into_iter().map(str::to_owned).collect(),
                ),
                false => memory.set(key, value.clone()),
            }
        }
        self.body.iter().for_each(|body| memory.set_body(body));
        if memory.text("title").is_none()
            && memory.body().is_empty()
            && (self.body.is_some() || self.get("title").is_some())
        {
            bail!("{} would be left with no text", memory.slug(); "give it a title or a body");
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Only the given fields change. The slug and every edge survive.
    pub fn revise(&mut self, reference: &str, revision: &Revision) -> Result<Outcome> {
        let mut memory = self.load(reference)?;
        revision.apply(&mut memory)?;
        self.save_revised(memory)
    }

    fn save_revised(&mut self, memory: Memory) -> Result<Outcome> {
        self.did("revise", memory.slug());
        Ok(Outcome::of_change(memory.path.clone(), self.save(memory)?))
    }

    /// The status `archived` archives a decision, and any other brings it back.
    pub fn update_decision(&mut self, reference: &str, revision: &Revision) -> Result<Outcome> {
        let mut memory = self
            .get_of(reference, &[Kind::Decision], "decision")?
            .memory;
        if revision.get("why").is_some_and(Value::is_empty) {
            bail!("a decision's rationale cannot be cleared"; "give a new one with --rationale");
        } else if revision.get("title").is_some_and(Value::is_empty) {
            bail!("a decision's name cannot be cleared"; "give a new one with --name");
        }
        revision.apply(&mut memory)?;
        match revision.get("status").and_then(Value::as_text) {
            Some(status) if status.trim().eq_ignore_ascii_case("archived") => {
                memory.archive(self.moment(), None)
            }
            Some(_) => memory.unarchive(),
            None => {}
        }
        self.save_revised(memory)
    }

    /// Takes the text that a user saved in an editor, in place of `opened`.
    pub fn replace_text(&mut self, opened: &Entry, bytes: &[u8]) -> Result<Outcome> {
        let Entry { row, blob, .. } = opened;
        if self.index.blob_at(&row.path)? != Some(*blob) {
            bail!("{} changed while the editor was open", row.path; "run `memrepo edit {}` again", row.slug);
        }
        let mut edited = Memory::parse(&row.path, bytes);
        edited.require_intact()?;
        if edited.source_text().trim().is_empty() {
            bail!("the text is empty, so nothing was changed"; "to delete the memory, delete its file");
        } else if let Some(bad) = edited
            .unreadable_value()
            .filter(|_| opened.memory.unreadable_value().is_none())
        {
            bail!("{}:{}: {}", row.path, bad.line, bad.message);
        }
        let is_shared = self.index.with_slug(&row.slug)?.len() > 1;
        match edited.text("slug") {
            None if !is_shared => edited.set("slug", row.slug.as_str()),
            Some(slug) if slug != row.slug && !is_shared && !row.broken => {
                bail!("the slug {} is the memory's identity, and links depend on it", row.slug;
                    "put it back, and add {slug} under `aliases` instead")
            }
            _ => {}
        }
        self.did("edit", edited.slug());
        self.put(edited.with("updated", self.moment()))?;
        Ok(Outcome::of_change(row.path.clone(), true))
    }

    /// Deletes memories, and names the edges that now lead nowhere.
    pub fn delete(&mut self, entries: &[Entry]) -> Result<()> {
        let going: std::collections::HashSet<_> =
            entries.iter().map(|entry| entry.row.id).collect();
        for entry in entries {
            self.did("delete", &entry.row.slug);
            self.remove(&entry.memory)?;
            for (source, rel) in self
                .index
                .sources(entry.row.id)?
                .iter()
                .filter(|(source, _)| !going.contains(&source.id))
            {
                self.notice(format!(
                    "left dangling: {} {rel} {}",
                    source.slug, entry.row.slug
                ));
            }
        }
        Ok(())
    }
}
