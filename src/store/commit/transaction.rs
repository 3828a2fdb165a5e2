//! The transaction, which changes files and makes one commit of them, or changes nothing.

use std::borrow::Cow;
use std::fs;

use super::git_lock::GitLock;
use super::guard::{Allow, FileChange, Guard};
use super::journal::{self, Journal};
use super::lock::Lock;
use super::message::{self, Message, Operation};
use crate::error::{AtPath, Error, ErrorKind, Result, bail};
use crate::format::Instant;
use crate::platform;
use crate::store::failures::{self, FailedStep};
use crate::store::git::housekeeping;
use crate::store::git::{
    Blob, DURABLY, FILE, Git, IndexFile, NO_HOOKS, NewFile, Oid, SystemGit, blob_id, convert,
    id_in, index_file, write,
};
use crate::store::layout::Store;
use crate::store::{clone_id, disk};
use crate::text::some_of;

/// A commit, and the files that have to reach the disk before a branch may point to it.
pub type Written = (Oid, Vec<std::path::PathBuf>);

/// The right to commit to the store's branch.
pub struct Writer {
    pub store: Store,
    pub git: Git,
    pub now: Instant,
    pub branch: String,
    pub lock: Lock,
    /// The agent on whose behalf the commits are made.
    pub agent: Option<String>,
}

impl Writer {
    pub fn begin(store: &Store, lock: Lock, now: Instant) -> Result<Self> {
        let git = store.git()?;
        let branch = git.writable_branch()?;
        git.ensure_index()?;
        Ok(Self {
            store: store.clone(),
            git,
            now,
            branch,
            lock,
            agent: None,
        })
    }

    /// A writer for `branch` that skips the checks of `begin`. It is only for finishing a stopped pull, a
    /// state in which `begin` refuses to write.
    pub fn on_branch(store: &Store, lock: Lock, now: Instant, branch: String) -> Result<Self> {
        Ok(Self {
            store: store.clone(),
            git: store.git()?,
            now,
            branch,
            lock,
            agent: None,
        })
    }

    /// Changes the files and commits just those paths. When it returns, the change is on the disk.
    pub fn commit(&self, changes: &[FileChange], message: &Message, allow: Allow) -> Result<Oid> {
        let message = self.with_trailers(message)?;
        let commit = self.transact(changes, None, allow, |parent| {
            let write = || self.write_commit(parent.as_slice(), changes, &message);
            match self.git.needs_system_git() {
                true => self.commit_through_git(parent, changes, write()?, &message),
                false => self.move_branch(parent, changes, &message.subject(), write),
            }
        })?;
        failures::record(&self.store, FailedStep::Commit, None);
        Ok(commit)
    }

    /// Moves the branch from `from` to the existing commit `to`, and applies `changes` to bring the work tree
    /// along. `saved` is a tree that holds the work tree's files, if HEAD does not.
    pub fn advance(
        &self,
        from: Option<Oid>,
        to: Written,
        changes: &[FileChange],
        saved: Option<Oid>,
    ) -> Result<Oid> {
        self.transact(changes, saved, Allow::default(), |_| {
            self.move_branch(from, changes, Operation::Sync.name(), || Ok(to))
        })
    }

    /// Writes a commit that makes `changes` to the first parent. No branch points to it yet.
    pub fn write_loose(
        &self,
        parents: &[Oid],
        changes: &[FileChange],
        message: &Message,
    ) -> Result<Written> {
        let message = self.with_trailers(message)?;
        let (commit, objects) = self.write_commit(parents, changes, &message)?;
        Ok((
            self.signed(commit, || Ok(write::committing(&self.git, self.now)))?,
            objects,
        ))
    }

    /// Writes a copy of a commit with other parents, files and message. No branch points to it yet.
    pub fn rewrite(
        &self,
        original: Oid,
        parents: &[Oid],
        files: &[(&str, Option<Blob>)],
        message: &str,
    ) -> Result<Written> {
        let (commit, objects) = write::recommit(&self.git, original, parents, files, message)?;
        Ok((
            self.signed(commit, || {
                write::committing_for(&self.git, original, self.now)
            })?,
            objects,
        ))
    }

    /// Moves the branch and leaves the files as they are, so that they differ from it at `paths`.
    pub fn reset(&self, from: Oid, to: Written, paths: &[&str]) -> Result<Oid> {
        let commit = self.advance(Some(from), to, &[], None)?;
        let lock = GitLock::take(&self.store, "index")?;
        lock.replace(&IndexFile::read(&self.git)?.updated(
            &self.git,
            commit,
            paths.iter().copied(),
        )?)?;
        Ok(commit)
    }

