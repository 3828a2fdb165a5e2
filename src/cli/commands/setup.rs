//! `setup`

use clap::{Args, ValueEnum};
use serde_json::json;

use super::query;
use crate::agents::setup::{self, Agent, Launch, Wiring};
use crate::cli::app::App;
use crate::cli::output;
use crate::cli::user_config::{self, UserConfig};
use crate::error::{Result, bail};
use crate::platform::own_path;
use crate::stores::Stores;

/// Register the hooks and the MCP server with your agents
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo setup claude-code")]
pub struct Setup {
    /// By default, each of these that is on this machine
    agent: Option<Agent>,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
    /// Take them out again
    #[arg(long)]
    remove: bool,
}

impl Setup {
    pub fn run(self, app: &mut App) -> Result<()> {
        let homes = user_config::homes()?;
        let installed = || {
            Agent::value_variants()
                .iter()
                .copied()
                .filter(|agent| agent.is_installed(&homes))
                .collect()
        };
        let agents: Vec<_> = self.agent.map_or_else(installed, |agent| vec![agent]);
        if agents.is_empty() {
            bail!("found no agent's settings on this machine";
                "name one, such as `memrepo setup claude-code`");
        }
        let store = if self.remove {
            app.store_root(true)?
        } else {
            app.stores()?.first().store().root.clone()
        };
        let is_default = UserConfig::load()?
            .store()
            .map_or_else(user_config::default_store, Ok)?
            == store;
        let Some(program) = own_path() else {
            bail!("the path of this program cannot be found")
        };
        let launch = Launch {
            program: program.display().to_string(),
            options: if is_default {
                Vec::new()
            } else {
                vec!["--store".into(), store.display().to_string()]
            },
        };
        let plans = setup::plan(&agents, &homes, Some(&launch).filter(|_| !self.remove))?;
        let edits = || plans.iter().flat_map(|(_, edits)| edits);
        if !self.dry_run {
            // The hooks keep what they know of a session in the store's git folder.
            if !self.remove && !app.stores()?.first().exists() {
                Stores::init(&store, false, App::settings(&store)?)?;
            }
            edits().try_for_each(|edit| edit.apply())?;
        }
        let objects = plans.iter().map(|(agent, edits)| {
            let files = edits.iter().map(|edit| {
                let path = edit.path.display().to_string();
                json!({ "path": path, "changed": edit.new_text.is_some() })
            });
            json!({ "agent": agent, "files": files.collect::<Vec<_>>() })
        });
        app.out.either(
            &json!({ "store": store.display().to_string(), "agents": objects.collect::<Vec<_>>() }),
            |out| {
                for edit in edits() {
                    let verb = if edit.new_text.is_none() {
                        "Nothing to change in"
                    } else if self.dry_run {
                        "Would change"
                    } else {
                        "Changed"
                    };
                    out.line(&format!("{verb} {}", edit.path.display()));
                }
                if !self.remove {
                    out.line(&format!(
                        "From their next session on, agents use the store at {}.",
                        store.display()
                    ));
                }
            },
        )?;
        if !self.remove && agents.contains(&Agent::Codex) {
            output::notice("Codex skips new hooks until you trust them with /hooks");
        }
        if self.remove {
            Ok(())
        } else {
            query::offer_command()
        }
    }
}

/// The agents that are set up on this machine.
pub fn wiring() -> Vec<Wiring> {
    user_config::homes()
        .map(|homes| setup::wiring(&homes))
        .unwrap_or_default()
}
