//! `erase`, which takes a memory or a text out of a store and all its history, here and on the remote.

mod finish;
mod follow;
mod news;
mod preview;
mod target;

pub use self::finish::drop_edges;
pub use self::follow::{follow, notices, warn_if_back};
pub use self::preview::Report;
pub use self::target::Target;
use crate::error::{Error, Result, bail};
use crate::store::commit::lock;
use crate::store::erase::{Eraser, Erasure, Rewriter, notice, publish, switch};
use crate::store::sync::remote::Replacement;
use crate::store::sync::rewritten;
use crate::store::{Git, Network, Oid, Role, Store, Upstream};
use crate::stores::{Session, others};

const MAX_ROUNDS: u32 = 3;

/// What `run` would do. It changes nothing, and knows the remote as it was last fetched.
pub fn preview(session: &mut Session, target: &Target) -> Result<Report> {
    in_its_store(session, target, |session, erasure| {
        let git = session.store.git()?;
        let eraser = &eraser_for(&session.store, &git, erasure)?;
        let (mut rewriter, upstream) = (Rewriter::new(&git, eraser)?, upstream(&session.store)?);
        let remote = upstream
            .as_ref()
            .map(|upstream| publish::branches(&git, upstream))
            .transpose()?;
        preview::report(
            session,
            &mut rewriter,
            upstream.as_ref(),
            &remote.unwrap_or_default(),
        )
    })
}

/// The remote changes first, so that its refusal leaves all as it was.
pub fn run(session: &mut Session, target: &Target, network: &Network) -> Result<Report> {
    in_its_store(session, target, |session, erasure| {
        let _turn = lock::sync_turn(&session.store)?;
        drop(session.writer()?);
        let mut round = 1;
        let mut report = loop {
            match attempt(session, erasure, network) {
                Err(error) if error.message.contains("stale info") && round < MAX_ROUNDS => {
                    round += 1
                }
                done => break done?,
            }
        };
        finish::finish(session)?;
        if erasure.has_files() {
            drop_edges(session)?;
        }
        session.after_commit();
        report.erased = true;
        Ok(report)
    })
}

fn in_its_store(
    session: &mut Session,
    target: &Target,
    work: impl Fn(&mut Session, &Erasure) -> Result<Report>,
) -> Result<Report> {
    Store::open(&session.store.root)?;
    others::refresh(session);
    others::in_its_store(session, |session| {
        let erasure = session.read(|view| target.erasure(view))?;
        if session.store.role == Role::Project {
            bail!("{} is part of a code repository, and its history is the code's", session.store.root.display();
                "edit or delete the memory, and rotate any secret; to rewrite that history, use git filter-repo with the repository's owners");
        }
        switch::require_whole(&session.store, &session.store.git()?)?;
        let notes = session.read(|view| preview::in_other_case(view, &erasure))?;
        let mut report = work(session, &erasure)
            .inspect_err(|_| notes.iter().for_each(|note| session.notice(note.clone())))?;
        report.notes.extend(notes);
        Ok(report)
    })
}

fn eraser_for(store: &Store, git: &Git, erasure: &Erasure) -> Result<Eraser> {
    let mut erasure = erasure.clone();
    erasure.find_sources(store, git)?;
    Eraser::new(vec![erasure])
}

fn upstream(store: &Store) -> Result<Option<Upstream>> {
    let git = store.git()?;
    Ok(Upstream::of(&git, &git.writable_branch()?))
}

/// Goes as far as the commit point.
fn attempt(session: &mut Session, erasure: &Erasure, network: &Network) -> Result<Report> {
    let (store, mut upstream) = (session.store.clone(), upstream(&session.store)?);
    let mut fetched = Ok(Vec::new());
    if let Some(upstream) = &mut upstream {
        fetched = upstream
            .fetch(&store, network)
            .and_then(|_| upstream.fetch_tags(&store, network));
        follow(session, upstream)?;
    }
    let git = store.git()?;
    let mut remote = fetched.clone().unwrap_or_default();
    remote.extend(
        upstream
            .as_ref()
            .map(|upstream| publish::branches(&git, upstream))
            .transpose()?
            .unwrap_or_default(),
    );
    let eraser = eraser_for(&store, &git, erasure)?;
    let mut rewriter = Rewriter::new(&git, &eraser)?;
    let mut report = preview::report(session, &mut rewriter, upstream.as_ref(), &remote)?;
    match fetched {
        Err(error) if report.remote.is_some() => {
            return Err(unchanged(error, "check the network and your credentials"));
        }
        Err(_) => report.notes.push(
            "the remote could not be reached; it held none of this when it was last fetched".into(),
        ),
        Ok(_) => {}
    }
    rewriter.save()?;
    let mut replaced = Vec::new();
    if let Some(upstream) = &upstream {
        let writer = session.writer()?;
        replaced = publish::replacements(&writer, &rewriter, &remote)?;
        // If we are killed after the push, the next sync follows it as any other clone's does.
        let mut former = rewritten::former_tips(&store, &git, upstream);
        former.extend(upstream.tip(&git)?);
        rewritten::remember(&store, &former)?;
        drop(writer);
        if !replaced.is_empty() {
            upstream.replace(&store, &replaced, network).map_err(|error| {
                unchanged(error, "if the branch is protected, allow a force push for a moment, or ask someone who may to erase it")
            })?;
        }
    }
    store.fault.at("erase-pushed")?;
    switch_over(session, &mut rewriter, &replaced)?;
    Ok(report)
}

fn unchanged(error: Error, advice: &str) -> Error {
    error.within("nothing was erased").hint(format!(
        "{advice}; then run this again, and rotate a secret in any case"
    ))
}

fn switch_over(session: &Session, rewriter: &mut Rewriter, replaced: &[Replacement]) -> Result<()> {
    let (writer, eraser) = (session.writer()?, rewriter.eraser);
    let Some(head) = writer.git.head()? else {
        bail!("the store has no commit yet"; "run `memrepo commit` first");
    };
    // A write may have come during the push.
    rewriter.rewrite(
        &switch::tips(&session.store, &writer.git, None)?,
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
    if let Some(one) = replaced.iter().filter(|one| one.old == head).find(on_top) {
        new = one.new;
    } else if replaced.is_empty() {
        for erasure in eraser.erasures() {
            new = notice::write(&writer, erasure, new)?;
        }
    }
    let affected = switch::affected_files(&session.store, &writer.git, eraser)?;
    switch::switch(&writer, rewriter, new, None, &affected)
}
