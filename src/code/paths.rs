//! What became of the paths that a memory mentions, and of the files that its patterns match.

use super::checker::Checker;
use super::file;
use super::history::{History, PathState};
use super::verdict::{CodeState, Verdict};

impl Checker {
    /// The verdict on a path that a memory's text mentions. A folder's path ends in `/`. None if the path
    /// does not seem to refer to anything in this repository.
    pub fn mention(&self, path: &str) -> Option<Verdict> {
        if file::exists(self.repo.root(), path) {
            return Some(CodeState::Current.into());
        }
        let history = self.history().filter(|_| file::is_inside(path))?;
        let state = if path.ends_with('/') {
            history.of_files(path, |_| true)
        } else {
            history.of_file(path)
        };
        let (end, inner) = (format!("/{path}"), |file: &String, end: &str| {
            file.ends_with(end) || (path.ends_with('/') && file.contains(end))
        });
        match state {
            // A word such as `self.name` has the form of a file's name too.
            PathState::Unknown(_) if !path.contains('/') => None,
            // The text may mean a file of that name in a subfolder, or an ignored file that each user
            // creates.
            PathState::Gone
                if history.tracked().iter().any(|file| inner(file, &end))
                    || history.git.ignores(path) =>
            {
                None
            }
            state => verdict_of(state, |new| new),
        }
    }

    /// The verdict on the files that a path pattern matches. None if it never matched a file in this
    /// repository.
    pub fn pattern(&self, pattern: &str, matches: impl Fn(&str) -> bool) -> Option<Verdict> {
        let (root, history) = (self.repo.root(), self.history()?);
        let is_there = |path: &String| matches(path) && file::exists(root, path);
        let (plain, folder) = plain_start(pattern);
        let is_literal = plain == folder;
        if history.tracked().iter().any(is_there) || (is_literal && file::exists(root, plain)) {
            return Some(CodeState::Current.into());
        }
        let state = state_of_pattern(&history, pattern, &matches);
        let has_new_file = || {
            history
                .git
                .uncommitted(self.limit())
                .is_some_and(|paths| paths.iter().any(is_there))
        };
        match state {
            PathState::Gone | PathState::Moved(_) if has_new_file() => {
                Some(CodeState::Current.into())
            }
            state => verdict_of(state, |new| format!("{new}{}", &plain[folder.len()..])),
        }
    }

    /// The pattern rewritten for the new location of its folder or file, if that has moved. If it has not,
    /// the check costs only one look at the disk.
    pub fn moved_pattern(&self, pattern: &str, matches: impl Fn(&str) -> bool) -> Option<String> {
        let (plain, folder) = plain_start(pattern);
        if !file::is_inside(folder) || file::exists(self.repo.root(), folder) {
            return None;
        }
        match state_of_pattern(&self.history()?, pattern, &matches) {
            PathState::Moved(new) if !new.is_empty() => {
                Some(format!("{new}{}", &plain[folder.len()..]))
            }
            _ => None,
        }
    }
}

/// A pattern without its leading `./` or `/`, and the folder that contains its first wildcard. With no
/// wildcard, both are the whole pattern.
fn plain_start(pattern: &str) -> (&str, &str) {
    let plain = pattern
        .trim()
        .trim_start_matches("./")
        .trim_start_matches('/');
    let folder_of = |wild: usize| &plain[..plain[..wild].rfind('/').map_or(0, |slash| slash + 1)];
    (
        plain,
        plain.find(['*', '?', '[', '{']).map_or(plain, folder_of),
    )
}

fn state_of_pattern(history: &History, pattern: &str, matches: impl Fn(&str) -> bool) -> PathState {
    match plain_start(pattern) {
        (plain, folder) if plain != folder => history.of_files(folder, matches),
        (plain, _) => match history.of_file(plain) {
            PathState::Never => {
                history.of_files(&format!("{}/", plain.trim_end_matches('/')), matches)
            }
            state => state,
        },
    }
}

fn verdict_of(state: PathState, place: impl Fn(String) -> String) -> Option<Verdict> {
    Some(match state {
        PathState::Never => return None,
        PathState::Unknown(why) => Verdict::unknown(why),
        PathState::Gone => CodeState::Gone.into(),
        // A folder whose files now stand at the root has no new name.
        PathState::Moved(new) => match place(new) {
            now if now.is_empty() => CodeState::Gone.into(),
            now => Verdict::from(CodeState::Current).found_at(now),
        },
    })
}
