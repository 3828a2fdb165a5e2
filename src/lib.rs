//! One lasting memory for people and their coding agents: Markdown files in a git repository.
//!
//! The stable interfaces are the command line, its JSON and the store's format. The library
//! offers [`run`] and nothing else. `docs/architecture.md` describes the modules.

mod agents;
mod cli;
mod code;
mod error;
mod format;
mod index;
mod ops;
mod platform;
mod search;
mod session;
mod store;
mod text;
mod web;

pub use cli::run;
