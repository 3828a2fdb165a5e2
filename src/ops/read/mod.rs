//! Operations that only read: search, history, the graph and overviews.

mod answer;
mod code_check;
mod corrections;
mod diagram;
mod edge_summary;
mod graph;
mod history;
mod json;
mod orient;
mod recall;
mod reminders;
mod repo_domain;
mod rules;
mod semantic;
mod similar;
mod stale;
mod status;
mod trust;

pub use self::answer::*;
pub use self::code_check::*;
pub use self::corrections::*;
pub use self::diagram::*;
pub use self::edge_summary::*;
pub use self::graph::*;
pub use self::history::*;
pub use self::json::*;
pub use self::orient::*;
pub use self::recall::*;
pub use self::reminders::*;
pub use self::repo_domain::*;
pub use self::rules::*;
pub use self::semantic::*;
pub use self::similar::*;
pub use self::stale::*;
pub use self::status::*;
pub use self::trust::*;
