//! Gathers the steps of a session while a host's reader goes through its transcript.
//!
//! Every text passes through here, so this is where secrets and erased texts are taken out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::erased::{self, Fingerprint};
use crate::code::{output, rules_files};
use crate::format::Instant;
use crate::format::session::Failure;
use crate::store::secrets;
use crate::text::{one_line, shorten, shorten_middle};

const SECRET_MARK: &str = "[secret]";
/// A shorter secret is left out only in the text where it was recognised, since elsewhere it may be a plain word.
const LEAST_ECHOED_BYTES: usize = 8;
const MAX_ECHOED: usize = 200;
const MAX_PROMPT_CHARS: usize = 8_000;
const MAX_ANSWER_CHARS: usize = 16_000;
const MAX_COMMAND_CHARS: usize = 120;
const MAX_ERROR_CHARS: usize = 200;
/// One reading ends after about this much text, or this many steps, which bounds its memory.
const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_STEPS: usize = 5_000;
/// A call that has had no result after this many records is given up.
const MAX_WAITING_RECORDS: usize = 200;

/// What a tool call does, of the things that a digest notes.
pub enum Action {
    Edit(Vec<PathBuf>),
    Command(String),
    Save,
}

pub(super) enum Step {
    /// `id` is the same in each transcript that has a copy of the prompt.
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

/// What has to be known of a transcript's earlier part, to go on reading after it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// Where to go on, in the host's own measure.
    pub(super) position: u64,
    /// The host's id for the session, where the transcript's id is not that.
    pub session: Option<String>,
    /// Where the session began.
    pub(super) folder: String,
    pub(super) branch: String,
    /// A script sends the prompts that follow.
    pub is_scripted: bool,
    /// The whole transcript is a subagent's or memrepo's own, and gives no digest.
    pub is_subagents: bool,
    /// The agent is answering a request of memrepo's, and not the user.
    pub is_aside: bool,
    /// The host's id for the present turn, if a record before the prompt gives it.
    pub turn: Option<String>,
    has_prompt: bool,
    has_answer: bool,
    known_records: u64,
    unknown_records: u64,
}

impl Bookmark {
    /// Whether the transcript looks like a conversation in a form that memrepo cannot read.
    pub(super) fn is_unreadable(&self) -> bool {
        !self.has_prompt
            && !self.is_subagents
            && (self.has_answer || self.unknown_records > self.known_records)
    }
}

