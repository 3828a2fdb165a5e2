//! Words a hook's answer in the form that its host takes.

use serde_json::{Value as Json, json};

use super::event::{Event, Host};
use crate::ops::context::Briefing;

/// None if there is nothing to say.
pub fn context(event: &Event, briefing: &Briefing) -> Option<Json> {
    let mut answer = json!({});
    if !briefing.text.is_empty() {
        answer = added_context(event, &briefing.text);
        if event.host() == Host::Cursor {
            answer["additional_context"] = json!(briefing.text);
        }
    }
    if !briefing.for_person.is_empty() {
        answer["systemMessage"] = json!(briefing.for_person);
    }
    (answer != json!({})).then_some(answer)
}

fn added_context(event: &Event, text: &str) -> Json {
    json!({ "hookSpecificOutput": { "hookEventName": event.name(), "additionalContext": text } })
}

/// Makes the agent go on after the end of its turn.
pub fn go_on(event: &Event, request: &str) -> Json {
    match event.host() {
        // It would show `block` to the user as a hook's error.
        Host::ClaudeCode => added_context(event, request),
        Host::Cursor => {
            json!({ "decision": "block", "reason": request, "followup_message": request })
        }
        _ => json!({ "decision": "block", "reason": request }),
    }
}

/// Keeps a shell command from running this once.
pub fn hold(event: &Event, briefing: &Briefing) -> Json {
    let reason = format!(
        "The command was not run. Read this, and run it again if it is still right.\n{}",
        briefing.text
    );
    match event.host() {
        Host::Gemini => json!({ "decision": "deny", "reason": reason }),
        _ => json!({ "hookSpecificOutput": {
            "hookEventName": event.name(), "permissionDecision": "deny", "permissionDecisionReason": reason,
        } }),
    }
}
