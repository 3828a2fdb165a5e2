//! What becomes of one file's content and name.

use regex::bytes::{Match, Regex};
use std::borrow::Cow;

use super::erasure::Erasure;
use super::forms;
use super::lines::Lines;
use super::structure;
use crate::error::Result;
use crate::format::marker;
use crate::format::{Key, Memory, Source, path, slug};
use crate::store::git::Oid;
use crate::store::sync::merge::original_of_copy;
use crate::text::one_line;

/// A draft counts as a copy of an erased memory only if the lines that they share add up to this many bytes.
const TELLING_BYTES: usize = 12;

/// An erasure, ready for searching.
struct Part {
    erasure: Erasure,
    texts: Option<Regex>,
    /// Each text as a slug has it, and a search for how that begins.
    words: Vec<(String, Regex)>,
    /// The slugs that go or are renamed.
    slugs: Option<Regex>,
    /// The links to a memory that goes. The first group that matches is its name.
    links: Option<Regex>,
    lines: Lines,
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
        let slugs = erasure.slugs.iter().chain(erasure.renamed.keys());
        let slugs: Vec<_> = slugs.map(|slug| forms::literal(slug)).collect();
        let names: Vec<_> = erasure
            .names
            .iter()
            .filter(|name| !name.trim().is_empty())
            .map(|name| forms::pattern(name))
            .collect();
        // `../setup` may lead anywhere, so a way up counts only before a name with its folder.
        let with_folder = erasure.names.iter().filter(|name| name.contains('/'));
        let with_folder: String = with_folder
            .map(|name| format!(r"|(?:\.\./)+(?i:{})", forms::pattern(name)))
            .collect();
        let name = format!(r"(?:(?:\.?/)?(?i:{}){with_folder})", names.join("|"));
        let links = [
            format!(r"\[\[({name}(?:\.md)?)[\]|#]"),
            format!(r"\]\(<?({name})\.md[)#> ]"),
        ];
        Ok(Self {
            texts: forms::spellings(erasure.texts.iter().map(String::as_str))?,
            words,
            slugs: forms::compiled(&slugs)?,
            links: forms::compiled(&links[..if names.is_empty() { 0 } else { 2 }])?,
            lines: Lines::new(&erasure.lines, &erasure.spared_lines),
            erasure,
        })
    }

    fn apply<'b>(&self, mut bytes: Cow<'b, [u8]>, is_name: bool) -> Cow<'b, [u8]> {
        let Erasure {
            tag,
            slugs,
            renamed,
            sources,
            ..
        } = &self.erasure;
        let marker = marker::in_slug(tag);
        let mut edits = Vec::new();
        for found in self.slugs.iter().flat_map(|slugs| slugs.find_iter(&bytes)) {
            let around = forms::name_around(&bytes, &found.range());
            let name = String::from_utf8_lossy(&bytes[around.clone()]);
            let name = name.strip_suffix(".md").unwrap_or(&name);
            let new = renamed
                .get(name)
                .or(slugs.contains(name).then_some(&marker));
            edits.extend(new.map(|new| (around.start..around.start + name.len(), new.as_str())));
        }
        for (words, start) in &self.words {
            let in_slug =
                |found: Match| forms::in_slug(&bytes, found.range(), words, is_name, sources);
            edits.extend(
                start
                    .find_iter(&bytes)
                    .filter_map(in_slug)
                    .map(|span| (span, marker.as_str())),
            );
        }
        let links = self
            .links
            .iter()
            .flat_map(|links| links.captures_iter(&bytes));
        let names = links.filter_map(|link| link.get(1).or(link.get(2)));
        edits.extend(names.map(|name| (name.range(), marker.as_str())));
        edits.sort_by_key(|(span, _)| span.start);
        bytes = forms::edited(bytes, edits);
        let found = self.texts.iter().flat_map(|texts| texts.find_iter(&bytes));
        let spans: Vec<_> = found.map(|found| found.range()).collect();
        forms::replaced(bytes, &spans, &marker::in_text(tag))
    }
}

/// A file's content without what is erased.
pub struct Erased {
    pub bytes: Vec<u8>,
    /// False if some of it had to stay, since it is part of a key, a relation or the settings.
    pub is_whole: bool,
}

/// Applies erasures to bytes and names. There are several only in a clone that follows more than one at once.
pub struct Eraser {
    parts: Vec<Part>,
    /// For a clone that follows, which would otherwise push the text back in a rule of its own.
    pub changes_ignore_rules: bool,
}

