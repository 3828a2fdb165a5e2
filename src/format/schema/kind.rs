//! What a memory is.

use super::named::named_enum;
use crate::error::{Error, Result};

named_enum! {
    /// What a memory is.
    #[non_exhaustive]
    Kind {
        Insight = "insight", Correction = "correction", Commitment = "commitment",
        Shift = "shift", Finding = "finding", Transient = "transient",
        DecisionNote = "decision-note", Document = "document", Decision = "decision",
        Rule = "rule", Entity = "entity", Project = "project", Goal = "goal",
        Reminder = "reminder", Issue = "issue", Option = "option", Assumption = "assumption",
        Domain = "domain",
    }
}

impl Kind {
    /// The kinds that count as notes. Only notes enter the memory block or can be removed as stale by
    /// `purge`.
    pub(crate) const NOTES: [Kind; 7] = [
        Self::Insight,
        Self::Correction,
        Self::Commitment,
        Self::Shift,
        Self::Finding,
        Self::Transient,
        Self::DecisionNote,
    ];

    pub(crate) fn is_note(self) -> bool {
        Self::NOTES.contains(&self)
    }

    /// What an old `transient` flag stands for.
    pub(crate) fn of_flag(transient: bool) -> Self {
        if transient {
            Self::Transient
        } else {
            Self::Decision
        }
    }

    /// Reads the type of a note, where `decision` means a decision note.
    pub(crate) fn of_note(name: &str) -> Option<Self> {
        match Self::from_name(name)? {
            Self::Decision => Some(Self::DecisionNote),
            kind => Some(kind),
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        if let Some(exact) = Self::named(name) {
            return Some(exact);
        }
        match name
            .trim()
            .to_ascii_lowercase()
            .replace(['_', ' '], "-")
            .as_str()
        {
            "standing" => Some(Self::Rule),
            "reference" => Some(Self::Entity),
            name => Self::named(name),
        }
    }

    /// Reads a kind's name that a user gave. The error lists the valid names.
    pub(crate) fn parse(name: &str) -> Result<Self> {
        Self::from_name(name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            Error::new(format!("unknown kind {name:?}"))
                .hint(format!("use one of {}", names.join(", ")))
        })
    }
}
