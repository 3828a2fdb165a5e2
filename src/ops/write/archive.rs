//! Forgets memories and brings them back.

use super::outcome::{Effect, Outcome};
use crate::error::{ErrorKind, Result};
use crate::format::Memory;
use crate::session::Tx;
use crate::store::commit::guard::Origin;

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
        let present = self.load(reference);
        // Another memory may have taken the file name of the one that is meant.
        let may_be_gone = match &present {
            Ok(memory) => !memory.is_archived() && memory.slug() != reference,
            Err(error) => error.kind == ErrorKind::NotFound,
        };
        let gone = if may_be_gone {
            self.deleted(reference)?
        } else {
            None
        };
        let gone = gone.filter(|file| {
            self.index
                .with_slug(&file.slug().unwrap_or_default())
                .is_ok_and(|rows| rows.is_empty())
        });
        let mut memory = match &gone {
            Some(file) => {
                let path = self.free_path(&file.path);
                self.set_origin(&path, Origin::History);
                self.put_file(&path, Some(file.bytes.clone()))?;
                Memory::parse(&path, &file.bytes)
            }
            None => present?,
        };
        memory.unarchive();
        self.did("restore", memory.slug());
        let outcome = self.put_if_changed(memory)?;
        Ok(if gone.is_some() {
            Outcome::of_change(outcome.path, true)
        } else {
            outcome
        })
    }

    pub fn put_if_changed(&mut self, memory: Memory) -> Result<Outcome> {
        let outcome = Outcome::of_change(
            memory.path.clone(),
            memory.problem.is_none() && memory.is_changed(),
        );
        if outcome.effect == Effect::Changed {
            self.put(memory)?;
        }
        Ok(outcome)
    }
}
