//! Edits a file in place: only the lines of the fields that changed are touched.
//!
//! Where an entry ends and what is a comment are settled by asking the YAML parser. The result is
//! parsed once more, and refused unless it says exactly what was asked for.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::front_matter::{self, base_indent, indent_of, is_blank_or_comment, parse_entry};
use super::source::{Source, lines_with_offsets, tidy_body};
use super::value::{Fields, Value};
use super::{emit, json, toml, yaml};
use crate::format::schema::keys;

/// The most `#` signs in one entry that are tested for being a comment. Each test parses the entry again.
const MAX_COMMENT_PROBES: usize = 200;
/// The most lines that are tested for being the end of a multi-line value, since each test parses the entry
/// again. After that, the value may end only at the next known key.
const MAX_END_PROBES: usize = 20;

/// `source`, changed to hold these fields and this body. None if that cannot be done safely.
pub fn rewrite(source: &Source, fields: &Fields, body: &str) -> Option<Source> {
    let old = front_matter::read(source);
    let (text, line_end) = (&source.text, source.line_end());
    let mut result = match &old.text {
        Some(range) if old.fields == *fields => text[..old.body_start.max(range.end)].to_owned(),
        Some(range) => {
            let stated = &text[range.clone()];
            let edited = match () {
                _ if old.is_toml => toml::edit(stated, &old.fields, fields, line_end),
                _ if stated.trim_start().starts_with('{') => edit_json(stated, &old.fields, fields),
                _ => edit_yaml(stated, &old.fields, fields, line_end),
            }?;
            [
                &text[..range.start],
                &edited,
                &text[range.end..old.body_start],
            ]
            .concat()
        }
        None if fields.0.is_empty() && !body.starts_with("---") => String::new(),
        None => format!(
            "---{line_end}{}---{line_end}",
            edit_yaml("", &old.fields, fields, line_end)?
        ),
    };
    let old_body = &text[old.body_start..];
    if tidy_body(old_body) == body {
        result += old_body;
    } else if !body.is_empty() {
        if !result.is_empty() && !result.ends_with('\n') {
            result += line_end;
        }
        result += &edit_body(old_body, body, line_end);
    }
    let result = Source {
        text: result,
        ..*source
    };
    let new = front_matter::read(&result);
    let faithful = new.fields == *fields && tidy_body(&result.text[new.body_start..]) == body;
    (faithful && new.problem.is_none()).then_some(result)
}

fn edit_body(old: &str, new: &str, line_end: &str) -> String {
    let gap = lines_with_offsets(old).find(|(_, line)| !line.trim().is_empty());
    let gap = &old[..gap.map_or(0, |(at, _)| at)];
    format!("{gap}{}{line_end}", new.replace('\n', line_end))
}

fn edit_json(text: &str, stated: &Fields, wanted: &Fields) -> Option<String> {
    let edited = json::edit(text, |object| {
        object.retain(|key, _| wanted.exact(key).is_some());
        let changed = wanted
            .iter()
            .filter(|(key, value)| stated.exact(key) != Some(value));
        object.extend(changed.map(|(key, value)| (key.into(), value.to_json())));
        Ok(())
    });
    edited.ok()?
}

struct Entry {
    key: String,
    value: Value,
    /// The entry's byte range, without the blank lines and comments that follow it.
    span: Range<usize>,
}

/// Splits YAML into its top-level entries. `fields` is the parsed form of the whole of `yaml`.
fn entries(yaml: &str, fields: &Fields) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut unfinished = None;
    for chunk in front_matter::chunks(yaml) {
        // A quoted or bracketed value may run on over lines that look like keys.
        let (start, probes) = unfinished.take().unwrap_or((chunk.start, 0));
        let rest = &yaml[chunk.end..];
        let may_end = probes < MAX_END_PROBES
            || rest.is_empty()
            || fields
                .0
                .get(entries.len() + 1)
                .is_some_and(|(next, _)| opens_with(rest, next));
        match may_end
            .then(|| parse_entry(&yaml[start..chunk.end]))
            .flatten()
        {
            Some((key, value)) => {
                let span = start..start + content_length(&yaml[start..chunk.end]);
                entries.push(Entry { key, value, span });
            }
            None => unfinished = Some((start, probes + 1)),
        }
    }
    unfinished.is_none().then_some(entries)
}

