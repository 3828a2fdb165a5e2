//! Converts between byte offsets and the protocol's positions, which are a line and a column in UTF-16 units.

use std::ops::Range;

use serde_json::{Value, json};

pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Self {
        let ends = text
            .match_indices(['\n', '\r'])
            .filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Self {
            text,
            starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect(),
        }
    }

    /// The byte offset of a position. A position past the end of its line or of the text gives that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, character) = (position["line"].as_u64()?, position["character"].as_u64()?);
        let Some(&start) = usize::try_from(line)
            .ok()
            .and_then(|line| self.starts.get(line))
        else {
            return Some(self.text.len());
        };
        let mut units = 0;
        let is_past = |c: char| {
            units += c.len_utf16() as u64;
            units > character || matches!(c, '\n' | '\r')
        };
        Some(
            self.text[start..]
                .find(is_past)
                .map_or(self.text.len(), |at| start + at),
        )
    }

    pub fn offsets(&self, range: &Value) -> Option<Range<usize>> {
        let (start, end) = (self.offset(&range["start"])?, self.offset(&range["end"])?);
        Some(start.min(end)..end.max(start))
    }

    pub fn range(&self, range: &Range<usize>) -> Value {
        let position = |offset: usize| {
            let line = self.starts.partition_point(|start| *start <= offset) - 1;
            let before = self.text.get(self.starts[line]..offset).unwrap_or_default();
            json!({ "line": line, "character": before.encode_utf16().count() })
        };
        json!({ "start": position(range.start), "end": position(range.end) })
    }
}
