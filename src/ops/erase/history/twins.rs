//! Works out what another clone erased, by comparing our commits with their twins on the remote.
//!
//! A twin has the same author, committer and dates, follows the twins of the same parents, and differs
//! only by markers and, if files were erased, by lacking some. A commit with no twin is our own unsent
//! work, or was dropped by other means.

use std::collections::{BTreeMap, HashSet};

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::notice::Notice;
use crate::error::Result;
use crate::format::marker;
use crate::format::{Memory, slug};
use crate::format::{Source, path};
use crate::ops::erase::rules::erasure::Erasure;
use crate::ops::erase::rules::forms;
use crate::ops::erase::rules::marker_place::MarkerPlace;
use crate::store::commit::message::{CLONE, Parsed};
use crate::store::git::history;
use crate::store::git::raw::{Objects, RawCommit};
use crate::store::git::{Blob, Git, Oid, Version};

#[derive(Default)]
pub struct Twins {
    /// The new id of each commit and blob that has a twin.
    pub ids: FxHashMap<Oid, Oid>,
    pub names: FxHashMap<Vec<u8>, Vec<u8>>,
    /// The new form of each slug that has changed.
    slugs: BTreeMap<String, String>,
    /// The versions of files that the twins lack.
    pub dropped: BTreeMap<(String, Blob), Version>,
    /// Pairs of a marker, in the letter case in which it was found, and the text that it replaced.
    replaced: HashSet<(String, String)>,
}

