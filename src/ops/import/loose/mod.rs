//! The memory files that agents leave around: finding them, importing them, and clearing them away.

pub mod contents;
pub mod folders;
mod index;
pub mod news;
pub mod purge;
mod saved;
mod trash;
