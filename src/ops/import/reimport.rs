//! Merges what has changed in a source with the user's own edits of its memory.

use crate::error::{Result, bail};
use crate::format::merge::{self, conflict};
use crate::format::wording::fingerprint;
use crate::format::{Key, Kind, Memory, keys, slug};
use crate::index::Entry;
use crate::store::StateFile;
use crate::store::git::history;
use crate::store::{Operation, Parsed};
use crate::stores::Tx;

/// Updates a memory from an earlier import with the source's new version. Returns whether anything changed.
pub fn update(
    tx: &mut Tx,
    notes: &mut Vec<String>,
    known: &Entry,
    mut new: Memory,
    hash: &str,
) -> Result<bool> {
    let mut ours = known.memory.clone();
    let has_same_source = ours.source("id") == new.source("id");
    if known.row.kind == Kind::Domain
        && (!has_same_source || ours.source("hash") != Some(hash))
        && new.source("id").is_some()
    {
        keys::WORD_LISTS
            .iter()
            .for_each(|key| ours.add_to_list(key, new.list(key)));
        for (key, value) in new
            .fields
            .iter()
            .filter(|(key, _)| !["created", "updated"].contains(key))
        {
            if ours.fields.get(key).is_empty() || (key == "source" && has_same_source) {
                ours.set(key, value.clone());
            }
        }
        return tx.save(ours);
    } else if fingerprint(&ours) == hash
        || ours.source("hash") == Some(hash)
        || (!has_same_source && new.source("id").is_some())
    {
        return Ok(false);
    } else if known.row.archived && !new.is_archived() {
        bail!("it has changed, but {} is archived", known.row.slug;
                "`memrepo restore` it first");
    }
    let past = past_versions(tx, known)?;
    if new.source("id").is_none() && past.iter().any(|(_, version)| fingerprint(version) == hash) {
        return Ok(false);
    }
    ours.require_intact()?;
    let base = last_import(tx, &ours, past);
    if new.source("id").is_none()
        && base.is_none()
        && new.moment(Key::Created) != ours.moment(Key::Created)
    {
        bail!("its slug is that of another memory, {}", known.row.path; "give it another slug");
    }
    new.set(Key::Slug, slug::stated(&ours.fields));
    new.set(Key::Created, ours.fields.get(Key::Created).clone());
    let updated = new
        .moment(Key::Updated)
        .filter(|theirs| theirs.instant() > known.updated().instant())
        .unwrap_or(tx.moment());
    let new = Memory::parse(&ours.path, &new.with(Key::Updated, updated).to_bytes()?);
    let Some(merged) = merge::merge_showing(base.as_ref(), &new, &ours) else {
        bail!("it cannot be merged with {}", known.row.slug);
    };
    let mut merged = Memory::parse(&ours.path, &merged);
    if fingerprint(&merged) != hash && tx.before.exists() {
        // No commit will hold the source as it is now, and the next merge needs that as its
        // base.
        tx.before
            .store
            .state(StateFile::ImportBases)
            .child(hash)
            .write(new.to_bytes()?)?;
    }
    if !conflict::any(&merged)
        && fingerprint(&merged) == fingerprint(&ours)
        && new.source("id").is_none()
    {
        return Ok(false);
    } else if conflict::any(&merged) {
        notes.push(format!(
            "{} changed both in the store and in its source; `memrepo resolve` shows the two sides",
            known.row.slug
        ));
    }
    merged.set(Key::Slug, known.row.slug.as_str());
    tx.put(merged).map(|()| true)
}

/// A memory's committed versions, newest first, each with whether an import created it.
fn past_versions(tx: &Tx, known: &Entry) -> Result<Vec<(bool, Memory)>> {
    let Some((git, head)) = tx.before.past()? else {
        return Ok(Vec::new());
    };
    let steps = history::file_history(&git, head, &known.row.path)
        .collect::<Result<Vec<_>>>()?
        .into_iter();
    Ok(steps
        .filter_map(|(commit, diff)| {
            let was_imported = diff.old.is_none()
                && Parsed::new(&commit.message).operation() == Some(Operation::Import);
            Some((was_imported, diff.new?.memory()?.clone()))
        })
        .collect())
}

/// The source as it was last imported, which is the base for the merge. Without a base, the merge keeps all
/// the text of both sides.
fn last_import(tx: &Tx, ours: &Memory, past: Vec<(bool, Memory)>) -> Option<Memory> {
    let Some(hash) = ours
        .source("hash")
        .filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
    else {
        return past
            .into_iter()
            .find(|(was_imported, _)| *was_imported)
            .map(|(_, version)| version);
    };
    let kept = std::fs::read(tx.before.store.state(StateFile::ImportBases).child(hash))
        .ok()
        .map(|bytes| Memory::parse(&ours.path, &bytes));
    past.into_iter()
        .map(|(_, version)| version)
        .chain(kept)
        .find(|version| fingerprint(version) == hash)
}
