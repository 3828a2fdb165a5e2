//! The commands, how `--help` groups them, and the arguments that several of them share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, CommandFactory, Parser, Subcommand};

use super::app::App;
use super::commands::{
    agents, browse, change, decision, doctor, domain, edit, entity, find, goal, graph, history,
    import, learn, loose, model, overview, reminder, rule, store, sync,
};
use crate::error::{AtPath, Result};
use crate::format::{Edge, Kind, Memory, Value, split_commas};
use crate::index::Life;
use crate::ops::write::Draft;
use crate::session::Selection;
use crate::store::Allow;

const GROUPS: &[(&str, &[&str])] = &[
    (
        "Record",
        &[
            "learn", "decision", "rule", "entity", "goal", "reminder", "domain",
        ],
    ),
    (
        "Find",
        &[
            "recall", "show", "list", "orient", "graph", "log", "browse", "model",
        ],
    ),
    (
        "Change",
        &[
            "revise",
            "edit",
            "connect",
            "disconnect",
            "forget",
            "restore",
            "undo",
        ],
    ),
    ("Agents", &["setup", "context", "hook", "mcp"]),
    ("Sync", &["clone", "sync", "resolve"]),
    ("Move in and out", &["memory", "import", "export"]),
    (
        "Look after the store",
        &[
            "init",
            "status",
            "commit",
            "audit",
            "doctor",
            "index",
            "completions",
            "man",
        ],
    ),
];

/// One lasting memory for you and your coding agents: Markdown files in git
#[derive(Parser)]
#[command(name = "memrepo", version, arg_required_else_help = true)]
#[command(
    after_help = "Example:\n  memrepo learn \"Deploys freeze on Fridays\" --domain ops\n  memrepo recall \"when can we deploy?\""
)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args, Clone, Default)]
pub struct Global {
    /// The store to use, in place of $MEMREPO_DIR or the default
    #[arg(long, global = true, value_name = "DIR", display_order = 900)]
    pub store: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 901)]
    pub json: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    Learn(learn::Learn),
    /// Log, change and find decisions
    #[command(subcommand)]
    Decision(decision::Decision),
    /// Add, change and list rules for agents
    #[command(subcommand)]
    Rule(rule::Rule),
    /// Record people, organisations and things
    #[command(subcommand)]
    Entity(entity::Entity),
    /// Set and track goals
    #[command(subcommand)]
    Goal(goal::Goal),
    /// Set, snooze and archive reminders
    #[command(subcommand)]
    Reminder(reminder::Reminder),
    /// Describe, trigger, rename and merge domains
    #[command(subcommand)]
    Domain(domain::Domain),
    Recall(find::Recall),
    Show(find::Show),
    List(find::List),
    Orient(overview::Orient),
    /// Ask, follow and draw the graph, and purge stale notes
    #[command(subcommand)]
    Graph(graph::Graph),
    Log(history::Log),
    Revise(change::Revise),
    Edit(edit::Edit),
    Connect(change::Connect),
    Disconnect(change::Disconnect),
    Forget(change::Forget),
    Restore(change::Restore),
    Undo(history::Undo),
    Clone(sync::Clone),
    Sync(sync::Sync),
    Resolve(sync::Resolve),
    #[command(hide = true)]
    MergeDriver(sync::MergeDriver),
    Init(store::Init),
    Status(store::Status),
    Commit(store::Commit),
    Audit(overview::Audit),
    Doctor(doctor::Doctor),
    Index(store::Index),
    Setup(agents::Setup),
    Context(agents::Context),
    Hook(agents::Hook),
    Mcp(agents::Mcp),
    Import(import::Import),
    Export(import::Export),
    /// Find, import and clear away agents' loose memory files
    #[command(subcommand)]
    Memory(loose::Loose),
    /// Install the model for search by meaning
    #[cfg(feature = "model")]
    #[command(subcommand)]
    Model(model::Model),
    Browse(browse::Browse),
    Completions(Completions),
    Man(Man),
}

