//! What the commits say about the past.

use std::collections::HashMap;

use super::Oid;
use super::git::{Commit, Delta, Git};
use crate::error::Result;
use crate::memory::{Moment, path};

impl Git {
    /// When each of these files was first committed, across moves. Uncommitted ones are left out.
    pub fn first_committed(&self, head: Oid, paths: &[String]) -> Result<HashMap<String, Moment>> {
        let mut tree = self.snapshot(Some(head))?;
        // From the path that a file had at the commit in hand, to the path that it has now.
        let mut sought = HashMap::new();
        for path in paths {
            if tree.get(path)?.is_some() {
                sought.insert(path.clone(), path.clone());
            }
        }
        let mut found = HashMap::new();
        let mut commits = self.commits(head);
        while let Some(commit) = commits.next().filter(|_| !sought.is_empty()).transpose()? {
            let deltas = self.own_changes(&commit)?;
            for added in deltas.iter().filter(|delta| delta.old.is_none()) {
                let Some(current) = sought.remove(&added.path) else {
                    continue;
                };
                found.insert(current.clone(), commit.time);
                let same_file = |gone: &&Delta| {
                    gone.new.is_none()
                        && (gone.old == added.new
                            || path::file_name(&gone.path) == path::file_name(&added.path))
                };
                if !commit.parents.is_empty()
                    && let Some(gone) = deltas.iter().find(same_file)
                {
                    sought.insert(gone.path.clone(), current);
                }
            }
        }
        Ok(found)
    }

    /// What a commit changed. For a merge, that is only what it took from neither side.
    pub fn own_changes(&self, commit: &Commit) -> Result<Vec<Delta>> {
        let mut deltas = self.diff(commit.parents.first().copied(), Some(commit.id))?;
        for &other in commit.parents.iter().skip(1) {
            let mut side = self.snapshot(Some(other))?;
            deltas.retain(|delta| side.get(&delta.path).is_ok_and(|blob| blob != delta.new));
        }
        Ok(deltas)
    }
}
