//! Readers of other tools' stores. They write nothing themselves.

pub mod adr;
pub mod base;
pub mod jsonl;
mod knowledge_graph;
pub mod markdown;
pub mod memoryweb;
mod relations;
pub mod rules;
