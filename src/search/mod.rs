//! Finds and ranks memories by their words and, with a model, by their meaning.

#[cfg(feature = "model")]
pub mod model;
pub mod postings;
pub mod query;
mod rank;
mod snippet;
pub mod vectors;

pub use self::query::Hit;
