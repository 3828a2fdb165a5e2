//! Tells whether a person or an agent has started this command.

use std::io::IsTerminal;

use crate::agents;
use crate::platform::variable;

pub const VARIABLE: &str = "MEMREPO_AGENT";
pub const PERSON: &str = "me";

/// What each agent sets for the commands that it runs.
const MARKS: [(&str, &str); 4] = [
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_SANDBOX", "codex"),
    ("GEMINI_CLI", "gemini"),
    ("CURSOR_AGENT", "cursor"),
];

/// None for a person.
pub fn agent() -> Option<String> {
    if let Some(name) = variable(VARIABLE) {
        return Some(agents::name_for(&name)).filter(|name| name != PERSON);
    }
    // Claude Code's editor extensions set this in the person's terminals too.
    let is_claude = variable("CLAUDECODE").is_some() && !std::io::stderr().is_terminal();
    let marked = MARKS
        .iter()
        .find(|(mark, _)| variable(mark).is_some())
        .map(|(_, name)| *name);
    marked
        .or(is_claude.then_some("claude-code"))
        .map(str::to_owned)
}
