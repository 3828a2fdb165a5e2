//! File operations that never follow a symlink out of the store or overwrite unseen content.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Result, bail};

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

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent()
        .map_or(Ok(()), |folder| fs::create_dir_all(folder).at(folder))
}

/// Readers see the old content or the new. An existing file keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    create_parent(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new()
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path))
        .at(folder)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions()).at(path)?;
    }
    file.write_all(bytes).at(path)?;
    file.persist(path)
        .map(drop)
        .map_err(|failed| failed.error)
        .at(path)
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
        full.push(part);
    }
    Ok(full)
}

/// Some file systems ignore letter case, trailing dots and invisible characters in a name.
pub fn is_safe_name(name: &str) -> bool {
    let is_invisible = |c: &char| matches!(c, '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{206A}'..='\u{206F}' | '\u{FEFF}');
    let visible = name
        .chars()
        .filter(|c| !is_invisible(c))
        .collect::<String>()
        .to_ascii_lowercase();
    let special_on_windows = cfg!(windows) && name.contains(['\\', ':']);
    !matches!(visible.trim_end_matches(['.', ' ']), "" | ".git" | "git~1") && !special_on_windows
}

/// Moves `from` to `to`, unless something is there.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Ok(()) => fs::remove_file(from),
        Err(error) if fs::symlink_metadata(to).is_ok() => Err(error),
        // This file system has no hard links.
        Err(_) => fs::rename(from, to),
    }
}

/// Swaps two files in one step. False where the system cannot.
pub fn exchange(a: &Path, b: &Path) -> bool {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok()
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    {
        let _ = (a, b);
        false
    }
}

/// Removes the folders above a deleted file that it left empty.
pub fn prune_folders(root: &Path, deleted: &Path) {
    let folders = deleted
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root);
    folders.map(fs::remove_dir).find(Result::is_err);
}

/// Waits until these files and folders are on the disk.
pub fn flush(mut paths: Vec<PathBuf>) -> Result<()> {
    paths.sort();
    paths.dedup();
    #[cfg(target_os = "linux")]
    if paths.len() > 64
        && let Some(any) = paths.iter().find_map(|path| File::open(path).ok())
    {
        return Ok(rustix::fs::syncfs(any).map_err(io::Error::from)?);
    }
    // The disk serves flushes that arrive together in one go.
    std::thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(4).max(1));
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().try_for_each(|p| flush_one(p))))
            .collect();
        threads.into_iter().try_for_each(crate::process::joined)
    })
}

fn flush_one(path: &Path) -> Result<()> {
    // Windows flushes only what is open for writing, which rules out folders and git's objects.
    match File::options().read(true).write(cfg!(windows)).open(path) {
        Ok(file) => file.sync_all().at(path),
        Err(error) if is_absent(&error) || cfg!(windows) => Ok(()),
        Err(error) => Err(error).at(path),
    }
}
