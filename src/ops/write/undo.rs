//! Reverses a commit as a new one, by the same merge that sync uses.

use std::collections::HashSet;

use crate::error::{Result, bail};
use crate::format::Memory;
use crate::format::marker;
use crate::format::merge::conflict;
use crate::ops::read::{FileHistory, LogEntry};
use crate::store::StateFile;
use crate::store::commit::{message, reads};
use crate::store::git::history;
use crate::store::sync::{checkout, merge, unsent};
use crate::store::{
    Allow, CONFIG_PATH, Commit, Git, Message, Oid, Operation, Parsed, Prefer, Writer, clone_id,
};
use crate::stores::OpenStore;
use crate::stores::Stores;

#[derive(Debug, serde::Serialize)]
pub struct Undone {
    pub commit: String,
    pub undid: String,
    pub subject: String,
    /// What the undoing did.
    pub changes: Vec<FileHistory>,
}

/// Reverts a commit, or else the last change that a command made on this clone. Later edits stay.
pub fn undo(stores: &mut Stores, commit: Option<&str>) -> Result<Undone> {
    let open = match commit {
        Some(_) => stores.first_mut(),
        None => stores.store_to_undo_in()?,
    };
    let writer = open.writer()?;
    revert(open, &writer, commit, Vec::new())
}

fn revert(
    open: &mut OpenStore,
    writer: &Writer,
    commit: Option<&str>,
    mut empty: Vec<Oid>,
) -> Result<Undone> {
    let git = &writer.git;
    let target = match commit.map(|name| (name, git.find_commit(name))) {
        None => last_change(open, git, &empty)?,
        Some((_, Some(id)))
            if [git.head()?, git.reference(unsent::UNPUBLISHED)?]
                .into_iter()
                .flatten()
                .any(|tip| git.contains(tip, id)) =>
        {
            git.commit(id)?
        }
        Some((name, _)) => {
            bail!("the store's history has no commit {name:?}"; "`memrepo log` lists them")
        }
    };
    let subject = Parsed::new(&target.message).subject;
    let Some(&parent) = target.parents.first() else {
        bail!("the commit that made the store cannot be undone";
            "delete or forget the memories instead");
    };
    let hand =
        open.with_fresh_index(|open| open.commit_hand_edits(writer, Allow::default(), None))?;
    open.mention_held_back(&hand.edits);
    let mut merged = merge::commits(
        git,
        Some(target.id),
        [git.head()?, Some(parent)],
        Prefer::Ours,
    )?;
    merged
        .files
        .retain(|path, file| !reads::is_file(path) && (path != CONFIG_PATH || file.is_some()));
    let changes = checkout::changes(git, git.head()?, &merged.files)?;

    if changes.is_empty() {
        empty.push(target.id);
        // Skipping to an earlier commit unasked would surprise, so that only happens on the second
        // try.
        if commit.is_none() && was_reported_empty(open, target.id)? {
            return revert(open, writer, None, empty);
        }
        let why = merged
            .notes
            .first()
            .map_or("it was undone already", String::as_str);
        let earlier = last_change(open, git, &empty)
            .ok()
            .filter(|_| commit.is_none());
        let next = earlier.map_or(
            "`memrepo log` lists the commits that `memrepo undo COMMIT` takes".into(),
            |earlier| {
                format!(
                    "`memrepo undo` again, or `memrepo undo {:.8}`, undoes the change \
                        before it, \"{}\"",
                    earlier.id.to_string(),
                    Parsed::new(&earlier.message).subject
                )
            },
        );
        bail!("nothing of \"{subject}\" is left to undo: {why}"; "{next}");
    }
    merged.notes.into_iter().for_each(|note| open.notice(note));
    let mut message = Message::new(Operation::Undo, subject);
    message
        .trailers
        .push((message::UNDOES, target.id.to_string()));
    for memory in changes
        .iter()
        .filter_map(|change| Some(Memory::parse(&change.path, change.content.as_ref()?)))
    {
        let before = open
            .store()
            .read(&memory.path)
            .ok()
            .flatten()
            .unwrap_or_default();
        if conflict::all(&memory).len() > conflict::all(&Memory::parse(&memory.path, &before)).len()
        {
            open.notice(format!(
                "{} keeps a later edit; `memrepo resolve` shows the earlier value",
                memory.slug()
            ));
        }
        message.slugs.push(memory.slug());
    }
    let made = git.commit(writer.commit(&changes, &message, Allow::default())?)?;
    open.after_commit();
    if Parsed::new(&target.message).operation() == Some(Operation::Share) {
        open.notice("a share changes two stores, and this has undone it in one; if the other is still to do, run `memrepo undo --store NAME` for it".into());
    }
    Ok(Undone {
        commit: made.id.to_string(),
        undid: target.id.to_string(),
        subject: subject.into(),
        changes: LogEntry::new(&made, &history::changed_files(git, &made)?, false).changes,
    })
}

/// Records that nothing of a commit is left to undo, and returns whether that was recorded before.
fn was_reported_empty(open: &OpenStore, commit: Oid) -> Result<bool> {
    let mark = open
        .store()
        .state(StateFile::NothingToUndo)
        .child(commit.to_string());
    let is_known = mark.exists();
    mark.write("").map(|()| is_known)
}

fn last_change(open: &OpenStore, git: &Git, except: &[Oid]) -> Result<Commit> {
    const PASSED_OVER: [Operation; 6] = [
        Operation::Erase,
        Operation::HandEdit,
        Operation::Init,
        Operation::Sync,
        Operation::Hook,
        Operation::Undo,
    ];
    let clone = clone_id::get(open.store())?;
    let mut undone = HashSet::new();
    let commits = git.head()?.map(|head| unsent::commits_as_made(git, head));
    for commit in commits.transpose()?.into_iter().flatten() {
        let commit = commit?;
        let message = Parsed::new(&commit.message);
        if undone.contains(&commit.id) {
            continue;
        }
        undone.extend(
            message
                .trailer(message::UNDOES)
                .and_then(|id| id.parse::<Oid>().ok()),
        );
        if message.trailer(message::CLONE) == Some(&clone)
            && !except.contains(&commit.id)
            && !message
                .subject
                .rsplit(": ")
                .next()
                .is_some_and(marker::is_marker)
            && message
                .operation()
                .is_some_and(|operation| !PASSED_OVER.contains(&operation))
        {
            return Ok(commit);
        }
    }
    bail!("there is no change of this clone's left to undo";
        "to undo a hand edit or another clone's change, give its commit from `memrepo log`")
}
