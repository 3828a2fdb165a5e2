//! `graph query`

use clap::Args;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::output::{self, FAINT};
use crate::cli::user_config::{self, UserConfig};
use crate::cli::{render, shared};
use crate::error::Result;
use crate::ops::read::{self, Subgraph};

/// Answer a question from several linked memories
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo graph query \"why do we store money as cents?\"")]
pub struct Query {
    /// The question
    #[arg(required = true)]
    question: Vec<String>,
    /// How many edges to follow from the best hits
    #[arg(long, default_value_t = 3)]
    depth: usize,
    /// About how many tokens the facts may take
    #[arg(long, value_name = "N", default_value_t = 2000)]
    token_budget: usize,
    /// Print the facts, and run no model
    #[arg(long)]
    raw: bool,
}

impl Query {
    pub fn run(self, app: &mut App) -> Result<()> {
        let question = shared::query_text(app, self.question, None)?;
        let settings = UserConfig::load()?.query;
        let (subgraph, memories, domains) = app.stores()?.read(|view| {
            view.mention_bad_files()?;
            let subgraph = read::subgraph(view, &question, self.depth, self.token_budget)?;
            let memories = subgraph
                .facts
                .iter()
                .map(|fact| render::reached_json(view, &fact.reached))
                .collect::<Result<Vec<_>>>()?;
            Ok((
                subgraph,
                memories,
                view.domain_counts()?
                    .into_iter()
                    .map(|(name, _)| name)
                    .collect::<Vec<_>>(),
            ))
        })?;
        if subgraph.nothing_fits {
            output::notice("memories match, but none fits; raise --token-budget");
        }
        let asked = settings.command().and_then(|command| {
            let is_wanted = !self.raw && !command.is_empty() && !subgraph.facts.is_empty();
            is_wanted
                .then(|| {
                    Ok((
                        subgraph.ask(&question, &command, settings.timeout())?,
                        command[0].clone(),
                    ))
                })
                .transpose()
        });
        let (answer, model) = asked
            .inspect_err(|error| output::notice(&error.message))
            .unwrap_or_default()
            .unzip();
        let unknown = answer
            .as_deref()
            .map(|answer| subgraph.unknown_citations(answer, &domains))
            .unwrap_or_default();
        if !unknown.is_empty() {
            output::notice(&format!(
                "the answer cites memories that it was not given: {}",
                unknown.join(", ")
            ));
        }
        let object = json!({
            "question": question, "answer": answer, "model": model, "memories": memories,
            "edges": subgraph.links, "unknown_citations": unknown,
        });
        app.out.either(&object, |out| match &answer {
            Some(answer) => out.line(answer),
            None => print_facts(out, &subgraph),
        })
    }
}

fn print_facts(out: &mut output::Output, subgraph: &Subgraph) {
    render::mention_if_empty(out, &subgraph.facts);
    if !subgraph.facts.is_empty() {
        out.line(&subgraph.text());
        out.styled(&[(
            FAINT,
            "\nNo model wrote this. These are the memories that bear on the question, and \
            the edges between them.",
        )]);
    }
}

/// Suggests a value for `query.command`, if the user has set none and a suitable program is installed.
pub fn offer_command() -> Result<()> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let is_there = |program: &str| {
        folders.iter().any(|folder| {
            folder
                .join(program)
                .with_extension(std::env::consts::EXE_EXTENSION)
                .is_file()
        })
    };
    let mut commands = ["claude -p", "ollama run MODEL", "llm"].into_iter();
    if let Some(command) = commands.find(|command| command.split(' ').next().is_some_and(is_there))
        && UserConfig::load()?.query.command()?.is_empty()
    {
        output::notice(&format!(
            "to have `graph query` answer in prose, add this to {}:\n  [query]\n  \
                command = \"{command}\"",
            user_config::path()?.display()
        ));
    }
    Ok(())
}
