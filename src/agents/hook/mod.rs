//! Agents' hooks: an event comes in as JSON, and an answer goes out as JSON.

mod session;

use serde_json::{Value as Json, json};

pub use self::session::fit_to_host;
use self::session::{Session, caller};
use super::event::{Event, Hook};
use super::hosts::{Host, Speaker};
use crate::code::{CodeRepo, output};
use crate::error::Result;
use crate::format::digest;
use crate::ops::context::{self, Briefing, Capture, HookOptions, Prompt, REQUEST_MARK, ToolUse};
use crate::platform::process;
use crate::stores::Stores;
use crate::stores::usage::{self, Use};

/// One call of a hook.
pub struct Call<'a> {
    pub host: &'a dyn Host,
    pub event: &'a Event,
    pub options: HookOptions,
}

impl Call<'_> {
    /// Runs the hook and returns its answer to the host, or None if there is nothing to say.
    pub fn respond(&self, stores: &mut Stores) -> Result<Option<Json>> {
        match self.event.hook {
            Hook::SessionStart => self.give(stores, |stores, session| {
                session.start(stores, &self.repo())
            }),
            Hook::SubagentStart => self.give(stores, |stores, session| {
                stores.read(|view| context::on_subagent_start(view, &self.repo(), &session.seen))
            }),
            Hook::UserPromptSubmit => self.on_prompt(stores),
            Hook::PreToolUse | Hook::PostToolUse | Hook::PostToolUseFailure => self.on_tool(stores),
            Hook::PermissionRequest => Ok(self.host.allow_own_tool(self.event)),
            Hook::PreCompact => {
                Session::open(self.host, self.event, stores).note_compaction();
                Ok(None)
            }
            Hook::Stop => self.on_stop(stores),
        }
    }

    fn repo(&self) -> CodeRepo {
        CodeRepo::at(self.event.folder())
    }

    fn answer(&self, briefing: &Briefing) -> Option<Json> {
        let mut answer =
            (!briefing.text.is_empty()).then(|| self.host.add_context(self.event, &briefing.text));
        if !briefing.for_person.is_empty() && self.host.capabilities().shows_messages {
            answer.get_or_insert(json!({}))["systemMessage"] = json!(briefing.for_person);
        }
        answer
    }

    fn give(
        &self,
        stores: &mut Stores,
        brief: impl FnOnce(&mut Stores, &mut Session) -> Result<Briefing>,
    ) -> Result<Option<Json>> {
        let mut session = Session::open(self.host, self.event, stores);
        let briefing = brief(stores, &mut session)?;
        session.seen.record(stores, &briefing);
        let is_start = matches!(self.event.hook, Hook::SessionStart | Hook::SubagentStart);
        self.count(stores, briefing.usage(is_start));
        Ok(self.answer(&briefing))
    }

    /// Logs what this hook gives, for `stats`. A session's start counts even if it gives nothing.
    fn count(&self, stores: &Stores, given: Use) {
        if given.characters > 0 || self.event.hook == Hook::SessionStart {
            let session = self.event.session().map(|id| format!("{:.12}", digest(id)));
            usage::record(
                stores.first(),
                &Use {
                    session,
                    hook: Some(self.event.hook.name()),
                    ..given
                },
            );
        }
    }

    /// Opens the session's record for deciding when to ask the agent to save. Returns None for a subagent,
    /// since only the main agent is ever asked.
    fn capture(&self, stores: &Stores) -> Option<Capture> {
        let is_wanted = stores.first().exists() && self.event.subagent().is_none();
        Capture::open(stores.first(), self.event.session().filter(|_| is_wanted)?)
    }

    fn on_prompt(&self, stores: &mut Stores) -> Result<Option<Json>> {
        let Self { host, event, .. } = *self;
        let Some((speaker, text)) = host
            .prompt(event)
            .filter(|(_, text)| !text.starts_with(REQUEST_MARK))
        else {
            return Ok(None);
        };
        let is_attended = host.is_attended(event);
        let is_persons = speaker == Speaker::User && event.subagent().is_none() && is_attended;
        let (options, repo) = (self.options, self.repo());
        if let Some(caller) = caller(host, event) {
            // The host's process is noted only if it runs in a terminal. Otherwise it may be a server, which
            // has many sessions and outlives them.
            let process = || process::ancestor(host.program()).filter(|host| host.is_in_terminal);
            caller.note_prompt(stores.first(), &repo, !is_attended, || {
                Some(process()?.name)
            });
        }
        let files = event
            .files()
            .iter()
            .filter_map(|file| repo.relative(file))
            .collect();
        let prompt = Prompt {
            text,
            folder: event.folder(),
            files,
        };
        let mut capture = self.capture(stores).filter(|_| is_persons);
        let number = capture
            .as_mut()
            .map_or(0, |capture| capture.note_prompt(stores.first().store()));
        drop(capture);
        self.give(stores, |stores, session| {
            let mut briefing = session.catch_up(stores, &repo)?;
            let mut brought = stores
                .read(|view| context::on_prompt(view, &prompt, &repo, &session.seen, options))?;
            if is_persons && host.is_attended(event) {
                brought.name_to_person();
            }
            briefing.append(brought);
            let elsewhere = prompt.files_elsewhere(&repo);
            if !elsewhere.files.is_empty() {
                session.seen.count_as_given(&briefing);
                context::on_tool_anywhere(
                    stores,
                    &elsewhere,
                    &repo,
                    &mut session.seen,
                    &mut briefing,
                )?;
            }
            if is_persons {
                briefing.append(context::reminder_to_save(text, number, options));
            }
            Ok(briefing)
        })
    }

    fn on_tool(&self, stores: &mut Stores) -> Result<Option<Json>> {
        let Self {
            host,
            event,
            options,
        } = *self;
        let command = event.tool().command();
        let tool = ToolUse {
            files: event.files(),
            command: command
                .as_ref()
                .map(|(line, folder)| (line.as_str(), folder.as_path())),
        };
        let is_before = event.hook == Hook::PreToolUse;
        // Some hosts ignore context given before a tool runs, so it must not be recorded as delivered.
        let is_dropped = is_before && !host.capabilities().takes_context_before_tool;
        let text = if is_before || command.is_none() {
            String::new()
        } else {
            event.tool_output()
        };
        let mut errors = output::error_lines(&text, event.has_failed());
        if !errors.is_empty()
            && !event.has_failed()
            && !output::has_failed(&text)
            && tool
                .command
                .is_some_and(|(line, _)| output::only_quotes(line))
        {
            errors.clear();
        }
        // PreToolUse has already counted the tool call that PostToolUseFailure reports.
        let is_counted = !is_dropped && event.hook != Hook::PostToolUseFailure;
        if (is_counted || !errors.is_empty())
            && let Some(mut capture) = self.capture(stores)
        {
            let _ = match errors.is_empty() {
                true => capture.note_tool(stores.first().store(), &tool, event.tool().is_edit()),
                false => capture.note_failure(&tool),
            };
        }
        let is_idle = match event.hook {
            Hook::PostToolUseFailure => errors.is_empty(),
            _ => {
                tool.files.is_empty()
                    && (command.is_none() || (is_dropped && !options.hold_commands))
            }
        };
        if is_idle {
            return Ok(None);
        }
        let (mut session, repo) = (Session::open(host, event, stores), self.repo());
        let mut briefing = match is_dropped {
            true => Briefing::default(),
            false => session.catch_up(stores, &repo)?,
        };
        if !errors.is_empty() && options.related {
            let lesson =
                stores.read(|view| context::on_failure(view, &errors, &repo, &session.seen))?;
            session.seen.count_as_given(&lesson);
            briefing.append(lesson);
        }
        if event.hook != Hook::PostToolUseFailure {
            context::on_tool_anywhere(stores, &tool, &repo, &mut session.seen, &mut briefing)?;
        }
        // A command is held only if the session's state can be saved. Otherwise the next hook would not know
        // that the rule was given, and would hold the command every time.
        let is_held = is_before
            && options.hold_commands
            && briefing.has_new_command_rule
            && session.seen.is_kept();
        if is_held {
            briefing.text.insert_str(
                0,
                "The command was not run. Read this, and run it again if it is still right.\n",
            );
        }
        if is_held || !is_dropped {
            session.seen.record(stores, &briefing);
            self.count(stores, briefing.usage(false));
        }
        Ok(if is_held {
            Some(host.deny(event, &briefing.text))
        } else {
            self.answer(&briefing)
        })
    }

    fn on_stop(&self, stores: &mut Stores) -> Result<Option<Json>> {
        let request = self.request_to_save(stores)?;
        if let Some(caller) = caller(self.host, self.event).filter(|_| request.is_none()) {
            caller.note_end_of_turn(stores.first());
        }
        let characters = request.as_ref().map_or(0, |text| text.chars().count());
        self.count(
            stores,
            Use {
                characters,
                ..Use::default()
            },
        );
        Ok(request.map(|request| self.host.go_on(self.event, &request)))
    }

    /// The request that the agent save what it has learned, if one is due. An unattended run never gets one,
    /// since the script that started it reads the agent's last message.
    fn request_to_save(&self, stores: &mut Stores) -> Result<Option<String>> {
        let Self {
            host,
            event,
            options,
        } = *self;
        let may_ask = options.capture && event.ends_ordinary_turn() && host.may_prolong(event);
        let Some(mut capture) = may_ask.then(|| self.capture(stores)).flatten() else {
            return Ok(None);
        };
        capture.request(stores, event.folder(), event.last_answer())
    }
}
