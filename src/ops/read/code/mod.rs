//! How memories relate to the user's code repository.

pub mod by_file;
pub mod check;
pub mod marks;
pub mod repo_domain;
