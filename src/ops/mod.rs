//! What a user can do, each written once. Nothing here knows which front end called.
//!
//! A [`Session`] hands out a [`View`] to read from and a [`Tx`] to write with. The operations are
//! methods on those two, so that several of them can make up one commit.

mod change;
pub mod create;
mod domains;
mod find;
pub mod json;
pub mod links;
pub mod recall;
pub mod revise;
mod session;
pub mod status;
mod tx;

pub use find::Selection;
pub use session::{Reporter, Session, Settings, View};
pub use tx::Tx;

pub use crate::index::{Entry, Hit, Life, Row};
pub use crate::store::hand_edits::Allow;
