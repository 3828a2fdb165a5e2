//! Remotes, and merging what comes from them.

pub mod checkout;
pub mod clone;
pub mod driver;
pub mod gate;
pub mod incoming;
mod landing;
pub mod merge;
pub mod news;
pub mod proposal;
pub mod remote;
pub mod rewritten;
pub mod settings;
pub mod stopped_pull;
pub mod transfer_locks;
pub mod unsent;
pub mod verdict;
