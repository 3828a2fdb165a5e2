//! Keeps a repository's rules in a file, for agents that have no hooks.

use std::path::Path;

use serde::Serialize;

use crate::code::{CodeRepo, rules_files};
use crate::error::{AtPath, Result, bail};
use crate::format::{self, Kind, Memory, Source, rules_block};
use crate::index::{Filter, Order};
use crate::ops::read::{self, may_arrive};
use crate::store::{disk, write_atomically};
use crate::stores::View;
use crate::text::count;

#[derive(Serialize)]
pub struct Exported {
    pub rules: Vec<String>,
    /// Whether the file was out of date.
    pub changed: bool,
}

/// Brings the block of rules in `file` up to date, or only checks it. The rules are those of the repository
/// that the file is in, or else of the one that the user is in.
pub fn export(view: &View, file: &Path, only_check: bool) -> Result<Exported> {
    // `CLAUDE.md` is often a symlink to `AGENTS.md`, and stays one.
    let real = file
        .canonicalize()
        .or_else(|_| std::path::absolute(file))
        .at(file)?;
    let around = real.ancestors().skip(1).find_map(CodeRepo::around);
    let repo = around
        .as_ref()
        .or(view.repo())
        .ok_or_else(read::no_repository)?;
    let bytes = disk::read_file(&real, format::MAX_BYTES)
        .at(file)?
        .unwrap_or_default();
    let mut source = Source::decode(&bytes);
    if source.lossy || bytes.len() > format::MAX_BYTES {
        bail!("{} is not text in UTF-8 or UTF-16 of at most 4 MiB", file.display(); "name another file");
    }
    let place = rules_block::find(&source.text).map_err(|error| error.within(file.display()))?;
    let rules = rules(
        view,
        repo,
        &rules_block::lines(&rules_block::without(&source.text)),
    )?;
    let (block, old) = (
        rules_block::of(&rules),
        place.clone().map_or("", |place| &source.text[place]),
    );
    let changed =
        !(rules_block::is_up_to_date(old, &block) || (place.is_none() && rules.is_empty()));
    if changed && !only_check {
        if place.is_some() && rules_block::is_edited(old) {
            let kept = view.first().store.keep_draft(old.as_bytes())?;
            view.notice(format!(
                "the block had been edited by hand; as it was, it is kept in {}",
                kept.display()
            ));
        }
        let gap = ["\n\n", "\n", ""][source
            .text
            .replace('\r', "")
            .chars()
            .rev()
            .chain(['\n'; 2])
            .take(2)
            .take_while(|c| *c == '\n')
            .count()];
        let new = format!("{}{block}", if place.is_some() { "" } else { gap })
            .replace('\n', source.line_end());
        source
            .text
            .replace_range(place.unwrap_or(source.text.len()..source.text.len()), &new);
        write_atomically(&real, &source.encode())?;
    }
    Ok(Exported {
        rules: rules.iter().map(Memory::slug).collect(),
        changed,
    })
}

/// The repository's rules to export, without those that the rest of the file already has. The user's rules
/// for all projects are private, and stay out of a file that others read.
fn rules(view: &View, repo: &CodeRepo, rest_of_file: &[String]) -> Result<Vec<Memory>> {
    let mut domains = read::repo_domains(view, repo)?;
    domains.retain(|domain| domain != read::GLOBAL);
    let mut rows = view
        .index
        .rows(&Filter::of_kind(Kind::Rule), Order::OldestFirst, None)?;
    rows.retain(|row| {
        (domains.contains(&row.domain) || row.is_in_project()) && may_arrive(view, row)
    });
    read::sort_as_in_files(view, &mut rows, |row| row)?;
    let unreviewed = rows.extract_if(.., |row| row.unreviewed).count();
    if unreviewed > 0 {
        view.notice(format!(
            "left out: {} that an agent saved; `memrepo review` lets you keep them",
            count(unreviewed, "rule")
        ));
    }
    let is_private = |rule: &Memory| {
        rules_files::source_path(rule).is_some_and(|file| file.ends_with(".local.md"))
    };
    let rules = view
        .index
        .entries(rows)?
        .into_iter()
        .map(|entry| entry.memory);
    Ok(rules
        .filter(|rule| !is_private(rule) && !rules_block::holds(rest_of_file, rule))
        .collect())
}
