//! Makes commits: the locks, the journal, and the guard that every change passes.

pub mod git_lock;
pub mod guard;
pub mod hand_edits;
pub mod journal;
pub mod lock;
pub mod message;
pub mod reads;
pub mod transaction;

pub use self::git_lock::GitLock;
pub use self::guard::{
    Allow, FileChange, Guard, HookPaths, MAX_ATTACHMENT_BYTES, Objection, Origin, exposed_text,
    is_mass_deletion, searchable,
};
pub use self::hand_edits::{Candidate, HandEdit};
pub use self::lock::Lock;
pub use self::message::{Message, Operation, Parsed};
pub use self::transaction::Writer;
