//! What became of each file between two commits. Memories are paired by slug, never by likeness.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet, VecDeque};

use serde::Serialize;

use super::convert;
use super::object::{Blob, Delta, GITLINK, blob_id};
use super::repo::Git;
use crate::error::Result;
use crate::format::{Key, Memory, Source, path, slug, wording};

/// A file as one commit has it.
#[derive(Debug, Clone)]
pub struct Version {
    pub path: String,
    pub mode: u32,
    pub bytes: Vec<u8>,
    memory: OnceCell<Memory>,
}

impl Version {
    pub fn new(path: &str, mode: u32, bytes: Vec<u8>) -> Self {
        Self {
            path: path.into(),
            mode,
            bytes,
            memory: OnceCell::new(),
        }
    }

    pub fn read(git: &Git, path: &str, blob: Blob) -> Result<Self> {
        let bytes = match blob.mode {
            GITLINK => blob.id.to_string().into_bytes(),
            _ => convert::read(git, path, blob.id)?,
        };
        Ok(Self::new(path, blob.mode, bytes))
    }

    /// The file parsed as a memory. None for an attachment or a symlink.
    pub fn memory(&self) -> Option<&Memory> {
        (path::is_memory(&self.path) && Blob::is_file_mode(self.mode)).then(|| {
            self.memory
                .get_or_init(|| Memory::parse(&self.path, &self.bytes))
        })
    }

    pub fn slug(&self) -> Option<String> {
        self.memory().map(Memory::slug)
    }

    pub fn same_content(&self, other: &Self) -> bool {
        self.mode == other.mode && self.bytes == other.bytes
    }

