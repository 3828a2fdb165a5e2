//! Merges two commits file by file, with a result for every case.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::error::Result;
use crate::format::merge::fields::changed_side;
use crate::format::merge::{self, conflict, lines};
use crate::format::{Key, Kind, MAX_BYTES, Memory, digest, edge, path, slug, wording};
use crate::store::commit::reads;
use crate::store::config::CONFIG_PATH;
use crate::store::git::changes::diffs;
use crate::store::git::{Blob, Git, NewFile, Oid, Version, write};

/// The part of a file's name that marks it as a copy of the losing side of a conflict that could not be
/// merged.
pub const KEPT_COPY: &str = ".conflict-";

/// Which side wins where both changed the same thing.
#[derive(Clone, Copy, PartialEq)]
pub enum Prefer {
    Later,
    Ours,
}

/// The wanted content of some paths. None means that the path is to have no file.
pub type Files = BTreeMap<String, Option<Version>>;

#[derive(Default)]
pub struct Merged {
    /// What each path that either side touched is to hold.
    pub files: Files,
    /// Notices for the user.
    pub notes: Vec<String>,
}

/// One side's changes: the files of the base that it changed, moved or deleted, by their path in the base,
/// and the files that it added.
#[derive(Default)]
struct Side {
    changed: BTreeMap<String, (Version, Option<Version>)>,
    added: Vec<Version>,
}

pub fn commits(
    git: &Git,
    base: Option<Oid>,
    sides: [Option<Oid>; 2],
    prefer: Prefer,
) -> Result<Merged> {
    let mut merger = Merger {
        prefer,
        kept: Vec::new(),
        notes: Vec::new(),
    };
    let (mut touched, mut read) = (BTreeSet::new(), <[Side; 2]>::default());
    for (side, commit) in read.iter_mut().zip(sides) {
        let deltas = git.diff(base, commit)?;
        for diff in diffs(git, &deltas)? {
            match diff.old {
                Some(old) => drop(side.changed.insert(old.path.clone(), (old, diff.new))),
                None => side.added.extend(diff.new),
            }
        }
        touched.extend(deltas.into_iter().map(|delta| delta.path));
    }
    merger.separate_slug_clashes(&mut read);
    let [ours, mut theirs] = read;
    for (path, (base, ours)) in ours.changed {
        match theirs.changed.remove(&path) {
            Some((_, theirs)) => merger.changed_by_both(&base, ours, theirs),
            None => merger.kept.extend(ours),
        }
    }
    merger
        .kept
        .extend(theirs.changed.into_values().filter_map(|(_, new)| new));
    let twins = twins(&ours.added, &theirs.added);
    let mut theirs: Vec<_> = theirs.added.into_iter().map(Some).collect();
    for (ours, twin) in ours.added.into_iter().zip(twins) {
        match twin.and_then(|at| theirs[at].take()) {
            Some(theirs) => merger.join(None, ours, theirs),
            None => merger.kept.push(ours),
        }
    }
    merger.kept.extend(theirs.into_iter().flatten());
    Ok(merger.lay_out(touched))
}

/// Merges two commits, even if their histories are unrelated or have several merge bases. Several bases are
/// first merged into one.
pub fn branches(git: &Git, ours: Oid, theirs: Oid) -> Result<Merged> {
    let mut bases = git.merge_bases(ours, theirs)?.into_iter();
    let mut base = bases.next();
    for other in bases {
        let parents = [base.unwrap_or(other), other];
        base = Some(scratch_commit(
            git,
            &parents,
            &branches(git, parents[0], other)?.files,
        )?);
    }
    commits(git, base, [Some(ours), Some(theirs)], Prefer::Later)
}

/// A commit that only serves as one side of a merge, and that no branch will point to.
pub fn scratch_commit(git: &Git, parents: &[Oid], files: &Files) -> Result<Oid> {
    let files = files.iter().map(|(path, file)| {
        NewFile::new(
            path,
            file.as_ref().map(|file| file.bytes[..].into()),
            file.as_ref().map_or(0, |file| file.mode),
        )
    });
    Ok(write::commit(
        git,
        parents,
        &files.collect::<Vec<_>>(),
        "scratch\n",
        Default::default(),
    )?
    .0)
}

