//! `log` and `undo`

use clap::Args;

use crate::cli::app::App;
use crate::cli::output::{self, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::cli::render;
use crate::error::Result;
use crate::format::time;
use crate::index::Author;
use crate::ops::read::{self, FileHistory, LogEntry, LogQuery};
use crate::ops::write;
use crate::store::Change;

const USUAL_LIMIT: usize = 50;
const FILES_SHOWN: usize = 20;

/// Show changes, newest first and field by field
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo log billing.store-money-as-integer-cents --patch")]
pub struct Log {
    /// Only this memory, which may have been moved or deleted
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Only what this agent wrote, such as claude-code. `agents` means any agent, and `me` what no agent wrote
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    /// Only changes from this date on, or from the last period such as `7d`
    #[arg(long, value_name = "DATE|AGE")]
    since: Option<String>,
    /// Show each change as a diff
    #[arg(long, short)]
    patch: bool,
    /// The most commits to show. By default 50, or all of them if a memory is named
    #[arg(long, short = 'n')]
    limit: Option<usize>,
}

impl Log {
    pub fn run(self, app: &mut App) -> Result<()> {
        let limit = self.limit.unwrap_or(if self.reference.is_some() {
            usize::MAX
        } else {
            USUAL_LIMIT
        });
        app.read(|view, out| {
            let reference = self
                .reference
                .as_deref()
                .map(|name| read::expanded_in_history(view, name))
                .transpose()?;
            let query = LogQuery {
                by: self.by.as_deref().map(Author::parse),
                since: self
                    .since
                    .as_deref()
                    .map(|text| time::date_or_ago(view.now, text))
                    .transpose()?,
                patch: self.patch,
                ..LogQuery::of(reference.as_deref(), limit)
            };
            let entries = read::log(view, &query)?;
            if self.limit.is_none() && entries.len() == limit {
                output::notice("these are the latest 50; --limit shows more");
            }
            out.either(&entries, |out| {
                entries.iter().for_each(|entry| print(out, entry))
            })
        })
    }
}

fn print(out: &mut Output, entry: &LogEntry) {
    out.styled(&[
        (output::ALERT, &entry.commit[..8]),
        (FAINT, &format!("  {}  ", entry.time.local())),
        (STRONG, &entry.subject),
        (FAINT, &render::by(entry.by.as_deref())),
    ]);
    entry
        .details
        .iter()
        .flat_map(|details| details.lines())
        .for_each(|line| out.line(&format!("  {line}")));
    print_changes(out, &entry.changes);
}

fn print_changes(out: &mut Output, changes: &[FileHistory]) {
    let shown = if changes.iter().any(|file| file.patch.is_some()) {
        usize::MAX
    } else {
        FILES_SHOWN
    };
    for file in changes.iter().take(shown) {
        out.styled(&[
            (FAINT, &format!("  {:8}", file.change)),
            (SLUG, file.slug.as_ref().unwrap_or(&file.path)),
        ]);
        if let Some(patch) = &file.patch {
            output::diff(out, patch);
        } else if matches!(file.change, Change::Changed | Change::Moved) {
            for field in &file.fields {
                let [old, new] =
                    [&field.old, &field.new].map(|value| render::title(&read::plain(value)));
                out.styled(&[
                    (FAINT, &format!("    {}: ", field.field)),
                    (PLAIN, &old),
                    (FAINT, " → "),
                    (PLAIN, &new),
                ]);
            }
        }
    }
    if changes.len() > shown {
        out.line(&format!("  and {} more", changes.len() - shown));
    }
}

/// Take back the last change, or any commit, and keep later edits
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo undo")]
pub struct Undo {
    /// A commit from `log`. By default, the last change that a command made on this machine
    commit: Option<String>,
}

impl Undo {
    pub fn run(self, app: &mut App) -> Result<()> {
        let undone = write::undo(app.stores()?, self.commit.as_deref())?;
        app.out.either(&undone, |out| {
            out.line(&format!("Undid {:.8} {}", undone.undid, undone.subject));
            print_changes(out, &undone.changes);
        })
    }
}
