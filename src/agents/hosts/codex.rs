//! Codex.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::common::{self, HOOK_SECONDS};
use super::host::{Capabilities, Host};
use super::records;
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, MemorySwitch, Setting};
use crate::agents::tool;
use crate::code::output;
use crate::code::rules_files::Reader;
use crate::format;
use crate::ops::read::extended;
use crate::platform::process;
use crate::platform::{Homes, variable};
use crate::sessions::{Action, JsonLines, Reading, Transcripts};

/// The environment variables that Codex is told to pass to our MCP server, since by default it passes almost
/// none. Without them the server would use another store, and git could neither sign nor push.
const PASSED_ON: &str = "MEMREPO_DIR CODEX_HOME CLAUDE_CONFIG_DIR GEMINI_CLI_HOME COPILOT_HOME \
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR \
    SSH_AUTH_SOCK GNUPGHOME DBUS_SESSION_BUS_ADDRESS GIT_CONFIG_GLOBAL GIT_SSH GIT_SSH_COMMAND \
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL SSL_CERT_FILE GIT_SSL_CAINFO \
    HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy";
/// The most that is read of a transcript's first line, which is long because it holds the model's
/// instructions.
const MAX_HEADER_BYTES: u64 = 1 << 20;

pub struct Codex;

fn config(homes: &Homes) -> PathBuf {
    homes.codex().join("config.toml")
}

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes.codex()
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let variables = json!({ "env_vars": Vec::from_iter(PASSED_ON.split_whitespace()) });
        vec![Setting::new(
            config(homes),
            &["mcp_servers", NAME],
            Change::Server(extended(launch.server(), variables)),
        )]
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        // Codex has no event for a failed tool and gives no exit code, so the failure hook runs after every
        // shell command and looks at the output.
        let failure = ("PostToolUse", Hook::PostToolUseFailure, Some("Bash"));
        let bindings = [
            &common::bindings("apply_patch|Edit|Write|Bash")[..],
            &[failure],
        ]
        .concat();
        common::grouped_hooks(
            &homes.codex().join("hooks.json"),
            &bindings,
            |hook| json!({ "command": launch.hook_line(self.name(), hook), "timeout": HOOK_SECONDS }),
        )
    }

    /// Approves the tools and trusts the hooks. Codex skips a hook until `config.toml` has its hash, under a
    /// key made of the hook's file, event and position in that event's list.
    fn approval(
        &self,
        homes: &Homes,
        launch: &Launch,
        settings: &dyn Fn(&Path) -> Json,
    ) -> Vec<Setting> {
        let set = |keys: &[&str], value: String| {
            Setting::new(config(homes), keys, Change::Value(value.into()))
        };
        let trust = |hook: Setting| {
            let Change::Hook(group) = &hook.change else {
                return None;
            };
            let place = hook
                .value_in(&settings(&hook.file))
                .as_array()?
                .iter()
                .position(|other| other == group)?;
            let event = snake_case(hook.keys.last()?);
            let key = format!("{}:{event}:{place}:0", hook.file.display());
            Some(set(
                &["hooks", "state", &key, "trusted_hash"],
                trusted_hash(&event, group),
            ))
        };
        let tools = set(
            &["mcp_servers", NAME, "default_tools_approval_mode"],
            "approve".into(),
        );
        [tools]
            .into_iter()
            .chain(self.hooks(homes, launch).into_iter().filter_map(trust))
            .collect()
    }

    fn hooks_off(&self, homes: &Homes) -> Option<Setting> {
        Some(Setting::new(
            config(homes),
            &["features", "hooks"],
            Change::Value(json!(false)),
        ))
    }

    fn memory_switch(&self, homes: &Homes) -> Option<MemorySwitch> {
        Some(MemorySwitch {
            off: Setting::new(
                config(homes),
                &["features", "memories"],
                Change::Value(json!(false)),
            ),
            is_on_by_default: false,
        })
    }

    fn transcripts(&self, homes: &Homes) -> Option<Box<dyn Transcripts>> {
        Some(Box::new(JsonLines {
            agent: self.name(),
            folders: vec![
                (homes.codex().join("sessions"), 3),
                (homes.codex().join("archived_sessions"), 0),
            ],
            id_of: |file| {
                file.file_name()?
                    .to_str()?
                    .strip_prefix("rollout-")?
                    .trim_end_matches(".zst")
                    .strip_suffix(".jsonl")
            },
            read_line,
        }))
    }

    fn client_name(&self) -> &'static str {
        "codex-mcp-client"
    }

    fn runs_this_command(&self) -> bool {
        variable("CODEX_THREAD_ID")
            .or(variable("CODEX_SANDBOX"))
            .is_some()
    }

    /// Whether a person runs the session. The event does not say what started it, so this reads the
    /// transcript's header. `codex exec --ephemeral` writes no transcript, and counts as unattended.
    fn is_attended(&self, event: &Event) -> bool {
        let header = || {
            let file = File::open(event.text("transcript_path")?).ok()?;
            let line = BufReader::new(file.take(MAX_HEADER_BYTES))
                .lines()
                .next()?
                .ok()?;
            serde_json::from_str::<Json>(&line).ok()
        };
        // The process is checked too, because `codex exec resume` continues a transcript whose header may say
        // that a person started it.
        let is_exec = process::ancestor("codex").is_some_and(|codex| {
            codex
                .arguments
                .iter()
                .any(|word| word == "exec" || word == "e")
        });
        !is_exec && header().is_some_and(|header| !is_scripted(&header["payload"]))
    }

    fn capabilities(&self) -> Capabilities {
        let rules_files = Reader {
            of_user: &[".codex/AGENTS.md"],
            of_folder: &["AGENTS.override.md", "AGENTS.md"],
            reads_one_per_folder: true,
            skips_subfolders: true,
            ..Reader::default()
        };
        Capabilities {
            counts_bytes: true,
            rules_files: Some(rules_files),
            ..Capabilities::default()
        }
    }
}

