//! The commands under "Record" in `help --all`.

use clap::{ArgGroup, Args};

use super::{decision, domain, entity, goal, reminder, rule};
use crate::cli::app::App;
use crate::cli::args::{New, Words};
use crate::cli::table::commands;
use crate::cli::{render, shared};
use crate::error::{Error, Result};
use crate::format::{Key, Kind, Memory};
use crate::ops::write::{self, LEARNABLE, Revision};
use crate::stores::Selection;

commands! {
    Learn(Learn),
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
}

/// Record a note
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo learn \"The PSP rounds half-even\" --domain billing --why \"March was off by a cent\"\n  memrepo learn --list --domain billing"
)]
#[command(group(ArgGroup::new("mode").args(["list", "update", "remove", "mention"]).conflicts_with("supersedes")))]
#[command(group(ArgGroup::new("note").args(["words", "text"]).conflicts_with_all(["list", "remove", "mention"])))]
pub struct Learn {
    /// The note, or - for stdin
    #[arg(value_name = "TEXT", required_unless_present_any = ["text", "list", "remove", "mention"])]
    words: Option<String>,
    /// The note, as a flag
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// The domain that it belongs to. By default the current repository's, or `inbox` outside a repository
    #[arg(long, conflicts_with_all = ["update", "remove"])]
    domain: Option<String>,
    /// insight (the default), correction, decision, commitment, shift, finding, issue, option,
    /// assumption or transient
    #[arg(long = "type", value_name = "TYPE", value_parser = note_kind)]
    kind: Option<Kind>,
    /// Why it matters
    #[arg(long, allow_hyphen_values = true)]
    why: Option<String>,
    /// A project that it is part of. A memory of the kind `project` is created if the name is new
    #[arg(long, value_name = "NAME", conflicts_with = "mode")]
    project: Vec<String>,
    /// A person or thing that it is about, which is created if it is new
    #[arg(long, value_name = "NAME", conflicts_with = "mode")]
    entity: Vec<String>,
    /// List notes with their slugs
    #[arg(long)]
    list: bool,
    /// Replace the text of a note
    #[arg(long, value_name = "REF")]
    update: Option<String>,
    /// Delete a note
    #[arg(long, value_name = "REF")]
    remove: Option<String>,
    /// Record that a memory came up again
    #[arg(long, value_name = "REF")]
    mention: Option<String>,
    /// Where it came up
    #[arg(long, requires = "mention", allow_hyphen_values = true)]
    context: Option<String>,
    #[command(flatten)]
    new: New,
}

fn note_kind(name: &str) -> Result<Kind> {
    let kind = Kind::of_note(name);
    kind.filter(|kind| LEARNABLE.contains(kind)).ok_or_else(|| {
        let names = LEARNABLE.map(|kind| kind.name().trim_end_matches("-note"));
        Error::new(format!("unknown type {name:?}"))
            .hint(format!("use one of {}", names.join(", ")))
    })
}

impl Learn {
    pub fn run(self, app: &mut App) -> Result<()> {
        let text = app
            .optional_text(&self.words.clone().or(self.text.clone()))?
            .unwrap_or_default();
        let why = app.optional_text(&self.why)?;
        let kind = self.kind;
        app.destination = self.new.to.clone();
        if self.list {
            let selection = Selection::of(
                kind.as_ref().map_or(&LEARNABLE, std::slice::from_ref),
                self.domain.as_deref(),
            );
            shared::list(app, &selection, None)
        } else if let Some(reference) = &self.remove {
            shared::remove(app, |view| view.get_of(reference, &LEARNABLE, "note"))
        } else if let Some(reference) = &self.mention {
            let context = app.optional_text(&self.context)?;
            app.write(
                self.new.secrets,
                |tx| write::mention(tx, reference, context.as_deref()),
                |view, out, done| render::outcome(view, out, done, "Noted a mention of").map(drop),
            )
        } else if let Some(reference) = &self.update {
            let revision = Revision::default()
                .with_body(Some(text))
                .with(Key::Why, why)
                .with(Key::Kind, kind.map(Kind::name))
                .with(Key::Tags, Words::given(&self.new.tags));
            app.write_one(self.new.secrets, |tx| {
                write::revise_of(tx, reference, &LEARNABLE, "note", &revision)
            })
        } else {
            let note = Memory::new(kind.unwrap_or(Kind::Insight))
                .with_body(&text)
                .with(Key::Why, why);
            let mut draft = self.new.draft(self.domain.as_deref(), note);
            draft
                .subjects
                .extend(self.project.into_iter().map(|name| (Kind::Project, name)));
            draft
                .subjects
                .extend(self.entity.into_iter().map(|name| (Kind::Entity, name)));
            app.write_one(self.new.secrets, |tx| write::create(tx, draft.clone()))
        }
    }
}
