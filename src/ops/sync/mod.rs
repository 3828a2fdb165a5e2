//! `clone` and `sync`. The network is only ever used outside the store's lock.

mod dropped;
mod dry_run;
mod repair;
mod report;

use std::path::Path;
use std::time::Duration;

pub use self::dropped::IfRewritten;
pub use self::report::Synced;
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::ops::erase;
use crate::ops::read;
use crate::store::OWN;
use crate::store::commit::{lock, reads};
use crate::store::git::without_passwords;
use crate::store::sync::incoming::Incoming;
use crate::store::sync::proposal::{Proposal, Verdict};
use crate::store::sync::settings::{self, ORIGIN, upstream_settings};
use crate::store::sync::withdrawn;
use crate::store::sync::{clone, news, remote, rewritten};
use crate::store::{
    Allow, Git, Guard, Message, Network, Objection, Oid, Operation, Role, StoppedPull, Store,
    Upstream, Writer,
};
use crate::stores::Stores;
use crate::stores::{OpenStore, Settings};

const MAX_ROUNDS: u32 = 12;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub allow: Allow,
    pub if_rewritten: IfRewritten,
    pub dry_run: bool,
}

pub fn clone(
    url: &str,
    root: &Path,
    adopt: bool,
    settings: Settings,
    network: &Network,
) -> Result<Stores> {
    clone::clone(url, root, adopt, network)?;
    Stores::init(root, true, settings)
}

/// Waits a little, so that a burst of writes makes one sync. A merge or rebase that has
/// stopped is left alone, since the user may be at work on it.
pub fn run_soon(open: &mut OpenStore, delay: Duration, network: &Network) -> Result<()> {
    let Some(waiting) = lock::await_sync(open.store()) else {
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
    report.notes.extend(news::take(open.store()));
    Ok(report)
}

/// Syncs each store that has a remote, the user's own first in the result. One that fails does not stop
/// the others. Empty if there are no others.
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
    let upstream = |git: Git| Upstream::of(&git, &git.branch().ok()?.unwrap_or_default());
    store.git().ok().and_then(upstream).is_some()
}

