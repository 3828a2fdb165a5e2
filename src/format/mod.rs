//! A memory: its fields, kinds, slugs and edges, and how its file is read and edited. No I/O.

mod content;
mod memory;
pub mod merge;
mod names;
pub mod repair;
pub mod rules_block;
pub mod rules_text;
mod schema;
pub mod session;
mod syntax;
#[cfg(test)]
mod tests;

pub use self::content::edge::Edge;
pub use self::content::{citation, edge, links, properties, shape, wording};
pub use self::memory::{MAX_BYTES, Memory, split_commas};
pub use self::merge::conflict::Conflict;
pub use self::names::hash::digest;
pub use self::names::{hash, marker, path, slug};
pub use self::schema::keys::{Key, Status};
pub use self::schema::kind::Kind;
pub use self::schema::relation::{EdgeType, Relation};
pub use self::schema::{keys, named};
pub use self::syntax::source::{
    Encoding, FALLBACK_MARKER, LONE_CR, Layout, Source, conflict_marker_line,
};
pub use self::syntax::time::{DAY, Instant, Moment};
pub use self::syntax::value::{Fields, Value};
pub use self::syntax::{json, markdown, source, time, toml};
