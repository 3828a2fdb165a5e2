//! The commands under "Agents" in `--help`.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;

use super::query;
use crate::agents::hook::{self, Event};
use crate::agents::mcp;
use crate::agents::setup::{Agent, Launch};
use crate::cli::app::App;
use crate::cli::output::{self, FAINT, SLUG};
use crate::cli::table::commands;
use crate::cli::user_config::{self, UserConfig};
use crate::cli::{auto_sync, render};
use crate::code::CodeRepo;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::format::Source;
use crate::ops::context::{self, Briefing, Seen};
use crate::platform::variable;
use crate::session::{Session, Settings};

commands! {
    Setup(Setup),
    Context(Context),
    Hook(Hook),
    Mcp(Mcp),
}

const MAX_EVENT_BYTES: u64 = 16 << 20;

/// Answer an agent's hook event on stdin. It always exits 0
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo hook session-start < event.json")]
pub struct Hook {
    /// The event
    event: hook::Hook,
}

impl Hook {
    pub fn run(self, app: &mut App) -> Result<()> {
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(MAX_EVENT_BYTES)
            .read_to_end(&mut bytes)?;
        let fields = match Source::decode(&bytes).text.trim() {
            "" => json!({}),
            text => serde_json::from_str(text).map_err(|error| {
                Error::new(format!("the event is not JSON of at most 16 MiB: {error}"))
            })?,
        };
        let folder = variable("CLAUDE_PROJECT_DIR")
            .map_or_else(std::env::current_dir, |folder| Ok(folder.into()))?;
        let event = Event {
            hook: self.event,
            fields,
            folder,
        };
        let briefing = match brief(app, &event) {
            // Another process is still making the index.
            Err(error) if error.kind == ErrorKind::IndexBusy => Briefing::default(),
            // Nobody reads a hook's stderr, and a memory that has silently stopped working is worse
            // than none.
            Err(error) if self.event == hook::Hook::SessionStart => Briefing {
                for_person: format!("memrepo: {error}"),
                ..Briefing::default()
            },
            briefing => briefing?,
        };
        app.out.json = true;
        event
            .answer(&briefing)
            .map_or(Ok(()), |answer| app.out.either(&answer, |_| {}))
    }
}

fn brief(app: &App, event: &Event) -> Result<Briefing> {
    let root = app.store_root(false)?;
    let mut session = Session::open(
        &root,
        Settings {
            never_wait: true,
            progress: None,
            ..App::settings(&root)?
        },
    )?;
    let briefing = event.brief(&mut session, UserConfig::load()?.hooks);
    if event.hook == hook::Hook::SessionStart {
        auto_sync::start_if_automatic(&session.store);
    }
    briefing
}

/// Show what the hooks would give an agent, and why
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo context \"add VAT to the invoice\" --file src/billing/vat.rs"
)]
pub struct Context {
    /// A prompt. With neither this nor --file, the start of a session is shown
    prompt: Option<String>,
    /// A file that a tool is about to touch
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
}

impl Context {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (folder, options) = (std::env::current_dir()?, UserConfig::load()?.hooks);
        let repo = CodeRepo::at(&folder);
        let seen = Seen::default();
        let prompt = app.optional_text(&self.prompt)?;
        let files: Vec<_> = self
            .file
            .iter()
            .filter_map(|file| repo.relative(&folder.join(file)))
            .collect();
        app.read(|view, out| {
            let mut briefing = match &prompt {
                Some(prompt) => context::on_prompt(view, prompt, &repo, &seen, options)?,
                None if self.file.is_empty() => context::preview_start(view, &repo)?,
                None => Briefing::default(),
            };
            let for_files = context::on_files(view, &files, &repo, &seen)?;
            briefing.text = format!("{}\n\n{}", briefing.text, for_files.text)
                .trim()
                .into();
            briefing.memories.extend(for_files.memories);
            out.either(&briefing, |out| {
                out.line(if briefing.text.is_empty() {
                    "Nothing would arrive."
                } else {
                    &briefing.text
                });
                if !briefing.memories.is_empty() {
                    render::heading(out, "Why these arrive");
                }
                briefing.memories.iter().for_each(|given| {
                    out.styled(&[(SLUG, &given.slug), (FAINT, &format!(": {}", given.why))])
                });
            })
        })
    }
}

/// Serve MCP on stdin and stdout
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo mcp --store ~/notes")]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, app: &mut App) -> Result<()> {
        mcp::serve(app.opener(false)?)
    }
}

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
            app.session()?.store.root.clone()
        };
        let is_default = UserConfig::load()?
            .store()
            .map_or_else(user_config::default_store, Ok)?
            == store;
        let launch = Launch {
            program: std::env::current_exe()?.display().to_string(),
            options: if is_default {
                Vec::new()
            } else {
                vec!["--store".into(), store.display().to_string()]
            },
        };
        let plans = agents
            .iter()
            .map(|agent| agent.plan(&homes, Some(&launch).filter(|_| !self.remove)))
            .collect::<Result<Vec<_>>>()?;
        if !self.dry_run {
            plans.iter().flatten().try_for_each(|edit| edit.apply())?;
        }
        let objects = agents.iter().zip(&plans).map(|(agent, edits)| {
            let files = edits.iter().map(|edit| {
                let path = edit.path.display().to_string();
                json!({ "path": path, "changed": edit.new_text.is_some() })
            });
            json!({ "agent": agent, "files": files.collect::<Vec<_>>() })
        });
        app.out.either(
            &json!({ "store": store.display().to_string(), "agents": objects.collect::<Vec<_>>() }),
            |out| {
                for edit in plans.iter().flatten() {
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

/// Hooks that start a program which is no longer there.
pub fn setup_faults() -> Vec<String> {
    let Ok(homes) = user_config::homes() else {
        return Vec::new();
    };
    let programs = Agent::value_variants()
        .iter()
        .flat_map(|agent| agent.hooked_programs(&homes));
    let missing =
        programs.filter(|program| Path::new(program).is_absolute() && !Path::new(program).exists());
    missing
        .map(|program| {
            format!("an agent's hook runs {program}, which is gone; run `memrepo setup` again")
        })
        .collect()
}
