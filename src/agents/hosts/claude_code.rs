//! Claude Code.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::common::{self, HOOK_SECONDS};
use super::host::{Capabilities, Host, Speaker};
use super::records;
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, MemorySwitch, Setting};
use crate::agents::tool;
use crate::code::rules_files::{CLAUDE_RULES, Reader};
use crate::format;
use crate::ops::read::extended;
use crate::platform::{Homes, variable};
use crate::sessions::{JsonLines, Reading, Transcripts};

const TOOLS: &str = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell";

pub struct ClaudeCode;

fn settings(homes: &Homes) -> PathBuf {
    homes.claude().join("settings.json")
}

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes.claude()
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        common::server(
            &homes.claude_state(),
            extended(json!({ "type": "stdio" }), launch.server()),
        )
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        // The failure hook also runs on `PostToolUse`, because Claude Code reports a failure before a pipe,
        // as in `tsc | head`, as a success.
        let failures = ["PostToolUseFailure", "PostToolUse"]
            .map(|event| (event, Hook::PostToolUseFailure, Some("Bash|PowerShell")));
        common::grouped_hooks(
            &settings(homes),
            &[&common::bindings(TOOLS)[..], &failures].concat(),
            |hook| {
                let (line, words) = (
                    launch.hook_line(self.name(), hook),
                    launch.hook_words(self.name(), hook),
                );
                // On Windows, Claude Code's shell is Git Bash or PowerShell, and no quoting suits both. So a
                // command that needs quoting is given with `args`, which bypasses the shell.
                match line.starts_with('&') {
                    true => {
                        json!({ "command": words[0], "args": words[1..], "timeout": HOOK_SECONDS })
                    }
                    false => json!({ "command": line, "timeout": HOOK_SECONDS }),
                }
            },
        )
    }

    fn approval(&self, homes: &Homes, _: &Launch, _: &dyn Fn(&Path) -> Json) -> Vec<Setting> {
        let all_tools = Change::Item(json!(format!("mcp__{NAME}")));
        vec![Setting::new(
            settings(homes),
            &["permissions", "allow"],
            all_tools,
        )]
    }

    fn hooks_off(&self, homes: &Homes) -> Option<Setting> {
        Some(Setting::new(
            settings(homes),
            &["disableAllHooks"],
            Change::Value(json!(true)),
        ))
    }

    fn memory_switch(&self, homes: &Homes) -> Option<MemorySwitch> {
        Some(MemorySwitch {
            off: Setting::new(
                settings(homes),
                &["autoMemoryEnabled"],
                Change::Value(json!(false)),
            ),
            is_on_by_default: true,
        })
        .filter(|_| variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY").is_none_or(|value| value != "1"))
    }

    fn transcripts(&self, homes: &Homes) -> Option<Box<dyn Transcripts>> {
        Some(Box::new(JsonLines {
            agent: self.name(),
            folders: vec![(homes.claude().join("projects"), 1)],
            id_of: |file| file.file_name()?.to_str()?.strip_suffix(".jsonl"),
            read_line,
        }))
    }

    fn program(&self) -> &'static str {
        "claude"
    }

    fn runs_this_command(&self) -> bool {
        // Claude Code's editor extensions set this variable in the user's own terminals too.
        variable("CLAUDECODE").is_some() && !std::io::stderr().is_terminal()
    }

    fn is_attended(&self, _: &Event) -> bool {
        match variable("CLAUDE_CODE_SESSION_ATTENDED") {
            Some(attended) => attended != "0",
            None => {
                variable("CLAUDE_CODE_ENTRYPOINT").is_none_or(|entry| !entry.starts_with("sdk-"))
            }
        }
    }

    fn prompt<'e>(&self, event: &'e Event) -> Option<(Speaker, &'e str)> {
        let speaker = match event.text("source") {
            _ if event
                .text("prompt")?
                .trim_start()
                .starts_with("<scheduled-task") =>
            {
                Speaker::Program
            }
            None | Some("user" | "sdk") => Speaker::User,
            Some("loop_wakeup" | "schedule_wakeup") => Speaker::Program,
            Some(_) => return None,
        };
        Some((speaker, common::without_additions(event.text("prompt")?)?))
    }

    fn capabilities(&self) -> Capabilities {
        let rules_files = Reader {
            of_user: &[".claude/CLAUDE.md"],
            of_folder: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
            fallback: &["AGENTS.md"],
            list: Some((CLAUDE_RULES, "md")),
            follows_imports: true,
            reads_above_root: true,
            ..Reader::default()
        };
        Capabilities {
            rules_files: Some(rules_files),
            ..Capabilities::default()
        }
    }

    /// Sends the request as added context, since Claude Code would show the usual `"decision": "block"` to
    /// the user as a hook error.
    fn go_on(&self, event: &Event, request: &str) -> Json {
        self.add_context(event, request)
    }
}

/// A line of a transcript. Most of a line's bytes are in other fields, which are skipped unparsed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    uuid: String,
    timestamp: Option<String>,
    cwd: Option<String>,
    git_branch: Option<String>,
    entrypoint: Option<String>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    origin: Json,
    message: Message,
    attachment: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Option<String>,
    content: Json,
}

