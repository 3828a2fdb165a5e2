//! The programs that run agents, a file for each. `docs/architecture.md` shows how to add one.

mod common;
mod host;
mod records;

pub use self::host::{Host, Speaker};
use super::event::Event;

macro_rules! hosts {
    ($($file:ident::$host:ident,)*) => {
        $(mod $file;)*
        pub const ALL: &[&dyn Host] = &[$(&$file::$host,)*];
    };
}

hosts! {
    claude_code::ClaudeCode,
    codex::Codex,
    gemini::Gemini,
    cursor::Cursor,
    opencode::OpenCode,
    copilot::Copilot,
    claude_desktop::ClaudeDesktop,
}

pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.name() == name)
}

/// The host that sent an event. `registered_for` is the host that `--agent` names, and is trusted unless it
/// is Claude Code, whose hooks Cursor runs too. In that case, or without `--agent`, the event's form decides.
pub fn sender(event: &Event, registered_for: Option<&'static dyn Host>) -> &'static dyn Host {
    let claude: &dyn Host = &claude_code::ClaudeCode;
    let by_event = || ALL.iter().copied().find(|host| host.has_sent(event));
    registered_for
        .filter(|host| host.name() != claude.name())
        .or_else(by_event)
        .unwrap_or(claude)
}
