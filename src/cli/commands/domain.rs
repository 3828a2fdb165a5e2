//! `domain`

use clap::{Args, Subcommand};

use crate::cli::app::App;
use crate::cli::args::{Secrets, Words};
use crate::cli::output::{FAINT, Output, PLAIN, SLUG};
use crate::cli::render;
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Value};
use crate::ops::read;
use crate::ops::write::{self, Revision, Triggers};
use crate::stores::{Tx, View};
use crate::text;

#[derive(Subcommand)]
pub enum Domain {
    /// List domains with their counts and triggers
    #[command(after_help = "Example:\n  memrepo domain list")]
    List,
    /// Show a domain
    #[command(after_help = "Example:\n  memrepo domain get billing")]
    Get {
        /// The domain, or an alias of it
        name: String,
    },
    /// Create the file for a domain's description and triggers
    #[command(
        after_help = "Example:\n  memrepo domain create --name billing --keyword invoice,vat --repo ."
    )]
    Create {
        /// The domain
        #[arg(long)]
        name: String,
        #[command(flatten)]
        details: Details,
    },
    /// Change a domain. A list that is given replaces the old one
    #[command(after_help = "Example:\n  memrepo domain update billing --always true")]
    Update {
        /// The domain, or an alias of it
        name: String,
        #[command(flatten)]
        details: Details,
    },
    /// Add keywords, paths, commands, repositories or excluding phrases
    #[command(
        after_help = "Example:\n  memrepo domain add-trigger --domain billing --path \"src/billing/**\""
    )]
    AddTrigger(TriggerChange),
    /// Remove keywords, paths, commands, repositories or excluding phrases
    #[command(
        after_help = "Example:\n  memrepo domain remove-trigger --domain billing --keyword vat"
    )]
    RemoveTrigger(TriggerChange),
    /// Give a domain another name
    #[command(after_help = "Example:\n  memrepo domain alias billing payments")]
    Alias(Alias),
    /// Rename a domain. Slugs stay, and the old name becomes an alias
    #[command(after_help = "Example:\n  memrepo domain rename billing finance")]
    Rename {
        /// The domain
        old: String,
        /// Its new name
        new: String,
    },
    /// Move all of one domain into another
    #[command(after_help = "Example:\n  memrepo domain merge invoices billing")]
    Merge {
        /// The domain to merge away. Its name becomes an alias
        from: String,
        /// The domain that stays
        into: String,
    },
}

#[derive(Args)]
pub struct Alias {
    /// The domain
    domain: String,
    /// The other name
    alias: String,
    /// Remove this alias instead
    #[arg(long)]
    remove: bool,
}

#[derive(Args)]
pub struct Details {
    /// The name to show
    #[arg(long)]
    title: Option<String>,
    /// What belongs here
    #[arg(long, allow_hyphen_values = true)]
    description: Option<String>,
    /// Give agents its rules and decisions at every session start
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    always: Option<bool>,
    #[command(flatten)]
    triggers: TriggerFlags,
    #[command(flatten)]
    secrets: Secrets,
}

#[derive(Args)]
pub struct TriggerChange {
    /// The domain
    #[arg(long)]
    domain: String,
    #[command(flatten)]
    triggers: TriggerFlags,
    #[command(flatten)]
    secrets: Secrets,
}

#[derive(Args)]
struct TriggerFlags {
    /// Give agents its rules and decisions when a prompt has one of these words or phrases
    #[arg(long, value_name = "A,B")]
    keyword: Vec<Words>,
    /// Give agents its rules and decisions when they touch these files, relative to the code repository's root
    #[arg(long, value_name = "GLOB")]
    path: Vec<Words>,
    /// Give agents its rules and decisions when a shell command begins with one of these, such as "git push"
    #[arg(long, value_name = "A,B")]
    command: Vec<Words>,
    /// Code repositories that it belongs to: host/owner/name, a folder's name, or . for this one
    #[arg(long, value_name = "A,B")]
    repo: Vec<Words>,
    /// Ignore its keywords when a prompt has one of these phrases
    #[arg(long, value_name = "A,B")]
    exclude: Vec<Words>,
}

