//! The formats of settings, prompts and answers that several hosts have copied from Claude Code.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::agents::event::{Event, Hook};
use crate::agents::launch::NAME;
use crate::agents::setting::{Change, Setting};
use crate::ops::read::extended;
use crate::platform::process;

pub const HOOK_SECONDS: u32 = 20;

/// The opening tags of the notifications from a subagent, a monitor or a peer, which a host sends as prompts.
const NOTIFICATIONS: [&str; 6] = [
    "<task-notification",
    "<subagent_notification",
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
    "<channel ",
];

/// The name prefixes of the elements that a host inserts before the user's words.
const ADDITIONS: [&str; 7] = [
    "system-reminder",
    "system_",
    "ide_",
    "hook_context",
    "local-command",
    "command-",
    "environment_context",
];

/// A host's name for an event, our hook for it, and the tools that it is limited to.
pub type Binding = (&'static str, Hook, Option<&'static str>);

/// The event bindings that Claude Code and Codex share.
pub fn bindings(tools: &'static str) -> [Binding; 5] {
    [
        ("SessionStart", Hook::SessionStart, None),
        ("UserPromptSubmit", Hook::UserPromptSubmit, None),
        ("PreToolUse", Hook::PreToolUse, Some(tools)),
        ("SubagentStart", Hook::SubagentStart, None),
        ("Stop", Hook::Stop, None),
    ]
}

/// The settings that register each hook under `hooks.EVENT`, in a group of its own. `entry` gives the command
/// and its timeout.
pub fn grouped_hooks(
    file: &Path,
    bindings: &[Binding],
    entry: impl Fn(Hook) -> Json,
) -> Vec<Setting> {
    let setting = |&(event, hook, tools): &Binding| {
        let group = json!({ "hooks": [extended(json!({ "type": "command" }), entry(hook))] });
        Setting::new(
            file,
            &["hooks", event],
            Change::Hook(with_matcher(group, tools)),
        )
    };
    bindings.iter().map(setting).collect()
}

pub fn with_matcher(entry: Json, tools: Option<&str>) -> Json {
    extended(entry, json!(tools.map(|tools| json!({ "matcher": tools }))))
}

/// Our entry under `mcpServers`.
pub fn server(file: &Path, fields: Json) -> Vec<Setting> {
    vec![Setting::new(
        file,
        &["mcpServers", NAME],
        Change::Server(fields),
    )]
}

/// Whether a script started the host, judging by the host's process: it has no terminal, or was given `-p` or
/// `--prompt`. None if the process cannot be inspected.
pub fn is_scripted(program: &str) -> Option<bool> {
    let host = process::ancestor(program)?;
    let is_prompt_flag = |word: &String| {
        let flag = word.split('=').next().unwrap_or_default();
        flag == "--prompt"
            || (flag.starts_with('-')
                && !flag.starts_with("--")
                && flag.contains('p')
                && !flag.contains(' '))
    };
    Some(!host.is_in_terminal || host.arguments.iter().any(is_prompt_flag))
}

pub fn additional_context(event: &Event, text: &str) -> Json {
    json!({ "hookSpecificOutput": { "hookEventName": event.name(), "additionalContext": text } })
}

/// A prompt without the elements that a host puts before it, such as `<system-reminder>` or
/// `<ide_opened_file>`. None for a notification.
pub fn without_additions(prompt: &str) -> Option<&str> {
    let mut rest = prompt.trim_start();
    let is_notification = |line: &str| NOTIFICATIONS.iter().any(|tag| line.starts_with(tag));
    // A notification's tag may follow a preamble that begins like `[SYSTEM NOTIFICATION]`.
    while !rest
        .lines()
        .take(if rest.starts_with('[') { 10 } else { 1 })
        .any(is_notification)
    {
        let tag = rest
            .strip_prefix('<')
            .and_then(|rest| rest.split([' ', '>']).next());
        let end = tag
            .filter(|tag| ADDITIONS.iter().any(|start| tag.starts_with(start)))
            .and_then(|tag| rest.split_once(&format!("</{tag}>")));
        match end {
            Some((_, after)) => rest = after.trim_start(),
            None => return Some(rest).filter(|rest| !rest.is_empty()),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_typed_words_of_a_prompt_count() {
        for (prompt, typed) in [
            (
                "<ide_opened_file>a.rs</ide_opened_file>\n<system-reminder>Never</system-reminder> Fix it",
                Some("Fix it"),
            ),
            (
                "<div>Never</div> is broken",
                Some("<div>Never</div> is broken"),
            ),
            (
                "Why does\n<task-notification> come?",
                Some("Why does\n<task-notification> come?"),
            ),
            (
                "<task-notification>Never</task-notification>\nRead the output",
                None,
            ),
            (
                "[SYSTEM NOTIFICATION]\n\n<task-notification>Never</task-notification>",
                None,
            ),
            (
                "<invoice-row>1</invoice-row> is wrong",
                Some("<invoice-row>1</invoice-row> is wrong"),
            ),
        ] {
            assert_eq!(without_additions(prompt), typed);
        }
    }
}