impl Twins {
    /// Searches the history of `theirs` for the twin of each commit that is reachable from `ours` and not
    /// from the remote's `tip`. `sent` are commits that the remote is known to have had.
    pub fn find(
        git: &Git,
        notices: &[Notice],
        [ours, theirs, sent]: [&[Oid]; 3],
        tip: Oid,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Self> {
        let objects = Objects::of(git)?;
        let old = objects.oldest_first(ours, &[tip])?;
        let mut twins = Self::default();
        let tags = notices.iter().map(|notice| notice.tag.as_str());
        let Some(markers) = forms::markers(tags)?.filter(|_| !old.is_empty()) else {
            return Ok(twins);
        };
        let mut candidates = FxHashMap::<_, Vec<_>>::default();
        // After a plain pull we already have some twins. Candidates that are new to us are tried first,
        // since they come from a later erasure.
        let (new, mut seen) = (objects.oldest_first(theirs, ours)?, HashSet::new());
        for id in new
            .into_iter()
            .chain(objects.oldest_first(theirs, &[])?)
            .filter(|id| seen.insert(*id))
        {
            let RawCommit {
                parents,
                people,
                message,
                ..
            } = objects.commit(id)?;
            candidates
                .entry((parents, people))
                .or_default()
                .push((id, message));
        }
        let sent: HashSet<_> = objects.oldest_first(sent, &[tip])?.into_iter().collect();
        let comparer = Comparer {
            git,
            objects: &objects,
            markers,
        };
        for (done, &id) in old.iter().enumerate() {
            progress(done + 1, old.len());
            let commit = objects.commit(id)?;
            let message = String::from_utf8_lossy(&commit.message);
            // A commit made with plain git could be mistaken for another made in the same second. So a twin
            // may lack files only if our commit is known to have been sent, or was made by memrepo.
            let is_certain = sent.contains(&id) || Parsed::new(&message).trailer(CLONE).is_some();
            let may_drop = is_certain && notices.iter().any(|notice| notice.has_files);
            let parents = commit
                .parents
                .iter()
                .map(|id| *twins.ids.get(id).unwrap_or(id))
                .collect();
            let Some(candidates) = candidates.get_mut(&(parents, commit.people)) else {
                continue;
            };
            let mut message = message.into_owned();
            for (old, new) in
                hex_ids(&message.clone()).filter_map(|old| Some((old, twins.ids.get(&old)?)))
            {
                message = message.replace(&old.to_string(), &new.to_string());
            }
            for (at, (twin, new_message)) in candidates.iter().enumerate() {
                let mut found = Self::default();
                if comparer.explains(
                    message.as_bytes(),
                    String::from_utf8_lossy(new_message).as_bytes(),
                    &mut found,
                ) && comparer.same_files([id, *twin], &twins, &mut found)?
                    && (may_drop || found.dropped.is_empty())
                {
                    twins.ids.extend(found.ids.into_iter().chain([(id, *twin)]));
                    twins.names.extend(found.names);
                    twins.slugs.extend(found.slugs);
                    twins.dropped.extend(found.dropped);
                    twins.replaced.extend(found.replaced);
                    candidates.remove(at);
                    break;
                }
            }
        }
        Ok(twins)
    }

    /// Reconstructs the erasure of each notice, as far as this clone had what was erased. All dropped files
    /// are assigned to the first notice that erased files.
    pub fn erasures(&self, git: &Git, notices: &[Notice]) -> Result<Vec<Erasure>> {
        let mut dropped = self.dropped.iter();
        let erasure = |notice: &Notice| {
            let mut erasure = Erasure::new(notice.tag.clone());
            if notice.has_files {
                dropped
                    .by_ref()
                    .for_each(|((_, blob), file)| erasure.add(file, Some(blob.id)));
                return erasure;
            }
            let is_marked =
                |(_, new): &(String, String)| new.contains(&marker::in_slug(&notice.tag));
            erasure.renamed = self.slugs.clone().into_iter().filter(is_marked).collect();
            // A slug may hold only the beginning of the text, so a marker in a slug is used only if no
            // marker in a text has revealed what was erased.
            for marker in [marker::in_text(&notice.tag), marker::in_slug(&notice.tag)] {
                if erasure.texts.is_empty() {
                    self.replaced
                        .iter()
                        .filter(|(found, _)| *found == marker)
                        .for_each(|(_, text)| erasure.add_text(text));
                }
            }
            erasure
        };
        let mut erasures: Vec<_> = notices.iter().map(erasure).collect();
        for place in notices.iter().flat_map(|notice| &notice.earlier_markers) {
            if let Some(erasure) = erasures.iter_mut().find(|erasure| erasure.tag == place.tag) {
                self.text_at(git, place)?
                    .inspect(|text| erasure.add_text(text));
            }
        }
        Ok(erasures)
    }

    /// The text that our copy of a dropped file has where the remote's copy had a marker. None if that is
    /// in doubt.
    fn text_at(&self, git: &Git, place: &MarkerPlace) -> Result<Option<String>> {
        let Some((&ours, _)) = self.ids.iter().find(|(_, twin)| **twin == place.commit) else {
            return Ok(None);
        };
        let written = history::changed_files(git, &git.commit(ours)?)?
            .into_iter()
            .filter_map(|diff| diff.new);
        let dropped =
            written.filter(|file| self.dropped.keys().any(|(path, _)| *path == file.path));
        let mut texts: Vec<_> = dropped
            .filter_map(|file| place.text_in(&file.text()).map(str::to_owned))
            .collect();
        texts.dedup();
        Ok(texts.pop().filter(|_| texts.is_empty()))
    }
}

fn hex_ids(text: &str) -> impl Iterator<Item = Oid> {
    text.split(|c: char| !c.is_ascii_hexdigit())
        .filter(|word| word.len() == 40)
        .filter_map(|word| word.parse().ok())
}

struct Comparer<'a> {
    git: &'a Git,
    objects: &'a Objects<'a>,
    markers: Regex,
}

