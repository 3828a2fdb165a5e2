//! Claude Desktop, which has MCP servers and no hooks.

use std::path::PathBuf;

use super::common::{self};
use super::host::Host;
use crate::agents::event::Event;
use crate::agents::launch::Launch;
use crate::agents::setting::Setting;
use crate::platform::Homes;

pub struct ClaudeDesktop;

impl Host for ClaudeDesktop {
    fn name(&self) -> &'static str {
        "claude-desktop"
    }

    /// The settings folder. When installed as an MSIX package, Claude Desktop reads a private copy of the
    /// application data folder.
    fn folder(&self, homes: &Homes) -> PathBuf {
        let package = homes
            .named_by("LOCALAPPDATA")
            .map(|data| data.join("Packages/Claude_pzs8sxrjxfjjc"));
        match package.filter(|package| package.is_dir()) {
            Some(package) => package.join("LocalCache/Roaming/Claude"),
            None => homes.applications.join("Claude"),
        }
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        common::server(
            &self.folder(homes).join("claude_desktop_config.json"),
            launch.server(),
        )
    }

    fn hooks(&self, _: &Homes, _: &Launch) -> Vec<Setting> {
        Vec::new()
    }

    fn client_name(&self) -> &'static str {
        "claude-ai"
    }

    fn is_attended(&self, _: &Event) -> bool {
        true
    }
}
