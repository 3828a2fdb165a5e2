//! The commands under "Agents" in `--help`.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use serde_json::{Value as Json, json};

use super::{review, setup};
use crate::agents::hook::{self, Event};
use crate::agents::mcp;
use crate::cli::app::App;
use crate::cli::output::{FAINT, SLUG};
use crate::cli::table::commands;
use crate::cli::user_config::UserConfig;
use crate::cli::{auto_sync, render};
use crate::code::CodeRepo;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Source;
use crate::ops::context::{self, Briefing, Prompt, Seen, ToolUse};
use crate::platform::variable;
use crate::stores::{Settings, Stores};

commands! {
    Setup(setup::Setup),
    Review(review::Review),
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
            text => crate::format::json::from_bytes(text.as_bytes()).map_err(|error| {
                Error::new(format!("the event is not JSON of at most 16 MiB: {error}"))
            })?,
        };
        let project = variable("CLAUDE_PROJECT_DIR");
        let event = Event {
            hook: self.event,
            fields,
            has_project_dir: project.is_some(),
            folder: project.map_or_else(std::env::current_dir, |folder| Ok(folder.into()))?,
        };
        let answer = match respond(app, &event) {
            // Another process is still making the index.
            Err(error) if error.kind == ErrorKind::IndexBusy => None,
            // Nobody reads a hook's stderr, and a memory that has silently stopped working is worse
            // than none.
            Err(error) if self.event == hook::Hook::SessionStart => {
                hook::tell_person(&event, format!("memrepo: {error}"))
            }
            answer => answer?,
        };
        app.out.json = true;
        answer.map_or(Ok(()), |answer| app.out.either(&answer, |_| {}))
    }
}

fn respond(app: &App, event: &Event) -> Result<Option<Json>> {
    let root = app.store_root(false)?;
    let settings = Settings {
        never_wait: true,
        progress: None,
        agent: None,
        folder: Some(event.folder().into()),
        ..App::settings(&root)?
    };
    let mut stores = Stores::open(&root, settings)?;
    let answer = hook::respond(event, &mut stores, UserConfig::load()?.hooks);
    if event.hook == hook::Hook::SessionStart {
        for open in stores.each() {
            auto_sync::start_if_automatic(open.store());
        }
    }
    answer
}

/// Show what the hooks would give an agent, and why
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo context \"add VAT to the invoice\" --file src/billing/vat.rs"
)]
pub struct Context {
    /// A prompt. With no prompt, file or command, the start of a session is shown
    prompt: Option<String>,
    /// A file that a tool is about to touch
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// A shell command that is about to run
    #[arg(long, value_name = "LINE")]
    command: Option<String>,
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
        let tool = ToolUse {
            files,
            command: self.command.as_deref().map(|line| (line, folder.as_path())),
        };
        app.read(|view, out| {
            let mut briefing = match &prompt {
                Some(text) => {
                    let prompt = Prompt {
                        text,
                        folder: &folder,
                        files: Vec::new(),
                    };
                    context::on_prompt(view, &prompt, &repo, &seen, options)?
                }
                None if self.file.is_empty() && self.command.is_none() => {
                    context::preview_start(view, &repo)?
                }
                None => Briefing::default(),
            };
            let for_tool = context::on_tool(view, &tool, &repo, &seen)?;
            briefing.text = format!("{}\n\n{}", briefing.text, for_tool.text)
                .trim()
                .into();
            briefing.memories.extend(for_tool.memories);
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
                    out.styled(&[(SLUG, &given.name), (FAINT, &format!(": {}", given.why))])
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
