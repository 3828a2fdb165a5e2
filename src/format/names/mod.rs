//! Slugs, paths and the hashes that keep them apart.

pub mod hash;
pub mod marker;
pub mod path;
pub mod slug;
