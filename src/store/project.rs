//! The store in a code repository's `.memory/`.
//!
//! The user commits it with the code, so memrepo never stages or commits there. Its writes still have
//! to be all or nothing, and must not overwrite text that is saved nowhere. So each work tree has a
//! small private repository for it, in the git dir, which takes the same transactions as any store.

use std::path::{Path, PathBuf};

use super::commit::Lock;
use super::config::CONFIG_PATH;
use super::disk;
use super::git::state;
use super::layout::{PROJECT_FOLDER, Store};
use crate::error::{Result, bail};

const README: &str = include_str!("../../template-repo/project-README.md");
const CONFIG: &str = "format = 1\n";
/// Written last, and so also the sign that the private repository is complete.
const ATTRIBUTES: &str = "info/attributes";

/// Where the project store of the code repository around a folder is, or would be.
pub fn place(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let root = folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())?;
    Some(root.join(PROJECT_FOLDER))
}

/// The same, if the branch that is checked out has one.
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

/// False until memrepo first writes to it in this work tree.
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
