//! Search, and the last-read stamps that it leaves.

use super::semantic::{reranker, similarities};
use crate::error::{self, Result};
use crate::format::Kind;
use crate::index::Row;
use crate::index::{Entry, State};
use crate::ops::read::code::repo_domain::repo_domains;
use crate::search::{Hit, Matching, is_identifier, query};
use crate::store::commit::reads;
use crate::stores::usage::{self, Use};
use crate::stores::{Selection, View};

#[derive(Debug, Clone, Default)]
pub struct Query {
    /// The text to search for. If it is empty, the newest memories are the hits.
    pub text: String,
    pub selection: Selection,
    pub limit: usize,
    /// Whether the text is matched as a literal substring.
    pub exact: bool,
    /// Match by words alone, and leave the model out.
    pub lexical: bool,
}

impl Query {
    pub fn new(text: impl Into<String>, selection: Selection, limit: usize) -> Self {
        Self {
            text: text.into(),
            selection,
            limit,
            ..Self::default()
        }
    }
}

/// Searches, and stamps the notes that it returns as read.
pub fn recall(view: &View, query: &Query) -> Result<Vec<Hit>> {
    let hits = search(view, query)?;
    stamp_reads(view, hits.iter().map(|hit| &hit.entry));
    Ok(hits)
}

pub fn search(view: &View, query: &Query) -> Result<Vec<Hit>> {
    let filter = view.filter(&query.selection)?;
    match query.exact || query.text.trim().is_empty() {
        true => query::literal(
            view.index,
            if query.exact { &query.text } else { "" },
            &filter,
            query.limit,
        ),
        false => {
            let asks_model = !query.lexical && !is_identifier(query.text.trim());
            let meaning = if asks_model {
                similarities(view, &query.text)?
            } else {
                None
            };
            let reranker = asks_model.then(|| reranker(view)).flatten();
            let repo = view.repo().filter(|_| query.selection.domain.is_none());
            let preferred = repo
                .map(|repo| repo_domains(view, repo))
                .transpose()?
                .unwrap_or_default();
            query::ranked(
                view.index,
                &query.text,
                &filter,
                query.limit,
                &Matching {
                    spelling: true,
                    meaning: meaning.as_ref(),
                    reranker: reranker.as_deref(),
                    preferred: &preferred,
                },
            )
        }
    }
}

pub fn stamp_reads<'a>(view: &View, entries: impl IntoIterator<Item = &'a Entry>) {
    let entries: Vec<_> = entries.into_iter().collect();
    note_opened(view, entries.iter().map(|entry| &entry.row));
    let notes = entries
        .into_iter()
        .filter(|entry| entry.row.kind.is_note() && entry.row.is_own());
    reads::stamp(
        view.first().store,
        &notes
            .map(|entry| entry.row.slug.clone())
            .collect::<Vec<_>>(),
        view.now,
    );
}

/// The decisions that contain a text literally. No looser match is safe for choosing what to delete.
pub fn decisions_holding(view: &View, text: &str) -> Result<Vec<Entry>> {
    if text.trim().is_empty() {
        error::bail!("the keyword is empty"; "give a word that the decisions hold");
    }
    let selection = Selection::of(&[Kind::Decision], None).in_state(State::Any);
    let hits = search(
        view,
        &Query {
            text: text.into(),
            selection,
            limit: usize::MAX,
            exact: true,
            ..Query::default()
        },
    )?;
    Ok(hits.into_iter().map(|hit| hit.entry).collect())
}

/// Counts memories as opened, for `stats` and `review`.
pub fn note_opened<'a>(view: &View, rows: impl Iterator<Item = &'a Row>) {
    let opened: Vec<_> = rows.map(Row::name).collect();
    if !opened.is_empty() {
        usage::record(
            view.lead(),
            &Use {
                opened,
                ..Use::default()
            },
        );
    }
}
