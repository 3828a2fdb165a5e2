//! A change to one file, as the guard is asked about it.

use crate::store::git::Oid;

/// What the user has allowed for one command.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allow {
    pub secret: bool,
    pub mass_delete: bool,
}

#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: String,
    /// The hash of what the file held when it was read. The change fails if it holds anything else.
    pub on_disk: Option<Oid>,
    /// None deletes the file.
    pub content: Option<Vec<u8>>,
    /// None keeps the mode that it has.
    pub mode: Option<u32>,
    pub origin: Origin,
}

/// Where a change's content comes from.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    /// A command or a hand edit made it.
    #[default]
    New,
    /// It is the file at this other path, perhaps with changes.
    Moved(String),
    /// It is what the user made of the file's present text, and so may replace text that is in no
    /// commit.
    Reworked,
    /// It stands in a commit, or was merged from several.
    History,
    /// It is a file that differs from its last commit, without what is being erased. It stays uncommitted.
    Erased,
}

impl FileChange {
    pub fn new(path: &str, on_disk: Option<Oid>, content: Option<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            on_disk,
            content,
            mode: None,
            origin: Origin::New,
        }
    }

    /// Where the file was before the change.
    pub fn source(&self) -> &str {
        match &self.origin {
            Origin::Moved(from) => from,
            _ => &self.path,
        }
    }
}
