//! Repeats here what another clone has erased.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::finish;
use crate::error::Result;
use crate::format::{Key, Memory, Source, path, wording};
use crate::session::{Session, View};
use crate::store::erase::notice::Notice;
use crate::store::erase::switch::{self, Affected};
use crate::store::erase::twins::Twins;
use crate::store::erase::{Eraser, Erasure, Rewriter, marker, publish};
use crate::store::git::history;
use crate::store::sync::{news, rewritten};
use crate::store::{Git, Oid, Store, Upstream, Version};
use crate::text::{count, some_of};

/// The erasures among the commits that the remote has gained.
pub fn notices(store: &Store, git: &Git, upstream: &Upstream) -> Result<Vec<Notice>> {
    let Some((head, theirs)) = git
        .head()?
        .zip(upstream.tip(git)?)
        .filter(|(head, theirs)| head != theirs)
    else {
        return Ok(Vec::new());
    };
    // After a plain `git pull` we have the notice, and the old history too.
    let known = rewritten::former_tips(store, git, upstream)
        .into_iter()
        .chain([head]);
    let (mut notices, mut seen) = (Vec::new(), HashSet::new());
    for known in known {
        for commit in git.commits_since(Some(known), theirs)? {
            notices.extend(Notice::of(commit?).filter(|notice| seen.insert(notice.commit.id)));
        }
    }
    Ok(notices)
}

/// Goes by what was last fetched. Tells whether there was anything to do, and keeps what went as news.
pub fn follow(session: &mut Session, upstream: &Upstream) -> Result<bool> {
    let store = session.store.clone();
    let notices = notices(&store, &store.git()?, upstream)?;
    if notices.is_empty() || !switch_over(session, upstream, &notices)? {
        return Ok(false);
    }
    finish::finish(session).map(|()| true)
}

/// Keeps a warning as news if the remote has gained commits that were erased. Plain git, or a release
/// from before `erase`, merges them in and pushes them without a word.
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

fn switch_over(session: &mut Session, upstream: &Upstream, notices: &[Notice]) -> Result<bool> {
    let (writer, prefix) = (session.writer()?, upstream.prefix());
    let (store, git) = (&writer.store, &writer.git);
    let Some((head, tip)) = git.head()?.zip(upstream.tip(git)?) else {
        return Ok(false);
    };
    let former = rewritten::former_tips(store, git, upstream);
    rewritten::remember(store, &former)?;
    let ours = switch::tips(store, git, Some(&prefix))?;
    let theirs: Vec<_> = publish::branches(git, upstream)?
        .into_iter()
        .map(|(_, id)| id)
        .collect();
    let progress = |done, total| session.report("Following an erasure", done, total);
    let twins = Twins::find(git, notices, [&ours, &theirs, &former], tip, &progress)?;
    if twins.ids.is_empty() {
        return Ok(false);
    }
    switch::require_whole(store, git)?;
    let mut erasures = twins.erasures(notices);
    for (erasure, notice) in erasures
        .iter_mut()
        .zip(notices)
        .filter(|(erasure, _)| erasure.has_files())
    {
        add_own_versions(git, erasure, &twins, [head, tip])?;
        session.with_fresh_index(|session| {
            session.view(|view| spare_others(view.first(), git, erasure, notice))
        })?;
    }
    let eraser = Eraser::new(erasures)?;
    let mut rewriter = Rewriter::new(git, &eraser)?;
    (rewriter.ids, rewriter.names) = (twins.ids.clone(), twins.names.clone());
    rewriter.rewrite(&ours, &[tip], &|_, _| {})?;
    rewriter.save()?;
    let affected = switch::affected_files(store, git, &eraser)?;
    let mut lines: Vec<_> = notices
        .iter()
        .map(|notice| what_went(notice, &twins, &affected, &eraser))
        .collect();
    for words in affected.iter().filter_map(|file| own_words(file, &twins)) {
        let draft = store.keep_draft(words.as_bytes())?;
        lines.push(format!(
            "you had edited an erased memory; the words that you added are kept in {}",
            draft.display()
        ));
    }
    let ignored: Vec<_> = affected
        .iter()
        .filter(|file| file.is_ignored)
        .map(|file| eraser.path(&file.path))
        .collect();
    if !ignored.is_empty() {
        lines.push(format!(
            "these hold what was erased, and are left to you since the store ignores them: {}",
            some_of(&ignored, 10)
        ));
    }
    switch::switch(
        &writer,
        &rewriter,
        rewriter.new_id(head),
        Some(&prefix),
        &affected,
    )?;
    news::keep(store, &lines).map(|()| true)
}

