//! `model`

use clap::Subcommand;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::model::folder;
use crate::cli::output;
use crate::error::{AtPath, Result, bail};
use crate::ops::read;
use crate::platform::variable;
use crate::search::model::{Card, install};
use crate::text::count;

#[derive(Subcommand)]
pub enum Model {
    /// Fetch a model from huggingface.co, or copy one from a folder
    #[command(after_help = "Example:\n  memrepo model install")]
    Install {
        /// A BERT model that has config.json, vocab.txt and model.safetensors
        #[arg(value_name = "NAME|DIR", default_value = install::USUAL)]
        source: String,
    },
    /// Show the model, and how many memories wait for it
    #[command(after_help = "Example:\n  memrepo model status")]
    Status,
    /// Delete the model. Search goes on by words
    #[command(after_help = "Example:\n  memrepo model remove")]
    Remove,
}

impl Model {
    pub fn run(self, app: &mut App) -> Result<()> {
        let folder = folder()?;
        match self {
            Self::Install { source } => drop(install::install(
                &source,
                &variable("HF_ENDPOINT").unwrap_or(install::HUB.into()),
                &folder,
                &*output::progress(),
            )?),
            Self::Remove if !folder.exists() => {
                bail!("no model is installed"; "`memrepo model install` fetches one")
            }
            Self::Remove => std::fs::remove_dir_all(&folder).at(&folder)?,
            Self::Status => {}
        }
        let card =
            Card::read(&folder).map_err(|error| error.hint("run `memrepo model install` again"))?;
        let counts = app.session()?.read(read::embedded)?;
        let about = json!({
            "installed": card.is_some(), "name": card.as_ref().map(|card| &card.name),
            "path": card.as_ref().map(|_| folder.display().to_string()),
            "dimensions": card.as_ref().map(|card| card.dimensions),
        });
        app.out
            .either(&read::extended(about, json!(counts)), |out| {
                let Some(card) = &card else {
                    return out.line(
                        "No model is installed, so search goes by words. `memrepo model install` \
                fetches one.",
                    );
                };
                out.line(&format!(
                    "{} is installed in {}.",
                    card.name,
                    folder.display()
                ));
                out.line(&match counts.waiting {
                    0 => format!(
                        "{} can be found by meaning.",
                        count(counts.embedded, "memory")
                    ),
                    waiting => format!(
                        "`memrepo index` lets {} more be found by meaning, beside {}.",
                        waiting, counts.embedded
                    ),
                });
            })
    }
}
