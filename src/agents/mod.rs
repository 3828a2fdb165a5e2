//! The front ends for coding agents: the MCP server, the hooks, and registering both.

pub mod hook;
pub mod mcp;
mod name;
pub mod setup;

pub use self::name::name_for;
