//! Cited code as other commits and branches have it.

use similar::{ChangeTag, TextDiff};

use super::file::CodeFile;
use super::history::History;
use super::verdict::{self, CodeState};
use crate::format::citation::Citation;
use crate::store::secrets;
use crate::text::shorten;

/// How many of a file's latest commits are searched for the cited version.
const MAX_VERSIONS: usize = 30;
const MAX_BRANCHES: usize = 30;
const MAX_DIFF_LINES: usize = 6;
const MAX_LINE_CHARS: usize = 120;

impl History<'_> {
    fn file_in(&self, revision: &str, path: &str) -> Option<CodeFile> {
        let file = CodeFile::of(path, &self.git.file_at(revision, path)?).ok()?;
        Some(file.parsed_within(self.parse_time))
    }

    /// The state of the cited code in the file at `path` in a revision.
    fn state_in(&self, revision: &str, path: &str, citation: &Citation) -> CodeState {
        self.file_in(revision, path)
            .map_or(CodeState::Gone, |file| {
                verdict::in_file(Ok(file), &[citation])[0].state
            })
    }

    /// Whether the file `other` already had a copy of the cited code while the cited file still had it.
    /// Finding the code there is then no sign of a move.
    pub fn had_twin(&self, citation: &Citation, other: &str) -> bool {
        let held =
            |revision: &str, path| self.state_in(revision, path, citation) == CodeState::Current;
        let last = match held("HEAD", citation.path()) {
            true => Some("HEAD".into()),
            false => self
                .git
                .last_changes(citation.path(), 1, self.limit)
                .pop()
                .map(|commit| commit + "^"),
        };
        last.is_some_and(|revision| held(&revision, other) && held(&revision, citation.path()))
    }

    /// A branch that has added the cited code, if this branch never had it.
    pub fn branch_with(&self, citation: &Citation) -> Option<&str> {
        let lacks =
            |revision: &str| self.state_in(revision, citation.path(), citation) == CodeState::Gone;
        let branches = self
            .known
            .unmerged_branches
            .get_or_init(|| self.git.unmerged_branches(MAX_BRANCHES, self.limit));
        let has_added = |branch: &&String| {
            !lacks(branch)
                && self
                    .git
                    .merge_base_with(branch)
                    .is_some_and(|base| lacks(&base))
        };
        // A branch that was squashed into this one still counts as unmerged.
        let branch = branches
            .iter()
            .find(has_added)
            .filter(|_| self.cited_text(citation).is_none())?;
        branch.splitn(3, '/').last()
    }

    /// The code as it was cited. None if none of the file's latest commits has that version.
    fn cited_text(&self, citation: &Citation) -> Option<String> {
        let started = std::time::Instant::now();
        let text_in = |revision: &str| {
            let file = self.file_in(revision, citation.path())?;
            text_of(&file, citation, citation.hash.as_deref())
        };
        text_in("HEAD").or_else(|| {
            let commits = self
                .git
                .last_changes(citation.path(), MAX_VERSIONS, self.limit);
            commits
                .iter()
                .take_while(|_| started.elapsed() < self.limit)
                .find_map(|commit| text_in(commit))
        })
    }

    /// The first few lines in which the code at `path` differs from the cited version, each after `-` or `+`.
    pub fn change(&self, citation: &Citation, path: &str) -> Option<Vec<String>> {
        let file = CodeFile::read(self.root, path)
            .ok()?
            .parsed_within(self.parse_time);
        Some(changed_lines(
            &self.cited_text(citation)?,
            &text_of(&file, citation, None)?,
        ))
    }
}

/// The text of the cited symbol, from the start of its first line. With a `hash`, only a definition with that
/// hash counts.
fn text_of(file: &CodeFile, citation: &Citation, hash: Option<&str>) -> Option<String> {
    let outline = file.outline(&[citation.symbol()]).ok()?;
    let mut found = outline.matches(citation.symbol()).into_iter();
    let bytes = &found
        .find(|definition| hash.is_none_or(|hash| definition.has_hash(hash)))?
        .bytes;
    let line_start = file
        .text
        .get(..bytes.start)?
        .rfind('\n')
        .map_or(0, |end| end + 1);
    Some(format!(
        "{}\n",
        file.text.get(line_start..bytes.end)?.trim_end()
    ))
}

/// The first few differing lines of two texts, each after `-` or `+`. Secrets are masked, since the lines go
/// to an agent and into a cache.
fn changed_lines(old: &str, new: &str) -> Vec<String> {
    let [old, new] = &[old, new].map(|text| {
        secrets::values(text)
            .iter()
            .fold(text.to_owned(), |text, secret| {
                text.replace(secret, "[secret]")
            })
    });
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_millis(100))
        .diff_lines(old, new);
    let changes: Vec<_> = diff
        .iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Equal && !change.value().trim().is_empty())
        .collect();
    // Many removed lines must not push out all that were added.
    let added = changes
        .iter()
        .filter(|change| change.tag() == ChangeTag::Insert)
        .count();
    let mut room_for_removed = MAX_DIFF_LINES - added.min(MAX_DIFF_LINES / 2);
    let has_room = |change: &&similar::Change<&str>| {
        change.tag() == ChangeTag::Insert
            || room_for_removed
                .checked_sub(1)
                .map(|left| room_for_removed = left)
                .is_some()
    };
    let shown = changes.iter().filter(has_room).take(MAX_DIFF_LINES);
    let mut lines: Vec<_> = shown
        .map(|change| {
            shorten(
                &format!("{} {}", change.tag(), change.value().trim_end()),
                MAX_LINE_CHARS,
            )
        })
        .collect();
    let more = changes.len() - lines.len();
    lines.extend((more > 0).then(|| format!("({more} more)")));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_change_shows_both_sides_and_counts_the_rest() {
        let lines = changed_lines("same\na\nb\nc\nd\ne\nf\ng\n", "same\n\nx\ny\n");
        assert_eq!(
            lines,
            ["- a", "- b", "- c", "- d", "+ x", "+ y", "(3 more)"]
        );
    }
}
