//! Remotes, and merging what comes from them.

pub mod checkout;
pub mod clone;
pub mod driver;
pub mod incoming;
pub mod merge;
pub mod remote;
pub mod settings;
pub mod stopped_pull;
pub mod transfer_locks;
