//! Reads references, commits and trees.

use std::cell::OnceCell;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use git2::{ErrorCode, Repository, Tree};

use super::config::GitConfig;
use super::object::{Blob, Commit, FOLDER, Oid};
use super::system::SystemGit;
use crate::error::{Error, Result};
use crate::format::{Moment, path};

pub struct Git {
    pub(super) repo: Repository,
    pub(super) root: PathBuf,
    config: OnceCell<GitConfig>,
    pub(super) keeps_line_ends: OnceCell<bool>,
    is_shallow: bool,
    /// Whether the work tree lies inside another repository, which git would find instead of this one.
    is_apart: bool,
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::new(format!("git: {}", error.message()))
    }
}

impl Git {
    pub fn init(root: &Path) -> Result<()> {
        let mut options = git2::RepositoryInitOptions::new();
        Repository::init_opts(root, options.initial_head("main").external_template(false))?;
        Ok(())
    }

    pub fn open(root: &Path) -> Result<Self> {
        opened(Repository::open(root), root, false)
    }

    /// Opens a repository whose work tree has no `.git` of its own.
    pub fn open_apart(git_dir: &Path, root: &Path) -> Result<Self> {
        let repo = Repository::open_bare(git_dir)
            .and_then(|repo| repo.set_workdir(root, false).map(|()| repo));
        opened(repo, root, true)
    }

    pub fn reopened(&self) -> Result<Self> {
        if self.is_apart {
            Self::open_apart(self.dir(), &self.root)
        } else {
            Self::open(&self.root)
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn dir(&self) -> &Path {
        self.repo.path()
    }

    pub fn common_dir(&self) -> &Path {
        self.repo.commondir()
    }

    pub fn config(&self) -> &GitConfig {
        self.config
            .get_or_init(|| GitConfig::read(&self.repo, &self.system()))
    }

    pub fn system(&self) -> SystemGit {
        let git = SystemGit::new(&self.root);
        if self.is_apart {
            git.env("GIT_DIR", self.dir())
                .env("GIT_WORK_TREE", &self.root)
        } else {
            git
        }
    }

    /// The commit that HEAD points to. None before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        self.reference("HEAD")
    }

    pub fn reference(&self, name: &str) -> Result<Option<Oid>> {
        found(self.repo.refname_to_id(name))
    }

    /// The full name of the current branch. None on a detached HEAD.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(self
            .repo
            .find_reference("HEAD")?
            .symbolic_target()?
            .map(str::to_owned))
    }

    /// The commit that a hash or any other git revision names.
    pub fn find_commit(&self, name: &str) -> Option<Oid> {
        Some(
            self.repo
                .revparse_single(name)
                .ok()?
                .peel_to_commit()
                .ok()?
                .id(),
        )
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.repo.graph_descendant_of(tip, commit).unwrap_or(false)
    }

    /// The best common ancestors of two commits, sorted by id. Empty if the two have no history in common.
    pub fn merge_bases(&self, a: Oid, b: Oid) -> Result<Vec<Oid>> {
        let mut bases = found(self.repo.merge_bases(a, b))?
            .map(|bases| bases.to_vec())
            .unwrap_or_default();
        bases.sort();
        Ok(bases)
    }

    /// How many commits each has that the other lacks.
    pub fn ahead_behind(&self, ours: Oid, theirs: Oid) -> Result<(usize, usize)> {
        Ok(self.repo.graph_ahead_behind(ours, theirs)?)
    }

    /// The names of the references under a prefix, without it.
    pub fn references(&self, prefix: &str) -> Result<Vec<String>> {
        let mut all = self.repo.references_glob(&format!("{prefix}*"))?;
        Ok(all
            .names()
            .flatten()
            .filter_map(|name| name.strip_prefix(prefix))
            .map(str::to_owned)
            .collect())
    }

    pub fn has_commit(&self, id: Oid) -> bool {
        self.repo.find_commit(id).is_ok()
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let commit = self.repo.find_commit(id)?;
        Ok(Commit {
            id,
            // A shallow clone lacks some parents.
            parents: commit
                .parent_ids()
                .filter(|id| !self.is_shallow || self.has_commit(*id))
                .collect(),
            time: Moment::from_unix(commit.author().when().seconds()),
            author: String::from_utf8_lossy(commit.author().name_bytes()).into_owned(),
            message: String::from_utf8_lossy(commit.message_bytes()).into_owned(),
        })
    }

    /// `tip` and its ancestors, newest first. Unlike libgit2's sorted walks, this does not read the
    /// whole history before it gives the first.
    pub fn commits(&self, tip: Oid) -> impl Iterator<Item = Result<Commit>> {
        let mut waiting = BinaryHeap::from([(i64::MAX, tip)]);
        let mut seen = HashSet::from([tip]);
        std::iter::from_fn(move || {
            let (_, id) = waiting.pop()?;
            Some(self.commit(id).inspect(|commit| {
                let parents = commit.parents.iter().filter(|id| seen.insert(**id));
                let found = parents.filter_map(|id| self.repo.find_commit(*id).ok());
                waiting.extend(found.map(|parent| (parent.time().seconds(), parent.id())));
            }))
        })
    }

    /// The commits that lead to `tip` and not to `known`, each before its parents whatever their
    /// dates.
    pub fn commits_since(
        &self,
        known: Option<Oid>,
        tip: Oid,
    ) -> Result<impl Iterator<Item = Result<Commit>>> {
        let mut walk = self.repo.revwalk()?;
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::TIME)?;
        walk.push(tip)?;
        known.map(|known| walk.hide(known)).transpose()?;
        Ok(walk.map(|id| self.commit(id?)))
    }

    pub fn tree(&self, id: Oid) -> Result<Tree<'_>> {
        self.repo
            .find_tree(id)
            .map_err(|error| explain(self, error))
    }

    /// The tree of a commit. Given a tree's id, it returns that.
    pub fn tree_id(&self, commit: Oid) -> Result<Oid> {
        Ok(self
            .repo
            .find_commit(commit)
            .map(|commit| commit.tree_id())
            .or_else(|error| self.repo.find_tree(commit).map(|_| commit).or(Err(error)))?)
    }

    pub fn snapshot(&self, commit: Option<Oid>) -> Result<Snapshot<'_>> {
        let folders = HashMap::from([(String::new(), tree_of(self, commit)?)]);
        Ok(Snapshot {
            repo: &self.repo,
            folders,
        })
    }

    /// Makes git's index from HEAD if it is missing. This takes git's lock on the file.
    pub fn ensure_index(&self) -> Result<()> {
        if self.dir().join("index").exists() {
            return Ok(());
        }
        let mut index = self.repo.index()?;
        if let Some(tree) = tree_of(self, self.head()?)? {
            index.read_tree(&tree)?;
        }
        Ok(index.write()?)
    }
}

