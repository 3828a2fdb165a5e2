//! Reads a hook's event, in the form of any host.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::code::CodeRepo;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Hook {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    SubagentStart,
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    ClaudeCode,
    Gemini,
    Cursor,
    Codex,
    Unknown,
}

/// Any part may be missing or of another type, since each host sends its own.
pub struct Event {
    pub hook: Hook,
    pub fields: Json,
    /// Where the agent works, if the event does not say.
    pub folder: PathBuf,
    /// Whether `CLAUDE_PROJECT_DIR` is set, as Claude Code and its imitators do for a hook.
    pub has_project_dir: bool,
}

const GEMINI_EVENTS: [&str; 4] = ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"];
const PATCH_START: &str = "*** Begin Patch";
const PATCH_HEADERS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

impl Event {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }

    pub fn name(&self) -> String {
        self.text("hook_event_name")
            .map_or(format!("{:?}", self.hook), str::to_owned)
    }

    pub fn host(&self) -> Host {
        let has = |key: &str| !self.fields[key].is_null();
        if has("conversation_id")
            || has("cursor_version")
            || self.name().starts_with(char::is_lowercase)
        {
            Host::Cursor
        } else if has("timestamp") || GEMINI_EVENTS.contains(&self.name().as_str()) {
            Host::Gemini
        } else if has("turn_id")
            || self
                .text("transcript_path")
                .is_some_and(|path| path.contains("rollout-"))
        {
            Host::Codex
        } else if self.has_project_dir
            || self
                .text("transcript_path")
                .is_some_and(|path| path.contains(".claude"))
        {
            Host::ClaudeCode
        } else if self
            .text("model")
            .is_some_and(|model| !model.contains("claude"))
        {
            Host::Codex
        } else {
            Host::Unknown
        }
    }

    pub fn folder(&self) -> &Path {
        self.text("cwd")
            .or(self.fields["workspace_roots"][0].as_str())
            .map_or(&self.folder, Path::new)
    }

    pub fn session(&self) -> Option<&str> {
        self.text("session_id").or(self.text("conversation_id"))
    }

    pub fn subagent(&self) -> Option<&str> {
        self.text("agent_id")
    }

    /// Whether the agent's context holds nothing that it was given before. Gemini drops the text of
    /// a session's start when it resumes.
    pub fn starts_afresh(&self) -> bool {
        let is_continued = matches!(self.text("source"), Some("resume" | "fork"));
        self.hook == Hook::SessionStart && (!is_continued || self.host() == Host::Gemini)
    }

    /// Whether the main agent has ended a turn of the user's by itself, and may use tools.
    pub fn ends_ordinary_turn(&self) -> bool {
        self.fields["stop_hook_active"] != true
            && self.fields["loop_count"].as_u64().unwrap_or(0) == 0
            && self
                .text("status")
                .is_none_or(|status| status == "completed")
            && self.text("permission_mode") != Some("plan")
            && !self.name().eq_ignore_ascii_case("SubagentStop")
    }

    /// What the user typed. Gemini, when it is not interactive, puts the session's start before it.
    pub fn prompt(&self) -> &str {
        let text = self.text("prompt").unwrap_or_default();
        let added = text
            .strip_prefix("<hook_context>")
            .and_then(|rest| rest.split_once("</hook_context>"));
        added.map_or(text, |(_, typed)| typed).trim_start()
    }

    pub fn last_answer(&self) -> &str {
        self.text("last_assistant_message")
            .or(self.text("prompt_response"))
            .unwrap_or_default()
    }

    /// The texts under these keys of the tool's input, whether single or in lists.
    fn inputs(&self, keys: &'static [&str]) -> impl Iterator<Item = &str> {
        let values = keys.iter().map(|key| &self.fields["tool_input"][*key]);
        let items = values.flat_map(|value| {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
        });
        items.filter_map(Json::as_str)
    }

    /// The files that a tool touches or a prompt has attached, from the repository's root.
    pub fn files(&self, repo: &CodeRepo) -> Vec<String> {
        let patches = self
            .inputs(&["command", "input", "patch"])
            .chain(self.fields["tool_input"].as_str());
        let patched = patches.flat_map(str::lines).filter_map(|line| {
            PATCH_HEADERS
                .iter()
                .find_map(|header| line.strip_prefix(header))
        });
        let named = self.inputs(&[
            "file_path",
            "path",
            "notebook_path",
            "absolute_path",
            "paths",
            "include",
        ]);
        let attached = self.fields["attachments"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|item| item["file_path"].as_str());
        let all = named.chain(patched).chain(attached);
        all.filter_map(|file| repo.relative(&self.folder().join(file.trim())))
            .collect()
    }

    /// A tool's shell command line, and the folder that it runs in.
    pub fn command(&self) -> Option<(String, PathBuf)> {
        let line = match &self.fields["tool_input"]["command"] {
            Json::String(line) if !line.starts_with(PATCH_START) => line.clone(),
            Json::Array(_) => shlex::try_join(self.inputs(&["command"])).ok()?,
            _ => return None,
        };
        let below = self
            .inputs(&["dir_path", "workdir", "working_directory"])
            .next();
        Some((line, self.folder().join(below.unwrap_or_default())))
    }
}
