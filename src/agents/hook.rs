//! Agents' hooks: an event comes in as JSON, and context goes out as JSON.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use crate::code::CodeRepo;
use crate::error::Result;
use crate::ops::context::{self, Briefing, PromptOptions, Seen};
use crate::session::Session;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Hook {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
}

/// Any part may be missing or of another type, since each host sends its own.
pub struct Event {
    pub hook: Hook,
    pub fields: Json,
    /// Where the agent works, if the event does not say.
    pub folder: PathBuf,
}

impl Event {
    fn text(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }

    fn folder(&self) -> &Path {
        self.text("cwd")
            .or(self.fields["workspace_roots"][0].as_str())
            .map_or(&self.folder, Path::new)
    }

    /// The files that a tool is about to touch.
    fn files(&self) -> Vec<PathBuf> {
        const PATCH_HEADERS: [&str; 4] = [
            "*** Add File: ",
            "*** Update File: ",
            "*** Delete File: ",
            "*** Move to: ",
        ];
        let input = &self.fields["tool_input"];
        let values = |keys: &'static [&str]| {
            keys.iter()
                .flat_map(|key| {
                    input[*key]
                        .as_array()
                        .map_or(std::slice::from_ref(&input[*key]), Vec::as_slice)
                })
                .filter_map(Json::as_str)
        };
        let patches = values(&["command", "input", "patch"])
            .chain(input.as_str())
            .flat_map(str::lines);
        let patched = patches.filter_map(|line| {
            PATCH_HEADERS
                .iter()
                .find_map(|header| line.strip_prefix(header))
        });
        let named = values(&[
            "file_path",
            "path",
            "notebook_path",
            "absolute_path",
            "paths",
        ]);
        named
            .chain(patched)
            .map(|file| self.folder().join(file.trim()))
            .collect()
    }

    /// A subagent has a context of its own.
    fn seen(&self, session: &Session) -> Seen {
        let afresh = self.hook == Hook::SessionStart
            && !matches!(self.text("source"), Some("resume" | "fork"));
        let id = self
            .text("session_id")
            .or(self.text("conversation_id"))
            .filter(|_| session.exists());
        id.map(|id| {
            Seen::open(
                &session.store,
                &format!("{id} {}", self.text("agent_id").unwrap_or_default()),
                afresh,
            )
        })
        .unwrap_or_default()
    }

    pub fn brief(&self, session: &mut Session, options: PromptOptions) -> Result<Briefing> {
        let repo = CodeRepo::at(self.folder());
        let files: Vec<_> = self
            .files()
            .iter()
            .filter_map(|file| repo.relative(file))
            .collect();
        if self.hook == Hook::PreToolUse && files.is_empty() {
            return Ok(Briefing::default());
        }
        let mut seen = self.seen(session);
        let briefing = match self.hook {
            Hook::SessionStart => context::start_session(session, &repo, &seen),
            Hook::UserPromptSubmit => session.read(|view| {
                context::on_prompt(
                    view,
                    self.text("prompt").unwrap_or_default(),
                    &repo,
                    &seen,
                    options,
                )
            }),
            Hook::PreToolUse => session.read(|view| context::on_files(view, &files, &repo, &seen)),
        }?;
        seen.record(&briefing);
        Ok(briefing)
    }

    /// None if there is nothing to say.
    pub fn answer(&self, briefing: &Briefing) -> Option<Json> {
        let name = self
            .text("hook_event_name")
            .map_or(format!("{:?}", self.hook), str::to_owned);
        let mut answer = serde_json::Map::new();
        if !briefing.text.is_empty() {
            answer.insert(
                "hookSpecificOutput".into(),
                json!({ "hookEventName": name, "additionalContext": briefing.text }),
            );
        }
        if !briefing.for_person.is_empty() {
            answer.insert("systemMessage".into(), json!(briefing.for_person));
        }
        (!answer.is_empty()).then_some(answer.into())
    }
}
