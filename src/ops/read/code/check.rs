//! Checks what memories say about code against the repository that the user works in.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::repo_domain::bound_domains;
use crate::code::{Checker, CodeState, Effort, Since, Verdict};
use crate::error::{Error, Result};
use crate::format::Key;
use crate::format::citation::{self, Citation};
use crate::index::citations::{self, Reference};
use crate::index::{Entry, Filter, Id, Order, Row, triggers};
use crate::ops::read::globs::{glob, path_matches};
use crate::ops::read::rules::GLOBAL;
use crate::stores::View;
use crate::stores::domains::aliases;
use crate::text::{one_line, shorten};

/// Where a memory names code.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Cites,
    Text,
    Paths,
}

pub struct Finding {
    pub row: Row,
    pub place: Place,
    /// The citation. For a path in the text or a pattern under `paths`, only `at` is set.
    pub citation: Citation,
    pub verdict: Verdict,
}

impl Finding {
    /// The finding as a sentence, such as `src/a.py#total has changed`.
    pub fn sentence(&self) -> String {
        let [at, now] = [Some(&self.citation.at), self.verdict.now.as_ref()]
            .map(|at| at.map(|at| shorten(&one_line(at), 200)));
        let (at, now) = (
            at.unwrap_or_default(),
            now.map(|now| format!("moved to {now}")),
        );
        match (self.verdict.state, now) {
            (CodeState::Gone, _) if self.place == Place::Paths => {
                format!("{at} matches no file any more")
            }
            (CodeState::Gone, _) => format!("{at} is gone"),
            (CodeState::Changed, Some(moved)) => format!("{at} has {moved} and changed"),
            (CodeState::Changed, None) => format!("{at} has changed"),
            (CodeState::Moved, moved) => format!("{at} has {}", moved.unwrap_or_default()),
            (CodeState::Unknown, _) => format!(
                "{at} cannot be checked: {}",
                self.verdict.note.as_deref().unwrap_or_default()
            ),
            (CodeState::Current, _) if self.citation.is_absent() => {
                format!("{at} is known to be gone")
            }
            (CodeState::Current, _) => format!("{at} is current"),
        }
    }
}

pub fn no_repository() -> Error {
    Error::new("this folder is in no code repository")
        .hint("run this inside the one that the code is in")
}

/// Tells which memories and citations are about the repository at hand.
pub(super) struct RepoScope<'v> {
    checker: &'v Checker,
    /// The domains that belong only to other repositories.
    elsewhere: Vec<String>,
    /// The names under which this repository's domains list it, so that a fork is recognised too.
    names: Vec<String>,
    known: HashMap<String, bool>,
}

impl<'v> RepoScope<'v> {
    pub(super) fn new(view: &View, checker: &'v Checker) -> Result<Self> {
        let (bound, mut elsewhere, mut names) =
            (bound_domains(view, &checker.repo)?, Vec::new(), Vec::new());
        for node in view.domain_nodes()? {
            match node.memory.list(Key::Repos) {
                repos if repos.is_empty() => {}
                _ if !bound.contains(&node.row.domain) => {
                    elsewhere.extend([aliases(node), vec![node.row.domain.clone()]].concat())
                }
                // A domain that lists several repositories does not make them names for the same one.
                repos if repos.len() == 1 => names.extend(repos),
                _ => {}
            }
        }
        Ok(Self {
            checker,
            elsewhere,
            names,
            known: HashMap::new(),
        })
    }

    pub(super) fn is_here(&mut self, row: &Row, citation: &Citation) -> bool {
        match &citation.repo {
            _ if row.is_in_project() => true,
            None => !self.elsewhere.contains(&row.domain),
            Some(repo) if !self.known.contains_key(repo) => {
                let is_it = self.checker.repo.has_identity(repo, &self.names);
                *self.known.entry(repo.clone()).or_insert(is_it)
            }
            Some(repo) => self.known[repo],
        }
    }
}

