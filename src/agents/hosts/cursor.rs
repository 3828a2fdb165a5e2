//! Cursor.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::common::{self, HOOK_SECONDS};
use super::host::{Capabilities, Host};
use crate::agents::event::{Event, Hook};
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, Setting};
use crate::code::rules_files::{CURSOR_RULES, Reader};
use crate::ops::read::extended;
use crate::platform::{Homes, variable};

const BINDINGS: [common::Binding; 5] = [
    ("sessionStart", Hook::SessionStart, None),
    ("beforeSubmitPrompt", Hook::UserPromptSubmit, None),
    ("postToolUse", Hook::PostToolUse, Some("Read|Write|Shell")),
    ("preCompact", Hook::PreCompact, None),
    ("stop", Hook::Stop, None),
];

pub struct Cursor;

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes.home.join(".cursor")
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        common::server(
            &self.folder(homes).join("mcp.json"),
            extended(json!({ "type": "stdio" }), launch.server()),
        )
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let file = self.folder(homes).join("hooks.json");
        let hooks = BINDINGS.map(|(event, hook, tools)| {
            let entry = json!({ "type": "command", "command": launch.hook_line(self.name(), hook), "timeout": HOOK_SECONDS });
            Setting::new(&file, &["hooks", event], Change::Hook(common::with_matcher(entry, tools)))
        });
        [Setting::new(&file, &["version"], Change::Default(json!(1)))]
            .into_iter()
            .chain(hooks)
            .collect()
    }

    /// Adds our tools to `mcpAllowlist` in `permissions.json`, but only if that list exists. Creating it
    /// would override the list in Cursor's settings window.
    fn approval(
        &self,
        homes: &Homes,
        _: &Launch,
        settings: &dyn Fn(&Path) -> Json,
    ) -> Vec<Setting> {
        let all_tools = Change::Item(json!(format!("{NAME}:*")));
        let setting = Setting::new(
            self.folder(homes).join("permissions.json"),
            &["mcpAllowlist"],
            all_tools,
        );
        Vec::from_iter(
            setting
                .value_in(&settings(&setting.file))
                .is_array()
                .then_some(setting),
        )
    }

    fn client_name(&self) -> &'static str {
        "cursor-vscode"
    }

    fn runs_this_command(&self) -> bool {
        variable("CURSOR_AGENT").is_some()
    }

    fn has_sent(&self, event: &Event) -> bool {
        event.text("cursor_version").is_some() || event.name().starts_with(char::is_lowercase)
    }

    fn is_attended(&self, event: &Event) -> bool {
        event.fields["is_background_agent"] != true
    }

    fn capabilities(&self) -> Capabilities {
        let rules_files = Reader {
            of_folder: &["AGENTS.md", ".cursorrules"],
            list: Some((CURSOR_RULES, "mdc")),
            ..Reader::default()
        };
        Capabilities {
            shows_messages: false,
            can_hold_commands: false,
            rules_files: Some(rules_files),
            ..Capabilities::default()
        }
    }

    /// Gives the context in both Cursor's and Claude Code's format, since Cursor also runs the hooks that are
    /// registered for Claude Code.
    fn add_context(&self, event: &Event, text: &str) -> Json {
        extended(
            common::additional_context(event, text),
            json!({ "additional_context": text }),
        )
    }

    fn go_on(&self, _: &Event, request: &str) -> Json {
        json!({ "decision": "block", "reason": request, "followup_message": request })
    }
}
