//! The commands under "Move in and out" in `help --all`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::loose;
use crate::cli::app::App;
use crate::cli::args::Words;
use crate::cli::importing::Options;
use crate::cli::table::commands;
use crate::cli::{shared, user_config};
use crate::code::CodeRepo;
use crate::error::{AtPath, Result, bail};
use crate::ops::export;
use crate::ops::import::Importer;
use crate::ops::import::sources::{adr, base, jsonl, markdown, memoryweb, rules};
use crate::ops::read;
use crate::stores::Selection;
use crate::text::count;

commands! {
    /// Find, import and clear away agents' loose memory files
    #[command(subcommand)]
    Memory(loose::Loose),
    Import(Import),
    Export(Export),
}

/// Bring in rules files, notes or another tool's store
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo import markdown ~/vault --dry-run\n  memrepo import rules"
)]
pub struct Import {
    /// The format of the source
    format: Format,
    /// A folder or a file. For jsonl, - is stdin. For rules, the default is the repository that you are in
    #[arg(
        value_parser = user_config::path_parser(),
        required_if_eq_any = ["markdown", "adr", "base", "memoryweb", "jsonl"].map(|format| ("format", format))
    )]
    source: Option<PathBuf>,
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
    Rules,
}

impl Import {
    pub fn run(self, app: &mut App) -> Result<()> {
        let here = || CodeRepo::at(Path::new(".")).root().into();
        let (source, domain) = (
            &self.source.clone().unwrap_or_else(here),
            self.options.domain.as_deref(),
        );
        let root = app.stores()?.first().store().root.canonicalize().ok();
        let is_inside = |path: &Path| {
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
            Format::Jsonl => return self.lines(app, source),
            Format::Rules => {
                let rules = rules::read(source, domain, &user_config::home()?)?;
                return self.options.run(app, |tx| rules.import(tx));
            }
        }?;
        let name = self.format.to_possible_value().unwrap_or_default();
        self.options.run(app, |tx| {
            let mut importer = Importer::new(tx);
            importer.take(batch.clone())?;
            importer.finish(name.get_name())
        })
    }

    fn lines(&self, app: &mut App, source: &Path) -> Result<()> {
        // A pipe is copied to a temporary file, since it can be read only once and a write may be run twice.
        let mut spool = (!source.is_file())
            .then(tempfile::NamedTempFile::new)
            .transpose()?;
        if let Some(spool) = &mut spool {
            match source.as_os_str() == "-" {
                true => std::io::copy(&mut std::io::stdin(), spool),
                false => {
                    std::fs::File::open(source).and_then(|mut pipe| std::io::copy(&mut pipe, spool))
                }
            }
            .at(source)?;
        }
        self.options.run(app, |tx| {
            let mut importer = Importer::new(tx);
            jsonl::import(
                spool.as_ref().map_or(source, |spool| spool.path()),
                source,
                self.options.domain.as_deref(),
                &mut importer,
            )?;
            importer.finish("JSON Lines")
        })
    }
}

/// Print memories as JSON Lines, which `import jsonl` reads back whole
#[derive(Args)]
#[command(
    after_help = "Example:\n  memrepo export > memories.jsonl\n  memrepo export --rules AGENTS.md"
)]
pub struct Export {
    /// Only these memories, or - for a list on stdin. By default, all
    #[arg(value_name = "REF", conflicts_with = "rules")]
    references: Vec<String>,
    /// Only memories with one of these tags
    #[arg(long, value_name = "A,B", conflicts_with = "rules")]
    tag: Vec<Words>,
    /// Only this domain
    #[arg(long)]
    domain: Option<String>,
    /// Instead, write this repository's rules into a marked block of this file, for agents that have no hooks
    #[arg(long, value_name = "FILE", conflicts_with = "domain", value_parser = user_config::path_parser())]
    rules: Option<PathBuf>,
    /// With --rules, change nothing, and exit 1 if the block is out of date
    #[arg(long, requires = "rules")]
    check: bool,
}

impl Export {
    pub fn run(self, app: &mut App) -> Result<()> {
        let Some(file) = &self.rules else {
            let references = app.references(&self.references)?;
            let selection = Selection {
                tags: Words::all(&self.tag),
                ..Selection::of(&[], self.domain.as_deref())
            };
            return app.read(|view, out| {
                export::jsonl::export(
                    view,
                    &selection,
                    &read::all_expanded(view, &references)?,
                    |line| out.json_line(line),
                )
            });
        };
        shared::use_project_if_meant(app)?;
        let (name, mut is_stale) = (file.display(), false);
        app.read(|view, out| {
            let done = export::rules::export(view, file, self.check)?;
            is_stale = done.changed && self.check;
            let rules = count(done.rules.len(), "rule");
            out.either(&done, |out| match done.changed {
                true if self.check => {}
                true => out.line(&format!("Wrote {rules} into {name}.")),
                false => out.line(&format!(
                    "{name} is up to date, with {rules} from the store."
                )),
            })
        })?;
        if is_stale {
            bail!("the rules in {name} are out of date"; "run `memrepo export --rules {name}`");
        }
        Ok(())
    }
}
