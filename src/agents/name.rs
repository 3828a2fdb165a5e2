//! The name that an agent's writes carry.

use crate::format::{shape, slug};

/// What the agents that `setup` knows call themselves over MCP.
const CLIENTS: [(&str, &str); 4] = [
    ("codex-mcp-client", "codex"),
    ("gemini-cli-mcp-client", "gemini"),
    ("cursor-vscode", "cursor"),
    ("claude-ai", "claude-desktop"),
];

/// A valid value of `by` for any name that a client gives, so that no write goes unmarked.
pub fn name_for(client: &str) -> String {
    let words = slug::words(client);
    let known = CLIENTS
        .iter()
        .find(|(own, _)| *own == words)
        .map(|(_, name)| *name);
    let ascii = known
        .unwrap_or(&words)
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || *c == '-');
    let name: String = ascii.take(shape::MAX_AGENT_BYTES).collect();
    let name = name.trim_matches('-');
    if shape::is_agent_name(name) {
        name
    } else {
        "agent"
    }
    .into()
}
