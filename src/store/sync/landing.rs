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
        // If they merged an earlier state, they never saw the rest.
        return Ok(merged.map(|at| sent[at]).or(sent.last().copied()));
    };
    if git.contains(main, tip) && merged.is_none_or(|at| at + 1 == sent.len()) {
        return Ok(Some(last));
    }
    let landed = changes_on_main(git, last, main, clone)?;
    let mut reviewed = git.snapshot(Some(tip))?;
    for &commit in sent[merged.map_or(0, |at| at + 1)..].iter().rev() {
        for ours in git.diff(git.commit(commit)?.parents.first().copied(), Some(commit))? {
            for theirs in landed.iter().filter(|theirs| theirs.path == ours.path) {
                if carries(git, theirs, &ours)?
                    || (theirs.new.is_some()
                        && reviewed.get(&ours.path)? == theirs.new
                        && ours.new != theirs.new)
                {
                    return Ok(Some(commit));
                }
            }
        }
    }
    Ok(None)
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

/// What the main branch has gained since a proposal, without the commits that are plainly someone else's.
fn changes_on_main(git: &Git, proposal: Oid, main: Oid, clone: &str) -> Result<Vec<Delta>> {
    let mut deltas = Vec::new();
    for commit in git.commits_since(Some(proposal), main)? {
        let commit = commit?;
        let is_anothers = !commit.message.contains(clone) && commit.message.contains(CLONE);
        if let ([parent], false) = (&commit.parents[..], is_anothers) {
            deltas.extend(git.diff(Some(*parent), Some(commit.id))?);
        }
    }
    Ok(deltas)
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
        // Two people often make the same domain's node by themselves.
        (None, Some((new, _))) if new.kind() == Kind::Domain => false,
        (None, Some((new, landed))) => new.text(Key::Created) == landed.text(Key::Created),
        (None, None) => new.bytes == landed.bytes,
    })
}
