//! Which agents are set up, and what is wrong with that.

use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;

use super::agent::Agent;
use super::{hooks, server};
use crate::platform::Homes;

#[derive(Serialize)]
pub struct Wiring {
    pub agent: Agent,
    /// Cursor has them through Claude Code's settings too.
    pub hooks: bool,
    pub server: bool,
    pub fault: Option<String>,
}

/// The agents that have our hooks or our server.
pub fn wiring(homes: &Homes) -> Vec<Wiring> {
    let claude_has_hooks = !hooks::registered(Agent::ClaudeCode, homes).is_empty();
    Agent::value_variants()
        .iter()
        .filter_map(|agent| of(*agent, homes, claude_has_hooks))
        .collect()
}

fn of(agent: Agent, homes: &Homes, claude_has_hooks: bool) -> Option<Wiring> {
    let (hooks, server) = (
        hooks::registered(agent, homes),
        server::registered(agent, homes),
    );
    if hooks.is_empty() && server.is_none() {
        return None;
    }
    let runs_claudes = agent == Agent::Cursor && claude_has_hooks;
    let mut programs = hooks
        .iter()
        .map(|hook| &hook.program)
        .chain(server.iter().map(|launch| &launch.program));
    let is_current = agent.bindings().into_iter().all(|(event, name, tools)| {
        hooks.iter().any(|hook| {
            // The user may have added tools of their own.
            let covers = |tool: &str| {
                hook.tools
                    .as_ref()
                    .is_none_or(|given| given.split('|').any(|one| [tool, "*", ""].contains(&one)))
            };
            hook.event == event
                && hook.hook == name
                && tools.is_none_or(|tools| tools.split('|').all(covers))
        })
    });
    let fault = match programs
        .find(|program| Path::new(program).is_absolute() && !Path::new(program).exists())
    {
        Some(program) => Some(format!("runs {program}, which is gone")),
        None if hooks.is_empty() => None,
        None if runs_claudes => {
            Some("runs each hook twice, once from Claude Code's settings".into())
        }
        None => (!is_current).then(|| "has hooks that are out of date".into()),
    };
    let name = agent.name();
    Some(Wiring {
        agent,
        hooks: !hooks.is_empty() || runs_claudes,
        server: server.is_some(),
        fault: fault.map(|fault| format!("{name} {fault}; run `memrepo setup {name}`")),
    })
}
