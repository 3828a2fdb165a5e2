//! Our entry among an agent's MCP servers.

use serde_json::{Value as Json, json};

use super::agent::Agent;
use super::files::{self, within};
use super::launch::{Launch, NAME};
use crate::error::{Error, Result};
use crate::format::json::Object;
use crate::platform::Homes;

/// How the agent's settings start our server, if they do.
pub fn registered(agent: Agent, homes: &Homes) -> Option<Launch> {
    let settings = files::settings(&agent.server_file(homes));
    let server = &settings[if agent == Agent::Codex {
        "mcp_servers"
    } else {
        "mcpServers"
    }][NAME];
    let arguments = server["args"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Json::as_str);
    Some(Launch {
        program: server["command"].as_str()?.into(),
        options: arguments.skip(1).map(str::to_owned).collect(),
    })
}

/// Adds our server, or with no `launch` removes it.
pub fn set_server(agent: Agent, settings: &mut Object, launch: Option<&Launch>) -> Result<()> {
    within(settings, "mcpServers", json!({}), |servers| {
        let servers = servers.as_object_mut()?;
        let Some(launch) = launch else {
            servers.shift_remove(NAME);
            return Some(());
        };
        let server = servers.entry(NAME).or_insert(json!({})).as_object_mut()?;
        server.extend(
            matches!(agent, Agent::ClaudeCode | Agent::Cursor)
                .then(|| ("type".into(), json!("stdio"))),
        );
        server.extend([
            ("command".into(), json!(launch.program)),
            ("args".into(), json!(launch.arguments(&["mcp"]))),
        ]);
        Some(())
    })
}

/// The same in Codex's TOML. Gives the new text, if it changes.
pub fn edit_toml(text: &str, launch: Option<&Launch>) -> Result<Option<String>> {
    let mut document: toml_edit::DocumentMut = text
        .parse()
        .map_err(|error| Error::new(format!("not TOML: {error}")))?;
    let old = document.to_string();
    let mut implicit = toml_edit::Table::new();
    implicit.set_implicit(true);
    let misshapen = || Error::new("`mcp_servers` is not a table of tables");
    let servers = document
        .entry("mcp_servers")
        .or_insert(implicit.into())
        .as_table_like_mut()
        .ok_or_else(misshapen)?;
    if let Some(launch) = launch {
        let server = servers
            .entry(NAME)
            .or_insert(toml_edit::table())
            .as_table_like_mut()
            .ok_or_else(misshapen)?;
        server.insert("command", toml_edit::value(&launch.program));
        server.insert(
            "args",
            toml_edit::value(toml_edit::Array::from_iter(launch.arguments(&["mcp"]))),
        );
    } else {
        servers.remove(NAME);
    }
    Ok(Some(document.to_string()).filter(|new| *new != old))
}
