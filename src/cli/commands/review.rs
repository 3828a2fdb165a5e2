//! `review`

use std::collections::BTreeSet;
use std::io::IsTerminal;

use clap::Args;
use serde_json::json;

use super::review_steps::{show, step_through};
use crate::cli::app::App;
use crate::cli::args::Secrets;
use crate::cli::output::{self, FAINT, Output};
use crate::cli::{render, shared};
use crate::error::Result;
use crate::ops::upkeep::{Reason, Waiting};
use crate::ops::{read, upkeep, write};
use crate::stores::{Tx, View};
use crate::text::count;

/// Go through the memories that need you, the most harmful first
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo review\n  memrepo review --keep billing.integer-cents")]
pub struct Review {
    /// Accept these memories as they are, in one commit
    #[arg(long, value_name = "REF", num_args = 1.., conflicts_with_all = ["keep_all", "domain"])]
    keep: Vec<String>,
    /// Accept all the memories that agents wrote, in one commit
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
            upkeep::unchecked_code(view)?
                .into_iter()
                .for_each(|note| view.notice(note.into()));
            upkeep::to_review(view, domain)
        })?;
        if waiting.is_empty() {
            app.out
                .either(&json!([]), |out| out.line("Nothing waits for review."))
        } else if self.keep_all {
            self.keep_all(app, &waiting)
        } else if !app.out.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
        {
            step_through(app, waiting, domain, self.secrets)
        } else {
            app.read(|view, out| list(view, out, &upkeep::to_review(view, domain)?))
        }
    }

    fn keep_all(&self, app: &mut App, waiting: &[Waiting]) -> Result<()> {
        let domain = self.domain.as_deref();
        let stores: BTreeSet<_> = waiting
            .iter()
            .filter(|one| one.row.unreviewed)
            .map(|one| &one.row.store)
            .collect();
        let mut kept = Vec::new();
        for store in stores {
            let keep = |tx: &mut Tx| {
                tx.require_store(store)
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
        app.read(|view, out| {
            render::outcomes(view, out, &kept, "Kept")?;
            if let left @ 1.. = upkeep::to_review(view, domain)?.len() {
                output::notice(&format!(
                    "{} left to review; run `memrepo review`",
                    count(left, "memory")
                ));
            }
            Ok(())
        })
    }
}

fn list(view: &View, out: &mut Output, waiting: &[Waiting]) -> Result<()> {
    let json = |Waiting { row, reasons }: &Waiting| {
        let entry = view.entry(row)?;
        let duplicates = read::likely_duplicates(view, &entry)?;
        let slugs: Vec<_> = duplicates.iter().map(|row| &row.slug).collect();
        let reasons: Vec<_> = reasons
            .iter()
            .map(|reason| json!({ "reason": reason.name(), "message": reason.sentence() }))
            .collect();
        let object = read::object(view, &entry)?.with_code_changes(view, &entry);
        Ok(render::with_origin(view, &entry, object)
            .with("duplicates", json!(slugs))
            .with("reasons", json!(reasons)))
    };
    out.each(waiting, json, |out, one| {
        show(view, out, &view.entry(&one.row)?, &one.reasons)?;
        if !matches!(one.reasons[0], Reason::Unreviewed | Reason::AgentsRule) {
            let (advice, command) = one.next_step();
            out.styled(&[(FAINT, &format!("  {advice} `{command}`."))]);
        }
        out.line("");
        Ok(())
    })?;
    if !out.json {
        out.line(&format!(
            "{} to review. Step through them in a terminal, or pass --keep REF or --keep-all.",
            count(waiting.len(), "memory")
        ));
    }
    Ok(())
}
