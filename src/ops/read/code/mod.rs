//! How memories relate to the user's code repository.

pub mod check;
pub mod repo_domain;
