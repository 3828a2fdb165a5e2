//! One change, one commit, all or nothing.

use std::fs;

use super::git::{Blob, FILE, Git, NewFile, git_date};
use super::git_lock::GitLock;
use super::journal::{self, Journal};
use super::message::{self, Message};
use super::staging::Staging;
use super::system_git::{SystemGit, id_in};
use super::{Lock, Oid, Store, disk};
use crate::error::{AtPath, Result, bail};
use crate::memory::Instant;

const DURABLY: [&str; 2] = ["-c", "core.fsync=committed,reference"];

/// A commit, and the files that have to reach the disk before a branch may point to it.
pub type Written = (Oid, Vec<std::path::PathBuf>);

#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: String,
    /// The hash of what the file held when it was read. The change fails if it holds anything else.
    pub on_disk: Option<Oid>,
    /// None deletes the file.
    pub content: Option<Vec<u8>>,
    /// None keeps the mode that it has.
    pub mode: Option<u32>,
}

impl FileChange {
    pub fn new(path: &str, on_disk: Option<Oid>, content: Option<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            on_disk,
            content,
            mode: None,
        }
    }
}

/// The right to commit to the store's branch.
pub struct Writer {
    pub store: Store,
    pub git: Git,
    pub now: Instant,
    pub branch: String,
    pub lock: Lock,
}

impl Writer {
    pub fn begin(store: &Store, lock: Lock, now: Instant) -> Result<Self> {
        let git = store.git()?;
        let branch = git.writable_branch()?;
        Ok(Self {
            store: store.clone(),
            git,
            now,
            branch,
            lock,
        })
    }

    /// For finishing a stopped pull, which no other writer may touch.
    pub(super) fn on_branch(
        store: &Store,
        lock: Lock,
        now: Instant,
        branch: String,
    ) -> Result<Self> {
        Ok(Self {
            store: store.clone(),
            git: store.git()?,
            now,
            branch,
            lock,
        })
    }

    /// Changes the files and commits just those paths. When it returns, the change is on the disk.
    pub fn commit(&self, changes: &[FileChange], message: &Message) -> Result<Oid> {
        let message = self.signed_off(message)?;
        self.transact(changes, |parent| {
            if self
                .git
                .needs_system_git(changes.iter().map(|change| change.path.as_str()))
            {
                return self.commit_through_git(parent, changes, &message);
            }
            self.move_branch(parent, changes, &message.subject(), || {
                self.write_commit(parent.as_slice(), changes, &message)
            })
        })
    }

    /// Moves the branch on to a commit that exists. `changes` take the files there.
    pub fn advance(&self, from: Option<Oid>, to: Written, changes: &[FileChange]) -> Result<Oid> {
        self.transact(changes, |_| {
            self.move_branch(from, changes, message::SYNC, || Ok(to))
        })
    }

    /// A commit that makes `changes` to the first parent. No branch points to it yet.
    pub fn write_merge(
        &self,
        parents: [Oid; 2],
        changes: &[FileChange],
        message: &Message,
    ) -> Result<Written> {
        let message = self.signed_off(message)?;
        let (commit, objects) = self.write_commit(&parents, changes, &message)?;
        if !self.git.is_on("commit.gpgsign") {
            return Ok((commit, objects));
        }
        let [tree, ours, theirs] =
            [self.git.tree_id(commit)?, parents[0], parents[1]].map(|id| id.to_string());
        let sign = [
            &DURABLY[..],
            &["commit-tree", "-S", &tree, "-p", &ours, "-p", &theirs],
        ]
        .concat();
        Ok((
            id_in(&self.as_author().feed(&sign, message.render().as_bytes())?)?,
            objects,
        ))
    }

    fn signed_off(&self, message: &Message) -> Result<Message> {
        let mut message = message.clone();
        message
            .trailers
            .push((message::CLONE, self.store.clone_id()?));
        Ok(message)
    }

