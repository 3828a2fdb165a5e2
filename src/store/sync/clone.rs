//! Makes a store from a remote. The work is done in a hidden folder, so that a clone which was
//! killed can simply be run again.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::remote::{is_marked_shared, is_store_or_notes, usual_branch};
use super::settings::ORIGIN;
use crate::error::{AtPath, Result, bail};
use crate::format::{digest, path};
use crate::store::commit::HookPaths;
use crate::store::file_lock::FileLock;
use crate::store::git::{Git, NO_HOOKS, Network, SystemGit, short_name};
use crate::store::{disk, init};

const WORK: &str = ".memrepo-clone";
/// The subfolder for a complete clone that only has to be moved into place.
const READY: &str = "ready";

/// The file that identifies the remote. It holds a hash, since the address may contain a password.
const ADDRESS: &str = "address";

/// Which repositories a clone may take.
#[derive(Clone, Copy)]
pub struct Accept {
    /// Whether to accept a repository that is not a store and holds more than notes.
    pub any_repository: bool,
    /// Whether to accept a store that is marked as shared.
    pub shared: bool,
}

/// Fetches a repository into a new or empty folder. A failure leaves the folder as it was.
pub fn clone(url: &str, root: &Path, accept: Accept, network: &Network) -> Result<()> {
    let (existed, work) = (root.exists(), root.join(WORK));
    let ready = work.join(READY);
    let mut entries = disk::entries(root);
    if !ready.exists() && entries.any(|entry| entry.file_name() != WORK) {
        bail!("{} is not empty", root.display();
            "name another folder, or join a store that is there with `memrepo sync --remote URL`");
    }
    fs::create_dir_all(&work).at(root)?;
    let Some(lock) = FileLock::take(&work.join("lock"), Duration::ZERO).at(&work)? else {
        bail!("another memrepo is cloning into {}", root.display(); "let it finish");
    };
    let fetched = if ready.exists() {
        if fs::read_to_string(work.join(ADDRESS)).ok() != Some(digest(url)) {
            bail!("{} holds an unfinished clone of another address", root.display();
                "run that clone again, or name another folder");
        }
        Ok(())
    } else {
        fetch(url, &work, accept, network)
    };
    if fetched.is_ok() {
        move_up(&ready, root)?;
    }
    drop(lock);
    let _ = fs::remove_dir_all(&work);
    if fetched.is_err() && !existed {
        let _ = fs::remove_dir(root);
    }
    fetched
}

/// Removes the leftovers of a clone that was killed before it had fetched everything.
pub fn clear_unfinished(root: &Path) {
    let work = root.join(WORK);
    if !work.join(READY).exists()
        && FileLock::take(&work.join("lock"), Duration::ZERO).is_ok_and(|lock| lock.is_some())
    {
        let _ = fs::remove_dir_all(work);
    }
}

fn fetch(url: &str, work: &Path, accept: Accept, network: &Network) -> Result<()> {
    // Each attempt gets a new folder, since the git of a killed clone may still be writing to the old one.
    let folder = tempfile::tempdir_in(work).at(work)?;
    let name = folder.path().to_string_lossy();
    let clone = [
        "-c",
        "init.defaultBranch=main",
        "clone",
        "--progress",
        "--no-checkout",
        "--origin",
        ORIGIN,
        "--",
        url,
        &name,
    ];
    SystemGit::new(Path::new("."))
        .transfer(&clone, network)
        .map_err(|error| error.hint("check the address, the network and your credentials"))?;
    check_out(folder.path(), accept)?;
    fs::write(work.join(ADDRESS), digest(url)).at(work)?;
    fs::rename(folder.path(), work.join(READY)).at(work)
}

/// Moves the finished clone's files from `ready` into `root`. The git dir goes last, so that nothing takes
/// the folder for a store before all its files are there.
fn move_up(ready: &Path, root: &Path) -> Result<()> {
    let entries = fs::read_dir(ready).at(ready)?.flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.sort_by_key(|name| name == ".git");
    for name in names {
        let target = root.join(&name);
        if fs::symlink_metadata(&target).is_ok() {
            bail!("{} is in the way of the clone", target.display();
                "move it away, and clone again");
        }
        fs::rename(ready.join(&name), &target).at(&target)?;
    }
    Ok(())
}

fn check_out(root: &Path, accept: Accept) -> Result<()> {
    let git = Git::open(&std::path::absolute(root).at(root)?)?;
    let prefix = format!("refs/remotes/{ORIGIN}/");
    let own = git
        .head()?
        .and(git.branch()?)
        .map(|branch| short_name(&branch).to_owned());
    let Some(branch) = own.or(usual_branch(&git.references(&prefix)?)) else {
        return Ok(());
    };
    let start = prefix + &branch;
    let tip = git.reference(&start)?;
    if let Some(tip) = tip
        && !is_store_or_notes(&git, tip)?
        && !accept.any_repository
    {
        bail!("the remote is not a store, and has files other than Markdown";
            "check the address, or pass --adopt if every edit in it is to be committed");
    }
    if let Some(tip) = tip.filter(|_| !accept.shared)
        && is_marked_shared(&git, tip)?
    {
        bail!("the remote is a shared store, and as your own store it would get all your private notes";
            "add it with `memrepo store add NAME URL`");
    }
    let (files, hooks) = (git.diff(None, tip)?, HookPaths::of(&git));
    if let Some(hook) = files.iter().find(|file| hooks.covers(&file.path)) {
        bail!("{} would become a git hook of the store", hook.path;
            "read it, and if you trust it, use `git clone` and `memrepo init --adopt`");
    }
    init::append_marked(&git.dir().join("info/attributes"), init::ATTRIBUTES)?;
    let run =
        |args: &[&str], input: &[u8]| git.system().feed(&[&NO_HOOKS[..], args].concat(), input);
    // Git would fail over one name that the file system refuses, so it is told to leave those out.
    let refused = files
        .iter()
        .filter(|file| !disk::can_hold(root, &file.path));
    let refused: Vec<u8> = refused
        .flat_map(|file| [&path::to_bytes(&file.path)[..], b"\0"].concat())
        .collect();
    if !refused.is_empty() {
        run(&["read-tree", &start], &[])?;
        run(
            &["update-index", "--skip-worktree", "-z", "--stdin"],
            &refused,
        )?;
    }
    run(
        &[
            "checkout", "--quiet", "--force", "--track", "-B", &branch, &start,
        ],
        &[],
    )
    .map(drop)
}
