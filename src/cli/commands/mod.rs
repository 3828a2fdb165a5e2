//! The commands. Each turns its arguments into an operation, and prints the result.

mod agents;
mod browse;
mod change;
mod decision;
mod doctor;
mod domain;
mod edit;
mod entity;
mod find;
mod goal;
mod graph;
mod history;
mod import;
mod learn;
mod loose;
mod manual;
#[cfg(feature = "model")]
mod model;
mod overview;
mod query;
mod reminder;
mod rule;
mod store;
mod sync;

use clap::{CommandFactory, Parser, Subcommand};

use self::manual::{Completions, Man};
use super::app::App;
use super::args::Global;
use crate::error::Result;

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

pub fn dispatch(app: &mut App, command: Command) -> Result<()> {
    match command {
        Command::Init(args) => args.run(app),
        Command::Status(args) => args.run(app),
        Command::Commit(args) => args.run(app),
        Command::Index(args) => args.run(app),
        Command::Learn(args) => args.run(app),
        Command::Decision(command) => command.run(app),
        Command::Edit(args) => args.run(app),
        Command::Clone(args) => args.run(app),
        Command::Sync(args) => args.run(app),
        Command::Resolve(args) => args.run(app),
        Command::MergeDriver(args) => args.run(),
        Command::Rule(args) => args.run(app),
        Command::Entity(args) => args.run(app),
        Command::Goal(args) => args.run(app),
        Command::Reminder(args) => args.run(app),
        Command::Domain(args) => args.run(app),
        Command::Orient(args) => args.run(app),
        Command::Graph(args) => args.run(app),
        Command::Log(args) => args.run(app),
        Command::Revise(args) => args.run(app),
        Command::Connect(args) => args.run(app),
        Command::Disconnect(args) => args.run(app),
        Command::Forget(args) => args.run(app),
        Command::Restore(args) => args.run(app),
        Command::Undo(args) => args.run(app),
        Command::Audit(args) => args.run(app),
        Command::Doctor(args) => args.run(app),

        Command::Recall(args) => args.run(app),
        Command::Show(args) => args.run(app),
        Command::List(args) => args.run(app),
        Command::Setup(args) => args.run(app),
        Command::Context(args) => args.run(app),
        Command::Hook(args) => args.run(app),
        Command::Mcp(args) => args.run(app),
        Command::Import(args) => args.run(app),
        Command::Export(args) => args.run(app),
        Command::Memory(args) => args.run(app),
        #[cfg(feature = "model")]
        Command::Model(command) => command.run(app),
        Command::Browse(args) => args.run(app),
        Command::Man(args) => args.run(app),
        Command::Completions(args) => args.run(app),
    }
}
