//! Opens a user's stores, keeps their indexes fresh, and runs a change from lock to commit.
//!
//! [`Stores`] holds an [`OpenStore`] for each store, and decides which one a change is made in. An
//! operation reads from a [`View`] of them all or a [`StoreView`] of one, and writes with a [`Tx`].

mod all;
mod commit;
pub mod domains;
mod lookup;
mod open;
pub mod privacy;
mod registry;
mod reopen;
mod settings;
mod target;
mod tx;
pub mod usage;
mod view;

pub use self::all::Stores;
pub use self::lookup::Selection;
pub use self::open::OpenStore;
pub use self::registry::{Registry, places};
pub use self::reopen::{Opener, ServerStores};
pub use self::settings::{Reporter, Settings};
pub use self::tx::Tx;
pub use self::view::{StoreView, View, elsewhere, no_such_store};
