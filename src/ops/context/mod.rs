//! What comes before an agent: at session start, on a prompt and before a tool runs. And when it
//! is asked to save something.

mod briefing;
mod capture;
mod due;
mod map;
mod memory_text;
mod page;
mod prompt;
mod request;
mod review_notice;
mod scope;
mod seen;
mod standing;
mod start;
mod triggered;

pub use self::briefing::*;
pub use self::capture::*;
pub use self::prompt::*;
pub use self::seen::*;
pub use self::standing::on_subagent_start;
pub use self::start::*;
pub use self::triggered::{ToolUse, on_tool};
