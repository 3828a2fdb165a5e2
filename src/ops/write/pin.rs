//! Pins a memory, so that it comes at every session start.

use super::outcome::Outcome;
use crate::error::{Result, bail};
use crate::format::{Key, Kind, shape};
use crate::store::Operation;
use crate::stores::Tx;

pub fn set_pinned(tx: &mut Tx, reference: &str, pinned: bool) -> Result<Outcome> {
    let mut memory = tx.load_live(reference)?;
    shape::require_ours(&memory, Key::Pinned)?;
    if pinned && memory.kind() == Kind::Domain {
        bail!("{} is a domain's node, which reaches no agent", memory.slug();
            "pin its memories, or make the domain always on");
    } else if pinned != memory.flag(Key::Pinned) {
        memory.set(Key::Pinned, pinned.then_some(true));
    }
    tx.did(
        if pinned {
            Operation::Pin
        } else {
            Operation::Unpin
        },
        memory.slug(),
    );
    Ok(Outcome::of_change(memory.path.clone(), tx.save(memory)?))
}
