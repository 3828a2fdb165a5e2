//! The paths of the work tree through which a file would come to be run as a git hook.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::store::disk;
use crate::store::git::Git;

/// Where the system gives up on a loop of symlinks.
const MAX_LINKS: usize = 40;

/// Paths are kept in lower case, since some file systems ignore it.
pub struct HookPaths {
    root: PathBuf,
    folder: String,
    /// Each step on the way to the folder or to one of its hooks. A symlink there would divert it.
    steps: HashSet<String>,
}

impl HookPaths {
    pub fn of(git: &Git) -> Self {
        let mut steps = HashSet::new();
        let folder = follow(&git.hooks_folder(), &mut steps);
        for hook in disk::entries(&folder) {
            follow(&hook.path(), &mut steps);
        }
        Self {
            root: follow(git.root(), &mut HashSet::new()),
            folder: key(&folder),
            steps,
        }
    }

    pub fn covers(&self, path: &str) -> bool {
        let file = disk::locate(&self.root, path);
        self.steps.contains(&key(&file))
            || file
                .parent()
                .is_some_and(|folder| key(folder) == self.folder)
    }
}

fn key(path: &Path) -> String {
    let plain: PathBuf = path.components().collect();
    plain.to_string_lossy().to_lowercase()
}

/// Where a path leads, noting each step. Unlike `canonicalize`, it follows a symlink to something
/// that is missing, which a sync may be about to bring.
fn follow(path: &Path, steps: &mut HashSet<String>) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or(path.into());
    for _ in 0..MAX_LINKS {
        let (mut real, mut rest) = (PathBuf::new(), path.components());
        let target = rest.by_ref().find_map(|part| {
            match part {
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
            steps.insert(key(&real));
            fs::read_link(&real).ok()
        });
        match target {
            Some(target) => path = real.with_file_name("").join(target).join(rest),
            None => return real,
        }
    }
    path
}
