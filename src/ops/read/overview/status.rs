//! The status of a store: counts, pending edits, conflicts and sync.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::error::{ErrorKind, Result};
use crate::index;
use crate::index::Column;
use crate::index::{Entry, Filter, Row, State, files};
use crate::ops::read::code::repo_domain::own_domain;
use crate::store::commit::transaction;
use crate::store::sync::merge::original_of_copy;
use crate::store::sync::remote;
use crate::store::{BadFile, Failure, HandEdit, Role, Upstream};
use crate::stores::{StoreView, View};
use crate::text::count;

#[derive(Debug, Serialize)]
pub struct Status {
    pub store: String,
    /// The number of live memories.
    pub memories: usize,
    pub archived: usize,
    pub domains: usize,
    pub kinds: BTreeMap<String, usize>,
    pub pending: Vec<HandEdit>,
    pub bad_files: Vec<BadFile>,
    pub duplicates: Vec<Duplicate>,
    pub conflicts: Vec<String>,
    /// Why writes are refused.
    pub blocked: Option<String>,
    pub remote: Option<String>,
    /// The number of commits ahead of the remote, as of the last fetch. `behind` counts the other way.
    pub ahead: Option<usize>,
    pub behind: Option<usize>,
    /// The number of files that differ from the main branch, in a store whose changes go up as proposals.
    pub proposed: Option<usize>,
    pub sync_error: Option<Failure>,
    /// How many memories in force an agent wrote, and no person has reviewed.
    pub unreviewed: usize,
    /// The code repository that the user is in, and its domain.
    pub repo: Option<String>,
    pub domain: Option<String>,
}

impl Status {
    /// What waits for the user, if anything does.
    pub fn in_brief(&self) -> Option<String> {
        let held = self.pending.iter().filter(|edit| edit.objection.is_some());
        let counts = [
            (self.bad_files.len(), "bad file"),
            (held.count(), "held edit"),
            (self.conflicts.len(), "conflict"),
            (self.ahead.unwrap_or(0), "unsent commit"),
            (self.proposed.unwrap_or(0), "proposed change"),
            (usize::from(self.sync_error.is_some()), "failed sync"),
        ];
        let parts: Vec<_> = counts
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun))
            .collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

#[derive(Debug, Serialize)]
pub struct Duplicate {
    pub slug: String,
    pub paths: Vec<String>,
}

/// The status of the first store.
pub fn status(everywhere: &View) -> Result<Status> {
    let view = everywhere.first();
    let kinds = BTreeMap::from_iter(view.index.count_by(Column::Kind, &Filter::default())?);
    let (pending, blocked) = match pending_edits(&view) {
        Ok(pending) => (pending, None),
        Err(error) if error.kind == ErrorKind::Failed => (Vec::new(), Some(error.to_string())),
        Err(error) => return Err(error),
    };
    let past = view.past().ok().flatten();
    let upstream = past
        .as_ref()
        .and_then(|(git, _)| Upstream::of(git, &git.branch().ok()??));
    let distance = past
        .as_ref()
        .zip(upstream.as_ref())
        .and_then(|((git, head), upstream)| match upstream.tip(git).ok()? {
            Some(tip) => git.ahead_behind(*head, tip).ok(),
            None => Some((git.commits(*head).count(), 0)),
        });
    let proposes = view.store.role == Role::Shared { proposes: true };
    let proposed = past
        .as_ref()
        .zip(upstream.as_ref())
        .filter(|_| proposes)
        .and_then(|((git, head), upstream)| {
            let base = git.merge_bases(*head, upstream.tip(git).ok()??).ok()?.pop();
            Some(git.diff(base, Some(*head)).ok()?.len())
        });
    let duplicate = |rows: Vec<Row>| Duplicate {
        slug: rows[0].slug.clone(),
        paths: rows.into_iter().map(|row| row.path).collect(),
    };
    Ok(Status {
        store: view.store.root.display().to_string(),
        memories: kinds.values().sum(),
        archived: view.index.count(&Filter::in_state(State::Archived))?,
        domains: view
            .index
            .count_by(Column::Domain, &Filter::default())?
            .len(),
        kinds,
        pending,
        bad_files: view.bad_files()?,
        duplicates: view
            .index
            .duplicates()?
            .into_iter()
            .map(duplicate)
            .collect(),
        conflicts: conflict_names(&view)?,
        blocked,
        remote: upstream.map(|upstream| upstream.url),
        // The commits of a store that proposes never reach the main branch themselves.
        ahead: distance.map(|(ahead, _)| if proposes { 0 } else { ahead }),
        proposed,
        behind: distance.map(|(_, behind)| behind),
        sync_error: remote::sync_failure(view.store),
        unreviewed: index::unreviewed(everywhere.index)?
            .iter()
            .filter(|row| !row.superseded && !row.broken)
            .count(),
        repo: view.repo().map(|repo| repo.name()),
        domain: view
            .repo()
            .map(|repo| own_domain(everywhere, repo))
            .transpose()?,
    })
}

/// The number of memories in the first store, archived ones included.
pub fn count_all(view: &View) -> Result<usize> {
    view.first().index.count(&Filter::in_state(State::Any))
}

/// The hand edits that wait for a commit. Fails if the repository cannot be written.
pub fn pending_edits(view: &StoreView) -> Result<Vec<HandEdit>> {
    let mut edits = hand_edits(view)?;
    edits.retain(|edit| !edit.is_excluded());
    Ok(edits)
}

/// All uncommitted edits, also those that git is told to overlook.
pub fn hand_edits(view: &StoreView) -> Result<Vec<HandEdit>> {
    // The user commits the project store, with the code.
    if !view.exists() || view.store.role == Role::Project {
        return Ok(Vec::new());
    }
    let git = view.store.git()?;
    transaction::check_writable(&git)?;
    view.hand_edits(
        &git,
        files::unchecked(view.index.first(), &git)?.candidates(),
    )
}

pub fn conflicted(view: &View) -> Result<Vec<Entry>> {
    view.index.entries(view.index.conflicted()?)
}

/// The paths of the copies in which a merge kept the other side, for files that are not memories or could not
/// be merged.
pub fn kept_copies(view: &View) -> Result<Vec<String>> {
    let mut copies = files::kept_copies(view.index.first())?;
    copies.retain(|copy| original_of_copy(copy).is_some());
    Ok(copies)
}

/// The names of the memories that have conflicts, and the paths of kept copies.
pub fn conflict_names(view: &View) -> Result<Vec<String>> {
    Ok(view
        .index
        .conflicted()?
        .into_iter()
        .map(|row| row.name())
        .chain(kept_copies(view)?)
        .collect())
}

/// The paths of the hand edits that the next write or sync commits.
pub fn committable(view: &StoreView) -> Result<Vec<String>> {
    let edits = hand_edits(view)?.into_iter();
    Ok(edits
        .filter(|edit| edit.objection.is_none())
        .map(|edit| edit.path)
        .collect())
}

/// The paths whose files differ from the last commit.
pub fn uncommitted(view: &StoreView) -> Result<HashSet<String>> {
    Ok(hand_edits(view)?
        .into_iter()
        .map(|edit| edit.path)
        .collect())
}
