//! What is to be erased, as plain data.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::forms;
use crate::error::{Result, bail};
use crate::format::marker;
use crate::format::{Key, Memory, path, slug, wording};
use crate::store::Store;
use crate::store::commit::guard::MAX_ATTACHMENT_BYTES;
use crate::store::disk;
use crate::store::git::raw::{Kind, Objects};
use crate::store::git::{Git, Oid, Version, blob_id};

const MAX_TEXT_BYTES: usize = 16 << 10;

/// What one `erase` takes out: a text, or files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Erasure {
    pub tag: String,
    /// The text as it was given or met, and without its escapes.
    pub texts: BTreeSet<String>,
    /// The slugs of the memories that hold a text, and so may be made of it.
    pub sources: BTreeSet<String>,
    /// The slugs of the files that go.
    pub slugs: BTreeSet<String>,
    /// The titles, aliases and file names by which other memories link to these.
    pub names: BTreeSet<String>,
    /// The path and the blob of each version.
    pub files: BTreeSet<(String, String)>,
    /// The paths at which every version goes. A memory is known by its slug instead.
    pub paths: BTreeSet<String>,
    /// The lines of each version, by which copies of it are known.
    pub lines: BTreeSet<Vec<String>>,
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
            bail!("a text of under {} characters is part of too much else", forms::LEAST_CHARS; "give it with what stands around it");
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

    /// Fills `sources` from every version in git, and from the store's files.
    pub fn find_sources(&mut self, store: &Store, git: &Git) -> Result<()> {
        let Some(texts) = forms::spellings(self.texts.iter().map(String::as_str))? else {
            return Ok(());
        };
        // This reads all of history, which a text that begins like a token can do without.
        let mut words = self.texts.iter().flat_map(|text| forms::as_words(text));
        if words.all(|words| words.split('-').next().is_some_and(forms::is_distinctive)) {
            return Ok(());
        }
        let holds = |bytes: &[u8]| texts.is_match(bytes);
        let objects = Objects::of(git)?;
        for id in objects.all()? {
            if objects.kind(id)? == Kind::Blob
                && let blob = objects.read(id)?
                && holds(blob.data())
            {
                self.sources.extend(
                    slug::stated(&Memory::parse("", blob.data()).fields).map(str::to_owned),
                );
            }
        }
        for (file, bytes) in files_on_disk(store).filter(|(file, bytes)| {
            path::is_memory(file) && (holds(bytes) || holds(file.as_bytes()))
        }) {
            self.sources.insert(Memory::parse(&file, &bytes).slug());
        }
        Ok(())
    }

    /// Adds one version of a file. `blob` is None if it is in no commit.
    pub fn add(&mut self, file: &Version, blob: Option<Oid>) {
        self.add_edit(file, blob);
        let Some(memory) = file.memory() else { return };
        self.names
            .extend([memory.title(), path::stem(&file.path).into()]);
        self.names.extend(memory.list(Key::Aliases));
        let text = wording::full_text(memory);
        let says_something = |line: &&str| {
            line.len() >= forms::LEAST_CHARS
                && !line.starts_with("```")
                && line.contains(char::is_alphanumeric)
        };
        self.lines.insert(
            text.lines()
                .map(str::trim)
                .filter(says_something)
                .map(str::to_owned)
                .collect(),
        );
        // An agent's index of its files has just this of it.
        self.lines.extend(
            memory
                .text(Key::Recall)
                .map(|recall| vec![recall.to_owned()]),
        );
    }

    /// The same for a version that the clone which erased it never saw. Its words may be another memory's.
    pub fn add_edit(&mut self, file: &Version, blob: Option<Oid>) {
        let blob = blob.unwrap_or_else(|| blob_id(&file.bytes));
        self.files.insert((file.path.clone(), blob.to_string()));
        self.slugs.extend(file.slug());
    }

    /// Leaves alone the slugs and names that another memory answers to.
    pub fn spare(&mut self, is_anothers: impl Fn(&str) -> bool) {
        self.slugs.retain(|slug| !is_anothers(slug));
        self.names.retain(|name| !is_anothers(name));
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

/// Each file in the store's folder that is not over the size limit, ignored ones included.
pub fn files_on_disk(store: &Store) -> impl Iterator<Item = (String, Vec<u8>)> {
    let walk = walkdir::WalkDir::new(&store.root)
        .sort_by_file_name()
        .into_iter();
    let entries = walk
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| {
            let below = entry.path().strip_prefix(&store.root).ok()?;
            let file = path::from_bytes(below.as_os_str().as_encoded_bytes())
                .replace(std::path::MAIN_SEPARATOR, "/");
            let bytes = disk::read_file(entry.path(), MAX_ATTACHMENT_BYTES).ok()??;
            (bytes.len() <= MAX_ATTACHMENT_BYTES).then_some((file, bytes))
        })
}
