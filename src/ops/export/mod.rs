//! Writes memories out for other programs.

pub mod jsonl;
pub mod rules;
