//! `lsp`

use clap::Args;

use crate::cli::app::{self, App};
use crate::error::Result;
use crate::lsp;
use crate::store::Store;

/// Serve an editor: completion, links and diagnostics, by the Language Server Protocol on stdio
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo lsp")]
pub struct Lsp {
    /// Has no effect. It is accepted because some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self, app: &mut App) -> Result<()> {
        let usual = app.store_root(true)?;
        lsp::serve(Box::new(move |file| {
            // One editor may have files of several stores open, so the store is chosen for each file. A
            // shared store is never chosen, since it is read along with the user's own.
            let is_store = |folder: &&std::path::Path| {
                Store::is_adopted(folder) && Store::at(folder).is_ok_and(|store| store.is_own())
            };
            let around = file.and_then(|file| file.ancestors().find(is_store));
            let root = around.map_or(usual.clone(), Into::into);
            Ok((root.clone(), app::opener_of(root)))
        }))
    }
}
