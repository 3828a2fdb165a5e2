//! Operations that change memories. Each stages its changes in a transaction.

mod archive;
pub mod batch;
mod conflicts;
mod connect;
mod create;
mod domains;
mod outcome;
mod reminders;
mod revise;
mod undo;

pub use self::archive::*;
pub use self::conflicts::*;
pub use self::connect::*;
pub use self::create::*;
pub use self::domains::*;
pub use self::outcome::*;
pub use self::reminders::*;
pub use self::revise::*;
pub use self::undo::*;
