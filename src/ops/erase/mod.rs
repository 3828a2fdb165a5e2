//! `erase`, which takes a memory or a text out of a store and all its history, here and on the remote.
//!
//! An erasure cannot be undone, so it goes in steps, and only the fourth changes anything:
//!
//! 1. [`target`] and [`sources`] turn what the user named into an `Erasure`, which is plain data.
//! 2. [`plan`] writes the new history in memory, by the [`rules`], and says what would change.
//! 3. [`proof`] refuses a plan that would take more than was asked for.
//! 4. [`run`] replaces the remote's branches, and then switches this clone over ([`history`]).
//! 5. [`finish`] deletes the old history, and [`search`] makes sure that nothing is left.
//!
//! Other clones repeat the erasure at their next sync ([`follow`]), and tell their users ([`news`]).

mod finish;
mod follow;
mod history;
mod news;
mod plan;
mod proof;
mod report;
mod rules;
mod run;
mod search;
mod sources;
mod target;

pub use self::finish::{drop_edges, finish_pending};
pub use self::follow::{follow, notices, warn_if_back};
pub use self::report::Report;
pub use self::run::{preview, run};
pub use self::target::Target;
