//! What a memory is.

use std::fmt;

use crate::error::{Error, Result};

macro_rules! kinds {
    ($($variant:ident = $name:literal),* $(,)?) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($variant),* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

kinds! {
    Insight = "insight", Correction = "correction", Commitment = "commitment", Shift = "shift",
    Finding = "finding", Transient = "transient", DecisionNote = "decision-note",
    Document = "document", Decision = "decision", Rule = "rule", Entity = "entity",
    Project = "project", Goal = "goal", Reminder = "reminder", Issue = "issue",
    Option = "option", Assumption = "assumption", Domain = "domain",
}

impl Kind {
    /// Only these enter the memory block or can be purged as stale.
    pub const NOTES: [Kind; 7] = [
        Self::Insight,
        Self::Correction,
        Self::Commitment,
        Self::Shift,
        Self::Finding,
        Self::Transient,
        Self::DecisionNote,
    ];

    pub fn is_note(self) -> bool {
        Self::NOTES.contains(&self)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        match name
            .trim()
            .to_ascii_lowercase()
            .replace(['_', ' '], "-")
            .as_str()
        {
            "standing" => Some(Self::Rule),
            "reference" => Some(Self::Entity),
            name => Self::ALL.iter().copied().find(|kind| kind.name() == name),
        }
    }

    /// For a name that a user gave.
    pub fn parse(name: &str) -> Result<Self> {
        Self::from_name(name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            Error::new(format!("unknown kind {name:?}"))
                .hint(format!("use one of {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
