//! Reverses a commit as a new one, by the same merge that sync uses.

use std::collections::HashSet;

use crate::error::{Result, bail};
use crate::format::Memory;
use crate::ops::read::{FileHistory, LogEntry};
use crate::session::Session;
use crate::store::commit::message::{self, Message, Parsed};
use crate::store::commit::reads;
use crate::store::commit::transaction::Writer;
use crate::store::git::Commit;
use crate::store::sync::checkout;
use crate::store::sync::merge::{self, Prefer};
use crate::store::{Allow, CONFIG_PATH, Git, Oid, write_atomically};

#[derive(Debug, serde::Serialize)]
pub struct Undone {
    pub commit: String,
    pub undid: String,
    pub subject: String,
    /// What the undoing did.
    pub changes: Vec<FileHistory>,
}

impl Session {
    /// Reverts a commit, or else the last change that a command made on this clone. Later edits stay.
    pub fn undo(&mut self, commit: Option<&str>) -> Result<Undone> {
        let writer = self.writer()?;
        self.revert(&writer, commit, Vec::new())
    }

    fn revert(
        &mut self,
        writer: &Writer,
        commit: Option<&str>,
        mut spent: Vec<Oid>,
    ) -> Result<Undone> {
        let git = &writer.git;
        let target = match commit.map(|name| (name, git.find_commit(name))) {
            None => self.last_change(git, &spent)?,
            Some((_, Some(id))) if git.head()?.is_some_and(|head| git.contains(head, id)) => {
                git.commit(id)?
            }
            Some((name, _)) => {
                bail!("the store's history has no commit {name:?}"; "`memrepo log` lists them")
            }
        };
        let subject = Parsed::new(&target.message).subject;
        let Some(&parent) = target.parents.first() else {
            bail!("the commit that made the store cannot be undone"; "delete or forget the memories instead");
        };
        let hand = self.with_fresh_index(|session| {
            session.commit_hand_edits(writer, Allow::default(), None)
        })?;
        self.mention_held(&hand.edits);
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
            spent.push(target.id);
            // Going on to an earlier change unasked would be a surprise, so the first try only says so.
            if commit.is_none() && self.was_reported_spent(target.id)? {
                return self.revert(writer, None, spent);
            }
            let why = merged
                .notes
                .first()
                .map_or("it was undone already", String::as_str);
            let earlier = self
                .last_change(git, &spent)
                .ok()
                .filter(|_| commit.is_none());
            let next = earlier.map_or(
                "`memrepo log` lists the commits that `memrepo undo COMMIT` takes".into(),
                |earlier| {
                    format!(
                        "`memrepo undo` again, or `memrepo undo {:.8}`, undoes the change before it, \"{}\"",
                        earlier.id.to_string(),
                        Parsed::new(&earlier.message).subject
                    )
                },
            );
            bail!("nothing of \"{subject}\" is left to undo: {why}"; "{next}");
        }
        merged.notes.into_iter().for_each(|note| self.notice(note));
        let mut message = Message::new(message::UNDO, subject);
        message
            .trailers
            .push((message::UNDOES, target.id.to_string()));
        for memory in changes
            .iter()
            .filter_map(|change| Some(Memory::parse(&change.path, change.content.as_ref()?)))
        {
            let before = self
                .store
                .read(&memory.path)
                .ok()
                .flatten()
                .unwrap_or_default();
            if memory.conflicts().len() > Memory::parse(&memory.path, &before).conflicts().len() {
                self.notice(format!(
                    "{} keeps a later edit; `memrepo resolve` shows the earlier value",
                    memory.slug()
                ));
            }
            message.slugs.push(memory.slug());
        }
        let made = git.commit(writer.commit(&changes, &message, Allow::default())?)?;
        self.after_commit();
        Ok(Undone {
            commit: made.id.to_string(),
            undid: target.id.to_string(),
            subject: subject.into(),
            changes: LogEntry::new(&made, &git.fates(&made)?, false).changes,
        })
    }

    /// Notes that nothing of a commit is left to undo, and tells whether that was known.
    fn was_reported_spent(&self, commit: Oid) -> Result<bool> {
        let mark = self.store.state(&format!("spent/{commit}"));
        let is_known = mark.exists();
        write_atomically(&mark, b"").map(|()| is_known)
    }

    fn last_change(&self, git: &Git, except: &[Oid]) -> Result<Commit> {
        const PASSED_OVER: [&str; 5] = [
            message::HAND_EDIT,
            message::INIT,
            message::SYNC,
            message::HOOK,
            message::UNDO,
        ];
        let clone = self.store.clone_id()?;
        let mut undone = HashSet::new();
        for commit in git.head()?.into_iter().flat_map(|head| git.commits(head)) {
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
                && message
                    .operation()
                    .is_some_and(|operation| !PASSED_OVER.contains(&operation))
            {
                return Ok(commit);
            }
        }
        bail!("there is no change of this clone's left to undo"; "to undo a hand edit or another clone's change, give its commit from `memrepo log`")
    }
}
