//! The commands. Each turns its arguments into an operation, and prints the result.

pub mod agents;
pub mod browse;
pub mod change;
pub mod decision;
pub mod doctor;
pub mod domain;
pub mod edit;
pub mod entity;
pub mod find;
pub mod goal;
pub mod graph;
pub mod history;
pub mod import;
pub mod learn;
pub mod loose;
#[cfg(feature = "model")]
pub mod model;
pub mod overview;
mod query;
pub mod reminder;
pub mod rule;
pub mod store;
pub mod sync;
