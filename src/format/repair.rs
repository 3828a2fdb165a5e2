//! Mends files: values that YAML misreads, and what a line-by-line merge leaves behind.

use std::collections::HashSet;
use std::ops::Range;

use super::content::properties;
use super::memory::Memory;
use super::merge;
use super::schema::keys::{self, Key};
use super::syntax::emit;
use super::syntax::front_matter::{Problem, chunks, indent_of, literal_entry, parse_entry};
use super::syntax::source::{FALLBACK_MARKER, Layout, Source, conflict_marker_line};
use super::syntax::time::{AMBIGUOUS, Moment};
use super::syntax::value::Value;

/// How many levels of nested conflict markers are merged. Nesting comes from merging a file that already held
/// markers.
const MAX_NESTING: usize = 4;

fn entries(memory: &Memory) -> Vec<Range<usize>> {
    let Layout::Fenced { yaml, .. } = memory.source.layout() else {
        return Vec::new();
    };
    // A line of JSON is no YAML by itself, and needs no mending.
    if memory.source.text[yaml.clone()]
        .trim_start()
        .starts_with('{')
    {
        return Vec::new();
    }
    let ranges = chunks(&memory.source.text[yaml.clone()]).into_iter();
    ranges
        .map(|range| yaml.start + range.start..yaml.start + range.end)
        .collect()
}

fn with_text(memory: &Memory, text: String) -> Memory {
    Memory::parse(
        &memory.path,
        &Source {
            text,
            ..memory.source
        }
        .encode(),
    )
}

/// The keys whose value YAML cuts short, as in `title: PR #12`. `# ` begins a real comment.
pub fn cut_keys(memory: &Memory) -> Vec<String> {
    let entries = entries(memory)
        .into_iter()
        .map(|range| &memory.source.text[range]);
    entries
        .filter(|entry| is_cut(entry, false))
        .filter_map(|entry| Some(literal_entry(entry)?.0))
        .collect()
}

/// The memory with quotes around each value that YAML rejects or cuts. With `any_hash`, every `#` counts as
/// text. That is for files from a program that knows no YAML, and so writes no comments.
pub fn with_values_quoted(memory: &Memory, any_hash: bool) -> Memory {
    // A conflict marker would be taken for the rest of the value above it.
    let is_marked = matches!(memory.source.layout(), Layout::Fenced { yaml, .. }
        if conflict_marker_line(&memory.source.text[yaml.clone()]).is_some());
    if memory.source.lossy || is_marked {
        return memory.clone();
    }
    let mut changes = Vec::new();
    for range in entries(memory) {
        let entry = &memory.source.text[range.clone()];
        let Some((key, mut value)) = literal_entry(entry)
            .filter(|_| parse_entry(entry).is_none() || is_cut(entry, any_hash))
        else {
            continue;
        };
        if keys::is_word_list(key.as_str()) {
            value = super::memory::split_commas(
                value.as_text().unwrap_or_default().trim_matches(['[', ']']),
            )
            .into();
        }
        let comments: String = entry
            .split_inclusive('\n')
            .filter(|line| line.starts_with('#'))
            .collect();
        let quoted =
            emit::entry(&key, &value, indent_of(entry)).replace('\n', memory.source.line_end());
        changes.push((range, quoted + &comments));
    }
    let text = spliced(&memory.source.text, changes);
    if text == memory.source.text {
        memory.clone()
    } else {
        with_text(memory, text)
    }
}

/// Splits a file with conflict markers or a repeated key into its two versions, and merges those properly.
pub fn remerged(memory: &Memory) -> Option<Vec<u8>> {
    memory.problem.as_ref()?;
    Some(merge_marked_sides(memory, MAX_NESTING)?.source.encode())
}

fn merge_marked_sides(memory: &Memory, depth: usize) -> Option<Memory> {
    if memory.problem.is_none() {
        return Some(memory.clone());
    } else if depth == 0 || memory.source.lossy {
        return None;
    }
    let [base, ours, theirs] = match conflict_marker_line(&memory.source.text) {
        Some(_) => split_at_markers(&memory.source.text),
        None => split_at_repeated_keys(memory)?,
    }
    .map(|text| with_text(memory, text));
    let merged = merge::merge(
        Some(&base),
        &merge_marked_sides(&ours, depth - 1)?,
        &merge_marked_sides(&theirs, depth - 1)?,
    )?;
    Some(Memory::parse(&memory.path, &merged)).filter(|merged| merged.problem.is_none())
}