fn opens_with(yaml: &str, key: &str) -> bool {
    let rest = yaml.trim_start_matches([' ', '"', '\'']).strip_prefix(key);
    rest.is_some_and(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
}

/// The length of some YAML without trailing lines that add nothing to its value.
fn content_length(text: &str) -> usize {
    let lines: Vec<_> = lines_with_offsets(text).collect();
    let idle = lines
        .iter()
        .rev()
        .take_while(|(_, line)| is_blank_or_comment(line))
        .count();
    let mut cuts = lines[lines.len() - idle..]
        .iter()
        .map(|(at, _)| *at)
        .take(MAX_COMMENT_PROBES);
    cuts.find(|&at| yaml::parse(&text[..at]).ok() == yaml::parse(text).ok())
        .unwrap_or(text.len())
}

fn edit_yaml(yaml: &str, stated: &Fields, wanted: &Fields, line_end: &str) -> Option<String> {
    let entries = entries(yaml, stated)?;
    let present: HashSet<_> = entries.iter().map(|entry| entry.key.as_str()).collect();
    let indent = base_indent(yaml);
    let mut added: Vec<_> = wanted
        .iter()
        .filter(|(key, _)| !present.contains(key))
        .collect();
    added.sort_by_key(|(key, _)| keys::rank(key).unwrap_or(usize::MAX));
    // A new key goes after the last one that usually precedes it.
    let place = |key: &str| match keys::rank(key) {
        Some(rank) => entries
            .iter()
            .rposition(|e| keys::rank(&e.key).is_some_and(|r| r < rank)),
        None => entries.len().checked_sub(1),
    };
    let mut additions = HashMap::<_, String>::new();
    for (key, value) in added {
        *additions.entry(place(key)).or_default() +=
            &emit::entry(key, value, indent).replace('\n', line_end);
    }
    let mut added_after = |position| additions.remove(&position).unwrap_or_default();

    let (mut result, mut copied) = (added_after(None), 0);
    for (position, entry) in entries.iter().enumerate() {
        let old = &yaml[entry.span.clone()];
        result += &yaml[copied..entry.span.start];
        match wanted.exact(&entry.key) {
            Some(value) if *value == entry.value => result += old,
            Some(value) => result += &replace_entry(old, entry, value, line_end),
            None => result += &as_own_lines(&comments(old), indent, line_end),
        }
        result += &added_after(Some(position));
        copied = entry.span.end;
    }
    Some(result + &yaml[copied..])
}

fn replace_entry(old: &str, entry: &Entry, value: &Value, line_end: &str) -> String {
    if let (Value::List(before), Value::List(after)) = (&entry.value, value)
        && let Some(edited) = edit_block_list(old, before, after, line_end)
    {
        return edited;
    }
    let indent = indent_of(old);
    let mut comments = comments(old);
    let mut new = emit::entry(&entry.key, value, indent);
    let first_line_end = old.find('\n').unwrap_or(old.len());
    // The `#44` of `PR #44` would read as the end of the new value, so it gets a line of its own.
    let is_remark = |comment: &str| !comment.trim_start()[1..].starts_with(char::is_alphanumeric);
    if comments
        .first()
        .is_some_and(|(at, comment)| *at < first_line_end && is_remark(comment))
    {
        new.insert_str(new.find('\n').unwrap_or(new.len()), comments.remove(0).1);
    }
    new.replace('\n', line_end) + &as_own_lines(&comments, indent, line_end)
}

/// Edits a `- item` list from `before` to `after`, keeping the lines of each item that stays, and every
/// comment.
fn edit_block_list(old: &str, before: &[Value], after: &[Value], line_end: &str) -> Option<String> {
    let is_item = |line: &str| line.trim() == "-" || line.trim_start().starts_with("- ");
    let indent = indent_of(old.lines().skip(1).find(|line| is_item(line))?);
    let starts = lines_with_offsets(old).filter(|(_, l)| is_item(l) && indent_of(l) == indent);
    let starts: Vec<usize> = starts.map(|(at, _)| at).chain([old.len()]).collect();
    if starts.len() != before.len() + 1 || after.is_empty() {
        return None;
    }
    let mut unused: Vec<_> = starts
        .windows(2)
        .map(|pair| Some(&old[pair[0]..pair[1]]))
        .collect();
    let mut places = HashMap::<_, Vec<_>>::new();
    for (at, value) in before.iter().enumerate().rev() {
        places.entry(value.canonical()).or_default().push(at);
    }
    let mut result = old[..starts[0]].to_owned();
    for value in after {
        let kept = places.get_mut(&value.canonical()).and_then(Vec::pop);
        match kept.and_then(|at| unused[at].take()) {
            Some(text) => result += text,
            None => result += &emit::item(value, indent).replace('\n', line_end),
        }
    }
    for text in unused.into_iter().flatten() {
        result += &as_own_lines(&comments(text), indent_of(old), line_end);
    }
    Some(result)
}

/// The comments in some YAML with their offsets, each with the spaces that come before it.
pub fn comments(text: &str) -> Vec<(usize, &str)> {
    let mut found: Vec<(usize, &str)> = Vec::new();
    let whole = std::cell::LazyCell::new(|| yaml::parse(text).ok());
    let hashes = text.match_indices('#').map(|(at, _)| at);
    let after_space = |&at: &usize| at == 0 || text[..at].ends_with([' ', '\t', '\n']);
    for at in hashes.filter(after_space).take(MAX_COMMENT_PROBES) {
        if found
            .last()
            .is_some_and(|(start, comment)| at < start + comment.len())
        {
            continue;
        }
        let start = text[..at].trim_end_matches([' ', '\t']).len();
        let end = text[at..]
            .find(['\r', '\n'])
            .map_or(text.len(), |length| at + length);
        let without = [&text[..start], &text[end..]].concat();
        if yaml::parse(&without).ok() == *whole {
            found.push((start, &text[start..end]));
        }
    }
    found
}

fn as_own_lines(comments: &[(usize, &str)], indent: usize, line_end: &str) -> String {
    comments
        .iter()
        .map(|(_, text)| format!("{:indent$}{}{line_end}", "", text.trim()))
        .collect()
}
