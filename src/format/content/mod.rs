//! What the fields and the body of a memory mean: its edges, links, citations, properties and wording.

pub mod citation;
pub mod edge;
pub mod links;
pub mod properties;
pub mod shape;
pub mod wording;
