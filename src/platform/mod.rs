//! What differs between operating systems. It knows nothing of memories.

pub mod datagram;
pub mod desktop;
pub mod env;
mod file_system;
mod flush;
pub mod homes;
mod names;
pub mod peer;
pub mod process;
mod program;
pub mod uri;

pub use self::env::variable;
pub use self::file_system::{
    EVENTS_ARE_ORDERED, SPECIAL_IN_NAMES, TAKES_ANY_BYTES, USES_CRLF, create_private_file,
    create_private_folder, exchange, inherit_mode, is_absent, is_executable, is_local, os_path,
    remove_file, rename, since_epoch, size_and_time, stat, stat_for_git, symlink,
};
pub use self::flush::{flush, flush_one};
pub use self::homes::Homes;
pub use self::names::{entry_name, other_spelling};
pub use self::program::{is_in_cache, own_path};

/// 128 random bits in hexadecimal, which nobody can guess.
pub fn random_token() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

pub const IS_WINDOWS: bool = cfg!(windows);
