//! Finishes a `git pull` that stopped. The merge is made again from its two commits, since git's
//! guesses at renames cannot be trusted, and what was edited since is laid on top.

use std::collections::BTreeSet;
use std::fs;

use super::merge::{self, Files, Prefer};
use super::{checkout, remote};
use crate::error::Result;
use crate::format::merge::lines;
use crate::format::repair::{self, split_at_markers};
use crate::format::{Instant, conflict_marker_line, path};
use crate::store::commit::{FileChange, GitLock, Lock, Message, Origin, Writer, transaction};
use crate::store::git::{Git, IndexFile, NO_HOOKS, Oid, Version, blob_id, id_in};
use crate::store::layout::Store;
use crate::store::worktree::membership::Membership;
use crate::store::worktree::scan;

pub struct StoppedPull {
    operation: &'static str,
    pub branch: String,
    ours: Oid,
    theirs: Oid,
    /// The tree that git left in the work tree. All that differs from it was done by hand.
    left: Oid,
    has_autostash: bool,
}

impl StoppedPull {
    /// The pull that has stopped in this repository, if there is one. A merge or rebase that takes in nothing
    /// from a remote does not count, since it is the user's own work.
    pub fn find(git: &Git) -> Option<Self> {
        Self::stopped(git).filter(|pull| {
            let remote = |name: &String| git.reference(&format!("refs/remotes/{name}")).ok()?;
            let branches = git.references("refs/remotes/").unwrap_or_default();
            branches
                .iter()
                .filter_map(remote)
                .any(|tip| git.contains(tip, pull.theirs))
                || was_fetched(git, pull.theirs)
        })
    }

    fn stopped(git: &Git) -> Option<Self> {
        let text = |name: &str| {
            Some(
                fs::read_to_string(git.dir().join(name))
                    .ok()?
                    .trim()
                    .to_owned(),
            )
        };
        let id = |name: &str| text(name)?.parse::<Oid>().ok();
        let head = git.head().ok()??;
        let left = id("AUTO_MERGE").unwrap_or(head);
        if let Some(theirs) = id("MERGE_HEAD") {
            let has_autostash = text("MERGE_AUTOSTASH").is_some();
            return Some(Self {
                operation: "merge",
                branch: git.branch().ok()??,
                ours: head,
                theirs,
                left,
                has_autostash,
            });
        }
        let folder = ["rebase-merge", "rebase-apply"]
            .into_iter()
            .find(|folder| git.dir().join(folder).is_dir())?;
        let [onto, original] = ["onto", "orig-head"].map(|name| id(&format!("{folder}/{name}")));
        let theirs = onto.filter(|&onto| original.is_some_and(|ours| !git.contains(ours, onto)))?;
        let branch = text(&format!("{folder}/head-name"))?;
        // Commits that the user has made during the rebase hold hand edits too, so then everything since
        // `theirs` counts as edited by hand.
        let log = text("logs/HEAD").unwrap_or_default();
        let steps = log
            .lines()
            .rev()
            .take_while(|line| !line.contains("(start)"));
        let by_hand = steps
            .into_iter()
            .any(|line| line.contains("(continue)") || line.contains("\tcommit"));
        Some(Self {
            operation: "rebase",
            ours: git.reference(&branch).ok()??,
            branch,
            theirs,
            left: if by_hand { theirs } else { left },
            has_autostash: text(&format!("{folder}/autostash")).is_some(),
        })
    }

    /// Commits the merge, keeps later hand edits uncommitted on top of it, and ends git's merge or rebase.
    /// Returns the notices for the user.
    pub fn finish(
        &self,
        store: &Store,
        lock: Lock,
        now: Instant,
        message: &Message,
    ) -> Result<Vec<String>> {
        let writer = Writer::on_branch(store, lock, now, self.branch.clone())?;
        let git = &writer.git;
        remote::is_store_or_notes(git, self.theirs)?;
        let mut notes = vec![format!(
            "finished the git {} that had stopped",
            self.operation
        )];
        if !git.contains(self.ours, self.theirs) {
            let merged = merge::branches(git, self.ours, self.theirs)?;
            let written = writer.write_loose(
                &[self.ours, self.theirs],
                &checkout::changes(git, Some(self.ours), &merged.files)?,
                message,
            )?;
            let (changes, saved) = self.changes_to_reach(&writer, written.0)?;
            if git.branch()?.is_none() {
                GitLock::take(store, "HEAD")?
                    .replace(format!("ref: {}\n", self.branch).as_bytes())?;
            }
            writer.advance(Some(self.ours), written, &changes, Some(saved))?;
            notes.extend(merged.notes);
        }
        git.system().run(&[self.operation, "--quit"])?;
        ["AUTO_MERGE", "REBASE_HEAD", "MERGE_MSG"]
            .into_iter()
            .for_each(|name| drop(fs::remove_file(git.dir().join(name))));
        if self.has_autostash {
            notes.push(
                "git had stashed your uncommitted edits; `git stash pop` in the store \
                brings them back"
                    .into(),
            );
        }
        Ok(notes)
    }

