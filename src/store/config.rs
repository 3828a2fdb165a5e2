//! `.memrepo/config.toml`, the settings that travel with a store.

use serde::Deserialize;

use crate::error::{Result, bail};
use crate::format::{self, Source};

const FORMAT: i64 = 1;
const SHARED: &str = "shared";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub budget: Budget,
    /// Whether the config marks the store as shared with other people, so that no private store may be joined
    /// to it.
    #[serde(skip)]
    pub is_shared: bool,
    /// The parse error, if the file is invalid and the defaults are used instead.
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
    /// Parses a config file, and falls back on the defaults if it is invalid, since a mistake in the settings
    /// must not lock anyone out of their notes. It fails only if the store has a newer format.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = Source::decode(bytes).text;
        let table = toml::from_str::<toml::Table>(&text).unwrap_or_default();
        if let Some(format) = table.get("format").and_then(toml::Value::as_integer)
            && format > FORMAT
        {
            bail!("the store has format {format}, and this memrepo knows only format {FORMAT}";
                "install a newer memrepo");
        }
        let config = toml::from_str(&text).unwrap_or_else(|error: toml::de::Error| {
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
        });
        // `shared = true` is looked for line by line, so that it counts even if the rest of the file is not
        // valid TOML.
        let is_mark = |line: &str| {
            line.replace([' ', '\t'], "")
                .starts_with(&format!("{SHARED}=true"))
        };
        Ok(Self {
            is_shared: text.lines().any(is_mark),
            ..config
        })
    }

    /// A config file's text with `shared = true` set.
    pub fn marked_shared(bytes: &[u8]) -> Result<Vec<u8>> {
        let mut mark = toml_edit::Value::from(true);
        mark.decor_mut()
            .set_suffix(" # Other people read this store, so no private one may sync with it.");
        Ok(format::toml::with_setting(&Source::decode(bytes).text, SHARED, mark)?.into_bytes())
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
