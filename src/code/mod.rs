//! The user's code: the repository that they work in, and the commands that agents run there.

pub mod command;
mod repo;

pub use self::repo::CodeRepo;
