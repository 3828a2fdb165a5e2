//! Tells whether a person or an agent has started this command.

use crate::agents;
use crate::platform::variable;

pub const VARIABLE: &str = "MEMREPO_AGENT";
pub const PERSON: &str = "me";

/// The name of the agent that started this command. None if a person did.
pub fn agent() -> Option<String> {
    if let Some(name) = variable(VARIABLE) {
        return Some(agents::name_for(&name)).filter(|name| name != PERSON);
    }
    // Claude Code is checked last, since another agent that it has started inherits its environment variable.
    let host = agents::hosts::ALL
        .iter()
        .rev()
        .find(|host| host.runs_this_command());
    host.map(|host| host.name().into())
}
