//! Which repository a session worked in.

use std::path::{Path, PathBuf};

use crate::code::CodeRepo;
use crate::format::session::Place;

/// The most commits that are walked to find a repository's first commit, which keeps a hook quick.
const MAX_WALKED: usize = 2_000;

/// The repository or folder that someone works in.
pub struct Here {
    pub place: Place,
    /// The root of the work tree. The paths of edited files are relative to it.
    pub root: PathBuf,
}

impl Here {
    pub fn of(repo: &CodeRepo) -> Self {
        let remote = Some(repo.name().to_lowercase()).filter(|name| name.contains('/'));
        let place = Place {
            folder: repo.main_root().to_string_lossy().into(),
            repo: remote.unwrap_or_default(),
            branch: repo.git().and_then(|git| git.branch()).unwrap_or_default(),
        };
        Self {
            place,
            root: repo.root().into(),
        }
    }

    /// The place of a past session that worked in `folder`. If that folder is gone, as a work tree may be,
    /// the repository around its nearest existing ancestor is used.
    pub fn at(folder: &Path, home: &Path) -> Self {
        let existing = folder.ancestors().find(|folder| folder.exists());
        existing.and_then(CodeRepo::around).map_or_else(
            || Self::plain(folder),
            |repo| Self::of_work(&repo, folder, home),
        )
    }

    /// The place of work done in `folder` inside `repo`. A repository whose root is the home folder is
    /// ignored, since it tracks dotfiles and not the projects below it.
    pub fn of_work(repo: &CodeRepo, folder: &Path, home: &Path) -> Self {
        if repo.is_rooted_at(home) {
            Self::plain(folder)
        } else {
            Self::of(repo)
        }
    }

    fn plain(folder: &Path) -> Self {
        let root = folder.canonicalize().unwrap_or(folder.into());
        Self {
            place: Place {
                folder: root.to_string_lossy().into(),
                ..Place::default()
            },
            root,
        }
    }

    /// Whether `other` is this repository or folder. If both places have a remote, the remotes decide, since
    /// the same path may hold another repository's clone by now.
    pub fn is(&self, other: &Place) -> bool {
        let has_commit = |id| {
            CodeRepo::around(&self.root)
                .is_some_and(|repo| repo.git().is_some_and(|git| git.has_commit(id)))
        };
        match other.repo.strip_prefix('@') {
            Some(first_commit) => self.place.folder == other.folder && has_commit(first_commit),
            None if self.place.repo.is_empty() || other.repo.is_empty() => {
                self.place.folder == other.folder
            }
            None => self.place.repo == other.repo,
        }
    }

    /// The place as a new digest records it. A repository without a remote is recorded by its first commit,
    /// which tells it from a later repository at the same path.
    pub(super) fn for_digest(&self) -> Place {
        let first_commit = || {
            Some(format!(
                "@{:.12}",
                CodeRepo::around(&self.root)?
                    .git()?
                    .first_commit_within(MAX_WALKED)?
            ))
        };
        let is_repository = self.root.join(".git").exists();
        let repo = Some(self.place.repo.clone())
            .filter(|remote| !remote.is_empty() || !is_repository)
            .or_else(first_commit);
        Place {
            folder: self.place.folder.clone(),
            repo: repo.unwrap_or_default(),
            branch: String::new(),
        }
    }

    /// Whether `other` is this place and on this branch. An unknown branch matches any branch.
    pub fn is_on_branch(&self, other: &Place) -> bool {
        let branch = &self.place.branch;
        self.is(other) && (branch.is_empty() || other.branch.is_empty() || *branch == other.branch)
    }

    /// A file's path from the root, with `/`. A file outside keeps its whole path.
    pub fn relative(&self, file: &Path) -> String {
        let real = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
        let file = if file.starts_with(&self.root) {
            file.into()
        } else {
            real().unwrap_or(file.into())
        };
        let below = file
            .strip_prefix(&self.root)
            .or(file.strip_prefix(&self.place.folder));
        below
            .unwrap_or(&file)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }
}
