//! The user's code: the repository that they work in, what memories cite of it, and the commands that
//! agents run there.

mod cache;
mod checker;
pub mod cite;
pub mod command;
mod excerpt;
mod file;
mod history;
mod outline;
pub mod output;
mod paths;
mod repo;
pub mod rules_files;
mod since;
#[cfg(feature = "symbols")]
mod syntax;
mod verdict;
mod versions;

pub use self::checker::{Checker, Effort};
pub use self::repo::CodeRepo;
pub use self::since::Since;
pub use self::verdict::{CodeState, Verdict};
