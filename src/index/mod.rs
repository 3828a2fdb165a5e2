//! The disposable SQLite copy of the store. It never holds the only copy of anything.

pub mod citations;
pub mod completion;
pub mod database;
pub mod files;
mod filter;
pub mod graph;
pub mod languages;
mod memory_rows;
pub mod names;
mod occurrences;
mod part;
pub mod path_log;
mod pool;
mod query;
pub mod refresh;
mod resolve;
mod row;
pub mod sessions;
pub mod triggers;
pub mod watched;
pub mod words;

pub use self::database::{Database, Id};
pub use self::filter::{Author, Filter, Order, State};
pub use self::memory_rows::searchable;
pub use self::occurrences::{Field, Posting};
pub use self::part::Part;
pub use self::pool::{Index, IndexedEdge};
pub use self::query::{Column, ids, unreviewed};
pub use self::refresh::Scanned;
pub use self::row::{Entry, Row};
pub use self::words::{Terms, is_stop_word};
