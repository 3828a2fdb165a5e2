//! Takes a text or a memory out of a store's whole history.
//!
//! An [`Eraser`] says what becomes of each file, name and message, and a [`Rewriter`] applies that to
//! commits. `switch` moves the clone over to them, and `purge` then removes the old ones. A `notice` tells
//! other clones that this happened, and `twins` lets them work out what went.

mod eraser;
mod erasure;
mod forms;
pub mod marker;
mod message;
pub mod notice;
pub mod publish;
pub mod purge;
mod rewrite;
pub mod switch;
pub mod twins;

pub use self::eraser::Eraser;
pub use self::erasure::Erasure;
pub use self::rewrite::Rewriter;
