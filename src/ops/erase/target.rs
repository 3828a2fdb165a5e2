//! Turns what the user named into an `Erasure`, which lists all that is to be erased.

use std::collections::{BTreeMap, BTreeSet};

use super::history::publish::Remote;
use super::history::switch;
use super::rules::erasure::Erasure;
use super::rules::marker_place::MarkerPlace;
use super::rules::structure;
use super::sources;
use crate::error::{ErrorKind, Result, bail};
use crate::format::marker;
use crate::format::wording;
use crate::format::{Key, path, slug};
use crate::index::Row;
use crate::ops::read;
use crate::store::Store;
use crate::store::git::raw::Objects;
use crate::store::git::{FileDiff, changes};
use crate::store::git::{convert, history};
use crate::store::sync::unsent::UNPUBLISHED;
use crate::store::{FILE, Git, Oid, Upstream, Version};
use crate::stores::{StoreView, elsewhere};

pub enum Target {
    Text(String),
    /// References to memories, present or deleted, or paths of any files.
    Files(Vec<String>),
}

/// A target whose references have been resolved to paths in one store.
pub enum Resolved {
    Text(String),
    Paths(Vec<String>),
}

impl Target {
    pub fn resolve(&self, view: &StoreView) -> Result<Resolved> {
        match self {
            Self::Text(text) => Erasure::of_text(text).map(|_| Resolved::Text(text.clone())),
            Self::Files(references) => {
                let paths = references.iter().map(|reference| path_of(view, reference));
                paths.collect::<Result<_>>().map(Resolved::Paths)
            }
        }
    }
}

/// The files that the user means to erase.
#[derive(Default)]
pub struct Meant {
    /// The paths of the files that were named, their earlier paths, and the paths of the memories that were
    /// merged into them.
    pub paths: Vec<String>,
    /// What the user should know of the memories that stay.
    pub notes: Vec<String>,
}

impl Resolved {
    /// Collects all that is to be erased, from the history as it was last fetched.
    pub fn erasure(&self, view: &StoreView) -> Result<(Erasure, Meant)> {
        let git = view.store.git()?;
        let mut paths = match self {
            Self::Text(text) => {
                let mut erasure = Erasure::of_text(text)?;
                sources::find(&mut erasure, view.store, &git)?;
                return Ok((erasure, Meant::default()));
            }
            Self::Paths(paths) => paths.clone(),
        };
        let (mut erasure, mut notes, mut done) = (Erasure::new(marker::new_tag()), Vec::new(), 0);
        while let Some(path) = paths.get(done).cloned() {
            done += 1;
            erasure
                .paths
                .extend((!path::is_memory(&path)).then(|| path.clone()));
            erasure
                .slugs
                .extend(view.index.at_path(&path)?.map(|row| row.slug));
            let (mut aliases, mut markers) = (BTreeSet::new(), BTreeMap::new());
            let versions = versions(view, &git, &path)?;
            let mut earlier = Vec::new();
            if let Some((first, Some(at))) = versions.last() {
                earlier.extend(renamed_from(&git, first, at.commit)?);
            }
            for (file, committed) in versions {
                if file.memory().is_some() && convert::is_filtered(&git, &path) {
                    bail!("{path} passes through a git filter, so the edges to it cannot be searched for"; "rewrite the history with git filter-repo");
                }
                aliases.extend(
                    file.memory()
                        .iter()
                        .flat_map(|memory| memory.list(Key::Aliases)),
                );
                erasure.add(&file, committed.map(|at| at.blob));
                // The oldest version comes last, and is the one that most clones have.
                let places = committed
                    .iter()
                    .flat_map(|at| MarkerPlace::all_in(&file.text(), at.commit));
                markers.extend(places.map(|place| (place.tag.clone(), place)));
            }
            erasure.earlier_markers.extend(markers.into_values());
            // A memory that was merged into this one left its slug as an alias, and its text in history.
            for alias in aliases.iter().filter(|alias| slug::is_slug(alias)) {
                let merged = read::deleted_with_slug(view, alias)?;
                if merged.is_none()
                    && view
                        .index
                        .with_slug(alias)?
                        .iter()
                        .any(|row| !paths.contains(&row.path))
                {
                    notes.push(format!("{alias} was merged into it on another clone; after the next sync, `memrepo restore {alias}` brings that back"));
                }
                earlier.extend(merged.map(|file| file.path));
            }
            earlier
                .retain(|file| !paths.contains(file) && matches!(view.store.read(file), Ok(None)));
            paths.extend(earlier);
        }
        // Slugs shared with a memory that stays are dropped first, or `follow_moves` would add that
        // memory's versions to the erasure.
        let is_going = |row: &Row| paths.contains(&row.path);
        spare_others(view, &mut erasure, is_going)?;
        follow_moves(view.store, &git, &mut erasure)?;
        spare_others(view, &mut erasure, is_going)?;
        sources::spare_own_lines(&mut erasure, &git, &switch::tips(view.store, &git, None)?)?;
        for slug in &erasure.slugs {
            let absorbers = view
                .index
                .all_named(slug)?
                .into_iter()
                .filter(|row| !is_going(row));
            notes.extend(absorbers.map(|row| format!("it was merged into {}, which keeps its tags, and any of its lines that were edited since; check that memory", row.slug)));
        }
        notes.sort();
        notes.dedup();
        Ok((erasure, Meant { paths, notes }))
    }
}

