//! What is to be erased, as plain data.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::forms;
use super::marker_place::MarkerPlace;
use crate::error::{Result, bail};
use crate::format::Memory;
use crate::format::marker;
use crate::format::{Key, path, slug, wording};
use crate::store::git::{Oid, Version, blob_id};

const MAX_TEXT_BYTES: usize = 16 << 10;

/// What one `erase` takes out: a text, or files.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Erasure {
    pub tag: String,
    /// The text as the user gave it or as it was found, and its unescaped forms.
    pub texts: BTreeSet<String>,
    /// The slugs of the memories that hold an erased text. These slugs may have been made from it.
    pub sources: BTreeSet<String>,
    /// The new form of each slug in `sources` that was made from the text, or ends in a hash of it.
    pub renamed: BTreeMap<String, String>,
    /// The slugs of the erased files.
    pub slugs: BTreeSet<String>,
    /// The titles, aliases and path suffixes by which other memories can link to the erased ones.
    pub names: BTreeSet<String>,
    /// The path and blob id of each erased version of a file.
    pub files: BTreeSet<(String, String)>,
    /// The paths at which every version is erased. Only files other than memories are listed, since a
    /// memory is recognized by the slug that it states.
    pub paths: BTreeSet<String>,
    /// The lines of each erased version, which are used to recognize copies of it.
    pub lines: BTreeSet<Vec<String>>,
    /// The lines that a surviving memory had before an erased one was merged into it. They stay, even if
    /// the erased memory had them too.
    pub spared_lines: BTreeSet<String>,
    /// Where the erased files held the markers of earlier erasures. Only the notice needs these.
    #[serde(skip)]
    pub earlier_markers: Vec<MarkerPlace>,
}

impl Erasure {
    pub fn new(tag: String) -> Self {
        Self {
            tag,
            ..Self::default()
        }
    }

    pub fn of_text(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.chars().count() < forms::LEAST_CHARS {
            bail!("a text needs at least {} characters, since a shorter one is found inside too many other words", forms::LEAST_CHARS; "include some of the text before or after it");
        } else if text.len() > MAX_TEXT_BYTES {
            bail!("the text is over the limit of {} KiB", MAX_TEXT_BYTES >> 10; "erase the memory that holds it, or erase it in parts");
        } else if marker::overlaps(text) {
            bail!("the text overlaps the mark that erase leaves"; "give only what is still to be erased");
        }
        let mut erasure = Self::new(marker::new_tag());
        erasure.add_text(text);
        Ok(erasure)
    }

    pub fn add_text(&mut self, text: &str) {
        // The text may have been copied out of a URL or a quoted string.
        let from_url = percent_decode_str(text)
            .decode_utf8()
            .ok()
            .map(String::from);
        let from_quotes = serde_json::from_str::<String>(&format!("\"{text}\"")).ok();
        let all = [
            Some(text.to_owned()),
            from_url,
            from_quotes,
            Some(text.replace("''", "'")),
        ];
        self.texts.extend(
            all.into_iter()
                .flatten()
                .filter(|text| text.trim().chars().count() >= forms::LEAST_CHARS),
        );
    }

    /// Adds one version of a file. `blob` is None if it is in no commit.
    pub fn add(&mut self, file: &Version, blob: Option<Oid>) {
        self.add_edit(file, blob);
        let Some(memory) = file.memory() else { return };
        let whole = path::without_extension(&file.path);
        let ends = whole.match_indices('/').map(|(at, _)| &whole[at + 1..]);
        self.names.extend(
            ends.chain([whole])
                .map(str::to_owned)
                .chain([memory.title()]),
        );
        self.names.extend(memory.list(Key::Aliases));
        self.lines.insert(lines_of(memory));
        // An agent's index of its memory files holds only the `recall` line, so that line counts as a
        // version by itself.
        self.lines.extend(
            memory
                .text(Key::Recall)
                .map(|recall| vec![recall.to_owned()]),
        );
    }

    /// Adds a version of a file without its names and lines, which may be those of another memory that was
    /// merged into it.
    pub fn add_edit(&mut self, file: &Version, blob: Option<Oid>) {
        let blob = blob.unwrap_or_else(|| blob_id(&file.bytes));
        self.files.insert((file.path.clone(), blob.to_string()));
        self.slugs.extend(file.slug());
    }

    /// Whether this version of a file is erased.
    pub fn has_version(&self, file: &Version, blob: Oid) -> bool {
        let stated = file
            .memory()
            .and_then(|memory| slug::stated(&memory.fields));
        self.has_file(&file.path, blob) || stated.is_some_and(|slug| self.slugs.contains(slug))
    }

    pub fn has_file(&self, file: &str, blob: Oid) -> bool {
        self.paths.contains(file) || self.files.contains(&(file.into(), blob.to_string()))
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names
            .iter()
            .map(String::as_str)
            .filter(|name| name.len() >= forms::LEAST_CHARS)
    }
}

/// The lines of a memory's title, body and rationale, without code fences, very short lines and lines of
/// only punctuation.
pub fn lines_of(memory: &Memory) -> Vec<String> {
    let says_something = |line: &&str| {
        line.len() >= forms::LEAST_CHARS
            && !line.starts_with("```")
            && line.contains(char::is_alphanumeric)
    };
    wording::full_text(memory)
        .lines()
        .map(str::trim)
        .filter(says_something)
        .map(str::to_owned)
        .collect()
}
