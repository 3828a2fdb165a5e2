//! A person's answers in `review`.

use super::review_list::{Reason, unreviewed};
use crate::error::{Result, bail};
use crate::format::{Edge, Key, Memory, Relation, shape};
use crate::index::Entry;
use crate::ops::write::{self, Outcome};
use crate::store::Operation;
use crate::stores::Tx;

/// Records that a person has kept a memory. That is no change to it, so `updated` stays.
pub fn keep(tx: &mut Tx, reference: &str) -> Result<Outcome> {
    let memory = tx.load_live(reference)?;
    put_kept(tx, memory)
}

fn put_kept(tx: &mut Tx, memory: Memory) -> Result<Outcome> {
    if let Some(agent) = tx.agent() {
        bail!("only a person can keep a memory, and this was started by {agent}";
            "run it in a terminal of your own");
    }
    memory.require_intact()?;
    shape::require_ours(&memory, Key::Reviewed)?;
    tx.did(Operation::Review, format!("keep {}", memory.slug()));
    let now = tx.moment();
    write::put_if_changed(tx, memory.with(Key::Reviewed, now))
}

/// Keeps the version of a memory that the person was shown, and settles the reasons for review that were
/// shown with it. Fails if the memory has changed since.
pub fn keep_shown(tx: &mut Tx, shown: &Entry, reasons: &[Reason]) -> Result<Outcome> {
    tx.require_store(&shown.row.store)?;
    if tx.before.index.blob_at(&shown.row.path)? != Some(shown.blob) {
        bail!("{} changed while it was shown", shown.row.slug; "review it again");
    }
    if reasons.contains(&Reason::CodeChanged) || reasons.contains(&Reason::CodeGone) {
        write::confirm(tx, &shown.row.path)?;
    }
    let mut memory = tx.load_live(&shown.row.path)?;
    for reason in reasons {
        if let Reason::Contradiction(other) = reason {
            let both_hold = Edge {
                verdict: Some("false_positive".into()),
                ..Edge::new(Relation::Resolved, other)
            };
            write::attach(tx, &mut memory, &both_hold)?;
        }
    }
    put_kept(tx, memory)
}

/// Keeps the version that the person was shown, and has it supersede another memory.
pub fn keep_in_place_of(tx: &mut Tx, shown: &Entry, old: &str) -> Result<Outcome> {
    keep_shown(tx, shown, &[])?;
    replace(tx, old, &shown.row.path)
}

/// Makes the memory `new` supersede `old`. That does not mark `new` as kept, since the person may have seen
/// only its title.
pub fn replace(tx: &mut Tx, old: &str, new: &str) -> Result<Outcome> {
    write::connect(tx, new, &Edge::new(Relation::Supersedes, old))
}

/// Keeps every unreviewed memory of one store. A memory that cannot be marked gets a notice, and does not
/// block the others.
pub fn keep_all(tx: &mut Tx, domain: Option<&str>) -> Result<Vec<Outcome>> {
    let mut kept = Vec::new();
    for row in unreviewed(tx.before, domain)? {
        let foreign = shape::require_ours(&tx.load(&row.path)?, Key::Reviewed).err();
        match tx
            .obstacle(&row.path)?
            .map(|why| why.to_string())
            .or(foreign.map(|error| error.message))
        {
            Some(why) => tx
                .before
                .notice(format!("{} still waits for review: {why}", row.slug)),
            None => kept.push(keep(tx, &row.path)?),
        }
    }
    Ok(kept)
}
