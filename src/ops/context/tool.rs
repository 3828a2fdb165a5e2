//! What a tool brings before an agent. The files that it touches decide the repository, wherever the
//! session began.

use std::path::{Path, PathBuf};

use super::briefing::Briefing;
use super::by_words;
use super::page::Page;
use super::scope::{Scopes, untriggered};
use super::seen::Seen;
use super::standing::because;
use super::triggered::{Fired, write_notes};
use crate::code::{CodeRepo, command};
use crate::error::Result;
use crate::format::{Key, Kind, digest};
use crate::ops::read;
use crate::search::related::Weights;
use crate::stores::{Stores, View};

/// The most that a host accepts in one answer.
const MAX_ANSWER_BYTES: usize = 10_000;
/// The most other repositories that are looked at for one tool call. Each costs a read of the stores.
const MAX_OTHER_REPOS: usize = 3;
/// The most paths that are looked at for one tool call. Each word that may be a path costs a look at the
/// disk.
const MAX_PLACES: usize = 30;

/// What a tool is about to do, or has just done.
pub struct ToolUse<'a> {
    pub files: Vec<PathBuf>,
    /// A shell command line, and the folder that it runs in.
    pub command: Option<(&'a str, &'a Path)>,
}

impl ToolUse<'_> {
    /// The words of each command of the line, with the folder that it runs in.
    pub(super) fn commands(&self) -> Vec<(PathBuf, Vec<String>)> {
        let Some((line, folder)) = self.command else {
            return Vec::new();
        };
        let mut folder = folder.to_owned();
        let placed = |words: Vec<String>| {
            if let [cd, target] = &words[..]
                && cd == "cd"
            {
                folder.push(in_home(target));
            }
            (folder.clone(), words)
        };
        command::parse(line).into_iter().map(placed).collect()
    }
}

/// A path as the shell would expand its `~`.
fn in_home(word: &str) -> PathBuf {
    let below = Path::new(word)
        .strip_prefix("~")
        .or(Path::new(word).strip_prefix("$HOME"));
    below
        .ok()
        .zip(etcetera::home_dir().ok())
        .map_or(word.into(), |(below, home)| home.join(below))
}

/// Adds to `briefing` what the tool brings in the session's repository, and in each other that it
/// touches. What does not fit comes with a later tool.
pub fn on_tool_anywhere(
    stores: &mut Stores,
    tool: &ToolUse,
    repo: &CodeRepo,
    seen: &mut Seen,
    briefing: &mut Briefing,
) -> Result<()> {
    let mut add = |more: Briefing, seen: &mut Seen| {
        let fits = briefing.text.is_empty()
            || briefing.text.len() + more.text.len() < MAX_ANSWER_BYTES - "\n\n".len();
        if fits {
            seen.count_as_given(&more);
            briefing.append(more);
        }
        fits
    };
    let commands = tool.commands();
    let here = stores.read(|view| {
        let mut page = Page::new(view, seen);
        write_triggered(
            view,
            &mut page,
            &Scopes::new(view, repo)?,
            &tool.files,
            &commands,
            repo,
        )?;
        Ok(page.finish())
    })?;
    add(here, seen);
    let named = commands.iter().flat_map(|(folder, words)| {
        let paths = words
            .iter()
            .skip(1)
            .filter(|word| !word.starts_with('-'))
            .map(|word| folder.join(in_home(word)));
        [folder.clone()]
            .into_iter()
            .chain(paths.take(MAX_PLACES).filter(|path| path.exists()))
    });
    let places: Vec<_> = tool
        .files
        .iter()
        .cloned()
        .chain(named)
        .take(MAX_PLACES)
        .collect();
    // The innermost repository comes first, and only that one is named as the place to save.
    for (at, other) in repo
        .others_holding(&places)
        .into_iter()
        .take(MAX_OTHER_REPOS)
        .enumerate()
    {
        // The folder decides the project store, and which citations count.
        stores.change_settings(|settings| settings.folder = Some(other.root().into()));
        let introduced = digest(other.root().as_os_str().as_encoded_bytes());
        let there = stores.read(|view| {
            let (mut page, scopes) = (Page::new(view, seen), Scopes::new(view, &other)?);
            let is_in_workspace = repo.git().is_none() && other.root().starts_with(repo.root());
            // A dependency's checkout, or the store itself, is nothing to tell the agent about.
            if view.repo().is_none() || (scopes.here.is_empty() && !is_in_workspace) {
                return Ok(Briefing::default());
            } else if seen.note(&introduced).is_none() && at == 0 && !repo.root().starts_with(other.root()) {
                page.line(&format!("{} is a repository of its own. Save what you learn about it in the domain `{}`.", other.root().display(), read::own_domain(view, &other)?));
            }
            let rules = because(untriggered(view, Kind::Rule, &scopes.here)?, "its domain belongs to the file's repository");
            page.place_rules(&format!("Rules that the user has set for {}", other.root().display()), &rules)?;
            let inside: Vec<_> = commands.iter().filter(|(folder, _)| folder.canonicalize().is_ok_and(|real| real.starts_with(other.root()))).cloned().collect();
            write_triggered(view, &mut page, &scopes, &places, &inside, &other)?;
            Ok(page.finish())
        })?;
        if !there.text.is_empty() && add(there, seen) {
            seen.set_note(&introduced, "yes");
        }
    }
    Ok(())
}

fn write_triggered(
    view: &View,
    page: &mut Page,
    scopes: &Scopes,
    files: &[PathBuf],
    commands: &[(PathBuf, Vec<String>)],
    repo: &CodeRepo,
) -> Result<()> {
    let mut fired = Fired::default();
    let mut files: Vec<_> = files
        .iter()
        .filter_map(|file| repo.relative(file))
        .collect();
    if !commands.is_empty() {
        let starts = |trigger: &str| {
            commands
                .iter()
                .any(|(_, words)| command::begins_with(words, trigger))
        };
        fired.add(
            view,
            scopes,
            Key::Commands,
            |start, _| starts(start),
            |_| false,
        )?;
    }
    for (folder, words) in commands
        .iter()
        .filter(|(_, words)| words.first().is_some_and(|word| word != "cd"))
    {
        files.extend(repo.files_among(
            folder,
            words.iter().map(|word| word.trim_start_matches(['<', '>'])),
        ));
    }
    let by_command: Vec<_> = fired.triggered.iter().map(|(row, _)| row.clone()).collect();
    fired.add_files(view, scopes, &files, |_| false)?;
    let mentioning = std::mem::take(&mut fired.mentioning);
    let notes = fired.write_rules_and_decisions(page)?;
    write_notes(view, page, &notes, &Weights::default())?;
    by_words::write_lines(view, page, &mentioning)?;
    page.briefing.has_new_command_rule = by_command
        .iter()
        .any(|row| row.kind == Kind::Rule && page.holds(row));
    Ok(())
}
