//! Runs an erasure: first on the remote, so that nothing has changed if the remote refuses, and then in
//! this clone.

use std::time::Duration;

use super::history::publish::Remote;
use super::history::rewrite::Rewriter;
use super::history::{files, notice, switch};
use super::plan::Request;
use super::report::Report;
use super::rules::eraser::Eraser;
use super::rules::erasure::Erasure;
use super::target::{self, Resolved, Target};
use super::{digests, finish, follow, proof, search};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::ops::sessions;
use crate::sessions::{ERASED_MARK, STORE};
use crate::store::commit::lock;
use crate::store::sync::proposal::Proposal;
use crate::store::sync::remote::Replacement;
use crate::store::sync::rewritten;
use crate::store::{Network, Oid, Role, Store, Upstream};
use crate::stores::{OpenStore, Stores};
use crate::text::some_of;

/// How many times the history is rewritten before giving up, if other clones keep pushing.
const MAX_ROUNDS: u32 = 12;
/// How many times a push is tried while the remote stays unchanged. One failure is not final, since another
/// clone's push may hold the remote's lock.
const MAX_REFUSALS: u32 = 3;

/// Reports what [`run`] would do, going by the remote as it was last fetched. Nothing is changed.
pub fn preview(stores: &mut Stores, target: &Target) -> Result<Report> {
    with_sessions(stores, target, true, |open, others, target| {
        let (erasure, meant) = open.alone().read(|view| target.erasure(&view.first()))?;
        let (git, eraser) = (open.store().git()?, Eraser::new(vec![erasure])?);
        let remote = upstream(open.store())?
            .map(|upstream| Remote::as_fetched(&git, upstream))
            .transpose()?;
        let request = Request {
            open,
            others,
            meant: &meant,
            remote: remote.as_ref(),
        };
        let report = request.plan(&mut Rewriter::new(&git, &eraser)?)?;
        Ok(Report {
            sessions: digests::clean(open, &eraser, true)?,
            ..report
        })
    })
}

pub fn run(stores: &mut Stores, target: &Target, network: &Network) -> Result<Report> {
    if let Some(agent) = &stores.settings().agent {
        bail!("only a person can erase, since it cannot be undone, and this was started by {agent}"; "run it in a terminal of your own; without --yes it shows what would change");
    }
    with_sessions(stores, target, false, |open, others, target| {
        let _turn = lock::sync_turn(open.store())?;
        let Switched {
            mut report,
            eraser,
            namesakes,
        } = until_switched(open, others, target, network)?;
        finish::finish(open)?;
        if eraser.erasures().any(|erasure| erasure.has_files()) {
            finish::keep_slugs(open, &namesakes)?;
            finish::drop_edges(open)?;
        }
        open.after_commit();
        report.sessions = digests::clean(open, &eraser, false)?;
        let left = search::after_erasing(open.store(), others, &eraser)?;
        if !left.is_empty() {
            report.notes.into_iter().for_each(|note| open.notice(note));
            bail!("the history was rewritten, but it is still in {}", some_of(&left, 10); "run this again; if it stays, take it out there by hand, or clone the store afresh");
        }
        report.erased = true;
        Ok(report)
    })
}

/// Runs `work` in the target's store. A target that is only in past sessions is erased from their digests
/// instead.
fn with_sessions(
    stores: &mut Stores,
    target: &Target,
    is_preview: bool,
    work: impl Fn(&mut OpenStore, &[(String, Store)], &Resolved) -> Result<Report>,
) -> Result<Report> {
    let is_session = |reference: &String| sessions::is_reference(stores.settings(), reference);
    match target {
        Target::Files(references) if references.iter().all(is_session) => {
            digests::delete(stores.first(), references, is_preview)
        }
        Target::Files(references) if references.iter().any(is_session) => {
            bail!("sessions and memories cannot be erased together"; "run this once for each")
        }
        Target::Files(_) => in_its_store(stores, target, work),
        Target::Text(text) => match in_its_store(stores, target, work) {
            Err(error) if error.kind == ErrorKind::NotFound || !stores.first().exists() => {
                let eraser = Eraser::new(vec![Erasure::of_text(text)?])?;
                if digests::clean(stores.first(), &eraser, true)?.is_empty() {
                    return Err(error);
                }
                let sessions = digests::clean(stores.first(), &eraser, is_preview)?;
                let marker = Some(ERASED_MARK.into());
                Ok(Report {
                    erased: !is_preview,
                    store: STORE.into(),
                    marker,
                    sessions,
                    ..Report::default()
                })
            }
            done => done,
        },
    }
}

