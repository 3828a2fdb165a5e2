//! Opens a store, keeps its index fresh, and runs a change from lock to commit.

pub mod domains;
mod lookup;
mod open;
mod tx;
mod write;

pub use self::lookup::Selection;
pub use self::open::{Opener, Reopening, Reporter, Session, Settings, View};
pub use self::tx::Tx;
