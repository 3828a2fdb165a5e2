//! Searches past sessions. They never mix into the ranking of memories.

use std::time::Duration;

use super::access::list_or_notice;
use super::list::Summary;
use crate::error::Result;
use crate::format::Moment;
use crate::format::session::Turn;
use crate::index::Terms;
use crate::index::sessions::DigestRow;
use crate::search::sessions::SessionQuery;
use crate::sessions::{Digests, reference};
use crate::stores::OpenStore;

/// The share of its score that a session of another repository keeps.
const ELSEWHERE_WEIGHT: f64 = 0.5;
/// The most words of a query that `has_match` looks for.
const MAX_MENTIONED_WORDS: usize = 8;

pub struct Found {
    /// The session's summary, with the reference, title and start of the turn that matched. That turn's
    /// files are listed first.
    pub summary: Summary,
    pub turn: Turn,
    pub snippet: String,
    pub score: f64,
}

/// Returns the sessions that match a text, best first and each once. With `is_exact`, a turn matches only
/// if it contains the text literally, in any letter case.
pub fn search(
    store: &OpenStore,
    text: &str,
    is_exact: bool,
    since: Option<Moment>,
    limit: usize,
) -> Result<Vec<Found>> {
    list_or_notice(store, |kept| {
        let (query, mut terms) = (
            SessionQuery::new(&kept.digests.index, text)?,
            Terms::default(),
        );
        let weight = |row: &DigestRow| match &kept.here {
            _ if since.is_some_and(|since| row.ended < since.unix()) => 0.0,
            Some(here) if !here.is(&row.place) => ELSEWHERE_WEIGHT,
            _ => 1.0,
        };
        let hits: Vec<_> = match is_exact || text.trim().is_empty() {
            true => kept
                .digests
                .index
                .newest(usize::MAX, |row| weight(row) > 0.0)?
                .into_iter()
                .map(|row| (row, None, 1.0))
                .collect(),
            false => query
                .ranked(limit, weight)
                .into_iter()
                .map(|hit| (hit.row, Some(hit.turn), hit.score))
                .collect(),
        };
        let (mut found, literal) = (Vec::new(), text.trim().to_lowercase());
        for (row, number, score) in hits {
            if found.len() == limit {
                break;
            }
            let Some(digest) = kept.digests.read(&row.name)? else {
                continue;
            };
            let number = number.or_else(|| {
                digest
                    .turns
                    .iter()
                    .position(|turn| turn.words().to_lowercase().contains(&literal))
            });
            let Some((turn, whole)) = number
                .and_then(|number| digest.turns.get(number))
                .zip(Summary::of(&row.name, &digest, |_, _| true))
            else {
                continue;
            };
            let others = whole
                .files
                .iter()
                .filter(|file| !turn.edited.contains(file));
            let files = turn.edited.iter().chain(others).cloned().collect();
            let summary = Summary {
                reference: reference(&row.name, number),
                title: turn.title(),
                started: turn.time,
                files,
                ..whole
            };
            found.push(Found {
                summary,
                snippet: query.snippet(&turn.words(), &mut terms),
                turn: turn.clone(),
                score,
            });
        }
        Ok(found)
    })
}

/// Whether a turn of a past session has all the words of a text. No transcript is read, so that a search of
/// memories stays quick.
pub fn has_match(store: &OpenStore, text: &str) -> bool {
    let look = || {
        let digests =
            Digests::existing(&store.settings().kept_sessions()?, Duration::ZERO).ok()??;
        let mut terms = Terms::default().significant(text);
        terms.truncate(MAX_MENTIONED_WORDS);
        digests.index.has_turn_with(&terms).ok()
    };
    !text.trim().is_empty() && look() == Some(true)
}
