//! The store in a code repository's `.memory/`.
//!
//! The user commits it with the code, so memrepo never stages or commits there. Its writes still have
//! to be all or nothing, and must not overwrite text that is saved nowhere. So each work tree has a
//! small private repository for it, in the git dir, which takes the same transactions as any store.

use std::path::{Path, PathBuf};

use super::commit::Lock;
use super::config::CONFIG_PATH;
use super::disk;
use super::git::{ForeignRepo, state};
use super::layout::{PROJECT_FOLDER, PROJECT_GIT_DIR, STATE_FOLDER, Store};
use super::state::{State, StateFile};
use crate::error::{Error, Result, bail};

const README: &str = include_str!("../../template-repo/project-README.md");
const CONFIG: &str = "format = 1\n";
/// The attributes file of the private repository. It is written last, so its presence shows that the
/// repository is complete.
const ATTRIBUTES: &str = "info/attributes";

/// Where the project store of the code repository around a folder is, or would be.
pub fn place(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let root = folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())?;
    Some(root.join(PROJECT_FOLDER))
}

/// The project store of the code repository around a folder, if the branch that is checked out has one.
pub fn find(folder: &Path) -> Option<PathBuf> {
    place(folder).filter(|root| Store::is_project_folder(root) && Store::exists_at(root))
}

pub fn create(root: &Path) -> Result<()> {
    if !Store::is_project_folder(root) {
        bail!("{} is a symlink or a git repository of its own", root.display(); "move it away");
    }
    for (name, text) in [("README.md", README), (CONFIG_PATH, CONFIG)] {
        let file = disk::inside(root, name)?;
        if !file.exists() {
            disk::write_atomically(&file, text.as_bytes())?;
        }
    }
    Ok(())
}

/// The file that holds the token by which a clone of the code is recognised as the one that the user trusted.
/// `git_dir` is the git dir that all work trees of the code repository share.
pub fn trust_token(git_dir: &Path) -> State {
    State::new(
        &git_dir.join(PROJECT_GIT_DIR).join(STATE_FOLDER),
        StateFile::TrustToken.file_name(),
    )
}

/// Whether memrepo has read the project store in any work tree of the repository with this git dir.
pub fn was_read(git_dir: &Path) -> bool {
    let linked = disk::entries(&git_dir.join("worktrees")).map(|entry| entry.path());
    linked
        .chain([git_dir.into()])
        .any(|dir| dir.join(PROJECT_GIT_DIR).exists())
}

/// An error if the code repository ignores `path` in the project store at `root`, so that a new file there
/// would never be committed with the code.
pub fn ignored_by_code(root: &Path, path: &str) -> Option<Error> {
    let file = format!("{PROJECT_FOLDER}/{path}");
    ForeignRepo::open(root.parent()?)?.ignores(&file).then(|| {
        Error::new(format!(
            "git ignores {file}, so it would never be committed, and would be lost when this work tree is removed"
        ))
        .hint(format!(
            "take out the rule that `git check-ignore -v --no-index {file}` names"
        ))
    })
}

/// An error if the code repository ignores every new memory of the project store.
pub fn all_ignored_by_code(root: &Path) -> Option<Error> {
    ignored_by_code(root, "any/memory.md").map(|_| {
        Error::new(format!("git ignores {PROJECT_FOLDER}/, so no memory can be added to it"))
            .hint(format!("take out the rule that `git check-ignore -v --no-index {PROJECT_FOLDER}/any/memory.md` names"))
    })
}

/// Whether the project store's private repository exists. memrepo makes it at its first write in this work
/// tree.
pub fn has_record(store: &Store) -> bool {
    store.git_dir.join(ATTRIBUTES).exists()
}

pub fn start_record(store: &Store, _: &Lock) -> Result<()> {
    if !has_record(store) {
        state::init_apart(&store.git_dir)?;
        disk::write_atomically(&store.git_dir.join(ATTRIBUTES), b"* -text -filter\n")?;
    }
    Ok(())
}
