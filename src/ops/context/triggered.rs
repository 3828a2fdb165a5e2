//! What a prompt's words, or a file's path, bring before an agent.

use std::collections::HashMap;

use super::briefing::Briefing;
use super::page::Page;
use super::scope::{Scope, always_on, elsewhere, may_arrive, scopes, self_triggered, untriggered};
use super::seen::Seen;
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind, Memory};
use crate::index::triggers;
use crate::index::{Entry, Filter, Order};
use crate::ops::read::{self, path_matches};
use crate::search::{Hit, query};
use crate::session::View;
use crate::text::{has_phrase, phrase_key, shorten};

const CORRECTING_OPENINGS: [&str; 8] = [
    "no,",
    "no.",
    "no!",
    "nope,",
    "wrong,",
    "wrong.",
    "not that",
    "stop doing",
];
const CORRECTING_PHRASES: [&str; 14] = [
    "i told you",
    "i already told you",
    "i've told you",
    "i have told you",
    "i already said",
    "i said not",
    "i said no",
    "that's wrong",
    "that is wrong",
    "you got it wrong",
    "not what i asked",
    "not what i said",
    "how many times",
    "i keep telling you",
];
const HOW_TO_CORRECT: &str = "If the user has just corrected something, this records it for later sessions: \
    `memrepo learn \"TEXT\" --domain DOMAIN --type correction`";

#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(default)]
pub struct PromptOptions {
    pub correction_hint: bool,
    /// Add notes and decisions that match the prompt's words strongly.
    pub related: bool,
}

impl Default for PromptOptions {
    fn default() -> Self {
        Self {
            correction_hint: true,
            related: true,
        }
    }
}

const MAX_RELATED: usize = 3;
const MAX_RELATED_CHARS: usize = 2_500;

/// The more words a memory shares with a prompt, the less of the prompt they have to be.
fn is_strong(hit: &Hit) -> bool {
    hit.coverage
        >= match hit.words_matched {
            0 | 1 => return false,
            2 => 0.5,
            3 => 0.35,
            _ => 0.25,
        }
}

fn reads_like_a_correction(prompt: &str) -> bool {
    let is_polite = ["no, thank", "no, that's fine", "no, that's all"]
        .iter()
        .any(|opening| prompt.starts_with(opening));
    let says = |phrase: &&str| {
        has_phrase(prompt, phrase)
            && (*phrase != "how many times" || has_phrase(prompt, "tell you"))
    };
    (!is_polite
        && CORRECTING_OPENINGS
            .iter()
            .any(|opening| prompt.starts_with(opening)))
        || CORRECTING_PHRASES.iter().any(says)
}

pub fn on_prompt(
    view: &View,
    prompt: &str,
    repo: &CodeRepo,
    seen: &Seen,
    options: PromptOptions,
) -> Result<Briefing> {
    let (mut page, scopes) = (Page::new(view, seen), scopes(view, repo)?);
    let text = phrase_key(prompt);
    let holds = |phrase: &str| has_phrase(&text, &phrase_key(phrase));
    let is_excluded =
        |memory: &Memory| memory.list(Key::Exclude).iter().any(|phrase| holds(phrase));
    write_triggered(view, &mut page, &scopes, Key::Keywords, holds, is_excluded)?;
    if options.related {
        write_related(view, &mut page, &scopes, prompt, &is_excluded)?;
    }
    if options.correction_hint && reads_like_a_correction(&text) {
        page.section("");
        page.line(HOW_TO_CORRECT);
    }
    Ok(page.finish())
}

/// `files` are relative to the repository's root.
pub fn on_files(view: &View, files: &[String], repo: &CodeRepo, seen: &Seen) -> Result<Briefing> {
    let mut page = Page::new(view, seen);
    let matches = |pattern: &str| files.iter().any(|file| path_matches(pattern, file));
    write_triggered(
        view,
        &mut page,
        &scopes(view, repo)?,
        Key::Paths,
        matches,
        |_| false,
    )?;
    Ok(page.finish())
}

