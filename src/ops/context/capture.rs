//! Asks an agent to save what it has learnt, once in a session that did real work and saved nothing.
//! The same request names the memories whose cited code the agent has changed.
//!
//! The agent already holds the conversation, so only counts and the paths of edited files are kept between
//! hooks.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::memory_text::short_title;
use super::mending;
use super::scope::Scopes;
use super::seen::TIMEOUT;
use super::tool::ToolUse;
use crate::code::{CodeRepo, command, rules_files};
use crate::error::Result;
use crate::format::{Kind, digest, path};
use crate::index::{Filter, Row, Terms};
use crate::ops::read::{self, may_arrive};
use crate::search::request;
use crate::search::{Matching, query, related};
use crate::store::commit::message::CLONE;
use crate::store::{FileLock, Operation, Parsed, Store, UserFile, clone_id};
use crate::stores::{OpenStore, Stores, View};
use crate::text::harmless;

/// The prefix of the request. It tells the request from the user's own prompts, where a host sends it as a
/// prompt.
pub const REQUEST_MARK: &str = "memrepo asks:";
const MANY_EDITS: u32 = 10;
/// The number of tool calls that counts as real work, since a long investigation may edit nothing.
const MANY_TOOLS: u32 = 60;
const MAX_NEAREST: usize = 3;
const MAX_EDITED_FILES: usize = 50;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    prompts: u32,
    tools: u32,
    edits: u32,
    has_committed: bool,
    /// The hash of the command that failed last, and the number of edits at that time.
    failed: Option<(String, u32)>,
    /// Whether a failed command was run again after an edit, and has not failed since.
    has_fixed: bool,
    /// Whether the agent has saved something.
    is_done: bool,
    /// Whether the session's one request has been made.
    was_asked: bool,
    /// The files that were edited in this turn.
    edited: Vec<PathBuf>,
    /// The code repository's commit at the first edit.
    code_base: Option<String>,
    /// The store's HEAD when it was last checked for saves.
    head: Option<String>,
}

/// The record of what one session of an agent has done. Its file stays locked until this is dropped.
pub struct Capture {
    lock: FileLock,
    state: State,
}

impl Capture {
    /// Locks and reads a session's record. None if the state file cannot be locked or read. The agent is then
    /// not asked to save.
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

    pub fn note_tool(&mut self, store: &Store, tool: &ToolUse, is_edit: bool) -> Result<()> {
        if self.state.head.is_none() {
            self.note_saves(store)?;
        }
        let state = &mut self.state;
        state.tools = state.tools.saturating_add(1);
        state.edits = state.edits.saturating_add(is_edit.into());
        state.is_done |= is_edit
            && tool
                .files
                .iter()
                .any(|file| rules_files::is_agents_memory(file));
        for file in tool.files.iter().filter(|_| is_edit) {
            if state.edited.len() < MAX_EDITED_FILES && !state.edited.contains(file) {
                state.edited.push(file.clone());
            }
            state.code_base = state
                .code_base
                .take()
                .or_else(|| CodeRepo::around(file.parent()?)?.git()?.head());
        }
        state.has_committed |= is_commit(tool);
        let is_retry = |(command, edits): &mut (String, u32)| {
            *edits < state.edits && *command == command_key(tool)
        };
        state.has_fixed |= state.failed.take_if(is_retry).is_some();
        self.save()
    }

    pub fn note_failure(&mut self, tool: &ToolUse) -> Result<()> {
        self.state.failed = Some((command_key(tool), self.state.edits));
        self.state.has_fixed = false;
        self.state.has_committed &= !is_commit(tool);
        self.save()
    }

    /// Counts a prompt, and returns its number in the session, from 1.
    pub fn note_prompt(&mut self, store: &Store) -> u32 {
        self.state.prompts = self.state.prompts.saturating_add(1);
        // A failure to save the count must not keep memories from arriving.
        let _ = self.note_saves(store).and_then(|()| self.save());
        self.state.prompts
    }

