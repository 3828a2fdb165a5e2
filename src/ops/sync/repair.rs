//! Mends what a plain git merge leaves: committed markers, repeated keys and repeated slugs.

use crate::error::{ErrorKind, Result};
use crate::format::merge::{self, conflict};
use crate::format::{Memory, edge, path, repair, wording};
use crate::index::{Row, graph};
use crate::store::git::history;
use crate::store::sync::merge::set_apart;
use crate::store::{Allow, FILE, Oid, Operation, Origin, Version, Writer};
use crate::stores::{OpenStore, Tx};

/// Stages the repairs, and returns a note for each. No repair changes `updated`, since every clone has to
/// arrive at the same result.
fn stage_repairs(tx: &mut Tx) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    tx.did(Operation::Sync, "repair what a plain merge left");
    for bad in tx.before.index.bad_files()? {
        if let Some(mended) = repair::remerged(&tx.load(&bad.path)?)
            && may_change(tx, &bad.path)
        {
            tx.put_file(&bad.path, Some(mended))?;
            notes.push(format!(
                "{} held two versions in one file, which are now merged",
                bad.path
            ));
        }
    }
    let mut groups = tx.before.index.duplicates()?;
    groups
        .iter_mut()
        .for_each(|group| group.retain(|row| may_change(tx, &row.path)));
    let Some((git, head)) = tx.before.past()?.filter(|_| !groups.is_empty()) else {
        return Ok(notes);
    };
    let paths: Vec<_> = groups
        .iter()
        .flatten()
        .map(|row| row.path.clone())
        .collect();
    let origins = history::first_committed(&git, head, &paths)?;
    for group in groups {
        for copy in group.iter().skip(1) {
            let [a, b] =
                [&group[0], copy].map(|row| origins.get(&row.path).map(|added| added.commit));
            let apart = a
                .zip(b)
                .filter(|&(a, b)| !git.contains(a, b) && !git.contains(b, a));
            notes.extend(separate_or_join(
                tx,
                &group[0],
                copy,
                apart.map(Into::into),
            )?);
        }
    }
    Ok(notes)
}

fn may_change(tx: &Tx, path: &str) -> bool {
    tx.obstacle(path).is_ok_and(|obstacle| obstacle.is_none())
}

/// Points the links that were written on one clone at the slug `new`. Two clones created different memories
/// under one slug: the one added in commit `staying` keeps the slug, and the one added in commit `leaving`
/// has been renamed to `new`.
fn relink_side(tx: &mut Tx, holder: &Row, new: &str, [staying, leaving]: [Oid; 2]) -> Result<()> {
    let Some((git, head)) = tx.before.past()? else {
        return Ok(());
    };
    let links = |file: &Option<Version>| {
        file.as_ref()
            .and_then(Version::memory)
            .is_some_and(|memory| memory.edges().iter().any(|edge| edge.to == holder.slug))
    };
    for (source, _) in graph::sources(tx.before.index, holder.id)?
        .iter()
        .filter(|(source, _)| source.slug != holder.slug && !source.broken)
    {
        let linked = history::file_history(&git, head, &source.path)
            .flatten()
            .find(|(_, diff)| links(&diff.new) && !links(&diff.old));
        if may_change(tx, &source.path)
            && linked.is_some_and(|(commit, _)| {
                git.contains(commit.id, leaving) && !git.contains(commit.id, staying)
            })
        {
            let mut memory = tx.load(&source.path)?;
            edge::relink(&mut memory, &|old| (old == holder.slug).then_some(new));
            tx.put(memory)?;
        }
    }
    Ok(())
}

/// Merges two files with the same slug if they say the same, and otherwise gives one of them a new slug.
/// `origins` are the commits that added the files, if neither commit is an ancestor of the other.
fn separate_or_join(
    tx: &mut Tx,
    original: &Row,
    copy: &Row,
    origins: Option<[Oid; 2]>,
) -> Result<Option<String>> {
    let (first, second) = (tx.load(&original.path)?, tx.load(&copy.path)?);

    if wording::says_the_same(&first, &second)
        && let Some(merged) = merge::merge(None, &first, &second)
    {
        let mut merged = Memory::parse(&original.path, &merged);
        if original.domain != copy.domain {
            conflict::add(&mut merged, "domain", copy.domain.as_str().into());
        }
        tx.put_file(&copy.path, None)?;
        tx.put(merged)?;
        return Ok(Some(format!(
            "{} was in two files, which are now merged into {}",
            original.slug, original.path
        )));
    }
    // If they were made on different clones, do what a sync would have done.

    let (leaving, origins) = match origins {
        Some([a, b]) if merge::outranks(&second, &first) => (first, Some([b, a])),
        _ => (second, origins),
    };
    let Ok(bytes) = leaving.to_bytes() else {
        return Ok(None);
    };
    let Some(renamed) = set_apart(&Version::new(&leaving.path, FILE, bytes)) else {
        return Ok(None);
    };
    // A file that a person named keeps its name.
    let keeps_name = origins.is_none() && path::stem(&leaving.path) != copy.slug;
    let path = if keeps_name {
        leaving.path.clone()
    } else {
        tx.free_path(&renamed.path)
    };
    tx.put_file(&leaving.path, None)?;
    tx.set_origin(&path, Origin::Moved(leaving.path.clone()));
    tx.put(Memory::parse(&path, &renamed.bytes))?;
    if let Some(origins) = origins {
        relink_side(tx, original, &renamed.slug().unwrap_or_default(), origins)?;
    }
    Ok(Some(format!(
        "two different memories were named {}; one is now {}",
        copy.slug,
        renamed.slug().unwrap_or_default()
    )))
}

/// Mends committed markers, repeated keys and repeated slugs.
pub fn repair(open: &OpenStore, writer: &Writer) -> Result<Vec<String>> {
    // This text is committed already, so refusing a secret in it would only jam the sync.
    let allow = Allow {
        secret: true,
        ..Allow::default()
    };
    let (notes, changes, message) =
        match open.view(|view| Tx::run(view, Some(&writer.git), allow, stage_repairs)) {
            Err(error) if error.kind == ErrorKind::Failed => {
                return Ok(vec![format!(
                    "what a plain merge left was not repaired: {}",
                    error.message
                )]);
            }
            repairs => repairs?,
        };
    if !changes.is_empty() {
        writer.commit(&changes, &message, allow)?;
        open.reindex(
            writer,
            changes.into_iter().map(|change| change.path).collect(),
        )?;
    }
    Ok(notes)
}
