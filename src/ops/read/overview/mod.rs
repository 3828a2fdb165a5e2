//! Summaries of a domain or of a whole store.

pub mod orient;
pub mod stale;
pub mod status;