/// Runs `work` in the store that holds the target, and passes it the user's other stores with their names.
fn in_its_store(
    stores: &mut Stores,
    target: &Target,
    work: impl Fn(&mut OpenStore, &[(String, Store)], &Resolved) -> Result<Report>,
) -> Result<Report> {
    Store::open(&stores.first().store().root)?;
    stores.route(|place| {
        let target = place.read(|view| target.resolve(&view.first()))?;
        let others: Vec<_> = place
            .others()
            .map(|other| (other.name().to_owned(), other.store().clone()))
            .collect();
        let open = place.store();
        if open.store().role == Role::Project {
            // Taking the lock creates the project store's own repository, if there is none yet.
            drop(open.writer()?);
        }
        switch::require_whole(open.store(), &open.store().git()?)?;
        work(open, &others, &target)
    })
}

fn upstream(store: &Store) -> Result<Option<Upstream>> {
    let git = store.git()?;
    Ok(Upstream::of(&git, &git.writable_branch()?))
}

/// An erasure that has passed its commit point.
struct Switched {
    report: Report,
    eraser: Eraser,
    /// The path and slug of each memory whose slug has a suffix only to tell it from an erased memory.
    namesakes: Vec<(String, String)>,
}

enum Attempt {
    Switched(Box<Switched>),
    /// The push's error, and the tips that the remote had before the push.
    PushFailed(Error, Vec<Oid>),
}

