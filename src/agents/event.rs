//! A hook's event. Hosts send the same facts under different keys, so each accessor tries them all.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value as Json;

use super::tool::{self, Tool};

/// memrepo's hooks, named after Claude Code's events. Each host binds its own events to these.
#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Hook {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PermissionRequest,
    SubagentStart,
    PreCompact,
    Stop,
}

impl Hook {
    /// The hook's name on the command line, such as `session-start`.
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().into())
            .unwrap_or_default()
    }
}

/// What a host sends to a hook. Any field may be missing or of another type, since hosts differ.
pub struct Event {
    pub hook: Hook,
    pub fields: Json,
    /// The folder that the agent works in, used if `fields` names none.
    pub folder: PathBuf,
}

impl Event {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }

    /// The host's name for the event, if it gives one.
    pub fn given_name(&self) -> Option<&str> {
        self.text("hook_event_name").or(self.text("hookEventName"))
    }

    /// The host's name for the event, or else Claude Code's, such as `SessionStart`.
    pub fn name(&self) -> String {
        self.given_name()
            .map_or(format!("{:?}", self.hook), str::to_owned)
    }

    pub fn folder(&self) -> &Path {
        self.text("cwd")
            .or(self.fields["workspace_roots"][0].as_str())
            .map_or(&self.folder, Path::new)
    }

    pub fn session(&self) -> Option<&str> {
        ["session_id", "sessionId", "conversation_id"]
            .into_iter()
            .find_map(|key| self.text(key))
    }

    pub fn subagent(&self) -> Option<&str> {
        self.text("agent_id")
    }

    /// Whether the event starts a session that resumes or forks an earlier one.
    pub fn resumes(&self) -> bool {
        matches!(self.text("source"), Some("resume" | "fork"))
    }

    /// Whether the main agent has finished a turn that the user started, and may use tools. A turn that was
    /// aborted, forced by a stop hook or run in plan mode does not count.
    pub fn ends_ordinary_turn(&self) -> bool {
        self.fields["stop_hook_active"] != true
            && self.fields["loop_count"].as_u64().unwrap_or(0) == 0
            && self
                .text("status")
                .is_none_or(|status| status == "completed")
            && self.text("permission_mode") != Some("plan")
            && !self.name().eq_ignore_ascii_case("SubagentStop")
    }

    pub fn last_answer(&self) -> &str {
        self.text("last_assistant_message")
            .or(self.text("prompt_response"))
            .unwrap_or_default()
    }

    /// The text of the tool's answer, or of its error.
    pub fn tool_output(&self) -> String {
        tool::output(
            ["error", "tool_response", "tool_output", "toolResult"].map(|key| &self.fields[key]),
        )
    }

    /// Whether the host explicitly reports that the tool failed. An interruption by the user is not a
    /// failure.
    pub fn has_failed(&self) -> bool {
        self.text("error").is_some() && self.fields["is_interrupt"] != true
    }

    pub fn tool(&self) -> Tool<'_> {
        Tool {
            name: self
                .text("tool_name")
                .or(self.text("toolName"))
                .unwrap_or_default(),
            input: self
                .fields
                .get("tool_input")
                .unwrap_or(&self.fields["toolArgs"]),
            folder: self.folder(),
        }
    }

    /// The files that a tool touches or a prompt has attached.
    pub fn files(&self) -> Vec<PathBuf> {
        let attached = self.fields["attachments"].as_array().into_iter().flatten();
        let attached = attached
            .filter_map(|item| Some(self.folder().join(item["file_path"].as_str()?.trim())));
        self.tool().files().into_iter().chain(attached).collect()
    }
}
