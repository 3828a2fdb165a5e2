//! `check` and `confirm`

use std::collections::HashSet;

use clap::Args;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::output::{ALERT, FAINT, Output, PLAIN, SLUG};
use crate::cli::{render, shared};
use crate::code::CodeState;
use crate::error::{Result, bail};
use crate::ops::read::{self, Finding};
use crate::ops::stores::trust;
use crate::ops::write;
use crate::store::Allow;
use crate::stores::View;
use crate::text::count;

/// The most changes to cited code that are shown, since each takes a search of the history.
const MAX_DIFFS: usize = 10;

/// Say which memories cite or mention code that has changed, moved or gone
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo check\n  memrepo check --since origin/main")]
pub struct Check {
    /// Slugs, aliases, paths or titles. With none, all memories
    #[arg(value_name = "REF")]
    references: Vec<String>,
    /// Only code that has changed since this branch diverged from REV, such as origin/main
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

impl Check {
    pub fn run(self, app: &mut App) -> Result<()> {
        shared::use_project_if_meant(app)?;
        let (references, mut alarms) = (app.references(&self.references)?, HashSet::new());
        app.read(|view, out| {
            if let Some(root) = trust::untrusted(view.settings()).filter(|_| view.first().store.is_own()) {
                view.notice(format!("{} is left out, since you have not trusted it; `--store project` checks it", root.display()));
            }
            let references = read::all_expanded(view, &references)?;
            let findings = read::check(view, &references, self.since.as_deref())?;
            alarms = findings.iter().filter(|found| found.verdict.is_alarm()).map(|found| found.row.id).collect();
            if !out.json {
                print(view, out, &findings, !self.references.is_empty() || self.since.is_some());
                return Ok(());
            }
            let json = |Finding { row, place, citation, verdict }: &Finding| {
                Ok(json!({
                    "slug": row.slug, "store": &*row.store, "at": citation.at, "state": verdict.state,
                    "now": verdict.now, "in": place, "note": verdict.note,
                }))
            };
            out.each(&findings, json, |_, _| Ok(()))
        })?;
        if !alarms.is_empty() {
            bail!("{} may be out of date", count(alarms.len(), "memory");
                "if one still holds, run `memrepo confirm REF`, or `memrepo revise REF --cites` where cited code is gone; else correct or forget it");
        }
        Ok(())
    }
}

fn print(view: &View, out: &mut Output, findings: &[Finding], shows_all: bool) {
    let shown: Vec<_> = findings
        .iter()
        .filter(|found| shows_all || found.verdict.state <= CodeState::Moved)
        .collect();
    let mut diffs_left = MAX_DIFFS;
    for group in shown.chunk_by(|a, b| a.row.id == b.row.id) {
        out.styled(&[(SLUG, &group[0].row.name())]);
        for found in group {
            out.styled(&[(
                if found.verdict.is_alarm() {
                    ALERT
                } else {
                    PLAIN
                },
                &format!("  {}", found.sentence()),
            )]);
            if found.verdict.state == CodeState::Changed && diffs_left > 0 {
                diffs_left -= 1;
                render::changed_lines(out, &read::changed_lines(view, found));
            }
        }
    }
    use CodeState::*;
    let counts = [
        (Current, "current"),
        (Moved, "moved"),
        (Changed, "changed"),
        (Gone, "gone"),
        (Unknown, "unknown"),
    ]
    .map(|(state, name)| {
        let number = findings
            .iter()
            .filter(|found| found.verdict.state == state)
            .count();
        (number > 0).then(|| format!("{number} {name}"))
    });
    match counts.into_iter().flatten().collect::<Vec<_>>() {
        none if none.is_empty() => out.line("No memory cites or mentions that code."),
        counts => out.line(&format!("{}.", counts.join(", "))),
    }
    let notes = findings
        .iter()
        .filter(|_| !shows_all)
        .filter_map(|found| found.verdict.note.as_deref());
    for note in notes
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .take(5)
    {
        out.styled(&[(FAINT, &format!("Unknown, since {note}."))]);
    }
}

/// Mark memories as still true of their cited code, as and where it is now
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo confirm billing.integer-cents")]
pub struct Confirm {
    /// Slugs, aliases, paths or titles, or - for a list on stdin
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
}

impl Confirm {
    pub fn run(self, app: &mut App) -> Result<()> {
        shared::write_each(
            app,
            Allow::default(),
            &self.references,
            "Confirmed",
            write::confirm,
        )
    }
}