fn snake_case(name: &str) -> String {
    let letters = name.char_indices().flat_map(|(at, c)| {
        (at > 0 && c.is_uppercase())
            .then_some('_')
            .into_iter()
            .chain(c.to_lowercase())
    });
    letters.collect()
}

/// The hash by which Codex trusts a group of hooks: SHA-256 of the group as JSON with sorted keys, with the
/// event's name added and the defaults filled in.
fn trusted_hash(event: &str, group: &Json) -> String {
    let mut identity = extended(group.clone(), json!({ "event_name": event }));
    identity["hooks"][0]["async"] = json!(false);
    identity.sort_all_objects();
    let digits: String = Sha256::digest(identity.to_string())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("sha256:{digits}")
}

/// Whether a transcript's header says that a program has started the session.
fn is_scripted(header: &Json) -> bool {
    let [originator, source] =
        ["originator", "source"].map(|key| header[key].as_str().unwrap_or_default());
    ["exec", "mcp"].contains(&source) || originator.contains("exec") || originator.contains("sdk")
}

/// The heading before the user's words in a prompt from the editor extension, which lists the open files
/// above it.
const REQUEST_HEADING: &str = "## My request for Codex:";

/// Reads one line of a transcript. Codex records each message twice: as sent to the model, and as an event.
/// In some versions each form has data that the other lacks, so both are read, and the digest keeps one copy.
fn read_line(line: &[u8], reading: &mut Reading) -> Option<()> {
    let record: Json = format::json::from_bytes(line).ok()?;
    let (payload, time) = (
        &record["payload"],
        records::time(record["timestamp"].as_str()),
    );
    match record["type"].as_str()? {
        // Only the first header counts, since a fork may repeat the header of the session it was forked from.
        "session_meta" if reading.bookmark.session.is_none() => {
            reading.bookmark.session = Some(payload["id"].as_str()?.into());
            reading.bookmark.is_scripted = is_scripted(payload);
            reading.bookmark.is_ignored = payload["source"].get("subagent").is_some();
            reading.place(payload["cwd"].as_str(), payload["git"]["branch"].as_str());
        }
        "turn_context" => reading.bookmark.turn = payload["turn_id"].as_str().map(str::to_owned),
        "response_item" => read_response_item(payload, time?, reading)?,
        "event_msg" => read_event(payload, time?, reading)?,
        "session_meta" | "compacted" | "world_state" => {}
        _ => return None,
    }
    Some(())
}

