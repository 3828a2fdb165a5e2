//! `orient` and `audit`

use clap::{Args, ValueEnum};
use serde_json::json;

use super::sessions;
use crate::cli::app::App;
use crate::cli::args::Narrow;
use crate::cli::output::{self, FAINT, Output, SLUG, STRONG};
use crate::cli::render::{self, json_of, json_with};
use crate::error::Result;
use crate::format::Moment;
use crate::index::Row;
use crate::ops::read::{self, Capped, RECENT};
use crate::ops::upkeep;
use crate::stores::{Selection, View};
use crate::text::count;

/// Get an overview of a domain: its rules, a timeline, what matters and what is new
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo orient billing --topic rounding")]
pub struct Orient {
    /// The domain. With none, the latest changes of every domain are shown
    domain: Option<String>,
    /// Show the memories relevant to this topic, instead of the most significant ones
    #[arg(long, requires = "domain")]
    topic: Option<String>,
    /// Read only this store
    #[arg(long, value_name = "STORE")]
    from: Option<String>,
}

impl Orient {
    pub fn run(self, app: &mut App) -> Result<()> {
        app.read_only(self.from)?;
        app.read(|view, out| match &self.domain {
            Some(domain) => orient(
                view,
                out,
                &view.known_domain(domain)?,
                self.topic.as_deref(),
            ),
            None => {
                let groups = read::recent_by_domain(view, RECENT)?.items;
                let objects = groups.iter().map(|(domain, rows)| {
                    Ok(json!({ "domain": domain, "recent": json_of(view, &rows.items)? }))
                });
                render::mention_if_empty(out, &groups);
                out.either(
                    &json!({ "domains": objects.collect::<Result<Vec<_>>>()? }),
                    |out| {
                        groups.iter().for_each(|(domain, rows)| {
                            section(out, domain, rows, |_| String::new())
                        });
                    },
                )
            }
        })
    }
}

fn orient(view: &View, out: &mut Output, domain: &str, topic: Option<&str>) -> Result<()> {
    let found = read::orient(view, domain, topic)?;
    let mut object = json!({
        "domain": found.domain, "memories": found.memories, "archived": found.archived,
        "stale_count": found.stale_count, "rules": json_of(view, &found.rules.items)?,
        "declared_spine": json_of(view, &found.timeline.items)?,
        "recent": json_of(view, &found.recent.items)?,
    });
    let scored = &found.significant.items;
    match &found.relevant {
        Some(relevant) => object["relevant"] = json_of(view, &relevant.items)?,
        None => {
            object["significant"] = scored
                .iter()
                .map(|(row, score)| json_with(view, row, json!({ "score": score })))
                .collect::<Result<_>>()?
        }
    }
    out.either(&object, |out| {
        let counts = format!(
            "  {}, {} archived, {} perhaps stale",
            count(found.memories, "memory"),
            found.archived,
            found.stale_count
        );
        out.styled(&[(STRONG, domain), (FAINT, &counts)]);
        let none = |_: &Row| String::new();
        section(out, "Rules", &found.rules, none);
        section(out, "Timeline", &found.timeline, |row| {
            format!(
                "{}  ",
                Moment::from_unix(row.occurred.unwrap_or(0)).local_day()
            )
        });
        let significant = Capped {
            items: scored.iter().map(|(row, _)| row.clone()).collect(),
            truncated: found.significant.truncated,
        };
        let (heading, rows) = found
            .relevant
            .as_ref()
            .map_or(("Most significant", &significant), |relevant| {
                ("Relevant", relevant)
            });
        section(out, heading, rows, none);
        section(out, "Most recent", &found.recent, none);
    })
}

fn section(out: &mut Output, heading: &str, rows: &Capped<Row>, lead: impl Fn(&Row) -> String) {
    if !rows.items.is_empty() {
        render::heading(out, heading);
        rows.items
            .iter()
            .for_each(|row| render::row(out, &format!("  {}", lead(row)), row));
    }
}

