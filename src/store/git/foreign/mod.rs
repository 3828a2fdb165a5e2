//! Reads a repository that is not a store: the one that holds the user's code.

mod library;
mod lookups;
mod program;

use std::collections::HashMap;
use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use self::library::Library;
use self::lookups::{Lookups, MAX_WALKED};
use self::program::{Program, words};
use super::system::SystemGit;
use crate::error::Result;

/// A code repository. It derefs to [`Lookups`], which libgit2 answers if it can read the repository.
/// Searches of the history and the work tree always run the system's git.
pub struct ForeignRepo {
    lookups: Box<dyn Lookups>,
    system: SystemGit,
}

impl Deref for ForeignRepo {
    type Target = dyn Lookups;

    fn deref(&self) -> &Self::Target {
        &*self.lookups
    }
}

impl ForeignRepo {
    /// `root` is the top of the work tree.
    pub fn open(root: &Path) -> Option<Self> {
        // Reading must neither write git's index nor reach the network.
        let system = SystemGit::new(root)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_LAZY_FETCH", "1");
        let lookups: Box<dyn Lookups> = match Library::open(root) {
            Some(library) => Box::new(library),
            None => Box::new(Program::open(root, system.clone())?),
        };
        Some(Self { lookups, system })
    }

    /// The addresses of its remotes, with that of `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let mut remotes = self.remote_urls();
        remotes.sort_by_key(|(key, url)| (key != "remote.origin.url", url.clone()));
        remotes.into_iter().map(|(_, url)| url).collect()
    }

    /// The commit that its history starts with, which every fork and full clone has too.
    pub fn first_commit(&self) -> Option<String> {
        self.oldest_within(MAX_WALKED).map(|(id, _)| id)
    }

    /// The first commit, if the history is complete and has at most `commits` commits. The limit keeps the
    /// search quick.
    pub fn first_commit_within(&self, commits: usize) -> Option<String> {
        let (id, is_first) = self.oldest_within(commits)?;
        (is_first && !self.is_shallow()).then_some(id)
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir()
            .join("shallow")
            .metadata()
            .is_ok_and(|list| list.len() > 0)
    }

    /// A hash that changes when a shallow clone gets more history.
    pub fn shallow_state(&self) -> String {
        crate::format::digest(std::fs::read(self.common_dir().join("shallow")).unwrap_or_default())
    }

    /// Runs git and splits its output at NULs. None if it failed or took longer than `limit`.
    fn words(&self, args: &[&str], input: &str, limit: Duration) -> Option<Vec<String>> {
        let output = self
            .system
            .feed_within(args, input.as_bytes(), limit)
            .ok()??;
        // `git grep` exits with 1 if it finds nothing, which is not a failure.
        matches!(output.status.code(), Some(0 | 1)).then(|| words(&output.stdout))
    }

    /// The paths that differ between a commit and the work tree.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<String>> {
        Ok(words(&self.system.run(&[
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

    /// Each path that was removed in the history of `head`, with the commit that removed it, oldest first.
    /// The history of the commits in `known` is left out.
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

    /// The latest commits that touched a path, newest first.
    pub fn last_changes(&self, path: &str, most: usize, limit: Duration) -> Vec<String> {
        self.log_of(path, most, &["--format=%H"], limit)
    }

    /// Every path that was changed by the latest `commits` commits that touched `path`.
    pub fn changed_along_with(&self, path: &str, commits: usize, limit: Duration) -> Vec<String> {
        self.log_of(
            path,
            commits,
            &["--format=", "--name-only", "--full-diff", "--no-renames"],
            limit,
        )
    }

    fn log_of(&self, path: &str, commits: usize, flags: &[&str], limit: Duration) -> Vec<String> {
        let (commits, path) = (format!("-{commits}"), format!(":(top,literal){path}"));
        let args = [
            &["log", "-z", "--no-show-signature", &commits],
            flags,
            &["--", &path],
        ]
        .concat();
        self.words(&args, "", limit).unwrap_or_default()
    }

    /// The branches, also of remotes, that have commits which HEAD lacks. The latest come first.
    pub fn unmerged_branches(&self, most: usize, limit: Duration) -> Vec<String> {
        let most = format!("--count={most}");
        let args = [
            "for-each-ref",
            "--no-merged=HEAD",
            "--sort=-committerdate",
            "--format=%(refname)%00",
            &most,
            "refs/heads",
            "refs/remotes",
        ];
        let names = self.words(&args, "", limit).unwrap_or_default();
        names
            .iter()
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// The files that a sparse checkout leaves out of the work tree.
    pub fn left_out_of_checkout(&self, limit: Duration) -> Vec<String> {
        let lines = self
            .words(&["ls-files", "-t", "-z"], "", limit)
            .unwrap_or_default();
        lines
            .iter()
            .filter_map(|line| Some(line.strip_prefix("S ")?.into()))
            .collect()
    }

    /// The commit that the submodule at `path` pointed to in `commit`.
    pub fn submodule_commit(&self, commit: &str, path: &str) -> Option<String> {
        let id = self
            .system
            .run(&[
                "rev-parse",
                "--verify",
                "--quiet",
                &format!("{commit}:{path}"),
            ])
            .ok()?;
        Some(String::from_utf8_lossy(&id).trim().into())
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

    /// The new path of each file that `commit` renamed, by its old path. Without a commit, it gives the
    /// renames that are staged.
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
