//! What a prompt brings before an agent.

use std::path::Path;

use super::briefing::Briefing;
use super::page::Page;
use super::request;
use super::scope::Scopes;
use super::seen::Seen;
use super::triggered::{Fired, write_notes};
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind, Memory};
use crate::index::{Entry, Filter, Row, is_stop_word};
use crate::ops::read;
use crate::ops::read::may_arrive;
use crate::search::related::{self, Related};
use crate::stores::View;
use crate::text::{has_phrase, phrase_key, plural};

const HOW_TO_CORRECT: &str = "If the user has just corrected something, the memrepo tool `remember` with \
    node_kind `correction` records it for later sessions.";

const MAX_RELATED: usize = 3;
/// The others come by their triggers, or at session start.
const NOT_RELATED: [Kind; 4] = [Kind::Rule, Kind::Domain, Kind::Reminder, Kind::Goal];

#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct HookOptions {
    pub correction_hint: bool,
    /// Add memories that match the prompt's words strongly.
    pub related: bool,
    /// Ask the agent to save at the end of a turn.
    pub capture: bool,
    /// Give agents the rules that an agent wrote, before a person has reviewed them.
    pub unreviewed_rules: bool,
    /// Refuse a shell command once, so that the agent reads the command's rules first.
    pub hold_commands: bool,
}

impl Default for HookOptions {
    fn default() -> Self {
        Self {
            correction_hint: true,
            related: true,
            capture: true,
            unreviewed_rules: true,
            hold_commands: false,
        }
    }
}

pub struct Prompt<'a> {
    pub text: &'a str,
    /// Where the agent works, from which the paths in the text start.
    pub folder: &'a Path,
    /// Files that the host says are attached, relative to the repository's root.
    pub files: Vec<String>,
}

pub fn on_prompt(
    view: &View,
    prompt: &Prompt,
    repo: &CodeRepo,
    seen: &Seen,
    options: HookOptions,
) -> Result<Briefing> {
    let (mut page, scopes) = (Page::new(view, seen), Scopes::new(view, repo)?);
    let (text, sentences) = (phrase_key(prompt.text), request::sentences(prompt.text));
    let holds = |phrase: &str| {
        let phrase = phrase_key(phrase);
        // The plural of a keyword such as "a" or "it" is another word.
        let plural = Some(plural(&phrase))
            .filter(|plural| plural.len() > 2 && !is_stop_word(plural) && !is_stop_word(&phrase));
        has_phrase(&text, &phrase) || plural.is_some_and(|plural| has_phrase(&text, &plural))
    };
    let is_excluded =
        |memory: &Memory| memory.list(Key::Exclude).iter().any(|phrase| holds(phrase));
    let files = [
        repo.files_among(prompt.folder, request::path_words(&sentences)),
        prompt.files.clone(),
    ]
    .concat();

    let mut fired = Fired::default();
    fired.add(view, &scopes, Key::Keywords, holds, is_excluded)?;
    fired.add_files(view, &scopes, &files, is_excluded)?;
    let mut notes = fired.write_rules_and_decisions(&mut page)?;
    let mut found = Related::default();
    if options.related {
        found = related(view, &scopes, &sentences, &is_excluded)?;
    }
    // A triggered note that also matches the prompt's words is likelier to matter than the newest.
    notes.sort_by_key(|(note, _)| {
        found
            .rows
            .iter()
            .position(|row| row.id == note.id)
            .unwrap_or(usize::MAX)
    });
    let most = MAX_RELATED.max(notes.len() + 1);
    for row in found.rows {
        if notes.len() < most
            && notes.iter().all(|(note, _)| note.id != row.id)
            && is_free(view, &scopes, &row, &is_excluded)?
        {
            notes.push((row, "it matches the prompt's words strongly".into()));
        }
    }
    write_notes(view, &mut page, &notes, &found.weights)?;
    if options.correction_hint && request::is_correction(&sentences) {
        page.paragraph(HOW_TO_CORRECT);
    }
    Ok(page.finish())
}

fn related(
    view: &View,
    scopes: &Scopes,
    sentences: &[&str],
    is_excluded: &dyn Fn(&Memory) -> bool,
) -> Result<Related> {
    let excluded = scopes.all.iter().filter(|scope| is_excluded(scope.node));
    let filter = Filter {
        kinds: Kind::ALL
            .iter()
            .copied()
            .filter(|kind| !NOT_RELATED.contains(kind))
            .collect(),
        except_domains: excluded
            .flat_map(|scope| scope.folders.clone())
            .chain(scopes.elsewhere.clone())
            .collect(),
        project: Some(true),
        ..Filter::default()
    };
    related::find(view.index, sentences, &filter, &scopes.here)
}

/// What is always on, or has triggers of its own, arrives that way. A document's `keywords` are
/// often just another tool's metadata, and so do not hide it.
fn is_free(
    view: &View,
    scopes: &Scopes,
    row: &Row,
    is_excluded: &dyn Fn(&Memory) -> bool,
) -> Result<bool> {
    let Entry { memory, .. } = view.entry(row)?;
    let is_always_on = row.kind == Kind::Decision
        && (scopes.always_on.contains(&row.domain) || memory.flag(Key::Always));
    let has_triggers = row.kind != Kind::Document && read::has_own_triggers(&memory);
    Ok(!is_always_on && !has_triggers && !is_excluded(&memory) && may_arrive(view, row))
}
