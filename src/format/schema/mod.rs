//! The fixed vocabulary of format 1: keys, kinds and relations.

pub mod keys;
pub mod kind;
pub mod named;
pub mod relation;
