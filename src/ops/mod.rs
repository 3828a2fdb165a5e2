//! What a user can do, each written once. Nothing here knows which front end called.
//!
//! A [`Session`] hands out a [`View`] to read from and a [`Tx`] to write with. The operations are
//! methods on those two, so that several of them can make up one commit.

pub mod answer;
mod archive;
pub mod audit;
pub mod batch;
pub mod brief;
mod change;
pub mod conflicts;
mod corrections;
pub mod create;
pub mod doctor;
pub mod domain_edits;
mod domains;
mod find;
pub mod graph;
mod held;
pub mod history;
pub mod intake;
pub mod json;
pub mod links;
pub mod meaning;
pub mod orient;
pub mod picture;
pub mod purge;
pub mod recall;
pub mod reminders;
pub mod revise;
pub mod rules;
mod session;
pub mod similar;
pub mod standing;
pub mod status;
pub mod sync;
pub mod trust;
mod tx;
pub mod undo;

pub use find::Selection;
pub use session::{Opener, Reopening, Reporter, Session, Settings, View};
pub use tx::Tx;

pub use crate::index::{Entry, Hit, Life, Order, Row};
pub use crate::store::guard::Allow;