    /// A signed copy of a commit if the repository signs its commits, and otherwise the commit itself.
    fn signed(&self, id: Oid, git: impl FnOnce() -> Result<SystemGit>) -> Result<Oid> {
        if !self.git.config().is_on("commit.gpgsign") {
            return Ok(id);
        }
        let (commit, tree) = (self.git.commit(id)?, self.git.tree_id(id)?.to_string());
        let parents: Vec<_> = commit.parents.iter().map(Oid::to_string).collect();
        let mut sign = vec!["commit-tree", "-S", &tree];
        sign.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        let scratch = journal::scratch(&self.store)?;
        id_in(&self.run_users_programs(&git()?, &sign, &commit.message, &scratch)?)
    }

    /// Runs a git command that takes a message, and starts hooks or a signing program.
    fn run_users_programs(
        &self,
        git: &SystemGit,
        args: &[&str],
        message: &str,
        scratch: &tempfile::TempDir,
    ) -> Result<Vec<u8>> {
        let file = scratch.path().join("message");
        fs::write(&file, message).at(&file)?;
        let file = file.to_string_lossy();
        // Forget the last failure first, since a hook may run `doctor`, which would report it.
        failures::record(&self.store, FailedStep::Commit, None);
        git.run_holding(
            &self.lock.0,
            self.store.limits.commit,
            &[&DURABLY[..], args, &["-F", &file]].concat(),
        )
        .map_err(|error| match error.hint {
            Some(_) => error,
            None => error.hint(
                "the store signs its commits or has a commit hook; see that `git \
                    commit` works in it",
            ),
        })
        .inspect_err(|error| {
            failures::record(
                &self.store,
                FailedStep::Commit,
                Some(format!("the last commit failed: {error}")),
            )
        })
    }

    fn with_trailers(&self, message: &Message) -> Result<Message> {
        let mut message = message.clone();
        // Hand edits, merges and `init` are not credited to the agent, since its process only happens to
        // commit them.
        let is_own_work =
            ![Operation::HandEdit, Operation::Sync, Operation::Init].contains(&message.operation);
        let agent = self.agent.clone().filter(|_| is_own_work);
        message
            .trailers
            .extend(agent.map(|name| (message::AGENT, name)));
        message
            .trailers
            .push((message::CLONE, clone_id::get(&self.store)?));
        Ok(message)
    }

    /// Runs one transaction: asks the guard, has `make` commit on top of HEAD, and updates git's index, or
    /// rolls back if `make` fails. Every change to the work tree comes through here, and so passes the guard.
    fn transact(
        &self,
        changes: &[FileChange],
        saved: Option<Oid>,
        allow: Allow,
        make: impl FnOnce(Option<Oid>) -> Result<Oid>,
    ) -> Result<Oid> {
        let index_lock = GitLock::take(&self.store, "index")?;
        let index_file = IndexFile::read(&self.git)?;
        let head = self.git.head()?;
        Guard::against(&self.store, &self.git, saved.or(head), allow)?.check(changes)?;
        let commit = match make(head) {
            Ok(commit) => commit,
            Err(error) => {
                drop(index_lock);
                // If this fails too, the journal stays and the next command tries again.
                let _ = journal::recover(&self.store);
                return Err(self.naming_leftovers(error, changes));
            }
        };
        // The commit is made. If a later step fails, the next command's recovery finishes it.
        let _ = (|| {
            self.store.fault.at("after-ref")?;
            let paths = changes.iter().map(|change| change.path.as_str());
            index_lock.replace(&index_file.updated(&self.git, commit, paths)?)?;
            self.store.fault.at("after-index")?;
            journal::clear(&self.store)
        })();
        housekeeping::after_commit(&self.git, commit);
        Ok(commit)
    }

    /// Adds to the error of a failed commit the files that are left changed. A hook that rewrites files and
    /// then fails leaves its version of them, which recovery does not roll back.
    fn naming_leftovers(&self, mut error: Error, changes: &[FileChange]) -> Error {
        let differs = |change: &&FileChange| {
            let content = self.store.read(&change.path);
            content.is_ok_and(|bytes| bytes.as_deref().map(blob_id) != change.on_disk)
        };
        let left: Vec<_> = changes
            .iter()
            .filter(differs)
            .map(|change| &change.path)
            .collect();
        if !left.is_empty() && error.kind == ErrorKind::Failed && !journal::exists(&self.store) {
            error.message += &format!(
                "; a hook or an editor changed these files, and they are not committed: {}",
                some_of(&left, 5)
            );
        }
        error
    }

