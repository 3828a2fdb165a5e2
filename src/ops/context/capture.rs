//! Picks the moment to ask an agent to save what it has learnt.
//!
//! The agent already holds the conversation, so no prompt is stored: only counts, the sort of
//! reason to ask, and the slugs of memories that it may repeat.

use std::io::{Read, Seek, Write};

use serde::{Deserialize, Serialize};

use super::memory_text::short_title;
use super::request;
use super::scope::Scopes;
use super::seen::TIMEOUT;
use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Kind, digest, path};
use crate::index::{Filter, Terms};
use crate::ops::read;
use crate::ops::read::may_arrive;
use crate::search::{Matching, query, related};
use crate::store::UserFile;
use crate::store::commit::message::CLONE;
use crate::store::{FileLock, Operation, Parsed, Store, clone_id};
use crate::stores::OpenStore;
use crate::stores::View;
use crate::text::harmless;

/// The request begins with this, which tells it from the user's prompts where a host sends it as one.
pub const REQUEST_MARK: &str = "memrepo asks:";
const LEAST_PROMPTS_BETWEEN: u32 = 8;
/// This many prompts with nothing saved are a reason to ask.
const LONG_STRETCH_PROMPTS: u32 = 15;
/// So are this many tool calls, once in a session, since one prompt may start an hour of work.
const LONG_STRETCH_TOOLS: u32 = 60;
const MAX_NEAREST: usize = 3;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Reason {
    Correction,
    LastingWish,
    LongStretch,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    prompts: u32,
    tools: u32,
    /// The number of the prompt after which the agent was last asked.
    asked_at: Option<u32>,
    /// The same for when it was last asked, or last saved something.
    stretch_start: u32,
    /// The store's last commit when this was last brought up to date.
    head: Option<String>,
    reason: Option<Reason>,
    nearest: Vec<String>,
}

/// What one session of an agent has done since it last saved. It is locked while this lives.
pub struct Capture {
    lock: FileLock,
    state: State,
}

impl Capture {
    /// None if it cannot be kept, and then the agent is never asked.
    pub fn open(store: &OpenStore, session: &str) -> Option<Self> {
        let path = store
            .user_state(UserFile::AgentSessions)
            .child(format!("{}-capture", digest(session)))
            .prepare()
            .ok()?;
        let mut lock = FileLock::take(&path, TIMEOUT).ok()??;
        let mut text = String::new();
        lock.file.read_to_string(&mut text).ok()?;
        Some(Self {
            lock,
            state: serde_json::from_str(&text).unwrap_or_default(),
        })
    }

    fn save(&mut self) -> Result<()> {
        let text = serde_json::json!(self.state).to_string();
        let file = &mut self.lock.file;
        file.set_len(0).and_then(|()| file.rewind())?;
        Ok(file.write_all(text.as_bytes())?)
    }

    pub fn note_tool(&mut self) -> Result<()> {
        self.state.tools = self.state.tools.saturating_add(1);
        self.save()
    }

    pub fn note_prompt(&mut self, view: &View, prompt: &str, repo: &CodeRepo) -> Result<()> {
        self.note_saves(view.first().store)?;
        self.state.prompts = self.state.prompts.saturating_add(1);
        let sentences = request::sentences(prompt);
        let correction = request::is_correction(&sentences).then_some(Reason::Correction);
        if let Some(reason) =
            correction.or(request::states_lasting_wish(&sentences).then_some(Reason::LastingWish))
        {
            self.state.reason = Some(reason);
            self.state.nearest = nearest(view, &sentences, repo)?;
        }
        self.save()
    }

    /// If a command or a tool has written to the store on this machine, the reason is met.
    fn note_saves(&mut self, store: &Store) -> Result<()> {
        let git = store.git()?;
        let (known, head) = (
            self.state.head.take().and_then(|id| id.parse().ok()),
            git.head()?,
        );
        self.state.head = head.map(|id| id.to_string());
        let Some(head) = head.filter(|head| known.is_some_and(|known| known != *head)) else {
            return Ok(());
        };
        let clone = clone_id::known(store);
        let new = git
            .commits(head)
            .map_while(Result::ok)
            .take_while(|commit| Some(commit.id) != known);
        let is_save = |message: Parsed| {
            use Operation::*;
            message.trailer(CLONE) == clone.as_deref()
                && message.operation().is_some_and(|operation| {
                    ![Sync, Hook, HandEdit, Init, Review].contains(&operation)
                })
        };
        if new
            .take(50)
            .any(|commit| is_save(Parsed::new(&commit.message)))
        {
            self.start_stretch();
        }
        Ok(())
    }