impl Eraser {
    pub fn new(erasures: Vec<Erasure>) -> Result<Self> {
        erasures
            .into_iter()
            .map(Part::new)
            .collect::<Result<_>>()
            .map(|parts| Self {
                parts,
                changes_ignore_rules: false,
            })
    }

    pub fn erasures(&self) -> impl Iterator<Item = &Erasure> {
        self.parts.iter().map(|part| &part.erasure)
    }

    /// Puts markers for the erased texts, slugs and links in plain bytes. Borrowed if there are none.
    pub fn text<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        self.parts
            .iter()
            .fold(Cow::Borrowed(bytes), |bytes, part| part.apply(bytes, false))
    }

    /// A name with markers in it, whether or not a file may be renamed so.
    pub fn marked_name<'b>(&self, name: &'b [u8]) -> Cow<'b, [u8]> {
        self.parts
            .iter()
            .fold(Cow::Borrowed(name), |name, part| part.apply(name, true))
    }

    /// The new name of the file or folder at a path. None if it holds what is erased and has to stay.
    pub fn new_name(&self, file: &str) -> Option<String> {
        let old = path::file_name(file);
        let new = path::from_bytes(&self.marked_name(&path::to_bytes(old)));
        (new == old || structure::may_rename(file, &new)).then_some(new)
    }

    /// Where a file is afterwards.
    pub fn path(&self, file: &str) -> String {
        let name = |place: &str| {
            self.new_name(place)
                .unwrap_or(path::file_name(place).into())
        };
        with_folders(file).map(name).collect::<Vec<_>>().join("/")
    }

    /// Whether a path holds what is erased in a name that has to stay.
    pub fn stays_in_path(&self, file: &str) -> bool {
        with_folders(file).any(|place| self.new_name(place).is_none())
    }

    /// A path as a message may show it.
    pub fn shown(&self, file: &str) -> String {
        let name = |name| path::from_bytes(&self.marked_name(&path::to_bytes(name)));
        file.split('/').map(name).collect::<Vec<_>>().join("/")
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.everywhere(bytes).is_some()
    }

    /// Some content with every occurrence replaced, whatever that does to its meaning. None if there is none.
    pub fn everywhere(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        if !is_binary(bytes) {
            return through_utf8(bytes, |bytes| self.text(bytes));
        }
        // Keeping the length harms a binary file least.
        let texts = self.parts.iter().flat_map(|part| &part.texts);
        texts
            .flat_map(|texts| texts.find_iter(bytes))
            .fold(None, |new: Option<Vec<u8>>, found| {
                let mut new = new.unwrap_or_else(|| bytes.to_vec());
                new[found.range()].fill(b'X');
                Some(new)
            })
    }

    /// What becomes of the content of the file at a path. None if it holds nothing to erase.
    pub fn content(&self, file: &str, bytes: &[u8]) -> Option<Erased> {
        let mut new = self.everywhere(bytes)?;
        if structure::is_settings(file)
            && !(self.changes_ignore_rules && path::file_name(file) == ".gitignore")
        {
            return Some(Erased {
                bytes: bytes.into(),
                is_whole: false,
            });
        } else if !path::is_memory(file) || is_binary(bytes) {
            return Some(Erased {
                bytes: new,
                is_whole: true,
            });
        }
        // A memory that an erased one was merged into has that one's slug as an alias, and its text.
        let aliases = Memory::parse(file, bytes).list(Key::Aliases);
        let has_absorbed = self
            .erasures()
            .any(|erasure| aliases.iter().any(|alias| erasure.slugs.contains(alias)));
        let least = has_absorbed.then_some(0);
        if has_absorbed {
            new = through_utf8(bytes, |bytes| self.without_lines(bytes, least))?;
        }
        let outline = structure::outline(file, bytes);
        if outline.is_none() || structure::outline(file, &new) == outline {
            return Some(Erased {
                bytes: new,
                is_whole: true,
            });
        }
        let keeps_outline = |bytes: &[u8]| structure::outline(file, bytes) == outline;
        let new = through_utf8(bytes, |bytes| {
            self.line_by_line(bytes, least, keeps_outline).into()
        })?;
        Some(Erased {
            is_whole: !self.is_in(&new),
            bytes: new,
        })
    }

    /// Erases the body, and each line or value of the front matter for which `is_sound` still holds.
    fn line_by_line(
        &self,
        bytes: &[u8],
        least: Option<usize>,
        is_sound: impl Fn(&[u8]) -> bool,
    ) -> Vec<u8> {
        let mut lines: Vec<_> = bytes
            .split_inclusive(|byte| *byte == b'\n')
            .map(Cow::Borrowed)
            .collect();
        let is_fence = |line: &Cow<[u8]>| matches!(line.trim_ascii(), b"---" | b"+++");
        let front = lines
            .iter()
            .skip(1)
            .position(is_fence)
            .map_or(0, |at| at + 2);
        let body = lines.split_off(front).concat();
        for at in 0..lines.len() {
            let old = lines[at].to_vec();
            // Each start of a value is tried in turn, which spares the keys and relations before it.
            let values = (0..old.len())
                .filter(|at| b":=,".contains(&old[*at]))
                .map(|at| at + 1);
            for start in [0].into_iter().chain(values) {
                let Cow::Owned(end) = self.text(&old[start..]) else {
                    break;
                };
                lines[at] = [&old[..start], &end].concat().into();
                if is_sound(&[lines.concat(), body.clone()].concat()) {
                    break;
                }
                lines[at] = old.clone().into();
            }
        }
        [
            lines.concat(),
            self.without_lines(&body, least).into_owned(),
        ]
        .concat()
    }

    /// The erasure that takes this file out whole. Several paths can give one slug, so a memory
    /// that states none goes only in the versions that are known to be its own.
    pub fn drops(&self, file: &str, blob: Oid, bytes: &[u8]) -> Option<&Erasure> {
        let original = original_of_copy(file);
        let states_slug = |part: &Part| {
            let file = original.as_deref().unwrap_or(file);
            // Parsing is slow, so it waits for a sign that this may be the memory.
            let may_be_it = part
                .slugs
                .as_ref()
                .is_some_and(|slugs| slugs.is_match(bytes) || is_utf16(bytes));
            path::is_memory(file)
                && may_be_it
                && slug::stated(&Memory::parse(file, bytes).fields)
                    .is_some_and(|slug| part.erasure.slugs.contains(slug))
        };
        let drops = |part: &&Part| {
            let is_copy =
                |original: &String| part.erasure.files.iter().any(|(path, _)| path == original);
            part.erasure.has_files()
                && (part.erasure.has_file(file, blob)
                    || original.as_ref().is_some_and(is_copy)
                    || states_slug(part))
        };
        self.parts.iter().find(drops).map(|part| &part.erasure)
    }

    /// Replaces the beginnings of renamed slugs, where a subject cut them short.
    pub fn shortened_slugs<'b>(&self, mut bytes: Cow<'b, [u8]>) -> Cow<'b, [u8]> {
        for erasure in self.erasures() {
            for (old, new) in &erasure.renamed {
                // The words before the first marker are no secret, and other slugs may begin with them.
                let kept = old
                    .bytes()
                    .zip(new.bytes())
                    .take_while(|(old, new)| old == new)
                    .count();
                let spans = forms::cut_short(&bytes, old)
                    .into_iter()
                    .filter(|span| span.len() > kept);
                let spans: Vec<_> = spans.map(|span| span.start + kept..span.end).collect();
                bytes = forms::replaced(bytes, &spans, &marker::in_slug(&erasure.tag));
            }
        }
        bytes
    }

    /// Replaces the beginnings of all that is erased, where a line was cut short.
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
            self.without_lines(bytes, Some(TELLING_BYTES))
        })
    }

    /// Erases as [`Self::text`] does. With `least`, it first replaces the lines of an erased memory,
    /// if `bytes` hold at least half of one of its versions, and at least `least` bytes of it.
    fn without_lines<'b>(&self, bytes: &'b [u8], least: Option<usize>) -> Cow<'b, [u8]> {
        self.parts.iter().fold(Cow::Borrowed(bytes), |bytes, part| {
            let spans = least
                .map(|least| part.lines.find(&bytes, least))
                .unwrap_or_default();
            part.apply(
                forms::replaced(bytes, &spans, &marker::in_slug(&part.erasure.tag)),
                false,
            )
        })
    }
}

/// The path of each folder above a file, from the top, and then the file's own.
pub fn with_folders(file: &str) -> impl Iterator<Item = &str> {
    file.match_indices('/')
        .map(|(at, _)| &file[..at])
        .chain([file])
}

fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes)
        .is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0) && !is_utf16(bytes)
}

/// Applies `change` to the bytes, and to UTF-16 by way of UTF-8. None if nothing changes.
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
