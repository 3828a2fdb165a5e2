//! `erase`, which takes a memory or a text out of a store and all its history, here and on the remote.

mod finish;
mod follow;
mod history;
mod news;
mod preview;
mod rules;
mod target;

pub use self::finish::{drop_edges, finish_pending};
pub use self::follow::{follow, notices, warn_if_back};
use self::history::rewrite::Rewriter;
use self::history::{notice, publish, switch};
pub use self::preview::Report;
use self::rules::eraser::Eraser;
use self::rules::erasure::Erasure;
pub use self::target::Target;
use crate::error::{Error, Result, bail};
use crate::store::commit::lock;
use crate::store::sync::remote::Replacement;
use crate::store::sync::rewritten;
use crate::store::{Git, Network, Oid, Role, Store, Upstream};
use crate::stores::OpenStore;
use crate::stores::Stores;

const MAX_ROUNDS: u32 = 3;

/// What `run` would do. It changes nothing, and knows the remote as it was last fetched.
pub fn preview(stores: &mut Stores, target: &Target) -> Result<Report> {
    in_its_store(stores, target, |open, others, erasure| {
        let git = open.store().git()?;
        let eraser = &eraser_for(open.store(), &git, erasure)?;
        let (mut rewriter, upstream) = (Rewriter::new(&git, eraser)?, upstream(open.store())?);
        let remote = upstream
            .as_ref()
            .map(|upstream| publish::branches(&git, upstream))
            .transpose()?;
        preview::report(
            open,
            others,
            &mut rewriter,
            upstream.as_ref(),
            &remote.unwrap_or_default(),
        )
    })
}

/// The remote changes first, so that its refusal leaves all as it was.
pub fn run(stores: &mut Stores, target: &Target, network: &Network) -> Result<Report> {
    in_its_store(stores, target, |open, others, erasure| {
        let _turn = lock::sync_turn(open.store())?;
        drop(open.writer()?);
        let mut round = 1;
        let mut report = loop {
            match attempt(open, others, erasure, network) {
                Err(error) if error.message.contains("stale info") && round < MAX_ROUNDS => {
                    round += 1
                }
                done => break done?,
            }
        };
        finish::finish(open)?;
        if erasure.has_files() {
            drop_edges(open)?;
        }
        open.after_commit();
        report.erased = true;
        Ok(report)
    })
}

fn in_its_store(
    stores: &mut Stores,
    target: &Target,
    work: impl Fn(&mut OpenStore, &[(String, Store)], &Erasure) -> Result<Report>,
) -> Result<Report> {
    Store::open(&stores.first().store().root)?;
    stores.route(|place| {
        let erasure = place.read(|view| target.erasure(view))?;
        let others: Vec<_> = place.others().map(|other| (other.name().to_owned(), other.store().clone())).collect();
        let open = place.store();
        if open.store().role == Role::Project {
            bail!("{} is part of a code repository, and its history is the code's", open.store().root.display();
                "edit or delete the memory, and rotate any secret; to rewrite that history, use git filter-repo with the repository's owners");
        }
        switch::require_whole(open.store(), &open.store().git()?)?;
        let notes = open
            .alone()
            .read(|view| preview::in_other_case(view, &erasure))?;
        let mut report = work(open, &others, &erasure)
            .inspect_err(|_| notes.iter().for_each(|note| open.notice(note.clone())))?;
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
fn attempt(
    open: &mut OpenStore,
    others: &[(String, Store)],
    erasure: &Erasure,
    network: &Network,
) -> Result<Report> {
    let (store, mut upstream) = (open.store().clone(), upstream(open.store())?);
    let mut fetched = Ok(Vec::new());
    if let Some(upstream) = &mut upstream {
        fetched = upstream
            .fetch(&store, network)
            .and_then(|_| upstream.fetch_tags(&store, network));
        follow(open, upstream)?;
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
    let mut report = preview::report(open, others, &mut rewriter, upstream.as_ref(), &remote)?;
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
        let writer = open.writer()?;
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
    switch_over(open, &mut rewriter, &replaced)?;
    Ok(report)
}

fn unchanged(error: Error, advice: &str) -> Error {
    error.within("nothing was erased").hint(format!(
        "{advice}; then run this again, and rotate a secret in any case"
    ))
}

fn switch_over(open: &OpenStore, rewriter: &mut Rewriter, replaced: &[Replacement]) -> Result<()> {
    let (writer, eraser) = (open.writer()?, rewriter.eraser);
    let Some(head) = writer.git.head()? else {
        bail!("the store has no commit yet"; "run `memrepo commit` first");
    };
    // A write may have come during the push.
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
    if let Some(one) = replaced.iter().filter(|one| one.old == head).find(on_top) {
        new = one.new;
    } else if replaced.is_empty() {
        for erasure in eraser.erasures() {
            new = notice::write(&writer, erasure, new)?;
        }
    }
    let affected = switch::affected_files(open.store(), &writer.git, eraser)?;
    switch::switch(&writer, rewriter, new, None, &affected)
}
