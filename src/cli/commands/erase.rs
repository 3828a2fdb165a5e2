//! `erase`.

use std::io::IsTerminal;
use std::path::Path;

use clap::Args;

use crate::cli::app::{self, App};
use crate::cli::output::{self, ALERT, FAINT, Output, PLAIN, SLUG};
use crate::cli::user_config::UserConfig;
use crate::error::Result;
use crate::format::Source;
use crate::ops::erase::{self, Report, Target};
use crate::sessions;
use crate::text::{count, some_of};

const FILES_SHOWN: usize = 40;

/// Take a memory, or one text, out of the store and all its history
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo erase ops.fax-numbers\n  memrepo erase --text - < leaked.txt"
)]
pub struct Erase {
    /// What to erase: a memory (even a deleted one), the path of any file, or a past session as `sessions:REF`
    #[arg(value_name = "REF", required_unless_present = "text")]
    references: Vec<String>,
    /// Replace this text wherever it appears. `-` reads it from stdin, which keeps it out of your shell's history
    #[arg(long, conflicts_with = "references", allow_hyphen_values = true)]
    text: Option<String>,
    /// Erase it, and force-push if the remote has it. Without this, only show what would change
    #[arg(long)]
    yes: bool,
}

impl Erase {
    pub fn run(self, app: &mut App) -> Result<()> {
        let target = match self.text.as_deref() {
            None => Target::Files(app.references(&self.references)?),
            Some("-") => Target::Text(typed_text()?),
            Some(text) => Target::Text(text.into()),
        };
        let report = match self.yes {
            true => erase::run(app.stores()?, &target, &UserConfig::load()?.network())?,
            false => erase::preview(app.stores()?, &target)?,
        };
        app.out.either(&report, |out| print(out, &report))
    }
}

/// Reads the text to erase from stdin. It avoids `App::text`, which would save the secret as a draft after a
/// failure.
fn typed_text() -> Result<String> {
    if std::io::stdin().is_terminal() {
        return Ok(output::ask("The text to erase:").unwrap_or_default());
    }
    Ok(Source::decode(&app::read_input(std::io::stdin(), Path::new("stdin"))?).text)
}

fn print(out: &mut Output, report: &Report) {
    let verb = if report.erased {
        "Erased"
    } else {
        "Would erase"
    };
    let what = if report.marker.is_some() {
        " the text"
    } else {
        ""
    };
    out.line(&format!("{verb}{what} from the store {}:", report.store));
    for file in report.files.iter().take(FILES_SHOWN) {
        out.styled(&[
            (
                FAINT,
                if file.removed {
                    "  remove  "
                } else {
                    "  change  "
                },
            ),
            (SLUG, &file.path),
        ]);
        file.line
            .iter()
            .for_each(|line| out.line(&format!("            {line}")));
    }
    let lines = [
        (report.files.len() > FILES_SHOWN)
            .then(|| format!("and {} more", report.files.len() - FILES_SHOWN)),
        (!report.earlier_files.is_empty())
            .then(|| format!("earlier versions of {}", some_of(&report.earlier_files, 10))),
        (!report.sessions.is_empty()).then(|| {
            format!(
                "the digests of past sessions that hold it: {}",
                some_of(&report.sessions, 10)
            )
        }),
        (report.store != sessions::STORE).then(|| match report.commits {
            0 => "the reflog, and what git holds that no branch leads to".into(),
            commits => format!(
                "{} rewritten, {} of them with another message",
                count(commits, "commit"),
                report.messages
            ),
        }),
        (report.local_copies > 0).then(|| {
            format!(
                "{} of this clone's own, such as drafts and read stamps",
                count(report.local_copies, "file")
            )
        }),
        report.remote.as_ref().map(|url| {
            format!("a forced push to {url}, which other clones follow at their next sync")
        }),
    ];
    lines
        .iter()
        .flatten()
        .for_each(|line| out.line(&format!("  {line}")));
    report
        .notes
        .iter()
        .for_each(|note| out.styled(&[(ALERT, "Note: "), (PLAIN, note)]));
    out.line("A secret that has left this machine must be rotated: a hosting service, a backup or an agent's transcript may keep copies.");
    if !report.erased {
        out.line(
            "Nothing has changed. To erase it, run this again with --yes. That cannot be undone.",
        );
    }
}
