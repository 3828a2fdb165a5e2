//! What file systems offer: names, stat, permissions, swapping and flushing.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::process;

#[cfg(unix)]
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt, fs::PermissionsExt};

/// Whether an error means that the file does not exist. A name that the file system refuses counts too, since
/// no file can have it.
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

/// Runs a file operation, and on Windows retries it for up to 2 s while another program has the file open.
/// Windows refuses to rename, replace or remove a file that git, libgit2 or a virus scanner has open. They
/// soon close it, and git retries in the same way.
pub fn retry_while_open<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_open = |error: &io::Error| {
        cfg!(windows)
            && matches!(
                error.raw_os_error(),
                Some(ACCESS_DENIED | SHARING_VIOLATION)
            )
    };
    let mut result = action();
    process::wait_until(Duration::from_secs(2), || {
        let again = result.as_ref().is_err_and(is_open);
        if again {
            result = action();
        }
        !again
    });
    result
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry_while_open(|| fs::rename(from, to))
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    retry_while_open(|| fs::remove_file(path))
}

/// Whether a file name may hold any bytes. Apple's file systems and Windows take only Unicode names.
pub const TAKES_ANY_BYTES: bool = cfg!(all(unix, not(target_vendor = "apple")));
/// Characters that would make a name mean another folder, a drive or a stream.
pub const SPECIAL_IN_NAMES: &[char] = if cfg!(windows) { &['\\', ':'] } else { &[] };
pub const USES_CRLF: bool = cfg!(windows);
/// Whether an event for one file proves that all earlier changes were reported. inotify has one
/// queue. FSEvents promises no such order, and Windows has a queue for each folder.
pub const EVENTS_ARE_ORDERED: bool = cfg!(target_os = "linux");

/// Whether a folder is on a file system that only this machine changes, and that therefore reports every
/// change.
#[cfg(target_os = "linux")]
pub fn is_local(folder: &std::path::Path) -> bool {
    // ext4, Btrfs, XFS, ZFS, F2FS, bcachefs, tmpfs and overlayfs
    const TYPES: [u32; 8] = [
        0xEF53, 0x9123683E, 0x58465342, 0x2FC12FC1, 0xF2F52010, 0xCA451A4E, 0x01021994, 0x794C7630,
    ];
    rustix::fs::statfs(folder).is_ok_and(|found| TYPES.contains(&(found.f_type as u32)))
}

#[cfg(target_vendor = "apple")]
pub fn is_local(folder: &std::path::Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|found| found.f_flags & MNT_LOCAL != 0)
}

/// On Windows, a mapped drive resolves to the path of its share. Other systems cannot tell.
#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub fn is_local(folder: &std::path::Path) -> bool {
    cfg!(windows)
        && folder
            .canonicalize()
            .is_ok_and(|real| !real.to_string_lossy().starts_with(r"\\?\UNC\"))
}

/// The metadata that shows whether a file has changed. A field that the system does not report is zero.
#[derive(Default, Hash)]
pub struct Stat {
    /// When the file's content or metadata last changed. Windows reports only the former.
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

/// The stat that git expects in its index. Git for Windows has no inode, and takes the time of
/// creation for `ctime`.
pub fn stat_for_git(file: &Metadata) -> Stat {
    match cfg!(windows) {
        true => Stat {
            changed: since_epoch(file.created()),
            identity: 0,
            ..stat(file)
        },
        false => stat(file),
    }
}

/// Converts a path from git, which may hold any bytes, to a path of this system.
pub fn os_path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return std::ffi::OsStr::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Creates a symlink. On a system without symlinks it writes a plain file that holds the target, as git does.
pub fn symlink(target: &[u8], link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(os_path(target), link);
    #[cfg(not(unix))]
    fs::write(link, target)
}

/// Whether the file's executable bit is set. None on a system that has no such bit.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_executable(file: &Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(file.mode() & 0o100 != 0);
    #[cfg(not(unix))]
    None
}

/// Gives a file the permissions of `model`, if that is a file, and then sets or clears the
/// executable bit. Some file systems have no permissions, so errors are ignored.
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

/// Makes a folder, and those above it, that only this user can enter. On Windows a user's own folders are like that already.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Makes an empty file that only this user can read, unless the file is there.
pub fn create_private_file(file: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(file)
}

/// A file's size and modification time as a string, which changes whenever the file is written to.
pub fn size_and_time(metadata: &Metadata) -> String {
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!(
        "{} {}",
        metadata.len(),
        modified.unwrap_or_default().as_nanos()
    )
}