/// The record types that are not part of the conversation. A session without a prompt may hold nothing else.
const BOOKKEEPING: &str = "system progress summary file-history-snapshot queue-operation last-prompt mode permission-mode \
    custom-title ai-title agent-name pr-link api-request-route atis-latch cost-state tools-used";
/// The prefixes of the messages that Claude Code itself writes in the user's role.
const NOT_TYPED: [&str; 6] = [
    "<local-command-",
    "[Request interrupted",
    "Operation stopped by hook",
    "Stop hook feedback",
    "<bash-",
    "This session is being continued from",
];
/// The prefix of an approved plan, which is recorded as a prompt although the agent wrote it.
const PLAN: &str = "Implement the following plan:";
/// The text in a refused tool's result that precedes what the user typed when refusing it.
const REFUSAL: &str = "To tell you how to proceed, the user said:";

fn read_line(line: &[u8], reading: &mut Reading) -> Option<()> {
    let record: Record = format::json::from_bytes(line).ok()?;
    if record.is_sidechain {
        reading.skip_prompt();
        return Some(());
    }
    reading.place(record.cwd.as_deref(), record.git_branch.as_deref());
    if let Some(entrypoint) = &record.entrypoint {
        reading.bookmark.is_scripted = entrypoint.starts_with("sdk-");
    }
    let (content, attachment) = (&record.message.content, &record.attachment);
    match record.r#type.as_str() {
        "user" | "assistant" if content.is_null() => return None,
        "user" => {
            read_results(&record, reading);
            read_prompt(&record, content, &record.origin, reading)?;
        }
        "assistant"
            if record.is_api_error_message
                || record.message.model.as_deref() == Some("<synthetic>") => {}
        "assistant" => {
            let time = records::time(record.timestamp.as_deref());
            records::texts(content).for_each(|text| reading.answer(time, text));
            for call in records::items(content)
                .iter()
                .filter(|part| part["type"] == "tool_use")
            {
                records::call(
                    reading,
                    call["id"].as_str()?,
                    call["name"].as_str()?,
                    &call["input"],
                );
            }
        }
        "attachment"
            if attachment["type"] == "queued_command"
                && attachment["commandMode"]
                    .as_str()
                    .is_none_or(|mode| mode == "prompt") =>
        {
            read_prompt(
                &record,
                &attachment["prompt"],
                &attachment["origin"],
                reading,
            )?
        }
        "attachment" => drop(records::note_request(
            reading,
            attachment["content"][0].as_str().unwrap_or_default(),
        )),
        other => {
            return BOOKKEEPING
                .split(' ')
                .any(|kind| kind == other)
                .then_some(());
        }
    }
    Some(())
}

fn read_results(record: &Record, reading: &mut Reading) {
    for result in records::items(&record.message.content) {
        let Some(id) = result["tool_use_id"].as_str() else {
            continue;
        };
        let (text, is_error) = (
            tool::output([&result["content"]]),
            result["is_error"] == true,
        );
        if !is_error || !text.starts_with("The user doesn't want") {
            reading.result(id, &text, is_error);
        } else if let Some(((_, typed), time)) = text
            .split_once(REFUSAL)
            .zip(records::time(record.timestamp.as_deref()))
        {
            records::prompt(
                reading,
                &record.uuid,
                time,
                typed.split("\n\nNote: ").next(),
            );
        }
    }
}

fn read_prompt(
    record: &Record,
    content: &Json,
    origin: &Json,
    reading: &mut Reading,
) -> Option<()> {
    let texts: Vec<_> = records::texts(content).collect();
    let Some(first) = texts.first() else {
        reading.note_message();
        (content[0]["type"] == "image").then(|| reading.skip_prompt());
        return Some(());
    };
    let is_hosts = record.is_meta
        || record.is_compact_summary
        || NOT_TYPED.iter().any(|start| first.starts_with(start));
    if is_hosts || origin["kind"].as_str().is_some_and(|kind| kind != "human") {
        records::note_request(reading, first);
        reading.skip_prompt();
        return Some(());
    }
    let time = records::time(record.timestamp.as_deref())?;
    let id = format!("{} {time}", record.uuid);
    let element = |name: &str| {
        first
            .split_once(&format!("<{name}>"))
            .and_then(|(_, rest)| rest.split('<').next())
    };
    reading.bookmark.is_scripted |= first.starts_with("<scheduled-task");
    if let Some(plan) = first.strip_prefix(PLAN) {
        reading.prompt(
            id,
            time,
            &format!(
                "{PLAN} {}",
                plan.trim_start_matches(['\n', ' ', '#'])
                    .lines()
                    .next()
                    .unwrap_or_default()
            ),
        );
        reading.answer(Some(time), plan);
    } else if let Some(command) =
        element("command-name").filter(|_| first.starts_with("<command-message>"))
    {
        // Only a skill counts as a prompt. Its record starts with `<command-message>`, while that of a
        // built-in command such as `/exit` starts with `<command-name>`.
        reading.prompt(
            id,
            time,
            &format!("{command} {}", element("command-args").unwrap_or_default()),
        );
    } else {
        records::prompt(reading, &id, time, texts);
    }
    Some(())
}
