//! Tells whether a proposal has reached the main branch, which a squash or a rebase does not record.

use super::merge;
use crate::error::Result;
use crate::format::{Key, Kind};
use crate::store::commit::message::CLONE;
use crate::store::git::{Delta, Git, Oid, Version};

/// The last of the commits in `sent` that reviewers have decided on. None while they have not.
/// `tip` is the proposal's branch on the remote, if it is still there.
pub fn decided(
    git: &Git,
    sent: &[Oid],
    tip: Option<Oid>,
    main: Oid,
    clone: &str,
) -> Result<Option<Oid>> {
    let merged = sent.iter().rposition(|commit| git.contains(main, *commit));
    let (Some(tip), Some(&last)) = (tip, sent.last()) else {
        // If the reviewers merged an earlier state of the branch, they never saw the commits after it.
        return Ok(merged.map(|at| sent[at]).or(sent.last().copied()));
    };
    if git.contains(main, tip) && merged.is_none_or(|at| at + 1 == sent.len()) {
        return Ok(Some(last));
    }
    let (landed, first) = (
        commits_on_main(git, last, main, clone)?,
        merged.map_or(0, |at| at + 1),
    );
    let mut reviewed = git.snapshot(Some(tip))?;
    let mut traces = Vec::new();
    for &commit in &sent[first..] {
        let mut trace = Trace::default();
        for ours in git.diff(git.commit(commit)?.parents.first().copied(), Some(commit))? {
            for (number, commit) in landed.iter().enumerate() {
                let Some(theirs) = commit.change_to(&ours.path) else {
                    continue;
                };
                let matches_reviewers_version = theirs.new.is_some()
                    && reviewed.get(&ours.path)? == theirs.new
                    && ours.new != theirs.new;
                if matches_reviewers_version || carries(git, theirs, &ours)? {
                    trace.commits.push(number);
                    if commit.names_us {
                        trace.proofs.push(number);
                    }
                }
            }
        }
        traces.push(trace);
    }
    let is_whole = has_landed_whole(git, tip, main, &landed)?;
    Ok(last_landed(&traces, is_whole).map(|at| sent[first + at]))
}

/// Where the changes of one commit of a proposal show on the main branch. Each number is a commit there.
#[derive(Default)]
struct Trace {
    /// The commits of the main branch that make one of this commit's changes.
    commits: Vec<usize>,
    /// The commits in `commits` that can only come from this proposal, since their message has this clone's
    /// id. The same change alone proves nothing: anyone may fix the same typo, or take one file from the
    /// branch.
    proofs: Vec<usize>,
}

/// The last of a proposal's commits that was squashed or rebased onto the main branch. `is_whole`
/// says that all of its branch is there. In doubt the proposal stays open, which loses nothing.
fn last_landed(traces: &[Trace], is_whole: bool) -> Option<usize> {
    if is_whole {
        return traces.len().checked_sub(1);
    }
    let is_proven = |commit: &usize| traces.iter().any(|trace| trace.proofs.contains(commit));
    let has_landed = |trace: &Trace| trace.commits.iter().any(is_proven);
    // A squash or a rebase begins with the first commit. A later one alone was cherry-picked.
    traces
        .iter()
        .rposition(has_landed)
        .filter(|_| has_landed(&traces[0]))
}

/// Whether the main branch has gained every change of the proposal's branch, as reviewers left it.
fn has_landed_whole(git: &Git, tip: Oid, main: Oid, landed: &[MainCommit]) -> Result<bool> {
    let changes = git.diff(git.merge_bases(tip, main)?.pop(), Some(tip))?;
    for ours in &changes {
        let mut is_there = false;
        for theirs in landed
            .iter()
            .filter_map(|commit| commit.change_to(&ours.path))
        {
            is_there |= theirs.new == ours.new || carries(git, theirs, ours)?;
        }
        if !is_there {
            return Ok(false);
        }
    }
    Ok(!changes.is_empty())
}

