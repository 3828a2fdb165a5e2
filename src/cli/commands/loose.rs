//! `memory`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use crate::agents::setup;
use crate::cli::app::App;
use crate::cli::importing::Options;
use crate::cli::output::{self, ALERT, FAINT, Output, PLAIN, SLUG};
use crate::cli::{render, user_config};
use crate::error::{AtPath, Result};
use crate::ops::import::loose::contents::{self, Contents, FileState};
use crate::ops::import::loose::purge::{self, Report};
use crate::ops::import::loose::{folders, news};
use crate::ops::read;
use crate::stores::View;
use crate::text::count;

#[derive(Subcommand)]
pub enum Loose {
    /// List the memory files that agents have left on this machine
    #[command(after_help = "Example:\n  memrepo memory list --diff")]
    List {
        #[command(flatten)]
        dirs: Dirs,
        /// Show how each changed file differs from its memory
        #[arg(long)]
        diff: bool,
    },
    /// Import the new and changed files, as one commit
    #[command(after_help = "Example:\n  memrepo memory import --dry-run")]
    Import {
        /// Only these files or folders
        #[arg(value_name = "PATH", value_parser = user_config::path_parser())]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        dirs: Dirs,
        #[command(flatten)]
        options: Options,
    },
    /// Remove the files whose whole text the store holds
    #[command(after_help = "Example:\n  memrepo memory purge --dry-run")]
    Purge {
        #[command(flatten)]
        dirs: Dirs,
        /// Only show what would be removed
        #[arg(long)]
        dry_run: bool,
    },
    /// Undo the last `memory purge`
    #[command(after_help = "Example:\n  memrepo memory restore")]
    Restore,
}

#[derive(Args)]
pub struct Dirs {
    /// Look in this folder as well
    #[arg(long, value_parser = user_config::path_parser())]
    dir: Vec<PathBuf>,
}

impl Dirs {
    /// Adds the folders that earlier imports named. `purge` does not call this, since it deletes files.
    fn and_earlier(mut self, app: &mut App) -> Result<Self> {
        self.dir
            .extend(news::named_folders(app.stores()?.first().store()));
        Ok(self)
    }

    /// Reads the memory files in the agents' folders and in those of `--dir`. The paths in `more` are read
    /// too, unless one of those folders already covers them.
    fn read(&self, app: &mut App, more: &[PathBuf]) -> Result<Vec<Contents>> {
        let contents = read_folders(app, &self.dir, more)?;
        if contents.iter().all(|found| found.files.is_empty())
            && self.dir.is_empty()
            && more.is_empty()
        {
            let places = folders::places_searched(&user_config::homes()?);
            output::notice(&format!(
                "found no memory file in {places}; name another folder with --dir"
            ));
        }
        Ok(contents)
    }
}

/// Reads the memory files in the folders of all agents.
pub fn of_agents(app: &mut App) -> Result<Vec<Contents>> {
    read_folders(app, &[], &[])
}

fn read_folders(app: &mut App, named: &[PathBuf], more: &[PathBuf]) -> Result<Vec<Contents>> {
    let mut skipped = Vec::new();
    let known = folders::of_agents(
        &user_config::homes()?,
        &std::env::current_dir()?,
        &mut skipped,
    );
    let all = [
        folders::named(named, &known)?,
        known.clone(),
        folders::named(more, &known)?,
    ]
    .concat();
    let contents = contents::read(all, app.stores()?.first().store(), &mut skipped);
    skipped
        .iter()
        .for_each(|item| output::notice(&format!("{}: {}", item.source, item.reason)));
    Ok(contents)
}

