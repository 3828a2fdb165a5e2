//! The images and other files that go along when a memory moves to another store.

use serde::Serialize;

use crate::error::{Result, bail};
use crate::format::{Memory, links, path};
use crate::store::{Membership, Store};
use crate::stores::{StoreView, Tx};

/// A file that moves with a memory. It is serialized as just its path.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Attachment {
    /// The file's path in the other store.
    pub path: String,
    #[serde(skip)]
    bytes: Vec<u8>,
}

/// The files of the store `from` that a memory links to. A file that the store ignores stays behind, and
/// gets a line in `left_out`.
pub fn of(
    from: &StoreView,
    memory: &Memory,
    text: &str,
    left_out: &mut Vec<String>,
) -> Result<Vec<Attachment>> {
    let mut found = Vec::<Attachment>::new();
    for link in links::to_attachments(text) {
        let Some(file) = from.attachment(&memory.path, &link)? else {
            continue;
        };
        if is_ignored(from.store, &file) {
            left_out.push(format!("its attachment {file}, which git ignores"));
            continue;
        }
        // A file that is linked by its name alone goes beside the memory, so that the name of its
        // folder stays private.
        let beside = path::join(&memory.path, &link);
        let is_from_root = path::join("", &link).as_ref() == Some(&file);
        let path = beside.filter(|_| !is_from_root).unwrap_or(file.clone());
        if found.iter().all(|known| known.path != path) {
            found.extend(
                from.store
                    .read(&file)?
                    .map(|bytes| Attachment { path, bytes }),
            );
        }
    }
    Ok(found)
}

fn is_ignored(store: &Store, file: &str) -> bool {
    Membership::new(store, store.git().ok().as_ref())
        .excludes(file)
        .is_some()
}

/// Writes the files that the store lacks.
pub fn put<'f>(tx: &mut Tx, files: impl Iterator<Item = &'f Attachment>) -> Result<()> {
    let mut written = Vec::<&Attachment>::new();
    for file in files {
        let there = match written.iter().find(|other| other.path == file.path) {
            Some(other) => Some(other.bytes.clone()),
            None => tx.before.store.read(&file.path)?,
        };
        match there {
            None => tx.put_file(&file.path, Some(file.bytes.clone()))?,
            Some(bytes) if bytes == file.bytes => {}
            Some(_) => bail!("the store {} has another file at {}", tx.before.name, file.path;
                "rename yours, and the link to it"),
        }
        written.push(file);
    }
    Ok(())
}
