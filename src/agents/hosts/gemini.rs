//! Gemini CLI.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::common::{self, HOOK_SECONDS};
use super::host::{Capabilities, Host, Speaker};
use super::records;
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, MemorySwitch, Setting};
use crate::agents::tool;
use crate::code::rules_files::Reader;
use crate::format;
use crate::ops::read::extended;
use crate::platform::{Homes, variable};
use crate::sessions::{JsonLines, Reading, Transcripts};

const BINDINGS: [common::Binding; 6] = [
    ("SessionStart", Hook::SessionStart, None),
    ("BeforeAgent", Hook::UserPromptSubmit, None),
    // Gemini takes no context before a tool. This hook is only for `hooks.hold_commands`.
    ("BeforeTool", Hook::PreToolUse, Some("run_shell_command")),
    (
        "AfterTool",
        Hook::PostToolUse,
        Some("read_file|read_many_files|write_file|replace|run_shell_command"),
    ),
    // The trigger `auto` fires before every request, whether or not it then compresses.
    ("PreCompress", Hook::PreCompact, Some("manual")),
    ("AfterAgent", Hook::Stop, None),
];
/// The tag of the element in which a non-interactive run puts the session-start text before its prompt.
const START_TAG: &str = "<hook_context>";
/// The line in a prompt after which Gemini appends the content of each `@file`.
const FILES_FOLLOW: &str = "--- Content from referenced files ---";
const MAX_HEADER_BYTES: u64 = 64 * 1024;

pub struct Gemini;

fn settings(homes: &Homes) -> PathBuf {
    homes.gemini().join("settings.json")
}

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes.gemini()
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        // Gemini withholds variables whose names look like a secret's. Git needs this one to sign and push.
        let variables = json!({ "env": { "SSH_AUTH_SOCK": "$SSH_AUTH_SOCK" } });
        common::server(&settings(homes), extended(launch.server(), variables))
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        common::grouped_hooks(
            &settings(homes),
            &BINDINGS,
            |hook| json!({ "command": launch.hook_line(self.name(), hook), "timeout": HOOK_SECONDS * 1000 }),
        )
    }

    fn approval(&self, homes: &Homes, _: &Launch, _: &dyn Fn(&Path) -> Json) -> Vec<Setting> {
        let policy = format!(
            "# `memrepo setup` writes this file, and replaces any edit.\n[[rule]]\nmcpName = \"{NAME}\"\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 100\n"
        );
        vec![Setting::file(
            homes.gemini().join("policies/memrepo.toml"),
            policy,
        )]
    }

    fn hooks_off(&self, homes: &Homes) -> Option<Setting> {
        Some(Setting::new(
            settings(homes),
            &["hooksConfig", "enabled"],
            Change::Value(json!(false)),
        ))
    }

    fn memory_switch(&self, homes: &Homes) -> Option<MemorySwitch> {
        Some(MemorySwitch {
            off: Setting::new(
                settings(homes),
                &["experimental", "autoMemory"],
                Change::Value(json!(false)),
            ),
            is_on_by_default: false,
        })
    }

    fn transcripts(&self, homes: &Homes) -> Option<Box<dyn Transcripts>> {
        Some(Box::new(JsonLines {
            agent: self.name(),
            folders: vec![(homes.gemini().join("tmp"), 2)],
            id_of: |file| {
                file.file_name()?
                    .to_str()?
                    .strip_prefix("session-")?
                    .strip_suffix(".jsonl")
            },
            read_line,
        }))
    }

    fn client_name(&self) -> &'static str {
        "gemini-cli-mcp-client"
    }

    fn runs_this_command(&self) -> bool {
        variable("GEMINI_CLI").is_some()
    }

    fn has_sent(&self, event: &Event) -> bool {
        BINDINGS
            .iter()
            .any(|(name, hook, _)| *hook != Hook::SessionStart && event.given_name() == Some(name))
    }

    /// The session id in the transcript's first line. The id in events changes each time Gemini falls back to
    /// another model.
    fn first_session_id(&self, event: &Event) -> Option<String> {
        let transcript = File::open(event.text("transcript_path")?).ok()?;
        let header = BufReader::new(transcript.take(MAX_HEADER_BYTES))
            .lines()
            .next()?
            .ok()?;
        let header: Json = format::json::from_bytes(header.as_bytes()).ok()?;
        header["sessionId"].as_str().map(str::to_owned)
    }

    /// Whether a person runs the session. Only a prompt reveals that a script runs Gemini, so a session's
    /// start never counts as attended.
    fn is_attended(&self, event: &Event) -> bool {
        event.hook != Hook::SessionStart
            && !event
                .text("prompt")
                .is_some_and(|prompt| prompt.starts_with(START_TAG))
    }

    /// Whether a person is certainly there. This also inspects Gemini's process, because a script's prompt
    /// looks like a person's if the session-start hook gave no text.
    fn may_prolong(&self, event: &Event) -> bool {
        self.is_attended(event) && common::is_scripted("gemini") != Some(true)
    }

    fn prompt<'e>(&self, event: &'e Event) -> Option<(Speaker, &'e str)> {
        let typed = common::without_additions(event.text("prompt")?)?
            .split(FILES_FOLLOW)
            .next()?;
        Some((Speaker::User, typed))
    }

    fn capabilities(&self) -> Capabilities {
        let rules_files = Reader {
            of_user: &[".gemini/GEMINI.md"],
            of_folder: &["GEMINI.md"],
            follows_imports: true,
            ..Reader::default()
        };
        Capabilities {
            takes_context_before_tool: false,
            keeps_start_on_resume: false,
            compaction_mark: Some("</state_snapshot>"),
            rules_files: Some(rules_files),
            ..Capabilities::default()
        }
    }

    /// Sends the request with a short `systemMessage`. Without one, Gemini would show the user the whole
    /// request as a warning.
    fn go_on(&self, _: &Event, request: &str) -> Json {
        json!({ "decision": "block", "reason": request, "systemMessage": "memrepo asks whether anything is worth saving" })
    }

    fn deny(&self, _: &Event, reason: &str) -> Json {
        json!({ "decision": "deny", "reason": reason })
    }
}

