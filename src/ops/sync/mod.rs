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
use crate::stores::{Session, Settings, others, refuse_project};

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
) -> Result<Session> {
    clone::clone(url, root, adopt, network)?;
    Session::init(root, true, settings)
}

/// Waits a little, so that a burst of writes makes one sync. A merge or rebase that has
/// stopped is left alone, since the user may be at work on it.
pub fn run_soon(session: &mut Session, delay: Duration, network: &Network) -> Result<()> {
    let Some(waiting) = lock::await_sync(&session.store) else {
        return Ok(());
    };
    std::thread::sleep(delay);
    let _turn = lock::sync_turn(&session.store)?;
    drop(waiting);
    run_now(
        session,
        None,
        network,
        Options::default(),
        Synced::default(),
    )
    .map(drop)
}

/// Commits hand edits, fetches, merges and pushes.
pub fn run(
    session: &mut Session,
    remote: Option<&str>,
    network: &Network,
    options: Options,
) -> Result<Synced> {
    if options.dry_run {
        return dry_run::run(session, network);
    }
    refuse_project(&session.store)?;
    if !session.exists() && remote.is_some() {
        session.create_default_store()?;
    }
    let _turn = lock::sync_turn(&Store::open(&session.store.root)?)?;
    session.store.config()?;
    let mut report = Synced::default();
    finish_stopped_pull(session, &mut report)?;
    let mut report = run_now(session, remote, network, options, report)?;
    report.notes.extend(news::take(&session.store));
    Ok(report)
}

/// Syncs each store that has a remote, the user's own first in the result. One that fails does not stop
/// the others. Empty if there are no others.
pub fn run_all(
    session: &mut Session,
    network: &Network,
    options: Options,
) -> Result<Vec<(String, Result<Synced>)>> {
    others::open(session);
    let asking = dropped::asking_store(session, options.if_rewritten)?;
    let for_store = |name: &str| match asking == name {
        true => options,
        false => Options {
            if_rewritten: IfRewritten::Stop,
            ..options
        },
    };
    let stores = session
        .others
        .iter_mut()
        .filter(|other| other.store.role != Role::Project && has_remote(&other.store));
    let done = stores.map(|other| {
        other.complete_set_up();
        let name = other.name.to_string();
        let done = run(other, None, network, for_store(&name));
        (name, done)
    });
    let missing = session
        .unavailable
        .iter()
        .map(|(name, error)| (name.clone(), Err(error.clone())));
    let mut all: Vec<_> = done.chain(missing).collect();
    if !all.is_empty() && has_remote(&session.store) {
        all.insert(0, (OWN.into(), run(session, None, network, for_store(OWN))));
    }
    Ok(all)
}

pub fn has_remote(store: &Store) -> bool {
    let upstream = |git: Git| Upstream::of(&git, &git.branch().ok()?.unwrap_or_default());
    store.git().ok().and_then(upstream).is_some()
}

fn run_now(
    session: &mut Session,
    remote: Option<&str>,
    network: &Network,
    options: Options,
    mut report: Synced,
) -> Result<Synced> {
    let upstream = upstream(session, remote)?;
    let done = exchange(session, upstream.clone(), network, options, &mut report).and_then(|()| {
        // Unsent work may have had edges to what was erased.
        match report.followed_erasure && erase::drop_edges(session)? {
            true => exchange(session, upstream, network, options, &mut report),
            false => Ok(()),
        }
    });
    remote::record_sync(&session.store, done.as_ref().err(), session.now());
    if done.is_err() {
        // What was merged before the failure stays, so the user has to hear of it.
        report.notes.drain(..).for_each(|note| session.notice(note));
        report
            .rules
            .iter()
            .for_each(|rule| session.notice(format!("the rule {rule} arrived new or changed")));
    }
    done.map(|()| report)
}

fn finish_stopped_pull(session: &mut Session, report: &mut Synced) -> Result<()> {
    let lock = lock::take(&session.store)?;
    let git = session.store.git()?;
    let Some(pull) = StoppedPull::find(&git) else {
        return Ok(());
    };
    let before = git.reference(&pull.branch)?;
    report.notes = pull.finish(
        &session.store,
        lock,
        session.now(),
        &Message::new(Operation::Sync, "finish a stopped pull"),
    )?;
    report.note_arrivals(&git, before)
}

fn upstream(session: &Session, url: Option<&str>) -> Result<Upstream> {
    let writer = session.writer()?;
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
            session.notice(format!("the remote was {} until now", old.url));
            rewritten::forget(&session.store, &writer.git, &old);
            remote::forget_branches(&writer.git, &old)?;
        }
        let fetch = format!("+refs/heads/*:refs/remotes/{ORIGIN}/*");
        let [tracks, _] = upstream_settings(&writer.branch, ORIGIN, "");
        settings::configure(
            &session.store,
            &writer.lock,
            &[
                (format!("remote.{ORIGIN}.url"), url),
                (format!("remote.{ORIGIN}.fetch"), fetch),
                tracks,
            ],
        )?;
    }
    match Upstream::of(&session.store.git()?, &writer.branch) {
        Some(upstream) => Ok(upstream),
        None => bail!("the store has no remote"; Hint::GiveRemote),
    }
}