/// What has keywords of its own, or is always on, has its own way to arrive.
fn write_related(
    view: &View,
    page: &mut Page,
    scopes: &[Scope],
    prompt: &str,
    is_excluded: &dyn Fn(&Memory) -> bool,
) -> Result<()> {
    let excluded = scopes
        .iter()
        .filter(|scope| is_excluded(scope.node))
        .flat_map(|scope| scope.folders.clone());
    let filter = Filter {
        kinds: [&Kind::NOTES[..], &[Kind::Decision]].concat(),
        except_domains: excluded.chain(elsewhere(scopes)).collect(),
        ..Filter::default()
    };
    let always = always_on(scopes);
    let is_free = |hit: &Hit| {
        let Entry { row, memory, .. } = &hit.entry;
        let is_always_on = row.kind == Kind::Decision
            && (always.contains(&row.domain) || memory.flag(Key::Always));
        !is_always_on && !read::has_own_triggers(memory) && !is_excluded(memory) && may_arrive(row)
    };
    let opening = shorten(prompt, 2_000);
    let hits = if opening.contains(char::is_alphanumeric) {
        query::ranked(
            view.index,
            &opening,
            &filter,
            2 * MAX_RELATED,
            &Default::default(),
        )?
    } else {
        Vec::new()
    };
    page.section("Memories that may bear on this");
    for hit in hits
        .iter()
        .filter(|hit| is_strong(hit) && is_free(hit))
        .take(MAX_RELATED)
    {
        page.place(
            &hit.entry.row,
            "it matches the prompt's words strongly",
            MAX_RELATED_CHARS,
        )?;
    }
    Ok(())
}

/// Rules, then decisions: first those whose own trigger fires, then those of the domains whose
/// does.
fn write_triggered(
    view: &View,
    page: &mut Page,
    scopes: &[Scope],
    key: Key,
    fires: impl Fn(&str) -> bool,
    is_excluded: impl Fn(&Memory) -> bool,
) -> Result<()> {
    let noun = key.name().trim_end_matches('s');
    let triggers = triggers::all(view.index)?;
    let fired = triggers
        .iter()
        .filter(|(_, which, value)| *which == key && fires(value));
    let reasons: HashMap<_, _> = fired
        .map(|(id, _, value)| (*id, format!("its {noun} {value:?}")))
        .collect();
    let mut own = Vec::new();
    for row in view.index.rows(
        &Filter::of_ids(reasons.keys().copied()),
        Order::NewestFirst,
        None,
    )? {
        let scope = scopes
            .iter()
            .find(|scope| scope.folders.contains(&row.domain));
        let is_kept_out = scope.is_some_and(|scope| {
            is_excluded(scope.node) || (key == Key::Paths && scope.is_here == Some(false))
        });
        own.extend((!is_kept_out && !is_excluded(&view.entry(&row)?.memory)).then_some(row));
    }
    let open = scopes
        .iter()
        .filter(|scope| scope.is_here != Some(false) && !is_excluded(scope.node));
    let domains: Vec<_> = open
        .filter_map(|scope| {
            let trigger = scope
                .node
                .list(key)
                .into_iter()
                .find(|value| fires(value))?;
            Some((
                scope,
                format!("the {noun} {trigger:?} of the domain {}", scope.name),
            ))
        })
        .collect();
    let triggered = self_triggered(&triggers);
    for (kind, heading) in [
        (Kind::Rule, "Rules that the user has set for this"),
        (Kind::Decision, "Decisions that bear on this"),
    ] {
        page.section(heading);
        page.place_all(
            own.iter()
                .filter(|row| row.kind == kind)
                .map(|row| (row, reasons[&row.id].as_str())),
        )?;
        for (scope, why) in &domains {
            page.place_all(
                untriggered(view, kind, &scope.folders, &triggered)?
                    .iter()
                    .map(|row| (row, why.as_str())),
            )?;
        }
    }
    Ok(())
}