/// Our unsent commits may have changed or moved an erased file.
fn add_own_versions(
    git: &Git,
    erasure: &mut Erasure,
    twins: &Twins,
    [head, tip]: [Oid; 2],
) -> Result<()> {
    let mut unsent = git
        .commits_since(Some(tip), head)?
        .collect::<Result<Vec<_>>>()?;
    unsent.retain(|commit| !twins.ids.contains_key(&commit.id));
    for commit in unsent.iter().rev() {
        for diff in history::changed_files(git, commit)? {
            let (Some(old), Some(new)) = (diff.old, diff.new) else {
                continue;
            };
            let blob = git
                .snapshot(commit.parents.first().copied())?
                .get(&old.path)?;
            if blob.is_some_and(|blob| erasure.has_file(&old.path, blob.id)) {
                erasure.add(
                    &new,
                    git.snapshot(Some(commit.id))?
                        .get(&new.path)?
                        .map(|blob| blob.id),
                );
            }
        }
    }
    Ok(())
}

fn spare_others(view: &View, git: &Git, erasure: &mut Erasure, notice: &Notice) -> Result<()> {
    let slugs = erasure.slugs.clone();
    let was_kept = |file: &str| {
        git.snapshot(Some(notice.commit.id))
            .and_then(|mut tree| tree.get(file))
            .is_ok_and(|blob| blob.is_some())
    };
    erasure.spare(|name| {
        view.link_target(name)
            .ok()
            .flatten()
            .is_some_and(|row| !slugs.contains(&row.slug) || was_kept(&row.path))
    });
    Ok(())
}

/// Names no erased slug, since a slug is made of the memory's words.
fn what_went(notice: &Notice, twins: &Twins, affected: &[Affected], eraser: &Eraser) -> String {
    let (who, day) = (&notice.commit.author, notice.commit.time.local_day());
    if notice.has_files {
        let describe = |file: &Version| match file.memory() {
            Some(memory) => (memory.slug(), described(memory)),
            None => (
                file.path.clone(),
                format!("a file in {}", path::domain(&file.path)),
            ),
        };
        let files: BTreeMap<_, _> = twins.dropped.values().map(describe).collect();
        let what = some_of(&files.values().collect::<Vec<_>>(), 10);
        return format!(
            "{who} erased {} on {day}, and this clone has followed: {what}",
            count(files.len(), "file")
        );
    }
    let marker = marker::in_text(&notice.tag);
    let holds = |file: &&Affected| {
        !file.is_ignored
            && file.new.as_ref().is_some_and(|new| {
                Source::decode(new)
                    .text
                    .to_uppercase()
                    .contains(&marker.to_uppercase())
            })
    };
    let files: Vec<_> = affected
        .iter()
        .filter(holds)
        .map(|file| eraser.path(&file.path))
        .collect();
    let place = if files.is_empty() {
        "earlier commits".into()
    } else {
        some_of(&files, 10)
    };
    format!(
        "{who} erased a text on {day}, and this clone has followed: {marker} stands for it in {place}"
    )
}

fn described(memory: &Memory) -> String {
    let made = memory
        .moment(Key::Created)
        .map(|made| format!(" of {}", made.local_day()))
        .unwrap_or_default();
    format!("{} in {}{made}", memory.kind_name(), memory.domain())
}

/// The lines that this clone added to an erased memory, without any word that could be part of what was erased.
fn own_words(file: &Affected, twins: &Twins) -> Option<String> {
    let is_gap = |c: char| !c.is_alphanumeric();
    let ours = Some(file)
        .filter(|file| file.new.is_none() && !file.is_ignored && path::is_memory(&file.path))?;
    let theirs: String = twins
        .dropped
        .values()
        .map(|file| file.text() + "\n")
        .collect();
    let (lines, words): (BTreeSet<_>, HashSet<_>) = (
        theirs.lines().map(str::trim).collect(),
        theirs.split(is_gap).map(str::to_lowercase).collect(),
    );
    let masked = |piece: &str| {
        let word = piece.trim_end_matches(is_gap);
        let is_telling = word.len() > 3 || word.contains(|c: char| c.is_ascii_digit());
        if is_telling && words.contains(&word.to_lowercase()) {
            format!("…{}", &piece[word.len()..])
        } else {
            piece.into()
        }
    };
    let text = wording::full_text(&Memory::parse(&ours.path, &ours.old));
    let has_new_word = |line: &&str| {
        line.split(is_gap)
            .any(|word| !word.is_empty() && !words.contains(&word.to_lowercase()))
    };
    let added = text
        .lines()
        .filter(|line| !lines.contains(line.trim()))
        .filter(has_new_word);
    let added: String = added
        .map(|line| line.split_inclusive(is_gap).map(masked).collect::<String>() + "\n")
        .collect();
    Some(added).filter(|added| !added.is_empty())
}
