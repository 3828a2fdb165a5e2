//! Applies the rules to a repository: its commits, its remote, its files and what git keeps of the past.

pub mod notice;
pub mod publish;
pub mod purge;
pub mod rewrite;
pub mod switch;
pub mod twins;
