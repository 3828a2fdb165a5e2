//! Searches every place that an erasure should have cleaned. The erasure reports success only if this
//! search finds nothing.

use std::fs;

use super::history::{files, lfs, state};
use super::rules::eraser::Eraser;
use super::rules::message::{self, Concern};
use crate::error::Result;
use crate::format::path;
use crate::store::git::raw::{self, Kind, Objects, RawEntry};
use crate::store::{Git, Operation, Parsed, Role, StateFile, Store, project};

/// The places that an erasure in `store` should have cleaned, and has not. `others` are the user's other
/// stores.
pub fn after_erasing(
    store: &Store,
    others: &[(String, Store)],
    eraser: &Eraser,
) -> Result<Vec<String>> {
    let own = others
        .iter()
        .map(|(_, store)| store)
        .filter(|store| store.is_own());
    let in_own = own
        .flat_map(|own| state::holding_for_user(own, eraser))
        .map(|file| file.display().to_string());
    Ok(in_store(store, eraser)?.into_iter().chain(in_own).collect())
}

/// The places on this machine where a store still holds what is erased, in words for the user.
pub fn in_store(store: &Store, eraser: &Eraser) -> Result<Vec<String>> {
    let mut places = Vec::new();
    if store.role == Role::Project && !project::has_record(store) {
        let holds =
            |(file, bytes): &(String, Vec<u8>)| eraser.is_in(bytes) || eraser.shown(file) != *file;
        return Ok(files::on_disk(store)
            .filter(holds)
            .map(|(file, _)| eraser.shown(&file))
            .collect());
    }
    let git = store.git()?;
    let on_disk = files::affected(store, &git, eraser)?;
    places.extend(
        on_disk
            .iter()
            .filter(|file| !file.is_ignored)
            .map(|file| eraser.shown(&file.path)),
    );
    if is_in_objects(&git, eraser)? {
        places.push(format!("the history in {}", git.common_dir().display()));
    }
    let in_lfs = lfs::files(&git).into_iter().map(|(_, file)| file);
    let in_lfs = in_lfs.filter(|file| eraser.is_in(&fs::read(file).unwrap_or_default()));
    places.extend(
        in_lfs
            .chain(state::holding(store, eraser))
            .map(|file| file.display().to_string()),
    );
    Ok(places)
}

/// The settings files in the git dir, and the names of references, that hold what is erased.
pub fn in_gits_settings(store: &Store, git: &Git, eraser: &Eraser) -> Result<Vec<String>> {
    let files = ["config", "info/attributes"].map(|name| git.common_dir().join(name));
    let files = files
        .into_iter()
        .chain([store.state(StateFile::Sharing).to_path_buf()]);
    let files = files.filter(|file| eraser.is_in(&fs::read(file).unwrap_or_default()));
    let references = raw::references(git)?
        .into_iter()
        .filter(|(name, _)| eraser.shown(name) != *name);
    let references = references.map(|(name, _)| format!("the name of {}", eraser.shown(&name)));
    Ok(files
        .map(|file| file.display().to_string())
        .chain(references)
        .collect())
}

/// Whether any git object holds what is erased. Every object is read, so this also finds unreachable ones,
/// such as a manual rewrite of the history leaves.
fn is_in_objects(git: &Git, eraser: &Eraser) -> Result<bool> {
    let objects = Objects::of(git)?;
    // The trees of a long history repeat the same few names.
    let mut seen = rustc_hash::FxHashSet::<Box<[u8]>>::default();
    for id in objects.all()? {
        let object = objects.read(id)?;
        let holds_it = match object.kind() {
            Kind::Tree => RawEntry::all(object.data()).any(|entry| {
                let is_new = !seen.contains(entry.0) && seen.insert(entry.0.into());
                let is_version = || {
                    let (name, id) = (
                        path::from_bytes(entry.name()),
                        entry.blob().map(|blob| blob.id.to_string()),
                    );
                    let mut versions = eraser.erasures().flat_map(|erasure| &erasure.files);
                    versions.any(|(file, blob)| {
                        id.as_ref().is_ok_and(|id| id == blob) && path::file_name(file) == name
                    })
                };
                is_new && (*eraser.marked_name(entry.name()) != *entry.name() || is_version())
            }),
            Kind::Commit => {
                let text = objects.commit(id)?.message;
                let is_notice = Parsed::new(&String::from_utf8_lossy(&text)).operation()
                    == Some(Operation::Erase);
                !is_notice && message::rewritten(eraser, &text, &Concern::None)? != text
            }
            Kind::Tag => {
                let text = String::from_utf8_lossy(object.data());
                text.split_once("\n\n")
                    .is_some_and(|(_, message)| eraser.is_in(message.as_bytes()))
            }
            _ => eraser.is_in(object.data()),
        };
        if holds_it {
            return Ok(true);
        }
    }
    Ok(false)
}
