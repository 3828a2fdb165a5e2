//! What reviewers made of a proposal's changes, and how that reaches the author's files.

use super::merge::{self, Files, Merged, Prefer};
use crate::error::Result;
use crate::format::Key;
use crate::format::merge::conflict;
use crate::store::git::{Delta, Git, Oid, Version, changes};

/// A change that did not come through review as it was.
pub struct Verdict {
    /// A slug, or the path of a file that is no memory.
    pub name: String,
    pub is_dropped: bool,
    change: Delta,
}

/// The changes from `base` to `proposed` that `reviewed` does not have as they were.
pub fn all(
    git: &Git,
    base: Oid,
    proposed: Oid,
    reviewed: Oid,
    came_through: impl Fn(&Delta) -> Result<bool>,
) -> Result<Vec<Verdict>> {
    let (mut tree, mut found) = (git.snapshot(Some(reviewed))?, Vec::new());
    for change in git.diff(Some(base), Some(proposed))? {
        let now = tree.get(&change.path)?;
        if now != change.new && !came_through(&change)? {
            let name = changes::diffs(git, std::slice::from_ref(&change))?
                .pop()
                .and_then(|diff| diff.latest().slug());
            found.push(Verdict {
                name: name.unwrap_or(change.path.clone()),
                is_dropped: now == change.old,
                change,
            });
        }
    }
    Ok(found)
}

/// Puts the author's changes from `proposed` to `head` on top of `reviewed`.
///
/// When in doubt a merge keeps both sides, which would propose a dropped change again. So a later edit that
/// overlaps a dropped change is dropped too. It stays in `head`'s history.
pub fn merge_reviewed(
    git: &Git,
    verdicts: &[Verdict],
    proposed: Oid,
    head: Oid,
    reviewed: Oid,
) -> Result<Merged> {
    let (mut reverted, mut tree) = (Files::new(), git.snapshot(Some(reviewed))?);
    for later in changes::diffs(git, &git.diff(Some(proposed), Some(head))?)? {
        let (Some(sent), Some(edited)) = (later.old, later.new) else {
            continue;
        };
        if !verdicts
            .iter()
            .any(|verdict| verdict.is_dropped && verdict.change.path == sent.path)
        {
            continue;
        }
        let theirs = tree
            .get(&sent.path)?
            .map(|blob| Version::read(git, &sent.path, blob));
        if !theirs
            .transpose()?
            .is_some_and(|theirs| can_keep_edit(&sent, &edited, &theirs))
        {
            reverted.insert(edited.path, None);
            reverted.insert(sent.path.clone(), Some(sent));
        }
    }
    let ours = match reverted.is_empty() {
        true => head,
        false => merge::scratch_commit(git, &[head], &reverted)?,
    };
    let mut merged = merge::commits(
        git,
        Some(proposed),
        [Some(ours), Some(reviewed)],
        Prefer::Later,
    )?;
    reverted.append(&mut merged.files);
    Ok(Merged {
        files: reverted,
        ..merged
    })
}

/// Whether a later edit of a file can be kept without the dropped change that `sent` holds.
fn can_keep_edit(sent: &Version, edited: &Version, reviewed: &Version) -> bool {
    let Some(bytes) = merge::contents(Some(sent), edited, reviewed) else {
        return false;
    };
    let merged = Version::new(&sent.path, sent.mode, bytes);
    let conflicts = |file: &Version| {
        file.memory()
            .map_or(0, |memory| conflict::all(memory).len())
    };
    let [sent_text, reviewed_text, merged_text] = [sent, reviewed, &merged].map(Version::text);
    let has = |text: &str, line: &str| text.lines().any(|other| other == line);
    let is_wording = |line: &&str| {
        !line.trim().is_empty() && !line.starts_with(&format!("{}:", Key::Updated.name()))
    };
    let mut dropped = sent_text
        .lines()
        .filter(is_wording)
        .filter(|line| !has(&reviewed_text, line));
    conflicts(&merged) <= conflicts(reviewed) && !dropped.any(|line| has(&merged_text, line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::git::FILE;

    fn merges(sent: &str, edited: &str, reviewed: &str) -> bool {
        let [sent, edited, reviewed] =
            [sent, edited, reviewed].map(|text| Version::new("birds/heron.md", FILE, text.into()));
        can_keep_edit(&sent, &edited, &reviewed)
    }

    #[test]
    fn an_edit_elsewhere_in_the_file_is_kept() {
        assert!(merges(
            "Dropped\n\nOne\n\nTwo\n",
            "Dropped\n\nOne\n\nTwo\nThree\n",
            "One\n\nTwo\n"
        ));
    }

    #[test]
    fn an_edit_of_the_dropped_words_is_not() {
        assert!(!merges(
            "---\nwhy: Dropped\n---\n",
            "---\nwhy: Dropped, mended\n---\n",
            "---\nwhy: Old\n---\n"
        ));
        assert!(!merges("One\nDropped\n", "One\nDropped, mended\n", "One\n"));
    }
}
