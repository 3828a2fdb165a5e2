//! What comes before an agent: at session start, on a prompt, and before a tool touches a file.

mod briefing;
mod due;
mod page;
mod scope;
mod seen;
mod start;
mod triggered;

pub use self::briefing::*;
pub use self::seen::*;
pub use self::start::*;
pub use self::triggered::*;
