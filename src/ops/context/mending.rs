//! Asks an agent to mend the memories whose cited code its own edits have changed.

use std::path::PathBuf;

use super::memory_text::short_title;
use crate::code::{CodeRepo, Since};
use crate::error::Result;
use crate::format::citation::{self, Citation};
use crate::ops::read::{self, CodeNews, Finding, Place, may_arrive};
use crate::stores::View;

const MAX_NAMED: usize = 5;

/// The request to mend the memories whose cited code the edits have changed. None if there are none. `base`
/// is the commit at which the edits began.
pub fn request(
    view: &View,
    repo: &CodeRepo,
    edited: &[PathBuf],
    base: Option<&str>,
) -> Result<Option<String>> {
    let files: Vec<_> = edited
        .iter()
        .filter_map(|file| repo.relative(file))
        .collect();
    let mut rows = Vec::new();
    for file in &files {
        let [citing, _] = read::naming_file(view, file)?;
        rows.extend(citing.into_iter().filter(|row| may_arrive(view, row)));
    }
    rows.sort_by_key(|row| row.id);
    rows.dedup_by_key(|row| row.id);
    let since = std::cell::LazyCell::new(|| Since::new(repo, base?).ok());
    // Code that had changed before this session is the person's to review.
    let is_own_change = |found: &&Finding| {
        let place = found.verdict.now.as_deref().unwrap_or(&found.citation.at);
        found.place == Place::Cites
            && files.iter().any(|file| file == citation::split(place).0)
            && since.as_ref().is_none_or(|since| {
                since.changed(&Citation {
                    at: place.into(),
                    ..found.citation.clone()
                })
            })
    };
    let mut lines = Vec::new();
    for row in rows {
        if lines.len() < MAX_NAMED
            && let Some(found) = CodeNews::of(view, &view.entry(&row)?)
                .alarms()
                .find(is_own_change)
        {
            lines.push(format!(
                "\n- {} [{}]: {}",
                short_title(&row),
                row.name(),
                found.sentence()
            ));
        }
    }
    Ok((!lines.is_empty()).then(|| {
        format!(
            "Your edits have changed code that these memories cite. For each, call the memrepo tool `revise` with `cites` \
             again, and with new text if it no longer holds. If it has lost its point, `forget` it:{}",
            lines.concat()
        )
    }))
}