fn run_now(
    open: &mut OpenStore,
    remote: Option<&str>,
    network: &Network,
    options: Options,
    mut report: Synced,
) -> Result<Synced> {
    let upstream = upstream(open, remote)?;
    let done = exchange(open, upstream.clone(), network, options, &mut report).and_then(|()| {
        // Unsent work may have had edges to what was erased.
        match report.followed_erasure && erase::drop_edges(open)? {
            true => exchange(open, upstream, network, options, &mut report),
            false => Ok(()),
        }
    });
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

fn upstream(open: &OpenStore, url: Option<&str>) -> Result<Upstream> {
    let writer = open.writer()?;
    if let Some(url) = url.map(str::trim) {
        if url.is_empty() || url.starts_with('-') {
            bail!("{url:?} is not the address of a remote"; "give any address that git takes");
        }
        // Git would look for a relative path in the store, and not where the user is.
        let url = std::path::absolute(url)
            .ok()
            .filter(|path| path.exists())
            .map_or(url.into(), |path| path.display().to_string());
        if let Some(old) = Upstream::of(&writer.git, &writer.branch)
            .filter(|old| old.url != without_passwords(&url))
        {
            open.notice(format!("the remote was {} until now", old.url));
            rewritten::forget(open.store(), &writer.git, &old);
            remote::forget_branches(&writer.git, &old)?;
        }
        let fetch = format!("+refs/heads/*:refs/remotes/{ORIGIN}/*");
        let [tracks, _] = upstream_settings(&writer.branch, ORIGIN, "");
        settings::configure(
            open.store(),
            &writer.lock,
            &[
                (format!("remote.{ORIGIN}.url"), url),
                (format!("remote.{ORIGIN}.fetch"), fetch),
                tracks,
            ],
        )?;
    }
    match Upstream::of(&open.store().git()?, &writer.branch) {
        Some(upstream) => Ok(upstream),
        None => bail!("the store has no remote"; Hint::GiveRemote),
    }
}

fn exchange(
    open: &mut OpenStore,
    mut upstream: Upstream,
    network: &Network,
    Options {
        allow,
        if_rewritten,
        ..
    }: Options,
    report: &mut Synced,
) -> Result<()> {
    let mut refused: Option<(Error, Option<Oid>)> = None;
    for round in 1..=MAX_ROUNDS {
        let fetched = upstream.fetch(open.store(), network);
        report
            .notes
            .extend(upstream.warning.take().filter(|_| round == 1));
        // A push that failed though the remote has not moved will fail again.
        if let Some((error, tip)) = refused.take()
            && round > 3
            && fetched.as_ref().ok() == Some(&tip)
        {
            let (name, url) = (open.name(), &upstream.url);
            return Err(match open.store().role {
                Role::Shared { .. } => error.hint(format!("everything is kept here; if that branch is protected, run `memrepo store add {name} {url} --propose`")),
                _ => error,
            });
        }
        if let Ok(theirs) = fetched {
            report.followed_erasure |= erase::follow(open, &upstream)?;
            dropped::settle(open, &upstream, theirs, if_rewritten, report)?;
            if let Some(theirs) = theirs {
                erase::warn_if_back(open.store(), &open.store().git()?, theirs)?;
            }
        }
        let proposes = open.store().role == Role::Shared { proposes: true };
        // An empty remote has no branch to protect yet.
        if let (true, Ok(Some(main))) = (proposes, &fetched) {
            match propose(open, &upstream, *main, network, allow, report) {
                Err(error)
                    if round < 3
                        && (error.kind == ErrorKind::Interfered
                            || error.message.contains("rejected")) =>
                {
                    continue;
                }
                done => return done,
            }
        }
        let head = match merge_fetched(
            open,
            &upstream,
            *fetched.as_ref().unwrap_or(&None),
            allow,
            report,
            None,
        ) {
            Err(error) if error.kind == ErrorKind::Interfered && round < MAX_ROUNDS => {
                continue;
            }
            head => head?,
        };
        let theirs = fetched?;
        let head = match head.filter(|_| !open.store().is_own()) {
            Some(head) if withdrawn::is_in_history(&open.store().git()?, theirs, head)? => {
                withdrawn::squash(&open.writer()?, theirs)?
            }
            _ => head,
        };
        let Some(head) = head.filter(|head| Some(*head) != theirs) else {
            return Ok(());
        };
        match upstream.push(open.store(), head, network) {
            Ok(()) => {
                let git = open.store().git()?;
                report.sent += git
                    .diff(theirs, Some(head))?
                    .iter()
                    .filter(|delta| !reads::is_file(&delta.path))
                    .count();
                // A write that came during the push goes along in one more round.
                if git.head()? == Some(head) || round > 1 {
                    return Ok(());
                }
            }
            Err(error) if error.message.contains("rejected") && round < MAX_ROUNDS => {
                refused = Some((error, theirs))
            }
            Err(error) => return Err(error),
        }
        std::thread::sleep(Duration::from_millis(
            u64::from(head.as_bytes()[0]) * u64::from(round) / 8,
        ));
    }
    Ok(())
}

/// Takes in the main branch, and pushes the user's changes to a branch for review.
fn propose(
    open: &mut OpenStore,
    upstream: &Upstream,
    main: Oid,
    network: &Network,
    allow: Allow,
    report: &mut Synced,
) -> Result<()> {
    let mut proposal = Proposal::load(open.store());
    merge_fetched(
        open,
        upstream,
        Some(main),
        allow,
        report,
        Some(&mut proposal),
    )?;
    let (store, writer) = (open.store(), open.writer()?);
    let outgoing = proposal.outgoing(&writer, upstream, main)?;
    let branch = proposal.branch(store, upstream)?;
    drop(writer);
    if let Some((old, tip)) = proposal.finished.take() {
        // Some hosts let only reviewers delete a branch, and a leftover one does no harm.
        let _ = old.delete(store, tip, network);
    }
    if let Some((commit, files)) = outgoing {
        branch.push(store, commit, network)?;
        proposal.note_sent(store)?;
        report.sent += files;
    }
    report.proposal = proposal.is_open().then_some(branch.branch);
    Ok(())
}

/// `before` is a commit that has the memory as the user proposed it.
fn verdict_line(store: &str, verdict: &Verdict, before: Option<Oid>) -> String {
    let what = if verdict.is_dropped {
        "was dropped in review, and is not proposed again"
    } else {
        "was edited in review"
    };
    let (name, commit) = (
        format!("{store}:{}", verdict.name),
        before.map(|id| id.to_string()).unwrap_or_default(),
    );
    let back = match verdict.is_dropped {
        true => format!(
            ", and if you had shared it, `memrepo restore {OWN}:{}` brings it back",
            verdict.name
        ),
        false => String::new(),
    };
    format!(
        "your change to {name} {what}; `memrepo show {name} --at {commit:.8}` has your version{back}"
    )
}

/// The part under the lock. Returns the commit to push.
fn merge_fetched(
    open: &mut OpenStore,
    upstream: &Upstream,
    theirs: Option<Oid>,
    allow: Allow,
    report: &mut Synced,
    mut proposal: Option<&mut Proposal>,
) -> Result<Option<Oid>> {
    let writer = open.writer()?;
    let git = &writer.git;
    if let Some(theirs) = theirs
        && !remote::is_store_or_notes(git, theirs)?
        && git.head()?.is_some_and(|ours| {
            git.merge_bases(ours, theirs)
                .is_ok_and(|bases| bases.is_empty())
        })
    {
        bail!("{} is not a store, and holds more than notes", upstream.url; Hint::GiveRemote);
    }
    let tracking = upstream_settings(&writer.branch, &upstream.remote, &upstream.branch);
    if tracking
        .iter()
        .any(|(key, value)| git.config().get(key) != Some(value))
    {
        settings::configure(open.store(), &writer.lock, &tracking)?;
    }
    (report.remote, report.branch) = (upstream.url.clone(), upstream.branch.clone());

    commit_own(open, &writer)?;
    let (before, mut paths) = (git.head()?, Vec::new());
    let memories = open.view(|view| read::count_all(view))?;
    let (incoming, verdicts) = match (theirs, &mut proposal) {
        (Some(main), Some(proposal)) => {
            proposal.incoming(&writer, upstream, main, memories, allow)?
        }
        (Some(theirs), None) => (
            Incoming::plan(open.store(), git, theirs, memories, allow)?,
            Vec::new(),
        ),
        (None, _) => (None, Vec::new()),
    };
    let lines: Vec<_> = verdicts
        .iter()
        .map(|verdict| verdict_line(open.name(), verdict, before))
        .collect();
    news::keep(open.store(), &lines)?;
    if let Some((theirs, incoming)) = theirs.zip(incoming) {
        let Incoming {
            diverged,
            changes,
            notes,
        } = incoming;
        let merge = |ours| {
            writer.write_loose(
                &[ours, theirs],
                &changes,
                &Message::new(Operation::Sync, "merge"),
            )
        };
        writer.advance(
            before,
            diverged.map_or(Ok((theirs, Vec::new())), merge)?,
            &changes,
            None,
        )?;
        report.notes.extend(notes);
        paths.extend(changes.into_iter().map(|change| change.path));
    }
    proposal
        .map(|proposal| proposal.save(open.store()))
        .transpose()?;
    report.note_arrivals(git, before)?;
    if open.reindex(&writer, paths).is_err() {
        open.with_fresh_index(|_| Ok(()))?;
    }
    report.notes.extend(repair::repair(open, &writer)?);
    report.conflicts = open.view(|view| read::conflict_names(&view.first()))?;
    git.head()
}

/// Commits hand edits and last-read stamps.
fn commit_own(open: &mut OpenStore, writer: &Writer) -> Result<()> {
    let edits = open
        .with_fresh_index(|open| open.commit_hand_edits(writer, Allow::default(), None))?
        .edits;
    if let Some(why) = edits
        .iter()
        .filter_map(|edit| edit.objection.as_ref())
        .find(|why| matches!(why, Objection::MassDeletion(_)))
    {
        bail!("sync stopped, since {why}");
    }
    open.mention_held_back(&edits);
    if let Some(change) = reads::flush(
        open.store(),
        &Guard::new(open.store(), &writer.git, Allow::default())?,
    )? {
        writer.commit(
            &[change],
            &Message::new(Operation::Sync, "last-read dates"),
            Allow::default(),
        )?;
    }
    reads::mark_flushed(open.store(), writer.now);
    Ok(())
}
