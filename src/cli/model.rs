//! Where the installed models are, where they come from, and loading them.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use etcetera::BaseStrategy;

use super::user_config;
use crate::error::Result;
use crate::platform::variable;
use crate::search::model::hub::{Hub, USUAL_ENDPOINT};
use crate::search::model::{self, Card};
use crate::search::vectors::{Encoder, Reranker};

pub fn folder() -> Result<PathBuf> {
    Ok(user_config::folders()?.data_dir().join("memrepo/model"))
}

/// Loads the installed model, or reuses `in_use` if that is still the installed one. The folder is checked on
/// each call, so a server notices an install or a removal at its next search.
pub fn load(in_use: Option<&Arc<dyn Encoder>>) -> Result<Option<Arc<dyn Encoder>>> {
    let Ok(folder) = folder() else {
        return Ok(None);
    };
    Card::read(&folder)?
        .map(|card| match in_use.filter(|model| model.id() == card.id) {
            Some(model) => Ok(model.clone()),
            None => Ok(Arc::new(model::Model::open(&folder, card)?) as _),
        })
        .transpose()
}

pub fn reranker_folder() -> Result<PathBuf> {
    Ok(folder()?.with_file_name("reranker"))
}

pub fn load_reranker() -> Result<Option<Arc<dyn Reranker>>> {
    static IN_USE: Mutex<Option<Arc<model::Model>>> = Mutex::new(None);
    let Ok(folder) = reranker_folder() else {
        return Ok(None);
    };
    let (card, mut in_use) = (
        Card::read(&folder)?,
        IN_USE.lock().unwrap_or_else(PoisonError::into_inner),
    );
    if in_use.as_ref().map(|model| model.id()) != card.as_ref().map(|card| card.id.as_str()) {
        *in_use = card
            .map(|card| model::Model::open(&folder, card).map(Arc::new))
            .transpose()?;
    }
    Ok(in_use.clone().map(|model| model as _))
}

/// The model hub's settings, from the environment variables that Hugging Face's own clients use.
pub fn hub() -> Result<Hub> {
    let path = |name: &str| variable(name).map(|path| user_config::expand_home(path.into()));
    let caches = path("XDG_CACHE_HOME")
        .map_or_else(|| user_config::home().map(|home| home.join(".cache")), Ok)?;
    let home = path("HF_HOME").unwrap_or(caches.join("huggingface"));
    let is_on = |name: &str| {
        variable(name)
            .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
    };
    let saved_token =
        || std::fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or(home.join("token"))).ok();
    let token = variable("HF_TOKEN")
        .or_else(saved_token)
        .map(|token| token.trim().to_owned());
    Ok(Hub {
        endpoint: variable("HF_ENDPOINT").unwrap_or(USUAL_ENDPOINT.into()),
        cache: path("HF_HUB_CACHE")
            .or(path("HUGGINGFACE_HUB_CACHE"))
            .unwrap_or(home.join("hub")),
        token: token.filter(|token| !token.is_empty() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
        is_offline: is_on("HF_HUB_OFFLINE"),
    })
}
