//! What memrepo has to know of a host. Most hosts imitate Claude Code, so its ways are the defaults.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::common;
use crate::agents::event::Event;
use crate::agents::launch::Launch;
use crate::agents::setting::{MemorySwitch, Setting};
use crate::code::rules_files::Reader;
use crate::platform::Homes;

pub trait Host: Sync {
    /// As `setup` takes it, and as `by` shows it.
    fn name(&self) -> &'static str;

    /// The folder of its settings, which shows that it is installed.
    fn folder(&self, homes: &Homes) -> PathBuf;

    /// What registers the MCP server. The first is the server's own entry.
    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting>;

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting>;

    /// What lets it use memrepo without asking. `settings` gives a file as it is once the hooks are in it.
    fn approval(&self, _: &Homes, _: &Launch, _settings: &dyn Fn(&Path) -> Json) -> Vec<Setting> {
        Vec::new()
    }

    fn memory_switch(&self, _: &Homes) -> Option<MemorySwitch> {
        None
    }

    /// What it calls itself over MCP.
    fn client_name(&self) -> &'static str {
        self.name()
    }

    /// Whether this process was started by its agent's shell.
    fn runs_this_command(&self) -> bool {
        false
    }

    /// Whether an event can only be this host's.
    fn has_sent(&self, _: &Event) -> bool {
        false
    }

    /// False in a run that a script has started, or where that cannot be told yet.
    fn is_attended(&self, event: &Event) -> bool;

    /// The words of a prompt, without what the host has added. None if it is only a notification.
    fn prompt<'e>(&self, event: &'e Event) -> Option<(Speaker, &'e str)> {
        common::without_additions(event.text("prompt")?).map(|text| (Speaker::User, text))
    }

    fn ways(&self) -> Ways {
        Ways::default()
    }

    /// The answer that puts a text before the agent.
    fn add_context(&self, event: &Event, text: &str) -> Json {
        common::additional_context(event, text)
    }

    /// The answer that makes the agent go on after the end of its turn.
    fn go_on(&self, _: &Event, request: &str) -> Json {
        json!({ "decision": "block", "reason": request })
    }

    /// The answer that keeps a tool from running.
    fn deny(&self, event: &Event, reason: &str) -> Json {
        json!({ "hookSpecificOutput": {
            "hookEventName": event.name(), "permissionDecision": "deny", "permissionDecisionReason": reason,
        } })
    }

    /// The answer to a request for permission. None unless the tool is one of memrepo's.
    fn allow_own_tool(&self, _: &Event) -> Option<Json> {
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Speaker {
    User,
    /// A schedule or another agent. Its task gets memories, but it never corrects the agent.
    Program,
}

/// What a host does with the answers of hooks.
pub struct Ways {
    /// It limits an answer in bytes, and not in characters.
    pub counts_bytes: bool,
    /// It shows the person an answer's `systemMessage`.
    pub shows_messages: bool,
    /// Context that comes before a tool runs reaches the agent.
    pub takes_context_before_tool: bool,
    /// A resumed session still has what its start was given.
    pub keeps_start_on_resume: bool,
    /// So does one that was compacted, because the host sends that text with every request.
    pub keeps_start_on_compaction: bool,
    /// What appears in the transcript once it has compacted, if no event says so.
    pub compaction_mark: Option<&'static str>,
    /// The rules files that it loads by itself, whose rules it need not be given.
    pub rules_files: Option<Reader>,
}

impl Default for Ways {
    fn default() -> Self {
        Self {
            counts_bytes: false,
            shows_messages: true,
            takes_context_before_tool: true,
            keeps_start_on_resume: true,
            keeps_start_on_compaction: false,
            compaction_mark: None,
            rules_files: None,
        }
    }
}
