//! Whether a file's bytes may be replaced or deleted: only if git has them.

use std::collections::HashSet;
use std::fs;

use super::admit::Objection;
use super::change::{Allow, FileChange, Origin};
use super::context::Guard;
use crate::error::{AtPath, Error, ErrorKind, Result, bail};
use crate::format::path;
use crate::platform;
use crate::store::disk;
use crate::store::git::{Oid, blob_id, convert};

impl Guard<'_> {
    /// The reason why a command must not change the file, if there is one. `seen` is the hash of the file's
    /// content, if that is known. A hand edit that may be committed is no obstacle, since each write commits
    /// those first.
    pub fn obstacle(&self, path: &str, seen: Option<Oid>) -> Result<Option<Objection>> {
        if seen.is_some() && seen == self.committed(path)?.map(|blob| blob.id) {
            return Ok(None);
        }
        // A command's `--allow-secret` covers its own text, not what the user typed into this file.
        let edit = self.examine(path, Allow::default())?;
        Ok(edit
            .filter(|edit| !edit.is_deleted)
            .and_then(|edit| edit.objection))
    }

    /// Fails if the change would replace text that is in no commit, and cannot be put in one.
    pub fn check_uncommitted(&self, change: &FileChange) -> Result<()> {
        let path = &change.path;
        if change.origin == Origin::Reworked {
            return Ok(());
        }
        match self.obstacle(path, change.on_disk)? {
            Some(why) => bail!("{path} has to change, and holds text that is in no commit: {why}"),
            None => Ok(()),
        }
    }

    /// Fails if the change would overwrite bytes that git does not have, or if another file is in its way.
    /// `removed` holds the paths that the same transaction deletes.
    pub fn check_overwrite(&self, change: &FileChange, removed: &HashSet<&str>) -> Result<()> {
        let path = &change.path;
        if change.on_disk.is_none() {
            return self.check_way_is_clear(change, removed);
        } else if matches!(change.origin, Origin::Reworked | Origin::Erased)
            || self.is_saved(change)?
            || change.on_disk == change.content.as_deref().map(blob_id)
        {
            return Ok(());
        }
        self.check_uncommitted(change)?;
        match self.examine(path, Allow::default())? {
            Some(_) => Err(Error::interfered(path)),
            None if convert::is_filtered(self.git, path) => {
                bail!("{path} has to change, and holds text that its git filter keeps out of commits";
                    "move that text elsewhere, or edit the file by hand")
            }
            None => {
                bail!("{path} has to change, and is a symlink that is in no commit";
                    "move it away, or commit it with git")
            }
        }
    }

    fn is_saved(&self, change: &FileChange) -> Result<bool> {
        let Some(blob) = self.committed(&change.path)? else {
            return Ok(false);
        };
        if change.on_disk == Some(blob.id) {
            return Ok(true);
        }
        let bytes = self.store.read(&change.path)?.unwrap_or_default();
        convert::holds(self.git, &change.path, blob.id, &bytes)
    }

    /// Fails if something on disk is in the way of a path that held no file when it was read.
    fn check_way_is_clear(&self, change: &FileChange, removed: &HashSet<&str>) -> Result<()> {
        let (root, path) = (&self.store.root, change.path.as_str());
        if self.members.is_not_downloaded(path) {
            bail!("{path} has to change, but {}", Objection::NotDownloaded);
        } else if change.content.is_none() || !disk::can_hold(root, path) {
            return Ok(());
        }
        let ends = path
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([path.len()]);
        let mut places = ends.map(|end| &path[..end]);
        let is_folder = |path: &str| {
            fs::symlink_metadata(disk::locate(root, path)).is_ok_and(|found| found.is_dir())
        };
        // Either a file stands where a folder has to be, or the path itself is taken.
        let place = disk::locate(root, places.find(|place| !is_folder(place)).unwrap_or(path));
        if fs::symlink_metadata(&place).is_err() {
            return Ok(());
        }
        for entry in walkdir::WalkDir::new(&place).follow_root_links(false) {
            let entry = entry.map_err(std::io::Error::from).at(&place)?;
            let below = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let name = path::from_bytes(below.as_os_str().as_encoded_bytes())
                .replace(std::path::MAIN_SEPARATOR, "/");
            let name = platform::other_spelling(root, &name).unwrap_or(name);
            if entry.file_type().is_dir() || removed.contains(name.as_str()) {
                continue;
            }
            match self
                .examine(&name, Allow::default())?
                .map(|edit| edit.objection)
            {
                Some(Some(why)) => {
                    bail!("{name} is in the way of {path}, and is in no commit: {why}")
                }
                Some(None) => return Err(Error::interfered(&name)),
                None => bail!("{name} is in the way of {path}"; "move it away"),
            }
        }
        Ok(())
    }
}

impl Error {
    /// The error for a file that something else saved after it was read. Trying again takes that edit into
    /// account.
    pub fn interfered(path: &str) -> Self {
        Self::new(format!(
            "{path} was changed by something else during the write"
        ))
        .hint("that edit was kept and this change was not made; try again")
        .with_kind(ErrorKind::Interfered)
    }
}