    fn start_stretch(&mut self) {
        let state = &mut self.state;
        (state.reason, state.tools, state.stretch_start) = (None, 0, state.prompts);
    }

    fn reason(&self) -> Option<Reason> {
        let state = &self.state;
        let since = |prompt: u32| state.prompts.saturating_sub(prompt);
        let is_long = since(state.stretch_start) >= LONG_STRETCH_PROMPTS
            || (state.tools >= LONG_STRETCH_TOOLS && state.asked_at.is_none());
        let may_ask = state
            .asked_at
            .is_none_or(|at| since(at) >= LEAST_PROMPTS_BETWEEN);
        state
            .reason
            .or(is_long.then_some(Reason::LongStretch))
            .filter(|_| may_ask)
    }

    /// Whether to ask at the end of this turn. It reads no memory, and scans nothing.
    pub fn is_due(&mut self, store: &Store) -> Result<bool> {
        if self.reason().is_some() {
            self.note_saves(store)?;
            self.save()?;
        }
        Ok(self.reason().is_some())
    }

    /// The request to save. `last_answer` is what the agent has just told the user.
    pub fn ask(&mut self, view: &View, repo: &CodeRepo, last_answer: &str) -> Result<String> {
        let (occasion, nearest) = match self.reason() {
            Some(Reason::Correction) => ("the user has corrected you", self.state.nearest.clone()),
            Some(Reason::LastingWish) => (
                "the user has stated what may be a lasting wish",
                self.state.nearest.clone(),
            ),
            _ => (
                "you have worked for a while and saved nothing",
                nearest(view, &request::sentences(last_answer), repo)?,
            ),
        };
        let domain = match repo.git() {
            Some(_) => read::own_domain(view, repo)?,
            None => path::INBOX.into(),
        };
        let mut text = format!(
            "{REQUEST_MARK} {occasion} in this session. Should a later session know something from it? \
             Worth keeping is what the code and its history cannot tell: a correction, a preference, a \
             decision with its reason, or a trap. If so, call the memrepo tool `remember` with the \
             domain `{domain}`, and node_kind `standing` for a rule."
        );
        let rows: Vec<_> = nearest
            .iter()
            .filter_map(|name| view.link_target(name).ok()?)
            .collect();
        if !rows.is_empty() {
            text += " If one of these is about the same, `revise` it instead:";
            text.extend(
                rows.iter()
                    .map(|row| format!("\n- {} [{}]", short_title(row), row.name())),
            );
        }
        text += "\nSaving nothing is a good answer too. Then end your turn, without repeating your last answer.";
        self.state.asked_at = Some(self.state.prompts);
        self.start_stretch();
        self.save()?;
        Ok(harmless(&text))
    }
}

/// The slugs of the memories that are likeliest to say the same.
fn nearest(view: &View, sentences: &[&str], repo: &CodeRepo) -> Result<Vec<String>> {
    let text = sentences.join(" ");
    if related::subject_terms(&text, &mut Terms::default()).is_empty() {
        return Ok(Vec::new());
    }
    let scopes = Scopes::new(view, repo)?;
    let filter = scopes.not_elsewhere(Filter::default());
    let matching = Matching {
        preferred: &scopes.here,
        ..Matching::default()
    };
    let hits = query::ranked(view.index, &text, &filter, 2 * MAX_NEAREST, &matching)?;
    let rows = hits.into_iter().map(|hit| hit.entry.row);
    let rows = rows.filter(|row| row.kind != Kind::Domain && may_arrive(view, row));
    Ok(rows.take(MAX_NEAREST).map(|row| row.name()).collect())
}
