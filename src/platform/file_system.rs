//! What file systems offer: names, stat, permissions, swapping and flushing.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::process;
use crate::error::{AtPath, Result};

#[cfg(unix)]
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt, fs::PermissionsExt};

/// A name that the file system refuses is that of no file.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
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

/// Waits until these files and folders are on the disk.
pub fn flush(mut paths: Vec<PathBuf>) -> Result<()> {
    paths.sort();
    paths.dedup();
    #[cfg(target_os = "linux")]
    if paths.len() > 64 && flush_volumes(&paths).is_ok() {
        return Ok(());
    }
    // The disk serves flushes that arrive together in one go.
    std::thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(4).max(1));
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().try_for_each(|p| flush_one(p).at(p))))
            .collect();
        threads.into_iter().try_for_each(process::joined)
    })
}

/// One call flushes a whole volume, which is quicker than many files one by one.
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

/// Like git, this goes on where the file system cannot flush, as many cannot for a folder.
pub fn flush_one(path: &Path) -> io::Result<()> {
    // Windows flushes only what is open for writing, which rules out folders and git's objects.
    let file = match File::options().read(true).write(cfg!(windows)).open(path) {
        Err(error) if is_absent(&error) || cfg!(windows) || path.is_symlink() => return Ok(()),
        file => file?,
    };
    match file.sync_all() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        Err(_) if path.is_dir() => Ok(()),
        done => done,
    }
}

/// Apple's file systems and Windows take only Unicode names.
pub const TAKES_ANY_BYTES: bool = cfg!(all(unix, not(target_vendor = "apple")));
/// Characters that would make a name mean another folder, a drive or a stream.
pub const SPECIAL_IN_NAMES: &[char] = if cfg!(windows) { &['\\', ':'] } else { &[] };
pub const USES_CRLF: bool = cfg!(windows);
/// Whether an event for one file proves that all earlier changes were reported. inotify has one
/// queue. FSEvents promises no such order, and Windows has a queue for each folder.
pub const EVENTS_ARE_ORDERED: bool = cfg!(target_os = "linux");

/// What tells one state of a file from another. What a system does not report is zero.
#[derive(Default, Hash)]
pub struct Stat {
    /// When its content or metadata last changed. Windows reports only the former.
    pub changed: Duration,
    pub modified: Duration,
    /// The inode. On Windows the time of creation stands in for it.
    pub identity: u64,
    pub device: u64,
    pub owner: [u32; 2],
    pub size: u64,
}

pub fn since_epoch(time: io::Result<SystemTime>) -> Duration {
    let since = time
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.unwrap_or_default()
}

#[cfg(unix)]
pub fn stat(file: &Metadata) -> Stat {
    let time = |seconds: i64, nanos: i64| Duration::new(seconds.max(0) as u64, nanos as u32);
    Stat {
        changed: time(file.ctime(), file.ctime_nsec()),
        modified: time(file.mtime(), file.mtime_nsec()),
        identity: file.ino(),
        device: file.dev(),
        owner: [file.uid(), file.gid()],
        size: file.len(),
    }
}

#[cfg(not(unix))]
pub fn stat(file: &Metadata) -> Stat {
    let modified = since_epoch(file.modified());
    Stat {
        changed: modified,
        modified,
        identity: since_epoch(file.created()).as_nanos() as u64,
        size: file.len(),
        ..Stat::default()
    }
}

/// A name from git, which may be any bytes.
pub fn os_path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return std::ffi::OsStr::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Whether a file that exists is spelled just so. Where the disk ignores letter case, one that was
/// renamed still answers to its old name.
pub fn is_spelled(file: &Path, ending: &str) -> bool {
    cfg!(target_os = "linux") || file.canonicalize().is_ok_and(|real| real.ends_with(ending))
}

/// Without symlinks, a file holds the target, as git has it.
pub fn symlink(target: &[u8], link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(os_path(target), link);
    #[cfg(not(unix))]
    fs::write(link, target)
}

/// None where files have no such bit.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_executable(file: &Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(file.mode() & 0o100 != 0);
    #[cfg(not(unix))]
    None
}

/// Gives a file the permissions of `model`, if that is a file, and then sets or clears the
/// executable bit. Some file systems have no permissions, so errors pass.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn inherit_mode(file: &Path, model: &Path, executable: Option<bool>) {
    #[cfg(unix)]
    {
        let old = fs::symlink_metadata(model).ok().filter(Metadata::is_file);
        let bits = match (old.map(|old| old.mode()), executable) {
            (old, Some(true)) => old.map_or(0o755, |bits| bits | 0o100),
            (Some(bits), Some(false)) => bits & !0o111,
            (Some(bits), None) => bits,
            (None, _) => return,
        };
        let _ = fs::set_permissions(file, fs::Permissions::from_mode(bits));
    }
}
