//! Operations that change memories. Each stages its changes in a transaction.

mod archive;
pub mod batch;
mod cite;
mod conflicts;
mod connect;
mod create;
mod domain_nodes;
mod domains;
mod merge;
mod outcome;
mod pin;
mod reminders;
mod revise;
mod undo;

pub use self::archive::*;
pub use self::cite::confirm;
pub use self::conflicts::*;
pub use self::connect::*;
pub use self::create::*;
pub use self::domain_nodes::{bind, bind_like_own};
pub use self::domains::*;
pub use self::merge::*;
pub use self::outcome::*;
pub use self::pin::*;
pub use self::reminders::*;
pub use self::revise::*;
pub use self::undo::*;
