//! Which memories a query is about, and in which order.

use rusqlite::types::Value as Sql;

use super::database::Id;
use super::names::tag_mark;
use crate::format::{Key, Kind, slug};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Live,
    Archived,
    Any,
}

impl State {
    /// The state that an `--archived` flag selects.
    pub fn archived_if(flag: bool) -> Self {
        if flag { Self::Archived } else { Self::Live }
    }
}

/// A selection of memories. Each part that is set must hold. Within a list, any one item will do.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub domains: Vec<String>,
    pub kinds: Vec<Kind>,
    /// Whether a rule that is `on_request` passes, even if `kinds` has no rules.
    pub or_on_request: bool,
    pub tags: Vec<String>,
    pub ids: Option<Vec<Id>>,
    pub state: State,
    /// `since` and `until` bound the time at which a memory happened, or else was recorded. If `by` selects
    /// agents, they bound the time of its last change.
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub except_domains: Vec<String>,
    pub max_chars: Option<usize>,
    pub by: Option<Author>,
    /// The name of the only store to select from.
    pub store: Option<String>,
    /// Whether all of the project store's memories pass the domain filters, or none does. With None, they are
    /// filtered like any others.
    pub project: Option<bool>,
}

#[derive(Debug, Clone, Copy)]
pub enum Order {
    NewestFirst,
    OldestFirst,
    LatestUpdateFirst,
    LatestArchivedFirst,
    /// Oldest first, by when a memory happened, or else was recorded.
    AsItHappened,
}

/// Who wrote a memory or made a commit.
#[derive(Debug, Clone, PartialEq)]
pub enum Author {
    Person,
    AnyAgent,
    Agent(String),
}

impl Author {
    /// Reads `me`, `agents`, or the name of one agent.
    pub fn parse(name: &str) -> Self {
        match slug::words(name).as_str() {
            "me" => Self::Person,
            "agent" | "agents" => Self::AnyAgent,
            name => Self::Agent(name.into()),
        }
    }

    pub fn is(&self, agent: Option<&str>) -> bool {
        match self {
            Self::Person => agent.is_none(),
            Self::AnyAgent => agent.is_some(),
            Self::Agent(name) => agent == Some(name),
        }
    }
}

/// The longest list that is written into the query item by item, which helps SQLite to choose an index.
const MAX_SPELLED_OUT: usize = 32;

impl Filter {
    pub fn of_kind(kind: Kind) -> Self {
        Self {
            kinds: vec![kind],
            ..Self::default()
        }
    }

    pub fn in_state(state: State) -> Self {
        Self {
            state,
            ..Self::default()
        }
    }

    pub fn of_domain(domain: &str, state: State) -> Self {
        Self {
            domains: vec![domain.into()],
            ..Self::in_state(state)
        }
    }

    /// A filter for these memories, archived or not.
    pub fn of_ids(ids: impl IntoIterator<Item = Id>) -> Self {
        Self {
            ids: Some(ids.into_iter().collect()),
            state: State::Any,
            ..Self::default()
        }
    }

    /// Whether the filter uses only domain, kind and state, so that the table `counts` can answer it.
    pub fn is_coarse(&self) -> bool {
        matches!(
            self,
            Self {
                domains: _,
                except_domains: _,
                kinds: _,
                or_on_request: false,
                state: _,
                store: _,
                project: _,
                tags,
                ids: None,
                since: None,
                until: None,
                max_chars: None,
                by: None,
            } if tags.is_empty()
        )
    }

    /// A condition on the memories table `m`, and its parameters.
    pub fn sql(&self) -> (String, Vec<Sql>) {
        let (mut parts, mut params) = (Vec::new(), Vec::<Sql>::new());
        // A list goes in as one JSON value, since SQLite limits how many terms a statement may
        // have.
        let listed = |items: serde_json::Value| Sql::from(items.to_string());
        let mut among = |column: &str, negation: &str, mut items: Vec<String>| {
            if items.len() > MAX_SPELLED_OUT {
                parts.push(format!(
                    "{column} {negation} IN (SELECT value FROM json_each(?))"
                ));
                params.push(listed(items.into()));
            } else if !items.is_empty() {
                parts.push(format!(
                    "{column} {negation} IN ({})",
                    vec!["?"; items.len()].join(", ")
                ));
                params.extend(items.drain(..).map(Sql::from));
            }
        };
        among("m.domain", "", self.domains.clone());
        among("m.domain", "NOT", self.except_domains.clone());
        match &self.kinds[..] {
            // The kind is a literal, since SQLite uses a partial index only if the query spells its condition
            // the same way.
            [kind] => parts.push(format!("m.kind = '{}'", kind.name())),
            kinds => among(
                "m.kind",
                "",
                kinds.iter().map(|kind| kind.name().into()).collect(),
            ),
        }
        if let Some(of_kinds) = parts
            .last_mut()
            .filter(|_| self.or_on_request && !self.kinds.is_empty())
        {
            *of_kinds = format!(
                "({of_kinds} OR EXISTS (SELECT 1 FROM triggers t WHERE t.id = m.id AND t.key = '{}'))",
                Key::OnRequest
            );
        }
        let tags =
            (!self.tags.is_empty()).then(|| self.tags.iter().map(|tag| tag_mark(tag)).collect());
        let [since, until] = match self.by {
            Some(Author::AnyAgent | Author::Agent(_)) => ["m.updated >= ?", "m.updated <= ?"],
            _ => [
                "coalesce(m.occurred, m.created) >= ?",
                "coalesce(m.occurred, m.created) <= ?",
            ],
        };
        let conditions = [
            (
                "m.id IN (SELECT value FROM json_each(?))",
                self.ids.clone().map(|ids| listed(ids.into())),
            ),
            (
                "m.tags != '' AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(m.tags, value))",
                tags.map(listed),
            ),
            (since, self.since.map(Sql::from)),
            (until, self.until.map(Sql::from)),
            (
                "m.chars <= ?",
                self.max_chars.map(|max| Sql::from(max.min(1 << 30) as i64)),
            ),
        ];
        for (condition, value) in conditions {
            parts.extend(value.is_some().then(|| condition.into()));
            params.extend(value);
        }
        match &self.by {
            None => {}
            Some(Author::Person) => parts.push("m.agent IS NULL".into()),
            Some(Author::AnyAgent) => parts.push("m.agent IS NOT NULL".into()),
            Some(Author::Agent(name)) => {
                parts.push("m.agent = ?".into());
                params.push(name.clone().into());
            }
        }
        parts.push(match self.state {
            State::Live => "m.archived IS NULL".into(),
            State::Archived => "m.archived IS NOT NULL".into(),
            State::Any => "1".into(),
        });
        (parts.join(" AND "), params)
    }
}
