//! The local repository, through libgit2. This is the only module that knows git2.

pub mod changes;
mod config;
pub mod convert;
pub mod history;
pub mod index_file;
mod object;
pub mod repo;
pub mod state;
pub mod system;
mod tree;
pub mod write;

pub use self::object::{Blob, Commit, EXECUTABLE, FILE, GITLINK, Oid, SYMLINK, blob_id};
pub use self::repo::{Git, Snapshot, short_name};
pub use self::system::{Network, SystemGit};
pub use self::write::NewFile;