fn read_prompt<'t>(
    texts: impl Iterator<Item = &'t str>,
    time: format::Instant,
    reading: &mut Reading,
) {
    // A fork's copy of a turn may have a new time, but keeps the turn's id.
    let id = reading.bookmark.turn.clone().unwrap_or(time.to_string());
    records::prompt(
        reading,
        &id,
        time,
        texts.filter_map(|text| text.rsplit(REQUEST_HEADING).next()),
    );
}

fn read_response_item(item: &Json, time: format::Instant, reading: &mut Reading) -> Option<()> {
    let texts = || records::texts(&item["content"]);
    match (item["type"].as_str()?, item["role"].as_str()) {
        ("message", Some("assistant")) => texts().for_each(|text| reading.answer(Some(time), text)),
        ("message", _) if texts().any(|text| records::note_request(reading, text)) => {}
        ("message", Some("user")) => {
            let origin = &item["internal_chat_message_metadata_passthrough"]["content_item_metadata"]
                [0]["provenance"]["type"];
            let is_typed = |text: &&str| {
                !text.starts_with('<') && !text.starts_with("# AGENTS.md instructions")
            };
            if origin != "harness" && texts().any(|text| is_typed(&text)) {
                read_prompt(texts().filter(is_typed), time, reading);
            }
        }
        ("function_call" | "custom_tool_call", _) => {
            let name = format!(
                "{}{}",
                item["namespace"].as_str().unwrap_or_default(),
                item["name"].as_str()?
            );
            let arguments = item["arguments"]
                .as_str()
                .and_then(|json| serde_json::from_str(json).ok());
            records::call(
                reading,
                item["call_id"].as_str()?,
                &name,
                arguments.as_ref().unwrap_or(&item["input"]),
            );
        }
        ("function_call_output" | "custom_tool_call_output", _) => {
            let text = tool::output([&item["output"]]);
            let wrapped: Json = serde_json::from_str(&text).unwrap_or_default();
            let has_failed = wrapped["metadata"]["exit_code"]
                .as_i64()
                .is_some_and(|code| code != 0)
                || output::has_failed(&text);
            let plain = wrapped["output"]
                .as_str()
                .or(text.split_once("\nOutput:\n").map(|(_, output)| output));
            reading.result(
                item["call_id"].as_str()?,
                plain.unwrap_or(&text),
                has_failed,
            );
        }
        _ => {}
    }
    Some(())
}

fn read_event(event: &Json, time: format::Instant, reading: &mut Reading) -> Option<()> {
    let item = &event["item"];
    match (event["type"].as_str()?, item["type"].as_str()) {
        ("task_started", _) => {
            reading.bookmark.turn = event["turn_id"].as_str().map(str::to_owned);
            // A script may resume a person's session, and the reverse, so each turn is classified separately.
            match event["turn_attribution"]["turn_trigger"].as_str() {
                Some("exec") => reading.bookmark.is_scripted = true,
                Some("user") => reading.bookmark.is_scripted = false,
                _ => {}
            }
        }
        ("user_message", _) => read_prompt(records::texts(&event["message"]), time, reading),
        ("agent_message", _) => reading.answer(Some(time), event["message"].as_str()?),
        ("item_completed", Some("UserMessage")) => {
            read_prompt(records::texts(&item["content"]), time, reading)
        }
        ("item_completed", Some(kind @ ("CommandExecution" | "FileChange"))) => {
            let action = match kind {
                "FileChange" => Action::Edit(
                    item["changes"]
                        .as_object()?
                        .keys()
                        .map(|file| reading.folder().join(file))
                        .collect(),
                ),
                _ => Action::Command(item["command"].as_array()?.last()?.as_str()?.into()),
            };
            let id = item["id"].as_str()?;
            reading.call(id, Some(action));
            reading.result(
                id,
                item["aggregated_output"].as_str().unwrap_or_default(),
                item["status"] != "completed",
            );
        }
        _ => {}
    }
    Some(())
}
