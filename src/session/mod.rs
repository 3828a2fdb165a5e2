//! Opens a store, keeps its index fresh, and runs a change from lock to commit.

pub mod domains;
mod lookup;
mod open;
mod reopen;
mod tx;
mod view;
mod write;

pub use self::lookup::Selection;
pub use self::open::{Reporter, Session, Settings};
pub use self::reopen::{Opener, ServerSession};
pub use self::tx::Tx;
pub use self::view::View;