pub(super) type Claim = (Row, Place, Citation);

fn claim(row: &Row, reference: Reference) -> Claim {
    (
        row.clone(),
        if reference.is_mention {
            Place::Text
        } else {
            Place::Cites
        },
        reference.citation,
    )
}

/// A pattern under `paths` as a claim that such files exist. A pattern that excludes files claims nothing.
fn pattern_claim(row: &Row, at: String) -> Option<Claim> {
    let citation = Citation {
        at,
        ..Citation::default()
    };
    (!citation.at.starts_with('!')).then(|| (row.clone(), Place::Paths, citation))
}

pub(super) fn claims_of(Entry { row, memory, .. }: &Entry) -> Vec<Claim> {
    let patterns = memory
        .list(Key::Paths)
        .into_iter()
        .filter_map(|at| pattern_claim(row, at));
    citations::of(memory)
        .into_iter()
        .map(|found| claim(row, found))
        .chain(patterns)
        .collect()
}

fn live_rows(view: &View, ids: impl Iterator<Item = Id>) -> Result<HashMap<Id, Row>> {
    let rows = view.index.rows(
        &Filter::of_ids(ids.collect::<HashSet<_>>()),
        Order::NewestFirst,
        None,
    )?;
    Ok(rows
        .into_iter()
        .filter(|row| !row.archived && !row.superseded)
        .map(|row| (row.id, row))
        .collect())
}

/// The claims about code of all memories that are in force.
pub(super) fn all_claims(view: &View) -> Result<Vec<Claim>> {
    let (references, mut patterns) = (
        citations::all(view.index)?,
        triggers::with_key(view.index, Key::Paths)?,
    );
    for node in view.domain_nodes()? {
        patterns.extend(
            node.memory
                .list(Key::Paths)
                .into_iter()
                .map(|at| (node.row.id, at)),
        );
    }
    let rows = live_rows(
        view,
        references
            .iter()
            .map(|found| found.0)
            .chain(patterns.iter().map(|found| found.0)),
    )?;
    let patterns = patterns
        .into_iter()
        .filter_map(|(id, at)| pattern_claim(rows.get(&id)?, at));
    Ok(references
        .into_iter()
        .filter_map(|(id, found)| Some(claim(rows.get(&id)?, found)))
        .chain(patterns)
        .collect())
}

pub(super) fn judge(view: &View, checker: &Checker, claims: Vec<Claim>) -> Result<Vec<Finding>> {
    judge_some(view, checker, claims, |_| true)
}

fn judge_some(
    view: &View,
    checker: &Checker,
    mut claims: Vec<Claim>,
    is_wanted: impl Fn(&Claim) -> bool,
) -> Result<Vec<Finding>> {
    let mut named = HashMap::<_, Vec<_>>::new();
    claims
        .iter()
        .filter(|claim| claim.1 == Place::Text)
        .for_each(|(row, _, path)| named.entry(row.id).or_default().push(path.at.clone()));
    claims.retain(is_wanted);
    let mut scope = RepoScope::new(view, checker)?;
    let (mut findings, mut known) = (Vec::new(), HashMap::new());
    let mut finding = |(row, place, citation): Claim, verdict| {
        findings.push(Finding {
            row,
            place,
            citation,
            verdict,
        })
    };
    for claim in claims
        .extract_if(.., |(row, place, citation)| {
            // A path in a memory for all projects is not about any one repository.
            let is_general = *place != Place::Cites && row.domain == GLOBAL && !row.is_in_project();
            is_general || !scope.is_here(row, citation)
        })
        .filter(|claim| claim.1 == Place::Cites)
    {
        finding(claim, Verdict::unknown("it is in another repository"));
    }
    let (cited, others): (Vec<_>, Vec<_>) = claims
        .into_iter()
        .partition(|(_, place, citation)| *place == Place::Cites && !citation.is_absent());
    let verdicts = checker.citations(&cited.iter().map(|claim| &claim.2).collect::<Vec<_>>());
    cited
        .into_iter()
        .zip(verdicts)
        .for_each(|(claim, verdict)| finding(claim, verdict));
    for claim in others {
        let (place, at) = (claim.1, &claim.2.at);
        let verdict = known
            .entry((place as u8, at.clone()))
            .or_insert_with(|| match place {
                Place::Cites => Some(CodeState::Current.into()),
                Place::Text => checker.mention(at),
                Place::Paths => glob(at)
                    .ok()
                    .and_then(|glob| checker.pattern(at, |file| glob.is_match(file))),
            });
        // If the text names the new path too, it describes the move and is not out of date.
        let tells_of = |now: &String| {
            place == Place::Text && named[&claim.0.id].iter().any(|path| path.starts_with(now))
        };
        if let Some(verdict) = verdict
            .clone()
            .filter(|verdict| !verdict.now.as_ref().is_some_and(tells_of))
        {
            finding(claim, verdict);
        }
    }
    findings.sort_by(|a, b| {
        (&a.row.slug, a.row.id, a.verdict.state).cmp(&(&b.row.slug, b.row.id, b.verdict.state))
    });
    Ok(findings)
}