    /// The changes that take the work tree to `merge`, with the hand edits on top and still uncommitted. Also
    /// returns a tree of the files as they are now.
    fn changes_to_reach(&self, writer: &Writer, merge: Oid) -> Result<(Vec<FileChange>, Oid)> {
        let (store, git) = (&writer.store, &writer.git);
        let unmerged = IndexFile::read(git)?.unmerged();
        let (system, _scratch) = transaction::with_scratch_index(store, git.system())?;
        // The paths that the scan skips are excluded from `git add`, which would fail on a nested repository
        // and treat a file that is not downloaded as deleted.
        let skipped = scan::run(store, &Membership::new(store, Some(git)))
            .skipped
            .into_iter();
        let paths: String = skipped
            .map(|(path, _)| format!("\0:(exclude,literal){path}"))
            .collect();
        let add = [
            "add",
            "--all",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        system.feed(
            &[&NO_HOOKS[..], &add].concat(),
            format!(".{paths}").as_bytes(),
        )?;
        let now = id_in(&system.run(&[&NO_HOOKS[..], &["write-tree"]].concat())?)?;

        let edited = checkout::files(git, Some(self.left), now)?;
        let mut before = checkout::files(git, Some(now), self.left)?;
        before.retain(|path, _| edited.contains_key(path));
        // Only unmerged files and the memories that differ between the two sides can hold git's conflict
        // markers. Markers in any other file are the user's own text.
        let differing = git
            .diff(Some(self.ours), Some(self.theirs))?
            .into_iter()
            .map(|delta| delta.path);
        let mut conflicted: BTreeSet<_> = differing.filter(|path| path::is_memory(path)).collect();
        conflicted.extend(unmerged.clone());
        let base = merge::scratch_commit(git, &[self.left], &without_markers(before, &conflicted))?;
        let by_hand =
            merge::scratch_commit(git, &[self.left], &without_markers(edited, &conflicted))?;
        let mut wanted = checkout::files(git, Some(now), merge)?;
        wanted.extend(
            merge::commits(git, Some(base), [Some(by_hand), Some(merge)], Prefer::Ours)?.files,
        );
        let mut changes = checkout::changes(git, Some(now), &wanted)?;

        // Git's index has to follow the merge also where the file stays as it is.
        let mut staged = BTreeSet::from_iter(unmerged);
        for tree in [self.left, self.ours] {
            staged.extend(
                git.diff(Some(tree), Some(merge))?
                    .into_iter()
                    .map(|delta| delta.path),
            );
        }
        for change in &changes {
            staged.remove(&change.path);
        }
        for path in staged {
            let content = store.read(&path)?;
            changes.push(FileChange {
                origin: Origin::History,
                ..FileChange::new(&path, content.as_deref().map(blob_id), content)
            });
        }
        Ok((changes, now))
    }
}

/// Whether `FETCH_HEAD` lists the commit as fetched from another repository. That is the only trace of a pull
/// from an address rather than a named remote.
fn was_fetched(git: &Git, commit: Oid) -> bool {
    let fetched = fs::read_to_string(git.dir().join("FETCH_HEAD")).unwrap_or_default();
    fetched
        .lines()
        .any(|line| line.starts_with(&commit.to_string()) && !line.ends_with(" of ."))
}

/// Returns `files` with the conflict markers in each `conflicted` file resolved by merging the marked sides.
fn without_markers(mut files: Files, conflicted: &BTreeSet<String>) -> Files {
    let has_markers = |file: &Version| {
        conflicted.contains(&file.path) && conflict_marker_line(&file.text()).is_some()
    };
    for file in files
        .values_mut()
        .flatten()
        .filter(|file| has_markers(file))
    {
        let as_one = || {
            let [base, ours, theirs] = split_at_markers(&file.text());
            let merged = lines::merge(&base, &ours, &theirs);
            merged.both.into_bytes()
        };
        *file = Version::new(
            &file.path,
            file.mode,
            file.memory()
                .and_then(repair::remerged)
                .unwrap_or_else(as_one),
        );
    }
    files
}
