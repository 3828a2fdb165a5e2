//! A memory's text, put together for comparing, searching and showing.

use super::memory::Memory;
use super::source;

impl Memory {
    /// Title, body and rationale. Two memories of one kind that agree in these are the same.
    pub fn wording(&self) -> [&str; 3] {
        [
            self.text("title").unwrap_or_default(),
            &self.body,
            self.text("why").unwrap_or_default(),
        ]
    }
}

impl Memory {
    /// The title on a line of its own, the body and the rationale.
    pub fn full_text(&self) -> String {
        self.wording()
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Memory {
    /// The body, every key and value, and the comments, a line each.
    pub fn all_text(&self) -> String {
        let values = self
            .fields
            .iter()
            .flat_map(|(key, value)| [vec![key], value.scalars()].concat());
        let parts: Vec<_> = [self.body()].into_iter().chain(values).collect();
        format!("{}\n{}", parts.join("\n"), self.source_comments())
    }
}

impl Memory {
    /// The title and the body, without the rationale.
    pub fn statement(&self) -> String {
        match (self.text("title"), self.body()) {
            (Some(title), "") => title.into(),
            (Some(title), body) if !body.starts_with(title) => format!("{title}: {body}"),
            (_, body) => body.into(),
        }
    }
}

impl Memory {
    /// Whether two memories that were made apart are one. A rationale that only one gives is no difference.
    pub fn says_the_same(&self, other: &Self) -> bool {
        let ([title, body, why], theirs) = (self.wording(), other.wording());
        self.kind() == other.kind()
            && [title, body] == theirs[..2]
            && (why == theirs[2] || why.is_empty() || theirs[2].is_empty())
    }
}

impl Memory {
    /// What follows a `#` in the front matter.
    pub fn source_comments(&self) -> String {
        let source::Layout::Fenced { yaml, .. } = self.source.layout() else {
            return String::new();
        };
        let comments = self.source.text[yaml]
            .lines()
            .filter_map(|line| line.split_once('#'));
        comments
            .map(|(_, comment)| format!("{comment}\n"))
            .collect()
    }
}
