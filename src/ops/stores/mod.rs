//! Adds, lists and removes stores, trusts a project's, and moves memories between them.

mod attachments;
pub mod manage;
mod redact;
pub mod share;
pub mod trust;
