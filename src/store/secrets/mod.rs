//! Finds secrets in text, in time linear in its length.
//!
//! The scanners on crates.io compile their rules as regular expressions at each start, which a
//! write cannot afford, and are made for source code rather than for notes about it.

mod flags;
mod labelled;
mod labels;
mod table;
mod tokens;
mod value;

use std::collections::HashSet;
use std::fmt;

use self::value::Found;
use crate::error::{Error, Hint};

/// Where a secret is and what sort. It never holds the value.
#[derive(Debug, Clone, PartialEq)]
pub struct Secret {
    pub what: &'static str,
    pub line: usize,
    /// Whether the value is certainly a secret, which refuses the write. Otherwise the user is only warned.
    pub is_certain: bool,
}

impl Secret {
    /// The error that refuses a command whose text holds this secret. It names neither the value nor the
    /// slug, which is made from the text.
    pub fn refusal(&self) -> Error {
        Error::new(format!(
            "the text holds a likely secret ({}), which would stay in git's history",
            self.what
        ))
        .hint(Hint::RemoveSecret)
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a likely secret ({}) on line {}", self.what, self.line)
    }
}

/// The secrets in `text` that `known` does not hold already, in the order of the text. A secret
/// that was once allowed does not have to be allowed again at every later edit.
pub fn all_new(text: &str, known: &str) -> Vec<Secret> {
    let mut found = scan(text);
    if !found.is_empty() && !known.is_empty() {
        let old: HashSet<_> = scan(known).into_iter().map(|old| old.value).collect();
        found.retain(|new| !old.contains(new.value));
        // The old text may hold a value without its label. Each search reads all of that text, so only the
        // first 100 values get one, which keeps the time linear.
        let mut searches = 0..100;
        found.retain(|new| searches.next().is_none() || !known.contains(new.value));
    }
    found.sort_by_key(|found| (found.value.as_ptr(), !found.is_certain));
    found.dedup_by_key(|found| found.value.as_ptr());
    let (mut line, mut counted) = (1, 0);
    let placed = found.into_iter().map(|found| {
        let offset = found.value.as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted, offset)..offset]
            .matches('\n')
            .count();
        Secret {
            what: found.what,
            line,
            is_certain: found.is_certain,
        }
    });
    placed.collect()
}

/// The first new secret in `text` that is certain, and so refuses the write.
pub fn find_new(text: &str, known: &str) -> Option<Secret> {
    all_new(text, known)
        .into_iter()
        .find(|secret| secret.is_certain)
}

/// All that has to be left out of a text so that it holds no secret, certain or not, longest first.
pub fn values(text: &str) -> Vec<&str> {
    let whole = |found: Found| {
        let start = found.value.as_ptr().addr() - text.as_ptr().addr();
        let end = start + found.value.len();
        if found.what == tokens::PRIVATE_KEY {
            let start = text[..start]
                .rfind("-----")
                .map_or(start, |at| at + "-----".len());
            return text[start..text[end..].find("-----").map_or(text.len(), |at| end + at)].trim();
        }
        // A value may go on past the point at which the scan stopped reading it.
        let rest = text[end..].find(|c: char| c.is_whitespace() || "\"'`@".contains(c));
        &text[start..rest.map_or(text.len(), |at| end + at)]
    };
    let mut values: Vec<_> = scan(text)
        .into_iter()
        .flat_map(|found| [found.value, whole(found)])
        .collect();
    values.sort_by_key(|value| (std::cmp::Reverse(value.len()), *value));
    values.dedup();
    values
}

fn scan(text: &str) -> Vec<Found<'_>> {
    let by_label = labelled::find(text).chain(table::find(text));
    tokens::find(text)
        .chain(by_label)
        .chain(flags::find(text))
        .collect()
}

#[cfg(test)]
mod tests;
