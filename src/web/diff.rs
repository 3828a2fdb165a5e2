//! How a text changed.

use serde_json::Value;
use similar::ChangeTag;

use crate::ops::read::plain;

/// Unchanged text keeps this many characters on each side of a change.
const CONTEXT: usize = 160;

/// The time after which the diff algorithm settles for a coarser result.
const TIMEOUT: std::time::Duration = std::time::Duration::from_millis(200);

pub struct Run {
    pub tag: ChangeTag,
    pub text: String,
}

/// A diff by lines that keeps all unchanged lines, so that each side can be read whole.
pub fn lines(old: &str, new: &str) -> Vec<Run> {
    let mut config = similar::TextDiff::configure();
    let diff = config.timeout(TIMEOUT).diff_lines(old, new);
    diff.iter_all_changes()
        .map(|change| Run {
            tag: change.tag(),
            text: change.value().into(),
        })
        .collect()
}

/// A diff of two field values: by items for a list, and by words for anything else.
pub fn values(old: &Value, new: &Value) -> Vec<Run> {
    if !old.is_array() && !new.is_array() {
        let text = |value: &Value| {
            if value.is_null() {
                String::new()
            } else {
                plain(value)
            }
        };
        return words(&text(old), &text(new));
    }
    let [old, new] = [old, new].map(|value| match value {
        Value::Array(items) => items.iter().map(item).collect(),
        Value::Null => String::new(),
        single => item(single),
    });
    let mut runs = lines(&old, &new);
    runs.retain(|run| run.tag != ChangeTag::Equal);
    runs
}

fn item(value: &Value) -> String {
    let (Some(rel), Some(to)) = (value["rel"].as_str(), value["to"].as_str()) else {
        return plain(value) + "\n";
    };
    let edge = format!("{rel} {}", to.trim_matches(['[', ']']));
    let said = ["verdict", "because"]
        .iter()
        .filter_map(|key| value[key].as_str());
    said.fold(edge, |line, more| format!("{line}: {more}")) + "\n"
}

fn words(old: &str, new: &str) -> Vec<Run> {
    let mut config = similar::TextDiff::configure();
    let diff = config.timeout(TIMEOUT).diff_words(old, new);
    let changes: Vec<_> = diff
        .iter_all_changes()
        .map(|change| (change.tag(), change.value()))
        .collect();
    // A space between two changed words counts as changed, so that a rewritten sentence shows as one change
    // instead of one for each word.
    let is_changed = |at: usize| {
        changes
            .get(at)
            .is_some_and(|(tag, _)| *tag != ChangeTag::Equal)
    };
    let in_change: Vec<_> = (0..changes.len())
        .map(|at| {
            is_changed(at)
                || (changes[at].1 == " " && is_changed(at.wrapping_sub(1)) && is_changed(at + 1))
        })
        .collect();
    let marked: Vec<_> = changes.iter().zip(in_change).collect();
    let mut runs = Vec::new();
    for group in marked.chunk_by(|a, b| a.1 == b.1) {
        let without = |left_out: ChangeTag| {
            group
                .iter()
                .filter(|((tag, _), _)| *tag != left_out)
                .map(|((_, text), _)| *text)
                .collect::<String>()
        };
        match group[0].1 {
            true => runs.extend([
                (ChangeTag::Delete, without(ChangeTag::Insert)),
                (ChangeTag::Insert, without(ChangeTag::Delete)),
            ]),
            false => runs.push((ChangeTag::Equal, elided(without(ChangeTag::Insert)))),
        }
    }
    runs.into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(tag, text)| Run { tag, text })
        .collect()
}

fn elided(text: String) -> String {
    let chars: Vec<_> = text.chars().collect();
    match chars
        .len()
        .checked_sub(CONTEXT)
        .filter(|&tail| tail > 2 * CONTEXT)
    {
        Some(tail) => format!(
            "{} … {}",
            String::from_iter(&chars[..CONTEXT]),
            String::from_iter(&chars[tail..])
        ),
        None => text,
    }
}
