//! What a sync did.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::Result;
use crate::format::{Kind, wording};
use crate::store::commit::reads;
use crate::store::git::changes;
use crate::store::{Change, Git, Oid};

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    pub remote: String,
    pub branch: String,
    pub arrived: Vec<Arrival>,
    /// How many files the remote gained, lost or had changed.
    pub sent: usize,
    /// Rules that arrived new or changed.
    pub rules: Vec<String>,
    pub conflicts: Vec<String>,
    pub notes: Vec<String>,
    /// The branch on which changes wait for review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
    /// Whether this was a dry run, in which case the other fields tell what a sync would do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to_send: Vec<String>,
    /// Whether this clone has repeated an erasure that another clone made.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub followed_erasure: bool,
}

#[derive(Debug, Serialize)]
pub struct Arrival {
    pub slug: Option<String>,
    pub path: String,
    pub change: Change,
    /// For a rule, what it now says.
    #[serde(skip)]
    pub rule: Option<String>,
}

impl Synced {
    pub fn note_arrivals(&mut self, git: &Git, before: Option<Oid>) -> Result<()> {
        self.note_changes(git, before, git.head()?)
    }

    pub fn note_changes(
        &mut self,
        git: &Git,
        before: Option<Oid>,
        after: Option<Oid>,
    ) -> Result<()> {
        let mut deltas = git.diff(before, after)?;
        deltas.retain(|delta| !reads::is_file(&delta.path));
        let mut arrived: BTreeMap<_, _> = self
            .arrived
            .drain(..)
            .map(|arrival| (arrival.path.clone(), arrival))
            .collect();
        for diff in changes::diffs(git, &deltas)? {
            let rule = diff
                .new
                .as_ref()
                .and_then(|file| file.memory())
                .filter(|memory| memory.kind() == Kind::Rule);
            let file = diff.latest();
            let change = arrived
                .get(&file.path)
                .filter(|_| diff.change() == Change::Changed)
                .map_or(diff.change(), |earlier| earlier.change);
            arrived.insert(
                file.path.clone(),
                Arrival {
                    slug: file.slug(),
                    path: file.path.clone(),
                    change,
                    rule: rule.map(|rule| {
                        format!(
                            "{}{}",
                            if rule.is_archived() {
                                "(archived) "
                            } else {
                                ""
                            },
                            wording::statement(rule)
                        )
                    }),
                },
            );
        }
        self.arrived = arrived.into_values().collect();
        self.rules = self
            .arrived
            .iter()
            .filter(|arrival| arrival.rule.is_some())
            .filter_map(|arrival| arrival.slug.clone())
            .collect();
        Ok(())
    }
}
