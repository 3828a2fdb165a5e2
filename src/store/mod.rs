//! The store on disk: its layout, lock, transactions and history. It knows nothing of search.

pub mod clone_id;
pub mod commit;
mod config;
pub mod disk;
mod failures;
mod fault;
mod file_lock;
pub mod git;
pub mod health;
pub mod init;
pub mod layout;
pub mod secrets;
pub mod sync;
pub mod worktree;

pub use self::commit::guard::Allow;
pub use self::config::{BadFile, CONFIG_PATH, Config};
pub use self::disk::write_atomically;
pub use self::fault::Fault;
pub use self::file_lock::FileLock;
pub use self::git::{Git, Oid};
pub use self::layout::Store;
