//! What a repository's configuration and state allow.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{Repository, RepositoryState};

use super::Git;
use crate::error::{Error, Result, bail};

pub struct Identity {
    pub name: String,
    pub email: String,
    /// Git has no identity set, so this is ours.
    pub is_fallback: bool,
}

impl Git {
    pub fn setting(&self, key: &str) -> Option<String> {
        self.repo.config().ok()?.get_string(key).ok()
    }

    pub fn is_on(&self, key: &str) -> bool {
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
            let finish = if ["merge", "rebase"].contains(&operation) {
                "if it is a pull, `memrepo sync` finishes it; else finish it with git"
            } else {
                "finish it with git"
            };
            bail!("the store is in the middle of a git {operation}"; "{finish}, or run `git {operation} --abort` in the store");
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
        let hooks = self.hooks_folder();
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

    pub fn is_filtered(&self, path: &str) -> bool {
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

    /// The settings of this clone alone, by their keys in lower case.
    pub fn local_settings(&self) -> HashMap<String, String> {
        let mut found = HashMap::new();
        let local = self
            .repo
            .config()
            .and_then(|config| config.open_level(git2::ConfigLevel::Local));
        let _ = local.and_then(|local| {
            local.entries(None)?.for_each(|entry| {
                let value = if entry.has_value() {
                    entry.value_bytes()
                } else {
                    b"true"
                };
                found.insert(
                    String::from_utf8_lossy(entry.name_bytes()).to_lowercase(),
                    String::from_utf8_lossy(value).into(),
                );
            })
        });
        found
    }

    pub fn hooks_folder(&self) -> PathBuf {
        let custom = self
            .repo
            .config()
            .and_then(|config| config.get_path("core.hooksPath"));
        custom.map_or_else(
            |_| self.common_dir().join("hooks"),
            |path| self.root.join(path),
        )
    }
}

pub fn edit_settings(file: &Path, settings: &[(String, String)]) -> Result<()> {
    let mut config = git2::Config::open(file)?;
    Ok(settings
        .iter()
        .try_for_each(|(key, value)| config.set_str(key, value))?)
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

/// Whether some repository tracks a file. One that cannot be read is taken to.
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