    fn write_commit(
        &self,
        parents: &[Oid],
        changes: &[FileChange],
        message: &Message,
    ) -> Result<Written> {
        let git = &self.git;
        let mut tree = git.snapshot(parents.first().copied())?;
        let mut files = Vec::with_capacity(changes.len());
        for change in changes {
            let path = &change.path;
            let old = tree.get(change.source())?.filter(|old| old.is_file());
            let mode = change.mode.or(old.map(|old| old.mode)).unwrap_or(FILE);
            files.push(match change.content.as_deref() {
                Some(bytes) if convert::is_filtered(git, path) => NewFile {
                    path,
                    blob: Some(Blob {
                        id: convert::clean(git, path, bytes, true)?,
                        mode,
                    }),
                    content: None,
                },
                Some(bytes) => {
                    let normalised = convert::normalised(git, path, bytes, old.map(|old| old.id));
                    NewFile::new(
                        path,
                        Some(normalised.map_or(Cow::Borrowed(bytes), Cow::Owned)),
                        mode,
                    )
                }
                None => NewFile::new(path, None, mode),
            });
        }
        write::commit(git, parents, &files, &message.render(), self.now)
    }

    fn move_branch(
        &self,
        parent: Option<Oid>,
        changes: &[FileChange],
        why: &str,
        write: impl FnOnce() -> Result<Written>,
    ) -> Result<Oid> {
        let (store, git) = (&self.store, &self.git);
        let _head_lock = GitLock::take(store, "HEAD")?;
        let branch_lock = GitLock::take(store, &self.branch)?;
        if git.head()? != parent || git.branch()?.as_ref() != Some(&self.branch) {
            bail!("git moved the branch during the write"; "try again");
        }
        let (commit, objects) = write()?;
        branch_lock.write(format!("{commit}\n").as_bytes())?;
        store.fault.at("objects")?;
        let mut folders = self.place_files(
            parent,
            changes,
            [objects, vec![branch_lock.path.clone()]].concat(),
        )?;
        folders.extend(branch_lock.target.parent().map(Into::into));
        branch_lock.commit()?;
        write::log_move(git, &self.branch, parent, commit, why, self.now);
        platform::flush(folders)?;
        Ok(commit)
    }

    /// Journals the changes, flushes that along with `unflushed`, and only then touches the files.
    fn place_files(
        &self,
        parent: Option<Oid>,
        changes: &[FileChange],
        mut unflushed: Vec<std::path::PathBuf>,
    ) -> Result<Vec<std::path::PathBuf>> {
        let (journal, slots) = Journal::begin(&self.store, &self.git, parent, changes)?;
        unflushed.extend(slots);
        platform::flush(unflushed)?;
        self.store.fault.at("journal")?;
        let folders = journal.apply(&self.store)?;
        self.store.fault.at("before-ref")?;
        Ok(folders)
    }

    /// Commits the tree of `draft` with the system's git, so that hooks and signing run. Git gets a scratch
    /// index, so that the commit holds nothing that the user has staged or that the guard has not seen.
    fn commit_through_git(
        &self,
        parent: Option<Oid>,
        changes: &[FileChange],
        (draft, objects): Written,
        message: &Message,
    ) -> Result<Oid> {
        let (git, scratch) =
            with_scratch_index(&self.store, write::committing(&self.git, self.now))?;
        git.run(&[&NO_HOOKS[..], &["read-tree", "--reset", &draft.to_string()]].concat())?;
        platform::flush(self.place_files(parent, changes, objects)?)?;
        let commit = ["commit", "--quiet", "--allow-empty", "--cleanup=verbatim"];
        let ran = self.run_users_programs(&git, &commit, &message.render(), &scratch);
        // A hook that runs after the commit cannot take it back by failing or hanging.
        match self.git.head()?.filter(|head| Some(*head) != parent) {
            Some(commit) => Ok(commit),
            None => {
                ran?;
                bail!("git made no commit"; "see that `git commit` works in the store")
            }
        }
    }
}

/// Sets `git` up to work on a copy of the index, and returns it with the folder that holds the copy. Unlike
/// an empty index, a copy records which files are unchanged, so git need not read them all.
pub fn with_scratch_index(store: &Store, git: SystemGit) -> Result<(SystemGit, tempfile::TempDir)> {
    let scratch = journal::scratch(store)?;
    let (index, copy) = (store.git_dir.join("index"), scratch.path().join("index"));
    // The copy keeps the index's time, by which git knows which entries to distrust.
    let modified = disk::copy(&index, &copy).and_then(|_| fs::metadata(&index)?.modified());
    let set_time = |time| {
        fs::File::options()
            .write(true)
            .open(&copy)?
            .set_modified(time)
    };
    let _ = set_time(modified.at(&index)?);
    Ok((git.env("GIT_INDEX_FILE", copy), scratch))
}

/// Fails with the reason why a write would be refused.
pub fn check_writable(git: &Git) -> Result<()> {
    git.writable_branch()?;
    index_file::IndexFile::read(git).map(drop)
}
