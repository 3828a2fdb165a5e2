//! The definitions of a source file as plain data, and which of them a symbol means.

use crate::format::digest;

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
    /// Such as `Cart`, `total`. Empty for the whole file.
    pub name: Vec<String>,
    pub hash: Option<String>,
    pub has_error: bool,
}

pub struct Outline {
    pub definitions: Vec<Definition>,
    /// Where the file first fails to parse.
    pub error_line: Option<usize>,
}

impl Outline {
    /// The definitions that a symbol may mean. One of just that name is the only one.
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

/// Any outer part of a name may be left out.
pub fn is_named(name: &[String], wanted: &[&str]) -> bool {
    let mut rest = name.iter();
    name.last().map(String::as_str) == wanted.last().copied()
        && wanted.iter().all(|part| rest.any(|own| own == part))
}

pub fn short_digest(text: &str) -> String {
    digest(text)[..12].into()
}
