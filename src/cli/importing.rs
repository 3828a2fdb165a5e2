//! The flags and the report that all imports share.

use clap::Args;
use serde_json::json;

use super::app::App;
use super::args::Secrets;
use super::hints;
use super::output::{ALERT, FAINT, Output, PLAIN, SLUG};
use crate::error::{Result, bail};
use crate::ops::import::Report;
use crate::ops::import::Skipped;
use crate::ops::read;
use crate::stores::Tx;
use crate::text::count;

const NAMED: usize = 20;

/// The flags of every import.
#[derive(Args)]
pub struct Options {
    /// Put everything into this domain
    #[arg(long)]
    pub domain: Option<String>,
    /// Import into this store, and not into your own
    #[arg(long, value_name = "STORE")]
    to: Option<String>,
    /// Only show what would be imported
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    secrets: Secrets,
}

impl Options {
    pub fn run(
        &self,
        app: &mut App,
        mut import: impl FnMut(&mut Tx) -> Result<Report>,
    ) -> Result<()> {
        let import = |tx: &mut Tx| {
            self.to.iter().try_for_each(|name| tx.require_store(name))?;
            if let Some(name) = &self.domain {
                tx.before.domain(name)?;
            }
            let mut report = import(tx)?;
            for Skipped { reason, hint, .. } in &mut report.skipped {
                reason.extend(hint.iter().map(|hint| format!("; {}", hints::word(hint))));
            }
            Ok(report)
        };
        let mut took_nothing = false;
        let mut print = |out: &mut Output, report: &Report| {
            took_nothing = report.took_nothing();
            self.print(out, report)
        };
        if self.dry_run {
            let report = app.stores()?.dry_run(self.secrets.into(), import)?;
            print(&mut app.out, &report)?;
        } else {
            app.write(self.secrets, import, |_, out, report| print(out, report))?;
        }
        if took_nothing {
            bail!("nothing could be taken from the source"; "see why each part was skipped, and check that the format is right");
        }
        Ok(())
    }

    fn print(&self, out: &mut Output, report: &Report) -> Result<()> {
        out.either(
            &read::extended(json!(report), json!({ "dry_run": self.dry_run })),
            |out| {
                for (verb, slugs) in [
                    ("added", &report.added),
                    ("updated", &report.updated),
                    ("copied", &report.attachments),
                ] {
                    slugs.iter().take(NAMED).for_each(|slug| {
                        out.styled(&[(FAINT, &format!("{verb:8}")), (SLUG, slug)])
                    });
                    if slugs.len() > NAMED {
                        out.line(&format!("        and {} more", slugs.len() - NAMED));
                    }
                }
                report.skipped.iter().for_each(|item| {
                    out.styled(&[
                        (ALERT, "skipped "),
                        (PLAIN, &format!("{}: {}", item.source, item.reason)),
                    ])
                });
                report
                    .notes
                    .iter()
                    .for_each(|note| out.styled(&[(ALERT, "note    "), (PLAIN, note)]));
                let (add, update) = if self.dry_run {
                    ("Would add", "update")
                } else {
                    ("Added", "updated")
                };
                out.line(&format!(
                    "{add} {} and {update} {}. {} already here, {} skipped.",
                    count(report.added.len(), "memory"),
                    report.updated.len(),
                    report.unchanged,
                    report.skipped.len()
                ));
                print_not_understood(out, &report.not_understood);
            },
        )
    }
}

fn print_not_understood(out: &mut Output, sentences: &[String]) {
    if sentences.is_empty() {
        return;
    }
    out.styled(&[(ALERT, "Not understood:")]);
    sentences
        .iter()
        .take(NAMED)
        .for_each(|sentence| out.line(&format!("  {sentence}")));
    if sentences.len() > NAMED {
        out.line(&format!(
            "  and {} more, which --dry-run --json lists",
            sentences.len() - NAMED
        ));
    }
}
