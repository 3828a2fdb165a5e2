//! Finds the memories that are about a file of the code repository, also after that file has moved.

use super::check::{Place, RepoScope, all_claims, judge, no_repository, reader};
use crate::code::{Effort, Verdict, cite};
use crate::error::Result;
use crate::format::{Key, Kind, citation};
use crate::index::{Filter, Id, Order, Row, citations};
use crate::ops::read::globs::path_matches;
use crate::stores::View;

/// Whether a pattern under `paths` matches one of the files, as it is written or by following a move. A file
/// does not count if a pattern with a leading `!` in `all`, the memory's whole list, matches it.
pub fn pattern_reaches(view: &View, pattern: &str, all: &[String], files: &[String]) -> bool {
    if pattern.starts_with('!') {
        return false;
    }
    let is_excluded = |file: &str| {
        let mut exclusions = all.iter().filter_map(|other| other.strip_prefix('!'));
        exclusions.any(|exclusion| path_matches(exclusion, file))
    };
    let matches = |pattern: &str| {
        files
            .iter()
            .any(|file| path_matches(pattern, file) && !is_excluded(file))
    };
    let moved = || reader(view)?.moved_pattern(pattern, |file| path_matches(pattern, file));
    matches(pattern) || moved().is_some_and(|now| matches(&now))
}

/// The memories that cite a file, also under a path that it is known to have had, and then those that
/// mention it. Each list has the newest first.
pub fn naming_file(view: &View, file: &str) -> Result<[Vec<Row>; 2]> {
    let mut references = citations::to_path(view.index, file)?;
    let has_any = !references.is_empty() || citations::any_hashed(view.index)?;
    let Some(checker) = has_any.then(|| reader(view)).flatten() else {
        return Ok(Default::default());
    };
    for old in checker.moved_to(file, citations::hashed_paths(view.index)?) {
        let mut there = citations::to_path(view.index, &old)?;
        there.retain(|(_, found)| !found.is_mention);
        let verdicts = checker.citations(
            &there
                .iter()
                .map(|(_, found)| &found.citation)
                .collect::<Vec<_>>(),
        );
        let is_here = |verdict: &Verdict| {
            verdict
                .now
                .as_deref()
                .is_some_and(|now| citation::split(now).0 == file)
        };
        references.extend(
            there
                .into_iter()
                .zip(verdicts)
                .filter(|(_, verdict)| is_here(verdict))
                .map(|(found, _)| found),
        );
    }
    if references.is_empty() {
        return Ok(Default::default());
    }
    let rows = view.index.rows(
        &Filter::of_ids(references.iter().map(|found| found.0)),
        Order::NewestFirst,
        None,
    )?;
    let mut scope = RepoScope::new(view, checker)?;
    Ok([false, true].map(|is_mention| {
        let mut names = |row: &&Row| {
            references.iter().any(|(id, found)| {
                *id == row.id
                    && found.is_mention == is_mention
                    && scope.is_here(row, &found.citation)
            })
        };
        rows.iter()
            .filter(|row| row.kind != Kind::Domain && names(row))
            .cloned()
            .collect()
    }))
}

/// The memories that cite or mention a file, or whose `paths` match it. The file need not exist.
pub fn about_file(view: &View, given: &str) -> Result<Vec<Id>> {
    let (checker, folder) = view
        .checker(Effort::Full)
        .zip(view.settings().folder.as_deref())
        .ok_or_else(no_repository)?;
    let file = cite::locate(&checker.repo, folder, citation::split(given).0)?;
    // Checking all citations records which code has moved, so that `naming_file` finds what has moved to this
    // file.
    let (cited, patterns): (Vec<_>, Vec<_>) = all_claims(view)?
        .into_iter()
        .filter(|claim| claim.1 != Place::Text)
        .partition(|claim| claim.1 == Place::Cites);
    judge(view, checker, cited)?;
    let mut scope = RepoScope::new(view, checker)?;
    let matching = patterns.into_iter().filter(|(row, _, pattern)| {
        let reaches =
            |all: &[String]| pattern_reaches(view, &pattern.at, all, std::slice::from_ref(&file));
        reaches(&[])
            && view
                .entry(row)
                .is_ok_and(|entry| reaches(&entry.memory.list(Key::Paths)))
            && scope.is_here(row, pattern)
    });
    Ok(naming_file(view, &file)?
        .concat()
        .into_iter()
        .chain(matching.map(|claim| claim.0))
        .map(|row| row.id)
        .collect())
}
