//! Waits until what was written is on the disk.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::file_system::is_absent;
use super::process;
use crate::error::{AtPath, Result};

/// Waits until these files and folders are on the disk.
pub fn flush(mut paths: Vec<PathBuf>) -> Result<()> {
    paths.sort();
    paths.dedup();
    #[cfg(target_os = "linux")]
    if paths.len() > 64 && flush_volumes(&paths).is_ok() {
        return Ok(());
    }
    // Several threads flush at once, since the disk serves flushes that arrive together in one operation.
    std::thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(4).max(1));
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().try_for_each(|p| write_out(p).at(p))))
            .collect();
        threads.into_iter().try_for_each(process::joined)
    })?;
    empty_drive_caches(&paths);
    Ok(())
}

pub fn flush_one(path: &Path) -> io::Result<()> {
    write_out(path).map(|()| empty_drive_caches(&[path.into()]))
}

/// Flushes each volume that holds one of the folders in `paths`, which is quicker than flushing many files
/// one by one. Fails if `paths` has no folder.
#[cfg(target_os = "linux")]
fn flush_volumes(paths: &[PathBuf]) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    let mut flushed = std::collections::HashSet::new();
    for folder in paths.iter().filter(|path| path.is_dir()) {
        if flushed.insert(fs::metadata(folder)?.dev()) {
            rustix::fs::syncfs(File::open(folder)?)?;
        }
    }
    if flushed.is_empty() {
        Err(ErrorKind::NotFound.into())
    } else {
        Ok(())
    }
}

/// Syncs one file or folder. As in git, it is no error if the file system cannot flush it, and many cannot
/// flush a folder.
fn write_out(path: &Path) -> io::Result<()> {
    let file = match open(path) {
        Err(error) if is_absent(&error) || cfg!(windows) || path.is_symlink() => return Ok(()),
        file => file?,
    };
    // On macOS `sync_all` is `F_FULLFSYNC`, which is slow, and which network shares refuse.
    #[cfg(target_os = "macos")]
    let done = match rustix::fs::fsync(&file) {
        Err(rustix::io::Errno::NOTSUP) => Ok(()),
        done => done.map_err(io::Error::from),
    };
    #[cfg(not(target_os = "macos"))]
    let done = file.sync_all();
    done.or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ if path.is_dir() => Ok(()),
        _ => Err(error),
    })
}

/// Has each drive that holds one of `paths` write out its cache, on macOS only. There `fsync` only hands the
/// data to the drive, and one `F_FULLFSYNC` per drive then covers all of it.
fn empty_drive_caches(paths: &[PathBuf]) {
    if cfg!(target_os = "macos") {
        let mut emptied = std::collections::HashSet::new();
        for path in paths {
            if fs::metadata(path)
                .is_ok_and(|file| emptied.insert(super::file_system::stat(&file).device))
            {
                let _ = File::open(path).and_then(|file| file.sync_all());
            }
        }
    }
}

#[cfg(not(windows))]
fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Opens a file or folder for flushing. Windows flushes only what is open for writing, so a read-only file,
/// such as a git object, is made writable while it is opened.
#[cfg(windows)]
fn open(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    /// The flag that Windows needs in order to open a folder.
    const BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let mut options = File::options();
    options.write(true).custom_flags(BACKUP_SEMANTICS);
    let permissions = fs::metadata(path)?.permissions();
    if !permissions.readonly() {
        return super::file_system::retry_while_open(|| options.open(path));
    }
    let mut writable = permissions.clone();
    #[expect(clippy::permissions_set_readonly_false, reason = "it is about Unix")]
    writable.set_readonly(false);
    fs::set_permissions(path, writable)?;
    let file = super::file_system::retry_while_open(|| options.open(path));
    let _ = fs::set_permissions(path, permissions);
    file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_file_is_flushed_and_stays_read_only() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("object");
        fs::write(&path, "text").unwrap();
        let mut permissions = fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        open(&path).unwrap().sync_all().unwrap();
        flush(vec![path.clone(), folder.path().into()]).unwrap();
        assert!(fs::metadata(&path).unwrap().permissions().readonly());
    }
}
