//! `decision`

use clap::Subcommand;

use crate::cli::app::App;
use crate::cli::args::{Listing, New, Secrets, Target, Words};
use crate::cli::output::Output;
use crate::cli::{one_kind, render, shared};
use crate::error::{Result, bail};
use crate::format::{Key, Kind, Memory};
use crate::index::Entry;
use crate::ops::read::{self, Query};
use crate::ops::write::{self, Revision};
use crate::store::Allow;
use crate::stores::{Selection, View};
use crate::text::some_of;

const KINDS: &[Kind] = &[Kind::Decision];

#[derive(Subcommand)]
pub enum Decision {
    /// Record what was decided, and why
    #[command(
        after_help = "Example:\n  memrepo decision log \"Store money as integer cents\" --domain billing --why \"Float sums drift\""
    )]
    Log {
        /// The domain that it belongs to. By default the current repository's, or `inbox` outside a repository
        #[arg(long)]
        domain: Option<String>,
        /// What was decided, or - for stdin
        #[arg(
            value_name = "TEXT",
            required_unless_present = "decision",
            conflicts_with = "decision"
        )]
        words: Option<String>,
        /// What was decided, as a flag
        #[arg(long, allow_hyphen_values = true)]
        decision: Option<String>,
        /// Why it was decided
        #[arg(long, visible_alias = "why", allow_hyphen_values = true)]
        rationale: String,
        /// Other words that it should be found by
        #[arg(long, allow_hyphen_values = true)]
        recall: Option<String>,
        /// Keywords. An agent is given the decision when a prompt has one of them
        #[arg(long, value_name = "A,B")]
        keywords: Vec<Words>,
        #[command(flatten)]
        new: New,
    },
    /// Change a decision, as `revise` does
    #[command(
        after_help = "Example:\n  memrepo decision update billing.store-money-as-integer-cents --rationale \"The audit demands it\""
    )]
    Update {
        /// A slug, alias, path or title
        #[arg(value_name = "REF")]
        reference: String,
        /// What was decided
        #[arg(long, allow_hyphen_values = true)]
        name: Option<String>,
        /// Why it was decided
        #[arg(long, allow_hyphen_values = true)]
        rationale: Option<String>,
        /// Other words that it should be found by
        #[arg(long, allow_hyphen_values = true)]
        recall: Option<String>,
        /// Replace the keywords
        #[arg(long, value_name = "A,B")]
        keywords: Vec<Words>,
        /// The status, which is free text. `archived` archives the decision, and any other status restores it
        #[arg(long)]
        status: Option<String>,
        #[command(flatten)]
        secrets: Secrets,
    },
    /// Show a decision, as `show` does
    #[command(after_help = "Example:\n  memrepo decision show \"Store money as integer cents\"")]
    Show(Target),
    /// List decisions, as `list --kind decision` does
    #[command(after_help = "Example:\n  memrepo decision list --domain billing")]
    List(Listing),
    /// Search decisions, as `recall --kind decision` does
    #[command(after_help = "Example:\n  memrepo decision search rounding")]
    Search {
        /// Words or a question
        query: Vec<String>,
        /// The query, as a flag
        #[arg(long, allow_hyphen_values = true)]
        keyword: Option<String>,
        /// Only this domain
        #[arg(long)]
        domain: Option<String>,
        /// The most hits to show
        #[arg(long, default_value_t = 10)]
        limit: usize,
    },
    /// Delete a decision, or all that hold a keyword
    #[command(after_help = "Example:\n  memrepo decision delete --keyword fax --dry-run")]
    Delete {
        /// A slug, alias, path or title
        #[arg(
            value_name = "REF",
            required_unless_present = "keyword",
            conflicts_with = "keyword"
        )]
        reference: Option<String>,
        /// Delete the decisions that hold this text
        #[arg(long)]
        keyword: Option<String>,
        /// Confirm the deletion, which is needed when several decisions match
        #[arg(long)]
        yes: bool,
        /// Only show what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
}

