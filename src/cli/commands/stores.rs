//! `store`, `share`, `trust` and `init --project`

use clap::{Args, Subcommand};
use etcetera::BaseStrategy;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::args::Secrets;
use crate::cli::output::{ALERT, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::cli::render;
use crate::cli::user_config::{self, UserConfig};
use crate::error::Result;
use crate::ops::stores::manage::{self, Listed};
use crate::ops::stores::share::{self, Shared};
use crate::ops::stores::trust::{self, Trusted};
use crate::store::{OWN, PROJECT};
use crate::text::{count, one_line};

#[derive(Subcommand)]
pub enum Stores {
    /// Clone or register a shared store, which is then read along with your own
    #[command(after_help = "Example:\n  memrepo store add team git@example.com:team/memory.git")]
    Add {
        /// A name of your choice for the store
        name: String,
        /// Any address that git takes, or the folder of a store
        #[arg(value_name = "URL|DIR")]
        source: String,
        /// Push your changes to a branch for review, and only fetch the main one
        #[arg(long)]
        propose: bool,
    },
    /// List the stores that are read here
    #[command(after_help = "Example:\n  memrepo store list")]
    List,
    /// Stop reading a store. Its files stay
    #[command(after_help = "Example:\n  memrepo store remove team")]
    Remove {
        /// The name that you gave the store
        name: String,
    },
}

impl Stores {
    pub fn run(self, app: &mut App) -> Result<()> {
        app.stores()?.set_alone(false);
        match self {
            Self::Add {
                name,
                source,
                propose,
            } => {
                let folder = user_config::folders()?.data_dir().join("memrepo/stores");
                manage::add(
                    app.stores()?,
                    &name,
                    &source,
                    propose,
                    &folder,
                    &UserConfig::load()?.network(),
                )?;
                let added = app
                    .stores()?
                    .read(manage::list)?
                    .into_iter()
                    .find(|store| store.name == name);
                app.out.either(&added, |out| {
                    added.iter().for_each(|store| print_store(out, store))
                })
            }
            Self::List => {
                let all = app.stores()?.read(manage::list)?;
                app.out.either(&all, |out| {
                    all.iter().for_each(|store| print_store(out, store))
                })
            }
            Self::Remove { name } => {
                let path = manage::remove(app.stores()?.settings(), &name)?
                    .display()
                    .to_string();
                app.out
                    .either(&json!({ "name": name, "path": path }), |out| {
                        out.line(&format!("Removed {name}. Its files stay in {path}."))
                    })
            }
        }
    }
}

fn print_store(out: &mut Output, store: &Listed) {
    let memories = store
        .memories
        .map_or("unavailable".into(), |number| count(number, "memory"));
    let verb = if store.propose {
        "proposes to"
    } else {
        "syncs with"
    };
    let remote = store
        .remote
        .as_ref()
        .map(|url| format!("  {verb} {url}"))
        .unwrap_or_default();
    out.styled(&[
        (STRONG, &store.name),
        (PLAIN, &format!("  {memories}  {}", store.path)),
        (FAINT, &remote),
    ]);
    store
        .problem
        .iter()
        .for_each(|problem| out.styled(&[(ALERT, &format!("  {problem}"))]));
}

const LEFT_OUT: &str = "What is left out stays only in your store's history. Memories that are shared together keep their edges.";

/// Move memories to another store, without their links to private ones
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo share billing.integer-cents --to team --dry-run")]
pub struct Share {
    /// Slugs, aliases, paths or titles, or - for a list on stdin
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
    /// Where to move them: a shared store's name, `project`, or `own` to take them back
    #[arg(long, value_name = "STORE")]
    to: String,
    /// Only show what would be published
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    secrets: Secrets,
}

impl Share {
    pub fn run(self, app: &mut App) -> Result<()> {
        let references = app.references(&self.references)?;
        let moved = share::share(
            app.stores()?,
            &references,
            &self.to,
            self.secrets.into(),
            self.dry_run,
        )?;
        app.out.either(&moved, |out| {
            moved.iter().for_each(|memory| self.print(out, memory));
            if moved.iter().any(|memory| !memory.left_out.is_empty()) {
                out.line(LEFT_OUT);
            }
            if !self.dry_run {
                out.line(self.next_step());
            }
        })
    }

    fn next_step(&self) -> &'static str {
        match self.to.as_str() {
            OWN => {
                "These memories leave the shared store for everyone. Its history keeps what was published."
            }
            PROJECT => "Commit .memory/ with your code to publish that.",
            _ => "The next sync publishes that.",
        }
    }

    fn print(&self, out: &mut Output, memory: &Shared) {
        let Shared { slug, from, to, .. } = memory;
        if from == to {
            return out.line(&format!("{slug} is in {to} already"));
        }
        let verb = if self.dry_run {
            "Would move "
        } else {
            "Moved "
        };
        out.styled(&[
            (PLAIN, verb),
            (SLUG, slug),
            (PLAIN, &format!(" from {from} to {to}")),
        ]);
        if to != OWN {
            out.styled(&[(PLAIN, "  File: "), (SLUG, &memory.path)]);
        }
        for file in &memory.attachments {
            out.styled(&[(PLAIN, "  Attachment: "), (SLUG, &file.path)]);
        }
        memory
            .text
            .lines()
            .filter(|_| to != OWN)
            .for_each(|line| out.styled(&[(FAINT, &format!("  {line}"))]));
        memory
            .left_out
            .iter()
            .for_each(|what| out.styled(&[(ALERT, "  Left out: "), (PLAIN, what)]));
    }
}

/// Show this repository's .memory/ rules, and trust that store
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo trust")]
pub struct Trust {
    /// Withdraw the trust, so that .memory/ is no longer read
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub fn run(self, app: &mut App) -> Result<()> {
        let stores = app.stores()?;
        let done = if self.revoke {
            trust::revoke(stores.settings())
        } else {
            trust::trust(stores)
        }?;
        app.out.either(&done, |out| print_trust(out, &done))
    }
}

pub fn init_project(app: &mut App) -> Result<()> {
    let done = trust::init_project(app.stores()?)?;
    app.out.either(&done, |out| {
        if !done.trusted {
            return out.line(&format!("Made {}. It is read once a person runs `memrepo trust` here, in a terminal of their own.", done.path));
        }
        print_trust(out, &done);
        out.line("Add memories with `memrepo share REF --to project`, and commit the folder with your code.");
    })
}

fn print_trust(out: &mut Output, done: &Trusted) {
    if !done.trusted {
        return out.line(&format!("{} is no longer read.", done.path));
    }
    out.line(&format!(
        "{} is trusted, with {}.",
        done.path,
        count(done.memories, "memory")
    ));
    if !done.rules.is_empty() {
        render::heading(
            out,
            "Agents in this repository now get its rules. `memrepo trust --revoke` stops that",
        );
    }
    for rule in &done.rules {
        out.styled(&[
            (PLAIN, &format!("- {}  ", one_line(&rule.text))),
            (SLUG, &rule.slug),
        ]);
    }
}
