//! The commands under "Agents" in `help --all`.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use serde_json::{Value as Json, json};

use super::{review, setup, stats};
use crate::agents::event::{self, Event};
use crate::agents::hosts::{self, Host};
use crate::agents::{hook, mcp};
use crate::cli::app::App;
use crate::cli::output::{FAINT, SLUG};
use crate::cli::table::commands;
use crate::cli::user_config::UserConfig;
use crate::cli::{auto_sync, render};
use crate::code::CodeRepo;
use crate::code::output::error_lines;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Source;
use crate::format::json::MAX_MESSAGE_BYTES;
use crate::ops::context::{self, Briefing, Prompt, Seen, ToolUse};
use crate::platform::variable;
use crate::stores::{Settings, Stores};

commands! {
    Setup(setup::Setup),
    Review(review::Review),
    Stats(stats::Stats),
    Context(Context),
    Hook(Hook),
    Mcp(Mcp),
}

/// Answer an agent's hook event on stdin. It always exits 0
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo hook session-start < event.json")]
pub struct Hook {
    /// The event
    event: event::Hook,
    /// The agent that sends the event. By default it is inferred from the event, or else is claude-code
    #[arg(long)]
    agent: Option<String>,
}

impl Hook {
    pub fn run(self, app: &mut App) -> Result<()> {
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(MAX_MESSAGE_BYTES as u64)
            .read_to_end(&mut bytes)?;
        if variable(crate::ops::read::HOOKS_VARIABLE)
            .is_some_and(|value| value.eq_ignore_ascii_case("off"))
        {
            return Ok(());
        }
        let fields = match Source::decode(&bytes).text.trim() {
            "" => json!({}),
            text => crate::format::json::message(text.as_bytes()).map_err(|error| {
                Error::new(format!("the event is not JSON of at most 16 MiB: {error}"))
            })?,
        };
        let project = variable("CLAUDE_PROJECT_DIR");
        let mut event = Event {
            hook: self.event,
            fields,
            folder: project.map_or_else(std::env::current_dir, |folder| Ok(folder.into()))?,
        };
        let registered_for = self.agent.as_deref().and_then(hosts::named);
        let host = hosts::sender(&event, registered_for);
        // Some hosts also run the hooks that are registered for another host. If such a host has memrepo's
        // hooks itself, it would get each answer twice.
        if registered_for.is_some_and(|other| other.name() != host.name()) && setup::has_hooks(host)
        {
            return Ok(());
        }
        if let Some(id) = host.first_session_id(&event) {
            event.fields["session_id"] = json!(id);
        }
        let answer = match respond(app, host, &event) {
            // Another process is still making the index.
            Err(error) if error.kind == ErrorKind::IndexBusy => None,
            // The error is shown to the user, since nobody reads a hook's stderr, and a memory that has
            // silently stopped working is worse than none.
            Err(error) if self.event == event::Hook::SessionStart => {
                Some(json!({ "systemMessage": format!("memrepo: {error}") }))
            }
            answer => answer?,
        };
        app.out.json = true;
        answer.map_or(Ok(()), |answer| app.out.either(&answer, |_| {}))
    }
}

fn respond(app: &App, host: &dyn Host, event: &Event) -> Result<Option<Json>> {
    let root = app.store_root(false)?;
    let settings = Settings {
        never_wait: true,
        progress: None,
        agent: None,
        folder: Some(event.folder().into()),
        ..App::settings(&root)?
    };
    let mut stores = Stores::open(&root, settings)?;
    let options = UserConfig::load()?.hooks;
    let answer = hook::Call {
        host,
        event,
        options,
    }
    .respond(&mut stores);
    if event.hook == event::Hook::SessionStart {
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
    /// The output of a command that has failed. `-` reads it from stdin
    #[arg(
        long,
        value_name = "TEXT",
        conflicts_with = "prompt",
        allow_hyphen_values = true
    )]
    error: Option<String>,
    /// Show what this agent would get, leaving out the rules that it loads from its own files
    #[arg(long, value_parser = setup::host_parser())]
    agent: Option<&'static dyn Host>,
}

impl Context {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (folder, options) = (std::env::current_dir()?, UserConfig::load()?.hooks);
        let repo = CodeRepo::at(&folder);
        let (mut seen, prompt) = (Seen::default(), app.optional_text(&self.prompt)?);
        let error = app.optional_text(&self.error)?;
        if let Some(host) = self.agent {
            hook::fit_to_host(&mut seen, host, &folder);
        }
        let mut tool = ToolUse {
            files: self.file.iter().map(|file| folder.join(file)).collect(),
            command: self.command.as_deref().map(|line| (line, folder.as_path())),
        };
        let mut briefing = Briefing::default();
        app.read(|view, _| {
            briefing = match &prompt {
                Some(text) => {
                    let prompt = Prompt {
                        text,
                        folder: &folder,
                        files: Vec::new(),
                    };
                    tool.files.extend(prompt.files_elsewhere(&repo).files);
                    let mut briefing = context::on_prompt(view, &prompt, &repo, &seen, options)?;
                    briefing.append(context::reminder_to_save(text, 1, options));
                    briefing
                }
                None if error.is_some() && !options.related => Briefing::default(),
                None if error.is_some() => context::on_failure(
                    view,
                    &error_lines(error.as_deref().unwrap_or_default(), true),
                    &repo,
                    &seen,
                )?,
                None if self.file.is_empty() && self.command.is_none() => {
                    context::preview_start(view, &repo, &seen)?
                }
                None => Briefing::default(),
            };
            Ok(())
        })?;
        let mut for_tool = Briefing::default();
        if !tool.files.is_empty() || tool.command.is_some() {
            context::on_tool_anywhere(app.stores()?, &tool, &repo, &mut seen, &mut for_tool)?;
        }
        briefing.append(for_tool);
        app.out.either(&briefing, |out| {
            out.line(if briefing.text.is_empty() {
                "Nothing would arrive."
            } else {
                &briefing.text
            });
            if !briefing.memories.is_empty() {
                render::heading(out, "Why these arrive");
            }
            for given in &briefing.memories {
                out.styled(&[(SLUG, &given.name), (FAINT, &format!(": {}", given.why))]);
            }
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
