//! Follows the edges between memories, and sums up what they say.

pub mod corrections;
pub mod diagram;
pub mod edge_summary;
pub mod trust;
pub mod walk;