impl TriggerFlags {
    fn given(&self) -> Result<Triggers> {
        let flags = [
            (Key::Keywords, &self.keyword),
            (Key::Paths, &self.path),
            (Key::Commands, &self.command),
            (Key::Repos, &self.repo),
            (Key::Exclude, &self.exclude),
        ];
        let mut triggers = Triggers::new();
        for (key, lists) in flags.into_iter().filter(|(_, lists)| !lists.is_empty()) {
            let mut items = Words::all(lists);
            for item in items.iter_mut().filter(|_| key == Key::Repos) {
                *item = CodeRepo::name_for(item)?;
            }
            triggers.push((key, items));
        }
        Ok(triggers)
    }
}

impl Details {
    fn revision(&self, app: &mut App) -> Result<Revision> {
        Ok(Revision::default()
            .with_body(app.optional_text(&self.description)?)
            .with(Key::Title, self.title.clone())
            .with(
                Key::Always,
                self.always
                    .map(|always| Value::from(always.then_some(true))),
            ))
    }
}

impl Domain {
    pub fn run(self, app: &mut App) -> Result<()> {
        match self {
            Self::List => app.read(list),
            Self::Get { name } => app.read(|view, out| show(view, out, &view.known_domain(&name)?)),
            Self::Create { name, details } => {
                let (revision, triggers) = (details.revision(app)?, details.triggers.given()?);
                change(app, details.secrets, |tx| {
                    write::create_domain(tx, &name, &revision, &triggers)
                })
            }
            Self::Update { name, details } => {
                let mut revision = details.revision(app)?;
                for (key, items) in details.triggers.given()? {
                    revision = revision.with(key, Some(items));
                }
                let revision = revision.required()?;
                change(app, details.secrets, |tx| {
                    write::update_domain(tx, &name, &revision)
                })
            }
            Self::AddTrigger(args) => change(app, args.secrets, |tx| {
                write::add_triggers(tx, &args.domain, &args.triggers.given()?)
            }),
            Self::RemoveTrigger(args) => change(app, Secrets::default(), |tx| {
                write::remove_triggers(tx, &args.domain, &args.triggers.given()?)
            }),
            Self::Alias(args) => change(app, Secrets::default(), |tx| {
                let domain = tx.before.known_domain(&args.domain)?;
                match args.remove {
                    true => write::remove_alias(tx, &args.alias, Some(&domain)),
                    false => write::add_alias(tx, &domain, &args.alias),
                }
            }),
            Self::Rename { old, new } => change(app, Secrets::default(), |tx| {
                write::rename_domain(tx, &old, &new)
            }),
            Self::Merge { from, into } => change(app, Secrets::default(), |tx| {
                write::merge_domains(tx, &from, &into)
            }),
        }
    }
}

fn show(view: &View, out: &mut Output, domain: &str) -> Result<()> {
    let count = view
        .domain_counts()?
        .into_iter()
        .find(|(name, _)| name == domain)
        .map_or(0, |(_, count)| count);
    let object = read::domain_json(view, domain, count)?;
    out.either(&object, |out| {
        line(out, &object);
        object["body"]
            .as_str()
            .filter(|body| !body.is_empty())
            .into_iter()
            .for_each(|body| out.line(body));
    })
}

fn list(view: &View, out: &mut Output) -> Result<()> {
    let domains = view
        .domain_counts()?
        .iter()
        .map(|(name, count)| read::domain_json(view, name, *count))
        .collect::<Result<Vec<_>>>()?;
    render::mention_if_empty(out, &domains);
    out.either(&domains, |out| {
        domains.iter().for_each(|domain| line(out, domain))
    })
}

fn line(out: &mut Output, domain: &serde_json::Value) {
    let keys = [
        "always", "keywords", "paths", "commands", "repos", "exclude", "aliases",
    ]
    .into_iter()
    .filter(|key| !domain[key].is_null());
    let triggers: String = keys
        .map(|key| format!("  {key}: {}", read::plain(&domain[key])))
        .collect();
    let count = text::count(domain["memories"].as_u64().unwrap_or(0) as usize, "memory");
    out.styled(&[
        (SLUG, &read::plain(&domain["name"])),
        (PLAIN, &format!("  {count}")),
        (FAINT, &triggers),
    ]);
}

fn change(
    app: &mut App,
    allow: Secrets,
    edit: impl FnMut(&mut Tx) -> Result<String>,
) -> Result<()> {
    app.write(allow, edit, |view, out, domain| show(view, out, domain))
}
