//! `sessions`, and what `recall`, `show` and `audit` do with past sessions.

use clap::Args;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::output::{self, FAINT, Output, PLAIN, SLUG, STRONG};
use crate::cli::render;
use crate::error::{AtPath, Result};
use crate::format::{Moment, time};
use crate::ops::read::extended;
use crate::ops::sessions::{self, Found, Listing, Summary};
use crate::ops::upkeep;
use crate::stores::View;
use crate::text::{count, one_line, some_of};

const FILES_SHOWN: usize = 5;
const COMMITS_SHOWN: usize = 3;

/// List your agents' past sessions in this repository
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo sessions --since 7d\n  memrepo sessions --file src/cart.py"
)]
pub struct Sessions {
    /// Only sessions from this date on, or from the last period such as `7d`
    #[arg(long, value_name = "DATE|AGE")]
    since: Option<String>,
    /// Only up to and including this date
    #[arg(long, value_name = "DATE|AGE")]
    until: Option<String>,
    /// Only sessions that changed this file, or a file in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// List the sessions of every repository
    #[arg(long)]
    all: bool,
}

impl Sessions {
    pub fn run(self, app: &mut App) -> Result<()> {
        let store = app.stores()?.first();
        let date = |text: Option<String>| {
            text.map(|text| time::date_or_ago(store.now(), &text))
                .transpose()
        };
        let listing = Listing {
            since: date(self.since)?,
            until: date(self.until)?,
            file: self.file.as_deref(),
            is_everywhere: self.all,
            limit: None,
        };
        let found = sessions::list(store, &listing)?;
        render::mention_if_empty(&app.out, &found);
        let names_folder = self.all
            || found
                .windows(2)
                .any(|pair| pair[0].place.folder != pair[1].place.folder);
        let mut last_day = None;
        app.out.each(
            &found,
            |one| Ok(one.to_json("")),
            |out, one| {
                let day = Moment::At(one.ended).local_day();
                if last_day != Some(day) {
                    let gap = if last_day.replace(day).is_some() {
                        "\n"
                    } else {
                        ""
                    };
                    out.styled(&[(STRONG, &format!("{gap}{}", day.format("%A, %Y-%m-%d")))]);
                }
                entry(out, one, names_folder);
                Ok(())
            },
        )
    }
}

fn entry(out: &mut Output, one: &Summary, names_folder: bool) {
    let [started, ended] = [one.started, one.ended].map(|time| Moment::At(time).local());
    let (day, end) = ended.split_once(' ').unwrap_or_default();
    let about = format!(
        "  {} to {end}  {}, {}  ",
        started.trim_start_matches(day).trim(),
        one.about(names_folder),
        count(one.prompts, "prompt")
    );
    out.styled(&[(FAINT, &about), (SLUG, &one.reference)]);
    out.line(&format!("    {}", one.title));
    labelled(
        out,
        "    Last asked",
        one.last_asked.as_deref().unwrap_or_default(),
    );
    labelled(out, "    Edited", &some_of(&one.files, FILES_SHOWN));
    labelled(out, "    Committed", &some_of(&one.commits, COMMITS_SHOWN));
}

fn labelled(out: &mut Output, label: &str, text: &str) {
    if !text.is_empty() {
        out.styled(&[(FAINT, &format!("{label}: ")), (PLAIN, text)]);
    }
}

fn head(out: &mut Output, one: &Summary) {
    out.styled(&[
        (SLUG, &one.reference),
        (
            FAINT,
            &format!("  {}  {}", Moment::At(one.started).local(), one.about(true)),
        ),
    ]);
}

pub fn print_hits(out: &mut Output, hits: &[Found], is_full: bool) -> Result<()> {
    if hits.is_empty() && !out.json {
        output::notice("nothing matches");
    }
    let json = |hit: &Found| {
        Ok(extended(
            hit.summary.to_json(&hit.turn.shown()),
            json!({ "score": hit.score, "snippet": hit.snippet }),
        ))
    };
    out.each(
        hits,
        json,
        |out,
         Found {
             summary,
             turn,
             snippet,
             ..
         }| {
            head(out, summary);
            if is_full {
                out.line(&format!("\n{}\n", turn.shown()));
                return Ok(());
            }
            out.styled(&[(PLAIN, "  "), (STRONG, &summary.title)]);
            // The title is the start of the prompt. A snippet that begins with it is shortened, so as not to
            // repeat it.
            let rest = snippet
                .strip_prefix(&summary.title)
                .unwrap_or(snippet)
                .trim();
            (!rest.is_empty()).then(|| out.line(&format!("  {rest}")));
            labelled(out, "  Edited", &some_of(&summary.files, FILES_SHOWN));
            Ok(())
        },
    )
}

pub fn show(app: &mut App, reference: &str, is_raw: bool) -> Result<()> {
    let shown = sessions::show(app.stores()?.first(), reference)?;
    let (text, next) = shown.text(usize::MAX);
    if is_raw && !app.out.json {
        return app.out.raw(&std::fs::read(&shown.file).at(&shown.file)?);
    }
    app.out.either(
        &extended(shown.summary.to_json(&text), json!({ "next": next })),
        |out| {
            head(out, &shown.summary);
            out.styled(&[(FAINT, sessions::QUOTATION)]);
            if shown.from > 0 {
                out.styled(&[(
                    FAINT,
                    &format!(
                        "{} before this. Leave out the number to read from the start.",
                        count(shown.from, "turn")
                    ),
                )]);
            }
            out.line(&format!("\n{text}"));
            labelled(out, "\nIt goes on in", next.as_deref().unwrap_or_default());
        },
    )
}

pub fn unsaved(view: &View, out: &mut Output, limit: usize) -> Result<()> {
    let found = upkeep::unsaved(view, limit)?;
    render::mention_if_empty(out, &found);
    out.either(&found, |out| {
            for one in &found {
                out.styled(&[(SLUG, &one.id), (FAINT, &format!("  {}  {}", one.date.local(), one.agent))]);
                out.line(&format!("  {}", one_line(&one.text)));
            }
            if !found.is_empty() {
                out.line("Each of these is offered only once. Save what should last with `memrepo learn`, and run this again for more.");
            }
        })
}
