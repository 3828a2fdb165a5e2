//! `review`

use std::collections::{BTreeSet, VecDeque};
use std::io::IsTerminal;

use clap::Args;
use serde_json::json;

use super::edit::Edit;
use crate::cli::app::App;
use crate::cli::args::Secrets;
use crate::cli::output::{self, ALERT, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::cli::{render, shared};
use crate::error::{Result, bail};
use crate::format::{Key, Kind, Moment, Relation};
use crate::index::{Entry, Row};
use crate::ops::{read, upkeep, write};
use crate::stores::{Tx, View};
use crate::text::{count, one_line, shorten};

/// How much of a memory's text is shown at first. A rule is always shown whole.
const PREVIEW_CHARS: usize = 600;
const CHOICES: &str = "[k]eep, [e]dit, [m]erge, [f]orget, [s]kip, [v]iew all, [q]uit?";

/// Go through what agents have saved, and what the code has left behind: keep, edit, merge or forget each
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo review\n  memrepo review --keep billing.integer-cents")]
pub struct Review {
    /// Keep these, in one commit
    #[arg(long, value_name = "REF", num_args = 1.., conflicts_with_all = ["keep_all", "domain"])]
    keep: Vec<String>,
    /// Keep all that wait, in one commit
    #[arg(long)]
    keep_all: bool,
    /// Only this domain
    #[arg(long)]
    domain: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
}

impl Review {
    pub fn run(self, app: &mut App) -> Result<()> {
        if !self.keep.is_empty() {
            return shared::write_each(app, self.secrets.into(), &self.keep, "Kept", upkeep::keep);
        }
        let domain = self.domain.as_deref();
        let waiting = app.stores()?.read(|view| {
            view.mention_if_unknown(domain)?;
            match self.keep_all {
                true => upkeep::waiting(view, domain),
                false => upkeep::waiting_or_in_doubt(view, domain),
            }
        })?;
        if waiting.is_empty() {
            app.out
                .either(&json!([]), |out| out.line("Nothing waits for review."))
        } else if self.keep_all {
            let stores: BTreeSet<_> = waiting.into_iter().map(|row| row.store).collect();
            let mut kept = Vec::new();
            for store in stores {
                let keep = |tx: &mut Tx| {
                    tx.require_store(&store)
                        .and_then(|()| upkeep::keep_all(tx, domain))
                };
                let addressed = |done: &write::Outcome| write::Outcome {
                    path: format!("{store}:{}", done.path),
                    ..*done
                };
                kept.extend(app.stores()?.write(self.secrets.into(), keep, |_, done| {
                    Ok(done.iter().map(addressed).collect::<Vec<_>>())
                })?);
            }
            app.read(|view, out| render::outcomes(view, out, &kept, "Kept"))
        } else if !app.out.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
        {
            step_through(
                app,
                waiting.into_iter().map(|row| row.address()).collect(),
                self.secrets,
            )
        } else {
            app.read(|view, out| list(view, out, &upkeep::waiting_or_in_doubt(view, domain)?))
        }
    }
}

fn list(view: &View, out: &mut Output, waiting: &[Row]) -> Result<()> {
    let json = |row: &Row| {
        let duplicates = read::likely_duplicates(view, &view.entry(row)?)?;
        let slugs: Vec<_> = duplicates.iter().map(|row| &row.slug).collect();
        let entry = view.entry(row)?;
        let object = read::object(view, &entry)?.with_code_changes(view, &entry);
        Ok(render::with_origin(view, &entry, object).with("duplicates", json!(slugs)))
    };
    out.each(waiting, json, |out, row| {
        show(view, out, &view.entry(row)?).map(|_| out.line(""))
    })?;
    if !out.json {
        out.line(&format!(
            "{} to review. Step through them in a terminal, or pass --keep REF or --keep-all.",
            count(waiting.len(), "memory")
        ));
    }
    Ok(())
}

/// Prints what a person needs to judge a memory. Returns its likely duplicates.
fn show(view: &View, out: &mut Output, entry: &Entry) -> Result<Vec<Row>> {
    let Entry { row, memory, .. } = entry;
    let about = format!(
        "  {} {}{}",
        row.kind,
        Moment::from_unix(row.updated).local_day(),
        render::by(row.by.as_deref())
    );
    out.styled(&[(SLUG, &row.name()), (ALERT, &row.marks()), (FAINT, &about)]);
    let is_rule = row.kind == Kind::Rule;
    let preview = |text: &str| {
        shorten(
            &one_line(text),
            if is_rule { usize::MAX } else { PREVIEW_CHARS },
        )
    };
    let parts = [
        (STRONG, "", memory.text(Key::Title)),
        (PLAIN, "", Some(memory.body())),
        (PLAIN, "Why: ", memory.text(Key::Why)),
    ];
    for (style, label, text) in parts {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            out.styled(&[(FAINT, &format!("  {label}")), (style, &preview(text))]);
        }
    }
    if is_rule && let occasions @ [_, ..] = &read::occasions(&view.of(&row.store), memory)?[..] {
        out.styled(&[(ALERT, &format!("  It fires {}.", occasions.join(", and ")))]);
    }
    if !is_rule && read::is_standing(view, row) {
        out.styled(&[(ALERT, "  It comes at every session start.")]);
    }
    for link in read::outgoing(view, entry)? {
        if link.rel.is_any(&[Relation::Supersedes, Relation::Corrects]) {
            out.styled(&[(ALERT, &format!("  It {} ", link.rel)), (SLUG, &link.to)]);
        }
    }
    render::code_changes(view, out, entry);
    render::origin(view, out, entry, "  ");
    let duplicates = read::likely_duplicates(view, entry)?;
    for (number, other) in (1..).zip(&duplicates) {
        out.styled(&[
            (ALERT, &format!("  Like {number}: ")),
            (SLUG, &other.name()),
            (PLAIN, &format!("  {}", render::title(&other.title))),
        ]);
    }
    Ok(duplicates)
}

