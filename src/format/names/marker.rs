//! The marker that replaces erased text: `ERASED-1a2b`, or `erased-1a2b` in a slug. The tag is random, so it
//! says nothing about the text.

use std::hash::{BuildHasher, RandomState};

const WORD: &str = "erased-";
pub const TAG_DIGITS: usize = 4;

pub fn new_tag() -> String {
    format!("{:04x}", RandomState::new().hash_one(0) as u16)
}

pub fn in_text(tag: &str) -> String {
    format!("{}{tag}", WORD.to_uppercase())
}

pub fn in_slug(tag: &str) -> String {
    format!("{WORD}{tag}")
}

/// Whether a name is just a marker, as is left of an erased memory's slug.
pub fn is_marker(name: &str) -> bool {
    name.strip_prefix(WORD).is_some_and(|tag| {
        tag.len() == TAG_DIGITS && tag.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// Whether erasing this text would change a marker.
pub fn overlaps(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains(WORD) || WORD.contains(&text)
}
