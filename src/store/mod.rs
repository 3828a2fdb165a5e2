//! The store on disk: its layout, lock, transactions and history. It knows nothing of search.

pub mod adopted;
pub mod clone_id;
pub mod commit;
mod config;
pub mod disk;
pub mod editors;
mod failures;
mod fault;
mod file_lock;
pub mod git;
pub mod health;
pub mod init;
pub mod layout;
pub mod private;
pub mod project;
pub mod secrets;
mod state;
pub mod sync;
pub mod worktree;

pub use self::commit::{
    Allow, Candidate, FileChange, Guard, HandEdit, Message, Objection, Operation, Origin, Parsed,
    Writer,
};
pub use self::config::{BadFile, CONFIG_PATH, Config};
pub use self::disk::{copy_permissions, read_file, write_atomically};
pub use self::fault::Fault;
pub use self::file_lock::FileLock;
pub use self::git::{Change, Commit, FILE, FileDiff, Git, Network, Oid, Version, blob_id};
pub use self::layout::{OWN, PROJECT, PROJECT_FOLDER, Role, Store};
pub use self::state::{Class, State, StateFile, UserFile};
pub use self::sync::merge::Prefer;
pub use self::sync::remote::{Failure, Upstream};
pub use self::sync::stopped_pull::StoppedPull;
pub use self::worktree::membership::{Exclusion, Membership};
pub use self::worktree::scan::bucket_of;
