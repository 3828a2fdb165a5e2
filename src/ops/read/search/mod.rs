//! Finds memories by words, by meaning and by likeness to each other.

pub mod duplicates;
pub mod recall;
pub mod semantic;
pub mod similar;
mod vocabulary;
