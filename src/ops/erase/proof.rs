//! Refuses an erasure that would damage the store or leave part of its target, before anything is changed.
//!
//! The checks compare old files with new, in the store's folder and at the tips of the branches. They show
//! that a file differs only by markers. They do not show that each marker stands for the target.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;

use super::history::files::Affected;
use super::history::lfs;
use super::history::rewrite::Rewriter;
use super::rules::eraser::{Eraser, is_binary};
use super::rules::{forms, structure};
use super::search;
use crate::error::{Error, Result, bail};
use crate::format::{Memory, Source, path, slug};
use crate::index::graph;
use crate::store::git::{Version, convert};
use crate::store::sync::merge::original_of_copy;
use crate::store::{Git, Oid};
use crate::stores::StoreView;
use crate::text::some_of;

const BE_PRECISE: &str = "give a longer text that only the secret has, or erase the whole memory";

/// Checks the files in the store's folder, and what the rewrite of the history has found. `meant` are the
/// paths of the memories that the user named, and `tips` the heads of this clone's branch and the remote's.
pub fn check_plan(
    view: &StoreView,
    rewriter: &Rewriter,
    affected: &[Affected],
    meant: &[String],
    tips: &[Oid],
) -> Result<()> {
    let (git, eraser, found) = (rewriter.git, rewriter.eraser, &rewriter.found);
    let affected: Vec<_> = affected.iter().filter(|file| !file.is_ignored).collect();
    check_settings(rewriter, &affected, tips)?;
    let on_disk = affected
        .iter()
        .filter(|file| !file.is_whole)
        .map(|file| &file.path);
    if let Some(file) = on_disk.chain(&found.kept).next() {
        bail!("nothing was erased: in {} that is part of a key, a relation, a date or a name that memrepo needs, and erasing it would break the store", eraser.shown(file); "{BE_PRECISE}");
    } else if found.is_in_trailers {
        bail!("nothing was erased: that is part of what memrepo writes in every commit"; "{BE_PRECISE}");
    } else if let Some(place) = search::in_gits_settings(view.store, git, eraser)?.first() {
        bail!("nothing was erased: that also stands in {place}, which erase never changes"; "rename it or take it out there, and run this again, or give a longer text that only the secret has");
    }
    for file in &affected {
        check_file(git, eraser, file, meant)?;
    }
    if let Some(file) = found.binaries.first() {
        bail!("an earlier version of {} holds it and is not text, so it would be broken", eraser.shown(file); "erase that whole file by its path first");
    }
    for (hash, object) in lfs::files(git) {
        if let Some((file, false)) = found.in_lfs.get(&hash)
            && eraser.is_in(&fs::read(object).unwrap_or_default())
        {
            bail!("a version of {} holds it in Git LFS, where it cannot be replaced", eraser.shown(file); "erase that whole file by its path first");
        }
    }
    check_links(view, eraser, &affected)
}

/// Fails if a current settings file holds what is erased. A rewritten rule of `.gitignore` would no longer
/// ignore its files, and the next sync would push them.
fn check_settings(rewriter: &Rewriter, affected: &[&Affected], tips: &[Oid]) -> Result<()> {
    let (git, eraser) = (rewriter.git, rewriter.eraser);
    let in_force = affected
        .iter()
        .filter(|file| structure::is_settings(&file.path) && eraser.is_in(&file.old));
    let mut files: Vec<_> = in_force.map(|file| eraser.shown(&file.path)).collect();
    for file in rewriter
        .found
        .paths
        .iter()
        .filter(|file| structure::is_settings(file))
    {
        for tip in tips {
            let blob = git.snapshot(Some(*tip))?.get(file)?;
            let bytes = blob
                .map(|blob| convert::read(git, file, blob.id))
                .transpose()?;
            files.extend(
                bytes
                    .is_some_and(|bytes| eraser.is_in(&bytes))
                    .then(|| eraser.shown(file)),
            );
        }
    }
    files.sort();
    files.dedup();
    if !files.is_empty() {
        bail!("nothing was erased: that stands in {}, and erase never changes the store's settings", some_of(&files, 5);
            "if it is the secret, edit it out there (an ignore rule can go in .git/info/exclude), commit and sync, and run this again; if not, give a longer text");
    }
    Ok(())
}

fn check_file(git: &Git, eraser: &Eraser, file: &Affected, meant: &[String]) -> Result<()> {
    let shown = eraser.shown(&file.path);
    let Some(new) = &file.new else {
        let original = original_of_copy(&file.path);
        if meant.contains(&file.path) || original.is_some_and(|original| meant.contains(&original))
        {
            return Ok(());
        }
        bail!("nothing was erased: {} is a version of the same memory, and would go too", file.path; "name it as well, or give it a slug of its own");
    };
    if *new == file.old {
        Ok(())
    } else if convert::is_filtered(git, &file.path) {
        bail!("{shown} holds it behind a git filter, so its earlier versions cannot be searched"; "erase that whole file by its path")
    } else if is_binary(new) {
        bail!("{shown} holds it and is not text, so it would be broken"; "erase that whole file by its path first")
    } else {
        check_change(eraser, &file.path, &file.old, new)
    }
}

