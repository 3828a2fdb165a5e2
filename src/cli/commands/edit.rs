//! `edit`

use std::io::IsTerminal;
use std::path::Path;

use clap::Args;

use crate::cli::app::{App, kept_in};
use crate::cli::args::Secrets;
use crate::cli::output;
use crate::error::{AtPath, Error, Result, bail};
use crate::index::Entry;
use crate::ops::write::{self, Effect, Outcome};
use crate::platform::{desktop, variable};
use crate::store::blob_id;

/// Open a memory in $VISUAL or $EDITOR, and commit the result
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo edit billing.store-money-as-integer-cents")]
pub struct Edit {
    /// A slug, alias, path or title
    #[arg(value_name = "REF")]
    reference: String,
    #[command(flatten)]
    secrets: Secrets,
}

impl Edit {
    pub fn of(reference: &str) -> Self {
        Self {
            reference: reference.into(),
            secrets: Secrets::default(),
        }
    }

    pub fn run(self, app: &mut App) -> Result<()> {
        let editor = editor()?;
        let stores = app.stores()?;
        let (opened, original) = stores.read(|view| {
            let opened = view.get(&self.reference)?;
            let original = view.of(&opened.row.store).store.read(&opened.row.path)?;
            Ok((opened, original.unwrap_or_default()))
        })?;
        let opened = Entry {
            blob: blob_id(&original),
            ..opened
        };
        // The editor works on a copy, so that no other command commits a half-made edit.
        let draft = stores.first().store().keep_draft(&original)?;
        loop {
            let closed = run_editor(&editor, &draft);
            let edited = std::fs::read(&draft).at(&draft)?;
            let saved = closed.and_then(|()| {
                app.write_one(self.secrets, |tx| match edited == original {
                    true => Ok(Outcome {
                        path: opened.row.address(),
                        effect: Effect::Unchanged,
                    }),
                    false => write::replace_text(tx, &opened, &edited),
                })
            });
            match saved {
                Err(error) if edited != original && wants_another_go(&error) => {}
                Err(error) if edited != original => return Err(kept_in(error, &draft)),
                done => return std::fs::remove_file(&draft).at(&draft).and(done),
            }
        }
    }
}

fn editor() -> Result<String> {
    match variable("VISUAL").or(variable("EDITOR")) {
        Some(editor) => Ok(editor),
        None if std::io::stdin().is_terminal() => Ok(desktop::DEFAULT_EDITOR.into()),
        None => bail!("no editor is set"; "set VISUAL or EDITOR"),
    }
}

fn run_editor(editor: &str, file: &Path) -> Result<()> {
    let status = desktop::editor_command(editor)
        .arg(file)
        .status()
        .at(Path::new(editor))?;
    if !status.success() {
        bail!("the editor ({editor}) ended with {status}";
            "set VISUAL or EDITOR to a command that waits until you close the file, such as `code --wait`");
    }
    Ok(())
}

fn wants_another_go(error: &Error) -> bool {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return false;
    }
    output::error(&Error::new(&error.message));
    output::confirm("Go back to the editor?")
}
