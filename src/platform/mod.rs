//! What differs between operating systems. It knows nothing of memories.

pub mod desktop;
pub mod env;
mod file_system;
pub mod homes;
pub mod process;

pub use self::env::variable;
pub use self::file_system::{
    EVENTS_ARE_ORDERED, SPECIAL_IN_NAMES, TAKES_ANY_BYTES, USES_CRLF, exchange, flush, flush_one,
    inherit_mode, is_absent, is_executable, is_spelled, os_path, since_epoch, stat, symlink,
};
pub use self::homes::Homes;
