//! The commands under "Set up and look after" in `help --all`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{check, config, doctor, lsp, manual, overview, setup};
use crate::agents::setup::{Offer, Wiring};
use crate::cli::app::App;
use crate::cli::output::{self, ALERT, Output, PLAIN, STRONG};
use crate::cli::shared::report_new_store;
use crate::cli::table::commands;
use crate::error::{Result, bail};
use crate::ops::read;
use crate::ops::stores::trust;
use crate::ops::upkeep;
use crate::store::commit::hand_edits::objection_lines;
use crate::store::{Allow, PROJECT_FOLDER};
use crate::stores::Stores;
use crate::text::{count, some_of};

commands! {
    Init(Init),
    Status(Status),
    Commit(Commit),
    Audit(overview::Audit),
    Check(check::Check),
    Doctor(doctor::Doctor),
    Index(Index),
    /// Read and change settings
    #[command(subcommand)]
    Config(config::Config),
    Lsp(lsp::Lsp),
    Completions(manual::Completions),
    Man(manual::Man),
}

/// Make a store, adopting any Markdown that is already there
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo init ~/notes")]
pub struct Init {
    /// The folder for the store. By default, that of the default store
    #[arg(value_parser = crate::cli::user_config::path_parser())]
    dir: Option<PathBuf>,
    /// Turn an existing git repository into a store. From then on, memrepo commits every edit in it
    #[arg(long)]
    adopt: bool,
    /// Make `.memory/` in the code repository that you are in, and trust it
    #[arg(long, conflicts_with_all = ["dir", "adopt"])]
    project: bool,
}

impl Init {
    pub fn run(self, app: &mut App) -> Result<()> {
        if self.project {
            return super::stores::init_project(app);
        }
        let root = self.dir.map_or_else(|| app.store_root(false), Ok)?;
        app.stores = Some(Stores::init(&root, self.adopt, App::settings(&root)?)?);
        report_new_store(app)
    }
}

/// Show the store, its hand edits and what needs attention
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo status")]
pub struct Status {}

impl Status {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (status, loose, to_review) = app.stores()?.read_scanned(|view| {
            view.unavailable_lines()
                .into_iter()
                .for_each(|line| view.notice(line));
            for other in view.each().skip(1) {
                if let Some(news) = read::status(&other)?.in_brief() {
                    let name = other.name;
                    view.notice(format!(
                        "the store {name} has {news}; see `memrepo status --store {name}`"
                    ));
                }
            }
            if let Some(root) = trust::untrusted(view.settings()) {
                view.notice(format!(
                    "{} is not read until you run `memrepo trust`",
                    root.display()
                ));
            }
            Ok((
                read::status(view)?,
                super::loose::changed(view)?,
                upkeep::to_review(view, None)?.len(),
            ))
        })?;
        if !app.stores()?.first().exists() {
            output::notice(
                "the store does not exist yet; the first `memrepo learn` or `memrepo \
                    init` makes it",
            );
        }
        let agents = setup::wiring();
        let object = read::extended(
            json!(status),
            json!({ "agents": agents, "loose_changed": loose, "to_review": to_review }),
        );
        app.out
            .either(&object, |out| {
            print_status(out, &status, &agents, to_review);
            if !loose.is_empty() {
                out.styled(&[(ALERT, "\nLoose files that are new or changed, which `memrepo memory import` brings in:")]);
                out.line(&format!("  {}", some_of(&loose, 3)));
            }
        })
    }
}

fn print_agents(out: &mut Output, status: &read::Status, agents: &[Wiring]) {
    if let Some((repo, domain)) = status.repo.as_ref().zip(status.domain.as_ref()) {
        out.line(&format!("This repository, {repo}, has the domain {domain}"));
    }
    let described = agents.iter().map(|wiring| {
        let lack = match wiring {
            Wiring { fault: Some(_), .. } => " (see `memrepo doctor`)",
            Wiring { hooks: false, .. } => " (tools only)",
            Wiring { server: false, .. } => " (hooks only)",
            _ => "",
        };
        format!("{}{lack}", wiring.agent)
    });
    out.line(&match agents {
        [] => "No agent is set up; `memrepo setup` does that".into(),
        _ => format!("Agents: {}", described.collect::<Vec<_>>().join(", ")),
    });
    for Wiring { agent, offers, .. } in agents {
        for offer in offers {
            let state = match offer {
                Offer::KeepSessions => "its sessions are not kept",
                Offer::AllowTools => "asks before it uses memrepo",
                Offer::ReplaceMemory => "still has its built-in memory on",
            };
            out.line(&format!(
                "  {agent} {state}; `memrepo setup {agent}` offers to change that"
            ));
        }
    }
}

