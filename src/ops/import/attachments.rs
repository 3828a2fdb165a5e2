//! Copies the files that imported notes link to.

use super::batch::Attachment;
use crate::error::{AtPath, Result, bail};
use crate::format::path;
use crate::index::files;
use crate::store::commit::MAX_ATTACHMENT_BYTES;
use crate::store::disk;
use crate::stores::Tx;

/// An attachment's label, and its new path in the store. The path is None if the store already had the file.
type Copied = (String, Result<Option<String>>);

/// Copies attachments into the store. `own_domain` is the domain for those that name none.
pub fn copy(
    tx: &mut Tx,
    attachments: Vec<Attachment>,
    own_domain: Option<String>,
) -> Result<Vec<Copied>> {
    let stored = if attachments.is_empty() {
        Vec::new()
    } else {
        files::all(tx.before.index.first())?
    };
    let copied = attachments.into_iter().map(|mut attachment| {
        attachment.domain.extend(
            own_domain
                .as_deref()
                .filter(|_| attachment.domain.is_empty()),
        );
        let done = copy_one(tx, &attachment, &stored);
        (attachment.label, done)
    });
    Ok(copied.collect())
}

fn copy_one(tx: &mut Tx, attachment: &Attachment, stored: &[String]) -> Result<Option<String>> {
    let Some(bytes) =
        disk::read_file(&attachment.source, MAX_ATTACHMENT_BYTES).at(&attachment.source)?
    else {
        bail!("it is gone")
    };
    if bytes.len() > MAX_ATTACHMENT_BYTES {
        bail!("it is over the limit of {} MiB", MAX_ATTACHMENT_BYTES >> 20);
    }
    let folder = tx.folder(&tx.before.domain(&attachment.domain)?);
    let place = format!("{folder}/{}", path::portable(&attachment.file));
    for namesake in stored
        .iter()
        .filter(|file| path::file_name(file) == path::file_name(&place))
    {
        if tx.before.store.read(namesake)?.as_ref() == Some(&bytes) {
            return Ok(None);
        }
    }
    if !tx.is_free(&place) {
        bail!("the store has another file at {place}"; "to replace that one, delete it and import again");
    }
    tx.put_file(&place, Some(bytes)).map(|()| Some(place))
}
