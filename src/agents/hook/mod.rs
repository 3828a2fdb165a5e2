//! Agents' hooks: an event comes in as JSON, and an answer goes out as JSON.

mod answer;
mod event;

use serde_json::Value as Json;

use self::event::Host;
pub use self::event::{Event, Hook};
use crate::code::CodeRepo;
use crate::code::rules_files::{Loaded, Reader};
use crate::error::Result;
use crate::ops::context::{
    self, Briefing, Capture, HookOptions, Prompt, REQUEST_MARK, Seen, ToolUse,
};
use crate::stores::Stores;

/// None if there is nothing to say.
pub fn respond(event: &Event, stores: &mut Stores, options: HookOptions) -> Result<Option<Json>> {
    let repo = || CodeRepo::at(event.folder());
    match event.hook {
        Hook::SessionStart => give(event, stores, |stores, seen| {
            context::start_session(stores, &repo(), seen)
        }),
        Hook::SubagentStart => give(event, stores, |stores, seen| {
            stores.read(|view| context::on_subagent_start(view, &repo(), seen))
        }),
        Hook::UserPromptSubmit => on_prompt(event, stores, &repo(), options),
        Hook::PreToolUse | Hook::PostToolUse => on_tool(event, stores, &repo(), options),
        Hook::Stop => on_stop(event, stores, options),
    }
}

/// An answer that only the person sees.
pub fn tell_person(event: &Event, text: String) -> Option<Json> {
    answer::context(
        event,
        &Briefing {
            for_person: text,
            ..Briefing::default()
        },
    )
}

fn give(
    event: &Event,
    stores: &mut Stores,
    brief: impl FnOnce(&mut Stores, &Seen) -> Result<Briefing>,
) -> Result<Option<Json>> {
    let mut seen = seen(event, stores);
    let briefing = brief(stores, &seen)?;
    seen.record(stores, &briefing);
    Ok(answer::context(event, &briefing))
}

/// A subagent has a context of its own.
fn seen(event: &Event, stores: &Stores) -> Seen {
    let is_known = stores.first().exists()
        && (event.hook != Hook::SubagentStart || event.subagent().is_some());
    let name = event
        .session()
        .filter(|_| is_known)
        .map(|id| format!("{id} {}", event.subagent().unwrap_or_default()));
    let mut seen = name.map_or_else(Seen::default, |name| {
        Seen::open(stores.first(), &name, event.starts_afresh())
    });
    seen.counts_bytes = event.host() == Host::Codex;
    let reader = match event.host() {
        Host::ClaudeCode => Some(Reader::ClaudeCode),
        Host::Codex => Some(Reader::Codex),
        Host::Gemini => Some(Reader::Gemini),
        Host::Cursor => Some(Reader::Cursor),
        Host::Unknown => None,
    };
    seen.loaded = reader.map(|reader| Loaded::new(reader, event.folder()));
    seen
}

/// Only the main agent is ever asked to save.
fn capture(event: &Event, stores: &Stores, options: HookOptions) -> Option<Capture> {
    let is_wanted = options.capture && stores.first().exists() && event.subagent().is_none();
    Capture::open(stores.first(), event.session().filter(|_| is_wanted)?)
}

fn on_prompt(
    event: &Event,
    stores: &mut Stores,
    repo: &CodeRepo,
    options: HookOptions,
) -> Result<Option<Json>> {
    let text = event.prompt();
    if text.starts_with(REQUEST_MARK) {
        return Ok(None);
    }
    let prompt = Prompt {
        text,
        folder: event.folder(),
        files: event.files(repo),
    };
    let mut capture = capture(event, stores, options);
    give(event, stores, |stores, seen| {
        stores.read(|view| {
            let briefing = context::on_prompt(view, &prompt, repo, seen, options)?;
            // The memories arrive even if this cannot be noted.
            let _ = capture
                .take()
                .map(|mut capture| capture.note_prompt(view, text, repo));
            Ok(briefing)
        })
    })
}

fn on_tool(
    event: &Event,
    stores: &mut Stores,
    repo: &CodeRepo,
    options: HookOptions,
) -> Result<Option<Json>> {
    let command = event.command();
    let tool = ToolUse {
        files: event.files(repo),
        command: command
            .as_ref()
            .map(|(line, folder)| (line.as_str(), folder.as_path())),
    };
    let is_before = event.hook == Hook::PreToolUse;
    // Gemini drops context that comes before a tool, so it has to come again afterwards.
    let is_dropped = is_before && event.host() == Host::Gemini;
    if !is_dropped {
        let _ = capture(event, stores, options).map(|mut capture| capture.note_tool());
    }
    if tool.files.is_empty() && (command.is_none() || (is_dropped && !options.hold_commands)) {
        return Ok(None);
    }
    let mut seen = seen(event, stores);
    let briefing = stores.read(|view| context::on_tool(view, &tool, repo, &seen))?;
    // Without a record of this, the command would be held every time.
    let is_held = is_before && options.hold_commands && briefing.is_about_command && seen.is_kept();
    if is_held || !is_dropped {
        seen.record(stores, &briefing);
    }
    Ok(if is_held {
        Some(answer::hold(event, &briefing))
    } else {
        answer::context(event, &briefing)
    })
}

fn on_stop(event: &Event, stores: &mut Stores, options: HookOptions) -> Result<Option<Json>> {
    let Some(mut capture) = capture(event, stores, options).filter(|_| event.ends_ordinary_turn())
    else {
        return Ok(None);
    };
    if !capture.is_due(stores.first().store())? {
        return Ok(None);
    }
    let repo = CodeRepo::at(event.folder());
    let request = stores.read(|view| capture.ask(view, &repo, event.last_answer()))?;
    Ok(Some(answer::go_on(event, &request)))
}
