//! The commands under "Move in and out" in `--help`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::loose;
use crate::cli::app::App;
use crate::cli::importing::Options;
use crate::cli::table::commands;
use crate::error::{AtPath, Result, bail};
use crate::ops::transfer::Importer;
use crate::ops::transfer::sources::{adr, base, jsonl, markdown, memoryweb};

commands! {
    /// Find, import and clear away agents' loose memory files
    #[command(subcommand)]
    Memory(loose::Loose),
    Import(Import),
    Export(Export),
}

/// Bring in another tool's store, as one commit
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo import markdown ~/vault --dry-run")]
pub struct Import {
    /// What the source is
    format: Format,
    /// A folder or a file. For jsonl, - is stdin
    source: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Markdown,
    Adr,
    Base,
    Memoryweb,
    Jsonl,
}

impl Import {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (source, domain) = (&self.source, self.options.domain.as_deref());
        let root = app.session()?.store.root.canonicalize().ok();
        let is_inside = |path: &std::path::Path| {
            root.as_ref().is_some_and(|root| {
                path.canonicalize()
                    .is_ok_and(|real| real.starts_with(root) || root.starts_with(real))
            })
        };
        let batch = match self.format {
            Format::Markdown | Format::Adr if is_inside(source) => {
                bail!("{} and the store overlap", source.display();
                    "what is in the store needs no import; name a folder outside it")
            }
            Format::Markdown => markdown::read(source, domain),
            Format::Adr => adr::read(source, domain),
            Format::Base => base::read(source, domain),
            Format::Memoryweb => memoryweb::read(source, domain),
            Format::Jsonl => return self.lines(app),
        }?;
        let name = self.format.to_possible_value().unwrap_or_default();
        self.options.run(app, |tx| {
            let mut importer = Importer::new(tx);
            importer.take(batch.clone())?;
            importer.finish(name.get_name())
        })
    }

    fn lines(&self, app: &mut App) -> Result<()> {
        // A write may be run twice, and a pipe can be read only once.
        let mut spool = (!self.source.is_file())
            .then(tempfile::NamedTempFile::new)
            .transpose()?;
        if let Some(spool) = &mut spool {
            match self.source.as_os_str() == "-" {
                true => std::io::copy(&mut std::io::stdin(), spool),
                false => std::fs::File::open(&self.source)
                    .and_then(|mut pipe| std::io::copy(&mut pipe, spool)),
            }
            .at(&self.source)?;
        }
        self.options.run(app, |tx| {
            let mut importer = Importer::new(tx);
            jsonl::import(
                spool.as_ref().map_or(&self.source, |spool| spool.path()),
                self.options.domain.as_deref(),
                &mut importer,
            )?;
            importer.finish("JSON Lines")
        })
    }
}

/// Print every memory as JSON Lines, which `import jsonl` reads back whole
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo export > memories.jsonl")]
pub struct Export {
    /// Only this domain
    #[arg(long)]
    domain: Option<String>,
}

impl Export {
    pub fn run(self, app: &mut App) -> Result<()> {
        app.read(|view, out| {
            jsonl::export(view, self.domain.as_deref(), |line| out.json_line(line))
        })
    }
}