pub fn command() -> clap::Command {
    let mut built = Cli::command();
    built.build();
    let mut listing = String::new();
    for (heading, names) in GROUPS {
        listing += &format!("{heading}:\n");
        for found in names.iter().filter_map(|name| built.find_subcommand(name)) {
            listing += &format!(
                "  {:12} {}\n",
                found.get_name(),
                found.get_about().unwrap_or_default()
            );
        }
        listing += "\n";
    }
    Cli::command().help_template(format!(
        "{{about}}\n\nUsage: {{usage}}\n\n{listing}Options:\n{{options}}{{after-help}}"
    ))
}

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo completions zsh > ~/.zfunc/_memrepo")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, app: &mut App) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command(), "memrepo", &mut script);
        let script = String::from_utf8_lossy(&script);
        let json = serde_json::json!({ "shell": self.shell.to_string(), "script": script });
        app.out.either(&json, |out| out.line(script.trim_end()))
    }
}

/// Print the manual page, or write one for each command
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo man --dir ~/.local/share/man/man1")]
pub struct Man {
    /// Write all the pages into this folder
    #[arg(long)]
    dir: Option<PathBuf>,
}

impl Man {
    pub fn run(self, app: &mut App) -> Result<()> {
        if let Some(dir) = &self.dir {
            std::fs::create_dir_all(dir)
                .and_then(|()| clap_mangen::generate_to(command(), dir))
                .at(dir)?;
            let dir = dir.display().to_string();
            return app.out.either(&serde_json::json!({ "dir": dir }), |out| {
                out.line(&format!("Wrote the manual pages to {dir}"))
            });
        }
        let mut page = Vec::new();
        clap_mangen::Man::new(command()).render(&mut page)?;
        let page = String::from_utf8_lossy(&page);
        app.out.either(&serde_json::json!({ "page": page }), |out| {
            out.line(page.trim_end())
        })
    }
}

/// Comma-separated. `""` is the empty list.
#[derive(Debug, Clone, Default)]
pub struct Words(pub Vec<String>);

impl FromStr for Words {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut seen = std::collections::HashSet::new();
        Ok(Self(
            split_commas(text)
                .into_iter()
                .filter(|word| seen.insert(*word))
                .map(str::to_owned)
                .collect(),
        ))
    }
}

impl Words {
    /// A list flag may also be given several times.
    pub fn all(lists: &[Self]) -> Vec<String> {
        lists.iter().flat_map(|list| list.0.clone()).collect()
    }

    /// None if the flag was not given.
    pub fn given(lists: &[Self]) -> Option<Value> {
        (!lists.is_empty()).then(|| Self::all(lists).into())
    }

    pub fn kinds(lists: &[Self]) -> Result<Vec<Kind>> {
        Self::all(lists)
            .iter()
            .map(|name| Kind::parse(name))
            .collect()
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct Secrets {
    /// Write the text even if it looks like a key or a token
    #[arg(long, display_order = 800)]
    allow_secret: bool,
}

impl From<Secrets> for Allow {
    fn from(flags: Secrets) -> Self {
        Self {
            secret: flags.allow_secret,
            ..Self::default()
        }
    }
}

/// The memory that a command is about.
#[derive(Args)]
pub struct Target {
    /// A slug, alias, path or title
    #[arg(value_name = "REF")]
    pub reference: String,
}

/// What every list of one kind of memory takes.
#[derive(Args)]
pub struct Listing {
    /// Only this domain
    #[arg(long)]
    pub domain: Option<String>,
    /// List the archived ones instead
    #[arg(long)]
    pub archived: bool,
}

impl Listing {
    pub fn selection(&self, kinds: &[Kind]) -> Selection {
        let life = if self.archived {
            Life::Archived
        } else {
            Life::Live
        };
        Selection {
            life,
            ..Selection::of(kinds, self.domain.as_deref())
        }
    }
}

/// What every command that creates a memory takes.
#[derive(Args)]
pub struct New {
    /// Search words, separated by commas
    #[arg(long, value_name = "A,B", display_order = 700)]
    pub tags: Vec<Words>,
    /// The memory that this one replaces
    #[arg(long, value_name = "REF", display_order = 701)]
    pub supersedes: Vec<String>,
    #[command(flatten)]
    pub secrets: Secrets,
}

impl New {
    pub fn draft(&self, domain: &str, memory: Memory) -> Draft {
        let edges = self
            .supersedes
            .iter()
            .map(|old| Edge::new("supersedes", old))
            .collect();
        Draft {
            edges,
            ..Draft::new(domain, memory.with("tags", Words::all(&self.tags)))
        }
    }
}
