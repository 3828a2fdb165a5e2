//! Repeats in this clone an erasure that another clone has made.

use std::collections::HashSet;

use super::finish;
use super::history::notice::Notice;
use super::history::publish::{ERASURES, Remote};
use super::history::rewrite::Rewriter;
use super::history::twins::Twins;
use super::history::{cleanup, files, switch};
use super::rules::eraser::Eraser;
use super::rules::erasure::Erasure;
use super::{sources, target};
use crate::error::Result;
use crate::ops::write;
use crate::store::StateFile;
use crate::store::git::history;
use crate::store::sync::{news, rewritten};
use crate::store::{Allow, Git, Oid, Operation, Parsed, Store, Upstream};
use crate::stores::OpenStore;
use crate::stores::StoreView;

/// Finds the notices of erasures among the commits that the remote has gained.
pub fn notices(store: &Store, git: &Git, upstream: &Upstream) -> Result<Vec<Notice>> {
    let Some((head, theirs)) = git.head()?.zip(upstream.tip(git)?) else {
        return Ok(Vec::new());
    };
    // After a plain `git pull`, our head has the notice and the old history too. So the search also starts
    // from the remote's former tips.
    let known = rewritten::former_tips(store, git, upstream)
        .into_iter()
        .chain([head]);
    let mut stretches: Vec<_> = known.map(|known| (known, theirs)).collect();
    let followed = store
        .state(StateFile::FollowedErasure)
        .text()
        .and_then(|id| id.parse().ok());
    let followed = followed.filter(|id| git.has_commit(*id)).unwrap_or(theirs);
    stretches.extend(
        upstream
            .on(ERASURES.into())
            .tip(git)?
            .map(|tip| (followed, tip)),
    );
    let (mut notices, mut seen) = (Vec::new(), HashSet::new());
    for (known, tip) in stretches.into_iter().filter(|(known, tip)| known != tip) {
        for commit in git.commits_since(Some(known), tip)? {
            notices.extend(Notice::of(commit?).filter(|notice| seen.insert(notice.tag.clone())));
        }
    }
    Ok(notices)
}

/// Repeats in this clone the erasures that the last fetch brought, and saves news of them for the user.
/// Returns whether this clone's history was rewritten.
pub fn follow(open: &mut OpenStore, upstream: &Upstream) -> Result<bool> {
    let store = open.store().clone();
    let notices = notices(&store, &store.git()?, upstream)?;
    if notices.is_empty() {
        return Ok(false);
    }
    let merged = switch_over(open, upstream, &notices)?;
    if merged.is_some() {
        finish::finish(open)?;
    } else {
        // Our history holds nothing that was erased, but a branch that was only fetched, such as a
        // proposal, may have held it.
        let _writer = open.writer()?;
        if let Err(error) = cleanup::remove_objects(&store, "logs/refs/remotes") {
            open.notice(format!("git may still hold what was erased from the remote ({}); run `git gc --prune=now` in the store", error.message));
        }
    }
    if let Some(tip) = upstream.on(ERASURES.into()).tip(&store.git()?)? {
        store
            .state(StateFile::FollowedErasure)
            .write(tip.to_string())?;
    }
    let Some(merged) = merged else {
        return Ok(false);
    };
    for slug in merged {
        let restored = open.alone().write(
            Allow::default(),
            |tx| write::restore(tx, &slug),
            |_, _| Ok(()),
        );
        let fate = if restored.is_ok() {
            "so it is back by itself"
        } else {
            "and `memrepo restore` brings it back"
        };
        news::keep(
            &store,
            &[format!(
                "you had merged {slug} into an erased memory, {fate}"
            )],
        )?;
    }
    Ok(true)
}

/// Saves a warning in the user's news if erased commits are back on the remote. Plain git, or a release of
/// memrepo that has no `erase`, merges and pushes such commits silently.
pub fn warn_if_back(store: &Store, git: &Git, theirs: Oid) -> Result<()> {
    let Some(head) = git.head()? else {
        return Ok(());
    };
    let Some(oldest) = git.commits_since(Some(head), theirs)?.last().transpose()? else {
        return Ok(());
    };
    let ours = git.commits_since(oldest.parents.first().copied(), head)?;
    let notices: Vec<_> = ours.flatten().filter_map(Notice::of).collect();
    if notices.is_empty()
        || Twins::find(git, &notices, [&[theirs], &[head], &[]], head, &|_, _| {})?
            .ids
            .is_empty()
    {
        return Ok(());
    }
    news::keep(store, &["erased history is back on the remote, since a clone pushed it with plain git or an older memrepo; erase it again, and run `memrepo sync` there".into()])
}

