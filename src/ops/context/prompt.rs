//! What a prompt brings before an agent.

use std::path::{Path, PathBuf};

use super::briefing::Briefing;
use super::by_words::{self, Chosen};
use super::on_request;
use super::page::Page;
use super::scope::Scopes;
use super::seen::Seen;
use super::standing::because;
use super::tool::ToolUse;
use super::triggered::{Fired, write_notes};
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Memory};
use crate::index::is_stop_word;
use crate::index::languages::Inflected;
use crate::search::confidence::Source;
use crate::search::related::Related;
use crate::search::request;
use crate::stores::View;
use crate::text::{has_phrase, phrase_key, plural};

#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct HookOptions {
    /// Remind the agent to save, with a prompt that may state something lasting.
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
            hold_commands: true,
        }
    }
}

pub struct Prompt<'a> {
    pub text: &'a str,
    /// The agent's working folder, which paths in the text are relative to.
    pub folder: &'a Path,
    /// Files that the host says are attached, relative to the repository's root.
    pub files: Vec<String>,
}

impl Prompt<'_> {
    /// The files that the prompt names in repositories other than the session's. They are treated as if a
    /// tool had touched them.
    pub fn files_elsewhere(&self, repo: &CodeRepo) -> ToolUse<'static> {
        let named = request::path_words(&request::sentences(self.text))
            .map(|word| self.folder.join(word))
            .collect::<Vec<_>>();
        let is_elsewhere = |file: &PathBuf| {
            (repo.git().is_none() || repo.relative(file).is_none())
                && file.is_file()
                && !repo.others_holding(std::slice::from_ref(file)).is_empty()
        };
        ToolUse {
            files: named.into_iter().filter(is_elsewhere).collect(),
            command: None,
        }
    }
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
    let inflected = Inflected::new(view.index, &text)?;
    let holds = |phrase: &str| {
        let phrase = phrase_key(phrase);
        // The plural of a keyword such as "a" or "it" is another word.
        let plural = Some(plural(&phrase))
            .filter(|plural| plural.len() > 2 && !is_stop_word(plural) && !is_stop_word(&phrase));
        has_phrase(&text, &phrase)
            || plural.is_some_and(|plural| has_phrase(&text, &plural))
            || inflected.has_phrase(&phrase)
    };
    let is_excluded =
        |memory: &Memory| memory.list(Key::Exclude).iter().any(|phrase| holds(phrase));
    let files = [
        repo.files_among(prompt.folder, request::path_words(&sentences)),
        prompt.files.clone(),
    ]
    .concat();

    let mut fired = Fired::default();
    fired.add(
        view,
        &scopes,
        Key::Keywords,
        |keyword, _| holds(keyword),
        is_excluded,
    )?;
    fired.add_files(view, &scopes, &files, is_excluded)?;
    let mut requested = on_request::find(view, &scopes, &sentences)?;
    for rules in [&mut requested.certain, &mut requested.likely] {
        rules.retain(|rule| {
            view.entry(rule)
                .is_ok_and(|entry| !is_excluded(&entry.memory))
        });
    }
    fired
        .triggered
        .extend(because(requested.certain, "the prompt names its subject"));
    let mentioning = std::mem::take(&mut fired.mentioning);
    let mut notes = fired.write_rules_and_decisions(&mut page)?;
    let mut found = Related::default();
    if options.related {
        found = by_words::find(view, &scopes, &sentences, &is_excluded)?;
    }
    let Chosen {
        mut passages,
        lines,
    } = Chosen::among(&found.hits, Source::Prompt, &mut page);
    passages.retain(|row| notes.iter().all(|(note, _)| note.id != row.id));
    notes.extend(because(passages, "it matches the prompt's words strongly"));
    // Only a few notes fit, and one that matches the prompt's words is likelier to matter than the newest.
    notes.sort_by_key(|(note, _)| {
        found
            .hits
            .iter()
            .position(|hit| hit.row.id == note.id)
            .unwrap_or(usize::MAX)
    });
    write_notes(view, &mut page, &notes, &found.weights)?;
    let lines = [
        because(lines, "it may match the prompt's words"),
        because(requested.likely, "the prompt names a part of its subject"),
        mentioning,
    ]
    .concat();
    by_words::write_lines(view, &mut page, &lines)?;
    Ok(page.finish())
}
