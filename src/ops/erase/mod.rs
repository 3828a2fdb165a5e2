//! `erase`, which takes a memory or a text out of a store and all its history, here and on the remote.
//!
//! An erasure cannot be undone, so it goes in steps, and nothing is erased before the fourth.
//! `run.rs` drives them all, and is the place to start reading:
//!
//! 1. [`target`] and [`sources`] turn what the user named into an `Erasure`, which is plain data.
//! 2. [`plan`] writes the new history in memory, by the [`rules`], and says what would change.
//! 3. [`proof`] refuses a plan that would take more than was asked for.
//! 4. [`run()`] replaces the remote's branches, and then switches this clone over ([`history`]).
//! 5. [`finish`] deletes the old history, and [`search`] makes sure that nothing is left.
//! 6. [`digests`] takes it out of the past sessions.
//!
//! Other clones repeat the erasure at their next sync ([`follow()`]), and tell their users ([`news`]).
//!
//! Words used throughout:
//!
//! - A *marker* stands where something was erased: `ERASED-ab12` in a text, `erased-ab12` in a slug.
//! - Its *tag*, here `ab12`, is random and tells one erasure from another. It is not a git tag.
//! - A *notice* is the empty commit that tells other clones of an erasure.
//! - The *twin* of a commit is its rewritten form on the remote.
//! - The *commit point* is the moment at which this clone's branch moves to the new history.

mod digests;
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
