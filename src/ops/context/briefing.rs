//! What a hook gives an agent.

use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Briefing {
    pub text: String,
    pub memories: Vec<Delivered>,
    /// What the person should see as well.
    #[serde(skip)]
    pub for_person: String,
    /// A rule that is tied to the shell command at hand has just arrived.
    #[serde(skip)]
    pub is_about_command: bool,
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
