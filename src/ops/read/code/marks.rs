//! What a reader of a memory is told about its code.

use super::check::{Claim, Finding, Place, all_claims, claims_of, judge, reader};
use crate::code::CodeState;
use crate::error::Result;
use crate::index::Entry;
use crate::stores::View;

/// How many findings one line names.
const NAMED: usize = 2;

fn findings(view: &View, claims: Vec<Claim>) -> Result<Vec<Finding>> {
    let checker = (!claims.is_empty()).then(|| reader(view)).flatten();
    checker.map_or(Ok(Vec::new()), |checker| judge(view, checker, claims))
}

/// The findings for all code that has changed or is gone, sorted by memory. A move leaves a memory true, and
/// does not count.
pub fn in_doubt(view: &View) -> Result<Vec<Finding>> {
    let claims = view
        .repo()
        .map(|_| all_claims(view))
        .transpose()?
        .unwrap_or_default();
    let mut found = findings(view, claims)?;
    found.retain(|found| found.verdict.is_alarm());
    Ok(found)
}

/// A few lines that show how a finding's code has changed, each after `-` or `+`.
pub fn changed_lines(view: &View, found: &Finding) -> Vec<String> {
    let checker = reader(view).filter(|_| found.verdict.state == CodeState::Changed);
    checker
        .map(|checker| checker.change(&found.citation, &found.verdict))
        .unwrap_or_default()
}

/// What has happened to the code that one memory names.
pub struct CodeNews {
    findings: Vec<Finding>,
    /// Whether the memory cites code while the user is in no code repository.
    lacks_repo: bool,
}

impl CodeNews {
    /// Checks a memory's code. It never fails, since a memory is shown even if its code cannot be looked at.
    pub fn of(view: &View, entry: &Entry) -> Self {
        let claims = claims_of(entry);
        Self {
            lacks_repo: claims.iter().any(|(_, place, _)| *place == Place::Cites)
                && view.repo().is_none(),
            findings: findings(view, claims).unwrap_or_default(),
        }
    }

    /// The findings for code that has changed or is gone.
    pub fn alarms(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|found| found.verdict.is_alarm())
    }

    /// One short line on the code that has changed or is gone.
    pub fn changes(&self) -> Option<String> {
        in_a_line(self.alarms())
    }

    /// A few diff lines for the first piece of code that has changed, where git can tell.
    pub fn changed_lines(&self, view: &View) -> Vec<String> {
        let changed = self
            .alarms()
            .find(|found| found.verdict.state == CodeState::Changed);
        changed
            .map(|found| changed_lines(view, found))
            .unwrap_or_default()
    }

    /// One short line with the new places of code that has only moved.
    pub fn moves(&self) -> Option<String> {
        in_a_line(
            self.findings
                .iter()
                .filter(|found| found.verdict.state == CodeState::Moved),
        )
    }

    /// One short line on the citations that could not be checked.
    pub fn unchecked(&self) -> Option<String> {
        let is_unchecked = |found: &&Finding| {
            found.place == Place::Cites && found.verdict.state == CodeState::Unknown
        };
        match self.lacks_repo {
            true => Some(
                "the cited code was not checked, since this folder is in no code repository".into(),
            ),
            false => in_a_line(self.findings.iter().filter(is_unchecked)),
        }
    }
}

fn in_a_line<'f>(mut findings: impl Iterator<Item = &'f Finding>) -> Option<String> {
    let mut parts: Vec<_> = findings
        .by_ref()
        .take(NAMED)
        .map(Finding::sentence)
        .collect();
    parts.extend(
        Some(findings.count())
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more")),
    );
    (!parts.is_empty()).then(|| parts.join("; "))
}
