//! Opens a store, keeps its index fresh, and runs a change from lock to commit.

pub mod domains;
pub mod erasure;
pub mod lookup;
mod open;
pub mod others;
pub mod privacy;
mod registry;
mod reopen;
mod tx;
mod view;
mod write;

pub use self::lookup::Selection;
pub use self::open::{Reporter, Session, Settings, keep_watch};
pub use self::registry::Registry;
pub use self::reopen::{Opener, ServerStores};
pub use self::tx::Tx;
pub use self::view::{View, unavailable_lines};
pub use self::write::refuse_project;
