//! What a repository's configuration and state allow.

use std::path::{Path, PathBuf};

use git2::{Repository, RepositoryState};

use super::config::GitConfig;
use super::repo::Git;
use crate::error::{Error, Result, bail};

impl Git {
    /// The branch to commit to. Fails if the repository is in a state in which a commit would be lost or do
    /// harm, such as a rebase or a detached HEAD.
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
            let finish = if ["merge", "rebase"].contains(&operation) {
                "if it is a pull, `memrepo sync` finishes it; else finish it with git"
            } else {
                "finish it with git"
            };
            bail!("the store is in the middle of a git {operation}";
                "{finish}, or run `git {operation} --abort` in the store");
        }
        if self.config().is_on("core.sparseCheckout") {
            bail!("the store is a sparse checkout, in which missing files look deleted";
                "run `git sparse-checkout disable` in it");
        }
        self.branch()?.ok_or_else(|| {
            Error::new("the store has a detached HEAD, where a commit would be lost")
                .hint("run `git switch -` or `git switch main` in it")
        })
    }

    /// Whether commits have to be made by the system's git, because signing or a commit hook is set up.
    /// libgit2 would silently skip both.
    pub fn needs_system_git(&self) -> bool {
        let hooks = self.hooks_folder();
        let names = [
            "pre-commit",
            "prepare-commit-msg",
            "commit-msg",
            "post-commit",
        ];
        self.config().is_on("commit.gpgsign") || names.iter().any(|name| hooks.join(name).is_file())
    }

    /// The settings of this clone alone.
    pub fn local_config(&self) -> GitConfig {
        GitConfig::of_levels(&self.repo, |level| level == git2::ConfigLevel::Local)
    }

    pub fn hooks_folder(&self) -> PathBuf {
        let custom = self.config().path("core.hooksPath");
        custom.map_or_else(
            || self.common_dir().join("hooks"),
            |path| self.root.join(path),
        )
    }
}

/// Makes a repository for [`Git::open_apart`], in which none of the user's hooks, filters or signing run.
pub fn init_apart(git_dir: &Path) -> Result<()> {
    let mut options = git2::RepositoryInitOptions::new();
    Repository::init_opts(
        git_dir,
        options
            .bare(true)
            .initial_head("main")
            .external_template(false),
    )?;
    let settings = [
        ("commit.gpgsign", "false".into()),
        ("core.autocrlf", "false".into()),
        (
            "core.hooksPath",
            git_dir.join("hooks").display().to_string(),
        ),
    ];
    edit_settings(
        &git_dir.join("config"),
        &settings.map(|(key, value)| (key.into(), value)),
    )
}

pub fn edit_settings(file: &Path, settings: &[(String, String)]) -> Result<()> {
    let mut config = git2::Config::open(file)?;
    Ok(settings
        .iter()
        .try_for_each(|(key, value)| config.set_str(key, value))?)
}

/// Whether some repository tracks a file. If a repository cannot be read, the answer is yes.
pub fn is_tracked(file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else {
        return false;
    };
    file.ancestors()
        .skip(1)
        .filter(|folder| folder.join(".git").exists())
        .any(|root| {
            let index = Repository::open(root).and_then(|repo| repo.index());
            let below = file.strip_prefix(root).unwrap_or(&file);
            index.map_or(true, |index| {
                (0..=3).any(|stage| index.get_path(below, stage).is_some())
            })
        })
}
