//! The commands under "Share and sync" in `help --all`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::stores;
use crate::cli::app::App;
use crate::cli::output::{self, ALERT, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::cli::table::commands;
use crate::cli::user_config::UserConfig;
use crate::cli::{render, shared};
use crate::error::{AtPath, Result};
use crate::format::merge::conflict;
use crate::index::Entry;
use crate::ops::read;
use crate::ops::sync::{self, IfRewritten, Options, Synced};
use crate::ops::write::{self, Keep};
use crate::store::sync::driver;
use crate::store::{Allow, OWN};
use crate::stores::View;
use crate::text::{count, some_of};

commands! {
    Clone(Clone),
    Sync(Sync),
    Resolve(Resolve),
    /// Add, list and remove shared stores
    #[command(subcommand)]
    Store(stores::Stores),
    Share(stores::Share),
    Trust(stores::Trust),
    #[command(hide = true)]
    MergeDriver(MergeDriver),
}

const ARRIVALS_SHOWN: usize = 20;

/// Make a store from a remote, even an empty one
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo clone git@example.com:me/memory.git")]
pub struct Clone {
    /// Any address that git takes
    url: String,
    /// The folder to clone into. By default, that of the default store
    #[arg(value_parser = crate::cli::user_config::path_parser())]
    dir: Option<PathBuf>,
    /// Turn a repository that is not a store into one. From then on, memrepo commits every edit in it
    #[arg(long)]
    adopt: bool,
}

impl Clone {
    pub fn run(self, app: &mut App) -> Result<()> {
        let root = self.dir.map_or_else(|| app.store_root(false), Ok)?;
        app.stores = Some(sync::clone(
            &self.url,
            &root,
            self.adopt,
            App::settings(&root)?,
            &UserConfig::load()?.network(),
        )?);
        shared::report_new_store(app)
    }
}

/// Fetch, merge and push each store that has a remote
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo sync --remote git@example.com:me/memory.git")]
pub struct Sync {
    /// The remote to use from now on
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// Accept incoming commits that were made with plain git and delete many memories
    #[arg(long)]
    allow_mass_delete: bool,
    /// If the remote's history was rewritten: drop the same commits here, and redo your unsent ones on top
    #[arg(long)]
    follow_remote: bool,
    /// If the remote's history was rewritten: put the commits that it dropped back on it
    #[arg(long, conflicts_with = "follow_remote")]
    restore_remote: bool,
    /// Only show what would arrive and what would be sent
    #[arg(long, conflicts_with_all = ["remote", "follow_remote", "restore_remote"])]
    dry_run: bool,
    #[arg(long, hide = true)]
    automatic: bool,
}

impl Sync {
    pub fn run(self, app: &mut App) -> Result<()> {
        let config = UserConfig::load()?;
        if self.automatic {
            let delay = Duration::try_from_secs_f64(config.sync.delay_seconds).unwrap_or_default();
            return sync::run_soon(app.stores()?.first_mut(), delay, &config.network());
        }
        let options = Options {
            allow: Allow {
                mass_delete: self.allow_mass_delete,
                ..Allow::default()
            },
            if_rewritten: match (self.follow_remote, self.restore_remote) {
                (true, _) => IfRewritten::Follow,
                (_, true) => IfRewritten::Restore,
                _ => IfRewritten::Stop,
            },
            dry_run: self.dry_run,
        };
        let (stores, network) = (app.stores()?, config.network());
        let is_about_one = stores.is_alone() || self.remote.is_some();
        let all = if is_about_one {
            Vec::new()
        } else {
            sync::run_all(stores, &network, options)?
        };
        if all.is_empty() {
            let synced = sync::run(
                stores.first_mut(),
                self.remote.as_deref(),
                &network,
                options,
            )?;
            return app.out.either(&synced, |out| print(out, &synced));
        }
        print_all(&mut app.out, &all)
    }
}

/// Prints the result of syncing each store. In JSON, the result for the user's own store is also at the top
/// level, so that it is in the same place however many stores there are.
fn print_all(out: &mut Output, all: &[(String, Result<Synced>)]) -> Result<()> {
    let objects = all.iter().map(|(name, done)| {
        let error = done.as_ref().err().map(ToString::to_string);
        read::extended(
            json!({ "store": name, "error": error }),
            json!(done.as_ref().ok()),
        )
    });
    let own = all
        .iter()
        .find(|(name, _)| name == OWN)
        .and_then(|(_, done)| done.as_ref().ok());
    let object = read::extended(
        json!(own.unwrap_or(&Synced::default())),
        json!({ "stores": objects.collect::<Vec<_>>() }),
    );
    out.either(&object, |out| {
        for (name, synced) in all
            .iter()
            .filter_map(|(name, done)| Some((name, done.as_ref().ok()?)))
        {
            out.styled(&[(STRONG, name)]);
            print(out, synced);
        }
    })?;
    let mut failures: Vec<_> = all
        .iter()
        .filter_map(|(name, done)| {
            Some(
                done.as_ref()
                    .err()?
                    .clone()
                    .within(format!("the store {name}")),
            )
        })
        .collect();
    let last = failures.pop();
    failures.iter().for_each(output::error);
    last.map_or(Ok(()), Err)
}

fn print(out: &mut Output, synced: &Synced) {
    out.line(&match (synced.arrived.len(), synced.sent) {
        (0, 0) => format!("Up to date with {}", synced.remote),
        (arrived, sent) if synced.dry_run => format!(
            "Would sync with {}: {} to arrive, {sent} to send",
            synced.remote,
            count(arrived, "change")
        ),
        (arrived, sent) => format!(
            "Synced with {}: {} arrived, {sent} sent",
            synced.remote,
            count(arrived, "change")
        ),
    });
    let (rules, others): (Vec<_>, Vec<_>) = synced
        .arrived
        .iter()
        .partition(|arrival| arrival.rule.is_some());
    for arrival in rules.iter().chain(others.iter().take(ARRIVALS_SHOWN)) {
        let rule = arrival
            .rule
            .as_ref()
            .map(|text| format!("  rule: {}", render::title(text)))
            .unwrap_or_default();
        out.styled(&[
            (FAINT, &format!("  {:8}", arrival.change)),
            (SLUG, arrival.slug.as_ref().unwrap_or(&arrival.path)),
            (ALERT, &rule),
        ]);
    }
    if others.len() > ARRIVALS_SHOWN {
        out.line(&format!("  and {} more", others.len() - ARRIVALS_SHOWN));
    }
    for path in synced.to_send.iter().take(ARRIVALS_SHOWN) {
        out.styled(&[(FAINT, "  send    "), (SLUG, path)]);
    }
    synced
        .notes
        .iter()
        .for_each(|note| out.styled(&[(ALERT, "Note: "), (PLAIN, note)]));
    if let Some(branch) = &synced.proposal {
        out.line(&format!(
            "Your changes wait for review on the branch {branch}."
        ));
    }
    if !synced.conflicts.is_empty() {
        let names = some_of(&synced.conflicts, 10);
        out.styled(&[
            (ALERT, "Conflicts: "),
            (
                PLAIN,
                &format!("{names}. Both sides are kept; see `memrepo resolve`."),
            ),
        ]);
    }
}

/// Show conflicts side by side, or settle one
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo resolve billing.vat-rates --keep other")]
pub struct Resolve {
    /// A memory, or the path of a copy that a merge kept. With none, all conflicts are shown
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// The side to keep
    #[arg(long, requires = "reference")]
    keep: Option<Side>,
}

#[derive(std::clone::Clone, Copy, ValueEnum)]
enum Side {
    Shown,
    Other,
}

impl Resolve {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (reference, keep) = match (self.reference, self.keep) {
            (Some(reference), Some(Side::Shown)) => (reference, Keep::Shown),
            (Some(reference), Some(Side::Other)) => (reference, Keep::Other),
            (Some(reference), None) => {
                return app.read(|view, out| side_by_side(view, out, &view.get(&reference)?));
            }
            (None, _) => return app.read(list),
        };
        if !app.stores()?.read(read::kept_copies)?.contains(&reference) {
            return app.write(
                Allow::default(),
                |tx| write::resolve_conflict(tx, &reference, keep),
                |view, out, done| render::outcome(view, out, done, "Settled").map(drop),
            );
        }
        app.write(
            Allow::default(),
            |tx| write::resolve_copy(tx, &reference, keep),
            |_, out, path| {
                out.either(&json!({ "path": path }), |out| {
                    out.line(&format!("Settled {path}"))
                })
            },
        )
    }
}

