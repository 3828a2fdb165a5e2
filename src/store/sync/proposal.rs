//! Sends a shared store's changes to a branch for review, and follows what becomes of them.
//!
//! The clone's own branch is never pushed. It holds the main branch and the user's changes. A proposal
//! is built from the difference between the two, on top of the main branch, so that it can be merged,
//! squashed or rebased, and a change that reviewers dropped is in no later one.

use serde::{Deserialize, Serialize};

use super::incoming::Incoming;
use super::merge::{self};
use super::remote::{self, Upstream};
use super::verdict::{self, Verdict};
use super::{checkout, landing};
use crate::error::Result;
use crate::store::clone_id;
use crate::store::commit::{Allow, Message, Operation, Writer};
use crate::store::git::{Delta, Git, Oid, changes};
use crate::store::layout::Store;
use crate::store::state::StateFile;

/// How the name of a proposal's branch begins.
pub const BRANCHES: &str = "memrepo/";

#[derive(Default, Serialize, Deserialize)]
pub struct Proposal {
    /// A counter that goes into the branch's name, so that each proposal has a branch of its own.
    number: u32,
    /// The ids of the commits that the proposal's branch has been at, as far as this clone has them, oldest
    /// first. Empty if no proposal is open.
    sent: Vec<String>,
    /// Whether a push is unconfirmed, so that the last commit in `sent` may not have reached the remote.
    is_sending: bool,
    /// Whether the config's `shared = true` has been proposed for review at least once.
    #[serde(default)]
    pub has_offered_mark: bool,
    /// The branch and the last commit of a proposal that has just closed, so that the branch can be deleted
    /// on the remote.
    #[serde(skip)]
    pub finished: Option<(Upstream, Oid)>,
}

impl Proposal {
    pub fn load(store: &Store) -> Self {
        store.state(StateFile::Proposal).json().unwrap_or_default()
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.state(StateFile::Proposal).write_json(self)
    }

    pub fn branch(&self, store: &Store, main: &Upstream) -> Result<Upstream> {
        Ok(main.on(format!(
            "{BRANCHES}{:.8}-{}",
            clone_id::get(store)?,
            self.number + 1
        )))
    }

    /// Whether this clone has pushed this proposal, or an earlier one.
    pub fn was_ever_sent(&self) -> bool {
        self.number > 0 || !self.sent.is_empty()
    }

    pub fn commits(&self) -> Vec<Oid> {
        self.sent.iter().filter_map(|id| id.parse().ok()).collect()
    }

    pub fn is_open(&self) -> bool {
        !self.sent.is_empty()
    }

    pub fn note_sent(&mut self, store: &Store) -> Result<()> {
        self.is_sending = false;
        self.save(store)
    }

    /// Ends the open proposal, once its changes have gone straight to the main branch.
    pub fn withdraw(&mut self, store: &Store, main: &Upstream) -> Result<()> {
        if self.is_open() {
            self.close(self.branch(store, main)?, self.tip());
            self.save(store)?;
        }
        Ok(())
    }

    /// The last commit of the proposal's branch, if one is open.
    pub fn tip(&self) -> Option<Oid> {
        self.commits().pop()
    }

    fn close(&mut self, branch: Upstream, tip: Option<Oid>) {
        *self = Self {
            number: self.number + 1,
            has_offered_mark: self.has_offered_mark,
            finished: tip.map(|tip| (branch, tip)),
            ..Self::default()
        };
    }

