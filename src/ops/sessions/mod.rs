//! What a user or an agent can ask of past sessions. `ops/context/past.rs` has what hooks give unasked.
//!
//! The operations on sessions read no memories. So most take no `View`, and take the user's `OpenStore` only
//! for its settings.

mod access;
mod list;
mod search;
mod show;

pub use self::access::{how_to_delete, is_meant, is_reference, list_or_notice, problems, take_in};
pub use self::list::{Listing, Summary, list};
pub use self::search::{Found, has_match, search};
pub use self::show::{QUOTATION, Shown, origin, show};
