//! The lookups through the system's git, for a repository that libgit2 cannot read: one with reftable or SHA-256.

use std::path::{Path, PathBuf};

use super::lookups::Lookups;
use crate::store::git::system::SystemGit;

pub struct Program {
    git: SystemGit,
    common_dir: PathBuf,
}

/// Splits git's output at NULs.
pub fn words(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output)
        .split_terminator('\0')
        .map(String::from)
        .collect()
}

impl Program {
    pub fn open(root: &Path, git: SystemGit) -> Option<Self> {
        let mut program = Self {
            git,
            common_dir: PathBuf::new(),
        };
        // If `.git` here is no repository, git goes on to the one above, which is not the one asked for.
        program
            .line(&["rev-parse", "--show-cdup"])
            .filter(String::is_empty)?;
        program.common_dir = root.join(program.line(&["rev-parse", "--git-common-dir"])?);
        Some(program)
    }

    fn line(&self, args: &[&str]) -> Option<String> {
        Some(
            String::from_utf8_lossy(&self.git.run(args).ok()?)
                .trim_end()
                .into(),
        )
    }

    fn words(&self, args: &[&str]) -> Vec<String> {
        words(&self.git.run(args).unwrap_or_default())
    }

    fn commit(&self, revision: &str) -> Option<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }
}

impl Lookups for Program {
    fn remote_urls(&self) -> Vec<(String, String)> {
        let entries = self.words(&["config", "-z", "--get-regexp", r"^remote\..*\.url$"]);
        let pairs = entries.iter().filter_map(|entry| entry.split_once('\n'));
        pairs.map(|(key, url)| (key.into(), url.into())).collect()
    }

    fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    fn oldest_within(&self, commits: usize) -> Option<(String, bool)> {
        let lines = self.line(&[
            "rev-list",
            "--first-parent",
            "--parents",
            &format!("-{commits}"),
            "HEAD",
            "--",
        ])?;
        let mut ids = lines.lines().last()?.split(' ');
        Some((ids.next()?.into(), ids.next().is_none()))
    }

    fn has_commit(&self, id: &str) -> bool {
        id.len() >= 12 && self.commit(id).is_some_and(|found| found.starts_with(id))
    }

    fn head(&self) -> Option<String> {
        self.commit("HEAD")
    }

    fn branch(&self) -> Option<String> {
        self.line(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    fn tracked(&self) -> Vec<String> {
        self.words(&["ls-files", "-z"])
    }

    fn ignores(&self, path: &str) -> bool {
        self.git
            .run(&["check-ignore", "--quiet", "--no-index", "--", path])
            .is_ok()
    }

    fn head_has_file(&self, path: &str) -> bool {
        self.line(&["cat-file", "-t", &format!("HEAD:{path}")])
            .is_some_and(|kind| kind == "blob")
    }

    fn head_files_in(&self, folder: &str) -> Vec<String> {
        let entries = self.words(&["ls-tree", "-r", "-z", &format!("HEAD:{folder}")]);
        let files = entries
            .iter()
            .filter_map(|entry| entry.split_once('\t'))
            .filter(|(about, _)| about.contains(" blob "));
        files.map(|(_, name)| format!("{folder}{name}")).collect()
    }

    fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.git
            .run(&[
                "cat-file",
                "blob",
                "--end-of-options",
                &format!("{commit}:{path}"),
            ])
            .ok()
    }

    fn merge_base_with(&self, revision: &str) -> Option<String> {
        let commit = self.commit(revision)?;
        self.line(&["merge-base", "HEAD", &commit]).or(Some(commit))
    }
}
