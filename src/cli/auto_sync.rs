//! Automatic sync after a commit and at the start of a session.

use super::caller;
use super::user_config::UserConfig;
use crate::ops::sync;
use crate::platform::{own_path, process};
use crate::store::Store;

/// Starts a sync in the background, if the user has turned on `sync.auto` and the store has a remote.
pub fn start_if_automatic(store: &Store) {
    if UserConfig::load().is_ok_and(|config| config.sync.auto)
        && sync::has_remote(store)
        && let Some(program) = own_path()
    {
        let mut command = std::process::Command::new(program);
        command
            .args(["sync", "--automatic", "--store"])
            .arg(&store.root)
            .env(caller::VARIABLE, caller::PERSON)
            .current_dir(&store.root);
        process::spawn_detached(command);
    }
}