    /// What to take in from the main branch and from the reviewers. Save the proposal only after
    /// those changes are committed.
    pub fn incoming(
        &mut self,
        writer: &Writer,
        upstream: &Upstream,
        main: Oid,
        memories: usize,
        allow: Allow,
    ) -> Result<(Option<Incoming>, Vec<Verdict>)> {
        let Writer { store, git, .. } = writer;
        let branch = self.branch(store, upstream)?;
        let tip = branch.tip(git)?;
        let mut sent = self.commits();
        let has_arrived = |commit: &mut Oid| {
            tip.into_iter()
                .chain([main])
                .any(|there| git.contains(there, *commit))
        };
        sent.pop_if(|last| self.is_sending && !has_arrived(last));
        sent.retain(|commit| git.has_commit(*commit));
        (self.sent, self.is_sending) = (sent.iter().map(Oid::to_string).collect(), false);
        let (Some(head), Some(&last)) = (git.head()?, sent.last()) else {
            // If the remote has a branch of this name that this clone has no record of, it is left alone and
            // the next number is used.
            self.number += u32::from(tip.is_some());
            return Ok((
                Incoming::plan(store, git, main, memories, allow)?,
                Vec::new(),
            ));
        };
        remote::is_store_or_notes(git, main)?;
        let known_main = git.merge_bases(head, main)?.pop().unwrap_or(main);
        let clone = clone_id::get(store)?;
        let decided = landing::decided(git, &sent, tip, main, &clone)?;

        // `expected` is the proposal plus the last known main. Local changes since are replayed onto `target`.
        let expected = joined(git, decided.unwrap_or(last), known_main)?;
        let (target, reviewed) = match tip.filter(|_| decided.is_none()) {
            Some(tip) => (joined(git, tip, main)?, joined(git, tip, known_main)?),
            None => (main, main),
        };
        let came_through = |ours: &Delta| {
            Ok(decided.is_some() && landing::came_through(git, ours, known_main, main, &clone)?)
        };
        let verdicts = verdict::all(git, known_main, expected, reviewed, came_through)?;
        match tip.filter(|_| decided.is_none()) {
            Some(tip) => self.sent.extend((tip != last).then(|| tip.to_string())),
            None => self.close(branch, tip),
        }
        let merged = verdict::merge_reviewed(git, &verdicts, expected, head, target)?;
        let incoming = Incoming::of(
            store,
            git,
            merged,
            Some(head),
            Some([known_main, main]),
            memories,
            allow,
        )?;
        Ok((
            (!incoming.changes.is_empty() || known_main != main).then_some(incoming),
            verdicts,
        ))
    }

    /// The commit to push to the proposal's branch, and how many files it changes. None if there is
    /// nothing new.
    pub fn outgoing(
        &mut self,
        writer: &Writer,
        upstream: &Upstream,
        main: Oid,
    ) -> Result<Option<(Oid, usize)>> {
        let Writer { store, git, .. } = writer;
        let (head, tip) = (git.head()?.unwrap_or(main), self.tip());
        if git.tree_id(head)? == git.tree_id(main)? {
            if tip.is_some() {
                self.close(self.branch(store, upstream)?, tip);
            }
            return self.save(store).map(|()| None);
        }
        let commit = |parents: &[Oid], wanted: Oid, message: &Message| {
            let changes = checkout::changes(
                git,
                Some(parents[0]),
                &checkout::files(git, Some(parents[0]), wanted)?,
            )?;
            writer
                .write_loose(parents, &changes, message)
                .map(|(commit, _)| commit)
        };
        // Main is merged in a commit of its own, since a rebase drops merge commits with all they hold.
        let parent = match tip {
            Some(tip) if !git.contains(tip, main) => commit(
                &[tip, main],
                joined(git, tip, main)?,
                &Message::new(Operation::Sync, "merge"),
            )?,
            tip => tip.unwrap_or(main),
        };
        let deltas = git.diff(Some(parent), Some(head))?;
        let new = match tip {
            _ if !deltas.is_empty() => commit(
                &[parent],
                head,
                &Message::describing(Operation::Propose, &changes::diffs(git, &deltas)?),
            )?,
            Some(tip) if parent != tip && overlap(git, tip, main)? => parent,
            _ => return self.save(store).map(|()| None),
        };
        self.sent.push(new.to_string());
        self.is_sending = true;
        self.save(store).map(|()| Some((new, deltas.len())))
    }
}

/// A commit that has the changes of both `a` and `b`: `a` if it contains `b`, and otherwise a scratch merge.
fn joined(git: &Git, a: Oid, b: Oid) -> Result<Oid> {
    match git.contains(a, b) {
        true => Ok(a),
        false => merge::scratch_commit(git, &[a, b], &merge::branches(git, a, b)?.files),
    }
}

/// Whether `a` and `b` have both changed the same file, which the reviewers' plain git may fail to merge.
fn overlap(git: &Git, a: Oid, b: Oid) -> Result<bool> {
    let base = git.merge_bases(a, b)?.pop();
    let ours: std::collections::HashSet<_> = git
        .diff(base, Some(a))?
        .into_iter()
        .map(|delta| delta.path)
        .collect();
    Ok(git
        .diff(base, Some(b))?
        .iter()
        .any(|delta| ours.contains(&delta.path)))
}
