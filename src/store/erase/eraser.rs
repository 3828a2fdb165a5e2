//! What becomes of one file's content and name.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{forms, marker};
use crate::error::{Result, bail};
use crate::format::{Key, Memory, Source, path, slug, wording};
use crate::store::git::{Oid, Version, blob_id};
use crate::store::sync::merge::original_of_copy;
use crate::text::one_line;

const MAX_TEXT_BYTES: usize = 16 << 10;
/// A line of a memory that is shorter than this does not show that a draft is a copy of it.
const TELLING_BYTES: usize = 12;

/// What one `erase` takes out: a text, or files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Erasure {
    pub tag: String,
    /// More than one if another clone's erasure was met in several spellings.
    pub texts: BTreeSet<String>,
    pub slugs: BTreeSet<String>,
    /// The titles, aliases and file names by which other memories link to these.
    names: BTreeSet<String>,
    /// The path and the blob of each version.
    files: BTreeSet<(String, String)>,
    /// The lines of each version, by which copies outside git are known.
    lines: BTreeSet<Vec<String>>,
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
        Ok(Self {
            texts: [text.into()].into(),
            ..Self::new(marker::new_tag())
        })
    }

    /// Adds one version of a file. `blob` is None if it is in no commit.
    pub fn add(&mut self, file: &Version, blob: Option<Oid>) {
        let blob = blob.unwrap_or_else(|| blob_id(&file.bytes));
        self.files.insert((file.path.clone(), blob.to_string()));
        let Some(memory) = file.memory() else { return };
        self.slugs.insert(memory.slug());
        self.names
            .extend([memory.title(), path::stem(&file.path).into()]);
        self.names.extend(memory.list(Key::Aliases));
        let text = wording::full_text(memory);
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= forms::LEAST_CHARS);
        self.lines.insert(lines.map(str::to_owned).collect());
    }

    /// Leaves alone the slugs and names that another memory answers to.
    pub fn spare(&mut self, is_anothers: impl Fn(&str) -> bool) {
        self.slugs.retain(|slug| !is_anothers(slug));
        self.names.retain(|name| !is_anothers(name));
    }

    pub fn has_file(&self, file: &str, blob: Oid) -> bool {
        self.files.contains(&(file.into(), blob.to_string()))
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

/// An erasure, ready for searching.
struct Part {
    erasure: Erasure,
    texts: Option<Regex>,
    /// Each text as a slug has it, and a search for how that begins.
    words: Vec<(String, Regex)>,
    slugs: Option<Regex>,
    links: Option<Regex>,
}

impl Part {
    fn new(erasure: Erasure) -> Result<Self> {
        let mut words = Vec::new();
        for text in erasure.texts.iter().map(|text| slug::words(text)) {
            let start = text.get(..forms::LEAST_CHARS).map(forms::literal);
            words.extend(forms::compiled(start.as_slice())?.map(|start| (text, start)));
        }
        let slugs: Vec<_> = erasure
            .slugs
            .iter()
            .map(|slug| forms::literal(slug))
            .collect();
        let link = |name: &String| {
            format!(
                r"\[\[(?:[^\[\]|#\n]*/)?(?i:{})(?:\.md)?[\]|#]",
                forms::literal(name)
            )
        };
        Ok(Self {
            texts: forms::spellings(erasure.texts.iter().map(String::as_str))?,
            words,
            slugs: forms::compiled(&slugs)?,
            links: forms::compiled(&erasure.names.iter().map(link).collect::<Vec<_>>())?,
            erasure,
        })
    }

    fn apply<'b>(&self, mut bytes: Cow<'b, [u8]>, is_name: bool) -> Cow<'b, [u8]> {
        let tag = &self.erasure.tag;
        let mut spans = Vec::new();
        for (words, start) in &self.words {
            spans.extend(
                start
                    .find_iter(&bytes)
                    .filter_map(|found| forms::in_slug(&bytes, found.range(), words, is_name)),
            );
        }
        for found in self.slugs.iter().flat_map(|slugs| slugs.find_iter(&bytes)) {
            let around = forms::name_around(&bytes, &found.range());
            let name = String::from_utf8_lossy(&bytes[around.clone()]);
            let name = name.strip_suffix(".md").unwrap_or(&name);
            spans.extend(
                self.erasure
                    .slugs
                    .contains(name)
                    .then(|| around.start..around.start + name.len()),
            );
        }
        let links = self.links.iter().flat_map(|links| links.find_iter(&bytes));
        spans.extend(links.map(|link| link.start() + "[[".len()..link.end() - 1));
        spans.sort_by_key(|span| span.start);
        bytes = forms::replaced(bytes, &spans, &marker::in_slug(tag));
        let found = self.texts.iter().flat_map(|texts| texts.find_iter(&bytes));
        let spans: Vec<_> = found.map(|found| found.range()).collect();
        forms::replaced(bytes, &spans, &marker::in_text(tag))
    }
}

