//! Gathers the steps of a session while a host's reader goes through its transcript.
//!
//! Every text passes through here, so this is where secrets and erased texts are taken out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::erased::{self, ERASED_MARK, Fingerprint};
use crate::code::{output, rules_files};
use crate::format::Instant;
use crate::format::session::Failure;
use crate::store::secrets;
use crate::text::{one_line, shorten, shorten_middle};

const SECRET_MARK: &str = "[secret]";
/// The least length of a secret that is also masked in later texts. A shorter one is masked only in the text
/// where it was recognised, since elsewhere it may be a plain word.
const LEAST_ECHOED_BYTES: usize = 8;
const MAX_ECHOED: usize = 50;
/// A text with more secrets than this is left out whole.
const MAX_SECRETS: usize = 200;
const MAX_FOLDERS: usize = 50;
const MAX_PROMPT_CHARS: usize = 8_000;
const MAX_ANSWER_CHARS: usize = 16_000;
const MAX_COMMAND_CHARS: usize = 120;
const MAX_ERROR_CHARS: usize = 200;
/// About what a step takes in memory, besides its text.
const STEP_BYTES: usize = 200;
/// How many bytes of the transcript are read in search of a tool call's result before the call is dropped.
const MAX_WAITING_BYTES: u64 = 8 << 20;

/// The limits of one reading, in bytes of transcript read and of memory used. The reading ends at whichever
/// it reaches first.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub of_transcript: u64,
    pub of_memory: usize,
}

/// The effects of a tool call that a digest records.
pub enum Action {
    Edit(Vec<PathBuf>),
    Command(String),
    Save,
}

pub(super) enum Step {
    /// A prompt, which begins a turn. `id` is the same in each transcript that has a copy of the prompt.
    Prompt {
        id: String,
        time: Instant,
        text: String,
        is_scripted: bool,
    },
    Answer {
        time: Option<Instant>,
        text: String,
    },
    Edited(String),
    Failed(Failure),
    Passed(String),
    Committed(String),
    Saved,
    /// The user has taken back the prompt with this id, and all after it.
    Rewound(String),
}

/// The state that is saved between readings of a transcript, so that the next one can continue where the last
/// ended.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The position to continue from. Its unit depends on the host, such as a byte offset or a message's
    /// time.
    pub(super) position: u64,
    /// The host's id for the session, if that differs from the transcript's id.
    pub session: Option<String>,
    /// The folders that the session has worked in, beginning with its first.
    pub(super) folders: Vec<String>,
    pub(super) branch: String,
    /// A script sends the prompts that follow.
    pub is_scripted: bool,
    /// The whole transcript is a subagent's or memrepo's own, and gives no digest.
    pub is_ignored: bool,
    /// The agent is answering a request of memrepo's, and not the user.
    pub is_answering_memrepo: bool,
    /// The host's id for the present turn, if a record before the prompt gives it.
    pub turn: Option<String>,
    /// The fingerprints of the secrets found so far. An agent may repeat a secret later, without the label
    /// that identified it as one.
    secrets: Vec<Fingerprint>,
    has_prompt: bool,
    has_message: bool,
    known_records: u64,
    unknown_records: u64,
}

impl Bookmark {
    /// The folder in which the session began.
    pub fn folder(&self) -> &Path {
        Path::new(self.folders.first().map_or("", String::as_str))
    }

    /// Whether the transcript looks like a conversation in a form that memrepo cannot read.
    pub(super) fn is_unreadable(&self) -> bool {
        !self.has_prompt
            && !self.is_ignored
            && (self.has_message || self.unknown_records > self.known_records)
    }
}

pub struct Reading<'a> {
    pub bookmark: Bookmark,
    file: PathBuf,
    pub(super) steps: Vec<Step>,
    /// Whether the reading stopped at a limit, so that the transcript may have more to read.
    pub(super) is_cut_short: bool,
    /// How much of the transcript has been read, in bytes.
    pub(super) bytes_read: u64,
    limits: Limits,
    start: u64,
    text_bytes: usize,
    /// The calls that have no result yet, by their ids.
    waiting: HashMap<String, Action>,
    bytes_waited: u64,
    erased: &'a [Fingerprint],
}

impl<'a> Reading<'a> {
    pub(super) fn new(
        file: &Path,
        bookmark: Bookmark,
        erased: &'a [Fingerprint],
        limits: Limits,
    ) -> Self {
        Self {
            start: bookmark.position,
            bookmark,
            file: file.into(),
            steps: Vec::new(),
            is_cut_short: false,
            bytes_read: 0,
            limits,
            text_bytes: 0,
            waiting: HashMap::new(),
            bytes_waited: 0,
            erased,
        }
    }

