//! The commands under "Find" in `help --all`.

use clap::Args;
use serde_json::json;

use super::{browse, graph, history, overview, sessions};
use crate::cli::app::{App, own_store};
use crate::cli::args::Narrow;
use crate::cli::render;
use crate::cli::shared::{list, query_text, recall};
use crate::cli::table::commands;
use crate::error::{Result, bail};
use crate::format::{Source, time};
use crate::index::{Author, State};
use crate::ops::read::{self, Query};
use crate::ops::sessions as past;
use crate::stores::Selection;

commands! {
    #[command(visible_alias = "search")]
    Recall(Recall),
    Show(Show),
    List(List),
    Orient(overview::Orient),
    /// Ask, follow and draw the graph, and purge stale notes
    #[command(subcommand)]
    Graph(graph::Graph),
    Log(history::Log),
    Sessions(sessions::Sessions),
    Browse(browse::Browse),
    /// Install the model for search by meaning
    #[cfg(feature = "model")]
    #[command(subcommand)]
    Model(super::model::Model),
}

/// Search memories, best match first. Also called `search`
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo recall \"how do we store money?\" --domain billing")]
pub struct Recall {
    /// Words or a question. With none, the newest memories are shown
    query: Vec<String>,
    /// The query, as a flag
    #[arg(long, allow_hyphen_values = true)]
    keyword: Option<String>,
    #[command(flatten)]
    narrow: Narrow,
    /// Only this memory
    #[arg(long, value_name = "REF")]
    slug: Option<String>,
    /// Only memories that cite or mention this file, or whose paths match it
    #[arg(long, value_name = "PATH", conflicts_with = "slug")]
    file: Option<String>,
    /// The most hits to show
    #[arg(long, short = 'n', default_value_t = 10)]
    limit: usize,
    /// Show each hit whole, and not only the passage that matches
    #[arg(long)]
    full: bool,
    /// Only memories from this date on, or from the last period such as `7d`. The date is when one occurred, or else when it was created. If --by selects agents, it is the last change
    #[arg(long, value_name = "DATE|AGE")]
    since: Option<String>,
    /// Match the query as a literal text, ignoring letter case
    #[arg(long)]
    exact: bool,
    /// Match by words alone, and not by meaning
    #[arg(long)]
    lexical: bool,
    /// Read only this store. `sessions` searches your agents' past sessions
    #[arg(long, value_name = "STORE")]
    from: Option<String>,
    /// Search archived memories too
    #[arg(long)]
    archived: bool,
}

impl Recall {
    pub fn run(self, app: &mut App) -> Result<()> {
        if self.from.is_some()
            && past::is_meant(&App::settings(&own_store()?)?, self.from.as_deref())
        {
            return self.search_sessions(app);
        }
        app.read_only(self.from.clone())?;
        let state = if self.archived {
            State::Any
        } else {
            State::Live
        };
        let among = self
            .file
            .map(|file| app.stores()?.read(|view| read::about_file(view, &file)));
        let (among, now) = (among.transpose()?, app.stores()?.first().now());
        let only = self
            .slug
            .map(|slug| app.stores()?.read(|view| read::expanded(view, &slug)));
        let selection = Selection {
            among,
            only: only.transpose()?,
            since: self
                .since
                .map(|text| time::date_or_ago(now, &text))
                .transpose()?,
            state,
            ..self.narrow.selection()?
        };
        let text = query_text(app, self.query, self.keyword)?;
        let query = Query {
            text,
            selection,
            limit: self.limit,
            exact: self.exact,
            lexical: self.lexical,
        };
        recall(app, &query, self.full)?;
        let store = app.stores()?.first();
        if self.from.is_none() && past::has_match(store, &query.text) {
            store.notice("past sessions match too; `--from sessions` searches them".into());
        }
        Ok(())
    }

