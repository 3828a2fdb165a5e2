//! Operations that only read: search, history, the graph and overviews.

mod answer;
mod code;
mod globs;
mod graph;
mod history;
mod json;
mod link_end;
mod names;
mod overview;
mod reminders;
mod rules;
mod search;

pub use self::answer::{HOOKS_VARIABLE, QUESTION_MARK, Subgraph, subgraph};
pub use self::code::by_file::{about_file, naming_file, pattern_reaches};
pub use self::code::check::{Finding, Place, check, check_text_too, no_repository};
pub use self::code::marks::{CodeNews, changed_lines, in_doubt};
pub use self::code::repo_domain::{
    FIRST_COMMITS, bound_domains, default_domain, names_repo, own_domain, repo_domains,
    shares_history,
};
pub use self::graph::corrections::{Decisions, corrected_by, decisions_for, titled_decisions};
pub use self::graph::diagram::{Diagram, FarEnds, diagram_around, diagram_json, diagram_of};
pub use self::graph::edge_summary::{EdgeSummary, USUAL_WINDOW, edge_summary, edge_summary_of};
pub use self::graph::trust::Trust;
pub use self::graph::walk::{Reached, neighbourhood, neighbours, path_between};
pub use self::history::{
    FileHistory, LogEntry, LogQuery, as_of, authors, deleted, deleted_by_hand, deleted_with_slug,
    log, recent_commits,
};
pub use self::json::{
    Link, Object, STORE, bare_object, domain_json, extended, incoming, memory_json, memory_object,
    object, outgoing, plain, sources_by, to_json,
};
pub use self::link_end::{LinkEnd, link_end, marks};
pub use self::names::{all_expanded, expanded, expanded_in_history, names_beginning, tags, titled};
pub use self::overview::orient::{Capped, RECENT, orient, recent_by_domain};
pub use self::overview::stale::stale;
pub use self::overview::status::{
    Status, committable, conflict_names, conflicted, count_all, kept_copies, status, uncommitted,
};
pub use self::reminders::{due, due_numbers, is_due, reminder, reminders, show_due};
pub use self::rules::{
    GLOBAL, check_triggers, has_own_triggers, how_to_fire, is_always_on, is_standing, is_withheld,
    may_arrive, may_override, numbered_rules, occasions, rule_at, sort_as_in_files, users_wording,
};
pub use self::search::duplicates::{likely_duplicates, possible_duplicates};
pub use self::search::recall::{
    Query, decisions_holding, note_opened, recall, search, stamp_reads,
};
#[cfg(feature = "model")]
pub use self::search::semantic::embedded;
pub use self::search::semantic::{Backlog, embed_all, has_model, hold_vectors, save_held_vectors};
pub use self::search::similar::{
    better_domain, close_suggestions, possible_conflicts, suggestions,
};
