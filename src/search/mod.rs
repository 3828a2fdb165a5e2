//! Finds and ranks memories by their words and, with a model, by their meaning.

pub mod chatter;
pub mod confidence;
pub mod cues;
#[cfg(feature = "model")]
pub mod model;
pub mod passage;
mod postings;
pub mod query;
mod rank;
pub mod related;
pub mod request;
pub mod sessions;
mod snippet;
pub mod vectors;

pub use self::postings::is_identifier;
pub use self::query::{Hit, Matching};
pub use self::vectors::{Embeddings, ModelSource, Reranker, RerankerSource, Similarities, Vectors};