/// Whether a change reached the main branch as it was proposed, whatever has happened to it since.
pub fn came_through(git: &Git, ours: &Delta, base: Oid, main: Oid, clone: &str) -> Result<bool> {
    let (mut at, mut is_edited_next) = (main, false);
    while !git.contains(base, at) {
        let commit = git.commit(at)?;
        let Some(&parent) = commit.parents.first() else {
            break;
        };
        let [old, new] = [parent, at].map(|commit| git.snapshot(Some(commit))?.get(&ours.path));
        let theirs = Delta {
            path: ours.path.clone(),
            old: old?,
            new: new?,
        };
        if theirs.old != theirs.new {
            let is_plain = commit.parents.len() == 1;
            if theirs.new == ours.new || (ours.old.is_some() && carries(git, &theirs, ours)?) {
                // After a rebase, the reviewers' own commits follow ours.
                return Ok(!(is_edited_next && is_plain && commit.message.contains(clone)));
            }
            is_edited_next = is_plain && !commit.message.contains(CLONE);
        }
        at = parent;
    }
    Ok(false)
}

/// A commit of the main branch that may have come from a proposal.
struct MainCommit {
    deltas: Vec<Delta>,
    /// Whether the commit's message has this clone's id, as after a rebase or a squash that kept the
    /// messages.
    names_us: bool,
}

impl MainCommit {
    fn change_to(&self, path: &str) -> Option<&Delta> {
        self.deltas.iter().find(|delta| delta.path == path)
    }
}

/// What the main branch has gained since a proposal, without the commits that are plainly someone else's.
fn commits_on_main(git: &Git, proposal: Oid, main: Oid, clone: &str) -> Result<Vec<MainCommit>> {
    let mut found = Vec::new();
    for commit in git.commits_since(Some(proposal), main)? {
        let commit = commit?;
        let names_us = commit.message.contains(clone);
        if let [parent] = commit.parents[..]
            && (names_us || !commit.message.contains(CLONE))
        {
            found.push(MainCommit {
                deltas: git.diff(Some(parent), Some(commit.id))?,
                names_us,
            });
        }
    }
    Ok(found)
}

/// Whether a change on the main branch is ours, perhaps with edits.
fn carries(git: &Git, theirs: &Delta, ours: &Delta) -> Result<bool> {
    let [old, new, landed] = [ours.old, ours.new, theirs.new].map(|blob| {
        blob.map(|blob| Version::read(git, &ours.path, blob))
            .transpose()
    });
    let (Some(new), Some(landed)) = (new?, landed?) else {
        return Ok(ours.new == theirs.new);
    };
    Ok(match (old?, new.memory().zip(landed.memory())) {
        (Some(old), _) => {
            merge::contents(Some(&old), &landed, &new).is_some_and(|both| both == landed.bytes)
        }
        // A new domain node is no evidence, since two people often create the same one independently.
        (None, Some((new, _))) if new.kind() == Kind::Domain => false,
        (None, Some((new, landed))) => new.text(Key::Created) == landed.text(Key::Created),
        (None, None) => new.bytes == landed.bytes,
    })
}

#[cfg(test)]
mod tests {
    use super::{Trace, last_landed};

    fn trace(commits: &[usize], proofs: &[usize]) -> Trace {
        Trace {
            commits: commits.into(),
            proofs: proofs.into(),
        }
    }

    #[test]
    fn the_same_edit_by_someone_else_decides_nothing() {
        assert_eq!(last_landed(&[trace(&[0], &[])], false), None);
        assert_eq!(
            last_landed(&[trace(&[0], &[]), trace(&[], &[])], false),
            None
        );
    }

    #[test]
    fn a_squash_decides_the_commits_that_it_holds() {
        let traces = [trace(&[0], &[]), trace(&[0], &[0]), trace(&[], &[])];
        assert_eq!(last_landed(&traces, false), Some(1));
    }

    #[test]
    fn the_same_edit_beside_a_squash_does_not_reach_further() {
        assert_eq!(
            last_landed(&[trace(&[0], &[0]), trace(&[1], &[])], false),
            Some(0)
        );
    }

    #[test]
    fn a_cherry_pick_of_a_later_commit_decides_nothing() {
        assert_eq!(
            last_landed(&[trace(&[], &[]), trace(&[0], &[0])], false),
            None
        );
    }

    #[test]
    fn a_branch_that_is_all_there_needs_no_proof() {
        assert_eq!(
            last_landed(&[trace(&[], &[]), trace(&[0], &[])], true),
            Some(1)
        );
        assert_eq!(last_landed(&[], true), None);
    }
}
