//! The front ends for coding agents: the MCP server, the hooks, and registering both.
//!
//! A host is a program that runs an agent, such as Claude Code. All that differs between them is in
//! [`hosts`], a file for each.

pub mod event;
pub mod hook;
pub mod hosts;
pub mod launch;
pub mod mcp;
mod name;
mod setting;
pub mod setup;
mod tool;

pub use self::name::name_for;
