//! The paths of the work tree through which a file would come to be run as a git hook.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::store::disk;
use crate::store::git::Git;

/// The number of symlinks after which the system takes a path for a loop and gives up.
const MAX_LINKS: usize = 40;

/// The paths at which a new file would become a git hook or redirect one. They are kept in lower case, since
/// some file systems ignore case.
pub struct HookPaths {
    root: PathBuf,
    folder: String,
    /// Every path that is passed in resolving the hooks folder or one of its hooks. A symlink at any of them
    /// would redirect the hooks.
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

/// Resolves the symlinks in a path, and adds each path that it passes to `steps`. Unlike `canonicalize`, it
/// follows a symlink to something that is missing, which a sync may be about to bring.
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
