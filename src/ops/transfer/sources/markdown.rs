//! Any folder of Markdown, Obsidian vaults included.

use std::path::Path;

use crate::error::{AtPath, Result, bail};
use crate::format::{Key, Kind};
use crate::ops::transfer::import::{Batch, Incoming, Skipped};
use crate::ops::transfer::source_files::{
    Found, folder_name, is_markdown, lenient, modified, origin, read_bytes, walk,
};

/// The top folders become domains. Names and subfolders stay, so that links hold.
pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let home = folder_name(if source.is_file() {
        source.parent().unwrap_or(source)
    } else {
        source
    });
    each_file("markdown", source, |file, mut item| {
        let (top, below) = file
            .below
            .split_once('/')
            .filter(|_| domain.is_none())
            .unwrap_or((domain.unwrap_or(&home), &file.below));
        (item.domain, item.file) = (top.into(), Some(below.into()));
        if item.memory.text(Key::Kind).is_none() {
            item.memory.set(Key::Kind, Kind::Document.name());
        }
        Ok(item)
    })
}

/// Reads each Markdown file, and lets `shape` finish it or say why it is skipped.
pub fn each_file(
    tool: &str,
    source: &Path,
    mut shape: impl FnMut(&Found, Incoming) -> Result<Incoming>,
) -> Result<Batch> {
    source.metadata().at(source)?;
    let (mut batch, origin) = (Batch::default(), origin(tool, source));
    for file in walk(source, &mut batch.skipped) {
        let read = || {
            if !is_markdown(&file.below) {
                bail!("it is not Markdown; to keep it, copy it into the store");
            }
            let mut memory = lenient(&read_bytes(&file.path)?, false);
            if memory.fields.get(Key::Created).is_empty() {
                memory.set(Key::Created, modified(&file.path));
            }
            Ok(Incoming {
                label: file.below.clone(),
                id: Some(format!("{origin}/{}", file.below)),
                memory,
                ..Incoming::default()
            })
        };
        match read().and_then(|item| shape(&file, item)) {
            Ok(item) => batch.items.push(item),
            Err(error) => batch.skipped.push(Skipped::new(&file.below, error.message)),
        }
    }
    Ok(batch)
}
