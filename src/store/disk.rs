//! File operations that never follow a symlink out of the store or overwrite unseen content.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Result, bail};
use crate::format::path;
use crate::platform::{self, flush_one, is_absent};

/// The name under which a file from another volume arrives, before it is renamed into place.
pub const ARRIVING: &str = ".memrepo-arriving.tmp";

/// A file's bytes, or a symlink's target, which is how git sees one. None if neither is there.
/// Reading stops one byte past `limit`.
pub fn read_file(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let read = || {
        let metadata = fs::symlink_metadata(path)?;
        if metadata.is_symlink() {
            return Ok(Some(
                fs::read_link(path)?.into_os_string().into_encoded_bytes(),
            ));
        } else if !metadata.is_file() {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity((metadata.len() as usize).min(limit) + 1);
        File::open(path)?
            .take((limit as u64).saturating_add(1))
            .read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    };
    read().or_else(|error| {
        if is_absent(&error) {
            Ok(None)
        } else {
            Err(error)
        }
    })
}

/// Reads the file at a path of the store, as `read_file` does. Where the disk ignores letter case, a file
/// that is spelled differently counts as absent, since to git it is another file.
pub fn read_named(root: &Path, path: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
    match platform::other_spelling(root, path) {
        Some(_) => Ok(None),
        None => read_file(&locate(root, path), limit),
    }
}

/// Where a path of the store is on disk.
pub fn locate(root: &Path, path: &str) -> PathBuf {
    root.join(platform::os_path(&path::to_bytes(path)))
}

/// Whether this file system accepts every name in the path. The path may have been committed on a system that
/// accepts longer names.
pub fn can_hold(root: &Path, path: &str) -> bool {
    let is_refused = |name: &str| {
        fs::symlink_metadata(locate(root, name))
            .is_err_and(|error| error.kind() == ErrorKind::InvalidFilename)
    };
    let is_plain = path.len() < 128
        && path
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"./-_".contains(&byte));

    // A look-up stops at the first folder that is missing, so each name is tried by itself too.
    is_plain
        || ((platform::TAKES_ANY_BYTES || path::is_utf8(path))
            && !path.split('/').chain([path]).any(is_refused))
}

/// Whether a regular file has exactly this name, letter case included.
pub fn is_file_named(root: &Path, path: &str) -> bool {
    let file = locate(root, path);
    fs::symlink_metadata(&file).is_ok_and(|metadata| metadata.is_file())
        && platform::other_spelling(root, path).is_none()
}

/// Gives `to` the permissions of `from`. Errors are ignored, since some file systems have no permissions.
pub fn copy_permissions(from: &Path, to: &Path) {
    let _ = fs::metadata(from).and_then(|old| fs::set_permissions(to, old.permissions()));
}

/// Copies a file. Unlike `fs::copy`, this also works where permissions cannot be set.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, mut target) = (File::open(from)?, File::create(to)?);
    copy_permissions(from, to);
    io::copy(&mut source, &mut target).map(drop)
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent()
        .map_or(Ok(()), |folder| fs::create_dir_all(folder).at(folder))
}

/// Writes a file so that readers see either the old content or the new. An existing file keeps its
/// permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    create_parent(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new()
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path))
        .at(folder)?;
    copy_permissions(path, file.path());
    file.write_all(bytes).at(path)?;
    let mut file = file.into_temp_path();
    platform::rename(&file, path).at(path)?;
    file.disable_cleanup(true);
    Ok(())
}

pub fn keep_in(folder: &Path, text: &[u8]) -> Result<PathBuf> {
    let mut file = tempfile::Builder::new()
        .prefix("memrepo-")
        .suffix(".md")
        .tempfile_in(folder)
        .at(folder)?;
    file.write_all(text).at(folder)?;
    file.into_temp_path()
        .keep()
        .map_err(|failed| failed.error)
        .at(folder)
}

/// Where a store path is on disk. Refuses one that would lead out of the store or into `.git`.
pub fn inside(root: &Path, path: &str) -> Result<PathBuf> {
    let mut full = root.to_owned();
    for part in path.split('/') {
        if full != root && full.is_symlink() {
            bail!("{path} lies behind a symlink, and symlinks are not followed";
                "replace {} with a real folder", full.display());
        } else if !is_safe_name(part) {
            bail!("{path:?} is not a safe path for a file of the store"; "rename it with git");
        }
        full = locate(&full, part);
    }
    Ok(full)
}

/// Whether one name in a path is safe to write to: it cannot mean `.git`, `.`, `..` or another place. Letter
/// case, trailing dots and invisible characters are disregarded, since some file systems ignore them.
pub fn is_safe_name(name: &str) -> bool {
    let is_invisible = |c: &char| matches!(c, '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{206A}'..='\u{206F}' | '\u{FEFF}');
    let visible = name
        .chars()
        .filter(|c| !is_invisible(c))
        .collect::<String>()
        .to_ascii_lowercase();

    !matches!(visible.trim_end_matches(['.', ' ']), "" | ".git" | "git~1")
        && !name.contains(platform::SPECIAL_IN_NAMES)
}

/// Moves `from` to `to`, unless something is there.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Ok(()) => platform::remove_file(from),
        Err(error) if fs::symlink_metadata(to).is_ok() => Err(error),
        // This file system has no hard links, or the two are on different volumes.
        Err(_) => rename(from, to),
    }
}

/// Moves a file, also to another volume. `to` holds its old content or the new, and never a part.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    match platform::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
        done => return done,
    }
    let arriving = to.with_file_name(ARRIVING);
    let _ = fs::remove_file(&arriving);
    let copied = match fs::read_link(from) {
        Ok(target) => platform::symlink(target.as_os_str().as_encoded_bytes(), &arriving),
        _ => copy(from, &arriving).and_then(|()| flush_one(&arriving)),
    };
    copied
        .and_then(|()| platform::rename(&arriving, to))
        .inspect_err(|_| drop(fs::remove_file(&arriving)))?;
    platform::remove_file(from)
}

/// Removes a folder that holds nothing but empty folders.
pub fn remove_empty_folders(folder: &Path) {
    let entries = walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .contents_first(true);
    entries
        .into_iter()
        .flatten()
        .for_each(|entry| drop(fs::remove_dir(entry.path())));
}

/// Removes the folders above a deleted file that it left empty.
pub fn prune_folders(root: &Path, deleted: &Path) {
    let folders = deleted
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root);
    folders.map(fs::remove_dir).find(Result::is_err);
}

/// The entries of a folder. A folder that cannot be read counts as empty.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
