//! The fixed vocabulary of format 1: keys, kinds, relations and dates.

pub mod keys;
pub mod kind;
pub mod named;
pub mod relation;
pub mod time;
