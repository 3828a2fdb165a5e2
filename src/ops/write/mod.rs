//! Operations that change memories. Each stages its changes in a transaction.

mod archive;
pub mod batch;
mod cite;
mod conflicts;
mod connect;
mod create;
mod delete;
mod domain_nodes;
mod domains;
mod leftovers;
mod merge;
mod outcome;
mod pin;
mod reminders;
mod revise;
mod undo;

pub use self::archive::{forget, put_if_changed, restore};
pub use self::cite::confirm;
pub use self::conflicts::{Keep, resolve_conflict, resolve_copy};
pub use self::connect::{attach, connect, disconnect, disconnect_by_id, edge_target};
pub use self::create::{Draft, LEARNABLE, create, create_named, log_decision};
pub use self::delete::delete;
pub use self::domain_nodes::{bind, bind_like_own};
pub use self::domains::{
    Triggers, add_alias, add_triggers, create_domain, merge_domains, remove_alias, remove_triggers,
    rename_domain, update_domain,
};
pub use self::leftovers::{remove_edges_to, remove_own_attachments, unlinked};
pub use self::merge::merge_into;
pub use self::outcome::{Effect, Outcome};
pub use self::pin::set_pinned;
pub use self::reminders::{When, add_reminder, archive_reminder, snooze, unarchive_reminder};
pub use self::revise::{Revision, mention, replace_text, revise, revise_of, update_decision};
pub use self::undo::undo;
