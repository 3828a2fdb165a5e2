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
    /// The file's new content. None deletes the file.
    pub content: Option<Vec<u8>>,
    /// The file's new git mode. None keeps the mode that it has.
    pub mode: Option<u32>,
    pub origin: Origin,
}

/// Where a change's content comes from.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    /// A command or a hand edit made the content.
    #[default]
    New,
    /// The content is that of the file at this other path, perhaps with changes.
    Moved(String),
    /// The content is an edit of the file's present text, and so may replace text that is in no commit.
    Reworked,
    /// The content is in a commit already, or was merged from several.
    History,
    /// The content is that of a file with uncommitted edits, with the erased text taken out. It stays
    /// uncommitted.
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