    /// Notices whether a command or a tool has written to the store on this machine.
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
        self.state.is_done |= new
            .take(50)
            .any(|commit| is_save(Parsed::new(&commit.message)));
        Ok(())
    }

    /// What to ask at the end of this turn, if anything. `last_answer` is what the agent has just told the
    /// user. After a turn with no edit and no real work, no memory is read.
    pub fn request(
        &mut self,
        stores: &mut Stores,
        folder: &Path,
        last_answer: &str,
    ) -> Result<Option<String>> {
        let (should_save, edited) = (
            self.should_save(stores.first().store())?,
            std::mem::take(&mut self.state.edited),
        );
        if self.state.was_asked || (!should_save && edited.is_empty()) {
            return Ok(None);
        }
        let (repo, state) = (CodeRepo::at(folder), &self.state);
        let parts = stores.read(|view| {
            let to_mend = mending::request(view, &repo, &edited, state.code_base.as_deref())?;
            // A session gets only one request, so a request to mend memories asks the agent to save as well.
            let asks_to_save = should_save || (to_mend.is_some() && !state.is_done);
            let to_save = asks_to_save
                .then(|| request_to_save(view, &repo, last_answer))
                .transpose()?;
            Ok([to_save, to_mend].into_iter().flatten().collect::<Vec<_>>())
        })?;
        self.state.was_asked = !parts.is_empty();
        self.save()?;
        let request = format!(
            "{REQUEST_MARK} {}\nThen end your turn, without repeating your last answer.",
            parts.join("\n")
        );
        Ok(self.state.was_asked.then(|| harmless(&request)))
    }

    /// Whether the session has done real work, and saved nothing.
    fn should_save(&mut self, store: &Store) -> Result<bool> {
        let State {
            tools,
            edits,
            has_committed,
            has_fixed,
            is_done,
            ..
        } = self.state;
        let is_real_work = has_committed || has_fixed || edits >= MANY_EDITS || tools >= MANY_TOOLS;
        if is_done || (!is_real_work && self.state.edited.is_empty()) {
            return Ok(false);
        }
        self.note_saves(store)?;
        self.save().map(|()| is_real_work && !self.state.is_done)
    }
}

fn request_to_save(view: &View, repo: &CodeRepo, last_answer: &str) -> Result<String> {
    let domain = match repo.git() {
        Some(_) => read::own_domain(view, repo)?,
        None => path::INBOX.into(),
    };
    let mut text = format!(
        "you have done real work in this session, and saved nothing. Should a later session know something from it? \
             Worth keeping is what the code and its history cannot tell: a correction, a preference, a \
             decision with its reason, or a trap. If so, call the memrepo tool `remember` with the \
             domain `{domain}`, and node_kind `standing` for a rule."
    );
    let rows = nearest(view, &request::sentences(last_answer), repo)?;
    if !rows.is_empty() {
        text += " If one of these is about the same, `revise` it instead:";
        text.extend(
            rows.iter()
                .map(|row| format!("\n- {} [{}]", short_title(row), row.name())),
        );
    }
    Ok(text + "\nSaving nothing is a good answer too.")
}

fn is_commit(tool: &ToolUse) -> bool {
    tool.commands().iter().any(|(_, words)| {
        command::begins_with(words, "git commit")
            && !command::begins_with(words, "git commit --dry-run")
    })
}

/// A hash of the first two words of a line's first command, which stay the same when it is run again with
/// other flags.
fn command_key(tool: &ToolUse) -> String {
    let first = tool
        .commands()
        .into_iter()
        .map(|(_, words)| words)
        .find(|words| words[0] != "cd");
    let words = first.unwrap_or_default();
    digest(words[..words.len().min(2)].join(" "))
}

/// The memories that are likeliest to say already what `sentences` say.
fn nearest(view: &View, sentences: &[&str], repo: &CodeRepo) -> Result<Vec<Row>> {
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
    Ok(rows.take(MAX_NEAREST).collect())
}
