//! The public library: a thin front end over `ops`. All that it exports is a promise, so it has
//! plain types of its own and shows none of the internal ones.

mod change;
mod error;
mod memory;
mod store;

pub use self::change::{Change, Fields};
pub use self::error::{Error, Result};
pub use self::memory::{Edge, Memory, merge};
pub use self::store::{Filter, Store, Synced};
