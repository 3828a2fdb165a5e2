//! One change, one commit, all or nothing.

use std::fs;

use super::git::{Blob, FILE, Git, NewFile, blob_id, git_date};
use super::git_lock::GitLock;
use super::journal::{self, Journal};
use super::message::{self, Message};
use super::staging::Staging;
use super::{Lock, Oid, Store, disk};
use crate::error::{AtPath, Result, bail};
use crate::memory::Instant;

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
    branch: String,
    _lock: Lock,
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
            _lock: lock,
        })
    }

    /// Changes the files and commits just those paths. When it returns, the change is on the disk.
    pub fn commit(&self, changes: &[FileChange], message: &Message) -> Result<Oid> {
        let mut message = message.clone();
        message
            .trailers
            .push((message::CLONE, self.store.clone_id()?));
        let index_lock = GitLock::take(&self.store, "index")?;
        let staging = Staging::read(&self.store, &self.git)?;
        let parent = self.git.head()?;
        let paths = || changes.iter().map(|change| change.path.as_str());

        let made = match self.git.needs_system_git(paths()) {
            true => self.commit_through_git(parent, changes, &message),
            false => self.commit_directly(parent, changes, &message),
        };
        let commit = match made {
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
            staging.write(index_lock, &self.git, commit, paths())?;
            self.store.fault.at("after-index")?;
            journal::clear(&self.store)
        })();
        // About one commit in 64, with no counter to keep.
        if commit.as_bytes()[0] < 4 {
            self.git.system().detach(&["gc", "--auto", "--quiet"]);
        }
        Ok(commit)
    }

    fn commit_directly(
        &self,
        parent: Option<Oid>,
        changes: &[FileChange],
        message: &Message,
    ) -> Result<Oid> {
        let (store, git) = (&self.store, &self.git);
        let _head_lock = GitLock::take(store, "HEAD")?;
        let branch_lock = GitLock::take(store, &self.branch)?;
        if git.head()? != parent || git.branch()?.as_ref() != Some(&self.branch) {
            bail!("git moved the branch during the write"; "try again");
        }
        let mut tree = git.snapshot(parent)?;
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
            let blob = content.as_deref().map(|bytes| Blob {
                id: blob_id(bytes),
                mode,
            });
            files.push(NewFile {
                path,
                blob,
                content: content.as_deref(),
            });
        }
        let (commit, objects) =
            git.write_commit(parent.as_slice(), &files, &message.render(), self.now)?;
        branch_lock.write(format!("{commit}\n").as_bytes())?;
        store.fault.at("objects")?;

        let mut folders = self.place_files(
            parent,
            changes,
            [objects, vec![branch_lock.path.clone()]].concat(),
        )?;
        folders.extend(branch_lock.target.parent().map(Into::into));
        branch_lock.commit()?;
        git.log_move(&self.branch, parent, commit, &message.subject(), self.now);
        disk::flush(folders)?;
        Ok(commit)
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
        let scratch = tempfile::tempdir_in(self.store.state("")).at(&self.store.state(""))?;
        let index = scratch.path().join("index");
        // A copy knows which files are unchanged, which spares git from reading them all.
        fs::copy(self.store.git_dir.join("index"), &index).at(&index)?;
        let date = git_date(self.now);
        let mut git = self.git.system().env("GIT_INDEX_FILE", &index);
        git = git
            .env("GIT_AUTHOR_DATE", format!("@{date}"))
            .env("GIT_COMMITTER_DATE", format!("@{date}"));
        let identity = self.git.identity();
        if identity.is_fallback {
            git = git
                .env("GIT_AUTHOR_NAME", &identity.name)
                .env("GIT_COMMITTER_NAME", &identity.name);
            git = git
                .env("GIT_AUTHOR_EMAIL", &identity.email)
                .env("GIT_COMMITTER_EMAIL", &identity.email);
        }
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
        let durably = ["-c", "core.fsync=committed,reference"];
        let stage = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        git.feed(&[&durably[..], &stage].concat(), paths.as_bytes())?;
        let commit = [
            "commit",
            "--quiet",
            "--allow-empty",
            "--cleanup=verbatim",
            "--file=-",
        ];
        git.feed(&[&durably[..], &commit].concat(), message.render().as_bytes()).map_err(|error| {
            error.hint("the store signs its commits or has a commit hook; see that `git commit` works in it")
        })?;
        match self.git.head()? {
            Some(commit) => Ok(commit),
            None => bail!("git made no commit"; "see that `git commit` works in the store"),
        }
    }
}