/// Repeats `attempt` until the erasure passes its commit point, or gives up. Git's messages differ by
/// language and host, so only the next fetch tells why a push failed: if the remote has moved, another
/// clone pushed first, and if not, the remote refused the push.
fn until_switched(
    open: &mut OpenStore,
    others: &[(String, Store)],
    target: &Resolved,
    network: &Network,
) -> Result<Switched> {
    let (mut last_seen, mut refusals, mut round) = (Vec::new(), 0, 0);
    loop {
        round += 1;
        let (error, seen) = match attempt(open, others, target, network)? {
            Attempt::Switched(switched) => return Ok(*switched),
            Attempt::PushFailed(error, seen) => (error, seen),
        };
        refusals = if seen == last_seen { refusals + 1 } else { 1 };
        last_seen = seen;
        if error.kind == ErrorKind::TimedOut {
            return Err(unchanged(
                error,
                "run `memrepo sync`, which follows the push if it did arrive",
            ));
        } else if refusals == MAX_REFUSALS {
            return Err(unchanged(
                error,
                "if the branch is protected, allow a force push for a moment, or ask someone who may to erase it",
            ));
        } else if round == MAX_ROUNDS {
            return Err(unchanged(
                error,
                "other clones kept pushing, so wait for a quieter moment",
            ));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Makes one attempt at the erasure: fetches, rewrites, pushes and moves this clone's branch.
fn attempt(
    open: &mut OpenStore,
    others: &[(String, Store)],
    target: &Resolved,
    network: &Network,
) -> Result<Attempt> {
    let store = open.store().clone();
    // Taking the write lock finishes an earlier erasure that was interrupted.
    drop(open.writer()?);
    let (mut remote, mut unreachable) = (None, None);
    if let Some(mut upstream) = upstream(&store)? {
        let fetched = upstream
            .fetch(&store, network)
            .and_then(|_| upstream.fetch_tags(&store, network));
        follow(open, &upstream)?;
        let known = remote.insert(Remote::as_fetched(&store.git()?, upstream)?);
        unreachable = fetched.map(|references| known.add(references)).err();
    }
    let (erasure, meant, namesakes) = open.alone().read(|view| {
        let (erasure, meant) = target.erasure(&view.first())?;
        let namesakes = target::namesakes(&view.first(), &meant.paths)?;
        Ok((erasure, meant, namesakes))
    })?;
    let (git, eraser) = (store.git()?, Eraser::new(vec![erasure])?);
    let mut rewriter = Rewriter::new(&git, &eraser)?;
    let request = Request {
        open,
        others,
        meant: &meant,
        remote: remote.as_ref(),
    };
    let mut report = request.plan(&mut rewriter)?;
    let is_reachable = unreachable.is_none();
    match unreachable {
        Some(error) if report.remote.is_some() => {
            return Err(unchanged(error, "check the network and your credentials"));
        }
        Some(_) => report.notes.push(
            "the remote could not be reached; it held none of this when it was last fetched".into(),
        ),
        None => {}
    }
    rewriter.save()?;
    proof::check_tips(&rewriter, &request.branches(&rewriter)?)?;
    let mut replaced = Vec::new();
    if let Some(remote) = &remote {
        let writer = open.writer()?;
        // Teammates may have fetched a proposal whose branch has been deleted since.
        let may_be_fetched = is_reachable && Proposal::load(&store).was_ever_sent();
        replaced = remote.replacements(&writer, &rewriter, may_be_fetched)?;
        // The old tips are saved so that, if this process is killed after the push, the next sync follows
        // the erasure as any other clone's would.
        let mut former = rewritten::former_tips(&store, &git, &remote.upstream);
        former.extend(remote.upstream.tip(&git)?);
        rewritten::remember(&store, &former)?;
        drop(writer);
        if !replaced.is_empty()
            && let Err(error) = remote.upstream.replace(&store, &replaced, network)
        {
            if report.remote.is_some() {
                return Ok(Attempt::PushFailed(error, remote.tips().collect()));
            }
            report.notes.push(
                "other clones could not be told; if it was ever proposed, they may still hold it"
                    .into(),
            );
        }
    }
    store.fault.at("erase-pushed")?;
    switch_over(open, &mut rewriter, &replaced)?;
    drop(rewriter);
    Ok(Attempt::Switched(Box::new(Switched {
        report,
        eraser,
        namesakes,
    })))
}

fn unchanged(error: Error, advice: &str) -> Error {
    error.within("nothing was erased").hint(format!(
        "{advice}; then run this again, and rotate a secret in any case"
    ))
}

/// Moves this clone to the new history. If our branch was level with the remote's, it takes the notice that
/// was pushed. If nothing was pushed, it gets a notice of its own.
fn switch_over(open: &OpenStore, rewriter: &mut Rewriter, replaced: &[Replacement]) -> Result<()> {
    let (writer, eraser) = (open.writer()?, rewriter.eraser);
    let Some(head) = writer.git.head()? else {
        bail!("the store has no commit yet"; "run `memrepo commit` first");
    };
    // Another command may have committed during the push.
    rewriter.rewrite(
        &switch::tips(open.store(), &writer.git, None)?,
        &[],
        &|_, _| {},
    )?;
    rewriter.save()?;
    let mut new: Oid = rewriter.new_id(head);
    let on_top = |one: &&Replacement| {
        writer
            .git
            .commit(one.new)
            .is_ok_and(|commit| commit.parents == [new])
    };
    if let Some(one) = replaced
        .iter()
        .filter(|one| one.old == Some(head))
        .find(on_top)
    {
        new = one.new;
    } else if replaced.is_empty() {
        new = notice::write(&writer, rewriter, new)?;
    }
    let affected = files::affected(open.store(), &writer.git, eraser)?;
    switch::switch(&writer, rewriter, new, None, &affected)
}
