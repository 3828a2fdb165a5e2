//! Turns a folder into a store.

use std::fs;
use std::path::Path;

use super::commit::{Lock, lock};
use super::config::CONFIG_PATH;
use super::git::{Git, convert};
use super::layout::Store;
use super::{clone_id, disk};
use crate::error::{AtPath, Result, bail};

const README: &str = include_str!("../../template-repo/README.md");
const CONFIG: &str = include_str!("../../template-repo/config.toml");
pub const ATTRIBUTES: &str = include_str!("../../template-repo/gitattributes");
const IGNORE: &str = include_str!("../../template-repo/gitignore");
pub const MARK: &str = "# memrepo";

/// Makes the repository and takes its lock. Several processes may do this at once.
pub fn create_repository(root: &Path, adopt: bool) -> Result<(Store, Lock)> {
    if !Store::exists_at(root) && is_someone_elses(&root.join(".git")) {
        if !adopt {
            bail!("{} is a git repository, and a store commits every edit made in it", root.display();


                "choose another folder, or run `memrepo init --adopt` if that is what you want");
        }
        Git::open(root)?.writable_branch()?;
    }

    let store = Store::at(root)?;
    let lock = lock::take(&store)?;
    if !store.git_dir.join("HEAD").exists() {
        Git::init(root)?;
    }
    Ok((store, lock))
}

/// Whether `git` is a repository that memrepo did not make. A concurrent `init` makes the state folder before
/// git's own files, so the folder has to be checked after them.
fn is_someone_elses(git: &Path) -> bool {
    (git.is_file() || git.join("HEAD").exists()) && !git.join("memrepo").exists()
}

/// Writes the template files that are missing, and rewrites nothing of the user's.
pub fn write_template(store: &Store) -> Result<()> {
    let root = &store.root;
    let names: Vec<_> = fs::read_dir(root)
        .at(root)?
        .flatten()
        .map(|entry| entry.file_name())
        .collect();
    if !names
        .iter()
        .any(|name| name.eq_ignore_ascii_case("README.md"))
    {
        disk::write_atomically(&root.join("README.md"), README.as_bytes())?;
    }
    append_marked(&root.join(".gitattributes"), &attributes(&store.git()?))?;
    append_marked(&root.join(".gitignore"), IGNORE)?;
    let config = disk::inside(root, CONFIG_PATH)?;
    if !config.exists() {
        disk::write_atomically(&config, CONFIG.as_bytes())?;
    }
    clone_id::get(store).map(drop)
}

/// The git attributes that memrepo adds to a repository. If the repository converts line ends, `-text` is
/// left out, or all its files would look edited.
pub fn attributes(git: &Git) -> String {
    match convert::has_line_end_rules(git) {
        true => ATTRIBUTES.replace(" -text", ""),
        false => ATTRIBUTES.into(),
    }
}

/// Appends `lines` to a file under a `# memrepo` line, unless the file has that line already or is a symlink.
pub fn append_marked(path: &Path, lines: &str) -> Result<()> {
    let mut text = disk::read_file(path, usize::MAX)
        .at(path)?
        .unwrap_or_default();
    if path.is_symlink()
        || String::from_utf8_lossy(&text)
            .lines()
            .any(|line| line.trim() == MARK)
    {
        return Ok(());
    }
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    text.extend(format!("{MARK}\n{lines}").bytes());
    disk::write_atomically(path, &text)
}
