//! The commands under "Change" in `help --all`.

use std::path::Path;

use clap::Args;

use super::{check, edit, erase, history};
use crate::cli::app::{self, App};
use crate::cli::args::{Secrets, Words};
use crate::cli::render;
use crate::cli::shared::write_each;
use crate::cli::table::commands;
use crate::error::{AtPath, Error, Result, bail};
use crate::format::{Edge, EdgeType, Key, Source};
use crate::ops::write::batch::{self, RevisionItem};
use crate::ops::write::{self, Effect, Outcome, Revision};
use crate::store::Allow;

commands! {
    Revise(Revise),
    Edit(edit::Edit),
    Connect(Connect),
    Disconnect(Disconnect),
    Merge(Merge),
    Pin(Pin),
    Unpin(Unpin),
    Confirm(check::Confirm),
    Forget(Forget),
    Restore(Restore),
    Undo(history::Undo),
    Erase(erase::Erase),
}

/// Change some fields of any memory, or move it to another domain
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo revise billing.vat-rates --tags tax,eu --domain tax --reason \"Tax has its own team\""
)]
pub struct Revise {
    /// A slug, alias, path or title
    #[arg(value_name = "REF", required_unless_present = "batch")]
    reference: Option<String>,
    /// The title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The Markdown text, or - for stdin
    #[arg(long, allow_hyphen_values = true)]
    body: Option<String>,
    /// Add this to the end of the text, or - for stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["body", "batch"])]
    append: Option<String>,
    /// The rationale
    #[arg(long, allow_hyphen_values = true)]
    why: Option<String>,
    /// Replace the tags
    #[arg(long, value_name = "A,B")]
    tags: Vec<Words>,
    /// Replace the keywords. An agent is given the memory when a prompt has one of them
    #[arg(long, value_name = "A,B")]
    keywords: Vec<Words>,
    /// Replace the file globs. An agent is given the memory when it touches a matching file
    #[arg(long, value_name = "GLOB")]
    path: Vec<Words>,
    /// Replace the command prefixes. An agent is given the memory when it runs a shell command that begins with one
    #[arg(long, value_name = "A,B")]
    command: Vec<Words>,
    /// Replace the code that it cites
    #[arg(long, value_name = "PATH[#SYMBOL],...")]
    cites: Vec<Words>,
    /// The kind
    #[arg(long)]
    kind: Option<String>,
    /// An older way to set the kind: true means transient, and false decision. --kind overrides it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    transient: Option<bool>,
    /// When it happened
    #[arg(long, value_name = "DATE")]
    occurred: Option<String>,
    /// Move it to this domain
    #[arg(long)]
    domain: Option<String>,
    /// Why it moves to that domain
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    /// A JSON array of revisions, as the MCP tool takes them, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["reference", "title", "body", "why", "tags", "keywords", "path", "command", "cites", "kind", "transient", "occurred", "domain", "reason"])]
    batch: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
}

impl Revise {
    pub fn run(self, app: &mut App) -> Result<()> {
        if let Some(file) = &self.batch {
            let items = batch::each(&read_batch(app, file)?, RevisionItem::parse)?;

            return app.write(
                self.secrets,
                |tx| batch::revise_all(tx, &items),
                |view, out, done| render::outcomes(view, out, done, "Updated"),
            );
        }
        let revision = Revision {
            body: app.optional_text(&self.body)?,
            append: app.optional_text(&self.append)?,
            domain: self.domain,
            reason: app.optional_text(&self.reason)?,
            cites: (!self.cites.is_empty()).then(|| Words::all(&self.cites)),
            ..Revision::default()
        }
        .with(Key::Title, app.optional_text(&self.title)?)
        .with(Key::Why, app.optional_text(&self.why)?)
        .with(Key::Tags, Words::given(&self.tags))
        .with(Key::Keywords, Words::given(&self.keywords))
        .with(Key::Paths, Words::given(&self.path))
        .with(Key::Commands, Words::given(&self.command))
        .with(Key::Occurred, self.occurred)
        .with_kind(self.kind, self.transient)
        .required()?;
        app.write_one(self.secrets, |tx| {
            write::revise(tx, self.reference.as_deref().unwrap_or_default(), &revision)
        })
    }
}