/// Three versions of a file with repeated keys: without those keys, with only the first entry of each, and
/// with only the later entries.
fn split_at_repeated_keys(memory: &Memory) -> Option<[String; 3]> {
    let text = &memory.source.text;
    let entries = entries(memory);
    let names = entries
        .iter()
        .map(|range| Some(parse_entry(&text[range.clone()])?.0))
        .collect::<Option<Vec<_>>>()?;
    let mut seen = HashSet::new();
    let is_repeat: Vec<_> = names.iter().map(|name| !seen.insert(name)).collect();
    let repeated: HashSet<_> = names
        .iter()
        .zip(&is_repeat)
        .filter(|(_, again)| **again)
        .map(|(name, _)| name)
        .collect();
    let keeping = |repeats: Option<bool>| {
        let going = (0..entries.len())
            .filter(|&at| repeated.contains(&names[at]) && Some(is_repeat[at]) != repeats);
        spliced(text, going.map(|at| (entries[at].clone(), String::new())))
    };
    (!repeated.is_empty()).then(|| [None, Some(false), Some(true)].map(keeping))
}

/// The text with some ranges replaced. `changes` must be in order.
fn spliced(text: &str, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (range, new) in changes {
        result.extend([&text[copied..range.start], &new]);
        copied = range.end;
    }
    result + &text[copied..]
}

fn is_cut(entry: &str, any_hash: bool) -> bool {
    let Some((key, rest)) = entry.lines().next().and_then(|line| line.split_once(':')) else {
        return false;
    };
    let Some((before, after)) = rest.split_once(" #") else {
        return false;
    };
    let is_plain = parse_entry(entry).is_some_and(|(_, value)| match value {
        Value::Null => true,
        value => value.as_text() == Some(before.trim()),
    });
    let is_text = keys::rank(key.trim()).is_none()
        || keys::is_late(key.trim())
        || keys::is_text(key.trim())
        || key.trim() == "tags";
    is_plain && is_text && (any_hash || after.starts_with(char::is_alphanumeric))
}

/// The base and the two sides of a text with conflict markers.
pub fn split_at_markers(text: &str) -> [String; 3] {
    if let Some((ours, theirs)) = text.split_once(FALLBACK_MARKER) {
        return [
            "",
            ours,
            theirs.trim_start_matches(['\r', '\n', '\u{FEFF}']),
        ]
        .map(str::to_owned);
    }
    let (mut versions, mut side, mut depth) = (<[String; 3]>::default(), None, 0);
    for line in text.split_inclusive('\n') {
        let marker = line
            .split_whitespace()
            .next()
            .filter(|word| line.starts_with(word));
        depth += usize::from(marker == Some("<<<<<<<"));
        match (marker, depth, side) {
            (Some("<<<<<<<"), 1, _) => side = Some(1),
            (Some("|||||||"), 1, Some(1)) => side = Some(0),
            (Some("======="), 1, Some(0 | 1)) => side = Some(2),
            (Some(">>>>>>>"), 1, _) => side = None,
            (_, _, Some(side)) => versions[side] += line,
            (_, _, None) => versions.iter_mut().for_each(|version| *version += line),
        }
        depth = depth.saturating_sub(usize::from(marker == Some(">>>>>>>")));
    }
    versions
}

/// The first of [`unreadable_values`].
pub fn unreadable_value(memory: &Memory) -> Option<Problem> {
    unreadable_values(memory).into_iter().next()
}

/// The values that could not be read, which leave the rest of the file usable.
pub fn unreadable_values(memory: &Memory) -> Vec<Problem> {
    let is_flag =
        |text: &str| memory.flag(Key::Archived) || ["false", "no"].contains(&&*text.to_lowercase());
    let ours = keys::DATES.iter().filter_map(|&key| {
        let text = memory
            .text(key)
            .filter(|text| !(key == Key::Archived && is_flag(text)))?;
        Some((key.name(), Moment::parse(text).err()?))
    });
    // Another tool's key may hold anything, so only an ambiguous date is reported there.
    let others = properties::stated_creation(memory)
        .map_while(|(key, text)| Some((key, Moment::parse(text).err()?)));
    let others = others.filter(|(_, error)| {
        error.message.ends_with(AMBIGUOUS) && properties::created(memory).is_none()
    });
    let problems = ours.chain(others).filter_map(|(key, error)| {
        let message = format!("{key}: {}; {}", error.message, error.hint?);
        Some(Problem {
            line: line_of(memory, key),
            message,
        })
    });
    let mut problems: Vec<_> = problems.collect();
    problems.dedup();
    problems
}

pub fn line_of(memory: &Memory, key: &str) -> usize {
    let starts_entry = |line: &str| {
        line.split([':', '='])
            .next()
            .is_some_and(|k| k.trim().eq_ignore_ascii_case(key))
    };
    memory
        .source
        .text
        .lines()
        .position(starts_entry)
        .map_or(1, |index| index + 1)
}