/// The keys by which two new files may count as the same memory. A domain's node is matched by its path,
/// whatever slug each side gave it. So is a file that states no slug, since different paths may derive the
/// same one.
fn identities(file: &Version) -> Vec<String> {
    let by_path = format!("/{}", file.path);
    match file.memory() {
        Some(memory) if memory.kind() != Kind::Domain => {
            let stated = slug::stated(&memory.fields).map(str::to_owned);
            let fits_path = memory.slug() == path::derived_slug(&file.path);
            stated
                .into_iter()
                .chain(fits_path.then_some(by_path))
                .collect()
        }
        _ => vec![by_path],
    }
}

/// For each of our new files, the position in `theirs` of the new file with the same identity, if there is
/// one.
fn twins(ours: &[Version], theirs: &[Version]) -> Vec<Option<usize>> {
    let keys = theirs
        .iter()
        .enumerate()
        .flat_map(|(at, file)| identities(file).into_iter().map(move |key| (key, at)));
    let theirs: HashMap<_, _> = keys.collect();
    ours.iter()
        .map(|file| {
            identities(file)
                .iter()
                .find_map(|key| theirs.get(key).copied())
        })
        .collect()
}

struct Merger {
    prefer: Prefer,
    kept: Vec<Version>,
    notes: Vec<String>,
}

impl Merger {
    fn shows_ours(&self, ours: &Version, theirs: &Version) -> bool {
        self.prefer == Prefer::Ours || outranks(ours, theirs)
    }

    /// Gives one of two different memories a new slug where both sides added one under the same slug, and
    /// updates that side's references to it.
    fn separate_slug_clashes(&mut self, sides: &mut [Side; 2]) {
        if sides.iter().any(|side| side.added.is_empty()) {
            return;
        }
        let mut renames = <[HashMap<String, String>; 2]>::default();
        for (at, twin) in twins(&sides[0].added, &sides[1].added)
            .into_iter()
            .enumerate()
        {
            let Some(other) = twin else {
                continue;
            };
            let pair = [&sides[0].added[at], &sides[1].added[other]];
            let [Some(a), Some(b)] = pair.map(Version::memory) else {
                continue;
            };
            if a.kind() == Kind::Domain || wording::says_the_same(a, b) {
                continue;
            }
            let (side, at) = if self.shows_ours(pair[0], pair[1]) {
                (1, other)
            } else {
                (0, at)
            };
            let file = &mut sides[side].added[at];
            let Some(renamed) = set_apart(file) else {
                continue;
            };
            let [old, new] = [&*file, &renamed].map(|file| file.slug().unwrap_or_default());
            self.notes.push(format!(
                "two different memories were named {old}; one is now {new}"
            ));
            *file = renamed;
            renames[side].insert(old, new);
        }
        for (side, renames) in sides
            .iter_mut()
            .zip(renames)
            .filter(|(_, renames)| !renames.is_empty())
        {
            let changed = side
                .changed
                .values_mut()
                .filter_map(|(_, new)| new.as_mut());
            for file in changed.chain(&mut side.added) {
                let renamed = |old: &str| renames.get(old).map(String::as_str);
                if let Some(relinked) = edited(file, |memory| edge::relink(memory, &renamed)) {
                    *file = relinked;
                }
            }
        }
    }

    fn changed_by_both(&mut self, base: &Version, ours: Option<Version>, theirs: Option<Version>) {
        match (ours, theirs) {
            (Some(ours), Some(theirs)) => self.join(Some(base), ours, theirs),
            (None, None) => {}
            // Undoing a change does not bring back what was deleted later.
            (None, Some(_)) if self.prefer == Prefer::Ours => {}
            (Some(kept), None) | (None, Some(kept)) => {
                let name = kept.slug().unwrap_or(kept.path.clone());
                self.notes.push(match self.prefer {
                    Prefer::Later => format!(
                        "{name} was deleted on one side and changed on the other, so it stays"
                    ),
                    Prefer::Ours => format!("{name} was changed since, so it stays"),
                });
                self.kept.push(kept);
            }
        }
    }

