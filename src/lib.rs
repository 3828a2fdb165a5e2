//! One lasting memory for people and their coding agents: Markdown files in a git repository.
//!
//! The stable interfaces are the command line, its JSON and the store's format. The library
//! offers [`run`] and nothing else. `docs/architecture.md` describes the modules.

mod cli;
mod error;
mod homes;
mod hook;
mod import;
mod index;
mod mcp;
mod memory;
#[cfg(feature = "model")]
mod model;
mod ops;
mod process;
mod setup;
mod store;
mod text;
mod web;

pub use cli::run;
