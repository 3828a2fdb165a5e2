//! Operations that find and mend what needs care: audit, doctor and the stale purge.

mod audit;
mod doctor;
mod purge;

pub use self::audit::*;
pub use self::doctor::*;
pub use self::purge::*;
