//! Reads a repository that is not a store: the one that holds the user's code.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use git2::{ObjectType, Repository, Tree, TreeWalkMode, TreeWalkResult};

use super::system::SystemGit;
use crate::error::Result;

/// Finding the first commit gives up after this many, and takes the oldest that it has seen.
const MAX_WALKED: usize = 50_000;

/// With the id of HEAD's tree, once that has been asked for.
pub struct ForeignRepo(Repository, std::cell::OnceCell<Option<git2::Oid>>);

impl ForeignRepo {
    pub fn open(root: &Path) -> Option<Self> {
        Repository::open(root)
            .ok()
            .map(|repo| Self(repo, Default::default()))
    }

    /// The addresses of its remotes, with that of `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let mut remotes = Vec::new();
        let _ = self.0.config().and_then(|config| {
            config
                .entries(Some(r"^remote\..*\.url$"))?
                .for_each(|entry| {
                    let url = String::from_utf8_lossy(entry.value_bytes()).into_owned();
                    remotes.push((entry.name_bytes() != b"remote.origin.url", url));
                })
        });
        remotes.sort();
        remotes.into_iter().map(|(_, url)| url).collect()
    }

    /// The git dir that all its work trees share.
    pub fn common_dir(&self) -> &Path {
        self.0.commondir()
    }

    /// The commit that its history starts with, which every fork and full clone has too.
    pub fn first_commit(&self) -> Option<String> {
        let head = self.0.head().ok()?.peel_to_commit().ok();
        let line = std::iter::successors(head, |commit| commit.parent(0).ok());
        Some(line.take(MAX_WALKED).last()?.id().to_string())
    }

    /// The first commit of a history of at most `commits`, which is found quickly.
    pub fn first_commit_within(&self, commits: usize) -> Option<String> {
        let head = self.0.head().ok()?.peel_to_commit().ok();
        let mut line = std::iter::successors(head, |commit| commit.parent(0).ok()).take(commits);
        let first = line
            .find(|commit| commit.parent_count() == 0)
            .filter(|_| !self.is_shallow());
        Some(first?.id().to_string())
    }

    /// By its id, or at least 12 digits of that.
    pub fn has_commit(&self, id: &str) -> bool {
        id.len() >= 12 && self.0.find_commit_by_prefix(id).is_ok()
    }

    pub fn head(&self) -> Option<String> {
        Some(self.0.refname_to_id("HEAD").ok()?.to_string())
    }

    pub fn is_shallow(&self) -> bool {
        self.0.is_shallow()
    }

    /// Changes when a shallow clone gets more history.
    pub fn shallow_state(&self) -> String {
        crate::format::digest(std::fs::read(self.common_dir().join("shallow")).unwrap_or_default())
    }

    /// The paths in git's index.
    pub fn tracked(&self) -> Vec<String> {
        let index = self.0.index();
        let entries = index.iter().flat_map(|index| index.iter());
        entries
            .map(|entry| String::from_utf8_lossy(&entry.path).into_owned())
            .collect()
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.0.is_path_ignored(path).unwrap_or(false)
    }

    fn tree(&self, revision: &str) -> Option<Tree<'_>> {
        self.0.revparse_single(revision).ok()?.peel_to_tree().ok()
    }

    pub fn head_has_file(&self, path: &str) -> bool {
        let entry = self
            .head_tree()
            .and_then(|tree| tree.get_path(Path::new(path)).ok());
        entry.is_some_and(|entry| entry.kind() == Some(ObjectType::Blob))
    }

    fn head_tree(&self) -> Option<Tree<'_>> {
        self.0
            .find_tree((*self.1.get_or_init(|| Some(self.tree("HEAD")?.id())))?)
            .ok()
    }

    /// `folder` ends in `/`, or is empty for the root.
    pub fn head_files_in(&self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        let _ = self.tree(&format!("HEAD:{folder}")).map(|tree| {
            tree.walk(TreeWalkMode::PreOrder, |below, entry| {
                let name = String::from_utf8_lossy(entry.name_bytes());
                files.extend(
                    (entry.kind() == Some(ObjectType::Blob))
                        .then(|| format!("{folder}{below}{name}")),
                );
                TreeWalkResult::Ok
            })
        });
        files
    }

    pub fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let entry = self.tree(commit)?.get_path(Path::new(path)).ok()?;
        Some(self.0.find_blob(entry.id()).ok()?.content().into())
    }

    /// The last commit that HEAD and a revision share. Without the history for that, the revision itself.
    pub fn parting_from(&self, revision: &str) -> Option<String> {
        let commit = self
            .0
            .revparse_single(revision)
            .ok()?
            .peel_to_commit()
            .ok()?
            .id();
        let base = self
            .0
            .refname_to_id("HEAD")
            .and_then(|head| self.0.merge_base(head, commit));
        Some(base.unwrap_or(commit).to_string())
    }

    /// Reading must neither write git's index nor reach the network.
    fn system(&self) -> SystemGit {
        let git = SystemGit::new(self.0.workdir().unwrap_or(self.0.path()));
        git.env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_LAZY_FETCH", "1")
    }

    /// What git printed between its NULs. None if it failed or took too long.
    fn words(&self, args: &[&str], input: &str, limit: Duration) -> Option<Vec<String>> {
        let output = self
            .system()
            .feed_within(args, input.as_bytes(), limit)
            .ok()??;
        // `git grep` says by 1 that it found nothing.
        matches!(output.status.code(), Some(0 | 1)).then(|| words(&output.stdout))
    }

    /// The paths that differ between a commit and the work tree.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<String>> {
        Ok(words(&self.system().run(&[
            "diff",
            "--name-only",
            "--no-renames",
            "-z",
            commit,
            "--",
        ])?))
    }

    /// The paths that are changed, new or missing since the last commit.
    pub fn uncommitted(&self, limit: Duration) -> Option<Vec<String>> {
        let args = [
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules",
        ];
        Some(
            self.words(&args, "", limit)?
                .iter()
                .filter_map(|line| Some(line.get(3..)?.into()))
                .collect(),
        )
    }

    /// The text files, tracked or new, that hold one of these words.
    pub fn files_holding(&self, words: &[&str], limit: Duration) -> Option<Vec<String>> {
        let args = [
            "grep",
            "-lzwFI",
            "--no-color",
            "--no-recurse-submodules",
            "--untracked",
            "-f",
            "-",
        ];
        self.words(&args, &words.join("\n"), limit)
    }

    /// Each path that a commit behind `head` removed, with that commit, oldest first. It leaves out
    /// the commits behind `known`.
    pub fn removals(
        &self,
        head: &str,
        known: &[&str],
        limit: Duration,
    ) -> Option<Vec<(String, String)>> {
        let log = "log --reverse --format=%H -z --name-status --diff-filter=D --no-renames --no-show-signature --ignore-missing";
        let args: Vec<_> = log
            .split(' ')
            .chain([head, "--not"])
            .chain(known.iter().copied())
            .chain(["--"])
            .collect();
        let (mut words, mut commit, mut removed) = (
            self.words(&args, "", limit)?.into_iter(),
            String::new(),
            Vec::new(),
        );
        while let Some(word) = words.next() {
            match word.trim() {
                "D" => removed.push((words.next()?, commit.clone())),
                id => commit = id.into(),
            }
        }
        Some(removed)
    }

    /// The last commit that touched a path.
    pub fn last_change(&self, path: &str, limit: Duration) -> Option<String> {
        let path = format!(":(top,literal){path}");
        self.words(
            &[
                "log",
                "-1",
                "-z",
                "--format=%H",
                "--no-show-signature",
                "--",
                &path,
            ],
            "",
            limit,
        )?
        .pop()
    }

    /// When each file below a folder was first committed, in Unix seconds and across renames.
    pub fn first_times(&self, folder: &str) -> HashMap<String, i64> {
        let (log, place) = (
            "log --reverse --format=%at -z --name-status --diff-filter=AR -M --no-show-signature --",
            format!(":(top,literal){folder}"),
        );
        let args: Vec<_> = log
            .split(' ')
            .chain((!folder.is_empty()).then_some(&*place))
            .collect();
        let mut words = self
            .words(&args, "", Duration::from_secs(60))
            .unwrap_or_default()
            .into_iter();
        let (mut times, mut now) = (HashMap::new(), 0);
        while let Some(word) = words.next() {
            match word.trim().parse() {
                Ok(time) => now = time,
                Err(_) => {
                    let old = word.trim().starts_with('R').then(|| words.next()).flatten();
                    let time = old.and_then(|old| times.get(&old).copied()).unwrap_or(now);
                    times.extend(words.next().map(|path| (path, time)));
                }
            }
        }
        times
    }

    /// The new name of each file that a commit renamed, or else that is renamed and staged.
    pub fn renames(
        &self,
        commit: Option<&str>,
        limit: Duration,
    ) -> Option<HashMap<String, String>> {
        let command = commit.map_or(vec!["diff-index", "HEAD"], |id| {
            vec!["diff-tree", "-r", "--no-commit-id", id]
        });
        let flags = [
            "-M",
            "-l5000",
            "-z",
            "--name-status",
            "--diff-filter=R",
            "--",
        ];
        let words = self.words(&[&command[..], &flags].concat(), "", limit)?;
        Some(
            words
                .chunks_exact(3)
                .map(|line| (line[1].clone(), line[2].clone()))
                .collect(),
        )
    }
}

fn words(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output)
        .split_terminator('\0')
        .map(String::from)
        .collect()
}
