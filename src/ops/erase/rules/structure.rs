//! What an erasure must never change, since memrepo or git reads a meaning from it.

use crate::format::keys::DATES;
use crate::format::{Key, Memory, Value, path, repair};
use crate::ops::read::GLOBAL;
use crate::store::CONFIG_PATH;

const GITS_FILES: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];
const OUR_FOLDER: &str = ".memrepo";
/// The keys, other than dates, whose values come from a fixed list or are hashes. The last few appear
/// inside an edge, a conflict or a citation.
const FIXED_VALUES: [&str; 10] = [
    "kind",
    "status",
    "always",
    "pinned",
    "reviewed",
    "first_commits",
    "rel",
    "field",
    "hash",
    "file",
];

/// Whether a file holds settings of the store or of git.
pub fn is_settings(file: &str) -> bool {
    file == CONFIG_PATH || GITS_FILES.contains(&path::file_name(file))
}

/// Whether the file or folder at `old` may be given the name `new`.
pub fn may_rename(old: &str, new: &str) -> bool {
    let (folder, name) = old.rsplit_once('/').unwrap_or(("", old));
    let is_fixed = match folder {
        "" => [OUR_FOLDER, GLOBAL, path::INBOX, "README.md"]
            .iter()
            .any(|fixed| fixed.eq_ignore_ascii_case(name)),
        _ => folder == OUR_FOLDER,
    };
    // A hidden file must stay hidden, and a memory must stay Markdown.
    let sort = |name: &str| (name.starts_with('.'), path::without_extension(name) != name);
    !is_fixed && !is_settings(old) && sort(name) == sort(new)
}

/// A memory's front matter without the user's words: its kind, every key, and the values that
/// memrepo acts on. None for a file whose front matter cannot be read.
pub fn outline(file: &str, bytes: &[u8]) -> Option<Vec<String>> {
    let memory = Memory::parse(file, bytes);
    let mut outline = vec![memory.kind().name().to_owned()];
    for (key, value) in memory.fields.iter() {
        add_field(&mut outline, key, value);
    }
    (memory.problem.is_none() && repair::unreadable_value(&memory).is_none()).then_some(outline)
}

fn add_field(outline: &mut Vec<String>, key: &str, value: &Value) {
    outline.push(key.into());
    let lower = key.to_lowercase();
    let is_fixed = FIXED_VALUES.contains(&lower.as_str())
        || Key::named(&lower).is_some_and(|key| DATES.contains(&key));
    match value {
        _ if is_fixed => outline.push(value.to_json().to_string()),
        Value::List(items) => items.iter().for_each(|item| add_field(outline, "-", item)),
        Value::Map(fields) => fields
            .iter()
            .for_each(|(key, value)| add_field(outline, key, value)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULE: &str = "---\nkind: rule\nwhy: A super idea\nedges:\n- {rel: supersedes, to: ops.old}\ncreated: 2026-03-12\n---\nBe super\n";

    fn keeps_outline(old: &str, new: &str) -> bool {
        let changed = RULE.replace(old, new);
        assert_ne!(changed, RULE);
        outline("ops/a.md", changed.as_bytes()) == outline("ops/a.md", RULE.as_bytes())
    }

    #[test]
    fn words_and_targets_may_change() {
        assert!(
            keeps_outline("super ", "X ")
                && keeps_outline("Be super", "X")
                && keeps_outline("ops.old", "ops.x")
        );
    }

    #[test]
    fn keys_kinds_relations_and_dates_may_not() {
        for old in ["super", "rule", "edges", "why", "2026", "to:", "---\nkind"] {
            assert!(!keeps_outline(old, "X"), "{old}");
        }
    }

    #[test]
    fn only_the_users_names_may_change() {
        assert!(
            may_rename("acme", "X")
                && may_rename("ops/global", "X")
                && may_rename("ops/acme.md", "X.md")
        );
        for (old, new) in [
            ("global", "X"),
            (".memrepo", ".X"),
            (".memrepo/reads", "X"),
            ("ops/.gitignore", ".X"),
            ("ops/chart.md", "charX"),
            ("ops/.acme", "X"),
        ] {
            assert!(!may_rename(old, new), "{old}");
        }
    }
}
