//! `rule`

use clap::Subcommand;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::args::{New, Secrets, Target, Words};
use crate::cli::output::{self, ALERT, FAINT, Output, PLAIN, SLUG};
use crate::cli::{render, shared};
use crate::error::Result;
use crate::format::{Key, Kind, Memory, wording};
use crate::ops::read;
use crate::ops::write::{self, Outcome, Revision};
use crate::stores::View;
use crate::text::one_line;

const KINDS: &[Kind] = &[Kind::Rule];

#[derive(Subcommand)]
pub enum Rule {
    /// Add a rule, and show when agents will be given it
    #[command(
        after_help = "Example:\n  memrepo rule add \"Never round before summing\" --domain billing --keywords invoice,vat"
    )]
    Add {
        /// The domain that it belongs to, by default this repository's. The rules of `global` always apply
        #[arg(long)]
        domain: Option<String>,
        /// What to do or avoid, or - for stdin
        #[arg(
            value_name = "TEXT",
            required_unless_present = "text",
            conflicts_with = "text"
        )]
        words: Option<String>,
        /// What to do or avoid, as a flag
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        new: New,
    },
    /// List rules, numbered within each domain
    #[command(after_help = "Example:\n  memrepo rule list --domain billing")]
    List {
        /// Only this domain
        #[arg(long)]
        domain: Option<String>,
    },
    /// Change a rule, as `revise` does
    #[command(
        after_help = "Example:\n  memrepo rule update billing.never-round-before-summing --path \"src/billing/**\""
    )]
    Update {
        #[command(flatten)]
        target: Target,
        /// What to do or avoid
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        secrets: Secrets,
    },
    /// Delete a rule
    #[command(after_help = "Example:\n  memrepo rule remove --domain billing --index 2")]
    Remove {
        /// A slug, alias, path or title
        #[arg(
            value_name = "REF",
            required_unless_present = "index",
            conflicts_with = "index"
        )]
        reference: Option<String>,
        /// The domain of the rule that --index names
        #[arg(long)]
        domain: Option<String>,
        /// The rule's number in `rule list`
        #[arg(long, value_name = "N", requires = "domain")]
        index: Option<usize>,
    },
}

#[derive(clap::Args)]
pub struct Details {
    /// Why the rule exists
    #[arg(long, visible_alias = "why", allow_hyphen_values = true)]
    rationale: Option<String>,
    /// Apply the rule only when a prompt has one of these words
    #[arg(long, value_name = "A,B")]
    keywords: Vec<Words>,
    /// Apply the rule only when a tool touches a file that matches one of these globs
    #[arg(long, value_name = "GLOB")]
    path: Vec<Words>,
    /// Apply the rule only before a shell command that begins with one of these
    #[arg(long, value_name = "A,B")]
    command: Vec<Words>,
}

impl Rule {
    pub fn run(self, app: &mut App) -> Result<()> {
        match self {
            Self::Add {
                domain,
                words,
                text,
                details,
                new,
            } => {
                let rule = Memory::new(Kind::Rule)
                    .with_body(&app.optional_text(&words.or(text))?.unwrap_or_default())
                    .with(Key::Why, app.optional_text(&details.rationale)?)
                    .with(Key::Keywords, Words::all(&details.keywords))
                    .with(Key::Paths, Words::all(&details.path))
                    .with(Key::Commands, Words::all(&details.command));
                app.destination = new.to.clone();
                let draft = new.draft(domain.as_deref(), rule);
                app.write(new.secrets, |tx| write::create(tx, draft.clone()), report)
            }
            Self::Update {
                target,
                text,
                details,
                secrets,
            } => {
                let revision = Revision::default()
                    .with_body(app.optional_text(&text)?)
                    .with(Key::Why, app.optional_text(&details.rationale)?)
                    .with(Key::Keywords, Words::given(&details.keywords))
                    .with(Key::Paths, Words::given(&details.path))
                    .with(Key::Commands, Words::given(&details.command))
                    .required()?;
                app.write(
                    secrets,
                    |tx| write::revise_of(tx, &target.reference, KINDS, "rule", &revision),
                    report,
                )
            }
            Self::List { domain } => app.read(|view, out| list(view, out, domain.as_deref())),
            Self::Remove {
                reference: Some(reference),
                ..
            } => shared::remove(app, |view| view.get_of(&reference, KINDS, "rule")),
            Self::Remove { domain, index, .. } => shared::remove(app, |view| {
                view.entry(&read::rule_at(
                    view,
                    domain.as_deref().unwrap_or_default(),
                    index.unwrap_or(0),
                )?)
            }),
        }
    }
}

fn report(view: &View, out: &mut Output, outcome: &Outcome) -> Result<()> {
    let rule = render::outcome(view, out, outcome, "Updated")?.memory;
    match read::occasions(view, &rule)?.join(", and ") {
        never if never.is_empty() => output::notice(&format!(
            "the rule will never fire as it is; {}",
            read::how_to_fire(&rule)
        )),
        occasions if !out.json => out.line(&format!("It fires {occasions}.")),
        _ => {}
    }
    Ok(())
}

fn list(view: &View, out: &mut Output, domain: Option<&str>) -> Result<()> {
    view.mention_if_unknown(domain)?;
    let rules = read::numbered_rules(view, domain)?;
    render::mention_if_empty(out, &rules);
    out.each(
        &rules,
        |(number, row)| render::json_with(view, row, json!({ "index": number })),
        |out, (number, row)| {
            if *number == 1 {
                out.styled(&[(output::STRONG, &row.domain)]);
            }
            let text = one_line(&wording::statement(&view.entry(row)?.memory));
            out.styled(&[
                (FAINT, &format!("{number:3}. ")),
                (PLAIN, &text),
                (PLAIN, "  "),
                (SLUG, &row.name()),
                (ALERT, &row.marks()),
                (FAINT, &render::by(row.by.as_deref())),
            ]);
            Ok(())
        },
    )
}