/// Rewrites this clone's history in the way that the remote's was rewritten. Returns the slugs of the
/// memories that unsent commits merged into an erased memory, or None if none of our commits has a twin.
fn switch_over(
    open: &mut OpenStore,
    upstream: &Upstream,
    notices: &[Notice],
) -> Result<Option<Vec<String>>> {
    let (writer, prefix) = (open.writer()?, upstream.prefix());
    let (store, git) = (&writer.store, &writer.git);
    let Some((head, tip)) = git.head()?.zip(upstream.tip(git)?) else {
        return Ok(None);
    };
    let former = rewritten::former_tips(store, git, upstream);
    rewritten::remember(store, &former)?;
    let ours = switch::tips(store, git, Some(&prefix))?;
    let theirs: Vec<_> = Remote::as_fetched(git, upstream.clone())?.tips().collect();
    let progress = |done, total| open.report("Following an erasure", done, total);
    let twins = Twins::find(git, notices, [&ours, &theirs, &former], tip, &progress)?;
    if twins.ids.is_empty() {
        return Ok(None);
    }
    switch::require_whole(store, git)?;
    let (mut erasures, mut merged) = (twins.erasures(git, notices)?, Vec::new());
    erasures
        .iter_mut()
        .try_for_each(|erasure| sources::find(erasure, store, git))?;
    for (erasure, notice) in erasures
        .iter_mut()
        .zip(notices)
        .filter(|(erasure, _)| erasure.has_files())
    {
        merged.extend(add_own_versions(git, erasure, &twins, [head, tip])?);
        open.with_fresh_index(|open| open.view(|view| spare_others(view, git, erasure, notice)))?;
        sources::spare_own_lines(erasure, git, &ours)?;
    }
    let mut eraser = Eraser::new(erasures)?;
    eraser.changes_ignore_rules = true;
    let mut rewriter = Rewriter::new(git, &eraser)?;
    (rewriter.ids, rewriter.names) = (twins.ids.clone(), twins.names.clone());
    rewriter.rewrite(&ours, &[tip], &|_, _| {})?;
    rewriter.save()?;
    let affected = files::affected(store, git, &eraser)?;
    let lines = super::news::lines(store, notices, &twins, &affected, &eraser)?;
    switch::switch(
        &writer,
        &rewriter,
        rewriter.new_id(head),
        Some(&prefix),
        &affected,
    )?;
    news::keep(store, &lines).map(|()| Some(merged))
}

/// Adds the versions of erased files that our unsent commits made, by an edit or a move. Returns the slugs
/// of the memories that those commits merged into an erased one.
fn add_own_versions(
    git: &Git,
    erasure: &mut Erasure,
    twins: &Twins,
    [head, tip]: [Oid; 2],
) -> Result<Vec<String>> {
    let mut merged = Vec::new();
    let mut unsent = git
        .commits_since(Some(tip), head)?
        .collect::<Result<Vec<_>>>()?;
    unsent.retain(|commit| !twins.ids.contains_key(&commit.id));
    for commit in unsent.iter().rev() {
        let diffs = history::changed_files(git, commit)?;
        let is_merge = Parsed::new(&commit.message).operation() == Some(Operation::Merge);
        let gone: Vec<_> = diffs
            .iter()
            .filter(|diff| is_merge && diff.new.is_none())
            .filter_map(|diff| diff.latest().slug())
            .collect();
        for diff in diffs {
            let (Some(old), Some(new)) = (diff.old, diff.new) else {
                continue;
            };
            let blob = git
                .snapshot(commit.parents.first().copied())?
                .get(&old.path)?;
            if blob.is_some_and(|blob| erasure.has_file(&old.path, blob.id)) {
                merged.extend(
                    gone.iter()
                        .filter(|slug| !erasure.slugs.contains(*slug))
                        .cloned(),
                );
                erasure.add_edit(
                    &new,
                    git.snapshot(Some(commit.id))?
                        .get(&new.path)?
                        .map(|blob| blob.id),
                );
            }
        }
    }
    Ok(merged)
}

/// Drops from the erasure the slugs and names that also lead to a memory that stays. A memory that is still
/// in the notice's commit stays, whatever names it shares with an erased one.
fn spare_others(view: &StoreView, git: &Git, erasure: &mut Erasure, notice: &Notice) -> Result<()> {
    let slugs = erasure.slugs.clone();
    let was_kept = |file: &str| {
        git.snapshot(Some(notice.commit.id))
            .and_then(|mut tree| tree.get(file))
            .is_ok_and(|blob| blob.is_some())
    };
    target::spare_others(view, erasure, |row| {
        slugs.contains(&row.slug) && !was_kept(&row.path)
    })
}
