//! Finds what the user typed in past sessions that looks lasting, and is written down nowhere.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use crate::code::rules_files::{self, OF_FOLDER, OF_USER};
use crate::error::Result;
use crate::format::{Moment, wording};
use crate::index::{Filter, State, Terms};
use crate::ops::sessions::list_or_notice;
use crate::search::cues::lasting_sentences;
use crate::search::related::{Weights, subject_terms};
use crate::search::{Matching, passage, query};
use crate::sessions::reference;
use crate::stores::View;
use crate::text::{one_line, phrase_key, shorten, shorten_middle};

pub const HOW_TO_GO_THROUGH: &str = "Call the memrepo tool `audit` with mode `unsaved`. Each candidate quotes something that \
    the user typed in a past session. Most are about one task only; skip those. For each that states a lasting preference, \
    convention, correction or decision, call `remember` with words that stand by themselves, and give the candidate's id \
    as `session`. Candidates come newest first, so skip one that contradicts what you have saved. `recall` with an id \
    shows what was said around it. Each candidate is offered only once, so save before you ask for the next batch. When \
    none is left, tell the user that `memrepo review` steps through what you have saved.";

/// A sentence counts as written down if one passage has this share of its words.
const COVERED: f64 = 0.6;
const PASSAGE_CHARS: usize = 400;
const COMPARED_MEMORIES: usize = 3;
/// The fewest words that could name a subject which a sentence needs. A sentence with fewer, such as "no,
/// stop", states nothing.
const LEAST_TERMS: usize = 2;
const MAX_PROMPT_CHARS: usize = 600;
const MAX_LEAD_CHARS: usize = 200;

#[derive(Serialize)]
pub struct Unsaved {
    /// The reference of the turn in which the user typed the text.
    pub id: String,
    pub date: Moment,
    pub agent: String,
    pub folder: String,
    /// The whole prompt, or for a long prompt only the sentences that look lasting.
    pub text: String,
    /// The end of what the agent had said before.
    pub in_reply_to: Option<String>,
}

/// Returns the next batch of candidates, newest first. Inside a repository only that repository's sessions
/// are searched, since an agent would save the candidates into its domain.
pub fn unsaved(view: &View, limit: usize) -> Result<Vec<Unsaved>> {
    list_or_notice(view.lead(), |kept| {
        let rows = kept.digests.index.newest(usize::MAX, |row| {
            row.typed.is_some() && kept.here.as_ref().is_none_or(|here| here.is(&row.place))
        })?;
        let (mut found, mut offered, mut rules) = (Vec::new(), HashSet::new(), HashMap::new());
        for row in rows {
            let turns = kept.digests.read(&row.name)?.unwrap_or_default().turns;
            let rules = rules
                .entry(row.place.folder.clone())
                .or_insert_with(|| rules_of(Path::new(&row.place.folder), &kept.config.home));
            for (number, turn) in turns
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, turn)| !turn.is_scripted && !turn.has_saved)
            {
                let mut new = Vec::new();
                // Questions are skipped: they contain cue words as often as statements do, but state
                // nothing.
                let statements = lasting_sentences(&turn.asked)
                    .into_iter()
                    .filter(|sentence| !sentence.ends_with('?'));
                for sentence in statements.filter(|_| found.len() < limit) {
                    let key = phrase_key(sentence);
                    if !offered.contains(&key)
                        && !kept.ledger.was_offered(&key)?
                        && !is_written_down(view, sentence, rules)?
                    {
                        offered.insert(key);
                        new.push(sentence);
                    }
                }
                let is_short = turn.asked.chars().count() <= MAX_PROMPT_CHARS;
                let before = turns[..number]
                    .last()
                    .and_then(|turn| turn.said.rsplit("\n\n").next())
                    .filter(|said| !said.is_empty());
                found.extend((!new.is_empty()).then(|| Unsaved {
                    id: reference(&row.name, Some(number)),
                    date: Moment::At(turn.time),
                    agent: row.agent.clone(),
                    folder: row.place.folder.clone(),
                    text: if is_short {
                        turn.asked.clone()
                    } else {
                        shorten(&new.join(" … "), MAX_PROMPT_CHARS)
                    },
                    in_reply_to: before.map(|said| shorten_middle(&one_line(said), MAX_LEAD_CHARS)),
                }));
            }
            if found.len() >= limit {
                break;
            }
        }
        kept.ledger
            .note_offered(offered.iter().map(String::as_str))?;
        Ok(found)
    })
}

/// The texts of the rules files that agents read in a folder.
fn rules_of(folder: &Path, home: &Path) -> Vec<String> {
    let files = OF_FOLDER
        .iter()
        .map(|name| folder.join(name))
        .chain(OF_USER.iter().map(|name| home.join(name)));
    let lists = [
        rules_files::CLAUDE_RULES,
        rules_files::CURSOR_RULES,
        rules_files::COPILOT_RULES,
    ];
    let listed = lists
        .iter()
        .flat_map(|list| crate::store::disk::entries(&folder.join(list)))
        .map(|entry| entry.path());
    files
        .chain(listed)
        .flat_map(rules_files::with_imports)
        .filter_map(|file| rules_files::text(&file))
        .collect()
}

/// Whether a memory or a rules file already says what a sentence says. Also true for a sentence that states
/// too little to be saved. An archived memory counts, since the user has chosen to drop it.
fn is_written_down(view: &View, sentence: &str, rules: &[String]) -> Result<bool> {
    let mut terms = Terms::default();
    let weights: Weights = subject_terms(sentence, &mut terms)
        .into_iter()
        .map(|term| (term, 1.0))
        .collect();
    if weights.len() < LEAST_TERMS {
        return Ok(true);
    }
    let hits = query::ranked(
        view.index,
        sentence,
        &Filter::in_state(State::Any),
        COMPARED_MEMORIES,
        &Matching::default(),
    )?;
    let memories: Vec<_> = hits
        .iter()
        .map(|hit| wording::full_text(&hit.entry.memory))
        .collect();
    Ok(memories.iter().chain(rules).any(|text| {
        let passage = if text.len() <= PASSAGE_CHARS {
            text
        } else {
            passage::best(text, "", &weights, PASSAGE_CHARS)
        };
        let shared = terms
            .significant(passage)
            .into_iter()
            .filter(|term| weights.contains_key(term));
        shared.count() as f64 >= COVERED * weights.len() as f64
    }))
}
