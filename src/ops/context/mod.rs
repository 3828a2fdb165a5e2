//! What an agent is told at session start, on a prompt and before a tool runs, and when it is asked to save
//! something.

mod briefing;
mod by_words;
mod capture;
mod due;
mod failure;
mod map;
mod memory_text;
mod mending;
mod notes;
mod on_request;
mod page;
mod past;
mod prompt;
mod reminder;
mod review_notice;
mod scope;
mod seen;
mod standing;
mod start;
mod tool;
mod triggered;

pub use self::briefing::Briefing;
pub use self::capture::{Capture, REQUEST_MARK};
pub use self::failure::on_failure;
pub use self::past::{Caller, last_session, recap};
pub use self::prompt::{HookOptions, Prompt, on_prompt};
pub use self::reminder::reminder_to_save;
pub use self::seen::Seen;
pub use self::standing::on_subagent_start;
pub use self::start::{Audience, notify_person, preview_start, start_session};
pub use self::tool::{ToolUse, on_tool_anywhere};
