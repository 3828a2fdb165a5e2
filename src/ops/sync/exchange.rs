//! One sync of one store: fetch, merge and push, and again if someone else pushed meanwhile.

use std::time::Duration;

use super::dropped::{self, IfRewritten};
use super::report::Synced;
use super::{join, leftovers, repair};
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::ops::{erase, read};
use crate::store::commit::reads;
use crate::store::sync::gate::Gate;
use crate::store::sync::incoming::Incoming;
use crate::store::sync::proposal::Proposal;
use crate::store::sync::settings::{self, upstream_settings};
use crate::store::sync::unsent::{self, UNPUBLISHED};
use crate::store::sync::verdict::Verdict;
use crate::store::sync::{news, remote, rewritten};
use crate::store::{
    Allow, CONFIG_PATH, Config, FileChange, Guard, Message, Network, OWN, Objection, Oid,
    Operation, Role, Upstream, Writer, blob_id,
};
use crate::stores::OpenStore;

const MAX_ROUNDS: u32 = 12;
/// How many times a push is tried while the remote stays unchanged. One failure is not final, since another
/// clone's push may hold the remote's lock.
const MAX_REFUSALS: u32 = 3;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub allow: Allow,
    pub if_rewritten: IfRewritten,
    pub dry_run: bool,
}

pub struct Exchange<'a> {
    pub open: &'a mut OpenStore,
    pub upstream: Upstream,
    pub network: &'a Network,
    pub options: Options,
    pub report: &'a mut Synced,
    /// Whether the user has just given this remote in place of another that the store had synced with.
    pub is_moving: bool,
}

/// How one attempt to merge and push ended.
enum Round {
    Done,
    /// The push succeeded, but another command committed during it.
    Overtaken,
    PushFailed(Error),
}

