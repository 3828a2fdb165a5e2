//! `stats`

use clap::Args;

use crate::cli::app::App;
use crate::cli::output::{FAINT, Output, PLAIN, SLUG};
use crate::cli::render;
use crate::error::Result;
use crate::format::time;
use crate::ops::upkeep;
use crate::text::{count, some_of};

const NEVER_GIVEN_SHOWN: usize = 3;

/// Show what the hooks have given agents on this machine, and what it cost
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo stats --since 7d")]
pub struct Stats {
    /// Only from this day on, or from the last period such as `7d`. Counts are kept for 90 days
    #[arg(long, value_name = "DATE|AGE")]
    since: Option<String>,
}

impl Stats {
    pub fn run(self, app: &mut App) -> Result<()> {
        app.read(|view, out| {
            let since = self
                .since
                .as_deref()
                .map(|text| time::date_or_ago(view.now, text));
            let stats = upkeep::stats(view, since.transpose()?)?;
            out.either(&stats, |out| print(out, &stats))
        })
    }
}

fn print(out: &mut Output, stats: &upkeep::Stats) {
    let totals = &stats.totals;
    out.line(&format!(
        "Since {}: {}. Agents saved or changed {}.",
        totals.since,
        count(totals.sessions, "session"),
        count(totals.saved, "memory")
    ));
    if totals.characters == 0 {
        return out.line("No hook has given anything in that time. `memrepo status` says which agents are set up.");
    }
    let each = totals.characters / totals.sessions.max(1);
    render::heading(
        out,
        &format!(
            "Hooks gave {}, {each} a session",
            count(totals.characters, "character")
        ),
    );
    for (hook, characters) in &totals.by_hook {
        out.line(&format!("  {characters:>8}  {hook}"));
    }
    if !stats.most_given.is_empty() {
        render::heading(out, "Given most often");
    }
    for given in &stats.most_given {
        out.styled(&[
            (PLAIN, &format!("  {:>8}  ", given.times)),
            (SLUG, &given.slug),
        ]);
    }
    if !stats.never_given.is_empty() {
        render::heading(
            out,
            &format!("Never given: {}", count(stats.never_given.len(), "memory")),
        );
        out.styled(&[(
            FAINT,
            &format!("  {}", some_of(&stats.never_given, NEVER_GIVEN_SHOWN)),
        )]);
    }
}
