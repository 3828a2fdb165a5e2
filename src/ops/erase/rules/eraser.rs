//! Erases from one file's content and name.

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

/// One erasure with its compiled search patterns.
struct Part {
    erasure: Erasure,
    texts: Option<Regex>,
    /// Each erased text as it would be spelled in a slug, with a pattern for its first characters.
    words: Vec<(String, Regex)>,
    /// A pattern for the slugs that are erased or renamed.
    slugs: Option<Regex>,
    /// A pattern for the links to an erased memory. The first group that matches captures the memory's
    /// name.
    links: Option<Regex>,
    lines: Lines,
}

impl Part {
    fn new(erasure: Erasure) -> Result<Self> {
        let mut words = Vec::new();
        // Erased slugs are included, since a memory whose text mentions a slug can have that slug's words
        // in its own.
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
        // A link such as `../setup` could lead to any folder, so `../` is matched only before a name that
        // includes its folder.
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
    /// Whether all of the target was erased. False if some had to stay, since it is part of a key, a
    /// relation or the settings.
    pub is_whole: bool,
}

/// Applies erasures to file contents and names. It holds several erasures only in a clone that follows more
/// than one at once.
pub struct Eraser {
    parts: Vec<Part>,
    /// Whether `.gitignore` files are rewritten too. A clone that follows an erasure sets this, since it
    /// would otherwise push the text back in an ignore rule of its own.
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

    /// Replaces the erased texts, slugs and links in plain bytes with markers. The result is borrowed if
    /// there are none.
    pub fn text<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        self.parts
            .iter()
            .fold(Cow::Borrowed(bytes), |bytes, part| part.apply(bytes, false))
    }

    /// A name with markers in place of what is erased, without checking whether the file may be renamed.
    pub fn marked_name<'b>(&self, name: &'b [u8]) -> Cow<'b, [u8]> {
        self.parts
            .iter()
            .fold(Cow::Borrowed(name), |name, part| part.apply(name, true))
    }

    /// The new name of the file or folder at a path. None if the name holds what is erased but must not
    /// change.
    pub fn new_name(&self, file: &str) -> Option<String> {
        let old = path::file_name(file);
        let new = path::from_bytes(&self.marked_name(&path::to_bytes(old)));
        (new == old || structure::may_rename(file, &new)).then_some(new)
    }

    /// A file's path after the erasure.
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

    /// A path with markers in place of all that is erased, which is safe to show in a message.
    pub fn shown(&self, file: &str) -> String {
        let name = |name| path::from_bytes(&self.marked_name(&path::to_bytes(name)));
        file.split('/').map(name).collect::<Vec<_>>().join("/")
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.everywhere(bytes).is_some()
    }

    /// Replaces every occurrence in some content, even where that breaks its meaning. None if there is no
    /// occurrence.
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

    /// Erases from the content of the file at a path, leaving what memrepo or git needs. None if the file
    /// holds nothing to erase.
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
        // If an erased memory was merged into this one, this one has its slug as an alias and holds its
        // text too.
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

    /// Erases from the body, and from each line or value of the front matter where the result still passes
    /// `is_sound`.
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
            // If erasing from the whole line is not sound, the start of each value is tried in turn, which
            // leaves the keys and relations before it intact.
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

    /// The erasure that deletes this version of a file, if any. Several paths can give the same slug, so a
    /// memory whose file states no slug is deleted only in the versions that are known to be its own.
    pub fn drops(&self, file: &str, blob: Oid, bytes: &[u8]) -> Option<&Erasure> {
        let original = original_of_copy(file);
        let states_slug = |part: &Part| {
            let file = original.as_deref().unwrap_or(file);
            // Parsing is slow, so the file is parsed only if it may contain an erased slug.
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

    /// Replaces the renamed slugs that a commit's subject has cut short with an ellipsis.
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

    /// Replaces the erased texts, slugs and names that a line has cut short with an ellipsis.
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

    /// Erases from a file outside git, such as a draft, which may be a copy of an erased memory. None if
    /// nothing changes.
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
