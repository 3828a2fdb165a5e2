//! Claude Code.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::common::{self, HOOK_SECONDS};
use super::host::{Host, Speaker, Ways};
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, MemorySwitch, Setting};
use crate::code::rules_files::{CLAUDE_RULES, Reader};
use crate::ops::read::extended;
use crate::platform::{Homes, variable};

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
        let failure = (
            "PostToolUseFailure",
            Hook::PostToolUseFailure,
            Some("Bash|PowerShell"),
        );
        common::grouped_hooks(
            &settings(homes),
            &[&common::bindings(TOOLS)[..], &[failure]].concat(),
            |hook| {
                let (line, words) = (
                    launch.hook_line(self.name(), hook),
                    launch.hook_words(self.name(), hook),
                );
                // On Windows its shell is Git Bash or PowerShell, and no quoting suits both. `args` needs no shell.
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

    fn runs_this_command(&self) -> bool {
        // Its editor extensions set this in the person's terminals too.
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

    fn ways(&self) -> Ways {
        let rules_files = Reader {
            of_user: &[".claude/CLAUDE.md"],
            of_folder: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
            fallback: &["AGENTS.md"],
            list: Some((CLAUDE_RULES, "md")),
            follows_imports: true,
            reads_above_root: true,
            ..Reader::default()
        };
        Ways {
            rules_files: Some(rules_files),
            ..Ways::default()
        }
    }

    /// Claude Code would show the usual `"decision": "block"` to the user as a hook's error.
    fn go_on(&self, event: &Event, request: &str) -> Json {
        self.add_context(event, request)
    }
}