    fn transact(
        &self,
        changes: &[FileChange],
        make: impl FnOnce(Option<Oid>) -> Result<Oid>,
    ) -> Result<Oid> {
        let index_lock = GitLock::take(&self.store, "index")?;
        let staging = Staging::read(&self.store, &self.git)?;
        let commit = match make(self.git.head()?) {
            Ok(commit) => commit,
            Err(error) => {
                drop(index_lock);
                // If this fails too, the journal stays and the next command tries again.
                let _ = journal::recover(&self.store);
                return Err(error);
            }
        };
        // The commit stands. What fails from here on is made good by the next command.
        let _ = (|| {
            self.store.fault.at("after-ref")?;
            staging.write(
                index_lock,
                &self.git,
                commit,
                changes.iter().map(|change| change.path.as_str()),
            )?;
            self.store.fault.at("after-index")?;
            journal::clear(&self.store)
        })();
        // About one commit in 64, with no counter to keep.
        if commit.as_bytes()[0] < 4 {
            self.git.system().detach(&["gc", "--auto", "--quiet"]);
        }
        Ok(commit)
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
        for FileChange {
            path,
            content,
            mode,
            ..
        } in changes
        {
            let mode = mode
                .or(tree
                    .get(path)?
                    .filter(|old| old.is_file())
                    .map(|old| old.mode))
                .unwrap_or(FILE);
            files.push(match content.as_deref().filter(|_| git.is_filtered(path)) {
                Some(bytes) => {
                    let id = id_in(
                        &git.system().feed(
                            &[
                                &DURABLY[..],
                                &["hash-object", "-w", "--stdin", &format!("--path={path}")],
                            ]
                            .concat(),
                            bytes,
                        )?,
                    )?;
                    NewFile {
                        path,
                        blob: Some(Blob { id, mode }),
                        content: None,
                    }
                }
                None => NewFile::new(path, content.as_deref(), mode),
            });
        }
        git.write_commit(parents, &files, &message.render(), self.now)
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
        git.log_move(&self.branch, parent, commit, why, self.now);
        disk::flush(folders)?;
        Ok(commit)
    }

    fn as_author(&self) -> SystemGit {
        let date = format!("@{}", git_date(self.now));
        let git = self
            .git
            .system()
            .env("GIT_AUTHOR_DATE", &date)
            .env("GIT_COMMITTER_DATE", &date);
        let identity = self.git.identity();
        if !identity.is_fallback {
            return git;
        }
        git.env("GIT_AUTHOR_NAME", &identity.name)
            .env("GIT_COMMITTER_NAME", &identity.name)
            .env("GIT_AUTHOR_EMAIL", &identity.email)
            .env("GIT_COMMITTER_EMAIL", &identity.email)
    }

    /// Journals the changes, flushes that along with `unflushed`, and only then touches the files.
    fn place_files(
        &self,
        parent: Option<Oid>,
        changes: &[FileChange],
        mut unflushed: Vec<std::path::PathBuf>,
    ) -> Result<Vec<std::path::PathBuf>> {
        let (journal, slots) = Journal::begin(&self.store, parent, changes)?;
        unflushed.extend(slots);
        disk::flush(unflushed)?;
        self.store.fault.at("journal")?;
        let folders = journal.apply(&self.store)?;
        self.store.fault.at("before-ref")?;
        Ok(folders)
    }

    /// Git works on an index of its own here, so that nothing the user has staged comes along.
    fn commit_through_git(
        &self,
        parent: Option<Oid>,
        changes: &[FileChange],
        message: &Message,
    ) -> Result<Oid> {
        let (git, scratch) = self.store.with_scratch_index(self.as_author())?;
        git.run(if parent.is_some() {
            &["read-tree", "--reset", "HEAD"]
        } else {
            &["read-tree", "--empty"]
        })?;

        disk::flush(self.place_files(parent, changes, Vec::new())?)?;
        let paths: String = changes
            .iter()
            .map(|change| format!("{}\0", change.path))
            .collect();

        let stage = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        git.feed(&[&DURABLY[..], &stage].concat(), paths.as_bytes())?;
        let file = scratch.path().join("message");
        fs::write(&file, message.render()).at(&file)?;
        let commit = [
            "commit",
            "--quiet",
            "--allow-empty",
            "--cleanup=verbatim",
            "--file",
            &file.to_string_lossy(),
        ];
        git.run_holding(&self.lock, &[&DURABLY[..], &commit].concat()).map_err(|error| {
            error.hint("the store signs its commits or has a commit hook; see that `git commit` works in it")
        })?;
        match self.git.head()? {
            Some(commit) => Ok(commit),
            None => bail!("git made no commit"; "see that `git commit` works in the store"),
        }
    }
}

impl Store {
    /// Git, working on a copy of the index. A copy knows which files are unchanged, which spares
    /// git from reading them all.
    pub(super) fn with_scratch_index(
        &self,
        git: SystemGit,
    ) -> Result<(SystemGit, tempfile::TempDir)> {
        let scratch = journal::scratch(self)?;
        let (index, copy) = (self.git_dir.join("index"), scratch.path().join("index"));
        // The copy keeps the index's time, by which git knows which entries to distrust.
        let modified = fs::copy(&index, &copy).and_then(|_| fs::metadata(&index)?.modified());
        modified
            .and_then(|time| {
                fs::File::options()
                    .write(true)
                    .open(&copy)?
                    .set_modified(time)
            })
            .at(&index)?;
        Ok((git.env("GIT_INDEX_FILE", copy), scratch))
    }
}
