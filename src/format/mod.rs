//! A memory: its fields, kinds, slugs and edges, and how its file is read and edited. No I/O.

pub mod citation;
pub mod edge;
mod edit;
mod emit;
mod front_matter;
pub mod hash;
pub mod json;
pub mod keys;
mod kind;
pub mod links;
pub mod markdown;
mod memory;
pub mod merge;
pub mod named;
mod pairs;
pub mod path;
pub mod properties;
mod relation;
pub mod repair;
pub mod rules_block;
pub mod shape;
pub mod slug;
pub mod source;
#[cfg(test)]
mod tests;
pub mod time;
pub mod toml;
mod value;
pub mod wording;
mod yaml;

pub use self::edge::Edge;
pub use self::hash::digest;
pub use self::keys::{Key, Status};
pub use self::kind::Kind;
pub use self::memory::{MAX_BYTES, Memory, split_commas};
pub use self::merge::conflict::Conflict;
pub use self::relation::{EdgeType, Relation};
pub use self::source::{Encoding, FALLBACK_MARKER, LONE_CR, Layout, Source, conflict_marker_line};
pub use self::time::{DAY, Instant, Moment};
pub use self::value::{Fields, Value};