    /// The transcript's file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn position(&self) -> u64 {
        self.bookmark.position
    }

    /// Restarts from the beginning of a transcript that the host has rewritten. Only the known secrets are
    /// kept.
    pub(super) fn start_over(&mut self) {
        let secrets = std::mem::take(&mut self.bookmark.secrets);
        (self.bookmark, self.start) = (
            Bookmark {
                secrets,
                ..Bookmark::default()
            },
            0,
        );
    }

    /// Notes that a record of `bytes` bytes ends at `position`, and returns whether to keep reading.
    ///
    /// The bookmark advances only while no tool call is waiting for its result, so that the next reading sees
    /// a call together with its result.
    pub fn reached(&mut self, position: u64, bytes: u64, is_known: bool) -> bool {
        self.bookmark.known_records += u64::from(is_known);
        self.bookmark.unknown_records += u64::from(!is_known);
        self.bytes_read += bytes;
        self.bytes_waited += bytes;
        if !self.waiting.is_empty() && self.bytes_waited < MAX_WAITING_BYTES {
            return true;
        }
        self.waiting.clear();
        (self.bookmark.position, self.bytes_waited) = (position, 0);
        let is_full = self.text_bytes + self.steps.len() * STEP_BYTES >= self.limits.of_memory;
        // A reading that ended where it began would be repeated for ever.
        self.is_cut_short = (is_full || self.bytes_read >= self.limits.of_transcript)
            && position > self.start
            && !self.bookmark.is_ignored;
        !self.is_cut_short && !self.bookmark.is_ignored
    }

    /// Records the folder and the branch that the session works in. The first folder and the last branch
    /// count as the session's place.
    pub fn place(&mut self, folder: Option<&str>, branch: Option<&str>) {
        let known = &mut self.bookmark.folders;
        if let Some(folder) = folder.filter(|folder| {
            known.len() < MAX_FOLDERS && !known.iter().any(|known| known == folder)
        }) {
            known.push(folder.into());
        }
        if let Some(branch) = branch.filter(|branch| !branch.is_empty() && *branch != "HEAD") {
            branch.clone_into(&mut self.bookmark.branch);
            erased::blank(&mut self.bookmark.branch, self.erased, ERASED_MARK);
        }
    }

    pub fn folder(&self) -> &Path {
        self.bookmark.folder()
    }

    pub fn prompt(&mut self, id: String, time: Instant, text: &str) {
        let text = shorten_middle(&self.cleaned(text), MAX_PROMPT_CHARS);
        self.waiting.clear();
        self.text_bytes += text.len();
        (self.bookmark.has_prompt, self.bookmark.is_answering_memrepo) = (true, false);
        self.steps.push(Step::Prompt {
            id,
            time,
            text,
            is_scripted: self.bookmark.is_scripted,
        });
    }

    /// Sets whether a script sends the prompts, including the prompt just recorded. This is for a host that
    /// says so only between a prompt and its answer.
    pub fn set_scripted(&mut self, is_it: bool) {
        self.bookmark.is_scripted = is_it;
        if let Some(Step::Prompt { is_scripted, .. }) = self.steps.last_mut() {
            *is_scripted = is_it;
        }
    }

    /// Notes that the transcript has a record of the conversation. A transcript that has such a record and no
    /// prompt counts as unreadable.
    pub fn note_message(&mut self) {
        self.bookmark.has_message = true;
    }

    /// Notes a prompt that begins no turn, such as a notification. Such a prompt still shows that the
    /// transcript is readable.
    pub fn skip_prompt(&mut self) {
        self.bookmark.has_prompt = true;
    }

    pub fn answer(&mut self, time: Option<Instant>, text: &str) {
        self.note_message();
        if !self.bookmark.is_answering_memrepo && !text.trim().is_empty() {
            let text = shorten_middle(&self.cleaned(text), MAX_ANSWER_CHARS);
            self.text_bytes += text.len();
            self.steps.push(Step::Answer { time, text });
        }
    }

    pub fn rewind(&mut self, prompt_id: String) {
        self.steps.push(Step::Rewound(prompt_id));
    }

    pub fn call(&mut self, id: &str, action: Option<Action>) {
        self.waiting
            .extend(action.map(|action| (id.into(), action)));
    }

    /// Records the result of the tool call `id`. `has_failed` is whether the host explicitly reported a
    /// failure. The tool's output is checked for one too.
    pub fn result(&mut self, id: &str, text: &str, has_failed: bool) {
        match self.waiting.remove(id) {
            Some(Action::Command(line)) => {
                self.command(&line, text, has_failed || output::has_failed(text))
            }
            Some(Action::Edit(files)) if !has_failed && !output::has_failed(text) => {
                for file in files {
                    self.steps
                        .extend(rules_files::is_agents_memory(&file).then_some(Step::Saved));
                    let file = one_line(&self.cleaned(&file.to_string_lossy()));
                    self.steps.push(Step::Edited(file));
                }
            }
            Some(Action::Save) if !has_failed => self.steps.push(Step::Saved),
            _ => {}
        }
    }

    fn command(&mut self, line: &str, text: &str, has_failed: bool) {
        let command = shorten(&one_line(&self.cleaned(line)), MAX_COMMAND_CHARS);
        for commit in output::commits(if line.contains("commit") { text } else { "" }) {
            let commit = shorten(&one_line(&self.cleaned(&commit)), MAX_ERROR_CHARS);
            self.steps.push(Step::Committed(commit));
        }
        if !has_failed {
            return self.steps.push(Step::Passed(command));
        }
        let text = self.cleaned(text);
        let error = shorten(
            &one_line(&output::error_lines(&text, true).join(" ")),
            MAX_ERROR_CHARS,
        );
        self.steps.push(Step::Failed(Failure {
            command,
            error,
            is_fixed: false,
        }));
    }

    fn cleaned(&mut self, text: &str) -> String {
        let text = text.trim().replace("\r\n", "\n").replace('\r', "\n");
        let (found, known) = (secrets::values(&text), &mut self.bookmark.secrets);
        if found.len() > MAX_SECRETS {
            return SECRET_MARK.into();
        }
        let mut clean = found.iter().fold(text.clone(), |clean, secret| {
            clean.replace(secret, SECRET_MARK)
        });
        for secret in found
            .into_iter()
            .filter(|secret| secret.len() >= LEAST_ECHOED_BYTES)
            .map(Fingerprint::of)
        {
            known.extend((!known.contains(&secret)).then_some(secret));
        }
        known.drain(..known.len().saturating_sub(MAX_ECHOED));
        erased::blank(&mut clean, known, SECRET_MARK);
        erased::blank(&mut clean, self.erased, ERASED_MARK);
        clean
    }
}
