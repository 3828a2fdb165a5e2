//! What the commits say about the past.

use std::collections::HashMap;

use super::changes::{self, FileDiff, Version};
use super::object::{Blob, Commit, Delta, Oid};
use super::repo::Git;
use crate::error::Result;
use crate::format::Moment;

pub struct Addition {
    pub commit: Oid,
    pub time: Moment,
    /// The change that added the file, with the path and the content that the file had then.
    pub delta: Delta,
}

/// The commit that first added each of these files, across moves. Uncommitted ones are left out.
pub fn first_committed(
    git: &Git,
    head: Oid,
    paths: &[String],
) -> Result<HashMap<String, Addition>> {
    let mut tree = git.snapshot(Some(head))?;
    // Maps the path that a file had at the commit being visited to its path at `head`.
    let mut sought = HashMap::new();
    for path in paths {
        if tree.get(path)?.is_some() {
            sought.insert(path.clone(), path.clone());
        }
    }
    let mut found = HashMap::new();
    let mut commits = git.commits(head);
    while let Some(commit) = commits.next().filter(|_| !sought.is_empty()).transpose()? {
        let mut deltas = own_changes(git, &commit)?;
        deltas.retain(|delta| {
            delta.new.is_none() || (delta.old.is_none() && sought.contains_key(&delta.path))
        });
        let mut origins = HashMap::new();
        if deltas.iter().any(|delta| delta.new.is_none())
            && deltas.iter().any(|delta| delta.old.is_none())
        {
            let moves = changes::diffs(git, &deltas)?.into_iter();
            origins.extend(moves.filter_map(|diff| Some((diff.new?.path, diff.old?.path))));
        }
        for added in deltas.iter().filter(|delta| delta.old.is_none()) {
            if let Some(current) = sought.remove(&added.path) {
                found.insert(
                    current.clone(),
                    Addition {
                        commit: commit.id,
                        time: commit.time,
                        delta: added.clone(),
                    },
                );
                sought.extend(origins.remove(&added.path).map(|origin| (origin, current)));
            }
        }
    }
    Ok(found)
}

/// What a commit changed. For a merge, that is only what it took from neither side.
pub fn own_changes(git: &Git, commit: &Commit) -> Result<Vec<Delta>> {
    let mut deltas = git.diff(commit.parents.first().copied(), Some(commit.id))?;
    for &other in commit.parents.iter().skip(1) {
        let mut side = git.snapshot(Some(other))?;
        deltas.retain(|delta| side.get(&delta.path).is_ok_and(|blob| blob != delta.new));
    }
    Ok(deltas)
}

pub fn changed_files(git: &Git, commit: &Commit) -> Result<Vec<FileDiff>> {
    changes::diffs(git, &own_changes(git, commit)?)
}

/// The last version of each file that was deleted, and the commit that did it. Newest first.
pub fn deletions(git: &Git, head: Oid) -> impl Iterator<Item = Result<(Commit, Vec<Version>)>> {
    git.commits(head).map(|commit| {
        let commit = commit?;
        let mut deltas = own_changes(git, &commit)?;
        if deltas.iter().all(|delta| delta.new.is_some()) {
            deltas.clear();
        }
        let gone = changes::diffs(git, &deltas)?
            .into_iter()
            .filter(|diff| diff.new.is_none());
        Ok((commit, gone.filter_map(|diff| diff.old).collect()))
    })
}

/// The commits that changed the file which is, or last was, at `path`. Newest first, across moves.
pub fn file_history(
    git: &Git,
    head: Oid,
    path: &str,
) -> impl Iterator<Item = Result<(Commit, FileDiff)>> {
    let mut commits = git.commits(head);
    file_history_among(git, path, move |_| commits.next())
}

/// The commits that changed the file at `path`, as in `file_history`, but among those that `next` yields,
/// newest first. `next` is given each path that the file is known to have had, and may skip the commits that
/// changed none of them.
pub fn file_history_among(
    git: &Git,
    path: &str,
    mut next: impl FnMut(&[&str]) -> Option<Result<Commit>>,
) -> impl Iterator<Item = Result<(Commit, FileDiff)>> {
    let mut places = vec![PathTracker::new(path)];
    let mut slugs = Vec::new();
    let mut visit = move |commit: Commit,
                          places: &mut Vec<PathTracker>|
          -> Result<Option<(Commit, FileDiff)>> {
        let mut changed = false;
        for place in places.iter_mut() {
            changed |= place.changed_in(git, &commit)?;
        }
        if !changed {
            return Ok(None);
        }
        // Other files are read only if they could be the source or target of a move, which saves reading the
        // thousands that an import adds.
        let mut deltas = own_changes(git, &commit)?;
        let is_here = |path: &str| places.iter().any(|place| place.path == path);
        let arrived = deltas
            .iter()
            .any(|delta| is_here(&delta.path) && delta.old.is_none());
        let left = deltas
            .iter()
            .any(|delta| is_here(&delta.path) && delta.new.is_none());
        deltas.retain(|delta| {
            is_here(&delta.path)
                || (arrived && delta.new.is_none())
                || (left && delta.old.is_none())
        });
        // A path that the memory once had may have held another memory at some other time.
        let is_it = |diff: &FileDiff| {
            let file = diff.latest();
            is_here(&file.path) && (file.path == path || slugs.contains(&file.slug()))
        };
        let Some(diff) = changes::diffs(git, &deltas)?.into_iter().find(is_it) else {
            return Ok(None);
        };
        if let Some(old) = diff
            .old
            .as_ref()
            .filter(|old| old.path != diff.latest().path)
        {
            slugs.push(old.slug());
            places.push(PathTracker::new(&old.path));
        }
        Ok(Some((commit, diff)))
    };
    let steps = std::iter::from_fn(move || {
        let commit = next(
            &places
                .iter()
                .map(|place| place.path.as_str())
                .collect::<Vec<_>>(),
        )?;
        Some(commit.and_then(|commit| visit(commit, &mut places)))
    });
    steps.filter_map(Result::transpose)
}

/// Watches one path through history. Most commits leave its top folder alone, and cost one look-up.
struct PathTracker {
    path: String,
    by_commit: HashMap<Oid, Option<Blob>>,
    by_folder: HashMap<Option<Blob>, Option<Blob>>,
}

impl PathTracker {
    fn new(path: &str) -> Self {
        Self {
            path: path.into(),
            by_commit: HashMap::new(),
            by_folder: HashMap::new(),
        }
    }

    fn blob_in(&mut self, git: &Git, commit: Oid) -> Result<Option<Blob>> {
        if let Some(known) = self.by_commit.get(&commit) {
            return Ok(*known);
        }
        let mut tree = git.snapshot(Some(commit))?;
        let folder = tree.entry(self.path.split('/').next().unwrap_or_default())?;
        let blob = self
            .by_folder
            .get(&folder)
            .map_or_else(|| tree.get(&self.path), |known| Ok(*known))?;
        self.by_folder.insert(folder, blob);
        self.by_commit.insert(commit, blob);
        Ok(blob)
    }

    fn changed_in(&mut self, git: &Git, commit: &Commit) -> Result<bool> {
        let blob = self.blob_in(git, commit.id)?;
        for &parent in &commit.parents {
            if self.blob_in(git, parent)? == blob {
                return Ok(false);
            }
        }
        Ok(blob.is_some() || !commit.parents.is_empty())
    }
}