impl Decision {
    pub fn run(self, app: &mut App) -> Result<()> {
        match self {
            Self::Log {
                domain,
                words,
                decision,
                rationale,
                recall,
                keywords,
                new,
            } => {
                let memory = Memory::new(Kind::Decision)
                    .with(Key::Title, app.optional_text(&words.or(decision))?)
                    .with(Key::Why, app.text(&rationale)?)
                    .with(Key::Recall, app.optional_text(&recall)?)
                    .with(Key::Keywords, Words::all(&keywords));
                app.destination = new.to.clone();
                let draft = new.draft(domain.as_deref(), memory);
                app.write_one(new.secrets, |tx| write::log_decision(tx, draft.clone()))
            }
            Self::Update {
                reference,
                name,
                rationale,
                recall,
                keywords,
                status,
                secrets,
            } => {
                let revision = Revision::default()
                    .with(Key::Title, app.optional_text(&name)?)
                    .with(Key::Why, app.optional_text(&rationale)?)
                    .with(Key::Recall, app.optional_text(&recall)?)
                    .with(Key::Keywords, Words::given(&keywords))
                    .with(Key::Status, status)
                    .required()?;
                app.write_one(secrets, |tx| {
                    write::update_decision(tx, &reference, &revision)
                })
            }
            Self::Show(target) => one_kind::show(app, Kind::Decision, &target),
            Self::List(listing) => one_kind::list(app, Kind::Decision, &listing),
            Self::Search {
                query,
                keyword,
                domain,
                limit,
            } => {
                let text = shared::query_text(app, query, keyword)?;
                shared::recall(
                    app,
                    &Query::new(text, Selection::of(KINDS, domain.as_deref()), limit),
                    false,
                )
            }
            Self::Delete {
                reference: Some(reference),
                dry_run: false,
                ..
            } => shared::remove(app, |view| view.get_of(&reference, KINDS, "decision")),
            Self::Delete {
                reference,
                keyword,
                yes,
                dry_run,
            } => delete(app, reference, &keyword.unwrap_or_default(), yes, dry_run),
        }
    }
}

fn delete(
    app: &mut App,
    reference: Option<String>,
    keyword: &str,
    yes: bool,
    dry_run: bool,
) -> Result<()> {
    let chosen = |view: &View| -> Result<Vec<(Entry, serde_json::Value)>> {
        let entries = match &reference {
            Some(reference) => vec![view.get_of(reference, KINDS, "decision")?],
            None => read::decisions_holding(view, keyword)?,
        };
        if entries.is_empty() {
            bail!("no decision holds {keyword:?}"; "see `memrepo decision list`");
        }
        entries
            .into_iter()
            .map(|entry| read::to_json(view, &entry).map(|json| (entry, json)))
            .collect()
    };
    let print = |out: &mut Output, verb: &str, going: &[(Entry, serde_json::Value)]| {
        let json: Vec<_> = going.iter().map(|(_, json)| json.clone()).collect();
        let json = if reference.is_some() {
            json[0].clone()
        } else {
            json.into()
        };
        out.either(&json, |out| {
            going
                .iter()
                .for_each(|(entry, _)| render::row(out, verb, &entry.row))
        })
    };
    if dry_run {
        return app.read(|view, out| print(out, "Would delete ", &chosen(view)?));
    }
    app.write(
        Allow::default(),
        |tx| {
            let going = chosen(tx.before)?;
            if going.len() > 1 && !yes {
                let slugs: Vec<_> = going.iter().map(|(entry, _)| &entry.row.slug).collect();
                bail!("{} decisions match: {}", going.len(), some_of(&slugs, 20);
                    "pass --yes to delete them all");
            }
            write::delete(
                tx,
                &going
                    .iter()
                    .map(|(entry, _)| entry.clone())
                    .collect::<Vec<_>>(),
            )?;
            Ok(going)
        },
        |_, out, going| print(out, "Deleted ", going),
    )
}
