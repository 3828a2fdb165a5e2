//! What merges leave behind: conflicts, which a user settles, and damage, which sync mends.

use super::create::Outcome;
use super::{Allow, Entry, Row, Session, Tx, View};
use crate::error::{Result, bail};
use crate::memory::{Memory, merge, path};
use crate::store::changes::Version;
use crate::store::git::FILE;
use crate::store::hand_edits::HandEdit;
use crate::store::merge::{original_of_copy, set_apart};
use crate::store::message;
use crate::store::transaction::Writer;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Keep {
    Shown,
    Other,
}

impl View<'_> {
    pub fn conflicted(&self) -> Result<Vec<Entry>> {
        self.index.entries(self.index.conflicted()?)
    }

    /// The files that hold the other side of something that is no memory, or could not be merged.
    pub fn kept_copies(&self) -> Result<Vec<String>> {
        let mut copies = self.index.kept_copies()?;
        copies.retain(|copy| original_of_copy(copy).is_some());
        Ok(copies)
    }

    /// Slugs, and the paths of kept copies.
    pub fn conflict_names(&self) -> Result<Vec<String>> {
        Ok(self
            .index
            .conflicted()?
            .into_iter()
            .map(|row| row.slug)
            .chain(self.kept_copies()?)
            .collect())
    }
}

impl Tx<'_> {
    pub fn settle(&mut self, reference: &str, keep: Keep) -> Result<Outcome> {
        let mut memory = self.load(reference)?;
        if !memory.has_conflicts() {
            bail!("{} has no conflict", memory.slug(); "`memrepo resolve` lists those that have");
        }
        let conflicts = memory.conflicts();
        memory.set("conflicts", "");
        for conflict in conflicts.iter().filter(|_| keep == Keep::Other) {
            match conflict.field.as_str() {
                "domain" => self.move_to(
                    &mut memory,
                    conflict.other.as_text().unwrap_or_default(),
                    "a conflict was settled",
                )?,
                _ => memory.take_other(conflict)?,
            }
        }
        self.did("resolve", memory.slug());
        Ok(Outcome::of_change(memory.path.clone(), self.save(memory)?))
    }

    /// Deletes a kept copy, or puts it in the place of the file. Returns that file's path.
    pub fn settle_copy(&mut self, copy: &str, keep: Keep) -> Result<String> {
        let original = original_of_copy(copy).unwrap_or_default();
        if keep == Keep::Other {
            self.put_file(&original, self.store.read(copy)?)?;
        }
        self.did("resolve", &original);
        self.put_file(copy, None).map(|()| original)
    }

    /// Every clone makes the same repairs, so none of them moves `updated`.
    fn repair(&mut self, is_held: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        self.did(message::SYNC, "repair what a plain merge left");
        for bad in self
            .index
            .bad_files()?
            .iter()
            .filter(|bad| !is_held(&bad.path))
        {
            if let Some(mended) = self.load(&bad.path)?.remerged() {
                self.put_file(&bad.path, Some(mended))?;
                notes.push(format!(
                    "{} held two versions in one file, which are now merged",
                    bad.path
                ));
            }
        }
        for mut group in self.index.duplicates()? {
            group.retain(|row| !is_held(&row.path));
            for copy in group.iter().skip(1) {
                notes.extend(self.part_or_join(&group[0], copy)?);
            }
        }
        Ok(notes)
    }

    /// Two files with one slug become one if they say the same, and otherwise two memories.
    fn part_or_join(&mut self, original: &Row, copy: &Row) -> Result<Option<String>> {
        let (first, second) = (self.load(&original.path)?, self.load(&copy.path)?);
        let Ok(bytes) = second.to_bytes() else {
            return Ok(None);
        };
        if (first.kind(), first.wording()) == (second.kind(), second.wording())
            && let Some(merged) = merge::merge(None, &first, &second)
        {
            let mut merged = Memory::parse(&original.path, &merged);
            if original.domain != copy.domain {
                merged.note_conflict("domain", copy.domain.as_str().into());
            }
            self.put_file(&copy.path, None)?;
            self.put(merged)?;
            return Ok(Some(format!(
                "{} stood in two files, and now only in {}",
                original.slug, original.path
            )));
        }
        let Some(renamed) = set_apart(&Version::new(&copy.path, FILE, bytes)) else {
            return Ok(None);
        };
        // A file that a person named keeps its name.
        let path = if path::stem(&copy.path) == copy.slug {
            self.free_path(&renamed.path)
        } else {
            copy.path.clone()
        };
        self.put_file(&copy.path, None)?;
        self.put(Memory::parse(&path, &renamed.bytes))?;
        Ok(Some(format!(
            "two different memories were named {}; one is now {}",
            copy.slug,
            renamed.slug().unwrap_or_default()
        )))
    }
}

impl Session {
    /// Mends committed markers, repeated keys and repeated slugs.
    pub(super) fn repair(&self, writer: &Writer, edits: &[HandEdit]) -> Result<Vec<String>> {
        let is_held = |path: &str| {
            edits
                .iter()
                .any(|edit| edit.path == path && edit.held.is_some())
        };
        // This text is committed already, so refusing a secret in it would only jam the sync.
        let allow = Allow {
            secret: true,
            ..Allow::default()
        };
        let (notes, changes, message) =
            self.view(|view| Tx::run(view, allow, |tx| tx.repair(is_held)))?;
        if !changes.is_empty() {
            writer.commit(&changes, &message)?;
            self.catch_up(
                writer,
                changes.into_iter().map(|change| change.path).collect(),
            )?;
        }
        Ok(notes)
    }
}
