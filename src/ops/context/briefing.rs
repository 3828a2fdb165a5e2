//! What a hook gives an agent.

use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Briefing {
    pub text: String,
    pub memories: Vec<Delivered>,
    /// What the person should see as well.
    #[serde(skip)]
    pub for_person: String,
}

#[derive(Debug, Serialize)]
pub struct Delivered {
    pub slug: String,
    pub why: String,
    #[serde(skip)]
    pub version: String,
}