impl Exchange<'_> {
    pub fn run(&mut self) -> Result<()> {
        self.until_done()?;
        // Unsent work may have had edges to what was erased.
        if self.report.followed_erasure && erase::drop_edges(self.open)? {
            self.until_done()?;
        }
        Ok(())
    }

    /// Fetches, merges and pushes until a push succeeds, or gives up. Git's messages differ by language and
    /// host, so only the next fetch tells why a push failed: if the remote has moved, another clone pushed
    /// first, and if not, the remote refused the push.
    fn until_done(&mut self) -> Result<()> {
        let (mut failed, mut refusals) = (None::<(Error, Option<Oid>)>, 0);
        let mut former_tips = Vec::new();
        for round in 1..=MAX_ROUNDS {
            let theirs = self.fetch(round == 1)?;
            if let Some((error, _)) = failed.take().filter(|(_, tip)| *tip == theirs) {
                refusals += 1;
                if refusals == MAX_REFUSALS || error.kind == ErrorKind::TimedOut {
                    return Err(self.explain_refusal(error));
                }
            }
            former_tips.extend(self.settle_rewrites(theirs)?);
            match self.merge_and_push(theirs, &former_tips) {
                Err(error) if error.kind == ErrorKind::Interfered && round < MAX_ROUNDS => {}
                Err(error) => return Err(error),
                Ok(Round::Overtaken) if round == 1 => {}
                Ok(Round::Done | Round::Overtaken) => return Ok(()),
                Ok(Round::PushFailed(error)) => failed = Some((error, theirs)),
            }
            // The wait depends on the head's id, so that clones whose pushes collided retry at different
            // times.
            let spread = self
                .open
                .store()
                .git()?
                .head()?
                .map_or(0, |id| id.as_bytes()[0]);
            std::thread::sleep(Duration::from_millis(
                u64::from(spread) * u64::from(round) / 8,
            ));
        }
        failed.map_or(Ok(()), |(error, _)| Err(error))
    }

    fn fetch(&mut self, is_first: bool) -> Result<Option<Oid>> {
        let fetched = self.upstream.fetch(self.open.store(), self.network);
        self.report
            .notes
            .extend(self.upstream.warning.take().filter(|_| is_first));
        match fetched {
            Ok(theirs) => join::check_fetched(
                self.open,
                &self.open.store().git()?,
                &self.upstream,
                theirs,
                self.is_moving,
            )?,
            // Hand edits are committed and repaired offline too.
            Err(_) => self.merge(None, None)?,
        }
        fetched
    }

    /// Follows an erasure, or asks what to do about any other rewrite of the remote's history. Returns the
    /// remote's former tips, which a forced push has replaced.
    fn settle_rewrites(&mut self, theirs: Option<Oid>) -> Result<Vec<Oid>> {
        self.report.followed_erasure |= erase::follow(self.open, &self.upstream)?;
        let store = self.open.store().clone();
        let former = rewritten::former_tips(&store, &store.git()?, &self.upstream);
        dropped::settle(
            self.open,
            &self.upstream,
            theirs,
            self.options.if_rewritten,
            self.report,
        )?;
        if let Some(theirs) = theirs {
            erase::warn_if_back(&store, &store.git()?, theirs)?;
        }
        Ok(former)
    }

    fn explain_refusal(&self, error: Error) -> Error {
        let (name, url) = (self.open.name(), &self.upstream.url);
        match self.open.store().role {
            Role::Shared { proposes: false } if error.kind != ErrorKind::TimedOut => error.hint(format!("everything is kept here; if that branch is protected, run `memrepo store add {name} {url} --propose`")),
            _ => error,
        }
    }

    fn merge_and_push(&mut self, theirs: Option<Oid>, former_tips: &[Oid]) -> Result<Round> {
        let store = self.open.store().clone();
        let mut proposal = Proposal::load(&store);
        // An empty remote has no branch to protect yet.
        let main = theirs.filter(|_| store.role == Role::Shared { proposes: true });
        // A user who has stopped proposing may have a last proposal, whose verdicts still count.
        let is_reviewed = main.is_some() || proposal.is_open();
        self.merge(theirs, Some(&mut proposal).filter(|_| is_reviewed))?;
        let round = match main {
            Some(main) => self.propose(&mut proposal, main)?,
            None => self.push(theirs, former_tips)?,
        };
        if main.is_none() && !matches!(round, Round::PushFailed(_)) {
            proposal.withdraw(&store, &self.upstream)?;
        }
        if let Some((branch, tip)) = proposal.finished.take() {
            // Some hosts let only reviewers delete a branch, and a leftover one does no harm.
            let _ = branch.delete(&store, tip, self.network);
        }
        Ok(round)
    }

    /// Pushes the clone's branch.
    fn push(&mut self, theirs: Option<Oid>, former_tips: &[Oid]) -> Result<Round> {
        let writer = self.open.writer()?;
        let (store, git) = (self.open.store().clone(), self.open.store().git()?);
        let gate = Gate::new(
            &store,
            &git,
            theirs
                .into_iter()
                .chain(former_tips.iter().copied())
                .collect(),
        );
        if !store.is_own() {
            commit_shared_mark(&writer)?;
            let is_holding_back = self.hold_back(&writer, &gate, theirs)?;
            if unsent::leave_out_withdrawn(&writer, &gate)? && !is_holding_back {
                self.report.notes.push(format!("an earlier version or message of your unsent changes was not published; `git log -p {UNPUBLISHED}` in {} shows it", store.root.display()));
            }
        }
        let Some(head) = git.head()?.filter(|head| Some(*head) != theirs) else {
            return Ok(Round::Done);
        };
        drop(writer);
        if let Err(error) = self.upstream.push(&store, gate.clear(head)?, self.network) {
            return Ok(Round::PushFailed(error));
        }
        let sent = git.diff(theirs, Some(head))?;
        self.report.sent += sent
            .iter()
            .filter(|delta| !reads::is_file(&delta.path))
            .count();
        Ok(if git.head()? == Some(head) {
            Round::Done
        } else {
            Round::Overtaken
        })
    }

    /// Pushes the user's changes to a branch for review.
    fn propose(&mut self, proposal: &mut Proposal, main: Oid) -> Result<Round> {
        let writer = self.open.writer()?;
        let (store, git) = (self.open.store().clone(), self.open.store().git()?);
        let gate = Gate::new(
            &store,
            &git,
            [main].into_iter().chain(proposal.tip()).collect(),
        );
        // Once reviewers have turned down the `shared = true` mark, it is proposed again only along with
        // another change.
        let has_changes = git.tree_id(git.head()?.unwrap_or(main))? != git.tree_id(main)?;
        if (has_changes || !proposal.has_offered_mark) && commit_shared_mark(&writer)? {
            proposal.has_offered_mark = true;
            self.report.notes.push(format!("the proposal adds `shared = true` to {CONFIG_PATH}, which keeps anyone from syncing a private store with this one"));
        }
        self.hold_back(&writer, &gate, Some(main))?;
        let outgoing = proposal.outgoing(&writer, &self.upstream, main)?;
        let branch = proposal.branch(&store, &self.upstream)?;
        drop(writer);
        if let Some((commit, files)) = outgoing {
            if let Err(error) = branch.push(&store, gate.clear(commit)?, self.network) {
                return Ok(Round::PushFailed(error));
            }
            proposal.note_sent(&store)?;
            self.report.sent += files;
        }
        self.report.proposal = proposal.is_open().then_some(branch.branch);
        Ok(Round::Done)
    }

    /// Takes what is private out of the branch's files. Returns whether a whole file is held back.
    fn hold_back(&mut self, writer: &Writer, gate: &Gate, theirs: Option<Oid>) -> Result<bool> {
        self.report
            .notes
            .extend(leftovers::remove(self.open, writer, theirs)?);
        let held = unsent::hold_back(writer, gate, theirs)?;
        for (path, slug) in &held {
            let why = Objection::Private(slug.clone());
            self.report.notes.push(format!("not sent: {path}: {why}"));
        }
        Ok(!held.is_empty())
    }

    /// Commits hand edits and takes in the remote's commit, under the store's lock.
    fn merge(&mut self, theirs: Option<Oid>, mut proposal: Option<&mut Proposal>) -> Result<()> {
        let Self {
            open,
            upstream,
            report,
            options,
            ..
        } = self;
        let writer = open.writer()?;
        let (store, git) = (&writer.store, &writer.git);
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
            settings::configure(store, &writer.lock, &tracking)?;
        }
        (report.remote, report.branch) = (upstream.url.clone(), upstream.branch.clone());

        commit_own(open, &writer)?;
        let (before, mut paths) = (git.head()?, Vec::new());
        let memories = open.view(|view| read::count_all(view))?;
        let (incoming, verdicts) = match (theirs, &mut proposal) {
            (Some(main), Some(proposal)) => {
                proposal.incoming(&writer, upstream, main, memories, options.allow)?
            }
            (Some(theirs), None) => (
                Incoming::plan(store, git, theirs, memories, options.allow)?,
                Vec::new(),
            ),
            (None, _) => (None, Vec::new()),
        };
        let lines = verdicts
            .iter()
            .filter(|verdict| verdict.name != CONFIG_PATH)
            .map(|verdict| verdict_line(open.name(), verdict, before));
        news::keep(store, &lines.collect::<Vec<_>>())?;
        if let Some((
            theirs,
            Incoming {
                diverged,
                changes,
                notes,
            },
        )) = theirs.zip(incoming)
        {
            let message = Message::new(Operation::Sync, "merge");
            let merge = |ours| writer.write_loose(&[ours, theirs], &changes, &message);
            writer.advance(
                before,
                diverged.map_or(Ok((theirs, Vec::new())), merge)?,
                &changes,
                None,
            )?;
            report.notes.extend(notes);
            paths.extend(changes.into_iter().map(|change| change.path));
        }
        proposal.map(|proposal| proposal.save(store)).transpose()?;
        report.note_arrivals(git, before)?;
        if open.reindex(&writer, paths).is_err() {
            open.with_fresh_index(|_| Ok(()))?;
        }
        report.notes.extend(repair::repair(open, &writer)?);
        report.conflicts = open.view(|view| read::conflict_names(view))?;
        Ok(())
    }
}

