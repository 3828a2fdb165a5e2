//! Registers the hooks and the MCP server in agents' settings, and keeps everything else there.

mod agent;
mod files;
mod hooks;
mod launch;
mod server;
mod wiring;

use std::path::Path;

pub use self::agent::Agent;
pub use self::files::Edit;
pub use self::launch::Launch;
pub use self::wiring::{Wiring, wiring};
use crate::error::{Error, Result};
use crate::format::json;
use crate::platform::Homes;

/// What registering these agents takes, or with no `launch` removing them. It writes nothing.
pub fn plan(
    agents: &[Agent],
    homes: &Homes,
    launch: Option<&Launch>,
) -> Result<Vec<(Agent, Vec<Edit>)>> {
    // Cursor runs Claude Code's hooks, and so has its own only while those are not there.
    let claude_has_hooks = match agents.contains(&Agent::ClaudeCode) {
        true => launch.is_some(),
        false => !hooks::registered(Agent::ClaudeCode, homes).is_empty(),
    };
    let mut plans = Vec::new();
    for &agent in agents {
        let for_hooks = launch.filter(|_| agent != Agent::Cursor || !claude_has_hooks);
        plans.push((agent, edits(agent, homes, for_hooks, launch)?));
    }
    if agents.contains(&Agent::ClaudeCode) && !agents.contains(&Agent::Cursor) {
        let own = server::registered(Agent::Cursor, homes).filter(|_| !claude_has_hooks);
        let change = cursor_hooks(homes, own.as_ref())?.filter(|edit| edit.new_text.is_some());
        plans.extend(change.map(|edit| (Agent::Cursor, vec![edit])));
    }
    Ok(plans)
}

fn edits(
    agent: Agent,
    homes: &Homes,
    for_hooks: Option<&Launch>,
    for_server: Option<&Launch>,
) -> Result<Vec<Edit>> {
    let (hooks_file, server_file) = (agent.hooks_file(homes), agent.server_file(homes));
    let is_one_file = hooks_file.as_ref() == Some(&server_file);
    let hooks = match hooks_file {
        _ if agent == Agent::Cursor => cursor_hooks(homes, for_hooks)?,
        Some(path) if !is_one_file => Some(edit_hooks(agent, &path, for_hooks)?),
        _ => None,
    };
    let server = edit(&server_file, |text| match agent {
        Agent::Codex => server::edit_toml(text, for_server),
        _ => json::edit(text, |settings| {
            if is_one_file {
                hooks::set_hooks(agent, settings, for_hooks)?;
            }
            server::set_server(agent, settings, for_server)
        }),
    })?;
    Ok(hooks.into_iter().chain([server]).collect())
}

/// None if that file neither has nor needs our hooks.
fn cursor_hooks(homes: &Homes, launch: Option<&Launch>) -> Result<Option<Edit>> {
    let matters = launch.is_some() || !hooks::registered(Agent::Cursor, homes).is_empty();
    let path = Agent::Cursor.hooks_file(homes).filter(|_| matters);
    path.map(|path| edit_hooks(Agent::Cursor, &path, launch))
        .transpose()
}

fn edit_hooks(agent: Agent, path: &Path, launch: Option<&Launch>) -> Result<Edit> {
    edit(path, |text| {
        json::edit(text, |settings| hooks::set_hooks(agent, settings, launch))
    })
}

fn edit(path: &Path, change: impl FnOnce(&str) -> Result<Option<String>>) -> Result<Edit> {
    let refused = |error: Error| {
        error
            .within(path.display())
            .hint("correct that file and run this again; nothing was changed")
    };
    Ok(Edit {
        path: path.into(),
        new_text: change(&files::read(path)?).map_err(refused)?,
    })
}
