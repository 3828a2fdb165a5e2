//! What taking in a remote's commit would do to this clone, and whether that is safe.

use std::collections::HashSet;

use super::{checkout, merge, remote};
use crate::error::{Result, bail};
use crate::format::path;
use crate::store::commit::{Allow, FileChange, Guard, Operation, Parsed, is_mass_deletion};
use crate::store::config::CONFIG_PATH;
use crate::store::disk;
use crate::store::git::{Git, Oid, changes, history};
use crate::store::layout::Store;

pub struct Incoming {
    /// Our commit, if both sides have moved on and a merge commit is needed.
    pub diverged: Option<Oid>,
    pub changes: Vec<FileChange>,
    /// Notices for the user.
    pub notes: Vec<String>,
}

impl Incoming {
    /// Works out what merging `theirs` would change, without changing any file. None if `theirs` brings
    /// nothing new. `memories` is the number of memories in this clone.
    pub fn plan(
        store: &Store,
        git: &Git,
        theirs: Oid,
        memories: usize,
        allow: Allow,
    ) -> Result<Option<Self>> {
        let head = git.head()?;
        if head.is_some_and(|ours| git.contains(ours, theirs)) {
            return Ok(None);
        }
        remote::is_store_or_notes(git, theirs)?;
        let diverged = head.filter(|&ours| !git.contains(theirs, ours));
        let merged = match diverged {
            Some(ours) => merge::branches(git, ours, theirs)?,
            None => merge::Merged {
                files: checkout::files(git, head, theirs)?,
                notes: Vec::new(),
            },
        };
        Self::of(
            store,
            git,
            merged,
            diverged,
            head.map(|ours| [ours, theirs]),
            memories,
            allow,
        )
        .map(Some)
    }

    /// Turns a merge's result into changes to the work tree, and fails if they are not safe. `range` is the
    /// part of the remote's history that the merge takes in, which is checked for a mass deletion.
    pub fn of(
        store: &Store,
        git: &Git,
        merge::Merged { files, mut notes }: merge::Merged,
        diverged: Option<Oid>,
        range: Option<[Oid; 2]>,
        memories: usize,
        allow: Allow,
    ) -> Result<Self> {
        let changes = checkout::changes(git, git.head()?, &files)?;
        if let Some(range) = range.filter(|_| !allow.mass_delete) {
            refuse_mass_deletion(git, range, &changes, memories)?;
        }
        Guard::new(store, git, allow)?.check(&changes)?;
        let absent = changes.iter().filter(|change| {
            change.content.is_some() && !disk::can_hold(&store.root, &change.path)
        });
        notes.extend(absent.map(|change| not_checked_out(&change.path)));
        Ok(Self {
            diverged,
            changes,
            notes,
        })
    }
}

pub fn not_checked_out(path: &str) -> String {
    format!(
        "{path} cannot be made here, since this file system refuses its name; it stays \
            in the repository, so rename it on a machine that has it"
    )
}

/// Fails if the incoming changes delete the store's config or too many memories. Deletions that memrepo
/// committed do not count, since they passed the guard where they were made.
fn refuse_mass_deletion(
    git: &Git,
    [ours, theirs]: [Oid; 2],
    changes: &[FileChange],
    memories: usize,
) -> Result<()> {
    if changes
        .iter()
        .any(|change| change.content.is_none() && change.path == CONFIG_PATH)
    {
        bail!("sync stopped, since the remote has deleted {CONFIG_PATH}, which every store needs";
"if that is meant, run `memrepo sync --allow-mass-delete`; if not, revert that commit \
    and push where it was made");
    }
    let deleted = changes
        .iter()
        .filter(|change| change.content.is_none() && path::is_memory(&change.path));
    let mut deleted: HashSet<_> = deleted.map(|change| change.path.clone()).collect();
    let remaining = memories.saturating_sub(deleted.len());
    if !is_mass_deletion(deleted.len(), remaining) {
        return Ok(());
    }
    let (mut most, mut culprit) = (0, theirs);
    for commit in git.commits_since(Some(ours), theirs)? {
        let commit = commit?;
        let mut gone = history::own_changes(git, &commit)?;
        gone.retain(|delta| delta.new.is_none() && deleted.contains(&delta.path));
        if accounts_for(&Parsed::new(&commit.message), gone.len()) {
            for delta in &gone {
                deleted.remove(&delta.path);
            }
        } else if gone.len() > most {
            (most, culprit) = (gone.len(), commit.id);
        }
    }
    let mut deltas = git.diff(Some(ours), Some(theirs))?;
    deltas.retain(|delta| {
        !deleted.is_empty() && (delta.old.is_none() || deleted.contains(&delta.path))
    });
    let count = changes::diffs(git, &deltas)?
        .iter()
        .filter(|diff| diff.new.is_none())
        .count();
    if is_mass_deletion(count, memories.saturating_sub(count)) {
        let culprit = culprit.to_string();
        bail!("sync stopped, since commits made with plain git, such as {:.8}, would delete {count} memories", culprit;


            "if that is meant, run `memrepo sync --allow-mass-delete`; if not, run `git \
                revert {:.8}` and `git push` where it was made", culprit);
    }
    Ok(())
}

/// Whether a commit's trailers show that memrepo itself made this many deletions. Having trailers is not
/// enough, since `git commit --amend` can add deletions and keep them.
fn accounts_for(message: &Parsed, deletions: usize) -> bool {
    match message.operation() {
        None | Some(Operation::Init) => false,
        Some(Operation::HandEdit | Operation::Undo | Operation::Sync) => true,
        // A large change names no slugs at all.
        Some(_) => !(1..deletions).contains(&message.slugs().count()),
    }
}
