//! Codex.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::common::{self, HOOK_SECONDS};
use super::host::{Host, Ways};
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, MemorySwitch, Setting};
use crate::code::rules_files::Reader;
use crate::ops::read::extended;
use crate::platform::process;
use crate::platform::{Homes, variable};

/// Codex starts a server with almost no environment. Without these, ours would use another store, and
/// git could neither sign nor push.
const PASSED_ON: &str = "MEMREPO_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR \
    SSH_AUTH_SOCK GNUPGHOME DBUS_SESSION_BUS_ADDRESS GIT_CONFIG_GLOBAL GIT_SSH GIT_SSH_COMMAND \
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL SSL_CERT_FILE GIT_SSL_CAINFO \
    HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy";
/// The first line of a transcript also holds the model's instructions.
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
        // It has no event for a failure, and gives no exit code, so the output has to show it.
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

    fn client_name(&self) -> &'static str {
        "codex-mcp-client"
    }

    fn runs_this_command(&self) -> bool {
        variable("CODEX_THREAD_ID")
            .or(variable("CODEX_SANDBOX"))
            .is_some()
    }

    /// Only the transcript says what started the session. `codex exec --ephemeral` has none.
    fn is_attended(&self, event: &Event) -> bool {
        let header = || {
            let file = File::open(event.text("transcript_path")?).ok()?;
            let line = BufReader::new(file.take(MAX_HEADER_BYTES))
                .lines()
                .next()?
                .ok()?;
            serde_json::from_str::<Json>(&line).ok()
        };
        // `codex exec resume` goes on in the transcript of a session that a person may have begun.
        let is_exec = process::ancestor("codex").is_some_and(|codex| {
            codex
                .arguments
                .iter()
                .any(|word| word == "exec" || word == "e")
        });
        !is_exec
            && header().is_some_and(|header| {
                let originator = header["payload"]["originator"].as_str().unwrap_or_default();
                let source = header["payload"]["source"].as_str().unwrap_or_default();
                !["exec", "mcp"].contains(&source)
                    && !originator.contains("exec")
                    && !originator.contains("sdk")
            })
    }

    fn ways(&self) -> Ways {
        let rules_files = Reader {
            of_user: &[".codex/AGENTS.md"],
            of_folder: &["AGENTS.override.md", "AGENTS.md"],
            reads_one_per_folder: true,
            skips_subfolders: true,
            ..Reader::default()
        };
        Ways {
            counts_bytes: true,
            rules_files: Some(rules_files),
            ..Ways::default()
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

/// Codex hashes a group as JSON with sorted keys, the event's name, and its defaults filled in.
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