pub struct Reading<'a> {
    pub bookmark: Bookmark,
    file: PathBuf,
    pub(super) steps: Vec<Step>,
    /// There is more to read.
    pub(super) is_cut_short: bool,
    /// How much of the transcript has been read, in bytes.
    pub(super) bytes_read: u64,
    max_bytes: u64,
    text_bytes: usize,
    /// The calls that have no result yet, by their ids.
    waiting: HashMap<String, Action>,
    records_waited: usize,
    erased: &'a [Fingerprint],
    /// The secrets met so far. An agent may repeat one without the label that gave it away.
    secrets: Vec<String>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(
        file: &Path,
        bookmark: Bookmark,
        erased: &'a [Fingerprint],
        max_bytes: u64,
    ) -> Self {
        Self {
            bookmark,
            file: file.into(),
            steps: Vec::new(),
            is_cut_short: false,
            bytes_read: 0,
            max_bytes,
            text_bytes: 0,
            waiting: HashMap::new(),
            records_waited: 0,
            erased,
            secrets: Vec::new(),
        }
    }

    /// The transcript's file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn position(&self) -> u64 {
        self.bookmark.position
    }

    /// For a transcript that the host has written anew.
    pub(super) fn start_over(&mut self) {
        self.bookmark = Bookmark::default();
    }

    /// Notes that a record of so many bytes ends at `position`. Tells whether to go on.
    ///
    /// The bookmark moves only while no call waits for its result, so the next reading meets both again.
    pub fn reached(&mut self, position: u64, bytes: u64, is_known: bool) -> bool {
        self.bookmark.known_records += u64::from(is_known);
        self.bookmark.unknown_records += u64::from(!is_known);
        self.bytes_read += bytes;
        self.records_waited += 1;
        if !self.waiting.is_empty() && self.records_waited < MAX_WAITING_RECORDS {
            return true;
        }
        self.waiting.clear();
        (self.bookmark.position, self.records_waited) = (position, 0);
        self.is_cut_short = !self.bookmark.is_subagents
            && (self.bytes_read >= self.max_bytes
                || self.text_bytes >= MAX_TEXT_BYTES
                || self.steps.len() >= MAX_STEPS);
        !self.is_cut_short && !self.bookmark.is_subagents
    }

    /// The session's first folder counts, and its last branch.
    pub fn place(&mut self, folder: Option<&str>, branch: Option<&str>) {
        if self.bookmark.folder.is_empty() {
            self.bookmark.folder = folder.unwrap_or_default().into();
        }
        if let Some(branch) = branch.filter(|branch| !branch.is_empty() && *branch != "HEAD") {
            branch.clone_into(&mut self.bookmark.branch);
        }
    }

    pub fn folder(&self) -> &Path {
        Path::new(&self.bookmark.folder)
    }

    pub fn prompt(&mut self, id: String, time: Instant, text: &str) {
        let text = shorten_middle(&self.cleaned(text), MAX_PROMPT_CHARS);
        self.waiting.clear();
        self.text_bytes += text.len();
        (self.bookmark.has_prompt, self.bookmark.is_aside) = (true, false);
        self.steps.push(Step::Prompt {
            id,
            time,
            text,
            is_scripted: self.bookmark.is_scripted,
        });
    }

    /// For a host that says who sent a prompt only after it, and before the answer.
    pub fn set_scripted(&mut self, is_it: bool) {
        self.bookmark.is_scripted = is_it;
        if let Some(Step::Prompt { is_scripted, .. }) = self.steps.last_mut() {
            *is_scripted = is_it;
        }
    }

    /// For a prompt that gives no turn, such as a notification. It shows that the transcript is understood.
    pub fn skip_prompt(&mut self) {
        self.bookmark.has_prompt = true;
    }

    pub fn answer(&mut self, time: Option<Instant>, text: &str) {
        if !self.bookmark.is_aside && !text.trim().is_empty() {
            let text = shorten_middle(&self.cleaned(text), MAX_ANSWER_CHARS);
            self.text_bytes += text.len();
            self.bookmark.has_answer = true;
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

    /// `has_failed` is what the host says outright. A command's output may show a failure too.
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
        let short = |line: &str| shorten(&one_line(line), MAX_COMMAND_CHARS);
        for commit in output::commits(if line.contains("commit") { text } else { "" }) {
            let commit = shorten(&one_line(&self.cleaned(&commit)), MAX_ERROR_CHARS);
            self.steps.push(Step::Committed(commit));
        }
        if !has_failed {
            return self.steps.push(Step::Passed(short(line)));
        }
        let (command, text) = (short(&self.cleaned(line)), self.cleaned(text));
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
        let (found, mut clean) = (
            secrets::values(text),
            text.trim().replace("\r\n", "\n").replace('\r', "\n"),
        );
        if found.len() > MAX_ECHOED {
            return SECRET_MARK.into();
        }
        let found = found.into_iter().map(|secret| secret.replace("\r\n", "\n"));
        for secret in found.collect::<Vec<_>>() {
            clean = clean.replace(&secret, SECRET_MARK);
            if secret.len() >= LEAST_ECHOED_BYTES
                && self.secrets.len() < MAX_ECHOED
                && !self.secrets.contains(&secret)
            {
                self.secrets.push(secret);
            }
        }
        for secret in &self.secrets {
            if clean.contains(secret) {
                clean = clean.replace(secret, SECRET_MARK);
            }
        }
        erased::blank(&mut clean, self.erased);
        clean
    }
}
