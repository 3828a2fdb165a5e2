//! GitHub Copilot CLI. VS Code reads the same hooks, and sends events in a form more like Claude Code's.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::common::{self, HOOK_SECONDS};
use super::host::{Capabilities, Host};
use super::records;
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::Setting;
use crate::agents::tool;
use crate::code::rules_files::Reader;
use crate::format;
use crate::ops::read::extended;
use crate::platform::{Homes, variable};
use crate::sessions::{JsonLines, Reading, Transcripts};

/// Copilot's events and our hooks for them. No hook runs before a tool, since Copilot denies the tool if such
/// a hook fails.
const BINDINGS: [common::Binding; 6] = [
    ("sessionStart", Hook::SessionStart, None),
    // Copilot drops the answer to `userPromptSubmitted`.
    ("userPromptTransformed", Hook::UserPromptSubmit, None),
    ("postToolUse", Hook::PostToolUse, None),
    ("subagentStart", Hook::SubagentStart, None),
    ("preCompact", Hook::PreCompact, None),
    ("agentStop", Hook::Stop, None),
];

pub struct Copilot;

impl Copilot {
    fn hooks_file(
        &self,
        homes: &Homes,
        launch: &Launch,
        name: &str,
        bindings: &[common::Binding],
    ) -> Vec<Setting> {
        let shell = if crate::platform::IS_WINDOWS {
            "powershell"
        } else {
            "bash"
        };
        let hooks = bindings.iter().map(|&(event, hook, tools)| {
            let entry = json!({ "type": "command", shell: launch.hook_line(self.name(), hook), "timeoutSec": HOOK_SECONDS });
            (event, [common::with_matcher(entry, tools)])
        });
        let text = format!(
            "{:#}\n",
            json!({ "version": 1, "hooks": Json::from_iter(hooks) })
        );
        vec![Setting::file(
            self.folder(homes).join("hooks").join(name),
            text,
        )]
    }
}

/// Whether an event comes from VS Code, which includes the event's name. Copilot CLI does not.
fn is_vs_code(event: &Event) -> bool {
    event.given_name().is_some()
}

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes
            .named_by("COPILOT_HOME")
            .unwrap_or(homes.home.join(".copilot"))
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let fields = extended(json!({ "type": "local", "tools": ["*"] }), launch.server());
        common::server(&self.folder(homes).join("mcp-config.json"), fields)
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        self.hooks_file(homes, launch, "memrepo.json", &BINDINGS)
    }

    /// Approves our tools through a permission hook, since Copilot's settings allow a tool for only one
    /// folder at a time.
    fn approval(&self, homes: &Homes, launch: &Launch, _: &dyn Fn(&Path) -> Json) -> Vec<Setting> {
        self.hooks_file(
            homes,
            launch,
            "memrepo-tools.json",
            &[("permissionRequest", Hook::PermissionRequest, None)],
        )
    }

    fn transcripts(&self, homes: &Homes) -> Option<Box<dyn Transcripts>> {
        Some(Box::new(JsonLines {
            agent: self.name(),
            folders: vec![(self.folder(homes).join("session-state"), 1)],
            id_of: |file| {
                file.parent()
                    .filter(|_| file.ends_with("events.jsonl"))?
                    .file_name()?
                    .to_str()
            },
            read_line,
        }))
    }

    fn client_name(&self) -> &'static str {
        "copilot-cli"
    }

    fn runs_this_command(&self) -> bool {
        variable("COPILOT_CLI").is_some()
    }

    /// Whether a person runs the session. Copilot documents no way to tell, so this inspects its process, and
    /// falls back on `COPILOT_LOADER_PID`, which version 1.0 leaves unset in most scripted runs.
    fn is_attended(&self, event: &Event) -> bool {
        let by_variable = || variable("COPILOT_LOADER_PID").is_some();
        is_vs_code(event)
            || common::is_scripted("copilot").map_or_else(by_variable, |is_scripted| !is_scripted)
    }

    /// Whether a person is certainly there. `COPILOT_LOADER_PID` is not enough to tell, since it is also set
    /// when the prompt comes from a pipe.
    fn may_prolong(&self, event: &Event) -> bool {
        is_vs_code(event) || common::is_scripted("copilot") == Some(false)
    }

    fn capabilities(&self) -> Capabilities {
        let rules_files = Reader {
            of_folder: &["AGENTS.md", ".github/copilot-instructions.md"],
            skips_subfolders: true,
            ..Reader::default()
        };
        Capabilities {
            shows_messages: false,
            keeps_start_on_resume: false,
            can_hold_commands: false,
            rules_files: Some(rules_files),
            ..Capabilities::default()
        }
    }

    fn add_context(&self, event: &Event, text: &str) -> Json {
        match event.text("transformedPrompt") {
            Some(prompt) => json!({ "modifiedTransformedPrompt": format!("{prompt}\n\n{text}") }),
            None if is_vs_code(event) => common::additional_context(event, text),
            None => json!({ "additionalContext": text }),
        }
    }

    fn go_on(&self, event: &Event, request: &str) -> Json {
        let block = json!({ "decision": "block", "reason": request });
        match is_vs_code(event) {
            true => {
                json!({ "hookSpecificOutput": extended(block, json!({ "hookEventName": event.name() })) })
            }
            false => block,
        }
    }

    fn allow_own_tool(&self, event: &Event) -> Option<Json> {
        let (server, _) = event.text("toolName")?.split_once('/')?;
        (server == NAME).then(|| json!({ "behavior": "allow" }))
    }
}

/// The phrase in the model's instructions that marks a run as started by a script.
const SCRIPTED: &str = "running in non-interactive mode";

fn read_line(line: &[u8], reading: &mut Reading) -> Option<()> {
    let record: Json = format::json::from_bytes(line).ok()?;
    let (data, time) = (
        &record["data"],
        records::time(record["timestamp"].as_str())?,
    );
    let is_subagents = record["agentId"].is_string() || data["parentToolCallId"].is_string();
    match record["type"].as_str()? {
        _ if is_subagents => {}
        "session.start" | "session.resume" => reading.place(
            data["context"]["cwd"].as_str(),
            data["context"]["branch"].as_str(),
        ),
        "session.context_changed" => reading.place(data["cwd"].as_str(), data["branch"].as_str()),
        "system.message" => reading.set_scripted(data["content"].as_str()?.contains(SCRIPTED)),
        // A message that a skill or a hook has added names its source.
        "user.message"
            if data["source"]
                .as_str()
                .is_some_and(|source| source != "user") =>
        {
            records::note_request(reading, data["content"].as_str()?);
        }
        "user.message" => records::prompt(
            reading,
            &time.to_string(),
            time,
            [data["content"].as_str()?],
        ),
        "assistant.message" => reading.answer(Some(time), data["content"].as_str()?),
        "tool.execution_start" => records::call(
            reading,
            data["toolCallId"].as_str()?,
            data["toolName"].as_str()?,
            &data["arguments"],
        ),
        "tool.execution_complete" => {
            let text = tool::output([&data["result"]["content"], &data["error"]["message"]]);
            reading.result(
                data["toolCallId"].as_str()?,
                &text,
                data["success"] == false,
            );
        }
        other => {
            let (group, _) = other.split_once('.')?;
            return [
                "session",
                "assistant",
                "tool",
                "hook",
                "model",
                "permission",
            ]
            .contains(&group)
            .then_some(());
        }
    }
    Some(())
}