impl Comparer<'_> {
    /// Whether every file of commit `new` is a file of commit `old`, unchanged except for markers. The
    /// files that only `old` has are recorded in `found` as dropped.
    fn same_files(&self, [old, new]: [Oid; 2], known: &Twins, found: &mut Twins) -> Result<bool> {
        let deltas = self.git.diff(Some(old), Some(new))?;
        // Files that are gone are keyed by their expected new path, which saves a search for each file of a
        // renamed folder.
        let expected = |file: &str| {
            let names = file.split('/').map(|name| {
                known
                    .names
                    .get(&*path::to_bytes(name))
                    .map_or(name.into(), |new| path::from_bytes(new))
            });
            names.collect::<Vec<_>>().join("/")
        };
        let gone = deltas.iter().filter(|delta| delta.new.is_none());
        let mut gone: BTreeMap<_, _> = gone
            .filter_map(|delta| Some((expected(&delta.path), (&delta.path, delta.old?))))
            .collect();
        for delta in &deltas {
            let Some(new) = delta.new else { continue };
            let mut origin = None;
            let before = match delta
                .old
                .map(|old| (&delta.path, old))
                .or(gone.get(&delta.path).copied())
            {
                Some(known) => vec![known],
                None => gone.values().copied().collect(),
            };
            for (file, old) in before.into_iter().filter(|(_, old)| old.mode == new.mode) {
                let mut pair = Twins::default();
                if self.same_path(file, &delta.path, &mut pair)
                    && self.same_content([old.id, new.id], known, &mut pair)?
                {
                    found.ids.extend(pair.ids);
                    found.names.extend(pair.names);
                    found.slugs.extend(pair.slugs);
                    found.replaced.extend(pair.replaced);
                    origin = Some(file);
                    break;
                }
            }
            let Some(origin) = origin else {
                return Ok(false);
            };
            gone.remove(&expected(origin));
        }
        for (file, blob) in gone.into_values() {
            let key = (file.clone(), blob);
            if !known.dropped.contains_key(&key) {
                found
                    .dropped
                    .insert(key, Version::read(self.git, file, blob)?);
            }
        }
        Ok(true)
    }

    fn same_path(&self, old: &str, new: &str, found: &mut Twins) -> bool {
        let [old, new] = [old, new].map(|file| {
            file.split('/')
                .map(|name| path::to_bytes(name).into_owned())
                .collect::<Vec<_>>()
        });
        old.len() == new.len()
            && old
                .into_iter()
                .zip(new)
                .filter(|(old, new)| old != new)
                .all(|(old, new)| {
                    let is_same = self.explains(&old, &new, found);
                    found.names.insert(old, new);
                    is_same
                })
    }

    fn same_content(&self, [old, new]: [Oid; 2], known: &Twins, found: &mut Twins) -> Result<bool> {
        if old == new || known.ids.get(&old) == Some(&new) {
            return Ok(true);
        }
        let [before, after] = [old, new].map(|id| {
            self.objects
                .read(id)
                .map(|blob| Source::decode(blob.data()).text)
        });
        found.ids.insert(old, new);
        let (before, after) = (before?, after?);
        let stated = |text: &str| {
            slug::stated(&Memory::parse("", text.as_bytes()).fields).map(str::to_owned)
        };
        found.slugs.extend(
            stated(&before)
                .zip(stated(&after))
                .filter(|(old, new)| old != new),
        );
        Ok(self.explains(before.as_bytes(), after.as_bytes(), found))
    }

    /// Whether `new` is `old` with markers in place of some spans of text. Records in `found` each replaced
    /// span whose start and end are certain.
    fn explains(&self, old: &[u8], new: &[u8], found: &mut Twins) -> bool {
        if old == new {
            return true;
        }
        let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
        let markers: Vec<_> = self
            .markers
            .find_iter(new.as_bytes())
            .map(|found| found.range())
            .collect();
        let Some([earliest, latest]) = forms::stretches(&old, &new, &markers) else {
            return false;
        };
        for ((early, late), marker) in earliest.into_iter().zip(latest).zip(markers) {
            if early == late
                && early.len() >= forms::LEAST_CHARS
                && !old[early.end..].starts_with('…')
                && !marker::overlaps(&old[early.clone()])
            {
                found
                    .replaced
                    .insert((new[marker].into(), old[early].into()));
            }
        }
        true
    }
}
