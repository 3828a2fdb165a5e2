//! The name that an agent's writes carry.

use super::hosts;
use crate::format::{shape, slug};

/// A valid value of `by` for any name that a client gives, so that no write goes unmarked.
pub fn name_for(client: &str) -> String {
    let words = slug::words(client);
    let known = hosts::ALL
        .iter()
        .find(|host| host.client_name() == words)
        .map(|host| host.name());
    let ascii = known
        .unwrap_or(&words)
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || *c == '-');
    let name: String = ascii.take(shape::MAX_AGENT_BYTES).collect();
    let name = name.trim_matches('-');
    if shape::is_agent_name(name) {
        name
    } else {
        "agent"
    }
    .into()
}
