//! Tells the keys that memrepo added after its first release, such as `by`, `pinned` and `cites`, from a
//! user's own keys with the same names.

use super::citation;
use crate::error::{Result, bail};
use crate::format::memory::Memory;
use crate::format::schema::keys::{self, Key};
use crate::format::schema::kind::Kind;
use crate::format::syntax::time::Moment;
use crate::format::syntax::value::Value;

pub const MAX_AGENT_BYTES: usize = 40;

/// Whether a field means nothing to memrepo: its key is unknown, or its value has another shape
/// than ours would. Such a field is kept and searched, and never overwritten.
pub fn is_users(key: &str, value: &Value) -> bool {
    if !keys::is_late(key) || value.is_empty() {
        return keys::rank(key).is_none();
    }
    let text = value.as_text().unwrap_or_default().trim();
    !match Key::named(&key.to_ascii_lowercase()) {
        Some(Key::By) => is_agent_name(text),
        Some(Key::Reviewed) => Moment::parse(text).is_ok(),
        Some(Key::Cites) => citation::parse(value).is_some(),
        Some(Key::Pinned | Key::OnRequest) => {
            let flags = ["true", "false", "yes", "no", "on", "off", "1", "0"];
            flags.iter().any(|flag| flag.eq_ignore_ascii_case(text))
        }
        _ => value.items().iter().all(|item| item.as_text().is_some()),
    }
}

/// Whether a text has the form of an agent's name, such as `claude-code`. The form sets agents apart from
/// most names of people.
pub fn is_agent_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=MAX_AGENT_BYTES).contains(&text.len()) && text.chars().all(is_allowed)
}

/// Fails if setting `key` would overwrite a value of the user's own.
pub fn require_ours(memory: &Memory, key: Key) -> Result<()> {
    if is_users(key.name(), memory.fields.get(key)) {
        bail!("{} has a `{key}` key of its own, which memrepo would overwrite", memory.slug();
            "rename that key in {}", memory.path);
    }
    Ok(())
}

/// The agent that created or last rewrote a memory.
pub fn agent(memory: &Memory) -> Option<&str> {
    memory.text(Key::By).filter(|name| is_agent_name(name))
}

/// The session in which an agent saved a memory. On any other memory, that key is the user's own.
pub fn session(memory: &Memory) -> Option<&str> {
    agent(memory).and(memory.text(keys::SESSION))
}

/// Whether an agent wrote the memory and no person has reviewed it since.
pub fn is_unreviewed(memory: &Memory) -> bool {
    agent(memory).is_some() && memory.moment(Key::Reviewed).is_none()
}

/// The items of a list of triggers, unless the key is the user's own.
pub fn list(memory: &Memory, key: Key) -> Vec<String> {
    match is_users(key.name(), memory.fields.get(key)) {
        true => Vec::new(),
        false => memory.list(key),
    }
}

/// Whether a rule comes only with a prompt that matches its words, as a note does.
pub fn is_on_request(memory: &Memory) -> bool {
    memory.flag(Key::OnRequest) && memory.kind() == Kind::Rule
}
