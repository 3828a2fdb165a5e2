//! Reminds an agent to save when a prompt may state something lasting. The reminder is one line, which the
//! person does not see.

use super::briefing::Briefing;
use super::prompt::HookOptions;
use crate::search::cues::lasting_sentences;
use crate::search::{chatter, request};
use crate::text::phrase_key;

const REMINDER: &str = "If this prompt states something lasting, such as a correction, a preference, a convention or a \
    decision, save it with the memrepo tool `remember`.";

/// In a language for which there are no cue words, one prompt in this many gets the reminder.
const ONCE_IN: u32 = 5;

/// The reminder for a prompt, or an empty briefing if none is due. `number` counts the session's prompts from
/// 1.
pub fn reminder_to_save(prompt: &str, number: u32, options: HookOptions) -> Briefing {
    let is_in_other_language =
        || chatter::is_in_other_language(&phrase_key(&request::prose(prompt).join(" ")));
    let is_due =
        !lasting_sentences(prompt).is_empty() || (number % ONCE_IN == 1 && is_in_other_language());
    let text = if is_due && options.correction_hint {
        REMINDER
    } else {
        ""
    };
    Briefing {
        text: text.into(),
        ..Briefing::default()
    }
}
