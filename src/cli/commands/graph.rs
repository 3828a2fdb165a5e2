//! `graph`

use chrono::NaiveDate;
use clap::Subcommand;
use serde_json::json;

use super::query;
use crate::cli::app::App;
use crate::cli::args::Target;
use crate::cli::output::{self, FAINT, Output};
use crate::cli::render::{self, reached_json};
use crate::error::Result;
use crate::index::Entry;
use crate::ops::read::{self, Reached};
use crate::ops::upkeep::{self, CloneReport};
use crate::store::Allow;
use crate::stores::{Selection, View};
use crate::text::count;

#[derive(Subcommand)]
pub enum Graph {
    Query(query::Query),
    /// List the memories around one, along edges in either direction
    #[command(after_help = "Example:\n  memrepo graph neighbors billing.vat-rates --depth 2")]
    Neighbors {
        #[command(flatten)]
        target: Target,
        /// How many edges away to go
        #[arg(long, default_value_t = 1)]
        depth: usize,
    },
    /// Show a shortest chain of edges between two memories
    #[command(after_help = "Example:\n  memrepo graph path billing.vat-rates ops.deploy-freeze")]
    Path {
        /// Where to start
        a: String,
        /// Where to end
        b: String,
    },
    /// Print the graph around a memory, of a domain, or of the whole store
    #[command(after_help = "Example:\n  memrepo graph export --domain billing --format dot")]
    Export {
        /// Only this memory and its neighbours
        #[arg(value_name = "REF", conflicts_with = "domain")]
        reference: Option<String>,
        /// Only this domain
        #[arg(long)]
        domain: Option<String>,
        /// How many edges away from REF to go
        #[arg(long, default_value_t = 1)]
        depth: usize,
        /// The format
        #[arg(long, value_enum, default_value = "mermaid")]
        format: Format,
        /// Keep only this many memories, choosing the best-connected
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Delete the notes that nobody has changed or recalled for a while
    #[command(after_help = "Example:\n  memrepo graph purge --stale --days 60")]
    Purge {
        /// Purge stale notes. There is no other mode yet
        #[arg(long, required = true)]
        stale: bool,
        /// How many days a note has to have gone unused
        #[arg(long, default_value_t = 21)]
        days: u32,
        /// Only this domain
        #[arg(long)]
        domain: Option<String>,
        /// Delete them. Without this they are only listed
        #[arg(long)]
        apply: bool,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Mermaid,
    Dot,
    Json,
}

impl Graph {
    pub fn run(self, app: &mut App) -> Result<()> {
        match self {
            Self::Query(query) => query.run(app),
            Self::Export {
                reference,
                domain,
                depth,
                format,
                limit,
            } => app.read(|view, out| {
                let limit = limit.unwrap_or(usize::MAX);
                let domain = domain
                    .as_deref()
                    .map(|name| view.known_domain(name))
                    .transpose()?;
                let diagram = match &reference {
                    Some(reference) => read::diagram_around(
                        view,
                        &view.resolve(&read::expanded(view, reference)?)?,
                        depth,
                        limit,
                        read::FarEnds::LeftOut,
                    )?,
                    None => read::diagram_of(
                        view,
                        &Selection::of(&[], domain.as_deref()),
                        limit,
                        read::FarEnds::LeftOut,
                    )?,
                };
                diagram
                    .caption()
                    .iter()
                    .for_each(|caption| output::notice(caption));
                out.json |= format == Format::Json;
                match format {
                    _ if out.json => {
                        return out.either(&read::diagram_json(view, &diagram)?, |_| {});
                    }
                    Format::Dot => out.line(diagram.dot().trim_end()),
                    _ => out.line(diagram.mermaid().trim_end()),
                }
                Ok(())
            }),
            Self::Neighbors { target, depth } => app.read(|view, out| {
                walked(
                    view,
                    out,
                    &read::neighbours(view, &read::expanded(view, &target.reference)?, depth)?,
                )
            }),
            Self::Path { a, b } => app.read(|view, out| {
                walked(
                    view,
                    out,
                    &read::path_between(
                        view,
                        &read::expanded(view, &a)?,
                        &read::expanded(view, &b)?,
                    )?,
                )
            }),
            Self::Purge {
                days,
                domain,
                apply: false,
                ..
            } => {
                app.read(|view, out| Purge::plan(view, days, domain.as_deref())?.print(out, false))
            }
            Self::Purge { days, domain, .. } => app.write(
                Allow::default(),
                |tx| {
                    let purge = Purge::plan(tx.before, days, domain.as_deref())?;
                    upkeep::purge(tx, &purge.stale).map(|()| purge)
                },
                |_, out, purge| purge.print(out, true),
            ),
        }
    }
}

fn walked(view: &View, out: &mut Output, reached: &[Reached]) -> Result<()> {
    if reached.is_empty() && !out.json {
        output::notice("no edge leads there");
    }
    out.each(
        reached,
        |found| reached_json(view, found),
        |out, found| {
            render::row(out, "", &found.row);
            found.via.iter().for_each(|via| {
                out.styled(&[(FAINT, &format!("  {} {} {}", via.from, via.rel, via.to))])
            });
            Ok(())
        },
    )
}

struct Purge {
    days: u32,
    stale: Vec<Entry>,
    /// For each note in `stale`, the last day on which an agent was given it.
    given: Vec<Option<NaiveDate>>,
    objects: serde_json::Value,
    clones: Vec<CloneReport>,
}

impl Purge {
    fn plan(view: &View, days: u32, domain: Option<&str>) -> Result<Self> {
        let domain = domain.map(|name| view.known_domain(name)).transpose()?;
        let stale = upkeep::stale_notes(view, days, domain.as_deref())?;
        let given = upkeep::lately_given(&view.first(), &stale, days);
        let objects = stale.iter().zip(&given).map(|(entry, day)| {
            render::json_with(
                view,
                &entry.row,
                json!({ "last_given": day.map(|day| day.to_string()) }),
            )
        });
        Ok(Self {
            days,
            objects: objects.collect::<Result<_>>()?,
            stale,
            given,
            clones: upkeep::clone_reports(&view.first())?,
        })
    }

    fn print(&self, out: &mut Output, applied: bool) -> Result<()> {
        out.either(
            &json!({
                "applied": applied, "days": self.days, "stale": self.objects, "clones": self.clones,
            }),
            |out| {
                for (entry, day) in self.stale.iter().zip(&self.given) {
                    render::row(out, "", &entry.row);
                    if let Some(day) = day {
                        out.styled(&[(
                            output::ALERT,
                            &format!("  agents are still given this, last on {day}"),
                        )]);
                    }
                }
                let notes = format!(
                    "{} unused for {}",
                    count(self.stale.len(), "note"),
                    count(self.days as usize, "day")
                );
                out.line(&match (self.stale.is_empty(), applied) {
                    (true, _) => format!("{notes}."),
                    (_, true) => format!("Deleted {notes}. `memrepo undo` brings them back."),
                    (_, false) => format!("{notes}. --apply deletes them."),
                });
                for report in self.clones.iter().filter(|_| !applied) {
                    let when = report.reported.map_or("never".into(), |time| time.local());
                    let which = if report.is_this_one {
                        " (this one)"
                    } else {
                        ""
                    };
                    out.styled(&[(
                        FAINT,
                        &format!(
                            "Clone {}{which} last reported its reads: {when}",
                            report.clone
                        ),
                    )]);
                }
            },
        )
    }
}