    fn join(&mut self, base: Option<&Version>, ours: Version, theirs: Version) {
        let (shown, other) = if self.shows_ours(&ours, &theirs) {
            (ours, theirs)
        } else {
            (theirs, ours)
        };
        let place = changed_side(
            base.map(|base| &base.path),
            Some(&shown.path),
            Some(&other.path),
        )
        .flatten();
        let mode = changed_side(
            base.map(|base| base.mode),
            Some(shown.mode),
            Some(other.mode),
        )
        .flatten();
        let (path, mode) = (place.unwrap_or(&shown.path), mode.unwrap_or(shown.mode));
        let Some(bytes) = contents(base, &shown, &other) else {
            self.kept
                .push(Version::new(path, shown.mode, shown.bytes.clone()));
            return self.keep_copy(other);
        };
        let mut merged = Version::new(path, mode, bytes);
        let other_domain = path::domain(&other.path);
        if place.is_none() && base.is_some() && other_domain != path::domain(path) {
            merged = edited(&merged, |memory| {
                conflict::add(memory, "domain", other_domain.into())
            })
            .unwrap_or(merged);
        }
        self.kept.push(merged);
    }

    fn keep_copy(&mut self, file: Version) {
        let copy = kept_copy(file.clone());
        self.notes.push(format!(
            "{} could not be merged; the other side is kept as {}",
            file.path, copy.path
        ));
        self.kept.push(copy);
    }

    /// Gives each file a path of its own.
    fn lay_out(mut self, touched: BTreeSet<String>) -> Merged {
        let mut files: BTreeMap<_, _> = touched.into_iter().map(|path| (path, None)).collect();
        let folders: BTreeSet<String> = self
            .kept
            .iter()
            .flat_map(|file| {
                file.path
                    .match_indices('/')
                    .map(|(at, _)| file.path[..at].to_owned())
            })
            .collect();
        self.kept
            .sort_by(|a, b| (&a.path, &a.bytes).cmp(&(&b.path, &b.bytes)));
        while let Some(file) = self.kept.pop() {
            let place: &mut Option<Version> = files.entry(file.path.clone()).or_default();
            if place.is_none() && !folders.contains(&file.path) {
                *place = Some(file);
            } else if place
                .as_ref()
                .is_some_and(|there| there.same_content(&file))
            {
                continue;
            } else if file.memory().is_some() {
                let path =
                    path::with_suffix(&file.path, &format!("-{}", &digest(&file.bytes)[..6]));
                self.kept.push(Version::new(&path, file.mode, file.bytes));
            } else {
                self.keep_copy(file);
            }
        }
        Merged {
            files,
            notes: self.notes,
        }
    }
}

/// Whether `a` wins a conflict with `b`, and so is the version that the merged file shows. Every machine
/// makes the same choice.
pub fn outranks(a: &Version, b: &Version) -> bool {
    match (a.memory(), b.memory()) {
        _ if a.bytes == b.bytes => a.path <= b.path,
        (Some(a), Some(b)) if a.problem.is_some() != b.problem.is_some() => a.problem.is_none(),
        (Some(a), Some(b)) => merge::outranks(a, b),
        _ => a.bytes > b.bytes,
    }
}

/// The merged content of one file. None if both versions have to be kept.
pub fn contents(base: Option<&Version>, shown: &Version, other: &Version) -> Option<Vec<u8>> {
    // A merged memory that grows past the size limit is rejected, since it could no longer be searched or
    // changed.
    let sides = shown.bytes.len().max(other.bytes.len());
    merge_bytes(base, shown, other)
        .filter(|merged| shown.memory().is_none() || merged.len() <= MAX_BYTES.max(sides))
}