fn exchange(
    session: &mut Session,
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
        let fetched = upstream.fetch(&session.store, network);
        report
            .notes
            .extend(upstream.warning.take().filter(|_| round == 1));
        // A push that failed though the remote has not moved will fail again.
        if let Some((error, tip)) = refused.take()
            && round > 3
            && fetched.as_ref().ok() == Some(&tip)
        {
            let (name, url) = (&session.name, &upstream.url);
            return Err(match session.store.role {
                Role::Shared { .. } => error.hint(format!("everything is kept here; if that branch is protected, run `memrepo store add {name} {url} --propose`")),
                _ => error,
            });
        }
        if let Ok(theirs) = fetched {
            report.followed_erasure |= erase::follow(session, &upstream)?;
            dropped::settle(session, &upstream, theirs, if_rewritten, report)?;
            if let Some(theirs) = theirs {
                erase::warn_if_back(&session.store, &session.store.git()?, theirs)?;
            }
        }
        let proposes = session.store.role == Role::Shared { proposes: true };
        // An empty remote has no branch to protect yet.
        if let (true, Ok(Some(main))) = (proposes, &fetched) {
            match propose(session, &upstream, *main, network, allow, report) {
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
            session,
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
        let head = match head.filter(|_| !session.store.is_own()) {
            Some(head) if withdrawn::is_in_history(&session.store.git()?, theirs, head)? => {
                withdrawn::squash(&session.writer()?, theirs)?
            }
            _ => head,
        };
        let Some(head) = head.filter(|head| Some(*head) != theirs) else {
            return Ok(());
        };
        match upstream.push(&session.store, head, network) {
            Ok(()) => {
                let git = session.store.git()?;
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
    session: &mut Session,
    upstream: &Upstream,
    main: Oid,
    network: &Network,
    allow: Allow,
    report: &mut Synced,
) -> Result<()> {
    let mut proposal = Proposal::load(&session.store);
    merge_fetched(
        session,
        upstream,
        Some(main),
        allow,
        report,
        Some(&mut proposal),
    )?;
    let (store, writer) = (&session.store, session.writer()?);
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
    session: &mut Session,
    upstream: &Upstream,
    theirs: Option<Oid>,
    allow: Allow,
    report: &mut Synced,
    mut proposal: Option<&mut Proposal>,
) -> Result<Option<Oid>> {
    let writer = session.writer()?;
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
        settings::configure(&session.store, &writer.lock, &tracking)?;
    }
    (report.remote, report.branch) = (upstream.url.clone(), upstream.branch.clone());

    commit_own(session, &writer)?;
    let (before, mut paths) = (git.head()?, Vec::new());
    let memories = session.view(read::count_all)?;
    let (incoming, verdicts) = match (theirs, &mut proposal) {
        (Some(main), Some(proposal)) => {
            proposal.incoming(&writer, upstream, main, memories, allow)?
        }
        (Some(theirs), None) => (
            Incoming::plan(&session.store, git, theirs, memories, allow)?,
            Vec::new(),
        ),
        (None, _) => (None, Vec::new()),
    };
    let lines: Vec<_> = verdicts
        .iter()
        .map(|verdict| verdict_line(&session.name, verdict, before))
        .collect();
    news::keep(&session.store, &lines)?;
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
        .map(|proposal| proposal.save(&session.store))
        .transpose()?;
    report.note_arrivals(git, before)?;
    if session.reindex(&writer, paths).is_err() {
        session.with_fresh_index(|_| Ok(()))?;
    }
    report.notes.extend(repair::repair(session, &writer)?);
    report.conflicts = session.view(|view| read::conflict_names(view.first()))?;
    git.head()
}

/// Commits hand edits and last-read stamps.
fn commit_own(session: &mut Session, writer: &Writer) -> Result<()> {
    let edits = session
        .with_fresh_index(|session| session.commit_hand_edits(writer, Allow::default(), None))?
        .edits;
    if let Some(why) = edits
        .iter()
        .filter_map(|edit| edit.objection.as_ref())
        .find(|why| matches!(why, Objection::MassDeletion(_)))
    {
        bail!("sync stopped, since {why}");
    }
    session.mention_held_back(&edits);
    if let Some(change) = reads::flush(
        &session.store,
        &Guard::new(&session.store, &writer.git, Allow::default())?,
    )? {
        writer.commit(
            &[change],
            &Message::new(Operation::Sync, "last-read dates"),
            Allow::default(),
        )?;
    }
    reads::mark_flushed(&session.store, writer.now);
    Ok(())
}
