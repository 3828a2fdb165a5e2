//! `completions` and `man`

use std::path::PathBuf;

use clap::Args;

use crate::cli::app::App;
use crate::cli::completion;
use crate::error::{AtPath, Result};

/// Print a script that completes commands, slugs, domains and tags in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo completions zsh > ~/.zfunc/_memrepo")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
    /// Print the completions of this partly typed command line. The completion script uses this
    #[arg(long, hide = true)]
    line: Option<String>,
}

impl Completions {
    pub fn run(self, app: &mut App) -> Result<()> {
        if let Some(line) = &self.line {
            let values = completion::values(app, line)?;
            return app.out.either(&values, |out| {
                values.iter().for_each(|value| out.line(value))
            });
        }
        let script = completion::script(self.shell, (app.describe)());
        let json = serde_json::json!({ "shell": self.shell.to_string(), "script": script });
        app.out.either(&json, |out| out.line(script.trim_end()))
    }
}

/// Print the manual page, or write one for each command
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo man --dir ~/.local/share/man/man1")]
pub struct Man {
    /// Write all the pages into this folder
    #[arg(long)]
    dir: Option<PathBuf>,
}

impl Man {
    pub fn run(self, app: &mut App) -> Result<()> {
        if let Some(dir) = &self.dir {
            std::fs::create_dir_all(dir)
                .and_then(|()| clap_mangen::generate_to((app.describe)(), dir))
                .at(dir)?;
            let dir = dir.display().to_string();
            return app.out.either(&serde_json::json!({ "dir": dir }), |out| {
                out.line(&format!("Wrote the manual pages to {dir}"))
            });
        }
        let mut page = Vec::new();
        clap_mangen::Man::new((app.describe)()).render(&mut page)?;
        let page = String::from_utf8_lossy(&page);
        app.out.either(&serde_json::json!({ "page": page }), |out| {
            out.line(page.trim_end())
        })
    }
}