fn list(view: &View, out: &mut Output) -> Result<()> {
    let (entries, copies) = (read::conflicted(view)?, read::kept_copies(view)?);
    for copy in &copies {
        output::notice(&format!(
            "{copy} holds the other side of the file beside it; settle it with `memrepo \
                resolve {copy} --keep shown|other`"
        ));
    }
    if entries.is_empty() && copies.is_empty() && !out.json {
        out.line("There are no conflicts.");
    }
    out.each(
        &entries,
        |entry| read::to_json(view, entry),
        |out, entry| side_by_side(view, out, entry),
    )
}

fn side_by_side(view: &View, out: &mut Output, entry: &Entry) -> Result<()> {
    out.either(&read::to_json(view, entry)?, |out| {
        render::row(out, "", &entry.row);
        for conflict in conflict::all(&entry.memory) {
            out.styled(&[(STRONG, &format!("  {}", conflict.field))]);
            for (side, value) in [
                ("shown", &conflict::shown_against(&entry.memory, &conflict)),
                ("other", &conflict.other),
            ] {
                out.styled(&[
                    (FAINT, &format!("    {side}  ")),
                    (
                        PLAIN,
                        &read::plain(&value.to_json()).replace('\n', "\n           "),
                    ),
                ]);
            }
        }
        match entry.row.conflicted {
            true => out.line(&format!(
                "  Settle it with `memrepo resolve {} --keep shown|other`, or by hand.",
                entry.row.name()
            )),
            false => out.line("  It has no conflict."),
        }
    })
}

/// Merge one file for git
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo merge-driver %O %A %B %P")]
pub struct MergeDriver {
    /// The common ancestor
    base: PathBuf,
    /// Our side, which receives the result
    ours: PathBuf,
    /// Their side
    theirs: PathBuf,
    /// The file's path in the store
    #[arg(default_value = "memory.md")]
    path: String,
}

impl MergeDriver {
    pub fn run(self, _: &mut App) -> Result<()> {
        let [base, ours, theirs] =
            [&self.base, &self.ours, &self.theirs].map(|file| std::fs::read(file).at(file));
        std::fs::write(
            &self.ours,
            driver::merge(&self.path, [base?, ours?, theirs?])?,
        )
        .at(&self.ours)
    }
}
