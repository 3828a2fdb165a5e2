//! Git's objects as plain values.

use sha1::{Digest, Sha1};

use crate::format::Moment;

pub type Oid = git2::Oid;

pub const FILE: u32 = 0o100644;

pub const EXECUTABLE: u32 = 0o100755;

pub const SYMLINK: u32 = 0o120000;

pub const GITLINK: u32 = 0o160000;

pub const FOLDER: u32 = 0o040000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Blob {
    pub id: Oid,
    pub mode: u32,
}

impl Blob {
    pub fn of(entry: &git2::TreeEntry) -> Self {
        Self {
            id: entry.id(),
            mode: entry.filemode() as u32,
        }
    }

    pub fn is_file(self) -> bool {
        Self::is_file_mode(self.mode)
    }

    pub fn is_file_mode(mode: u32) -> bool {
        mode & 0o170000 == 0o100000
    }
}

/// A path that differs between two commits.
#[derive(Debug, Clone, PartialEq)]
pub struct Delta {
    pub path: String,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub time: Moment,
    pub author: String,
    pub message: String,
}

/// The id that git gives these bytes.
pub fn blob_id(bytes: &[u8]) -> Oid {
    object_id("blob", bytes)
}

pub fn object_id(kind: &str, bytes: &[u8]) -> Oid {
    let hash = Sha1::new()
        .chain_update(format!("{kind} {}\0", bytes.len()))
        .chain_update(bytes)
        .finalize();
    Oid::from_bytes(&hash).expect("a SHA-1 digest has the length of an object id")
}
