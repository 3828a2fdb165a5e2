//! The local repository, through libgit2. This is the only module that knows git2.

mod tree;

use std::cell::OnceCell;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

pub use git2::Oid;
use git2::{ErrorCode, ObjectType, Repository, RepositoryState, Tree};
use sha1::{Digest, Sha1};

use self::tree::{differing_entries, write_tree};
use super::system_git::SystemGit;
use crate::error::{Error, Result, bail};
use crate::memory::{Instant, Moment};

pub const FILE: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const SYMLINK: u32 = 0o120000;
pub const GITLINK: u32 = 0o160000;
const FOLDER: u32 = 0o040000;
/// More new objects than this go into one pack instead of a file each.
const MAX_LOOSE_OBJECTS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Blob {
    pub id: Oid,
    pub mode: u32,
}

impl Blob {
    pub fn is_file(self) -> bool {
        Self::is_file_mode(self.mode)
    }

    pub fn is_file_mode(mode: u32) -> bool {
        mode & 0o170000 == 0o100000
    }
}

/// A path that differs between two commits.
#[derive(Debug, Clone)]
pub struct Delta {
    pub path: String,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub time: Moment,
    pub author: String,
    pub message: String,
}

pub struct Identity {
    pub name: String,
    pub email: String,
    /// Git has no identity set, so this is ours.
    pub is_fallback: bool,
}

pub struct Git {
    repo: Repository,
    root: PathBuf,
    has_filters: OnceCell<bool>,
    is_shallow: bool,
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::new(format!("git: {}", error.message()))
    }
}

/// The id that git gives these bytes.
pub fn blob_id(bytes: &[u8]) -> Oid {
    let hash = Sha1::new()
        .chain_update(format!("blob {}\0", bytes.len()))
        .chain_update(bytes)
        .finalize();
    Oid::from_bytes(&hash).expect("a SHA-1 digest has the length of an object id")
}

impl Git {
    pub fn init(root: &Path) -> Result<()> {
        let mut options = git2::RepositoryInitOptions::new();
        Repository::init_opts(root, options.initial_head("main").external_template(false))?;
        Ok(())
    }

    pub fn open(root: &Path) -> Result<Self> {
        // We only ever refer to objects that we have just read or written.
        git2::opts::strict_object_creation(false);
        git2::opts::strict_hash_verification(false);
        let repo = Repository::open(root).map_err(|error| {
            let hint = match error.message() {
                text if text.contains("refstorage") => {
                    "it uses reftable; run `git refs migrate --ref-format=files` in the store"
                }
                text if text.contains("sha256") => {
                    "SHA-256 is not supported; copy the files to a new folder and run `memrepo init` there"
                }
                _ => "see what `git status` says in the store",
            };
            Error::from(error).within(format!("cannot open the repository at {}", root.display())).hint(hint)
        })?;
        Ok(Self {
            is_shallow: repo.is_shallow(),
            repo,
            root: root.to_owned(),
            has_filters: OnceCell::new(),
        })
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

    pub fn system(&self) -> SystemGit {
        SystemGit::new(&self.root)
    }

    /// None before the first commit.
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

    pub fn setting(&self, key: &str) -> Option<String> {
        self.repo.config().ok()?.get_string(key).ok()
    }

    fn is_on(&self, key: &str) -> bool {
        self.repo
            .config()
            .and_then(|config| config.get_bool(key))
            .unwrap_or(false)
    }

    /// The branch to commit to, unless a commit now would be stranded or would harm something.
    pub fn writable_branch(&self) -> Result<String> {
        use RepositoryState::*;
        let busy = match self.repo.state() {
            Clean => None,
            Merge => Some("merge"),
            Revert | RevertSequence => Some("revert"),
            CherryPick | CherryPickSequence => Some("cherry-pick"),
            Bisect => {
                bail!("the store is in the middle of a git bisect"; "run `git bisect reset` in it")
            }
            _ => Some("rebase"),
        };
        if let Some(operation) = busy {
            bail!("the store is in the middle of a git {operation}";
                "finish it with git, or run `git {operation} --abort` in the store");
        }
        if self.is_on("core.sparseCheckout") {
            bail!("the store is a sparse checkout, in which missing files look deleted";
                "run `git sparse-checkout disable` in it");
        }
        self.branch()?.ok_or_else(|| {
            Error::new("the store has a detached HEAD, where a commit would be lost")
                .hint("run `git switch -` or `git switch main` in it")
        })
    }

    /// libgit2 would skip signing, commit hooks and clean filters without a word.
    pub fn needs_system_git<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> bool {
        let custom = self
            .repo
            .config()
            .and_then(|config| config.get_path("core.hooksPath"));
        let hooks = custom.map_or_else(
            |_| self.common_dir().join("hooks"),
            |path| self.root.join(path),
        );
        let names = [
            "pre-commit",
            "prepare-commit-msg",
            "commit-msg",
            "post-commit",
        ];
        self.is_on("commit.gpgsign")
            || names.iter().any(|name| hooks.join(name).is_file())
            || paths.any(|path| self.is_filtered(path))
    }

    fn is_filtered(&self, path: &str) -> bool {
        let any_configured = || {
            let config = self.repo.config().ok()?;
            config.entries(Some(r"^filter\.")).ok()?.next().map(drop)
        };
        let filter = || {
            self.repo
                .get_attr(Path::new(path), "filter", Default::default())
        };
        *self.has_filters.get_or_init(|| any_configured().is_some())
            && filter().is_ok_and(|value| {
                matches!(
                    git2::AttrValue::from_string(value),
                    git2::AttrValue::String(_)
                )
            })
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        self.repo.is_path_ignored(path).unwrap_or(false)
    }

    pub fn identity(&self) -> Identity {
        let clean = |key| {
            self.setting(key)
                .map(|text| text.replace(['<', '>', '\n'], "").trim().to_owned())
        };
        let [name, email] =
            ["user.name", "user.email"].map(|key| clean(key).filter(|text| !text.is_empty()));
        Identity {
            is_fallback: name.is_none() || email.is_none(),
            name: name.unwrap_or("memrepo".into()),
            email: email.unwrap_or("memrepo@localhost".into()),
        }
    }

    /// The content of a blob as it would stand in the work tree at `path`.
    pub fn read(&self, path: &str, id: Oid) -> Result<Vec<u8>> {
        if self.is_filtered(path) {
            return self.system().run(&[
                "cat-file",
                "--filters",
                &format!("--path={path}"),
                &id.to_string(),
            ]);
        }
        Ok(self.repo.find_blob(id)?.content().to_vec())
    }

    /// Whether the work tree's bytes at `path` are what the blob holds.
    pub fn holds(&self, path: &str, id: Oid, bytes: &[u8]) -> Result<bool> {
        Ok(blob_id(bytes) == id || (self.is_filtered(path) && self.read(path, id)? == bytes))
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

    fn tree_of(&self, commit: Option<Oid>) -> Result<Option<Tree<'_>>> {
        commit
            .map(|id| Ok(self.repo.find_commit(id)?.tree()?))
            .transpose()
    }

    pub fn snapshot(&self, commit: Option<Oid>) -> Result<Snapshot<'_>> {
        let folders = HashMap::from([(String::new(), self.tree_of(commit)?)]);
        Ok(Snapshot {
            repo: &self.repo,
            folders,
        })
    }

