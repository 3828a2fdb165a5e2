//! The person's look at what agents have written.

use crate::error::{Result, bail};
use crate::format::{Key, shape};
use crate::index::{self, Entry, Row};
use crate::ops::read;
use crate::ops::write::{self, Outcome};
use crate::store::Operation;
use crate::stores::{Tx, View};

/// The memories that wait for review, latest change first.
pub fn waiting(view: &View, domain: Option<&str>) -> Result<Vec<Row>> {
    in_domain(view, index::unreviewed(view.index)?, domain)
}

/// Those, and then the others whose code has changed.
pub fn waiting_or_in_doubt(view: &View, domain: Option<&str>) -> Result<Vec<Row>> {
    let in_doubt = read::in_doubt(view)?
        .into_iter()
        .filter(|row| !row.unreviewed);
    in_domain(
        view,
        index::unreviewed(view.index)?
            .into_iter()
            .chain(in_doubt)
            .collect(),
        domain,
    )
}

fn in_domain(view: &View, mut rows: Vec<Row>, domain: Option<&str>) -> Result<Vec<Row>> {
    let domains = domain.map(|name| view.domain_names(name)).transpose()?;
    rows.retain(|row| {
        !row.broken
            && domains
                .as_ref()
                .is_none_or(|names| names.contains(&row.domain))
    });
    Ok(rows)
}

/// Records that a person has kept a memory. That is no change to it, so `updated` stays.
pub fn keep(tx: &mut Tx, reference: &str) -> Result<Outcome> {
    if let Some(agent) = tx.agent() {
        bail!("only a person can keep a memory, and this was started by {agent}";
            "run it in a terminal of your own");
    }
    let memory = tx.load_live(reference)?;
    memory.require_intact()?;
    shape::require_ours(&memory, Key::Reviewed)?;
    tx.did(Operation::Review, format!("keep {}", memory.slug()));
    let now = tx.moment();
    write::put_if_changed(tx, memory.with(Key::Reviewed, now))
}

/// The same for the version that the person was shown. Fails if it has changed since.
pub fn keep_shown(tx: &mut Tx, shown: &Entry) -> Result<Outcome> {
    tx.require_store(&shown.row.store)?;
    if tx.before.index.blob_at(&shown.row.path)? != Some(shown.blob) {
        bail!("{} changed while it was shown", shown.row.slug; "review it again");
    }
    // The person has seen what became of its code, too.
    if read::code_changes(tx.before, shown).is_some() {
        write::confirm(tx, &shown.row.path)?;
    }
    keep(tx, &shown.row.path)
}

/// Keeps all that wait in one store. One that cannot be marked is named, and does not block the others.
pub fn keep_all(tx: &mut Tx, domain: Option<&str>) -> Result<Vec<Outcome>> {
    let mut kept = Vec::new();
    for row in waiting(tx.before, domain)? {
        let foreign = shape::require_ours(&tx.load(&row.path)?, Key::Reviewed).err();
        match tx
            .obstacle(&row.path)?
            .map(|why| why.to_string())
            .or(foreign.map(|error| error.message))
        {
            Some(why) => tx.before.notice(format!("{} still waits: {why}", row.slug)),
            None => kept.push(keep(tx, &row.path)?),
        }
    }
    Ok(kept)
}
