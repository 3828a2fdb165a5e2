//! `config`

use clap::Subcommand;
use serde_json::{Map, Value, json};

use crate::cli::app::App;
use crate::cli::output;
use crate::cli::user_config::{KEEP_SESSIONS, UserConfig, expand_home};
use crate::error::{Error, Result};
use crate::format::split_commas;
use crate::ops::read::plain;
use crate::ops::{sessions, upkeep};
use crate::store::{Allow, Store};
use crate::text::nearest;

/// The key of the only setting that is kept in the store, and so is synced with it.
const BUDGET: &str = "budget.memory_chars";

#[derive(Subcommand)]
pub enum Config {
    /// Print one setting, or all
    #[command(after_help = "Example:\n  memrepo config get sync.auto")]
    Get {
        /// The setting, such as sync.auto
        key: Option<String>,
    },
    /// Change a setting, and keep the rest of its file as it is
    #[command(after_help = "Example:\n  memrepo config set sync.delay_seconds 10")]
    Set {
        /// The setting, such as sync.auto
        key: String,
        /// true or false, a number, a text, or folders with commas between them
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
}

impl Config {
    pub fn run(self, app: &mut App) -> Result<()> {
        let key = match self {
            Self::Get { key } => key,
            Self::Set { key, value } => {
                set(app, &key, &value)?;
                if key == "sessions.exclude" {
                    // The digests of the newly excluded sessions are deleted at once.
                    sessions::take_in(app.stores()?.first())?;
                }
                if key == KEEP_SESSIONS && !UserConfig::load()?.sessions.keep {
                    sessions::how_to_delete(&App::settings(&app.store_root(true)?)?)
                        .inspect(|line| output::notice(line));
                }
                Some(key)
            }
        };
        let all = settings(app, &UserConfig::load()?)?;
        match key.map(|key| known(&all, &key)).transpose()? {
            Some(value) => app.out.either(value, |out| out.line(&plain(value))),
            None => app.out.either(&all, |out| {
                all.iter()
                    .for_each(|(key, value)| out.line(&format!("{key} = {value}")))
            }),
        }
    }
}

fn settings(app: &App, config: &UserConfig) -> Result<Map<String, Value>> {
    let mut all = config.settings()?;
    let store = app
        .store_root(true)
        .and_then(|root| Store::at(&root)?.config())
        .unwrap_or_default();
    all.insert(BUDGET.into(), json!(store.budget.memory_chars));
    Ok(all)
}

fn known<'a>(all: &'a Map<String, Value>, key: &str) -> Result<&'a Value> {
    all.get(key).ok_or_else(|| {
        let near = nearest(key, all.keys().cloned().collect());
        let hint = near
            .first()
            .map_or("`memrepo config get` lists them".into(), |near| {
                format!("did you mean {near}?")
            });
        Error::new(format!("there is no setting {key:?}")).hint(hint)
    })
}

fn set(app: &mut App, key: &str, text: &str) -> Result<()> {
    let wrong = |wanted: &str| {
        Error::new(format!("{key} cannot be {text:?}")).hint(format!("give {wanted}"))
    };
    let whole = || {
        text.trim()
            .parse::<u32>()
            .map_err(|_| wrong("a whole number"))
    };
    let value: toml_edit::Value = match known(&settings(app, &UserConfig::default())?, key)? {
        _ if key == BUDGET => {
            let chars = whole()?;
            return app.write(
                Allow::default(),
                |tx| upkeep::set_budget(tx, chars),
                |_, _, ()| Ok(()),
            );
        }
        Value::Bool(_) => text
            .trim()
            .to_lowercase()
            .parse::<bool>()
            .map_err(|_| wrong("true or false"))?
            .into(),
        Value::Number(number) if number.is_f64() => {
            let seconds = text
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|seconds| (0.0..1e6).contains(seconds));
            seconds.ok_or_else(|| wrong("a number of seconds"))?.into()
        }
        Value::Number(_) => i64::from(whole()?).into(),
        Value::Array(_) => folders(text)?.into(),
        // The path is saved in full, since a relative one in the config file would start at the home folder,
        // while the user means the current folder.
        _ if key == "store" => Store::open(&expand_home(text.into()))?
            .root
            .to_string_lossy()
            .as_ref()
            .into(),
        _ => text.into(),
    };
    UserConfig::set(key, value)
}

/// Parses a list of folders, given with commas between them or as a TOML or JSON array.
fn folders(text: &str) -> Result<toml_edit::Array> {
    let given: Vec<String> = match text.parse::<toml_edit::Value>() {
        Ok(toml_edit::Value::Array(items)) => items
            .iter()
            .filter_map(|item| Some(item.as_str()?.into()))
            .collect(),
        _ => split_commas(text).into_iter().map(Into::into).collect(),
    };
    let absolute = |folder: &String| {
        std::path::absolute(expand_home(folder.into())).map(|folder| folder.display().to_string())
    };
    Ok(given
        .iter()
        .filter(|folder| !folder.is_empty())
        .map(absolute)
        .collect::<Result<_, _>>()?)
}