    fn search_sessions(self, app: &mut App) -> Result<()> {
        let Selection {
            domain,
            kinds,
            tags,
            ..
        } = self.narrow.selection()?;
        if domain.is_some()
            || !kinds.is_empty()
            || !tags.is_empty()
            || self.slug.is_some()
            || self.file.is_some()
        {
            bail!("past sessions cannot be searched by domain, kind, tag, slug or file"; "leave that out; `memrepo sessions --file PATH` lists those that changed a file");
        }
        let text = query_text(app, self.query, self.keyword)?;
        let store = app.stores()?.first();
        let since = self
            .since
            .map(|text| time::date_or_ago(store.now(), &text))
            .transpose()?;
        let hits = past::search(store, &text, self.exact, since, self.limit)?;
        sessions::print_hits(&mut app.out, &hits, self.full)
    }
}

/// Show a memory with all its fields and edges
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo show billing.store-money-as-integer-cents")]
pub struct Show {
    /// A slug or its beginning, an alias, a path, a title, or a past session as `sessions:REF`
    #[arg(value_name = "REF")]
    reference: String,
    /// Print its file as it is
    #[arg(long)]
    raw: bool,
    /// Show it as it was at this date or commit
    #[arg(long, value_name = "DATE|COMMIT")]
    at: Option<String>,
}

impl Show {
    pub fn run(self, app: &mut App) -> Result<()> {
        if self.at.is_none() && past::is_reference(app.stores()?.settings(), &self.reference) {
            return sessions::show(app, &self.reference, self.raw);
        }
        let mut file = None;
        app.read(|view, out| {
            let expand = if self.at.is_some() {
                read::expanded_in_history
            } else {
                read::expanded
            };
            let reference = &expand(view, &self.reference)?;
            let Some(when) = &self.at else {
                let entry = view.get(reference)?;
                read::note_opened(view, std::iter::once(&entry.row));
                if !self.raw {
                    return render::whole(view, out, &entry);
                }
                file = view.of(&entry.row.store).store.read(&entry.row.path)?;
                return Ok(());
            };
            let memory = read::as_of(view, reference, when)?;
            if self.raw {
                file = Some(memory.source.encode());
                return Ok(());
            }
            let store = view.home(reference).0.name;
            out.either(&read::memory_object(view, store, &memory)?, |out| {
                render::memory(out, &memory, &memory.slug(), &format!(" [as of {when}]"));
                memory
                    .edges()
                    .iter()
                    .for_each(|edge| out.line(&format!("→ {} {}", edge.rel, edge.to)));
            })
        })?;
        match file {
            Some(bytes) if app.out.json => app
                .out
                .either(&json!({ "file": Source::decode(&bytes).text }), |_| {}),
            Some(bytes) => app.out.raw(&bytes),
            None => Ok(()),
        }
    }
}

/// List memories, newest first
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo list --kind decision --since 2026-03-01")]
pub struct List {
    #[command(flatten)]
    narrow: Narrow,
    /// Only memories from this date on, or from the last period such as `7d`. The date is when one occurred, or else when it was created. If --by selects agents, it is the last change
    #[arg(long, value_name = "DATE|AGE")]
    since: Option<String>,
    /// Only memories up to and including this date, dated as for --since
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Only what this agent wrote, such as claude-code. `agents` means any agent, and `me` what no agent wrote
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    /// Read only this store
    #[arg(long, value_name = "STORE")]
    from: Option<String>,
    /// List the archived ones instead
    #[arg(long)]
    archived: bool,
    /// The most to list
    #[arg(long, short = 'n')]
    limit: Option<usize>,
}

impl List {
    pub fn run(self, app: &mut App) -> Result<()> {
        app.read_only(self.from)?;
        let now = app.stores()?.first().now();
        let date =
            |text: Option<String>| text.map(|text| time::date_or_ago(now, &text)).transpose();
        let state = State::archived_if(self.archived);
        list(
            app,
            &Selection {
                since: date(self.since)?,
                until: date(self.until)?,
                by: self.by.as_deref().map(Author::parse),
                state,
                ..self.narrow.selection()?
            },
            self.limit,
        )
    }
}