fn print_status(out: &mut Output, status: &read::Status, agents: &[Wiring], to_review: usize) {
    out.styled(&[(PLAIN, "Store "), (STRONG, &status.store)]);
    let archived = if status.archived > 0 {
        format!(", and {} archived", status.archived)
    } else {
        String::new()
    };
    out.line(&format!(
        "{} in {}{archived}",
        count(status.memories, "memory"),
        count(status.domains, "domain")
    ));
    if !status.kinds.is_empty() {
        out.line(&format!(
            "  {}",
            status
                .kinds
                .iter()
                .map(|(kind, n)| format!("{kind} {n}"))
                .collect::<Vec<_>>()
                .join(", ")
        ));
    }
    if let Some((remote, files)) = status.remote.as_ref().zip(status.proposed) {
        out.line(&format!(
            "Proposes to {remote}: {} not on its main branch yet",
            count(files, "file")
        ));
    } else if let Some(remote) = &status.remote {
        out.line(&format!(
            "Syncs with {remote}: {} to send, {} to merge",
            count(status.ahead.unwrap_or(0), "commit"),
            status.behind.unwrap_or(0)
        ));
    }
    print_agents(out, status, agents);
    if to_review > 0 {
        out.line(&format!(
            "{} to go through with `memrepo review`",
            count(to_review, "memory")
        ));
    }
    let waiting = status
        .pending
        .iter()
        .filter(|edit| edit.objection.is_none());
    let sections: [(&str, Vec<String>); 7] = [
        (
            "Writes are refused",
            status.blocked.iter().cloned().collect(),
        ),
        (
            "Hand edits, which the next write or `memrepo commit` commits",
            waiting
                .map(|edit| format!("{:8} {}", edit.change, edit.path))
                .collect(),
        ),
        ("Hand edits held back", objection_lines(&status.pending)),
        (
            "Files to fix",
            status.bad_files.iter().map(ToString::to_string).collect(),
        ),
        (
            "Files that share a slug",
            status
                .duplicates
                .iter()
                .map(|d| format!("{}: {}", d.slug, d.paths.join(", ")))
                .collect(),
        ),
        (
            "Conflicts, which `memrepo resolve` shows",
            status.conflicts.clone(),
        ),
        (
            "The last sync failed",
            status
                .sync_error
                .iter()
                .map(|failure| format!("{}: {}", failure.at, failure.message))
                .collect(),
        ),
    ];
    if sections.iter().all(|(_, lines)| lines.is_empty()) {
        out.line(if status.store.ends_with(PROJECT_FOLDER) {
            "You commit it with the code."
        } else {
            "Everything is committed."
        });
    }
    for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        out.styled(&[(ALERT, &format!("\n{heading}:"))]);
        lines
            .iter()
            .for_each(|line| out.line(&format!("  {}", line.replace('\n', "\n  "))));
    }
}

/// Commit hand edits now
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo commit -m \"Tidy the billing notes\"")]
pub struct Commit {
    /// The commit message
    #[arg(short, long, value_name = "MSG", allow_hyphen_values = true)]
    message: Option<String>,
    /// Commit files even if they look like they hold a key or a token
    #[arg(long)]
    allow_secret: bool,
    /// Commit the deletion of many memories
    #[arg(long)]
    allow_mass_delete: bool,
}

impl Commit {
    pub fn run(self, app: &mut App) -> Result<()> {
        let message = app.optional_text(&self.message)?;
        let allow = Allow {
            secret: self.allow_secret,
            mass_delete: self.allow_mass_delete,
        };
        let done = app
            .stores()?
            .first_mut()
            .commit(allow, message.as_deref())?;
        let (held, committed): (Vec<_>, Vec<_>) =
            done.edits.iter().partition(|edit| edit.objection.is_some());
        let json = json!({
            "commit": done.commit.map(|id| id.to_string()),
            "committed": committed.iter().map(|edit| &edit.path).collect::<Vec<_>>(),
            "held": held.iter().map(|edit| json!({ "path": edit.path, "reason": edit.objection })).collect::<Vec<_>>(),
        });
        app.out.either(&json, |out| match done.commit {
            Some(id) => out.line(&format!(
                "Committed {} as {:.8}",
                count(committed.len(), "file"),
                id.to_string()
            )),
            None if held.is_empty() => out.line("Nothing to commit."),
            None => {}
        })?;
        if !held.is_empty() {
            bail!("{}", objection_lines(held).join("\n"));
        }
        Ok(())
    }
}

/// Bring the index and the vectors up to date
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo index --rebuild")]
pub struct Index {
    /// Throw the index away and make it again
    #[arg(long)]
    rebuild: bool,
}

impl Index {
    pub fn run(self, app: &mut App) -> Result<()> {
        if self.rebuild {
            app.stores()?.discard_indexes();
        }
        app.read(|view, out| {
            let (memories, embedded) = (read::count_all(view)?, read::embed_all(view)?);
            out.either(
                &json!({ "memories": memories, "embedded": embedded }),
                |out| {
                    let newly = if embedded > 0 {
                        format!(", of which {embedded} were just embedded")
                    } else {
                        String::new()
                    };
                    out.line(&format!(
                        "The index holds {}{newly}.",
                        count(memories, "memory")
                    ))
                },
            )
        })
    }
}
