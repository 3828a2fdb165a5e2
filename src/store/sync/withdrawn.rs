//! Keeps a memory that was shared and taken back before any sync out of the shared history.

use super::checkout;
use super::proposal::describe;
use crate::error::Result;
use crate::store::commit::message::Parsed;
use crate::store::commit::{Operation, Writer};
use crate::store::git::{Git, Oid, changes};

/// Whether pushing `head` onto `theirs` would publish one.
pub fn is_in_history(git: &Git, theirs: Option<Oid>, head: Oid) -> Result<bool> {
    let (mut remote, mut own) = (git.snapshot(theirs)?, git.snapshot(Some(head))?);
    for commit in git.commits_since(theirs, head)? {
        let commit = commit?;
        if Parsed::new(&commit.message).operation() == Some(Operation::Share) {
            for delta in git.diff(commit.parents.first().copied(), Some(commit.id))? {
                if delta.new.is_none()
                    && remote.get(&delta.path)?.or(own.get(&delta.path)?).is_none()
                {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

/// Makes one commit of all that are unsent, and returns it.
pub fn squash(writer: &Writer, theirs: Option<Oid>) -> Result<Option<Oid>> {
    let git = &writer.git;
    let Some(head) = git.head()? else {
        return Ok(None);
    };
    let files = checkout::changes(git, theirs, &checkout::files(git, theirs, head)?)?;
    let squashed = match theirs.filter(|_| files.is_empty()) {
        Some(theirs) => (theirs, Vec::new()),
        None => {
            let message = describe(
                Operation::Share,
                &changes::diffs(git, &git.diff(theirs, Some(head))?)?,
            );
            writer.write_loose(theirs.as_slice(), &files, &message)?
        }
    };
    writer.advance(Some(head), squashed, &[], None).map(Some)
}
