//! OpenCode. It has plugins in place of hooks, so `opencode.js` turns its events into Claude Code's.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::host::{Host, Ways};
use crate::agents::event::Event;
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, Setting};
use crate::code::rules_files::Reader;
use crate::platform::Homes;

const PLUGIN: &str = include_str!("opencode.js");
/// What stands in the plugin where the command goes.
const COMMAND: &str = r#"["memrepo"]"#;

pub struct OpenCode;

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes
            .named_by("XDG_CONFIG_HOME")
            .unwrap_or(homes.home.join(".config"))
            .join("opencode")
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let fields = json!({ "type": "local", "command": launch.words(&["mcp"]) });
        vec![Setting::new(
            self.folder(homes).join("opencode.json"),
            &["mcp", NAME],
            Change::Server(fields),
        )]
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let plugin = PLUGIN.replacen(COMMAND, &json!(launch.words(&[])).to_string(), 1);
        vec![Setting::file(
            self.folder(homes).join("plugins/memrepo.js"),
            plugin,
        )]
    }

    /// It asks only if the user has a rule for all tools. The last rule that matches counts.
    fn approval(
        &self,
        homes: &Homes,
        _: &Launch,
        settings: &dyn Fn(&Path) -> Json,
    ) -> Vec<Setting> {
        let file = self.folder(homes).join("opencode.json");
        let asks = settings(&file)["permission"]["*"] == "ask";
        Vec::from_iter(asks.then(|| {
            Setting::new(
                file,
                &["permission", &format!("{NAME}_*")],
                Change::Value(json!("allow")),
            )
        }))
    }

    fn is_attended(&self, event: &Event) -> bool {
        event.fields["attended"] == true
    }

    fn ways(&self) -> Ways {
        let rules_files = Reader {
            of_folder: &["AGENTS.md"],
            fallback: &["CLAUDE.md"],
            ..Reader::default()
        };
        Ways {
            keeps_start_on_compaction: true,
            can_hold_commands: false,
            rules_files: Some(rules_files),
            ..Ways::default()
        }
    }
}