/// Commits `shared = true` to a shared store's config. Returns whether it made a commit.
pub fn commit_shared_mark(writer: &Writer) -> Result<bool> {
    let old = writer.store.read(CONFIG_PATH)?.unwrap_or_default();
    // A config that is broken is reported as a bad file, and gets the mark once it is mended.
    let (false, Ok(marked)) = (Config::parse(&old)?.is_shared, Config::marked_shared(&old)) else {
        return Ok(false);
    };
    let change = [FileChange::new(
        CONFIG_PATH,
        Some(blob_id(&old)),
        Some(marked),
    )];
    if Guard::new(&writer.store, &writer.git, Allow::default())?
        .check(&change)
        .is_err()
    {
        return Ok(false);
    }
    let message = Message::new(Operation::Sync, "mark the store as shared");
    writer
        .commit(&change, &message, Allow::default())
        .map(|_| true)
}

/// The line of news that tells the user that a review dropped or edited their change. `before` is a commit
/// that has the memory as the user last had it.
fn verdict_line(store: &str, verdict: &Verdict, before: Option<Oid>) -> String {
    let (name, commit) = (
        &verdict.name,
        before.map(|id| id.to_string()).unwrap_or_default(),
    );
    let show = format!("`memrepo show {store}:{name} --at {commit:.8}` has your version");
    match verdict.is_dropped {
        true => format!(
            "your change to {store}:{name} was dropped in review, and is not proposed again; {show}, and if you had shared it, `memrepo restore {OWN}:{name}` brings it back"
        ),
        false => format!("your change to {store}:{name} was edited in review; {show}"),
    }
}

/// Commits hand edits and last-read stamps.
fn commit_own(open: &mut OpenStore, writer: &Writer) -> Result<()> {
    let edits = open
        .with_fresh_index(|open| open.commit_hand_edits(writer, Allow::default(), None))?
        .edits;
    let mut objections = edits.iter().filter_map(|edit| edit.objection.as_ref());
    if let Some(why) = objections.find(|why| matches!(why, Objection::MassDeletion(_))) {
        bail!("sync stopped, since {why}");
    }
    open.mention_held_back(&edits);
    let guard = Guard::new(open.store(), &writer.git, Allow::default())?;
    if let Some(change) = reads::flush(open.store(), &guard)? {
        let message = Message::new(Operation::Sync, "last-read dates");
        writer.commit(&[change], &message, Allow::default())?;
    }
    reads::mark_flushed(open.store(), writer.now);
    Ok(())
}
