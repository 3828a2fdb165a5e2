//! The definitions of a source file as plain data, and which of them a symbol means.

use std::ops::Range;

use crate::format::digest;

const HASH_DIGITS: usize = 12;
/// The extensions and names of files that we do not parse, and in which indentation has meaning.
const INDENTED: [&str; 20] = [
    "yml",
    "yaml",
    "mk",
    "makefile",
    "gnumakefile",
    "justfile",
    "bzl",
    "star",
    "pyx",
    "gd",
    "nim",
    "hs",
    "elm",
    "fs",
    "fsx",
    "coffee",
    "sass",
    "pug",
    "haml",
    "slim",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_lowercase().as_str() {
            "rs" => Self::Rust,
            "py" | "pyi" | "pyw" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            _ => return None,
        })
    }
}

pub struct Definition {
    /// The parts of the full name, outermost first, such as `Cart` and `total`. Empty for the whole file.
    pub name: Vec<String>,
    pub hash: Option<String>,
    pub has_error: bool,
    /// The definition's byte range in the file's text.
    pub bytes: Range<usize>,
}

impl Definition {
    /// Whether the definition has the hash that a citation recorded. If the cited hash lacks the extra digits
    /// for indentation, those are ignored.
    pub fn has_hash(&self, cited: &str) -> bool {
        let own = self.hash.as_deref();
        own.is_some_and(|own| own == cited || own.get(..HASH_DIGITS) == Some(cited))
    }
}

pub struct Outline {
    pub definitions: Vec<Definition>,
    /// The line of the file's first syntax error, if it has one.
    pub error_line: Option<usize>,
}

impl Outline {
    /// The definitions that a symbol may refer to. If a definition's full name equals the symbol, only that
    /// one is returned.
    pub fn matches(&self, symbol: Option<&str>) -> Vec<&Definition> {
        let wanted = parts(symbol);
        let found = self
            .definitions
            .iter()
            .filter(|definition| is_named(&definition.name, &wanted));
        match found.clone().find(|definition| definition.name == wanted) {
            Some(exact) => vec![exact],
            None => found.collect(),
        }
    }
}

/// The parts of `Type.method` or `Type::method`.
pub fn parts(symbol: Option<&str>) -> Vec<&str> {
    let parts = symbol
        .unwrap_or_default()
        .trim_end_matches("()")
        .split(['.', ':']);
    parts
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect()
}

/// Whether `wanted` refers to the full name `name`. The last parts must be equal, and `wanted` may omit any
/// outer part.
pub fn is_named(name: &[String], wanted: &[&str]) -> bool {
    let mut rest = name.iter();
    name.last().map(String::as_str) == wanted.last().copied()
        && wanted.iter().all(|part| rest.any(|own| own == part))
}

pub fn short_digest(text: &str) -> String {
    digest(text)[..HASH_DIGITS].into()
}

/// The hash of a file that we do not parse, which ignores white space. In a language where indentation has
/// meaning, four more digits hash how deeply each line is nested.
pub fn hash_of_text(path: &str, text: &str) -> String {
    let hash = short_digest(&text.split_whitespace().collect::<String>());
    let ending = path.rsplit(['.', '/']).next().unwrap_or_default();
    match INDENTED.contains(&ending.to_lowercase().as_str()) {
        true => format!("{hash}{:.4}", digest(format!("{:?}", depths(text)))),
        false => hash,
    }
}

/// The nesting level of each line that is not blank. The levels stay the same if a file is reindented from
/// two spaces to four.
fn depths(text: &str) -> Vec<usize> {
    let mut open: Vec<usize> = Vec::new();
    let depth = |line: &str| {
        let width = line.len() - line.trim_start().len();
        open.retain(|outer| *outer < width);
        open.push(width);
        open.len()
    };
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .map(depth)
        .collect()
}
