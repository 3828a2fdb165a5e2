//! Forgets memories and brings them back.

use super::outcome::{Effect, Outcome};
use crate::error::{ErrorKind, Result};
use crate::format::Memory;
use crate::ops::read;
use crate::store::{Operation, Origin};
use crate::store::{Role, Store, Upstream};
use crate::stores::Tx;

/// Archives a memory. That does not change what the memory says, so `updated` stays.
pub fn forget(tx: &mut Tx, reference: &str, reason: Option<&str>) -> Result<Outcome> {
    let mut memory = tx.load(reference)?;
    memory.require_intact()?;
    memory.archive(
        tx.moment(),
        reason.filter(|reason| !reason.trim().is_empty()),
    );
    tx.did(Operation::Forget, memory.slug());
    if is_unsent(tx.before.store, &memory.path)? {
        tx.before.notice(format!("{0} is only archived, so the next sync still publishes it; `memrepo share {0} --to own` keeps it private", memory.slug()));
    }
    put_if_changed(tx, memory)
}

/// Brings a memory back from the archive, or from history if it was deleted.
pub fn restore(tx: &mut Tx, reference: &str) -> Result<Outcome> {
    let present = tx.load(reference);
    // Another memory may have taken the file name of the one that is meant.
    let may_be_gone = match &present {
        Ok(memory) => !memory.is_archived() && memory.slug() != reference,
        Err(error) => error.kind == ErrorKind::NotFound,
    };
    if let Some((store, _)) = reference
        .split_once(':')
        .filter(|(store, _)| may_be_gone && tx.before.all.part(store).is_some())
    {
        tx.require_store(store)?;
    }
    let reference = reference
        .strip_prefix(&format!("{}:", tx.before.name))
        .unwrap_or(reference);
    let gone = if may_be_gone {
        read::deleted(tx.before, reference)?
    } else {
        None
    };
    let gone = gone.filter(|file| {
        tx.before
            .index
            .with_slug(&file.slug().unwrap_or_default())
            .is_ok_and(|rows| rows.is_empty())
    });
    let mut memory = match &gone {
        Some(file) => {
            let path = tx.free_path(&file.path);
            tx.set_origin(&path, Origin::History);
            tx.put_file(&path, Some(file.bytes.clone()))?;
            Memory::parse(&path, &file.bytes)
        }
        None => present?,
    };
    memory.unarchive();
    tx.did(Operation::Restore, memory.slug());
    let outcome = put_if_changed(tx, memory)?;
    Ok(if gone.is_some() {
        Outcome::of_change(outcome.path, true)
    } else {
        outcome
    })
}

pub fn put_if_changed(tx: &mut Tx, memory: Memory) -> Result<Outcome> {
    let outcome = Outcome::of_change(
        memory.path.clone(),
        memory.problem.is_none() && memory.is_changed(),
    );
    if outcome.effect == Effect::Changed {
        tx.put(memory)?;
    }
    Ok(outcome)
}

/// Whether a file is in a shared store, and has not reached its remote yet.
fn is_unsent(store: &Store, path: &str) -> Result<bool> {
    let is_shared = matches!(store.role, Role::Shared { .. });
    let Some(upstream) = is_shared.then(|| Upstream::of_store(store)).flatten() else {
        return Ok(false);
    };
    let git = store.git()?;
    Ok(git.snapshot(upstream.tip(&git)?)?.get(path)?.is_none())
}
