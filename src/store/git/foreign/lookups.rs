//! The queries on a code repository's references and objects, which libgit2 or the system's git answers.

use std::path::Path;

/// The most commits that the search for the first commit walks. It then takes the oldest that it has seen.
pub const MAX_WALKED: usize = 50_000;

pub trait Lookups {
    /// The key and the value of each `remote.*.url` in its config.
    fn remote_urls(&self) -> Vec<(String, String)>;

    /// The git dir that all its work trees share.
    fn common_dir(&self) -> &Path;

    /// The oldest commit within `commits` commits of HEAD, following first parents, and whether the history
    /// starts with it.
    fn oldest_within(&self, commits: usize) -> Option<(String, bool)>;

    /// Whether the repository has the commit with this id, which may be cut to 12 digits or more.
    fn has_commit(&self, id: &str) -> bool;

    fn head(&self) -> Option<String>;

    /// The branch that is checked out, which may have no commit yet.
    fn branch(&self) -> Option<String>;

    /// The paths in git's index.
    fn tracked(&self) -> Vec<String>;

    fn ignores(&self, path: &str) -> bool;

    fn head_has_file(&self, path: &str) -> bool;

    /// The files below a folder in HEAD, at any depth. `folder` ends in `/`, or is empty for the root.
    fn head_files_in(&self, folder: &str) -> Vec<String>;

    fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>>;

    /// The last commit that HEAD and a revision share. If the history to find it is missing, this returns the
    /// revision's own commit.
    fn merge_base_with(&self, revision: &str) -> Option<String>;
}
