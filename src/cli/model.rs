//! Where the installed model is, and loading it.

use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;

use super::user_config;
use crate::error::Result;
use crate::search::model::{self, Card};
use crate::search::vectors::Encoder;

pub fn folder() -> Result<PathBuf> {
    Ok(user_config::folders()?.data_dir().join("memrepo/model"))
}

/// A server sees an install or a removal on its next search.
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
