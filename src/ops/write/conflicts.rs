//! Settles the conflicts that merges have recorded.

use super::outcome::Outcome;
use super::revise::move_to;
use crate::error::{Result, bail};
use crate::format::merge::{self, conflict};
use crate::format::{Conflict, Key, Memory};
use crate::index::files;
use crate::store::git::history;
use crate::store::sync::merge::original_among;
use crate::store::{Operation, Origin, Version};
use crate::stores::Tx;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Keep {
    Shown,
    Other,
}

pub fn resolve_conflict(tx: &mut Tx, reference: &str, keep: Keep) -> Result<Outcome> {
    let mut memory = tx.load(reference)?;
    if !conflict::any(&memory) {
        bail!("{} has no conflict", memory.slug(); "`memrepo resolve` lists those that have");
    }
    let conflicts = conflict::all(&memory);
    let rivals = |field: &str| {
        conflicts
            .iter()
            .filter(|other| other.field == field)
            .count()
    };
    if keep == Keep::Other
        && let Some(many) = conflicts
            .iter()
            .find(|one| one.field != "edges" && rivals(&one.field) > 1)
    {
        bail!("{} has {} other values for `{}`", memory.slug(), rivals(&many.field), many.field;
            "choose among them with `memrepo edit {}`", memory.slug());
    }
    memory.set(Key::Conflicts, "");
    for conflict in conflicts.iter().filter(|_| keep == Keep::Other) {
        match conflict.field.as_str() {
            "domain" => move_to(
                tx,
                &mut memory,
                conflict.other.as_text().unwrap_or_default(),
                "a conflict was settled",
            )?,
            "body" => {
                let base = body_when_it_arose(tx, &memory, conflict)?;
                let other = conflict.other.as_text();
                let merged = merge::lines::merge(&base, memory.body(), other.unwrap_or_default());
                memory.set_body(&merged.other);
            }
            _ => conflict::take_other(&mut memory, conflict)?,
        }
    }
    tx.did(Operation::Resolve, memory.slug());
    Ok(Outcome::of_change(memory.path.clone(), tx.save(memory)?))
}

/// The body as it was when the conflict arose. As the merge base, it lets later edits survive.
fn body_when_it_arose(tx: &Tx, memory: &Memory, conflict: &Conflict) -> Result<String> {
    let mut body = memory.body().to_owned();
    if let Some((git, head)) = tx.before.past()? {
        for step in history::file_history(&git, head, &memory.path) {
            let version = step?.1.new;
            match version.as_ref().and_then(Version::memory) {
                Some(earlier) if conflict::all(earlier).contains(conflict) => {
                    body = earlier.body().into()
                }
                _ => break,
            }
        }
    }
    Ok(body)
}

/// Settles a conflict copy of a file, by deleting the copy or by replacing the original with it. Returns
/// the original's path.
pub fn resolve_copy(tx: &mut Tx, copy: &str, keep: Keep) -> Result<String> {
    let original = original_among(copy, &files::all(tx.before.index.first())?).unwrap_or_default();
    if keep == Keep::Other {
        tx.set_origin(&original, Origin::Moved(copy.into()));
        tx.put_file(&original, tx.before.store.read(copy)?)?;
    }
    tx.did(Operation::Resolve, &original);
    tx.put_file(copy, None).map(|()| original)
}
