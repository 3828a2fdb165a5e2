//! The empty commit by which other clones learn that a history was rewritten on purpose.
//!
//! A notice holds the marker's tag, whether a text or files were erased, and the id of its own parent. That
//! id shows that nothing has rewritten the history since. A notice holds no hash of anything old, since a
//! hash could be used to test guesses at the text. If an erased file held the marker of an earlier erasure,
//! the notice also says where that marker stood (see [`MarkerPlace`]).

use super::rewrite::Rewriter;
use crate::error::Result;
use crate::format::marker;
use crate::ops::erase::rules::marker_place::MarkerPlace;
use crate::store::commit::message::{ERASED, MARKER};
use crate::store::commit::{Message, Operation, Parsed, Writer};
use crate::store::git::{Commit, Oid};

const FILES: &str = "files";
/// The prefix of the parent's id in a notice. Without it git filter-repo would update the id, as it does
/// any id that stands as a word by itself.
const PARENT: &str = "parent_";

pub struct Notice {
    pub commit: Commit,
    pub tag: String,
    pub has_files: bool,
    pub earlier_markers: Vec<MarkerPlace>,
}

impl Notice {
    pub fn of(commit: Commit) -> Option<Self> {
        let value = Parsed::new(&commit.message).trailer(ERASED)?.to_owned();
        let [tag, what, parent] = value.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_valid = commit.parents == [parent.strip_prefix(PARENT)?.parse().ok()?]
            && marker::is_marker(&marker::in_slug(tag));
        let earlier_markers = Parsed::new(&commit.message)
            .all(MARKER)
            .filter_map(MarkerPlace::parse)
            .collect();
        is_valid.then(|| Self {
            earlier_markers,
            commit,
            tag: tag.into(),
            has_files: what == FILES,
        })
    }
}

/// Writes a chain of notice commits on top of `parent`, one for each erasure. Returns the last commit,
/// which no branch points to yet.
pub fn write(writer: &Writer, rewriter: &Rewriter, mut parent: Oid) -> Result<Oid> {
    for erasure in rewriter.eraser.erasures() {
        let (what, summary) = match erasure.has_files() {
            true => (FILES, "files, and their history".into()),
            false => (
                "text",
                format!("a text, which is now {}", marker::in_text(&erasure.tag)),
            ),
        };
        let mut message = Message::new(Operation::Erase, &summary);
        message
            .trailers
            .push((ERASED, format!("{} {what} {PARENT}{parent}", erasure.tag)));
        for place in &erasure.earlier_markers {
            let place = MarkerPlace {
                commit: rewriter.new_id(place.commit),
                ..place.clone()
            };
            message.trailers.push((MARKER, place.to_string()));
        }
        let (commit, objects) = writer.write_loose(&[parent], &[], &message)?;
        crate::platform::flush(objects)?;
        parent = commit;
    }
    Ok(parent)
}
