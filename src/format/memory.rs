//! One memory: its fields and body, read from a file and written back in place.

use std::collections::HashSet;

use super::names::{path, slug};
use super::schema::keys::{Key, PERMALINK, Status};
use super::schema::kind::Kind;
use super::syntax::front_matter::{self, MAX_FRONT_MATTER_BYTES, Problem};
use super::syntax::source::{self, Source};
use super::syntax::time::Moment;
use super::syntax::value::{Fields, Value};
use super::syntax::{edit, markdown};
use crate::error::{Result, bail};

pub const MAX_BYTES: usize = 4 << 20;

/// A memory is changed by setting its fields or body. [`Memory::to_bytes`] then gives the file that it came
/// from, with just those changes.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    pub path: String,
    pub fields: Fields,
    pub body: String,
    /// Why the file must not be rewritten.
    pub problem: Option<Problem>,
    pub source: Source,
    /// The slug that the store assigned. It is needed when the file states no slug, and another file already
    /// has the slug that its path would give.
    pub assigned_slug: Option<String>,
}

impl Memory {
    pub fn new(kind: Kind) -> Self {
        Self {
            fields: Fields::default().with(Key::Kind, kind.name()),
            ..Self::default()
        }
    }

    /// Parses a memory's file. It never fails: a broken file is still a memory, with a [`Problem`].
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        if bytes.len() > MAX_BYTES {
            return Self::unreadable(path, "the file is over the limit of 4 MiB");
        }
        let source = Source::decode(bytes);
        let read = front_matter::read(&source);
        let found = |line, message: &str| Problem {
            line,
            message: message.into(),
        };
        let undecodable = source.lossy.then(|| source.text.find('\u{FFFD}')).flatten();
        let problem = undecodable
            .map(|at| {
                found(
                    source.line_at(at),
                    "the text is neither UTF-8 nor UTF-16 with a BOM",
                )
            })
            .or(source::conflict_marker_line(&source.text)
                .map(|at| found(at, "git conflict markers")))
            .or(
                (source.text.starts_with("---") && source.has_only_cr_line_ends())
                    .then(|| found(1, source::LONE_CR)),
            )
            .or(read.problem);
        let body_start = if problem.is_some() {
            0
        } else {
            read.body_start
        };
        let body = source::tidy_body(&source.text[body_start..]);
        Self {
            path: path.into(),
            fields: read.fields,
            body,
            problem,
            source,
            assigned_slug: None,
        }
    }

    pub fn unreadable(path: &str, why: &str) -> Self {
        let problem = Some(Problem {
            line: 1,
            message: why.into(),
        });
        Self {
            path: path.into(),
            problem,
            ..Self::default()
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.require_intact()?;
        let path = &self.path;
        let front_matter: usize = self
            .fields
            .iter()
            .flat_map(|(_, v)| v.scalars())
            .map(str::len)
            .sum();
        if front_matter > MAX_FRONT_MATTER_BYTES {
            bail!("{path}: the front matter would be over the limit of 256 KiB";
                "put long text in the body");
        }
        let Some(source) = edit::rewrite(&self.source, &self.fields, &self.body) else {
            bail!("{path}: the front matter cannot be changed without harming other lines";
                "make the change by hand, or lay it out as plain `key: value` lines under 256 KiB");
        };
        if source::conflict_marker_line(&source.text).is_some() {
            bail!("the text holds git conflict markers";
                "to quote them, put them in a ``` code fence");
        }
        let bytes = source.encode();
        if bytes.len() > MAX_BYTES {
            bail!("{path}: the memory would be over the limit of 4 MiB"; "split it into several");
        }
        Ok(bytes)
    }

    pub fn require_intact(&self) -> Result<()> {
        if let Some(Problem { line, message }) = &self.problem {
            bail!("{}:{line}: {message}", self.path; "fix it with `memrepo edit {}`", self.slug());
        }
        Ok(())
    }

    /// Whether the memory differs from the file that it was read from.
    pub fn is_changed(&self) -> bool {
        let read = front_matter::read(&self.source);
        read.fields != self.fields
            || source::tidy_body(&self.source.text[read.body_start..]) != self.body
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    pub fn set_body(&mut self, text: &str) {
        self.body = source::tidy_body(text);
    }

    /// Sets a key, or removes it if the value is empty. Text loses the white space around it.
    pub fn set(&mut self, key: impl AsRef<str>, value: impl Into<Value>) {
        let key = match key.as_ref() {
            "slug" => slug::key(&self.fields),
            key => key,
        };
        match value.into() {
            Value::Text(text) if self.text(key) == Some(text.trim()) => {}
            Value::Text(text) => self.fields.set(key, text.trim()),
            value => self.fields.set(key, value),
        }
    }

    pub fn with(mut self, key: impl AsRef<str>, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    pub fn with_body(mut self, text: &str) -> Self {
        self.set_body(text);
        self
    }

    pub fn text(&self, key: impl AsRef<str>) -> Option<&str> {
        self.fields.text(key)
    }

    /// The words or phrases under a key. Besides a YAML list, `a, b` is accepted, and for tags also `a b`.
    pub fn list(&self, key: impl AsRef<str>) -> Vec<String> {
        let key = key.as_ref();
        let items: Vec<&str> = match self.fields.get(key) {
            Value::Text(text) if matches!(key, "tags" | "tag") && !text.contains(',') => {
                text.split_whitespace().collect()
            }
            Value::Text(text) => split_commas(text),
            other => other.scalars(),
        };
        let tidy = |item: &str| match key {
            "tags" | "tag" => item.trim().trim_start_matches('#').to_owned(),
            _ => item.trim().to_owned(),
        };
        let mut seen = HashSet::new();
        items
            .into_iter()
            .map(tidy)
            .filter(|item| !item.is_empty() && seen.insert(item.clone()))
            .collect()
    }

    pub fn set_list(&mut self, key: impl AsRef<str>, items: Vec<String>) {
        let key = key.as_ref();
        if self.list(key) != items {
            self.fields.set(key, items);
        }
    }

    pub fn add_to_list(&mut self, key: impl AsRef<str>, items: Vec<String>) {
        let key = key.as_ref();
        let mut list = self.list(key);
        let mut known: HashSet<_> = list.iter().map(|item| item.to_lowercase()).collect();
        list.extend(
            items
                .into_iter()
                .filter(|item| known.insert(item.to_lowercase())),
        );
        self.set_list(key, list);
    }

    /// Adds to a key that holds a list of entries, such as `edges`.
    pub fn push(&mut self, key: impl AsRef<str>, item: Value) {
        let key = key.as_ref();
        let items = [self.fields.get(key).items(), &[item]].concat();
        self.fields.set(key, items);
    }

    pub fn flag(&self, key: impl AsRef<str>) -> bool {
        let is_yes = |text: &str| {
            ["true", "yes", "on", "1"]
                .iter()
                .any(|yes| yes.eq_ignore_ascii_case(text))
        };
        self.text(key).is_some_and(is_yes)
    }

    pub fn moment(&self, key: impl AsRef<str>) -> Option<Moment> {
        Moment::parse(self.text(key)?).ok()
    }

    pub fn slug(&self) -> String {
        let slug = slug::stated(&self.fields).or(self.assigned_slug.as_deref());
        slug.map_or_else(|| path::derived_slug(&self.path), str::to_owned)
    }

    pub fn domain(&self) -> String {
        path::domain(&self.path)
    }

    pub fn kind(&self) -> Kind {
        match self.text(Key::Kind) {
            Some(name) => Kind::from_name(name).unwrap_or(Kind::Document),
            None if path::is_domain_node(&self.path) => Kind::Domain,
            None => self
                .kind_of_type()
                .filter(|_| self.fields.holds(PERMALINK))
                .unwrap_or(Kind::Document),
        }
    }

    /// The kind that basic-memory's `type` key names. None for a domain, a reminder or a transient note:
    /// those kinds have effects in memrepo that the note's author did not ask for, so such notes stay
    /// documents.
    pub fn kind_of_type(&self) -> Option<Kind> {
        Kind::named(&self.text("type")?.to_ascii_lowercase())
            .filter(|kind| ![Kind::Domain, Kind::Reminder, Kind::Transient].contains(kind))
    }

    /// The kind's usual name, or what the file says if it is no kind of ours.
    pub fn kind_name(&self) -> &str {
        self.text(Key::Kind)
            .filter(|name| Kind::from_name(name).is_none())
            .unwrap_or(self.kind().name())
    }

    /// The title that the writer gave the memory: as a field, as an opening heading or as the file's name.
    pub fn given_title(&self) -> Option<String> {
        let stated = self
            .text(Key::Title)
            .or_else(|| markdown::property(self.prose(), |key| key.eq_ignore_ascii_case("title")));
        // A note, rule or reminder is a statement, so its text makes a better title than its file name.
        let is_statement =
            || self.kind().is_note() || [Kind::Rule, Kind::Reminder].contains(&self.kind());
        let name = || path::typed_name(&self.path, &self.fields).filter(|_| !is_statement());
        stated
            .map(str::to_owned)
            .or_else(|| markdown::opening_heading(self.prose()).filter(|_| !self.is_logseq_page()))
            .or_else(name)
    }

    /// Whether this is a page of Logseq's, whose title is its name even if it opens with a heading.
    fn is_logseq_page(&self) -> bool {
        let is_in_graph = matches!(self.path.rsplit('/').nth(1), Some("pages" | "journals"));
        is_in_graph && markdown::has_only_blocks(self.prose())
    }

    pub fn title(&self) -> String {
        self.given_title().unwrap_or_else(|| {
            let lines = self
                .prose()
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty());
            let first = lines
                .clone()
                .find(|line| line.contains(char::is_alphanumeric))
                .or(lines.clone().next());
            let unmarked = first.map(|line| {
                line.trim_start_matches('#')
                    .strip_prefix(' ')
                    .unwrap_or(line)
            });
            unmarked.unwrap_or(path::stem(&self.path)).into()
        })
    }

    /// The body without front matter. For a broken file, `body` holds the whole text, so this cuts off the
    /// front matter if its end can be found.
    pub fn prose(&self) -> &str {
        match self.problem.as_ref().map(|_| self.source.layout()) {
            Some(
                source::Layout::Fenced { body_start, .. } | source::Layout::Toml { body_start, .. },
            ) => &self.source.text[body_start..],
            _ => &self.body,
        }
    }

    /// Whether the memory is archived. `archived: true`, typed by hand, counts as well as a date.
    pub fn is_archived(&self) -> bool {
        self.moment(Key::Archived).is_some() || self.flag(Key::Archived)
    }

    pub fn archive(&mut self, at: Moment, reason: Option<&str>) {
        if !self.is_archived() {
            self.set(Key::Archived, at);
        }
        reason
            .into_iter()
            .for_each(|reason| self.set(Key::ArchivedReason, reason));
    }

    pub fn unarchive(&mut self) {
        if self.is_archived() {
            self.set(Key::Archived, "");
            self.set(Key::ArchivedReason, "");
        }
        if Status::of(self.text(Key::Status)) == Status::Archived {
            self.set(Key::Status, "");
        }
    }

    /// One part of the `source` key, such as the `id` or `hash` of what the memory was imported from.
    pub fn source(&self, part: &str) -> Option<&str> {
        self.fields.get(Key::Source).as_map()?.text(part)
    }
}

/// Splits at commas, except inside the braces of a glob such as `*.{rs,toml}`.
pub fn split_commas(text: &str) -> Vec<&str> {
    let mut depth = 0usize;
    let at_comma = |c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    text.split(at_comma)
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}
