//! The commands. Each turns its arguments into an operation, and prints the result.

mod agents;
mod browse;
mod change;
mod check;
mod config;
mod decision;
mod doctor;
mod domain;
mod edit;
mod entity;
mod erase;
mod find;
mod goal;
mod graph;
mod history;
mod loose;
mod lsp;
mod manual;
#[cfg(feature = "model")]
mod model;
mod overview;
mod query;
mod record;
mod reminder;
mod review;
mod review_steps;
mod rule;
mod sessions;
mod setup;
mod stats;
mod stores;
mod sync;
mod transfer;
mod upkeep;

use clap::{Command, CommandFactory, Parser, Subcommand};

use super::args::Global;
use super::table::commands;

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
    pub command: Commands,
}

commands! {
    #[command(flatten)] Record(record::Commands),
    #[command(flatten)] Find(find::Commands),
    #[command(flatten)] Change(change::Commands),
    #[command(flatten)] Agents(agents::Commands),
    #[command(flatten)] Sync(sync::Commands),
    #[command(flatten)] Transfer(transfer::Commands),
    #[command(flatten)] Upkeep(upkeep::Commands),
}

type AddCommands = fn(Command) -> Command;

const GROUPS: [(&str, AddCommands); 7] = [
    ("Record", record::Commands::augment_subcommands),
    ("Find", find::Commands::augment_subcommands),
    ("Change", change::Commands::augment_subcommands),
    ("Agents", agents::Commands::augment_subcommands),
    ("Share and sync", sync::Commands::augment_subcommands),
    ("Move in and out", transfer::Commands::augment_subcommands),
    (
        "Set up and look after",
        upkeep::Commands::augment_subcommands,
    ),
];

/// The commands that most people need, which `--help` shows on one screen.
const MAIN_GROUPS: [(&str, &[&str]); 3] = [
    (
        "Every day",
        &[
            "learn", "recall", "show", "edit", "sync", "list", "forget", "undo",
        ],
    ),
    (
        "Agents",
        &["setup", "rule", "context", "review", "sessions"],
    ),
    (
        "Set up and look after",
        &["init", "import", "status", "doctor", "browse"],
    ),
];
const HOW_TO_SEE_ALL: &str =
    "`memrepo help --all` lists every command, and `memrepo help COMMAND` explains one.";

/// The definition of the command line, with a help text that lists only the main commands.
pub fn command() -> Command {
    let whole = built(Cli::command());
    let groups = MAIN_GROUPS.iter().map(|(heading, names)| {
        listing(
            heading,
            names.iter().filter_map(|name| whole.find_subcommand(name)),
        )
    });
    with_listing(
        &groups.collect::<String>(),
        &format!("\n\n{HOW_TO_SEE_ALL}"),
    )
}

/// The definition of the command line, with a help text that lists every command.
pub fn command_with_full_help() -> Command {
    let groups = GROUPS.iter().map(|(heading, add_commands)| {
        let group = built(add_commands(Command::new("").disable_help_subcommand(true)));
        listing(
            heading,
            group.get_subcommands().filter(|found| !found.is_hide_set()),
        )
    });
    with_listing(&groups.collect::<String>(), "")
}

/// Fills in the descriptions of a command's subcommands, which clap otherwise puts off.
fn built(mut command: Command) -> Command {
    command.build();
    command
}

fn listing<'c>(heading: &str, commands: impl Iterator<Item = &'c Command>) -> String {
    let lines = commands.map(|found| {
        format!(
            "  {:12} {}\n",
            found.get_name(),
            found.get_about().unwrap_or_default()
        )
    });
    format!("{heading}:\n{}\n", lines.collect::<String>())
}

fn with_listing(listing: &str, ending: &str) -> Command {
    Cli::command().help_template(format!(
        "{{about}}\n\nUsage: {{usage}}\n\n{listing}Options:\n{{options}}{{after-help}}{ending}"
    ))
}