fn read_batch(app: &mut App, file: &str) -> Result<Vec<serde_json::Value>> {
    let text = match file {
        "-" => app.text(file)?,
        _ => {
            let path = Path::new(file);
            Source::decode(&app::read_input(std::fs::File::open(path).at(path)?, path)?).text
        }
    };
    crate::format::json::from_bytes(text.as_bytes()).map_err(|error| {
        Error::new(format!("the batch is not a JSON array: {error}"))
            .hint(r#"write it like [{"id": "SLUG", "label": "New title"}]"#)
    })
}

#[derive(Args)]
struct Ends {
    /// The memory that holds the edge
    from: String,
    /// caused_by, led_to, blocked_by, unblocks, connects_to, contradicts, depends_on, is_example_of,
    /// governed_by, resolved, resolved_by, supersedes, about, part_of or corrects
    rel: String,
    /// The memory that it leads to
    to: String,
}

/// Add an edge from one memory to another
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo connect billing.integer-cents caused_by billing.march-close --because \"The audit traced it\""
)]
pub struct Connect {
    #[command(flatten)]
    ends: Ends,
    /// Why they are connected
    #[arg(long, allow_hyphen_values = true)]
    because: Option<String>,
    /// The verdict of a `resolved` edge: false_positive, reconciled or superseded
    #[arg(long)]
    verdict: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
}

impl Connect {
    pub fn run(self, app: &mut App) -> Result<()> {
        let edge = Edge {
            because: app.optional_text(&self.because)?,
            verdict: self.verdict,
            ..Edge::new(EdgeType::parse(&self.ends.rel), &self.ends.to)
        };
        app.write_one(self.secrets, |tx| {
            write::connect(tx, &self.ends.from, &edge)
        })
    }
}

/// Remove an edge
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo disconnect billing.integer-cents caused_by billing.march-close"
)]
pub struct Disconnect {
    #[command(flatten)]
    ends: Ends,
}

impl Disconnect {
    pub fn run(self, app: &mut App) -> Result<()> {
        let Ends { from, rel, to } = &self.ends;
        app.write_one(Allow::default(), |tx| {
            write::disconnect(tx, from, &EdgeType::parse(rel), to)
        })
    }
}

/// Make one memory of several, keeping all their text, tags, edges and names
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo merge billing.use-cents --into billing.integer-cents")]
pub struct Merge {
    /// The memories to merge away. Their slugs become aliases of the one that stays
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
    /// The memory that stays
    #[arg(long, value_name = "REF")]
    into: String,
    #[command(flatten)]
    secrets: Secrets,
}

impl Merge {
    pub fn run(self, app: &mut App) -> Result<()> {
        let references = app.references(&self.references)?;
        app.write(
            self.secrets,
            |tx| write::merge_into(tx, &references, &self.into),
            |view, out, done| render::outcome(view, out, done, "Merged into").map(drop),
        )
    }
}

/// Give memories to every new session, and keep them from `graph purge`
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo pin billing.integer-cents")]
pub struct Pin {
    /// Slugs, aliases, paths or titles, or - for a list on stdin
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
}

impl Pin {
    pub fn run(self, app: &mut App) -> Result<()> {
        write_each(
            app,
            Allow::default(),
            &self.references,
            "Pinned",
            |tx, name| write::set_pinned(tx, name, true),
        )
    }
}

/// Make pinned memories ordinary again
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo unpin billing.integer-cents")]
pub struct Unpin {
    /// Slugs, aliases, paths or titles, or - for a list on stdin
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
}

impl Unpin {
    pub fn run(self, app: &mut App) -> Result<()> {
        write_each(
            app,
            Allow::default(),
            &self.references,
            "Unpinned",
            |tx, name| write::set_pinned(tx, name, false),
        )
    }
}

/// Archive memories, so that searches and agents skip them
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo forget ops.fax-numbers --reason \"The fax is gone\"")]
pub struct Forget {
    /// Slugs, aliases, paths or titles, or - for a list on stdin
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
    /// Why they are archived
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
}

impl Forget {
    pub fn run(self, app: &mut App) -> Result<()> {
        let reason = app.optional_text(&self.reason)?;
        write_each(
            app,
            self.secrets.into(),
            &self.references,
            "Archived",
            |tx, name| write::forget(tx, name, reason.as_deref()),
        )
    }
}

/// Bring back memories that were archived or deleted
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo restore ops.fax-numbers")]
pub struct Restore {
    /// Slugs, aliases, paths or titles, or - for a list on stdin
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
}

impl Restore {
    pub fn run(self, app: &mut App) -> Result<()> {
        write_each(
            app,
            Allow::default(),
            &self.references,
            "Restored",
            |tx, name| match write::restore(tx, name)? {
                Outcome {
                    effect: Effect::Unchanged,
                    ..
                } => {
                    bail!("{name} is neither archived nor deleted";
                        "to take back an edit, use `memrepo undo`")
                }
                restored => Ok(restored),
            },
        )
    }
}
