//! `doctor`

use clap::Args;
use serde_json::json;

use super::setup;
use crate::cli::app::App;
use crate::cli::output::{ALERT, FAINT, Output, PLAIN, SLUG};
use crate::cli::shared;
use crate::error::{Result, bail};
use crate::ops::sessions;
use crate::ops::upkeep::{self, Problem, ProblemKind};
use crate::store::Allow;
use crate::text::count;

/// Check the store and the set-up for faults
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo doctor --fix --yes")]
pub struct Doctor {
    /// Show what can be fixed
    #[arg(long)]
    fix: bool,
    /// Apply the fixes, as one commit
    #[arg(long, requires = "fix")]
    yes: bool,
}

impl Doctor {
    pub fn run(self, app: &mut App) -> Result<()> {
        shared::use_project_if_meant(app)?;
        let stores = app.stores()?;
        let is_own = stores.first().store().is_own();
        let mut problems = stores.read_scanned(upkeep::diagnose)?;
        let mut fixed = Vec::new();
        if self.yes && problems.iter().any(|problem| problem.fix.is_some()) {
            (fixed, problems) =
                stores.write(Allow::default(), upkeep::fix_problems, |view, fixed| {
                    Ok((fixed.clone(), upkeep::diagnose(view)?))
                })?;
        }
        if is_own {
            let faults = setup::wiring()
                .into_iter()
                .filter_map(|wiring| wiring.fault);
            let faults = faults.chain(sessions::problems(stores.first()));
            problems.extend(faults.map(|fault| Problem::new(ProblemKind::Setup, None, fault)));
        }
        let object =
            json!({ "healthy": problems.is_empty(), "fixed": fixed.len(), "problems": problems });
        app.out.either(&object, |out| {
            fixed
                .iter()
                .for_each(|problem| print(out, problem, Some("fixed")));
            problems
                .iter()
                .for_each(|problem| print(out, problem, self.fix.then_some("would fix")));
            if problems.is_empty() {
                out.line("The store is healthy.");
            }
        })?;
        let found = count(problems.len(), "problem");
        match problems
            .iter()
            .filter(|problem| problem.fix.is_some())
            .count()
        {
            _ if problems.is_empty() => Ok(()),
            0 => bail!("found {found}"),
            fixable => bail!("found {found}"; "`memrepo doctor --fix --yes` fixes {fixable}"),
        }
    }
}

fn print(out: &mut Output, problem: &Problem, label: Option<&str>) {
    out.styled(&[
        (SLUG, problem.path.as_deref().unwrap_or("set-up")),
        (FAINT, ": "),
        (PLAIN, &problem.message),
    ]);
    if let Some((label, fix)) = label.zip(problem.fix.as_ref()) {
        out.styled(&[(ALERT, &format!("  {label}: ")), (PLAIN, fix)]);
    }
}
