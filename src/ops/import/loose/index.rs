//! An agent's `MEMORY.md`: lines that point to topic files, and facts that stand nowhere else.

use std::path::PathBuf;

use crate::format::links;
use crate::format::{Layout, Source, path};
use crate::ops::import::source_files;

pub struct Index {
    pub path: PathBuf,
    /// The index's path below the folder that was searched.
    pub below: String,
    source: Source,
}

/// A list item or a paragraph.
struct Entry {
    lines: std::ops::Range<usize>,
    text: String,
    /// The topic files that it points to, by their paths below the folder.
    topics: Vec<String>,
}

fn without_bullet(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+'])
    };
    rest?.strip_prefix(' ')
}

impl Index {
    pub fn new(path: PathBuf, below: String, bytes: &[u8]) -> Self {
        Self {
            path,
            below,
            source: Source::decode(bytes),
        }
    }

    /// The topic files that a line links to, or begins by naming.
    fn topics_in(&self, line: &str, topics: &[String]) -> Vec<String> {
        let first_word = without_bullet(line.trim())
            .unwrap_or(line)
            .trim_start_matches(['|', ' '])
            .split(' ')
            .next()
            .unwrap_or_default();
        let mut named = links::to_memories(line.trim(), &self.below);
        named.extend(
            path::join(&self.below, first_word.trim_matches(['`', '*', ':']))
                .filter(|name| source_files::is_markdown(name)),
        );
        let is_it = |topic: &&String| {
            named
                .iter()
                .any(|name| name == *topic || *name == path::stem(topic))
        };
        topics.iter().filter(is_it).cloned().collect()
    }

    fn entries(&self, topics: &[String]) -> Vec<Entry> {
        let text = &self.source.text;
        let start = if let Layout::Fenced { body_start, .. } = self.source.layout() {
            text[..body_start].lines().count()
        } else {
            0
        };
        let mut entries = Vec::<Entry>::new();
        let mut open = false;
        let mut fenced = false;
        let mut commented = false;
        for (number, line) in text.lines().enumerate().skip(start) {
            let was_fenced = fenced;
            fenced ^= line.trim_start().starts_with("```");
            commented |= !fenced && line.trim_start().starts_with("<!--");
            let is_idle = line.trim().is_empty()
                || line.trim_start_matches('#').starts_with(' ') && line.starts_with('#')
                || line.trim().chars().all(|c| "-=*_|: ".contains(c));
            if commented || (!was_fenced && is_idle) {
                (open, commented) = (false, commented && !line.contains("-->"));
                continue;
            }
            let linked = if fenced {
                Vec::new()
            } else {
                self.topics_in(line, topics)
            };
            // A line that points to a file stands alone, since a purge takes it out.
            match entries.last_mut().filter(|last| {
                open && last.topics.is_empty()
                    && linked.is_empty()
                    && (was_fenced || without_bullet(line).is_none())
            }) {
                Some(last) => {
                    (last.text, last.lines.end) = (format!("{}\n{line}", last.text), number + 1)
                }
                None => entries.push(Entry {
                    lines: number..number + 1,
                    text: without_bullet(line.trim_start()).unwrap_or(line).into(),
                    topics: linked,
                }),
            }
            open = true;
        }
        entries
    }

    pub fn points_to_any(&self, topics: &[String]) -> bool {
        self.entries(topics)
            .iter()
            .any(|entry| !entry.topics.is_empty())
    }

    pub fn facts(&self, topics: &[String]) -> Vec<String> {
        self.entries(topics)
            .into_iter()
            .filter(|entry| entry.topics.is_empty())
            .map(|entry| entry.text)
            .collect()
    }

    /// Each topic file with what the index says of it.
    pub fn summaries(&self, topics: &[String]) -> Vec<(String, String)> {
        let entries = self.entries(topics).into_iter();
        entries
            .flat_map(|entry| {
                entry
                    .topics
                    .iter()
                    .map(|topic| (topic.clone(), summary(&entry.text, topic)))
                    .collect::<Vec<_>>()
            })
            .collect()
    }

    /// The labels of the links to `topic` that begin a line.
    pub fn link_titles(&self, topic: &str, topics: &[String]) -> Vec<String> {
        let title = |entry: Entry| {
            let link = entry
                .text
                .trim_start_matches(['*', '|', ' '])
                .strip_prefix('[')?;
            let title = link.split_once("](")?.0;
            (entry.topics == [topic] && title != path::file_name(topic)).then(|| title.into())
        };
        self.entries(topics).into_iter().filter_map(title).collect()
    }

    /// The file's bytes without the lines that point only to topics in `going`, and the lines that were
    /// removed.
    pub fn without(&self, going: &[String], topics: &[String]) -> (Vec<u8>, String) {
        let mut entries = self.entries(topics);
        entries.retain(|entry| {
            !entry.topics.is_empty() && entry.topics.iter().all(|topic| going.contains(topic))
        });
        let (mut kept, mut taken) = (String::new(), String::new());
        for (number, line) in self.source.text.split_inclusive('\n').enumerate() {
            *(if entries.iter().any(|entry| entry.lines.contains(&number)) {
                &mut taken
            } else {
                &mut kept
            }) += line;
        }
        (
            Source {
                text: kept,
                ..self.source
            }
            .encode(),
            taken,
        )
    }
}

/// What follows the link or name that a line begins with, or else the whole line.
fn summary(text: &str, topic: &str) -> String {
    let text = text.trim_start_matches(['*', '|', ' ']);
    let after = match text.strip_prefix('[') {
        Some(link) if link.starts_with('[') => link.split_once("]]").map(|(_, rest)| rest),
        Some(link) => link
            .split_once("](")
            .and_then(|(_, rest)| rest.split_once(')'))
            .map(|(_, rest)| rest),
        None => text
            .trim_start_matches('`')
            .strip_prefix(path::file_name(topic)),
    };
    let after = after.map(|rest| {
        rest.trim_start_matches(['`', '*'])
            .trim_matches([' ', '—', '–', '-', ':', '|'])
    });
    after.unwrap_or(text).into()
}
