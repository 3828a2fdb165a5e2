//! The local repository, through libgit2. No other module imports git2.

pub mod changes;
mod config;
pub mod convert;
mod foreign;
pub mod history;
pub mod housekeeping;
pub mod index_file;
mod object;
pub mod pack;
pub mod raw;
mod repo;
pub mod state;
mod system;
mod tree;
pub mod write;

pub use self::changes::{Change, FileDiff, Version};
pub use self::foreign::ForeignRepo;
pub use self::index_file::IndexFile;
pub use self::object::{
    Blob, Commit, Delta, EXECUTABLE, FILE, FOLDER, GITLINK, Oid, SYMLINK, blob_id,
};
pub use self::repo::{COMPLETE_THE_CLONE, Git, PARTIAL_CLONE, Snapshot, short_name};
pub use self::system::{DURABLY, NO_HOOKS, Network, SystemGit, id_in, without_passwords};
pub use self::write::NewFile;
