//! Agents' past sessions, each kept as a digest: a Markdown file of what was said and done.
//!
//! A host writes a transcript, and may delete it after a month. [`update`] reads what is new in the
//! transcripts ([`transcript`], [`reading`]) and adds it to the digests ([`digests`]). The [`ledger`]
//! records what has been read or erased, so that nothing is taken in twice. Hooks note which sessions
//! are open now ([`live`]).
//!
//! Prompts hold secrets, so all of this lies in the user's data folder and in no git repository.

mod append;
mod config;
mod digests;
mod erased;
mod json_lines;
mod ledger;
pub mod live;
mod place;
mod private;
mod reading;
mod transcript;
pub mod update;

pub use self::config::{Config, Options};
pub use self::digests::{Digests, STORE, reference};
pub use self::erased::ERASED_MARK;
pub use self::json_lines::JsonLines;
pub use self::ledger::Ledger;
pub use self::place::Here;
pub use self::reading::{Action, Reading};
pub use self::transcript::{Transcript, Transcripts};
