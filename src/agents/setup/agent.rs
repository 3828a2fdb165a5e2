//! The agents that can be set up: where their settings are, and which events they have.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;

use crate::platform::Homes;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    ClaudeDesktop,
}

/// An agent's name for an event, our hook for it, and the tools that it is limited to.
pub type Binding = (&'static str, &'static str, Option<&'static str>);

impl Agent {
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().into())
            .unwrap_or_default()
    }

    fn folder(self, homes: &Homes) -> PathBuf {
        match self {
            Self::ClaudeCode => homes.claude(),
            Self::Codex => homes.codex(),
            Self::Gemini => homes.gemini(),
            Self::Cursor => homes.home.join(".cursor"),
            Self::ClaudeDesktop => homes.claude_desktop(),
        }
    }

    pub fn is_installed(self, homes: &Homes) -> bool {
        self.folder(homes).is_dir()
    }

    pub fn hooks_file(self, homes: &Homes) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode | Self::Gemini => Some(self.folder(homes).join("settings.json")),
            Self::Codex | Self::Cursor => Some(self.folder(homes).join("hooks.json")),
            Self::ClaudeDesktop => None,
        }
    }

    pub fn server_file(self, homes: &Homes) -> PathBuf {
        self.folder(homes).join(match self {
            Self::ClaudeCode => return homes.claude_state(),
            Self::Codex => "config.toml",
            Self::Gemini => "settings.json",
            Self::Cursor => "mcp.json",
            Self::ClaudeDesktop => "claude_desktop_config.json",
        })
    }

    pub fn bindings(self) -> Vec<Binding> {
        let like_claude = |tools| {
            vec![
                ("SessionStart", "session-start", None),
                ("UserPromptSubmit", "user-prompt-submit", None),
                ("PreToolUse", "pre-tool-use", Some(tools)),
                ("SubagentStart", "subagent-start", None),
                ("Stop", "stop", None),
            ]
        };
        match self {
            Self::ClaudeCode => {
                like_claude("Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell")
            }
            Self::Codex => like_claude("apply_patch|Edit|Write|Bash"),
            Self::Gemini => vec![
                ("SessionStart", "session-start", None),
                ("BeforeAgent", "user-prompt-submit", None),
                // It takes no context here, but a command can be held.
                ("BeforeTool", "pre-tool-use", Some("run_shell_command")),
                (
                    "AfterTool",
                    "post-tool-use",
                    Some("read_file|read_many_files|write_file|replace|run_shell_command"),
                ),
                ("AfterAgent", "stop", None),
            ],
            Self::Cursor => vec![
                ("sessionStart", "session-start", None),
                ("beforeSubmitPrompt", "user-prompt-submit", None),
                ("postToolUse", "post-tool-use", Some("Read|Write|Shell")),
                ("stop", "stop", None),
            ],
            Self::ClaudeDesktop => Vec::new(),
        }
    }
}