/// Fails unless a file differs only by markers, and means the same to memrepo.
fn check_change(eraser: &Eraser, file: &str, old: &[u8], new: &[u8]) -> Result<()> {
    let [before, after] = [old, new].map(|bytes| Source::decode(bytes).text);
    let search = forms::markers(eraser.erasures().map(|erasure| erasure.tag.as_str()))?;
    let markers: Vec<_> = search
        .iter()
        .flat_map(|search| search.find_iter(after.as_bytes()))
        .map(|found| found.range())
        .collect();
    let outline = path::is_memory(file)
        .then(|| structure::outline(file, old))
        .flatten();
    let is_sound = !structure::is_settings(file)
        && (outline.is_none() || outline == structure::outline(file, new))
        && forms::stretches(&before, &after, &markers).is_some();
    (old == new || is_sound)
        .then_some(())
        .ok_or_else(|| damage(eraser, file))
}

/// Fails if two memories would get one slug, or an edge would no longer find its target.
fn check_links(view: &StoreView, eraser: &Eraser, affected: &[&Affected]) -> Result<()> {
    let parsed = |file: &&Affected| {
        Some((
            file.path.clone(),
            Memory::parse(&eraser.path(&file.path), file.new.as_ref()?),
        ))
    };
    let changed: HashMap<_, _> = affected
        .iter()
        .filter(|file| path::is_memory(&file.path))
        .filter_map(parsed)
        .collect();
    let mut new_slugs = HashSet::new();
    for (file, memory) in &changed {
        let Some(row) = view.index.at_path(file)? else {
            continue;
        };
        let (old, new) = (view.entry(&row)?.memory.slug(), memory.slug());
        let is_stated = slug::stated(&memory.fields).is_some();
        if old == new || (!is_stated && eraser.path(file) == *file) {
            continue;
        } else if is_stated
            && view.index.with_slug(&old)?.len() == 1
            && !new_slugs.insert(new.clone())
        {
            bail!("nothing was erased: two memories would both be called {new}"; "{BE_PRECISE}");
        }
        for (source, _) in graph::sources(view.index, row.id)? {
            let before = view.entry(&source)?.memory;
            let leads_to = |memory: &Memory, slug: &str| {
                memory
                    .edges()
                    .iter()
                    .any(|edge| edge.to.eq_ignore_ascii_case(slug))
            };
            if leads_to(&before, &old)
                && !leads_to(changed.get(&source.path).unwrap_or(&before), &new)
            {
                bail!("nothing was erased: the edge from {} to {new} would be lost", eraser.shown(&source.path); "{BE_PRECISE}");
            }
        }
    }
    Ok(())
}

/// Compares each branch's old tip with its rewritten tip. Fails unless every file that is not erased is
/// still there, unchanged except for markers.
pub fn check_tips(rewriter: &Rewriter, tips: &[Oid]) -> Result<()> {
    let (git, eraser) = (rewriter.git, rewriter.eraser);
    for &tip in tips {
        let deltas = git.diff(Some(tip), Some(rewriter.new_id(tip)))?;
        let mut written: BTreeMap<_, _> = deltas
            .iter()
            .filter_map(|delta| Some((delta.path.clone(), delta.new?)))
            .collect();
        for (file, blob) in deltas
            .iter()
            .filter_map(|delta| Some((&delta.path, delta.old?)))
        {
            let old = Version::read(git, file, blob)?;
            if eraser.drops(file, blob.id, &old.bytes).is_some() {
                continue;
            }
            let place = eraser.path(file);
            let new = written.remove(&place).filter(|new| new.mode == blob.mode);
            let new = Version::read(git, &place, new.ok_or_else(|| damage(eraser, file))?)?;
            check_change(eraser, file, &old.bytes, &new.bytes)?;
        }
        if let Some((file, _)) = written.pop_first() {
            return Err(damage(eraser, &file));
        }
    }
    Ok(())
}

fn damage(eraser: &Eraser, file: &str) -> Error {
    Error::new(format!(
        "nothing was erased: it would change more of {} than was asked for",
        eraser.shown(file)
    ))
    .hint(BE_PRECISE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::erase::rules::erasure::Erasure;

    #[test]
    fn a_change_passes_only_if_markers_stand_for_words() {
        let eraser = Eraser::new(vec![Erasure::new("ab12".into())]).unwrap();
        let old = "---\nkind: rule\nwhy: The code is 4711\n---\nSay 4711 twice\n";
        let passes =
            |file, new: String| check_change(&eraser, file, old.as_bytes(), new.as_bytes()).is_ok();
        assert!(passes("ops/a.md", old.replace("4711", "ERASED-ab12")));
        assert!(!passes(
            "ops/a.md",
            old.replace("4711", "ERASED-ab12").replace("twice", "once")
        ));
        assert!(!passes("ops/a.md", old.replace("why", "ERASED-ab12")));
        assert!(!passes(
            "ops/.gitignore",
            old.replace("4711", "ERASED-ab12")
        ));
    }
}
