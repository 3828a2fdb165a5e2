//! `clone` and `sync`. The network is only ever used outside the store's lock.

mod dropped;
mod dry_run;
mod exchange;
mod join;
mod leftovers;
mod repair;
mod report;

use std::path::Path;
use std::time::Duration;

pub use self::dropped::IfRewritten;
use self::exchange::Exchange;
pub use self::exchange::Options;
pub use self::exchange::commit_shared_mark;
pub use self::join::{is_same_address, shares_history};
pub use self::report::Synced;
use crate::error::{ErrorKind, Result};
use crate::store::commit::lock;
use crate::store::sync::clone::Accept;
use crate::store::sync::{clone, news, remote};
use crate::store::{Message, Network, Operation, Role, StoppedPull, Store, Upstream};
use crate::stores::Stores;
use crate::stores::{OpenStore, Settings};

pub fn clone(
    url: &str,
    root: &Path,
    adopt: bool,
    settings: Settings,
    network: &Network,
) -> Result<Stores> {
    let accept = Accept {
        any_repository: adopt,
        shared: !settings.is_own_store(root),
    };
    clone::clone(url, root, accept, network)?;
    Stores::init(root, true, settings)
}

/// Syncs after a delay, so that a burst of writes makes one sync. A merge or rebase that has stopped is
/// left alone, since the user may be at work on it.
pub fn run_soon(open: &mut OpenStore, delay: Duration, network: &Network) -> Result<()> {
    let Some(waiting) = lock::try_mark_sync_waiting(open.store()) else {
        return Ok(());
    };
    std::thread::sleep(delay);
    let _turn = lock::sync_turn(open.store())?;
    drop(waiting);
    run_now(open, None, network, Options::default(), Synced::default()).map(drop)
}

/// Commits hand edits, fetches, merges and pushes.
pub fn run(
    open: &mut OpenStore,
    remote: Option<&str>,
    network: &Network,
    options: Options,
) -> Result<Synced> {
    if options.dry_run {
        return dry_run::run(open, network);
    }
    open.refuse_project()?;
    if !open.exists() && remote.is_some() {
        open.create_default_store()?;
    }
    let _turn = lock::sync_turn(&Store::open(&open.store().root)?)?;
    open.store().config()?;
    let mut report = Synced::default();
    finish_stopped_pull(open, &mut report)?;
    let mut report = run_now(open, remote, network, options, report)?;
    report.notes.extend(news::take(open.store(), usize::MAX).0);
    Ok(report)
}

/// Syncs each store that has a remote, and lists the user's own first in the result. A store that fails
/// does not stop the rest. If there is no other store to sync or report on, nothing is synced and the
/// result is empty.
pub fn run_all(
    stores: &mut Stores,
    network: &Network,
    options: Options,
) -> Result<Vec<(String, Result<Synced>)>> {
    stores.open_others();
    let asking = dropped::asking_store(stores, options.if_rewritten)?;
    let sync = |open: &mut OpenStore| {
        let if_rewritten = if asking == open.name() {
            options.if_rewritten
        } else {
            IfRewritten::Stop
        };
        open.complete_set_up();
        (
            open.name().to_owned(),
            run(
                open,
                None,
                network,
                Options {
                    if_rewritten,
                    ..options
                },
            ),
        )
    };
    let can_sync =
        |open: &OpenStore| open.store().role != Role::Project && has_remote(open.store());
    let others = stores.each_mut()[1..]
        .iter_mut()
        .filter(|open| can_sync(open));
    let mut all: Vec<_> = others.map(sync).collect();
    let missing = stores.unavailable().iter().cloned();
    all.extend(missing.map(|(name, error)| (name, Err(error))));
    if !all.is_empty() && can_sync(stores.first()) {
        all.insert(0, sync(stores.first_mut()));
    }
    Ok(all)
}

pub fn has_remote(store: &Store) -> bool {
    Upstream::of_store(store).is_some()
}

fn run_now(
    open: &mut OpenStore,
    remote: Option<&str>,
    network: &Network,
    options: Options,
    mut report: Synced,
) -> Result<Synced> {
    let (upstream, previous) = join::choose_remote(open, remote)?;
    let done = Exchange {
        open,
        upstream,
        network,
        options,
        report: &mut report,
        is_moving: previous.as_ref().is_some_and(join::Previous::had_branches),
    }
    .run();
    if let Some(previous) = previous {
        if done
            .as_ref()
            .is_err_and(|error| error.kind == ErrorKind::WrongRemote)
        {
            return previous.restore(open).and(done).map(|()| report);
        } else if let Some(url) = previous.address() {
            open.notice(format!("the remote was {url} until now"));
        }
    }
    remote::record_sync(open.store(), done.as_ref().err(), open.now());
    if done.is_err() {
        // What was merged before the failure stays, so the user has to hear of it.
        report.notes.drain(..).for_each(|note| open.notice(note));
        report
            .rules
            .iter()
            .for_each(|rule| open.notice(format!("the rule {rule} arrived new or changed")));
    }
    done.map(|()| report)
}

fn finish_stopped_pull(open: &mut OpenStore, report: &mut Synced) -> Result<()> {
    let lock = lock::take(open.store())?;
    let git = open.store().git()?;
    let Some(pull) = StoppedPull::find(&git) else {
        return Ok(());
    };
    let before = git.reference(&pull.branch)?;
    report.notes = pull.finish(
        open.store(),
        lock,
        open.now(),
        &Message::new(Operation::Sync, "finish a stopped pull"),
    )?;
    report.note_arrivals(&git, before)
}
