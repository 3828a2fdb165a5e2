//! Applies the rules to a repository: its commits, its remote, its files and what git keeps of the past.

pub mod files;
pub mod lfs;
pub mod notice;
pub mod publish;
pub mod purge;
pub mod rewrite;
pub mod state;
pub mod switch;
pub mod twins;
