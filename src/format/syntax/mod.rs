//! Reads and edits the text of a file: its encoding, its front matter, its dates and its Markdown.

pub mod edit;
pub mod emit;
pub mod front_matter;
pub mod json;
pub mod markdown;
pub mod pairs;
pub mod source;
pub mod time;
pub mod toml;
pub mod value;
pub mod yaml;