    /// What differs between two commits, by path and with no guess at renames. None is the empty tree.
    pub fn diff(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Delta>> {
        let mut deltas = Vec::new();
        let root = |commit: Option<Oid>| {
            commit
                .map(|id| Ok::<_, Error>(self.repo.find_commit(id)?.tree_id()))
                .transpose()
        };
        self.diff_trees(&self.repo.odb()?, "", root(old)?, root(new)?, &mut deltas)?;
        Ok(deltas)
    }

    fn diff_trees(
        &self,
        odb: &git2::Odb,
        prefix: &str,
        old: Option<Oid>,
        new: Option<Oid>,
        deltas: &mut Vec<Delta>,
    ) -> Result<()> {
        if old == new {
            return Ok(());
        } else if prefix.len() > 1024 {
            bail!("a commit holds folders nested deeper than 1,024 bytes of path");
        }
        let (old, new) = (
            old.map(|id| odb.read(id)).transpose()?,
            new.map(|id| odb.read(id)).transpose()?,
        );
        let [old, new] = [&old, &new].map(|tree| tree.as_ref().map_or(&[][..], |tree| tree.data()));
        for (name, sides) in differing_entries(old, new) {
            let Ok(name) = std::str::from_utf8(name) else {
                continue;
            };
            let [old_folder, new_folder] =
                sides.map(|side| side.filter(|b| b.mode == FOLDER).map(|b| b.id));
            self.diff_trees(
                odb,
                &format!("{prefix}{name}/"),
                old_folder,
                new_folder,
                deltas,
            )?;
            let [old, new] = sides.map(|side| side.filter(|blob| blob.mode != FOLDER));
            if old != new {
                deltas.push(Delta {
                    path: format!("{prefix}{name}"),
                    old,
                    new,
                });
            }
        }
        Ok(())
    }

    /// Writes the objects of a commit that changes `parents[0]`, and moves no branch.
    /// Returns it with the files that have to reach the disk before a branch may point to it.
    pub fn write_commit(
        &self,
        parents: &[Oid],
        files: &[NewFile],
        message: &str,
        now: Instant,
    ) -> Result<(Oid, Vec<PathBuf>)> {
        let objects = self.common_dir().join("objects");
        if files.iter().filter(|file| file.content.is_some()).count() > MAX_LOOSE_OBJECTS {
            // A second handle, since a repository cannot let go of a backend.
            let packing = Self::open(&self.root)?;
            let odb = packing.repo.odb()?;
            odb.add_new_mempack_backend(1000)?;
            let written = packing.write_objects(parents, files, message, now)?;
            let mut pack = packing.repo.packbuilder()?;
            written
                .iter()
                .try_for_each(|&id| pack.insert_object(id, None))?;
            pack.set_threads(0);
            pack.write(&objects.join("pack"), 0)?;
            let name = pack.name()?.unwrap_or_default();
            let paths = ["pack", "idx"].map(|end| objects.join(format!("pack/pack-{name}.{end}")));
            return Ok((
                written[written.len() - 1],
                [&paths[..], &[objects.join("pack")]].concat(),
            ));
        }
        let written = self.write_objects(parents, files, message, now)?;
        let paths = written.iter().map(Oid::to_string).flat_map(|hex| {
            let folder = objects.join(&hex[..2]);
            [folder.join(&hex[2..]), folder]
        });
        Ok((
            written[written.len() - 1],
            paths.chain([objects.clone()]).collect(),
        ))
    }

    /// Returns the ids written, the commit's last.
    fn write_objects(
        &self,
        parents: &[Oid],
        files: &[NewFile],
        message: &str,
        now: Instant,
    ) -> Result<Vec<Oid>> {
        let odb = self.repo.odb()?;
        let mut written = Vec::new();
        for content in files.iter().filter_map(|file| file.content) {
            written.push(odb.write(ObjectType::Blob, content)?);
        }
        let mut changes: Vec<_> = files.iter().map(|file| (file.path, file.blob)).collect();
        changes.sort();
        let base = parents
            .first()
            .map(|&id| self.repo.find_commit(id))
            .transpose()?;
        let tree = match write_tree(
            &odb,
            base.map(|commit| commit.tree_id()),
            &changes,
            &mut written,
        )? {
            Some(tree) => tree,
            None => odb.write(ObjectType::Tree, &[])?,
        };
        let signature = self.signature(now);
        let parents: String = parents.iter().map(|id| format!("parent {id}\n")).collect();
        let commit =
            format!("tree {tree}\n{parents}author {signature}\ncommitter {signature}\n\n{message}");
        written.push(odb.write(ObjectType::Commit, commit.as_bytes())?);
        Ok(written)
    }

    fn signature(&self, now: Instant) -> String {
        let Identity { name, email, .. } = self.identity();
        format!("{name} <{email}> {}", git_date(now))
    }

    /// Adds a line to the reflogs of a branch and of HEAD. They are a convenience, so errors pass.
    pub fn log_move(&self, branch: &str, old: Option<Oid>, new: Oid, why: &str, now: Instant) {
        let old = old.map_or("0".repeat(40), |id| id.to_string());
        let line = format!("{old} {new} {}\tmemrepo: {why}\n", self.signature(now));
        for log in [
            self.common_dir().join("logs").join(branch),
            self.dir().join("logs/HEAD"),
        ] {
            let _ = super::disk::create_parent(&log);
            let file = std::fs::File::options().append(true).create(true).open(log);
            let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
        }
    }

    /// Makes git's index afresh from HEAD.
    pub fn reset_index(&self) -> Result<()> {
        let mut index = self.repo.index()?;
        if let Some(tree) = self.tree_of(self.head()?)? {
            index.read_tree(&tree)?;
        }
        Ok(index.write()?)
    }
}

pub fn git_date(now: Instant) -> String {
    format!(
        "{} {}",
        now.timestamp().max(0),
        now.with_timezone(&chrono::Local).format("%z")
    )
}

/// A path's entry in a new commit. `content` is given unless the repository has the blob already.
pub struct NewFile<'a> {
    pub path: &'a str,
    pub blob: Option<Blob>,
    pub content: Option<&'a [u8]>,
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

    /// A file or a folder.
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
            .and_then(|tree| tree.get_name(name));
        Ok(entry.map(|entry| Blob {
            id: entry.id(),
            mode: entry.filemode() as u32,
        }))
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

/// Of any repository: its remotes' URLs with `origin` first, and the folder of its main work tree.
pub fn remotes_and_main_folder(root: &Path) -> Option<(Vec<String>, Option<PathBuf>)> {
    let repo = Repository::open(root).ok()?;
    let mut remotes = Vec::new();
    repo.config()
        .ok()?
        .entries(Some(r"^remote\..*\.url$"))
        .ok()?
        .for_each(|entry| {
            remotes.push((
                entry.name_bytes() != b"remote.origin.url",
                String::from_utf8_lossy(entry.value_bytes()).into_owned(),
            ));
        })
        .ok()?;
    remotes.sort();
    let main_folder = repo
        .commondir()
        .parent()
        .filter(|_| repo.commondir().ends_with(".git"));
    Some((
        remotes.into_iter().map(|(_, url)| url).collect(),
        main_folder.map(Path::to_owned),
    ))
}
