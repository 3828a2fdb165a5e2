//! What the settings of the user's editor say about the files of a store.

use std::path::Path;

use serde_json::Value as Json;

use crate::format::{Source, json};

/// Obsidian's settings files, each with the key that names a template or a folder of them.
const TEMPLATE_SETTINGS: [(&str, &str); 3] = [
    ("templates.json", "folder"),
    ("daily-notes.json", "template"),
    ("plugins/templater-obsidian/data.json", "templates_folder"),
];

/// Whether Obsidian's settings name the file as a template, in which placeholders such as `{{date}}` are not
/// faults. The vault may be the store or any folder above the file within it.
pub fn is_template(root: &Path, path: &str) -> bool {
    let mut vaults = [0]
        .into_iter()
        .chain(path.match_indices('/').map(|(at, _)| at + 1));
    vaults.any(|at| {
        let (settings, below) = (
            root.join(&path[..at]).join(".obsidian"),
            path[at..].to_lowercase(),
        );
        let named = |(file, key): &(&str, &str)| {
            let text = Source::decode(&std::fs::read(settings.join(file)).ok()?).text;
            Some(
                json::from_bytes::<Json>(text.as_bytes()).ok()?[key]
                    .as_str()?
                    .trim_matches('/')
                    .to_lowercase(),
            )
        };
        let holds = |place: String| {
            below
                .strip_prefix(&place)
                .is_some_and(|rest| rest.starts_with('/') || rest.is_empty() || rest == ".md")
        };
        settings.is_dir() && TEMPLATE_SETTINGS.iter().filter_map(named).any(holds)
    })
}
