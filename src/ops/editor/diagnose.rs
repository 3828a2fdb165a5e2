//! What is wrong with the text in an editor, by the same checks as `doctor`, `check` and the guard.

use std::ops::Range;

use super::document::Document;
use crate::error::Result;
use crate::format::{Kind, Relation, edge, repair};
use crate::ops::read::{self, LinkEnd};
use crate::ops::upkeep::{self, ProblemKind};
use crate::store::{OWN, editors, secrets};
use crate::text::shorten;

/// The most diagnostics for one file. More would hide the text, and slow down each keystroke.
const MOST: usize = 200;

#[derive(Clone, Copy)]
pub enum Severity {
    Error,
    Warning,
}

pub struct Diagnostic {
    pub range: Range<usize>,
    pub severity: Severity,
    /// The diagnostic's identifier, such as `dangling_link`.
    pub code: String,
    pub message: String,
    /// What the fix does, and the whole text after it.
    pub fix: Option<(String, String)>,
}

pub fn diagnose(document: &Document) -> Result<Vec<Diagnostic>> {
    let (entry, text) = (&document.entry, document.text);
    let warning = |range, code: &str, message| Diagnostic {
        range,
        severity: Severity::Warning,
        code: code.into(),
        message,
        fix: None,
    };
    let mut found = Vec::new();
    if editors::is_template(&document.home.store.root, &entry.row.path) {
        return Ok(found);
    }
    for (line, problem) in upkeep::diagnose_text(document.view, &document.home, entry)? {
        found.push(Diagnostic {
            severity: if problem.kind == ProblemKind::Broken {
                Severity::Error
            } else {
                Severity::Warning
            },
            fix: problem.fix.clone().zip(problem.fixed_text(&entry.memory)),
            ..warning(
                document.line(line),
                serde_json::json!(problem.kind).as_str().unwrap_or_default(),
                problem.message,
            )
        });
    }
    found.extend(
        repair::unreadable_values(&entry.memory)
            .into_iter()
            .map(|problem| {
                warning(
                    document.line(problem.line),
                    "unreadable_date",
                    problem.message,
                )
            }),
    );
    found.extend(
        misspelled(document)
            .into_iter()
            .map(|(range, message)| warning(range, "unknown_name", message)),
    );
    for secret in secrets::all_new(text, "").into_iter().take(MOST) {
        let (severity, message) = match secret.is_certain {
            true => (
                Severity::Error,
                format!(
                    "this is a likely secret ({}); remove it, or if it is committed, run `memrepo erase --text -`",
                    secret.what
                ),
            ),
            false => (
                Severity::Warning,
                format!("this may be a secret ({})", secret.what),
            ),
        };
        found.push(Diagnostic {
            severity,
            ..warning(document.line(secret.line), "secret", message)
        });
    }
    for mention in document
        .mentions(|_| true)?
        .into_iter()
        .filter(|mention| matches!(mention.end, LinkEnd::Missing))
    {
        let name = shorten(&mention.name, 100);
        let code = if mention.is_edge {
            "dangling_edge"
        } else {
            "dangling_link"
        };
        found.push(warning(
            mention.range,
            code,
            match document.view.all.link_from(OWN, "", &mention.name)? {
                Some(_) => format!("{name:?} is private, and a shared memory cannot name it"),
                None => format!("nothing in the store is named {name:?}"),
            },
        ));
    }
    for finding in read::CodeNews::of(document.view, entry).alarms().take(MOST) {
        let at = &finding.citation.at;
        let in_text = || text.find(at).map(|start| start..start + at.len());
        let range = document
            .in_front_matter(at)
            .into_iter()
            .next()
            .or_else(in_text)
            .unwrap_or(document.line(1));
        let advice = format!(
            "if the memory still holds, run `memrepo confirm {}`",
            entry.row.name()
        );
        found.push(warning(
            range,
            "stale_citation",
            format!("{}; {advice}", finding.sentence()),
        ));
    }
    found.truncate(MOST);
    Ok(found)
}

/// Finds misspelled kinds and relations. A user's own names are allowed, so only a name that is one edit away
/// from a known one is reported.
fn misspelled(document: &Document) -> Vec<(Range<usize>, String)> {
    let memory = &document.entry.memory;
    let kinds: Vec<_> = Kind::ALL.iter().map(|kind| kind.name()).collect();
    let relations: Vec<_> = Relation::ALL
        .iter()
        .map(|relation| relation.name())
        .collect();
    let stated = edge::stated(&memory.fields);
    let named = stated
        .iter()
        .map(|edge| (edge.rel.name(), &relations))
        .chain([(memory.kind_name(), &kinds)]);
    let slip = |(name, known): (&str, &Vec<&str>)| {
        let meant = known
            .iter()
            .find(|known| strsim::damerau_levenshtein(name, known) == 1)
            .filter(|_| !known.contains(&name))?;
        Some((
            document.in_front_matter(name).into_iter().next()?,
            format!("memrepo does not know {name:?}; did you mean {meant}?"),
        ))
    };
    named
        .filter(|(name, _)| name.len() < 40)
        .filter_map(slip)
        .collect()
}
