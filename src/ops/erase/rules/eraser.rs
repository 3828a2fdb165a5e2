//! What becomes of one file's content and name.

use regex::bytes::Regex;
use std::borrow::Cow;

use super::erasure::Erasure;
use super::forms;
use crate::error::Result;
use crate::format::marker;
use crate::format::{Key, Memory, Source, path, slug};
use crate::store::git::Oid;
use crate::store::sync::merge::original_of_copy;
use crate::text::one_line;

/// A line of a memory that is shorter than this does not show that a draft is a copy of it.
const TELLING_BYTES: usize = 12;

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
        // A slug that stands in a text can end up in that text's slug.
        for text in erasure
            .texts
            .iter()
            .chain(&erasure.slugs)
            .flat_map(|text| forms::as_words(text))
        {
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
            let in_slug = |found: regex::bytes::Match| {
                forms::in_slug(&bytes, found.range(), words, is_name, &self.erasure.sources)
            };
            spans.extend(start.find_iter(&bytes).filter_map(in_slug));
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
        if is_binary(bytes) {
            // Of the same length, it harms such a file least.
            let found = self
                .0
                .iter()
                .flat_map(|part| &part.texts)
                .flat_map(|texts| texts.find_iter(bytes));
            return found.fold(None, |new: Option<Vec<u8>>, found| {
                let mut new = new.unwrap_or_else(|| bytes.to_vec());
                new[found.range()].fill(b'X');
                Some(new)
            });
        }
        through_utf8(bytes, |bytes| {
            let new = self.text(bytes);
            // A memory that an erased one was merged into has that one's slug as an alias, and its text.
            let aliases = || Memory::parse("", bytes).list(Key::Aliases);
            let has_absorbed = |erasure: &Erasure| {
                erasure.has_files() && aliases().iter().any(|alias| erasure.slugs.contains(alias))
            };
            match matches!(new, Cow::Owned(_)) && self.erasures().any(has_absorbed) {
                true => self.without_lines(bytes, 0),
                false => new,
            }
        })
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
        through_utf8(bytes, |bytes| self.without_lines(bytes, TELLING_BYTES))
    }

    /// Also replaces the lines of each erased version that makes up `least` bytes here, and is half there.
    fn without_lines<'b>(&self, bytes: &'b [u8], least: usize) -> Cow<'b, [u8]> {
        let mut new = self.text(bytes);
        let old = String::from_utf8_lossy(bytes);
        for erasure in self.erasures() {
            let is_copy = |lines: &&Vec<String>| {
                let found: usize = lines
                    .iter()
                    .filter(|line| old.contains(*line))
                    .map(String::len)
                    .sum();
                found >= least && 2 * found >= lines.iter().map(String::len).sum()
            };
            // Each is looked for as it reads once slugs are replaced.
            let lines = erasure
                .lines
                .iter()
                .filter(is_copy)
                .flatten()
                .map(|line| String::from_utf8_lossy(&self.text(line.as_bytes())).into_owned());
            let mut lines: Vec<_> = lines.collect();
            lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
            for line in lines
                .iter()
                .flat_map(|line| forms::spellings([line.as_str()]).ok().flatten())
            {
                let spans: Vec<_> = line.find_iter(&new).map(|found| found.range()).collect();
                new = forms::replaced(new, &spans, &marker::in_slug(&erasure.tag));
            }
        }
        new
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes)
        .is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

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
