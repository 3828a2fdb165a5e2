//! The front matter keys of format 1.

/// In the order in which they are written.
pub const KNOWN: [&str; 26] = [
    "slug",
    "kind",
    "title",
    "why",
    "tags",
    "recall",
    "keywords",
    "paths",
    "exclude",
    "always",
    "repos",
    "aliases",
    "status",
    "target",
    "entity_type",
    "due",
    "warned",
    "edges",
    "mentions",
    "conflicts",
    "source",
    "occurred",
    "archived",
    "archived_reason",
    "created",
    "updated",
];

pub const DATES: [&str; 6] = [
    "created", "updated", "occurred", "archived", "due", "warned",
];

/// Keys that hold a list of words or phrases.
pub const WORD_LISTS: [&str; 6] = ["tags", "keywords", "paths", "exclude", "repos", "aliases"];

/// Keys that hold free text.
pub const TEXTS: [&str; 7] = [
    "title",
    "why",
    "recall",
    "status",
    "target",
    "entity_type",
    "archived_reason",
];

pub fn is_date(key: &str) -> bool {
    key == "at" || DATES.iter().any(|date| date.eq_ignore_ascii_case(key))
}

/// The key's place in [`KNOWN`].
pub fn rank(key: &str) -> Option<usize> {
    KNOWN
        .iter()
        .position(|known| known.eq_ignore_ascii_case(key))
}
