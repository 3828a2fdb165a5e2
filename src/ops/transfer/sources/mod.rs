//! Readers of other tools' stores. They write nothing themselves.

pub mod adr;
pub mod base;
pub mod jsonl;
pub mod markdown;
pub mod memoryweb;
