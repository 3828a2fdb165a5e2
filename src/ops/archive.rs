//! Forgets memories and brings them back.

use super::Tx;
use super::create::Outcome;
use crate::error::{ErrorKind, Result, bail};
use crate::memory::Memory;

impl Tx<'_> {
    /// Archiving is no change to what a memory says, so `updated` stays.
    pub fn forget(&mut self, reference: &str, reason: Option<&str>) -> Result<Outcome> {
        let mut memory = self.load(reference)?;
        memory.require_intact()?;
        memory.archive(
            self.moment(),
            reason.filter(|reason| !reason.trim().is_empty()),
        );
        self.did("forget", memory.slug());
        self.put_if_changed(memory)
    }

    /// Brings a memory back from the archive, or from history if it was deleted.
    pub fn restore(&mut self, reference: &str) -> Result<Outcome> {
        let mut memory = match self.load(reference) {
            Err(missing) if missing.kind == ErrorKind::NotFound => {
                let file = self.deleted(reference)?.ok_or(missing)?;
                let mut memory = Memory::parse(&self.free_path(&file.path), &file.bytes);
                if self.index.with_slug(&memory.slug())?.pop().is_some() {
                    bail!("{} is in the store under another title", memory.slug(); "`memrepo log {}` shows its past", memory.slug());
                }
                self.put_file(&memory.path, Some(file.bytes))?;
                self.did("restore", memory.slug());
                memory.unarchive();
                return self
                    .put_if_changed(memory)
                    .map(|outcome| Outcome::of_change(outcome.path, true));
            }
            memory => memory?,
        };
        memory.unarchive();
        self.did("restore", memory.slug());
        self.put_if_changed(memory)
    }

    pub(super) fn put_if_changed(&mut self, memory: Memory) -> Result<Outcome> {
        let outcome = Outcome::of_change(
            memory.path.clone(),
            memory.problem.is_none() && memory.is_changed(),
        );
        if outcome.effect == super::create::Effect::Changed {
            self.put(memory)?;
        }
        Ok(outcome)
    }
}