/// The former path of a memory whose slug was changed by hand. Git then has one commit that deletes a
/// memory and adds `first`, with the same words.
fn renamed_from(git: &Git, first: &Version, commit: Oid) -> Result<Option<String>> {
    let words = |file: &Version| {
        file.memory()
            .map(wording::full_text)
            .filter(|text| !text.trim().is_empty())
    };
    let (new, diffs) = (
        words(first),
        history::changed_files(git, &git.commit(commit)?)?,
    );
    let is_same = |old: &Version| {
        words(old)
            .zip(new.as_ref())
            .is_some_and(|(old, new)| similar::TextDiff::from_lines(&old, new).ratio() > 0.5)
    };
    let mut deleted = diffs
        .into_iter()
        .filter(|diff| diff.new.is_none())
        .filter_map(|diff| diff.old);
    Ok(deleted.find(is_same).map(|old| old.path))
}

/// Takes out of the erasure each slug or name that also leads to a memory that stays, so that links to that
/// memory survive.
pub fn spare_others(
    view: &StoreView,
    erasure: &mut Erasure,
    is_going: impl Fn(&Row) -> bool,
) -> Result<()> {
    for name in erasure.slugs.clone().union(&erasure.names.clone()) {
        let is_slug = erasure.slugs.contains(name);
        let has_it = |row: &Row| match is_slug {
            // A memory that has the slug only as an alias does not count: the erased memory was merged into
            // it.
            true => row.slug == *name,
            false => {
                let [whole, end] = [path::without_extension(&row.path), name]
                    .map(|text| format!("/{}", text.to_lowercase()));
                whole.ends_with(&end)
                    || view
                        .index
                        .all_named(name)
                        .is_ok_and(|all| all.iter().any(|other| other.id == row.id))
            }
        };
        let namesakes = [
            view.index.all_named(name)?,
            view.index.all_named(path::file_name(name))?,
        ]
        .concat();
        if namesakes.iter().any(|row| !is_going(row) && has_it(row)) {
            erasure.slugs.remove(name);
            erasure.names.remove(name);
        }
    }
    Ok(())
}

/// The path and slug of each other memory whose slug differs only by a suffix from that of a memory in
/// `going`.
pub fn namesakes(view: &StoreView, going: &[String]) -> Result<Vec<(String, String)>> {
    let mut all = Vec::new();
    for file in going {
        let slug = view.index.at_path(file)?.map(|row| row.slug);
        for plain in slug.into_iter().chain([path::derived_slug(file)]) {
            let is_namesake =
                |row: &Row| !going.contains(&row.path) && slug::is_set_apart(&row.slug, &plain);
            all.extend(
                view.index
                    .all_named(&plain)?
                    .into_iter()
                    .filter(is_namesake)
                    .map(|row| (row.path, row.slug)),
            );
        }
    }
    all.sort();
    all.dedup();
    Ok(all)
}

/// Adds the versions of the erased files that are in commits outside the branch, such as the remote's or a
/// stash.
fn follow_moves(store: &Store, git: &Git, erasure: &mut Erasure) -> Result<()> {
    let (tips, head) = (switch::tips(store, git, None)?, git.head()?);
    for id in Objects::of(git)?.oldest_first(&tips, head.as_slice())? {
        let commit = git.commit(id)?;
        let [mut before, mut after] = [
            git.snapshot(commit.parents.first().copied())?,
            git.snapshot(Some(id))?,
        ];
        // A merge commit is compared in full with its first parent, since it may combine a move with an
        // edit.
        for diff in changes::diffs(git, &git.diff(commit.parents.first().copied(), Some(id))?)? {
            if let (Some(old), Some(new)) = (&diff.old, &diff.new)
                && before
                    .get(&old.path)?
                    .is_some_and(|blob| erasure.has_version(old, blob.id))
            {
                erasure.add(new, after.get(&new.path)?.map(|blob| blob.id));
            }
        }
    }
    Ok(())
}