fn merge_bytes(base: Option<&Version>, shown: &Version, other: &Version) -> Option<Vec<u8>> {
    if let Some(Some(bytes)) = changed_side(
        base.map(|base| &base.bytes),
        Some(&shown.bytes),
        Some(&other.bytes),
    ) {
        return Some(bytes.clone());
    } else if let (Some(a), Some(b)) = (shown.memory(), other.memory())
        && let Some(merged) = merge::merge_showing(base.and_then(Version::memory), a, b)
    {
        return Some(merged);
    } else if reads::is_file(&shown.path) {
        return Some(reads::tidy(&[&shown.bytes, &other.bytes]));
    }
    fn text(file: &Version) -> Option<&str> {
        std::str::from_utf8(&file.bytes)
            .ok()
            .filter(|text| Blob::is_file_mode(file.mode) && !text.contains('\0'))
    }
    let (shown_text, other_text) = (text(shown)?, text(other)?);
    let is_pattern_list = [".gitignore", ".gitattributes"].contains(&path::file_name(&shown.path));
    let base_text = match base {
        Some(base) => text(base)?.to_owned(),
        None => is_pattern_list.then(|| lines::common(shown_text, other_text))?,
    };
    let merged = lines::merge(&base_text, shown_text, other_text);
    let is_sound = match path::file_name(&shown.path).rsplit('.').next() {
        _ if shown.path == CONFIG_PATH => merged.both.parse::<toml::Table>().is_ok(),
        Some("json" | "canvas") => {
            serde_json::from_str::<serde::de::IgnoredAny>(&merged.both).is_ok()
        }
        _ => true,
    };
    let line_end = if shown_text.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    (is_pattern_list || (merged.is_clean() && is_sound))
        .then(|| merged.both.replace('\n', line_end).into_bytes())
}

/// The losing side of a conflict, renamed so that it can be kept beside the winner. A copy of a memory gets
/// `.txt` added, so that it does not claim the memory's slug.
fn kept_copy(file: Version) -> Version {
    let (stem, extension) = path::split_extension(path::file_name(&file.path));
    let text = if path::is_memory(&path::with_suffix(&file.path, KEPT_COPY)) {
        ".txt"
    } else {
        ""
    };
    let ending = format!("{KEPT_COPY}{}{extension}{text}", &digest(&file.bytes)[..6]);
    Version::new(
        &path::with_ending(&file.path, stem, &ending),
        file.mode,
        file.bytes,
    )
}

/// The path of the file that a conflict copy was made from. None if `copy` is not the name of such a copy.
pub fn original_of_copy(copy: &str) -> Option<String> {
    let (stem, rest) = copy.rsplit_once(KEPT_COPY)?;
    let (hash, ending) = rest.split_at_checked(6)?;
    let is_ours = hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (ending.is_empty() || ending.starts_with('.'));
    is_ours.then(|| {
        format!(
            "{stem}{}",
            if ending.eq_ignore_ascii_case(".md.txt") {
                &ending[..3]
            } else {
                ending
            }
        )
    })
}

/// A copy of a memory with a new slug and file name, to resolve a clash of slugs. Every clone derives the
/// same ones.
pub fn set_apart(file: &Version) -> Option<Version> {
    let memory = file.memory()?;
    let slug = slug::set_apart(&memory.slug(), &wording::full_text(memory));
    let bytes = memory
        .clone()
        .with(Key::Slug, slug.as_str())
        .to_bytes()
        .ok()?;
    Some(Version::new(
        &path::beside(&file.path, &format!("{slug}.md")),
        file.mode,
        bytes,
    ))
}

/// The file with `edit` applied to its memory. None if it is not a memory, nothing changed, or it cannot be
/// rewritten.
fn edited(file: &Version, edit: impl FnOnce(&mut Memory)) -> Option<Version> {
    let mut memory = file.memory()?.clone();
    edit(&mut memory);
    let bytes = memory
        .to_bytes()
        .ok()
        .filter(|bytes| *bytes != file.bytes)?;
    Some(Version::new(&file.path, file.mode, bytes))
}

/// The path of the file that a conflict copy was made from. Unlike `original_of_copy`, it searches `files`
/// for the full name if the copy's name may have been cut to fit the file system.
pub fn original_among(copy: &str, files: &[String]) -> Option<String> {
    let whole = original_of_copy(copy)?;
    let (stem, extension) = path::split_extension(path::file_name(&whole));
    let start = path::beside(&whole, stem);
    let may_be_cut =
        path::file_name(copy).len() + 4 > path::MAX_NAME_BYTES && !files.contains(&whole);
    let is_it = |file: &&String| {
        may_be_cut
            && file.starts_with(&start)
            && file.ends_with(extension)
            && !file.contains(KEPT_COPY)
    };
    Some(files.iter().find(is_it).cloned().unwrap_or(whole.clone()))
}
