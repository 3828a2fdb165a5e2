//! `reminder`

use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::args::{Listing, New};
use crate::cli::output::{ALERT, FAINT, Output, PLAIN, SLUG};
use crate::cli::{render, shared};
use crate::error::Result;
use crate::format::{Key, Moment};
use crate::ops::read;
use crate::ops::write::{self, Outcome, When};
use crate::store::Allow;
use crate::stores::View;

#[derive(Subcommand)]
pub enum Reminder {
    /// Set a reminder, or reschedule one by name
    #[command(
        after_help = "Example:\n  memrepo reminder add --name \"Renew the TLS certificate\" --in 30d"
    )]
    #[command(group(ArgGroup::new("when").required(true)))]
    Add {
        /// What to be reminded of
        #[arg(long)]
        name: String,
        /// How long from now, such as 30s, 3m, 2h or 1d
        #[arg(
            long = "in",
            value_name = "DURATION",
            group = "when",
            allow_hyphen_values = true
        )]
        after: Option<String>,
        /// A date and time
        #[arg(long, value_name = "TIME", group = "when")]
        at: Option<String>,
        /// A date. The reminder is due at the start of that day, in local time
        #[arg(long, value_name = "DATE", group = "when")]
        due: Option<String>,
        /// The domain that it belongs to, by default global
        #[arg(long)]
        domain: Option<String>,
        #[command(flatten)]
        new: New,
    },
    /// List reminders, soonest first
    #[command(after_help = "Example:\n  memrepo reminder list")]
    List(Listing),
    /// Postpone a reminder, counted from now
    #[command(after_help = "Example:\n  memrepo reminder snooze 1 3d")]
    Snooze {
        #[command(flatten)]
        which: Which,
        /// How long from now, such as 30s, 3m, 2h or 1d
        #[arg(allow_hyphen_values = true)]
        duration: String,
    },
    /// Archive a reminder
    #[command(after_help = "Example:\n  memrepo reminder archive 1")]
    Archive(Which),
    /// Bring a reminder back. If its time has passed, it is due now
    #[command(after_help = "Example:\n  memrepo reminder unarchive \"Renew the TLS certificate\"")]
    Unarchive(Which),
    /// Delete a reminder
    #[command(after_help = "Example:\n  memrepo reminder remove global.renew-the-tls-certificate")]
    Remove(Which),
}

#[derive(Args)]
pub struct Which {
    /// A slug, a name, or a number from the DUE NOW list
    #[arg(value_name = "R")]
    reference: String,
}

impl Reminder {
    pub fn run(self, app: &mut App) -> Result<()> {
        let allow = Allow::default();
        match self {
            Self::Add {
                name,
                after,
                at,
                due,
                domain,
                new,
            } => {
                app.destination = new.to.clone();
                let time = at.or(due).unwrap_or_default();
                let when = after.as_deref().map_or(When::At(&time), When::In);
                app.write(
                    new.secrets,
                    |tx| {
                        write::add_reminder(
                            tx,
                            &name,
                            &when,
                            domain.as_deref(),
                            |domain, memory| new.draft(Some(domain), memory),
                        )
                    },
                    report,
                )
            }
            Self::List(listing) => app.read(|view, out| list(view, out, &listing)),
            Self::Snooze { which, duration } => app.write(
                allow,
                |tx| write::snooze(tx, &which.reference, &duration),
                report,
            ),
            Self::Unarchive(which) => app.write(
                allow,
                |tx| write::unarchive_reminder(tx, &which.reference),
                report,
            ),
            Self::Archive(which) => app.write(
                allow,
                |tx| write::archive_reminder(tx, &which.reference),
                |view, out, done| render::outcome(view, out, done, "Archived").map(drop),
            ),
            Self::Remove(which) => {
                shared::remove(app, |view| read::reminder(view, &which.reference))
            }
        }
    }
}

fn report(view: &View, out: &mut Output, outcome: &Outcome) -> Result<()> {
    let reminder = render::outcome(view, out, outcome, "Moved")?.memory;
    if let Some(due) = reminder.moment(Key::Due).filter(|_| !out.json) {
        out.line(&format!("It is due {}.", due.local()));
    }
    Ok(())
}

fn list(view: &View, out: &mut Output, listing: &Listing) -> Result<()> {
    let reminders = read::reminders(
        view,
        listing.domain.as_deref(),
        listing.selection(&[]).state,
    )?;
    let numbered: Vec<_> = read::due_numbers(view, &reminders, !out.json)
        .into_iter()
        .zip(&reminders)
        .collect();
    render::mention_if_empty(out, &numbered);
    out.each(
        &numbered,
        |(number, entry)| render::json_with(view, &entry.row, json!({ "number": number })),
        |out, (number, entry)| {
            let due = entry
                .memory
                .moment(Key::Due)
                .map_or("no date".into(), Moment::local);
            let lead = number.map_or(String::new(), |number| format!("DUE NOW {number}. "));
            out.styled(&[
                (ALERT, &lead),
                (PLAIN, &render::title(&entry.row.title)),
                (FAINT, &format!("  {due}  ")),
                (SLUG, &entry.row.name()),
                (ALERT, &entry.row.marks()),
            ]);
            Ok(())
        },
    )
}
