//! The arguments that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;

use crate::error::Result;
use crate::format::{Edge, Key, Kind, Memory, Relation, Value, split_commas};
use crate::index::State;
use crate::ops::write::Draft;
use crate::store::Allow;
use crate::stores::Selection;

#[derive(Args, Clone, Default)]
pub struct Global {
    /// Use this store, and not $MEMREPO_DIR or the default
    #[arg(long, global = true, value_name = "DIR|NAME", value_parser = crate::cli::user_config::path_parser(), display_order = 900)]
    pub store: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 901)]
    pub json: bool,
}

/// A list given as one comma-separated argument. `""` is the empty list.
#[derive(Debug, Clone, Default)]
pub struct Words(pub Vec<String>);

impl FromStr for Words {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut seen = std::collections::HashSet::new();
        Ok(Self(
            split_commas(text)
                .into_iter()
                .filter(|word| seen.insert(*word))
                .map(str::to_owned)
                .collect(),
        ))
    }
}

impl Words {
    /// The words of all the lists, since a list flag may be given several times.
    pub fn all(lists: &[Self]) -> Vec<String> {
        lists.iter().flat_map(|list| list.0.clone()).collect()
    }

    /// The words of all the lists as a front matter value. None if the flag was not given.
    pub fn given(lists: &[Self]) -> Option<Value> {
        (!lists.is_empty()).then(|| Self::all(lists).into())
    }

    pub fn kinds(lists: &[Self]) -> Result<Vec<Kind>> {
        Self::all(lists)
            .iter()
            .map(|name| Kind::parse(name))
            .collect()
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct Secrets {
    /// Write the text even if it looks like a key or a token
    #[arg(long, display_order = 800)]
    allow_secret: bool,
}

impl From<Secrets> for Allow {
    fn from(flags: Secrets) -> Self {
        Self {
            secret: flags.allow_secret,
            ..Self::default()
        }
    }
}

/// The memory that a command is about.
#[derive(Args)]
pub struct Target {
    /// A slug, alias, path or title
    #[arg(value_name = "REF")]
    pub reference: String,
}

/// The flags of every command that lists one kind of memory.
#[derive(Args)]
pub struct Listing {
    /// Only this domain
    #[arg(long)]
    pub domain: Option<String>,
    /// List the archived ones instead
    #[arg(long)]
    pub archived: bool,
}

impl Listing {
    pub fn selection(&self, kinds: &[Kind]) -> Selection {
        let state = State::archived_if(self.archived);
        Selection::of(kinds, self.domain.as_deref()).in_state(state)
    }
}

/// The flags of every command that creates a memory.
#[derive(Args)]
pub struct New {
    /// Tags to find it by, separated by commas
    #[arg(long, value_name = "A,B", display_order = 700)]
    pub tags: Vec<Words>,
    /// The memory that this one replaces
    #[arg(long, value_name = "REF", display_order = 701)]
    pub supersedes: Vec<String>,
    /// The code that it is about. The memory is marked when that code changes
    #[arg(long, value_name = "PATH[#SYMBOL],...", display_order = 701)]
    pub cites: Vec<Words>,
    /// Write it to this store, and not to your own
    #[arg(long, value_name = "STORE", display_order = 702)]
    pub to: Option<String>,
    #[command(flatten)]
    pub secrets: Secrets,
}

impl New {
    pub fn draft(&self, domain: Option<&str>, memory: Memory) -> Draft {
        let edges = self
            .supersedes
            .iter()
            .map(|old| Edge::new(Relation::Supersedes, old))
            .collect();
        Draft {
            edges,
            cites: Words::all(&self.cites),
            ..Draft::in_domain(domain, memory.with(Key::Tags, Words::all(&self.tags)))
        }
    }
}

#[derive(Args)]
pub struct Narrow {
    /// Only this domain
    #[arg(long)]
    domain: Option<String>,
    /// Only these kinds
    #[arg(long, value_name = "A,B")]
    kind: Vec<Words>,
    /// Only memories with one of these tags
    #[arg(long, value_name = "A,B")]
    tag: Vec<Words>,
}

impl Narrow {
    pub fn selection(&self) -> Result<Selection> {
        Ok(Selection {
            tags: Words::all(&self.tag),
            ..Selection::of(&Words::kinds(&self.kind)?, self.domain.as_deref())
        })
    }
}
