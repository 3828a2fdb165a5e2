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

/// These stand first, and not again in their groups.
const DAILY: [&str; 5] = ["learn", "recall", "show", "edit", "sync"];

/// The whole command line, with its help in groups.
pub fn command() -> Command {
    let (mut daily, mut listing) = (DAILY.map(|_| String::new()), String::new());
    for (heading, add_commands) in GROUPS {
        let mut group = add_commands(Command::new("").disable_help_subcommand(true));
        group.build();
        listing += &format!("{heading}:\n");
        for found in group.get_subcommands().filter(|found| !found.is_hide_set()) {
            let (name, about) = (found.get_name(), found.get_about().unwrap_or_default());
            let place = DAILY
                .iter()
                .position(|daily| *daily == name)
                .map_or(&mut listing, |at| &mut daily[at]);
            *place += &format!("  {name:12} {about}\n");
        }
        listing += "\n";
    }
    let (head, tail) = ("{about}\n\nUsage: {usage}", "{options}{after-help}");
    Cli::command().help_template(format!(
        "{head}\n\nEvery day:\n{}\n{listing}Options:\n{tail}",
        daily.concat()
    ))
}
