//! Checks citations against one file.

use serde::{Deserialize, Serialize};

use super::file::{CodeFile, Unreadable};
use crate::format::citation::Citation;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CodeState {
    Gone,
    Changed,
    Moved,
    Unknown,
    Current,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub state: CodeState,
    /// The code's current location, if it has moved.
    pub now: Option<String>,
    /// Why the state is unknown.
    pub note: Option<String>,
}

impl From<CodeState> for Verdict {
    fn from(state: CodeState) -> Self {
        Self {
            state,
            now: None,
            note: None,
        }
    }
}

impl Verdict {
    pub fn unknown(note: impl Into<String>) -> Self {
        Self {
            note: Some(note.into()),
            ..CodeState::Unknown.into()
        }
    }

    /// This verdict with `now` as the code's new location. `Current` becomes `Moved`, and other states stay.
    pub fn found_at(self, now: String) -> Self {
        let state = if self.state == CodeState::Current {
            CodeState::Moved
        } else {
            self.state
        };
        Self {
            state,
            now: Some(now),
            ..self
        }
    }

    /// Whether the code is gone or changed, so that the memory may be wrong. Code that only moved leaves it
    /// true.
    pub fn is_alarm(&self) -> bool {
        self.state <= CodeState::Changed
    }
}

/// The verdict on each citation, judged by this file alone. `Gone` only means that the code is not in this
/// file.
pub fn in_file(file: Result<CodeFile, Unreadable>, citations: &[&Citation]) -> Vec<Verdict> {
    let for_all = |verdict: Verdict| vec![verdict; citations.len()];
    let unreadable = |why| match why {
        Unreadable::Missing => for_all(CodeState::Gone.into()),
        why => for_all(Verdict::unknown(format!("it {why}"))),
    };
    let file = match file {
        Ok(file) => file,
        Err(why) => return unreadable(why),
    };
    let file_hash = file.file_hasher();
    if citations
        .iter()
        .all(|citation| citation.file == Some(file_hash(citation)))
        || file.excerpt_confirms(citations)
    {
        return for_all(CodeState::Current.into());
    }
    let outline = match file.outline(
        &citations
            .iter()
            .map(|citation| citation.symbol())
            .collect::<Vec<_>>(),
    ) {
        Ok(outline) => outline,
        Err(why) => return unreadable(why),
    };
    let judge = |citation: &&Citation| {
        let found = outline.matches(citation.symbol());
        let is_same = found.iter().any(|definition| {
            citation
                .hash
                .as_deref()
                .is_none_or(|hash| definition.has_hash(hash))
        });
        let is_sound = found.iter().any(|definition| !definition.has_error);
        match outline.error_line {
            _ if is_same => CodeState::Current.into(),
            _ if is_sound => CodeState::Changed.into(),
            Some(line) => Verdict::unknown(format!("its file does not parse at line {line}")),
            None => CodeState::Gone.into(),
        }
    };
    citations.iter().map(judge).collect()
}
