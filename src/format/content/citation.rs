//! The code that a memory is about: what it cites, and the paths that its text mentions.

use std::collections::HashSet;

use super::wording;
use crate::format::memory::Memory;
use crate::format::schema::keys::Key;
use crate::format::syntax::value::{Fields, Value};

const MAX_PATH_BYTES: usize = 300;
/// The most paths that are taken from one memory's text. A memory with more is a listing of files.
const MAX_MENTIONS: usize = 200;

/// An item of `cites`. A citation that was typed by hand has only `at`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Citation {
    /// `PATH` or `PATH#SYMBOL`, from the root of the repository.
    pub at: String,
    pub repo: Option<String>,
    /// The hash of the cited code's tokens, or [`Citation::ABSENT`].
    pub hash: Option<String>,
    /// The hash of the whole file when it was cited. While that still matches, the file need not be parsed.
    pub file: Option<String>,
}

impl Citation {
    /// The value of `hash` that records that the path is known to be gone.
    pub const ABSENT: &str = "absent";

    pub fn from_value(item: &Value) -> Option<Self> {
        let Some(fields) = item.as_map() else {
            let at = item.as_text()?.trim();
            return mentioned_path(at).map(|_| Self {
                at: plain(at),
                ..Self::default()
            });
        };
        let text = |key: &str| fields.text(key).map(str::to_owned);
        Some(Self {
            at: plain(fields.text("at")?),
            repo: text("repo"),
            hash: text("hash").map(|hash| hash.to_lowercase()),
            file: text("file"),
        })
    }

    pub fn to_value(&self) -> Value {
        let fields = Fields::default()
            .with("at", self.at.as_str())
            .with("repo", self.repo.clone());
        Value::Map(
            fields
                .with("hash", self.hash.clone())
                .with("file", self.file.clone()),
        )
    }

    pub fn is_absent(&self) -> bool {
        self.hash.as_deref() == Some(Self::ABSENT)
    }

    pub fn path(&self) -> &str {
        split(&self.at).0
    }

    pub fn symbol(&self) -> Option<&str> {
        split(&self.at).1
    }

    /// The value that `at` would have if the cited file were at `path`.
    pub fn at_path(&self, path: &str) -> String {
        format!("{path}{}", &self.at[self.path().len()..])
    }
}

fn plain(at: &str) -> String {
    at.replace('\\', "/").trim_start_matches("./").into()
}

/// Splits `PATH#SYMBOL` into the path and the symbol. Only a `#` after the file's extension separates them,
/// so `C#/a.cs` is a path.
pub fn split(at: &str) -> (&str, Option<&str>) {
    let name = at.rfind('/').map_or(0, |slash| slash + 1);
    let dot = at[name..].find('.').map(|dot| name + dot);
    match dot.and_then(|dot| Some(dot + at[dot..].find('#')?)) {
        Some(hash) => (
            &at[..hash],
            Some(at[hash + 1..].trim()).filter(|symbol| !symbol.is_empty()),
        ),
        None => (at, None),
    }
}

/// The citations in a `cites` value. None if the key holds something else, such as a list of papers.
pub fn parse(value: &Value) -> Option<Vec<Citation>> {
    value.items().iter().map(Citation::from_value).collect()
}

pub fn all(memory: &Memory) -> Vec<Citation> {
    parse(memory.fields.get(Key::Cites)).unwrap_or_default()
}

/// The words of a memory that could be paths in a repository. Only the repository's history can tell which
/// are.
pub fn mentioned(memory: &Memory) -> Vec<String> {
    let words = wording::parts(memory)
        .into_iter()
        .flat_map(|text| text.split(separators()));
    let mut seen = HashSet::new();
    let paths = words.filter_map(mentioned_path).map(plain);
    paths
        .filter(|path| seen.insert(path.clone()))
        .take(MAX_MENTIONS)
        .collect()
}

/// The text with each mention of a path changed to another.
pub fn with_path_replaced(text: &str, old: &str, new: &str) -> String {
    let replaced = text.split_inclusive(separators()).map(|word| {
        match word
            .split(separators())
            .next()
            .and_then(mentioned_path)
            .filter(|path| plain(path) == old)
        {
            Some(path) => word.replacen(path, new, 1),
            None => word.into(),
        }
    });
    replaced.collect()
}

/// A predicate that tells which characters separate words. It keeps state, so it must be given each character
/// in order. Brackets after a slash are part of a name, as in `app/[id]/page.tsx`.
fn separators() -> impl FnMut(char) -> bool {
    let (mut last, mut depth) = (' ', 0);
    move |c| {
        let before = std::mem::replace(&mut last, c);
        match c {
            '[' | '(' if before == '/' || depth > 0 => depth += 1,
            ']' | ')' if depth > 0 => depth -= 1,
            _ if is_separator(c) => {
                depth = 0;
                return true;
            }
            _ => {}
        }
        false
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace()
        || matches!(
            c,
            '`' | '\''
                | '"'
                | '('
                | ')'
                | '['
                | ']'
                | ','
                | ';'
                | '|'
                | '“'
                | '”'
                | '‘'
                | '’'
                | '—'
        )
}

/// The path in a word such as `./src/a.py:12.`. None for a URL, an absolute path or a path with `..`.
fn mentioned_path(word: &str) -> Option<&str> {
    if !word.contains(['.', '/', '\\']) {
        return None;
    }
    let word = word
        .trim_end_matches(['.', ':', '!', '?'])
        .trim_matches('*')
        .trim_start_matches('@');
    let word = split(
        word.strip_prefix("./")
            .or(word.strip_prefix(".\\"))
            .unwrap_or(word),
    )
    .0;
    let path = match word.split_once(':') {
        Some((path, line)) if line.starts_with(|c: char| c == ':' || c.is_ascii_digit()) => path,
        _ => word,
    };
    let is_plain = |c: char| c.is_alphanumeric() || "/\\._-+@#[]()".contains(c);
    let is_extension =
        |end: &str| end.starts_with(char::is_alphabetic) && end.chars().all(char::is_alphanumeric);
    let has_extension = path
        .rsplit_once('.')
        .is_some_and(|(_, end)| is_extension(end));
    let mut parts = path.strip_suffix('/').unwrap_or(path).split(['/', '\\']);
    (path.len() <= MAX_PATH_BYTES
        && path.chars().all(is_plain)
        && (has_extension || path.contains(['/', '\\']))
        && parts.all(|part| !["", ".", "..", "e.g", "i.e"].contains(&part)))
    .then_some(path)
}