/// Looks up many paths in one commit, and reads each folder once.
pub struct Snapshot<'r> {
    repo: &'r Repository,
    folders: HashMap<String, Option<Tree<'r>>>,
}

impl Snapshot<'_> {
    pub fn id(&self) -> Oid {
        self.folders[""].as_ref().map_or(Oid::ZERO_SHA1, Tree::id)
    }

    pub fn get(&mut self, path: &str) -> Result<Option<Blob>> {
        Ok(self.entry(path)?.filter(|blob| blob.mode != FOLDER))
    }

    /// The entry at `path`, which unlike in `get` may be a folder.
    pub fn entry(&mut self, path: &str) -> Result<Option<Blob>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if !self.folders.contains_key(folder) {
            let tree = self.entry(folder)?.filter(|entry| entry.mode == FOLDER);
            self.folders.insert(
                folder.into(),
                tree.map(|entry| self.repo.find_tree(entry.id))
                    .transpose()?,
            );
        }
        let entry = self.folders[folder]
            .as_ref()
            .and_then(|tree| tree.get_name_bytes(&path::to_bytes(name)));
        Ok(entry.as_ref().map(Blob::of))
    }
}

fn found<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => {
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}

pub fn short_name(branch: &str) -> &str {
    branch.strip_prefix("refs/heads/").unwrap_or(branch)
}

pub const PARTIAL_CLONE: &str = "the store is a partial clone, which lacks some of its history";

pub const COMPLETE_THE_CLONE: &str = "run `git config --unset remote.origin.partialCloneFilter` and `git fetch --refetch` in \
    the store";

/// Names the cause of a missing object, where it is known.
pub fn explain(git: &Git, error: git2::Error) -> Error {
    match error.code() == ErrorCode::NotFound && git.config().is_partial_clone() {
        true => Error::new(PARTIAL_CLONE).hint(COMPLETE_THE_CLONE),
        false => error.into(),
    }
}

fn opened(repo: Result<Repository, git2::Error>, root: &Path, is_apart: bool) -> Result<Git> {
    // libgit2's checks of objects are turned off, since we only ever refer to objects that we have just read
    // or written.
    git2::opts::strict_object_creation(false);
    git2::opts::strict_hash_verification(false);
    let repo = repo.map_err(|error| {
        let hint = match error.message() {
            text if text.contains("refstorage") => {
                "it uses reftable; run `git refs migrate --ref-format=files` in the store"
            }
            text if text.contains("sha256") => {
                "SHA-256 is not supported; copy the files to a new folder and run \
                        `memrepo init` there"
            }
            _ => "see what `git status` says in the store",
        };
        Error::from(error)
            .within(format!("cannot open the repository at {}", root.display()))
            .hint(hint)
    })?;
    Ok(Git {
        is_shallow: repo.is_shallow(),
        is_apart,
        repo,
        root: root.to_owned(),
        config: OnceCell::new(),
        keeps_line_ends: OnceCell::new(),
    })
}

fn tree_of(git: &Git, commit: Option<Oid>) -> Result<Option<Tree<'_>>> {
    commit.map(|id| git.tree(git.tree_id(id)?)).transpose()
}
