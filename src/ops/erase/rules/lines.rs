//! Finds the lines of an erased memory in a copy of it, such as a draft or a memory that it was
//! merged into. The time is linear in the size of both.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use super::forms;

/// The most lines that are searched for in wrapped or escaped form, when they are not found as written.
/// Each such line takes a search of its own.
const MAX_RESPELLED: usize = 200;

pub struct Lines {
    /// The lines of each version, by their numbers in `all`.
    versions: Vec<Vec<usize>>,
    all: Vec<String>,
    /// For each of `all`: whether it belongs to a memory that stays.
    is_spared: Vec<bool>,
    search: Option<AhoCorasick>,
}

impl Lines {
    pub fn new(versions: &BTreeSet<Vec<String>>, spared: &BTreeSet<String>) -> Self {
        let all = Vec::from_iter(
            versions
                .iter()
                .flatten()
                .chain(spared)
                .cloned()
                .collect::<BTreeSet<_>>(),
        );
        let numbers: HashMap<_, _> = all.iter().zip(0..).collect();
        let versions = versions
            .iter()
            .map(|lines| lines.iter().map(|line| numbers[line]).collect())
            .collect();
        let search = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&all)
            .ok();
        Self {
            is_spared: all.iter().map(|line| spared.contains(line)).collect(),
            versions,
            all,
            search,
        }
    }

    /// The spans in which `text` holds lines of the erased memory, in order. A version's lines count only
    /// if those found make up at least half of its bytes, and at least `least` bytes. A line is also found
    /// inside a longer line, unless the longer line is spared.
    pub fn find(&self, text: &[u8], least: usize) -> Vec<Range<usize>> {
        let found: Vec<_> = self
            .search
            .iter()
            .flat_map(|search| search.find_iter(text))
            .collect();
        let mut is_there = vec![false; self.all.len()];
        found
            .iter()
            .for_each(|line| is_there[line.pattern()] = true);
        let mut is_wanted = vec![false; self.all.len()];
        for lines in &self.versions {
            let bytes = |all: bool| -> usize {
                lines
                    .iter()
                    .filter(|line| all || is_there[**line])
                    .map(|line| self.all[*line].len())
                    .sum()
            };
            if bytes(false) >= least && 2 * bytes(false) >= bytes(true) {
                lines
                    .iter()
                    .for_each(|line| is_wanted[*line] = !self.is_spared[*line]);
            }
        }
        let mut spans: Vec<_> = found
            .iter()
            .filter(|line| is_wanted[line.pattern()])
            .map(|line| line.range())
            .collect();
        let missing = (0..self.all.len()).filter(|line| is_wanted[*line] && !is_there[*line]);
        for line in missing.take(MAX_RESPELLED) {
            if let Ok(Some(search)) = forms::spellings([self.all[line].as_str()]) {
                spans.extend(search.find_iter(text).map(|found| found.range()));
            }
        }
        let spared: Vec<_> = found
            .iter()
            .filter(|line| self.is_spared[line.pattern()])
            .collect();
        spans.retain(|span| {
            let next = spared.partition_point(|line| line.end() <= span.start);
            spared
                .get(next)
                .is_none_or(|line| line.start() > span.start || line.end() < span.end)
        });
        spans.sort_by_key(|span| span.start);
        spans
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN_LINE: &str = "Never Say \"heron\" twice";

    fn found(text: &str) -> Vec<&str> {
        let version = ["The safe is behind the map", "Say \"heron\""].map(String::from);
        let spans = Lines::new(&[version.into()].into(), &[OWN_LINE.into()].into())
            .find(text.as_bytes(), 12);
        spans.into_iter().map(|span| &text[span]).collect()
    }

    #[test]
    fn a_copy_loses_its_lines_also_where_they_are_escaped() {
        let copy = r#"{"text": "The safe is behind the map\nSay \"heron\""}"#;
        assert_eq!(
            found(copy),
            ["The safe is behind the map", r#"Say \"heron\""#]
        );
    }

    #[test]
    fn a_line_inside_a_spared_one_stays() {
        let merged = format!("{OWN_LINE}\nThe safe is behind the map");
        assert_eq!(found(&merged), ["The safe is behind the map"]);
    }

    #[test]
    fn a_text_that_shares_a_short_line_is_no_copy() {
        assert_eq!(found("Knock twice. Say \"heron\""), [""; 0]);
    }
}