impl Loose {
    pub fn run(self, app: &mut App) -> Result<()> {
        match self {
            Self::List { dirs, diff } => {
                let contents = dirs.and_earlier(app)?.read(app, &[])?;
                app.read(|view, out| list(view, out, &contents, diff))
            }
            Self::Import {
                paths,
                dirs,
                options,
            } => {
                let dirs = dirs.and_earlier(app)?;
                let (read_at, contents) = (std::time::SystemTime::now(), dirs.read(app, &paths)?);
                let only = paths
                    .iter()
                    .map(|path| path.canonicalize().at(path))
                    .collect::<Result<Vec<_>>>()?;
                options.run(app, |tx| {
                    contents::import(tx, &contents, options.domain.as_deref(), &only)
                })?;
                let stores = app.stores()?;
                match options.dry_run || !stores.first().exists() {
                    true => Ok(()),
                    false => news::note_import(
                        stores.first().store(),
                        &dirs.dir,
                        read_at,
                        paths.is_empty(),
                    ),
                }
            }
            Self::Purge { dirs, dry_run } => {
                let (contents, homes) = (dirs.read(app, &[])?, user_config::homes()?);
                let report = app
                    .stores()?
                    .read_locked(|view| purge::purge(view, &contents, dry_run))?;
                if !report.done.is_empty() && !setup::wiring(&homes).iter().any(|agent| agent.hooks)
                {
                    output::notice(
                        "no hook is set up, so agents will know less without these \
                            files; run `memrepo setup`",
                    );
                }
                let after = if dry_run || report.done.is_empty() {
                    ""
                } else {
                    " `memrepo memory restore` puts them back."
                };
                let summary = format!(
                    "{} {}.{after}",
                    if dry_run { "Would remove" } else { "Removed" },
                    count(report.done.len(), "file")
                );
                print(
                    &mut app.out,
                    &report,
                    ["removed", "kept"],
                    dry_run,
                    &summary,
                )
            }
            Self::Restore => {
                let report = app
                    .stores()?
                    .read_locked(|view| purge::restore(view.first().store))?;
                print(
                    &mut app.out,
                    &report,
                    ["restored", "skipped"],
                    false,
                    &format!("Put back {}.", count(report.done.len(), "file")),
                )
            }
        }
    }
}

fn list(view: &View, out: &mut Output, contents: &[Contents], with_diff: bool) -> Result<()> {
    let (uncommitted, mut objects) = (read::uncommitted(&view.first())?, Vec::new());
    for (folder, file) in contents
        .iter()
        .flat_map(|folder| folder.files.iter().map(move |file| (folder, file)))
    {
        let (state, slug) = file.state(view, &uncommitted)?;
        let diff = if with_diff && state == FileState::Changed {
            file.diff(view)?
        } else {
            None
        };
        let removable = folder.protection(&file.path).is_none();
        objects.push(json!({
            "path": file.path.display().to_string(), "source": folder.folder.agent.name(),
            "state": state, "slug": slug, "removable": removable, "diff": diff,
        }));
    }
    render::mention_if_empty(out, &objects);
    out.either(&objects, |out| {
        for object in &objects {
            let text = |key: &str| object[key].as_str().unwrap_or_default();
            let style = if text("state") == "held" {
                FAINT
            } else {
                ALERT
            };
            out.styled(&[
                (style, &format!("{:8}", text("state"))),
                (PLAIN, text("path")),
                (FAINT, &format!("  {} ", text("source"))),
                (SLUG, text("slug")),
            ]);
            output::diff(out, text("diff"));
        }
    })
}

fn print(
    out: &mut Output,
    report: &Report,
    [done, left]: [&str; 2],
    dry_run: bool,
    summary: &str,
) -> Result<()> {
    let others: Vec<_> = report
        .left
        .iter()
        .map(|(path, reason)| json!({ "path": path, "reason": reason }))
        .collect();
    out.either(
        &json!({ done: report.done, left: others, "dry_run": dry_run }),
        |out| {
            report.done.iter().for_each(|path| {
                out.styled(&[
                    (FAINT, &format!("{:9}", if dry_run { "held" } else { done })),
                    (PLAIN, path),
                ])
            });
            report.left.iter().for_each(|(path, why)| {
                out.styled(&[
                    (ALERT, &format!("{left:9}")),
                    (PLAIN, path),
                    (FAINT, &format!(": {why}")),
                ])
            });
            out.line(summary);
        },
    )
}

/// The loose files that are new or changed since the last import.
pub fn changed(view: &View) -> Result<Vec<String>> {
    let of_agents = || {
        let places = user_config::homes().ok().zip(std::env::current_dir().ok());
        places
            .map(|(homes, here)| folders::of_agents(&homes, &here, &mut Vec::new()))
            .unwrap_or_default()
    };
    Ok(news::since_last_import(view, of_agents)?
        .iter()
        .map(|file| file.display().to_string())
        .collect())
}
