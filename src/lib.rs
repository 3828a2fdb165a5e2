//! One lasting memory for people and their coding agents: Markdown files in a git repository.
//!
//! [`Store`] reads, changes and syncs a store, with the same guarantees as the `memrepo` command.
//! [`Memory::parse`] and [`merge`] work on single files, and [`run`] is the whole command line.
//!
//! ```
//! use memrepo::{Fields, Filter, Kind, Relation, Store};
//!
//! # let home = tempfile::tempdir()?;
//! # // SAFETY: no other thread is running yet.
//! # unsafe { std::env::set_var("HOME", home.path()) };
//! # let folder = home.path().join("notes");
//! let mut store = Store::init(&folder)?;
//!
//! // Two memories and an edge, in one commit.
//! let slug = store.change(|change| {
//!     let finding = Fields::new().body("The March close was off by a cent");
//!     let finding = change.create("billing", Kind::Finding, &finding)?;
//!     let decision = Fields::new().title("Store money as cents").why("Float sums drift");
//!     let decision = change.create("billing", Kind::Decision, &decision)?;
//!     change.connect(&decision, Relation::CausedBy, &finding)
//! })?;
//! assert_eq!(slug, "billing.store-money-as-cents");
//!
//! let hits = store.search("how is money stored?", &Filter::new(), 5)?;
//! assert_eq!(hits[0].why.as_deref(), Some("Float sums drift"));
//! assert_eq!(hits[0].edges[0].to, "billing.the-march-close-was-off-by-a-cent");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod agents;
mod api;
mod cli;
mod code;
mod error;
mod format;
mod index;
mod lsp;
mod ops;
mod platform;
mod search;
mod sessions;
mod store;
mod stores;
mod text;
mod web;

pub use api::{Change, Edge, Error, Fields, Filter, Memory, Result, Store, Synced, merge};
pub use cli::run;
pub use format::{Kind, Relation};
