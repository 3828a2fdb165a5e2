//! Turns what a commit or a merge holds into changes to the work tree.

use super::changes::Version;
use super::disk;
use super::git::{GITLINK, Git, Oid, blob_id};
use super::merge::Files;
use super::transaction::FileChange;
use crate::error::{Result, bail};

/// What `to` holds at each path where it differs from `from`.
pub fn files(git: &Git, from: Option<Oid>, to: Oid) -> Result<Files> {
    let deltas = git.diff(from, Some(to))?.into_iter();
    deltas
        .map(|delta| {
            Ok((
                delta.path.clone(),
                delta
                    .new
                    .map(|blob| Version::read(git, &delta.path, blob))
                    .transpose()?,
            ))
        })
        .collect()
}

/// The changes that take the files from what `from` holds to `wanted`.
pub fn changes(git: &Git, from: Option<Oid>, wanted: &Files) -> Result<Vec<FileChange>> {
    let (mut tree, hooks) = (git.snapshot(from)?, git.hooks_folder());
    let mut changes = Vec::new();
    for (path, file) in wanted {
        let old = tree
            .get(path)?
            .map(|blob| Version::read(git, path, blob))
            .transpose()?;
        if old.as_ref().map(|old| (old.mode, &old.bytes))
            == file.as_ref().map(|new| (new.mode, &new.bytes))
        {
            continue;
        } else if !path.split('/').all(disk::is_safe_name) {
            bail!("{path:?} is not a safe path for a file of the store"; "remove it with git in the clone that added it");
        } else if old.iter().chain(file).any(|file| file.mode == GITLINK) {
            bail!("{path} is a submodule, which memrepo does not change"; "use `git pull` or `git revert` in the store for this commit");
        } else if file.is_some() && git.root().join(path).parent() == Some(&hooks) {
            bail!("{path} would become a git hook of the store"; "read it, and if you trust it, use `git pull` in the store");
        }
        let change = FileChange::new(
            path,
            old.map(|old| blob_id(&old.bytes)),
            file.as_ref().map(|file| file.bytes.clone()),
        );
        changes.push(FileChange {
            mode: file.as_ref().map(|file| file.mode),
            ..change
        });
    }
    Ok(changes)
}
