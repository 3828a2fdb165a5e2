//! Applies the rules of an erasure to a repository: its commits, its remote, its files and git's leftovers,
//! such as reflogs and unreachable objects.

pub mod cleanup;
pub mod files;
pub mod lfs;
pub mod notice;
pub mod publish;
pub mod rewrite;
pub mod state;
pub mod switch;
pub mod twins;
