//! `goal`

use clap::Subcommand;

use crate::cli::app::App;
use crate::cli::args::{Listing, New, Secrets, Target};
use crate::cli::output::{ALERT, FAINT, PLAIN, SLUG};
use crate::cli::{one_kind, render};
use crate::error::Result;
use crate::format::{Key, Kind, Memory};
use crate::ops::read::{self, GLOBAL};
use crate::ops::write::{self, Revision};
use crate::text::one_line;

#[derive(Subcommand)]
pub enum Goal {
    /// Set a goal, which agents see at session start while it is active
    #[command(
        after_help = "Example:\n  memrepo goal add --name \"Close the books faster\" --target \"two days\""
    )]
    Add {
        /// The goal
        #[arg(long)]
        name: String,
        /// What would count as reaching it
        #[arg(long, allow_hyphen_values = true)]
        target: Option<String>,
        /// The domain that it belongs to
        #[arg(long, default_value = GLOBAL)]
        domain: String,
        #[command(flatten)]
        new: New,
    },
    /// List goals, newest first
    #[command(after_help = "Example:\n  memrepo goal list")]
    List(Listing),
    /// Change a goal, as `revise` does
    #[command(
        after_help = "Example:\n  memrepo goal update \"Close the books faster\" --status done"
    )]
    Update {
        #[command(flatten)]
        goal: Target,
        /// The goal
        #[arg(long)]
        name: Option<String>,
        /// The status, as free text. Agents see a goal only while it is `active`
        #[arg(long)]
        status: Option<String>,
        /// What would count as reaching it
        #[arg(long, allow_hyphen_values = true)]
        target: Option<String>,
        #[command(flatten)]
        secrets: Secrets,
    },
}

impl Goal {
    pub fn run(self, app: &mut App) -> Result<()> {
        match self {
            Self::Add {
                name,
                target,
                domain,
                new,
            } => {
                let goal = Memory::new(Kind::Goal)
                    .with(Key::Title, name)
                    .with(Key::Status, "active")
                    .with(Key::Target, app.optional_text(&target)?);
                app.destination = new.to.clone();
                let draft = new.draft(Some(&domain), goal);
                app.write_one(new.secrets, |tx| write::create_named(tx, draft.clone()))
            }
            Self::List(listing) => app.read(|view, out| {
                let goals = view.list(&listing.selection(&[Kind::Goal]), None)?;
                render::mention_if_empty(out, &goals);
                out.each(
                    &goals,
                    |row| read::to_json(view, &view.entry(row)?),
                    |out, row| {
                        let goal = view.entry(row)?.memory;
                        let status = format!("  {}  ", goal.text(Key::Status).unwrap_or("active"));
                        let target = goal
                            .text(Key::Target)
                            .map(|target| format!(" → {target}"))
                            .unwrap_or_default();
                        out.styled(&[
                            (SLUG, &row.name()),
                            (ALERT, &row.marks()),
                            (FAINT, &status),
                            (PLAIN, &one_line(&(goal.title() + &target))),
                        ]);
                        Ok(())
                    },
                )
            }),
            Self::Update {
                goal,
                name,
                status,
                target,
                secrets,
            } => {
                let revision = Revision::default()
                    .with(Key::Title, name)
                    .with(Key::Status, status)
                    .with(Key::Target, app.optional_text(&target)?);
                one_kind::revise(app, Kind::Goal, &goal, revision, secrets)
            }
        }
    }
}
