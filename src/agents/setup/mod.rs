//! Registers the hooks and the MCP server in hosts' settings, and keeps everything else there.

mod changes;
mod files;
mod plan;
mod wiring;

pub use self::plan::{Offer, Plan};
pub use self::wiring::{Wiring, has_hooks, wiring};