/// The opening tag of a transcript's first message, which holds the rules files and a listing of the folder.
const CONTEXT_TAG: &str = "<session_context>";

/// Reads one line of a transcript: the header, a message, or a change to earlier messages. Gemini writes a
/// message again as its tools run.
fn read_line(line: &[u8], reading: &mut Reading) -> Option<()> {
    let record: Json = format::json::from_bytes(line).ok()?;
    if let Some(session) = record["sessionId"].as_str() {
        reading.bookmark.session = Some(session.into());
        reading.bookmark.is_ignored = record["kind"] == "subagent";
        // The transcript lies in `PROJECT/chats`, and only a file in `PROJECT` names the folder.
        let root =
            std::fs::read_to_string(reading.file().parent()?.with_file_name(".project_root"));
        reading.place(root.as_deref().ok().map(str::trim), None);
    } else if let Some(id) = record["$rewindTo"].as_str() {
        reading.rewind(prompt_id(reading, id));
    } else if let Some(change) = record.get("$set").or(record.get("$patch")) {
        records::items(&change["messages"])
            .iter()
            .try_for_each(|message| read_message(message, reading))?;
    } else {
        read_message(&record, reading)?;
    }
    Some(())
}

fn prompt_id(reading: &Reading, message: &str) -> String {
    format!(
        "{} {message}",
        reading.bookmark.session.as_deref().unwrap_or_default()
    )
}

fn read_message(message: &Json, reading: &mut Reading) -> Option<()> {
    let (time, content) = (
        records::time(message["timestamp"].as_str())?,
        message.get("content")?,
    );
    match message["type"].as_str()? {
        "user" => {
            let first = records::texts(content).next().unwrap_or_default();
            let is_typed =
                |text: &&str| !text.starts_with(CONTEXT_TAG) && !text.contains("</state_snapshot>");
            let shown = records::texts(message.get("displayContent").unwrap_or(content));
            let before_files = shown
                .take_while(|text| !text.trim_start().starts_with(FILES_FOLLOW))
                .filter_map(|text| text.split(FILES_FOLLOW).next());
            if let Some(typed) = records::typed(reading, before_files.filter(is_typed)) {
                reading.bookmark.is_scripted =
                    first.starts_with(START_TAG) && common::without_additions(first).is_some();
                reading.prompt(prompt_id(reading, message["id"].as_str()?), time, &typed);
            }
        }
        "gemini" => {
            reading.answer(Some(time), &records::texts(content).collect::<String>());
            for call in records::items(&message["toolCalls"])
                .iter()
                .filter(|call| call["status"] == "success" || call["status"] == "error")
            {
                let id = call["id"].as_str()?;
                records::call(reading, id, call["name"].as_str()?, &call["args"]);
                let text = tool::output([&call["result"][0]["functionResponse"]["response"]]);
                let is_own = |line: &&str| {
                    !line.ends_with("untrusted_context>") && !line.starts_with("Process Group")
                };
                let lines = text
                    .lines()
                    .filter(is_own)
                    .map(|line| line.trim_start_matches("Output: "));
                reading.result(
                    id,
                    &lines.collect::<Vec<_>>().join("\n"),
                    call["status"] == "error",
                );
            }
        }
        "info" | "error" | "warning" => {}
        _ => return None,
    }
    Some(())
}
