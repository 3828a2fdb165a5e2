//! Makes commits: the locks, the journal, and the guard that every change passes.

pub mod git_lock;
pub mod guard;
pub mod hand_edits;
pub mod journal;
pub mod lock;
pub mod message;
pub mod reads;
pub mod transaction;
