//! The front matter keys of format 1.

use super::named::named_enum;
use crate::text::has_any_phrase;

named_enum! {
    /// The keys that memrepo knows, in the order in which they are written.
    Key {
        Slug = "slug", Kind = "kind", Title = "title", Why = "why", Tags = "tags",
        Recall = "recall", Keywords = "keywords", Paths = "paths", Commands = "commands",
        Exclude = "exclude",
        Always = "always", OnRequest = "on_request",
        Pinned = "pinned", Repos = "repos", Aliases = "aliases", Status = "status",
        Target = "target", EntityType = "entity_type", Due = "due", Warned = "warned",
        Cites = "cites", Edges = "edges", Mentions = "mentions", Conflicts = "conflicts", Source = "source",
        Occurred = "occurred", Archived = "archived", ArchivedReason = "archived_reason",
        By = "by",
        Reviewed = "reviewed",
        Created = "created", Updated = "updated",
    }
}

pub const DATES: [Key; 6] = [
    Key::Created,
    Key::Updated,
    Key::Occurred,
    Key::Archived,
    Key::Due,
    Key::Warned,
];
/// Keys that hold a list of words or phrases.
pub const WORD_LISTS: [Key; 6] = [
    Key::Tags,
    Key::Keywords,
    Key::Paths,
    Key::Exclude,
    Key::Repos,
    Key::Aliases,
];

pub fn is_word_list(key: impl AsRef<str>) -> bool {
    Key::named(key.as_ref()).is_some_and(|key| WORD_LISTS.contains(&key))
}

/// Whether the key holds free text.
pub fn is_text(key: impl AsRef<str>) -> bool {
    use Key::*;
    let texts = [
        Title,
        Why,
        Recall,
        Key::Status,
        Target,
        EntityType,
        ArchivedReason,
    ];
    Key::named(key.as_ref()).is_some_and(|key| texts.contains(&key))
}

pub fn is_date(key: impl AsRef<str>) -> bool {
    let key = key.as_ref();
    key == "at"
        || DATES
            .iter()
            .any(|date| date.name().eq_ignore_ascii_case(key))
}

/// The place of a known key, in any letter case, in the order of writing.
pub fn rank(key: &str) -> Option<usize> {
    Key::ALL
        .iter()
        .position(|known| known.name().eq_ignore_ascii_case(key))
}

/// Whether memrepo added this key after its first release. Users' files may use such a key for their own
/// purposes.
pub fn is_late(key: &str) -> bool {
    let late = [
        Key::Commands,
        Key::Pinned,
        Key::OnRequest,
        Key::By,
        Key::Reviewed,
        Key::Cites,
    ];
    late.iter()
        .any(|late| late.name().eq_ignore_ascii_case(key))
}

/// Words which show that a decision is superseded only in part.
pub const IN_PART: [&str; 9] = [
    "partial",
    "partially",
    "partly",
    "part",
    "parts",
    "only",
    "except",
    "section",
    "sections",
];

/// The values of `status` that mean something to us. Any other is the user's own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    Active,
    Accepted,
    Superseded,
    Archived,
    Other,
}

impl Status {
    /// Reads a `status` value. A memory without one is active.
    pub fn of(text: Option<&str>) -> Self {
        match text.unwrap_or("active").trim().to_lowercase().as_str() {
            "active" => Self::Active,
            "accepted" => Self::Accepted,
            "archived" => Self::Archived,
            other if other.starts_with("superseded") && !has_any_phrase(other, &IN_PART) => {
                Self::Superseded
            }
            _ => Self::Other,
        }
    }
}

/// The key for the first commits of repositories. On a domain's node it holds the first commit of each of its
/// `repos`, by which a fork is recognised. On an agent's rule for every repository, it holds that of the
/// repository in which the rule was written.
pub const FIRST_COMMITS: &str = "first_commits";

/// The key that says where an agent saved a memory: the host's id for the session, or the reference of a
/// turn.
pub const SESSION: &str = "session";

/// The key under which basic-memory gives each note its lasting name.
pub const PERMALINK: &str = "permalink";