fn path_of(view: &StoreView, reference: &str) -> Result<String> {
    let store = view.name;
    let name = reference
        .strip_prefix(&format!("{store}:"))
        .unwrap_or(reference);
    let present = view.resolve(reference);
    // The slug of a memory that was merged or shared resolves to another memory, which must not be erased
    // in its place.
    let may_be_gone = match &present {
        Ok(row) => row.slug != name && slug::is_slug(name),
        Err(error) => error.kind == ErrorKind::NotFound || view.is_alone() || name != reference,
    };
    if let Some((other, _)) = name
        .split_once(':')
        .filter(|(other, _)| view.all.part(other).is_some())
    {
        return Err(elsewhere(reference, other));
    }
    let mut gone = may_be_gone
        .then(|| read::deleted_with_slug(view, name))
        .transpose()?
        .flatten();
    if may_be_gone && gone.is_none() && present.is_err() {
        gone = read::deleted(view, name)?;
    }
    if let Some(file) = gone {
        // The deleted memory's path may have been reused for another memory.
        return match view.store.read(&file.path)? {
            None => Ok(file.path),
            Some(_) => {
                bail!("{reference} was deleted, and {} now holds another memory", file.path; "move that one first, or erase the text with --text")
            }
        };
    } else if structure::is_settings(name) {
        bail!("{name} holds settings of the store, which erase never changes"; "take the words out of it by hand, and then erase them with --text");
    }
    present.map(|row| row.path).or_else(|missing| {
        // The reference may name a file that is not a memory, or a memory that is only on another branch of
        // the remote, such as a proposal.
        let (git, domain) = (
            view.store.git()?,
            name.split('.').next().unwrap_or_default(),
        );
        let is_file = |path: &String| versions(view, &git, path).is_ok_and(|all| !all.is_empty());
        let by_slug = (missing.kind == ErrorKind::NotFound).then(|| format!("{domain}/{name}.md"));
        [name.into()]
            .into_iter()
            .chain(by_slug)
            .find(is_file)
            .ok_or(missing)
    })
}

#[derive(Clone, Copy)]
struct Committed {
    commit: Oid,
    blob: Oid,
}

/// Each version of the file that is or last was at `path`, newest first.
fn versions(view: &StoreView, git: &Git, path: &str) -> Result<Vec<(Version, Option<Committed>)>> {
    let mut all: Vec<_> = view
        .store
        .read(path)?
        .map(|bytes| (Version::new(path, FILE, bytes), None))
        .into_iter()
        .collect();
    let head = git.head()?;
    let remote = Upstream::of_store(view.store)
        .map(|upstream| Remote::as_fetched(git, upstream))
        .transpose()?;
    let others = remote
        .iter()
        .flat_map(Remote::tips)
        .chain(git.reference(UNPUBLISHED)?);
    let others = others.filter(|tip| head.is_none_or(|head| !git.contains(head, *tip)));
    for tip in head.into_iter().chain(others) {
        // The paths at which the file had not arrived yet, as the walk goes back in time.
        let mut vacant = BTreeSet::new();
        for step in history::file_history(git, tip, path) {
            let (commit, FileDiff { old, new }) = step?;
            let Some(file) = new else {
                vacant.remove(&old.map(|old| old.path).unwrap_or_default());
                continue;
            };
            // An earlier file at this path that has since moved away, as every `Untitled.md` does, is a
            // different memory.
            let is_known = all.iter().any(|(known, _)| known.bytes == file.bytes);
            let is_by_path = file
                .memory()
                .is_some_and(|memory| slug::stated(&memory.fields).is_none());
            if vacant.contains(&file.path) && is_by_path && !is_known {
                continue;
            }
            vacant.insert(file.path.clone());
            if let Some(old) = old {
                vacant.remove(&old.path);
            }
            let blob = git.snapshot(Some(commit.id))?.get(&file.path)?;
            all.push((
                file,
                blob.map(|blob| Committed {
                    commit: commit.id,
                    blob: blob.id,
                }),
            ));
        }
    }
    Ok(all)
}
