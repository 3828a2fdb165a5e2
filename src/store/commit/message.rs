//! Commit messages: a subject for people, and trailers for memrepo.

use crate::format::named::named_enum;
use crate::store::git::FileDiff;
use crate::text::{count, one_line, shorten};

const MAX_SUBJECT_CHARS: usize = 72;
/// The most slugs that a commit message lists. A commit that touches more lists none, and its diff shows
/// which they are.
const MAX_NAMED_SLUGS: usize = 200;

pub const OPERATION: &str = "Memrepo-Operation";
pub const SLUG: &str = "Memrepo-Slug";
pub const CLONE: &str = "Memrepo-Clone";

pub const AGENT: &str = "Memrepo-Agent";
pub const UNDOES: &str = "Memrepo-Undoes";
pub const ERASED: &str = "Memrepo-Erased";
pub const MARKER: &str = "Memrepo-Marker";

named_enum! {
    /// What made a commit. `unknown` stands for a name that a later release has added.
    Operation {
        Learn = "learn", Decision = "decision", Rule = "rule", Entity = "entity",
        Project = "project", Goal = "goal", Reminder = "reminder", Document = "document",
        Domain = "domain", Revise = "revise", Edit = "edit", Mention = "mention",
        Connect = "connect", Disconnect = "disconnect", Forget = "forget", Restore = "restore",
        Delete = "delete", Purge = "purge", Merge = "merge",
        Review = "review", Confirm = "confirm",
        Share = "share", Propose = "propose", Pin = "pin",
        Unpin = "unpin",
        Resolve = "resolve", Doctor = "doctor",
        Import = "import", HandEdit = "hand-edit", Init = "init", Sync = "sync", Hook = "hook",
        Undo = "undo", Erase = "erase", Unknown = "unknown",
    }
}

impl Operation {
    /// The start of a commit's subject for this operation, such as `hand edit: `.
    pub fn prefix(self) -> String {
        format!("{}: ", self.name().replace('-', " "))
    }
}

/// A commit's message, taken apart. A message from plain git has none of memrepo's trailers.
pub struct Parsed<'a> {
    pub subject: &'a str,
    pub details: &'a str,
    trailers: &'a str,
}

impl<'a> Parsed<'a> {
    pub fn new(message: &'a str) -> Self {
        let (subject, rest) = message.split_once('\n').unwrap_or((message, ""));
        let start = rest
            .rfind(&format!("\n{OPERATION}: "))
            .filter(|&at| !rest[at..].trim().contains("\n\n"));
        let (details, trailers) = rest.split_at(start.unwrap_or(rest.len()));
        Self {
            subject,
            details: details.trim(),
            trailers,
        }
    }

    /// The value of each trailer with this key.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &'a str> {
        self.trailers
            .lines()
            .filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    pub fn trailer(&self, key: &str) -> Option<&'a str> {
        self.all(key).next()
    }

    pub fn slugs(&self) -> impl Iterator<Item = &'a str> {
        self.all(SLUG)
    }

    /// The operation that made the commit. None for a commit that was made with plain git.
    pub fn operation(&self) -> Option<Operation> {
        let name = self.trailer(OPERATION)?;
        Some(Operation::named(name).unwrap_or(Operation::Unknown))
    }
}

#[derive(Debug, Clone)]
pub struct Message {
    pub operation: Operation,
    pub subject: String,
    pub details: Vec<String>,
    pub slugs: Vec<String>,
    pub trailers: Vec<(&'static str, String)>,
}

impl Message {
    /// A message whose subject is `operation: summary`.
    pub fn new(operation: Operation, summary: &str) -> Self {
        Self {
            operation,
            subject: operation.prefix() + summary,
            details: Vec::new(),
            slugs: Vec::new(),
            trailers: Vec::new(),
        }
    }

    /// A message that says no more than which files changed.
    pub fn describing(operation: Operation, diffs: &[FileDiff]) -> Self {
        let name = |diff: &FileDiff| diff.latest().slug().unwrap_or(diff.latest().path.clone());
        let lines: Vec<_> = diffs
            .iter()
            .map(|diff| format!("{} {}", diff.change(), name(diff)))
            .collect();
        let mut message = match &lines[..] {
            [only] => Self::new(operation, only),
            _ => Self {
                details: lines,
                ..Self::new(operation, &count(diffs.len(), "change"))
            },
        };
        message.slugs = diffs
            .iter()
            .filter_map(|diff| diff.latest().slug())
            .collect();
        message
    }

    pub fn subject(&self) -> String {
        shorten(&one_line(&self.subject), MAX_SUBJECT_CHARS)
    }

    /// The message's full text. memrepo's trailers are always the last paragraph, so that no text of the
    /// user's can be mistaken for one.
    pub fn render(&self) -> String {
        let slugs = if self.slugs.len() > MAX_NAMED_SLUGS {
            &[]
        } else {
            &self.slugs[..]
        };
        let trailers = [(OPERATION, self.operation.name())]
            .into_iter()
            .chain(slugs.iter().map(|slug| (SLUG, slug.as_str())))
            .chain(self.trailers.iter().map(|(key, value)| (*key, &value[..])))
            .map(|(key, value)| format!("{key}: {}\n", one_line(value)));
        let details = self.details.join("\n").replace('\0', "");
        let paragraphs = [self.subject(), details.trim().into(), trailers.collect()];
        paragraphs
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}
