//! Reads a file of the code repository, and never one outside it.

use std::fmt;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::excerpt;
use super::outline::{self, Definition, Language, Outline, short_digest};
use crate::format::citation::Citation;
use crate::format::{Source, hash};
use crate::platform;

const MAX_BYTES: usize = 2 << 20;
/// The default time limit for parsing a file. The parser's error recovery can take very long in a file that
/// is not code at all.
pub const PARSE_TIME: Duration = Duration::from_secs(5);
/// The age that a file needs before it gets a stamp. A newer file may change again without its times
/// changing.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Why a file cannot be hashed. The displayed text completes a sentence whose subject is the file.
#[derive(Debug, Clone, PartialEq)]
pub enum Unreadable {
    Missing,
    Outside,
    NoFile,
    Binary,
    TooLarge,
    NoParser,
    Denied(String),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("does not exist"),
            Self::Outside => f.write_str("leads outside the repository's files"),
            Self::NoFile => f.write_str("is a folder or a device, not a file"),
            Self::Binary => f.write_str("is a binary file"),
            Self::TooLarge => write!(f, "is over the limit of {} MiB", MAX_BYTES >> 20),
            Self::NoParser if cfg!(feature = "symbols") => f.write_str("takes too long to parse"),
            Self::NoParser => {
                f.write_str("needs a memrepo that was built with the feature `symbols`")
            }
            Self::Denied(why) => write!(f, "cannot be read: {why}"),
        }
    }
}

pub struct CodeFile {
    path: String,
    language: Option<Language>,
    parse_time: Duration,
    /// The file's text, with line ends normalised to `\n`.
    pub text: String,
}

impl CodeFile {
    /// Reads the file at `path` below `root`. `root` must be canonical, with no symlinks in it.
    pub fn read(root: &Path, path: &str) -> Result<Self, Unreadable> {
        let failed = |error: std::io::Error| match platform::is_absent(&error) {
            true => Unreadable::Missing,
            false => Unreadable::Denied(error.to_string()),
        };
        if !is_inside(path) {
            return Err(Unreadable::Outside);
        }
        let file = root.join(path).canonicalize().map_err(failed)?;
        if !file.starts_with(root) || file.starts_with(root.join(".git")) {
            return Err(Unreadable::Outside);
        }
        match fs::metadata(&file).map_err(failed)? {
            found if !found.is_file() => Err(Unreadable::NoFile),
            found if found.len() > MAX_BYTES as u64 => Err(Unreadable::TooLarge),
            _ => Self::of(path, &fs::read(file).map_err(failed)?),
        }
    }

    pub fn of(path: &str, bytes: &[u8]) -> Result<Self, Unreadable> {
        match Source::decode(bytes).text {
            _ if bytes.len() > MAX_BYTES => Err(Unreadable::TooLarge),
            text if text.contains('\0') => Err(Unreadable::Binary),
            text => Ok(Self {
                path: path.into(),
                language: Language::of(path),
                parse_time: PARSE_TIME,
                text: text.replace("\r\n", "\n"),
            }),
        }
    }

    /// Sets the time after which parsing this file is given up.
    pub fn parsed_within(self, parse_time: Duration) -> Self {
        Self { parse_time, ..self }
    }

    pub fn has_symbols(&self) -> bool {
        self.language.is_some()
    }

    /// Returns a function that computes a citation's `file` hash. That hash covers this file's whole text and
    /// the citation's `at` and `hash`, so a match shows without parsing that none of them has changed.
    pub fn file_hasher(&self) -> impl Fn(&Citation) -> String + use<> {
        let whole = short_digest(&self.text);
        move |citation| {
            short_digest(&format!(
                "{whole} {} {}",
                citation.at,
                citation.hash.as_deref().unwrap_or_default()
            ))
        }
    }

    /// Whether each citation's symbol has its cited hash, going only by the parts of the file that mention it. False
    /// means that it takes the whole file to tell.
    pub fn excerpt_confirms(&self, citations: &[&Citation]) -> bool {
        let confirmed = || {
            let symbols: Vec<_> = citations.iter().map(|citation| citation.symbol()).collect();
            let names: Option<Vec<_>> = symbols
                .iter()
                .map(|symbol| outline::parts(*symbol).pop())
                .collect();
            let text = excerpt::mentioning(self.language?, &self.text, &names?)?;
            let outline = Self {
                text,
                path: self.path.clone(),
                ..*self
            }
            .outline(&symbols)
            .ok()?;
            let is_same = |citation: &&Citation| {
                let found = outline.matches(citation.symbol());
                citation
                    .hash
                    .as_deref()
                    .is_some_and(|hash| found.iter().any(|definition| definition.has_hash(hash)))
            };
            Some(outline.error_line.is_none() && citations.iter().all(is_same))
        };
        confirmed().unwrap_or(false)
    }

    /// The file's definitions, with a hash for each that one of `symbols` may refer to. In a language that we
    /// cannot parse, each symbol whose name occurs in the text refers to the whole file.
    pub fn outline(&self, symbols: &[Option<&str>]) -> Result<Outline, Unreadable> {
        let wanted: Vec<_> = symbols
            .iter()
            .map(|symbol| outline::parts(*symbol))
            .collect();
        let Some(language) = self.language else {
            let hash = outline::hash_of_text(&self.path, &self.text);
            let whole = |parts: &Vec<&str>| Definition {
                name: parts.iter().map(|part| part.to_string()).collect(),
                hash: Some(hash.clone()),
                has_error: false,
                bytes: 0..self.text.len(),
            };
            let named = wanted
                .iter()
                .filter(|parts| parts.iter().all(|part| self.text.contains(part)));
            return Ok(Outline {
                definitions: named.map(whole).collect(),
                error_line: None,
            });
        };
        let is_wanted = |name: &[String]| wanted.iter().any(|parts| outline::is_named(name, parts));
        parse(language, &self.text, self.parse_time, is_wanted).ok_or(Unreadable::NoParser)
    }
}

#[cfg(feature = "symbols")]
use super::syntax::outline as parse;

#[cfg(not(feature = "symbols"))]
fn parse(_: Language, _: &str, _: Duration, _: impl Fn(&[String]) -> bool) -> Option<Outline> {
    None
}

/// Whether a path stays below the root, judging by its text alone. A memory may hold any text as a path.
pub fn is_inside(path: &str) -> bool {
    let is_plain =
        |part: &str| !["", ".", ".."].contains(&part) && !part.contains(platform::SPECIAL_IN_NAMES);
    path.strip_suffix('/')
        .unwrap_or(path)
        .split('/')
        .all(is_plain)
}

pub fn exists(root: &Path, path: &str) -> bool {
    is_inside(path) && fs::symlink_metadata(root.join(path)).is_ok()
}

/// A hash of a file's metadata, which changes when the file does, and is 0 if the file does not exist. None
/// if the file changed too recently for its times to be trusted.
pub fn stamp(root: &Path, path: &str) -> Option<i64> {
    let Some(file) = is_inside(path)
        .then(|| fs::metadata(root.join(path)).ok())
        .flatten()
    else {
        return Some(0);
    };
    let (stat, now) = (
        platform::stat(&file),
        platform::since_epoch(Ok(SystemTime::now())),
    );
    (stat.changed + SETTLING_TIME < now).then(|| hash::hash(stat) as i64)
}