    /// The file's decoded text. Empty for a file that is not text.
    pub fn text(&self) -> String {
        Some(Source::decode(&self.bytes).text)
            .filter(|text| !text.contains('\0'))
            .unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Changed,
    Moved,
    Deleted,
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A file's versions before and after a change. At least one of the two is present.
#[derive(Debug, Clone)]
pub struct FileDiff {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl FileDiff {
    pub fn change(&self) -> Change {
        match (&self.old, &self.new) {
            (None, _) => Change::Added,
            (_, None) => Change::Deleted,
            (Some(old), Some(new)) if old.path != new.path => Change::Moved,
            _ => Change::Changed,
        }
    }

    /// The new version, or the last of a file that was deleted.
    pub fn latest(&self) -> &Version {
        self.new
            .as_ref()
            .or(self.old.as_ref())
            .expect("a changed file has an old or a new version")
    }
}

type Mark = fn(&Version) -> Option<String>;
type IsAlike = fn(&Version, &Version) -> bool;

/// The ways to recognise a moved file, most reliable first, each with a further check. A file that
/// states its slug is matched only by that.
const MARKS: [(Mark, IsAlike); 4] = [
    (Version::slug, |_, _| true),
    (
        |file| {
            is_nameless(file)
                .then(|| format!("{} {}", blob_id(&file.bytes), path::file_name(&file.path)))
        },
        |_, _| true,
    ),
    (
        |file| is_nameless(file).then(|| blob_id(&file.bytes).to_string()),
        |_, _| true,
    ),
    (
        |file| is_nameless(file).then(|| path::file_name(&file.path).into()),
        is_edit_of,
    ),
];
/// The most candidates that are compared with each file when looking for a move. Thousands of files may share
/// a name such as `index.md`.
const MAX_CANDIDATES: usize = 16;

/// Whether `new` is an edited version of `old`, which a shared file name alone does not show. `new` has to
/// contain the old text whole, or the two have to share two thirds of their words.
fn is_edit_of(old: &Version, new: &Version) -> bool {
    let [old, new] = [old, new].map(|file| {
        file.memory()
            .map_or_else(|| file.text(), wording::full_text)
    });
    let [before, after] = [&old, &new].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    let shared = before.intersection(&after).count();
    shared > 0 && (new.contains(old.trim()) || 3 * shared >= 2 * before.len().max(after.len()))
}

fn is_nameless(file: &Version) -> bool {
    file.memory()
        .is_none_or(|memory| slug::stated(&memory.fields).is_none())
}

pub fn diffs(git: &Git, deltas: &[Delta]) -> Result<Vec<FileDiff>> {
    let mut diffs = Vec::with_capacity(deltas.len());
    for Delta { path, old, new } in deltas {
        let [old, new] =
            [old, new].map(|blob| blob.map(|blob| Version::read(git, path, blob)).transpose());
        diffs.push(FileDiff {
            old: old?,
            new: new?,
        });
    }
    Ok(paired(diffs))
}

/// Joins each deletion to the new file that it moved to.
pub fn paired(mut diffs: Vec<FileDiff>) -> Vec<FileDiff> {
    if diffs.iter().any(|diff| diff.old.is_some()) && diffs.iter().any(|diff| diff.old.is_none()) {
        follow_displaced(&mut diffs);
        for (mark, is_alike) in MARKS {
            follow_moves(&mut diffs, mark, is_alike);
        }
        diffs.retain(|diff| diff.old.is_some() || diff.new.is_some());
    }
    diffs
}

fn follow_moves(diffs: &mut [FileDiff], mark: Mark, is_alike: IsAlike) {
    let mut gone = HashMap::<_, VecDeque<_>>::new();
    for (at, diff) in diffs
        .iter()
        .enumerate()
        .filter(|(_, diff)| diff.new.is_none())
    {
        if let Some(mark) = diff.old.as_ref().and_then(mark) {
            gone.entry(mark).or_default().push_back(at);
        }
    }
    for at in 0..diffs.len() {
        if !gone.is_empty()
            && let FileDiff {
                old: None,
                new: Some(added),
            } = &diffs[at]
            && let Some(candidates) = mark(added).and_then(|mark| gone.get_mut(&mark))
            && let Some(found) = candidates
                .iter()
                .take(MAX_CANDIDATES)
                .position(|&old| is_alike(diffs[old].latest(), added))
            && let Some(origin) = candidates.remove(found)
        {
            diffs[origin].new = diffs[at].new.take();
        }
    }
}

/// Corrects the pairs in which a path holds a different memory after the change, by pairing the old memory
/// with its new file. That happens if it was moved, or if a merge gave it a slug with a suffix.
fn follow_displaced(diffs: &mut [FileDiff]) {
    // The positions of the new files, by slug and also by the slug without its last `-` part, which may be
    // such a suffix.
    let mut added = HashMap::<String, Vec<usize>>::new();
    for (at, diff) in diffs
        .iter()
        .enumerate()
        .filter(|(_, diff)| diff.old.is_none())
    {
        if let Some(slug) = diff
            .latest()
            .memory()
            .and_then(|memory| slug::stated(&memory.fields))
        {
            for name in [slug]
                .into_iter()
                .chain(slug.rsplit_once('-').map(|(head, _)| head))
            {
                added.entry(name.into()).or_default().push(at);
            }
        }
    }
    for at in 0..diffs.len() {
        let [Some(old), Some(new)] =
            [&diffs[at].old, &diffs[at].new].map(|file| file.as_ref()?.memory())
        else {
            continue;
        };
        let slug = old.slug();
        let same_creation = |other: &Memory| other.text(Key::Created) == old.text(Key::Created);
        if new.slug() == slug && wording::parts(new) == wording::parts(old) {
            continue;
        }
        let is_it = |other: &Memory| match slug::stated(&other.fields) {
            Some(theirs) if theirs == slug => new.slug() != slug,
            Some(theirs) => {
                slug::is_set_apart(theirs, &slug)
                    && same_creation(other)
                    && (wording::parts(other) == wording::parts(old) || !same_creation(new))
            }
            None => false,
        };
        // A long slug is cut to make room for the suffix.
        let cut = slug::set_apart(&slug, "");
        let names = [
            Some(slug.as_str()),
            cut.rsplit_once('-').map(|(head, _)| head),
        ];
        let candidates = names
            .into_iter()
            .flatten()
            .filter_map(|name| added.get(name));
        let found = candidates
            .flat_map(|positions| positions.iter().take(MAX_CANDIDATES))
            .find(|&&other| {
                diffs[other]
                    .new
                    .as_ref()
                    .and_then(Version::memory)
                    .is_some_and(is_it)
            });
        if let Some(&other) = found {
            let successor = diffs[at].new.take();
            diffs[at].new = std::mem::replace(&mut diffs[other].new, successor);
        }
    }
}
