//! How the store stands.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::repo_domain::own_domain;
use crate::error::{ErrorKind, Result};
use crate::index;
use crate::index::Column;
use crate::index::{Entry, Filter, Row, State, files};
use crate::session::View;
use crate::store::commit::transaction;
use crate::store::sync::merge::original_of_copy;
use crate::store::sync::remote;
use crate::store::{Allow, BadFile, Failure, HandEdit, Upstream};

#[derive(Debug, Serialize)]
pub struct Status {
    pub store: String,
    /// Live ones.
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
    /// In commits, as of the last fetch.
    pub ahead: Option<usize>,
    pub behind: Option<usize>,
    pub sync_error: Option<Failure>,
    /// How many memories wait for review.
    pub unreviewed: usize,
    /// The code repository that the user is in, and its domain.
    pub repo: Option<String>,
    pub domain: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Duplicate {
    pub slug: String,
    pub paths: Vec<String>,
}

pub fn status(view: &View) -> Result<Status> {
    let kinds = BTreeMap::from_iter(view.index.count_by(Column::Kind, &Filter::default())?);
    let (pending, blocked) = match pending_edits(view) {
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
        conflicts: conflict_names(view)?,
        blocked,
        remote: upstream.map(|upstream| upstream.url),
        ahead: distance.map(|(ahead, _)| ahead),
        behind: distance.map(|(_, behind)| behind),
        sync_error: remote::sync_failure(view.store),
        unreviewed: index::unreviewed(view.index)?.len(),
        repo: view.repo().map(|repo| repo.name()),
        domain: view.repo().map(|repo| own_domain(view, repo)).transpose()?,
    })
}

/// Archived ones included.
pub fn count_all(view: &View) -> Result<usize> {
    view.index.count(&Filter::in_state(State::Any))
}

/// The hand edits that wait for a commit. Fails if the repository cannot be written.
pub fn pending_edits(view: &View) -> Result<Vec<HandEdit>> {
    let mut edits = hand_edits(view)?;
    edits.retain(|edit| !edit.is_excluded());
    Ok(edits)
}

/// The same, with the edits that git is told to overlook.
pub fn hand_edits(view: &View) -> Result<Vec<HandEdit>> {
    if !view.session.exists() {
        return Ok(Vec::new());
    }
    let git = view.store.git()?;
    transaction::check_writable(&git)?;
    view.session.find_hand_edits(
        &git,
        files::unchecked(view.index, &git)?.candidates(),
        Allow::default(),
    )
}

pub fn conflicted(view: &View) -> Result<Vec<Entry>> {
    view.index.entries(view.index.conflicted()?)
}

/// The files that hold the other side of something that is no memory, or could not be merged.
pub fn kept_copies(view: &View) -> Result<Vec<String>> {
    let mut copies = files::kept_copies(view.index)?;
    copies.retain(|copy| original_of_copy(copy).is_some());
    Ok(copies)
}

/// Slugs, and the paths of kept copies.
pub fn conflict_names(view: &View) -> Result<Vec<String>> {
    Ok(view
        .index
        .conflicted()?
        .into_iter()
        .map(|row| row.slug)
        .chain(kept_copies(view)?)
        .collect())
}

/// The paths whose files differ from the last commit.
pub fn uncommitted(view: &View) -> Result<HashSet<String>> {
    Ok(hand_edits(view)?
        .into_iter()
        .map(|edit| edit.path)
        .collect())
}
