//! `sync --dry-run`, which fetches, and changes no file or branch of the store.

use super::dropped;
use super::join;
use super::report::Synced;
use crate::error::{Hint, Result, bail};
use crate::ops::erase;
use crate::ops::read;
use crate::store::Objection;
use crate::store::commit::{lock, reads};
use crate::store::sync::gate::Gate;
use crate::store::sync::rewritten::{self, Dropped};
use crate::store::{Network, Store, Upstream};
use crate::stores::OpenStore;

pub fn run(open: &mut OpenStore, network: &Network) -> Result<Synced> {
    open.refuse_project()?;
    let store = open.store().clone();
    let _turn = lock::sync_turn(&Store::open(&store.root)?)?;
    let git = store.git()?;
    let Some(mut upstream) = Upstream::of(&git, &git.writable_branch()?) else {
        bail!("the store has no remote"; Hint::GiveRemote);
    };
    let (theirs, ours) = (upstream.fetch(&store, network)?, git.head()?);
    join::check_fetched(open, &git, &upstream, theirs, false)?;
    let mut report = Synced {
        remote: upstream.url.clone(),
        branch: upstream.branch.clone(),
        dry_run: true,
        ..Synced::default()
    };
    let former = rewritten::former_tips(&store, &git, &upstream);
    if let Some(theirs) = theirs
        && let Some(dropped) = Dropped::find(&git, &former, theirs)?
    {
        if erase::notices(&store, &git, &upstream)?.is_empty() {
            return Err(dropped::question(open, &git, &upstream, &dropped, theirs)?);
        }
        bail!("something was erased from the remote, and what a sync brings is known only once this clone has followed"; "run `memrepo sync`");
    }
    let bases = ours
        .zip(theirs)
        .map(|(ours, theirs)| git.merge_bases(ours, theirs))
        .transpose()?;
    let base = bases.and_then(|bases| bases.first().copied());
    report.note_changes(&git, base, theirs.or(base))?;
    let mut paths = open.alone().read(|view| read::committable(&view.first()))?;
    let gate = Gate::new(&store, &git, Vec::from_iter(theirs));
    for delta in git.diff(base, ours)? {
        let private = delta
            .new
            .map(|blob| gate.private_slug_in_file(&delta.path, blob));
        match private.transpose()?.flatten() {
            Some(slug) => report.notes.push(format!(
                "not sent: {}: {}",
                delta.path,
                Objection::Private(slug)
            )),
            None => paths.push(delta.path),
        }
    }
    paths.retain(|path| !reads::is_file(path));
    paths.sort();
    paths.dedup();
    (report.sent, report.to_send) = (paths.len(), paths);
    Ok(report)
}