/// Checks these memories, or else all that are in force. `since` limits the check to the code that has
/// changed after that revision.
pub fn check(view: &View, references: &[String], since: Option<&str>) -> Result<Vec<Finding>> {
    let mut claims = if references.is_empty() {
        all_claims(view)?
    } else {
        Vec::new()
    };
    let mut seen = HashSet::new();
    for reference in references {
        claims.extend(
            Some(view.get(reference)?)
                .filter(|entry| seen.insert(entry.row.id))
                .iter()
                .flat_map(claims_of),
        );
    }
    let Some(checker) = view.checker(Effort::Full) else {
        if since.is_some() {
            return Err(no_repository());
        }
        view.notice("this folder is in no code repository, so nothing can be checked".into());
        let cited = claims.into_iter().filter(|claim| claim.1 == Place::Cites);
        return Ok(cited
            .map(|(row, place, citation)| Finding {
                row,
                place,
                citation,
                verdict: Verdict::unknown("its repository is not at hand"),
            })
            .collect());
    };
    let since = since
        .map(|revision| Since::new(&checker.repo, revision))
        .transpose()?;
    judge_some(view, checker, claims, |(_, place, citation)| {
        since.as_ref().is_none_or(|since| match place {
            Place::Cites => since.changed(citation),
            Place::Text => since.removed(|file| {
                file == citation.at
                    || (citation.at.ends_with('/') && file.starts_with(&citation.at))
            }),
            Place::Paths => since.removed(|file| path_matches(&citation.at, file)),
        })
    })
}

/// Checks one memory. Unlike `check`, it also checks the mentions in its text of paths that it cites.
pub fn check_text_too(view: &View, entry: &Entry) -> Result<Vec<Finding>> {
    let mut claims = claims_of(entry);
    claims.retain(|claim| claim.1 != Place::Text);
    let is_settled = |path: &String| {
        claims
            .iter()
            .any(|(.., cited)| cited.at == *path && cited.is_absent())
    };
    let mut mentions = citation::mentioned(&entry.memory);
    mentions.retain(|path| !is_settled(path));
    let mentions = mentions.into_iter();
    claims.extend(mentions.map(|at| {
        (
            entry.row.clone(),
            Place::Text,
            Citation {
                at,
                ..Citation::default()
            },
        )
    }));
    judge(
        view,
        view.checker(Effort::Full).ok_or_else(no_repository)?,
        claims,
    )
}

/// The checker for a read that only marks memories, and so has little time.
pub(super) fn reader<'v>(view: &'v View) -> Option<&'v Checker> {
    view.checker(if view.settings().never_wait {
        Effort::Hook
    } else {
        Effort::Read
    })
}
