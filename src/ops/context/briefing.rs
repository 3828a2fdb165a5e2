//! What a hook gives an agent.

use serde::Serialize;

use crate::search::confidence::Evidence;

#[derive(Debug, Default, Serialize)]
pub struct Briefing {
    pub text: String,
    pub memories: Vec<Delivered>,
    /// The memories whose words are nearest to the prompt's, whether or not they arrive.
    pub nearest: Vec<Nearest>,
    /// What the person should see as well.
    #[serde(skip)]
    pub for_person: String,
    /// A rule that is tied to the shell command at hand has just arrived.
    #[serde(skip)]
    pub has_new_command_rule: bool,
}

#[derive(Debug, Serialize)]
pub struct Delivered {
    pub slug: String,
    pub store: String,
    /// The two together, as the text has them.
    #[serde(skip)]
    pub name: String,
    pub why: String,
    /// Which text was given. None if the memory was only named.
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
    pub fn append(&mut self, other: Self) {
        let joined = |one: &str, two: &str| format!("{one}\n\n{two}").trim().to_owned();
        self.text = joined(&self.text, &other.text);
        self.for_person = joined(&self.for_person, &other.for_person);
        self.memories.extend(other.memories);
        self.nearest.extend(other.nearest);
        self.has_new_command_rule |= other.has_new_command_rule;
    }
}
