//! Finishes an erasure whose branch has moved, which includes emptying what was derived from the old store.

use super::open::OpenStore;
use crate::error::Result;
use crate::index::Database;
use crate::index::database::TIMEOUT;
use crate::store::commit::lock::{self, Lock};
use crate::store::erase::purge::{self, Pending};

/// A hook leaves this to the next command, since it takes seconds.
pub fn finish(open: &OpenStore, lock: &Lock) -> Result<()> {
    let store = open.store();
    if open.settings.never_wait || !Pending::exists(store) {
        return Ok(());
    }
    let warning = purge::finish(store, lock, || Database::discard(store, TIMEOUT));
    warning?
        .into_iter()
        .for_each(|warning| open.notice(warning));
    Ok(())
}

/// For a reader. If this fails, the next writer says why.
pub fn finish_if_idle(open: &OpenStore) {
    if !open.settings.never_wait
        && Pending::exists(open.store())
        && let Ok(Some(lock)) = lock::try_take(open.store())
    {
        let _ = finish(open, &lock);
    }
}