/// Find memories that may need tidying
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo audit stale --domain billing")]
pub struct Audit {
    /// What to look for. `unsaved` finds things that you typed in past sessions which seem worth keeping and are in no memory
    #[arg(value_enum, default_value = "stale")]
    mode: Mode,
    #[command(flatten)]
    narrow: Narrow,
    /// The most to list
    #[arg(long, default_value_t = 50)]
    limit: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Stale,
    Orphans,
    Archived,
    Conflicts,
    #[value(name = "kind_coverage")]
    KindCoverage,
    Unsaved,
}

impl Audit {
    pub fn run(self, app: &mut App) -> Result<()> {
        let selection = self.narrow.selection()?;
        app.read(|view, out| {
            view.mention_if_unknown(selection.domain.as_deref())?;
            match self.mode {
                Mode::Unsaved => sessions::unsaved(view, out, self.limit),
                Mode::Stale => self.stale(view, out, &selection),
                Mode::Orphans => {
                    render::rows(view, out, &self.capped(upkeep::orphans(view, &selection)?))
                }
                Mode::Archived => {
                    render::rows(view, out, &self.capped(upkeep::archived(view, &selection)?))
                }
                Mode::Conflicts => self.conflicts(view, out, &selection),
                Mode::KindCoverage => self.coverage(view, out, &selection),
            }
        })
    }

    fn capped<T>(&self, mut items: Vec<T>) -> Vec<T> {
        if items.len() > self.limit {
            output::notice(&format!(
                "these are {} of {}; --limit shows more",
                self.limit,
                items.len()
            ));
        }
        items.truncate(self.limit);
        items
    }

    fn stale(&self, view: &View, out: &mut Output, selection: &Selection) -> Result<()> {
        let stale = self.capped(read::stale(view, selection)?);
        render::mention_if_empty(out, &stale);
        out.each(
            &stale,
            |found| {
                let rival = found.conflicts_with.as_ref().map(|row| &row.slug);
                json_with(
                    view,
                    &found.row,
                    json!({
                        "rule": found.rule, "reason": found.rule.reason(), "conflicts_with": rival,
                    }),
                )
            },
            |out, found| {
                render::row(out, "", &found.row);
                let rival = found
                    .conflicts_with
                    .as_ref()
                    .map(|row| format!(": {}", row.slug))
                    .unwrap_or_default();
                out.styled(&[
                    (FAINT, &format!("  {}", found.rule.reason())),
                    (SLUG, &rival),
                ]);
                render::code_changes(out, &read::CodeNews::of(view, &view.entry(&found.row)?));
                Ok(())
            },
        )
    }

    fn conflicts(&self, view: &View, out: &mut Output, selection: &Selection) -> Result<()> {
        let pairs = self.capped(read::possible_conflicts(view, selection)?);
        render::mention_if_empty(out, &pairs);
        out.each(
            &pairs,
            |pair| {
                Ok(json!({
                    "a": pair.a.slug, "b": pair.b.slug, "similarity": pair.similarity,
                    "reason": pair.reason,
                }))
            },
            |out, pair| {
                out.styled(&[(FAINT, &format!("{:.0}% alike", pair.similarity * 100.0))]);
                [&pair.a, &pair.b]
                    .into_iter()
                    .for_each(|row| render::row(out, "  ", row));
                Ok(())
            },
        )
    }

    fn coverage(&self, view: &View, out: &mut Output, selection: &Selection) -> Result<()> {
        let found = upkeep::coverage(view, selection)?;
        let candidates = Capped::new(found.candidates, self.limit);
        let by_kind: serde_json::Value = found
            .by_kind
            .iter()
            .map(|(kind, count)| (kind.name(), *count))
            .collect();
        let object = json!({
            "total": found.total, "by_kind": by_kind,
            "legacy_dominant_pct": found.decision_and_rule_percent,
            "migration_candidates": json_of(view, &candidates.items)?,
        });
        out.either(&object, |out| {
            out.line(&format!(
                "{}, of which {}% are decisions or rules",
                count(found.total, "memory"),
                found.decision_and_rule_percent
            ));
            found
                .by_kind
                .iter()
                .for_each(|(kind, count)| out.line(&format!("  {kind:14} {count}")));
            section(
                out,
                "Decisions that read like findings or questions",
                &candidates,
                |_| String::new(),
            );
        })
    }
}
