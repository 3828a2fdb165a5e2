//! `.memrepo/config.toml`, the settings that travel with a store.

use serde::Deserialize;

use crate::error::{Result, bail};
use crate::format::Source;

const FORMAT: i64 = 1;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub budget: Budget,
    /// Why the file was passed over for the defaults.
    #[serde(skip)]
    pub problem: Option<BadFile>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub memory_chars: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { memory_chars: 4000 }
    }
}

impl Config {
    /// Fails only for a newer format: a slip in the settings must not lock anyone out of their
    /// notes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = Source::decode(bytes).text;
        let table = toml::from_str::<toml::Table>(&text).unwrap_or_default();
        if let Some(format) = table.get("format").and_then(toml::Value::as_integer)
            && format > FORMAT
        {
            bail!("the store has format {format}, and this memrepo knows only format {FORMAT}";
                "install a newer memrepo");
        }
        Ok(
            toml::from_str(&text).unwrap_or_else(|error: toml::de::Error| {
                let line = text[..error.span().map_or(0, |span| span.start)]
                    .matches('\n')
                    .count()
                    + 1;
                let message = format!("{}; the defaults apply", error.message());
                let problem = BadFile {
                    path: CONFIG_PATH.into(),
                    line: Some(line as i64),
                    message,
                };
                Self {
                    problem: Some(problem),
                    ..Self::default()
                }
            }),
        )
    }
}

/// A file that needs the user's attention.
#[derive(Debug, Clone, serde::Serialize)]
pub struct BadFile {
    pub path: String,
    pub line: Option<i64>,
    pub message: String,
}

impl std::fmt::Display for BadFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path, self.message)
    }
}

pub const CONFIG_PATH: &str = ".memrepo/config.toml";
