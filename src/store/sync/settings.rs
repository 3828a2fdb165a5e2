//! The git settings that each clone needs, and that `git clone` does not copy.

use std::fs;
use std::path::Path;

use crate::error::{AtPath, Result};
use crate::format::FALLBACK_MARKER;
use crate::platform;
use crate::store::commit::{GitLock, Lock, lock};
use crate::store::git::{self, Git, state};
use crate::store::layout::Store;
use crate::store::{clone_id, disk, init};

pub const ORIGIN: &str = "origin";
const DRIVER: &str = "merge.memrepo.driver";

const FOR_PLAIN_GIT: [(&str, &str); 4] = [
    // Otherwise git would move a new memory to another folder because the other side moved its neighbours
    // there.
    ("merge.directoryRenames", "false"),
    ("pull.rebase", "false"),
    ("pull.ff", "true"),
    ("push.default", "upstream"),
];

/// The shell command that git runs as memrepo's merge driver. When a driver fails, git leaves our side as it
/// is with no conflict markers, so the command then appends a marker and their side.
fn driver(program: &Path) -> String {
    let program = program
        .to_string_lossy()
        .replace('\'', r"'\''")
        .replace('%', "%%");
    format!(
        "m='{program}'; [ -x \"$m\" ] || m=memrepo; \"$m\" merge-driver -- %O %A %B %P || \
         {{ echo \"{FALLBACK_MARKER}\" | cat - %B >> %A; exit 1; }}"
    )
}

/// The git settings that this clone still needs. A setting to which the user has given another value in this
/// clone is left alone, except for the merge driver.
fn missing(git: &Git, program: &Path) -> Vec<(String, String)> {
    let known = git.local_config();
    let holds = |key: &str| known.get(key).is_some();
    let mut wanted: Vec<_> = FOR_PLAIN_GIT
        .iter()
        .map(|(key, value)| (key.to_string(), value.to_string()))
        .collect();
    if holds(&format!("remote.{ORIGIN}.url"))
        && let Ok(Some(branch)) = git.branch()
    {
        wanted.extend(upstream_settings(&branch, ORIGIN, git::short_name(&branch)));
    }
    wanted.retain(|(key, _)| !holds(key));
    let driver = driver(program);
    wanted.extend((known.get(DRIVER) != Some(driver.as_str())).then(|| (DRIVER.into(), driver)));
    wanted
}

pub fn upstream_settings(local: &str, remote: &str, branch: &str) -> [(String, String); 2] {
    let local = git::short_name(local);
    [
        (format!("branch.{local}.remote"), remote.into()),
        (
            format!("branch.{local}.merge"),
            format!("refs/heads/{branch}"),
        ),
    ]
}

/// Adds the git settings, attributes and clone id that this clone lacks. If the store is busy or cannot be
/// written, a later command does it.
pub fn complete(store: &Store, program: &Path) {
    let Ok(git) = store.git() else { return };
    let settings = missing(&git, program);
    let attributes = git.common_dir().join("info/attributes");
    let has_attributes =
        fs::read_to_string(&attributes).is_ok_and(|text| text.contains(init::MARK));
    if (!settings.is_empty() || !has_attributes || !clone_id::has_fingerprint(store))
        && let Ok(Some(lock)) = lock::try_take(store)
    {
        let _ = clone_id::get(store);
        let _ = (!settings.is_empty()).then(|| configure(store, &lock, &settings));
        let _ = init::append_marked(&attributes, &init::attributes(&git));
    }
}

pub fn configure(store: &Store, _: &Lock, settings: &[(String, String)]) -> Result<()> {
    let lock = GitLock::take(store, "config")?;
    let scratch = tempfile::tempdir_in(store.state_folder()).at(&store.state_folder())?;
    let copy = scratch.path().join("config");
    disk::copy(&lock.target, &copy).at(&lock.target)?;
    state::edit_settings(&copy, settings)?;
    disk::copy_permissions(&lock.target, &lock.path);
    lock.write(&fs::read(&copy).at(&copy)?)?;
    platform::flush(vec![lock.path.clone()])?;
    lock.commit()
}
