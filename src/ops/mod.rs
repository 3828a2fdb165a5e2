//! What a user can do, each written once. Nothing here knows which front end called.
//!
//! `Stores` hands out a `View` to read from and a `Tx` to write with. An operation is a
//! function that takes one of those two, so that several can make up one commit.

pub mod context;
pub mod editor;
pub mod erase;
pub mod export;
pub mod import;
pub mod read;
pub mod sessions;
pub mod stores;
pub mod sync;
pub mod upkeep;
pub mod write;
