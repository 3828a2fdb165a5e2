//! What a hook gives an agent.

use serde::Serialize;

use crate::search::confidence::Evidence;
use crate::stores::usage::Use;
use crate::text::{harmless, some_of};

/// The version that is recorded for a memory of which the session has had only the title.
pub(super) const LINE: &str = "line";
/// The suffix on the recorded version of a memory of which the session has had only an excerpt.
pub(super) const PART: &str = "-part";

#[derive(Debug, Default, Serialize)]
pub struct Briefing {
    pub text: String,
    pub memories: Vec<Delivered>,
    /// The memories whose words are nearest to the prompt's, whether or not they arrive.
    pub nearest: Vec<Nearest>,
    /// The text that the person should see as well.
    #[serde(skip)]
    pub for_person: String,
    /// Whether this answer delivers a rule that is tied to the current shell command.
    #[serde(skip)]
    pub has_new_command_rule: bool,
}

#[derive(Debug, Serialize)]
pub struct Delivered {
    pub slug: String,
    pub store: String,
    /// The slug with its store's prefix, as it appears in the text.
    #[serde(skip)]
    pub name: String,
    pub why: String,
    /// The version of the text that was given. None if the memory was only named.
    #[serde(skip)]
    pub version: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Nearest {
    pub slug: String,
    pub confidence: f64,
    pub evidence: Evidence,
}

impl Briefing {
    /// The entry for the usage log. At session start, one-line mentions form an index, and so nothing counts
    /// as offered.
    pub fn usage(&self, is_start: bool) -> Use {
        let is_offer = |given: &&Delivered| {
            !is_start
                && given
                    .version
                    .as_ref()
                    .is_some_and(|version| version == LINE || version.ends_with(PART))
        };
        let name = |given: &Delivered| given.name.clone();
        Use {
            characters: self.text.chars().count(),
            given: self.memories.iter().map(name).collect(),
            offered: self.memories.iter().filter(is_offer).map(name).collect(),
            ..Use::default()
        }
    }

    /// Tells the person, in one line, of the memories whose text the agent is given.
    pub fn name_to_person(&mut self) {
        let with_text = self.memories.iter().filter(|given| {
            given
                .version
                .as_ref()
                .is_some_and(|version| version != LINE)
        });
        if let names @ [_, ..] = &with_text.map(|given| &given.name).collect::<Vec<_>>()[..] {
            self.for_person = harmless(&format!("memrepo brought {}", some_of(names, 1)));
        }
    }

    pub fn append(&mut self, other: Self) {
        let joined = |one: &str, two: &str| format!("{one}\n\n{two}").trim().to_owned();
        self.text = joined(&self.text, &other.text);
        self.for_person = joined(&self.for_person, &other.for_person);
        self.memories.extend(other.memories);
        self.nearest.extend(other.nearest);
        self.has_new_command_rule |= other.has_new_command_rule;
    }
}
