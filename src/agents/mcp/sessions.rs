//! What `search`, `recall`, `history` and `audit` answer about past sessions, and the prompt that goes
//! through them.

use serde_json::{Value as Json, json};

use crate::error::Result;
use crate::format::Moment;
use crate::ops::read::{Capped, extended};
use crate::ops::sessions::{self, Listing, QUOTATION, Summary};
use crate::ops::upkeep::{self, HOW_TO_GO_THROUGH};
use crate::stores::View;
use crate::text::shorten_middle;

pub const PROMPT: &str = "go-through-past-sessions";
/// `recall` gives about this much of a session at a time.
const RECALL_CHARS: usize = 8_000;
const MAX_ITEMS: usize = 10;

fn node(summary: &Summary) -> Json {
    let own = json!({ "id": summary.reference, "label": summary.title, "occurred_at": Moment::At(summary.started) });
    let mut node = extended(own, summary.facts());
    for key in ["files", "commits"] {
        node[key]
            .as_array_mut()
            .into_iter()
            .for_each(|items| items.truncate(MAX_ITEMS));
    }
    node
}

pub fn search(view: &View, query: &str, is_exact: bool, limit: usize) -> Result<Json> {
    let Capped { items, truncated } = Capped::new(
        sessions::search(view.lead(), query, is_exact, None, limit + 1)?,
        limit,
    );
    let nodes = items
        .iter()
        .map(|hit| extended(node(&hit.summary), json!({ "snippet": hit.snippet })));
    Ok(
        json!({ "note": QUOTATION, "nodes": nodes.collect::<Json>(), "edges": [], "truncated": truncated }),
    )
}

pub fn recall(view: &View, id: &str) -> Result<Json> {
    let shown = sessions::show(view.lead(), id)?;
    let (text, next) = shown.text(RECALL_CHARS);
    let text = json!({ "description": shorten_middle(&text, 3 * RECALL_CHARS), "turns": shown.turns.len() });
    Ok(
        json!({ "note": QUOTATION, "node": extended(node(&shown.summary), text), "edges": [], "next": next }),
    )
}

/// The fields about past sessions that the `history` tool adds to its answer. Null if sessions are not kept,
/// unless the call asks for them by giving `file`.
pub fn history(view: &View, listing: Listing) -> Result<Json> {
    if view.settings().kept_sessions().is_none() && listing.file.is_none() {
        return Ok(Json::Null);
    }
    let limit = listing.limit.unwrap_or(usize::MAX - 1);
    let found = sessions::list(
        view.lead(),
        &Listing {
            limit: Some(limit + 1),
            ..listing
        },
    )?;
    let Capped { items, truncated } = Capped::new(found, limit);
    let nodes = items
        .iter()
        .map(|one| extended(node(one), json!({ "last_asked": one.last_asked })));
    Ok(
        json!({ "sessions": nodes.collect::<Json>(), "sessions_truncated": truncated, "sessions_note": QUOTATION }),
    )
}

pub fn unsaved(view: &View, limit: usize) -> Result<Json> {
    let found = upkeep::unsaved(view, limit)?;
    Ok(
        json!({ "instructions": HOW_TO_GO_THROUGH, "results_truncated": found.len() == limit, "candidates": found }),
    )
}
