//! Operations that find and mend what needs care: audit, doctor, review, stats and the stale purge.

mod audit;
mod doctor;
mod purge;
mod review;
mod review_list;
mod settings;
mod stats;
mod unsaved;

pub use self::audit::{archived, coverage, orphans};
pub use self::doctor::{Problem, ProblemKind, diagnose, diagnose_text, fix_problems};
pub use self::purge::{CloneReport, clone_reports, lately_given, purge, stale_notes};
pub use self::review::{keep, keep_all, keep_in_place_of, keep_shown, replace};
pub use self::review_list::{Reason, Waiting, to_review, unchecked_code, unreviewed};
pub use self::settings::set_budget;
pub use self::stats::{Stats, Totals, stats, totals};
pub use self::unsaved::{HOW_TO_GO_THROUGH, unsaved};