pub struct Eraser(Vec<Part>);

impl Eraser {
    pub fn new(erasures: Vec<Erasure>) -> Result<Self> {
        erasures
            .into_iter()
            .map(Part::new)
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn erasures(&self) -> impl Iterator<Item = &Erasure> {
        self.0.iter().map(|part| &part.erasure)
    }

    pub fn text<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        self.0
            .iter()
            .fold(Cow::Borrowed(bytes), |bytes, part| part.apply(bytes, false))
    }

    pub fn name<'b>(&self, name: &'b [u8]) -> Cow<'b, [u8]> {
        self.0
            .iter()
            .fold(Cow::Borrowed(name), |name, part| part.apply(name, true))
    }

    pub fn path(&self, file: &str) -> String {
        let names = file
            .split('/')
            .map(|name| path::from_bytes(&self.name(&path::to_bytes(name))));
        names.collect::<Vec<_>>().join("/")
    }

    /// None if nothing changes.
    pub fn content(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        through_utf8(bytes, |bytes| self.text(bytes))
    }

    /// The erasure that takes this file out whole.
    pub fn drops(&self, file: &str, blob: Oid, bytes: &[u8]) -> Option<&Erasure> {
        let original = original_of_copy(file);
        let has_slug = |part: &Part, slugs: &Regex| {
            let file = original.as_deref().unwrap_or(file);
            let is_erased = |slug: String| part.erasure.slugs.contains(&slug);
            // Parsing is slow, so it waits for a sign that this may be the memory.
            path::is_memory(file)
                && (slugs.is_match(bytes) || is_utf16(bytes) || is_erased(path::derived_slug(file)))
                && is_erased(Memory::parse(file, bytes).slug())
        };
        let drops = |part: &&Part| {
            let files = &part.erasure.files;
            part.erasure.has_files()
                && (part.erasure.has_file(file, blob)
                    || original
                        .as_ref()
                        .is_some_and(|original| files.iter().any(|(path, _)| path == original))
                    || part
                        .slugs
                        .as_ref()
                        .is_some_and(|slugs| has_slug(part, slugs)))
        };
        self.0.iter().find(drops).map(|part| &part.erasure)
    }

    /// Also replaces the beginnings of what is erased, where a line was cut short.
    pub fn shortened<'b>(&self, mut bytes: Cow<'b, [u8]>) -> Cow<'b, [u8]> {
        for erasure in self.erasures() {
            let texts = erasure
                .texts
                .iter()
                .flat_map(|text| [one_line(text), slug::words(text)]);
            let names = erasure.slugs.iter().chain(&erasure.names).cloned();
            for text in texts.chain(names) {
                let spans = forms::cut_short(&bytes, &text);
                bytes = forms::replaced(bytes, &spans, &marker::in_slug(&erasure.tag));
            }
        }
        bytes
    }

    /// For a file outside git, such as a draft, which may be a copy of an erased memory. None if nothing changes.
    pub fn copy(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        through_utf8(bytes, |bytes| {
            let mut bytes = self.text(bytes);
            for erasure in self.erasures() {
                let mut text = String::from_utf8_lossy(&bytes).into_owned();
                let is_copy = |lines: &&Vec<String>| {
                    let found: usize = lines
                        .iter()
                        .filter(|line| text.contains(*line))
                        .map(String::len)
                        .sum();
                    found >= TELLING_BYTES && 2 * found >= lines.iter().map(String::len).sum()
                };
                let mut lines: Vec<_> = erasure.lines.iter().filter(is_copy).flatten().collect();
                lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
                if !lines.is_empty() {
                    lines.iter().for_each(|line| {
                        text = text.replace(*line, &marker::in_slug(&erasure.tag))
                    });
                    bytes = Cow::Owned(text.into_bytes());
                }
            }
            bytes
        })
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes)
        .is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

/// A marker has another length than the text, which would break such a file.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0) && !is_utf16(bytes)
}

fn through_utf8(bytes: &[u8], change: impl Fn(&[u8]) -> Cow<[u8]>) -> Option<Vec<u8>> {
    let changed = |bytes| match change(bytes) {
        Cow::Owned(new) => Some(new),
        Cow::Borrowed(_) => None,
    };
    if !is_utf16(bytes) {
        return changed(bytes);
    }
    let source = Source::decode(bytes);
    let text = String::from_utf8_lossy(&changed(source.text.as_bytes())?).into_owned();
    Some(
        Source {
            text,
            ..source.clone()
        }
        .encode(),
    )
}
