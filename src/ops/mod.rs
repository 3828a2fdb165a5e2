//! What a user can do, each written once. Nothing here knows which front end called.
//!
//! A `Session` hands out a `View` to read from and a `Tx` to write with. The operations are
//! methods on those two, so that several of them can make up one commit.

pub mod context;
pub mod editor;
pub mod read;
pub mod transfer;
pub mod upkeep;
pub mod write;
