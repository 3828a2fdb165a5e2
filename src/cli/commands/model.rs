//! `model`

use clap::Subcommand;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::model::{folder, hub, reranker_folder};
use crate::cli::output;
use crate::error::{AtPath, Result, bail};
use crate::ops::read;
use crate::search::model::Card;
use crate::search::model::install::{self, Role};
use crate::text::count;

#[derive(Subcommand)]
pub enum Model {
    /// Fetch a model from huggingface.co, or copy one from a folder
    #[command(after_help = "Example:\n  memrepo model install")]
    Install {
        /// A BERT model that has config.json, model.safetensors, and tokenizer.json or vocab.txt
        #[arg(value_name = "NAME|DIR")]
        source: Option<String>,
        /// Take a model for some 50 languages, in place of the English one
        #[arg(long, conflicts_with_all = ["source", "reranker"])]
        multilingual: bool,
        /// Add a second model, which reads the best hits of a search and puts them in a better order
        #[arg(long)]
        reranker: bool,
    },
    /// Show the model, and how much is left to index
    #[command(after_help = "Example:\n  memrepo model status")]
    Status,
    /// Delete the models. Search then uses words
    #[command(after_help = "Example:\n  memrepo model remove")]
    Remove {
        /// Delete only the reranker
        #[arg(long)]
        reranker: bool,
    },
}

impl Model {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (folder, reranker_folder) = (folder()?, reranker_folder()?);
        match self {
            Self::Install {
                source,
                multilingual,
                reranker,
            } => {
                let (usual, role, folder) = match () {
                    _ if reranker => (install::RERANKER, Role::Reranker, &reranker_folder),
                    _ if multilingual => (install::MULTILINGUAL, Role::Encoder, &folder),
                    _ => (install::USUAL, Role::Encoder, &folder),
                };
                install::install(
                    source.as_deref().unwrap_or(usual),
                    role,
                    &hub()?,
                    folder,
                    &*output::progress(),
                )?;
            }
            Self::Remove { reranker } => {
                let mut going = vec![&reranker_folder, &folder];
                going.retain(|going| going.exists() && (!reranker || *going == &reranker_folder));
                if going.is_empty() {
                    bail!("no {} is installed", if reranker { "reranker" } else { "model" }; "`memrepo model install` fetches one");
                }
                going
                    .into_iter()
                    .try_for_each(|folder| std::fs::remove_dir_all(folder).at(folder))?;
            }
            Self::Status => {}
        }
        let card =
            Card::read(&folder).map_err(|error| error.hint("run `memrepo model install` again"))?;
        let reranker = Card::read(&reranker_folder)
            .map_err(|error| error.hint("run `memrepo model install --reranker` again"))?;
        let counts = app.stores()?.read(read::embedded)?;
        let about = json!({
            "installed": card.is_some(), "name": card.as_ref().map(|card| &card.name),
            "path": card.as_ref().map(|_| folder.display().to_string()),
            "dimensions": card.as_ref().map(|card| card.dimensions),
            "reranker": reranker.as_ref().map(|card| &card.name),
        });
        app.out
            .either(&read::extended(about, json!(counts)), |out| {
                if let Some(reranker) = &reranker {
                    out.line(&format!("{} reranks the best hits.", reranker.name));
                }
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
