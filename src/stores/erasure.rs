//! Finishes an erasure whose branch has moved, which includes emptying what was derived from the old store.

use std::fs;

use super::open::Session;
use crate::error::Result;
use crate::index::database::TIMEOUT;
use crate::index::{Database, path_log};
use crate::search::vectors;
use crate::store::commit::lock::{self, Lock};
use crate::store::erase::purge::{self, Pending};

/// What is known of each code repository, and the commits of which nothing was left to undo.
pub const CODE_CACHES: &str = "code";
pub const SPENT: &str = "spent";

/// A hook leaves this to the next command, since it takes seconds.
pub fn finish(session: &Session, lock: &Lock) -> Result<()> {
    let store = &session.store;
    if session.settings.never_wait || !Pending::exists(store) {
        return Ok(());
    }
    let warning = purge::finish(store, lock, || {
        Database::discard(store, TIMEOUT);
        path_log::discard(store);
        for folder in [vectors::FOLDER, CODE_CACHES, SPENT] {
            let _ = fs::remove_dir_all(store.state(folder));
        }
    });
    warning?
        .into_iter()
        .for_each(|warning| session.notice(warning));
    Ok(())
}

/// For a reader. If this fails, the next writer says why.
pub fn finish_if_idle(session: &Session) {
    if !session.settings.never_wait
        && Pending::exists(&session.store)
        && let Ok(Some(lock)) = lock::try_take(&session.store)
    {
        let _ = finish(session, &lock);
    }
}
