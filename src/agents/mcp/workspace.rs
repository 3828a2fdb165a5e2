//! Where the agent works, if its host has started the server elsewhere. Cursor starts it in the home
//! folder, and names the workspace in a variable or as MCP roots.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value as Json, json};

use crate::code::CodeRepo;
use crate::platform::{uri, variable};

const REQUEST_ID: &str = "memrepo-roots";

#[derive(Clone, Default)]
pub struct Workspace {
    folder: Arc<Mutex<Option<PathBuf>>>,
    /// Whether the host has to name the workspace, because the server's current folder is in no project's
    /// repository.
    is_needed: bool,
    has_roots: bool,
}

impl Workspace {
    pub fn new() -> Self {
        let repo = std::env::current_dir()
            .ok()
            .and_then(|here| CodeRepo::around(&here));
        // The home folder may be a repository of dotfiles.
        let is_needed =
            repo.is_none_or(|repo| etcetera::home_dir().is_ok_and(|home| repo.is_rooted_at(&home)));
        let named = variable("WORKSPACE_FOLDER_PATHS")
            .filter(|_| is_needed)
            .and_then(|folders| {
                [folders.as_str()]
                    .into_iter()
                    .chain(folders.split(','))
                    .map(PathBuf::from)
                    .find(|folder| folder.is_dir())
            });
        Self {
            folder: Arc::new(Mutex::new(named)),
            is_needed,
            has_roots: false,
        }
    }

    /// The workspace that the host has named. None if the agent works where the server was started.
    pub fn folder(&self) -> Option<PathBuf> {
        self.folder
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Takes note of a message from the client. Returns a request for its roots when one is due.
    pub fn observe(&mut self, message: &Json) -> Option<Json> {
        match message["method"].as_str() {
            Some("initialize") => {
                self.has_roots = message["params"]["capabilities"]["roots"].is_object()
            }
            Some("notifications/initialized" | "notifications/roots/list_changed")
                if self.has_roots && self.is_needed =>
            {
                return Some(json!({ "jsonrpc": "2.0", "id": REQUEST_ID, "method": "roots/list" }));
            }
            None if message["id"] == REQUEST_ID => {
                let first = uri::to_path(message["result"]["roots"][0]["uri"].as_str()?)?;
                *self.folder.lock().unwrap_or_else(PoisonError::into_inner) = Some(first);
            }
            _ => {}
        }
        None
    }
}
