//! Operations that find and mend what needs care: audit, doctor, review and the stale purge.

mod audit;
mod doctor;
mod purge;
mod review;
mod settings;

pub use self::audit::*;
pub use self::doctor::*;
pub use self::purge::*;
pub use self::review::*;
pub use self::settings::*;