/// What comes after an answer.
enum Next {
    Another,
    /// The memory at this path, which the answer has changed.
    Look(String),
    AskAgain,
    Quit,
}

/// Each answer is a commit of its own, so stopping at any point loses nothing.
fn step_through(app: &mut App, mut paths: VecDeque<String>, secrets: Secrets) -> Result<()> {
    while let Some(path) = paths.pop_front() {
        let mut shown = None;
        app.out.flush()?;
        app.read(|view, out| {
            if let Some(row) = view.resolve(&path).ok().filter(|row| !row.archived)
                && let entry = view.entry(&row)?
                && (row.unreviewed || read::code_changes(view, &entry).is_some())
            {
                render::heading(out, &format!("{} to go", paths.len() + 1));
                shown = Some((show(view, out, &entry)?, entry));
            }
            Ok(())
        })?;
        let Some((duplicates, entry)) = shown else {
            continue;
        };
        loop {
            app.out.flush()?;
            app.print_notices();
            match act(app, &entry, &duplicates, secrets) {
                Ok(Next::Another) => break,
                Ok(Next::Look(path)) => {
                    paths.retain(|other| *other != path);
                    paths.push_front(path);
                    break;
                }
                Ok(Next::AskAgain) => {}
                Ok(Next::Quit) => return Ok(()),
                Err(error) => {
                    output::error(&error);
                    paths.push_front(path);
                    break;
                }
            }
        }
    }
    app.out.line("That was the last one.");
    Ok(())
}

fn act(app: &mut App, entry: &Entry, duplicates: &[Row], secrets: Secrets) -> Result<Next> {
    let path = &entry.row.address();
    let said = |verb: &'static str| {
        move |view: &View, out: &mut Output, done: &write::Outcome| {
            render::outcome(view, out, done, verb).map(drop)
        }
    };
    let Some(answer) = output::ask(CHOICES) else {
        return Ok(Next::Quit);
    };
    match answer.to_lowercase().as_str() {
        "k" | "keep" => app.write(secrets, |tx| upkeep::keep_shown(tx, entry), said("Kept"))?,
        "f" | "forget" => app.write(
            secrets,
            |tx| write::forget(tx, path, Some("Dropped in review")),
            said("Archived"),
        )?,
        "e" | "edit" => return Edit::of(path).run(app).map(|()| Next::Look(path.clone())),
        "m" | "merge" => {
            let into = merge_target(app, duplicates)?;
            app.write(
                secrets,
                |tx| write::merge_into(tx, std::slice::from_ref(path), &into),
                said("Merged into"),
            )?;
            return Ok(Next::Look(into));
        }
        "v" | "view" => {
            return app
                .read(|view, out| render::whole(view, out, entry))
                .map(|()| Next::AskAgain);
        }
        "s" | "skip" => {}
        "q" | "quit" => return Ok(Next::Quit),
        _ => return Ok(Next::AskAgain),
    }
    Ok(Next::Another)
}

/// Asks which memory is to stay, and gives its path.
fn merge_target(app: &mut App, duplicates: &[Row]) -> Result<String> {
    let question = if duplicates.is_empty() {
        "Into which slug?"
    } else {
        "Into which number or slug? [1]"
    };
    let Some(answer) = output::ask(question) else {
        bail!("nothing was merged")
    };
    let number = if answer.is_empty() {
        Some(1)
    } else {
        answer.parse::<usize>().ok()
    };
    match number.map(|number| duplicates.get(number.wrapping_sub(1))) {
        Some(Some(row)) => Ok(row.address()),
        Some(None) => bail!("no memory has that number"; "give a slug"),
        None => app
            .stores()?
            .read(|view| Ok(view.resolve(&answer)?.address())),
    }
}
