//! What memrepo has to know about a host. Most hosts imitate Claude Code, so its behaviour is the default.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::common;
use crate::agents::event::Event;
use crate::agents::launch::Launch;
use crate::agents::setting::{MemorySwitch, Setting};
use crate::code::rules_files::Reader;
use crate::platform::Homes;
use crate::sessions::Transcripts;

pub trait Host: Sync {
    /// The host's name as an argument of `setup`, and in the `by` field of what its agent writes.
    fn name(&self) -> &'static str;

    /// The folder of the host's settings. If that exists, the host counts as installed.
    fn folder(&self, homes: &Homes) -> PathBuf;

    /// The settings that register the MCP server. The first must be the server's own entry.
    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting>;

    /// The settings that register the hooks. Empty for a host without hooks.
    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting>;

    /// The settings that let the agent use memrepo without asking. If the first is in place, the user counts
    /// as having agreed to all. `settings` gives a file's content as it is once the hooks are in it.
    fn approval(&self, _: &Homes, _: &Launch, _settings: &dyn Fn(&Path) -> Json) -> Vec<Setting> {
        Vec::new()
    }

    /// The setting with which a user switches off all of the host's hooks.
    fn hooks_off(&self, _: &Homes) -> Option<Setting> {
        None
    }

    fn memory_switch(&self, _: &Homes) -> Option<MemorySwitch> {
        None
    }

    /// The reader for the host's session transcripts, if memrepo has one.
    fn transcripts(&self, _: &Homes) -> Option<Box<dyn Transcripts>> {
        None
    }

    /// The prefix of the name of the host's executable.
    fn program(&self) -> &'static str {
        self.name()
    }

    /// The name that the host gives as an MCP client.
    fn client_name(&self) -> &'static str {
        self.name()
    }

    /// Whether this memrepo process was started from the shell of the host's agent.
    fn runs_this_command(&self) -> bool {
        false
    }

    /// Whether an event has a form that only this host sends.
    fn has_sent(&self, _: &Event) -> bool {
        false
    }

    /// The id that the session began with, for a host whose events may carry another one later.
    fn first_session_id(&self, _: &Event) -> Option<String> {
        None
    }

    /// Whether a person is there. False in a run that a script has started, or where that cannot be told yet.
    fn is_attended(&self, event: &Event) -> bool;

    /// Whether a hook may make the agent continue after its answer, which requires confidence that a person
    /// is there.
    fn may_prolong(&self, event: &Event) -> bool {
        self.is_attended(event)
    }

    /// The words of a prompt, without what the host has added. None if it is only a notification.
    fn prompt<'e>(&self, event: &'e Event) -> Option<(Speaker, &'e str)> {
        common::without_additions(event.text("prompt")?).map(|text| (Speaker::User, text))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// The answer that adds a text to the agent's context.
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

    /// The answer that grants a permission request for one of memrepo's tools. None for any other tool.
    fn allow_own_tool(&self, _: &Event) -> Option<Json> {
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Speaker {
    User,
    /// A schedule or another agent. Its prompts get memories, but are never treated as corrections of the
    /// agent.
    Program,
}

/// What a host does with the answers of hooks.
pub struct Capabilities {
    /// The host limits an answer in bytes, and not in characters.
    pub counts_bytes: bool,
    /// The host shows the person an answer's `systemMessage`.
    pub shows_messages: bool,
    /// Context that comes before a tool runs reaches the agent.
    pub takes_context_before_tool: bool,
    /// A hook can keep a shell command from running.
    pub can_hold_commands: bool,
    /// A resumed session still has the text that the session-start hook gave it.
    pub keeps_start_on_resume: bool,
    /// A compacted session still has the session-start text, because the host sends it with every request.
    pub keeps_start_on_compaction: bool,
    /// The text that a compaction leaves in the transcript, for a host that has no reliable event for one.
    pub compaction_mark: Option<&'static str>,
    /// The rules files that the host loads by itself, whose rules the agent need not be given.
    pub rules_files: Option<Reader>,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            counts_bytes: false,
            shows_messages: true,
            takes_context_before_tool: true,
            can_hold_commands: true,
            keeps_start_on_resume: true,
            keeps_start_on_compaction: false,
            compaction_mark: None,
            rules_files: None,
        }
    }
}
