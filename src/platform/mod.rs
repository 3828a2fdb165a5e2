//! What differs between operating systems. It knows nothing of memories.

pub mod env;
pub mod homes;
pub mod process;
