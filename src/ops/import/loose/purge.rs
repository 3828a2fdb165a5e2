//! Removes the loose files that the store holds, into a trash from which they come back byte for
//! byte.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde::Serialize;

use super::contents::{Contents, FileState};
use super::index::Index;
use super::saved;
use super::trash::{Item, MANIFEST, Trash, last_number};
use crate::error::{AtPath, Result, bail};
use crate::format::{Source, digest};
use crate::ops::import::source_files::read_bytes;
use crate::ops::read;
use crate::platform::flush;
use crate::store::StateFile;
use crate::store::{Store, copy_permissions, disk, write_atomically};
use crate::stores::View;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub done: Vec<String>,
    /// The paths that were left alone, each with the reason.
    pub left: Vec<(String, String)>,
}

pub fn purge(view: &View, folders: &[Contents], dry_run: bool) -> Result<Report> {
    let (uncommitted, mut report) = (read::uncommitted(&view.first())?, Report::default());
    let mut trash = Trash {
        folder: view
            .first()
            .store
            .state(StateFile::Trash)
            .join((last_number(view.first().store).unwrap_or(0) + 1).to_string()),
        items: Vec::new(),
    };
    for contents in folders {
        let mut going = Vec::new();
        for file in &contents.files {
            match (
                file.state(view, &uncommitted)?.0,
                contents.protection(&file.path),
                &file.bytes,
            ) {
                (FileState::Stored, None, Ok(bytes)) => going.push((file, &bytes[..])),
                (_, why, _) => report.left.push((
                    file.path.display().to_string(),
                    why.unwrap_or("the store does not hold all of its text")
                        .into(),
                )),
            }
        }
        if !dry_run && !going.is_empty() {
            trash.keep(
                going
                    .iter()
                    .map(|(file, bytes)| {
                        (
                            Item {
                                path: file.path.clone(),
                                shortened: None,
                            },
                            *bytes,
                        )
                    })
                    .collect(),
            )?;
        }
        let mut gone = Vec::new();
        for (file, bytes) in going {
            match if dry_run {
                Ok(())
            } else {
                remove_if_still(&file.path, bytes)
            } {
                Ok(()) => {
                    gone.push(file.below.clone());
                    report.done.push(file.path.display().to_string());
                }
                Err(error) => report
                    .left
                    .push((file.path.display().to_string(), error.message)),
            }
        }
        for index in contents.indexes.iter().filter(|index| {
            !dry_run && !gone.is_empty() && contents.protection(&index.path).is_none()
        }) {
            // The agent may have added a line since the index was read.
            let old = read_bytes(&index.path)?;
            let index = Index::new(index.path.clone(), index.below.clone(), &old);
            let unlisted = contents.unlisted(view, &index, &gone, &uncommitted)?;
            if unlisted.len() < gone.len() {
                let why = "lines that the store does not hold stay in it; `memrepo memory import` \
                    takes them in";
                report
                    .left
                    .push((index.path.display().to_string(), why.into()));
            }
            let (new, taken) = index.without(&unlisted, &contents.topics());
            if !taken.is_empty() {
                trash.keep(vec![(
                    Item {
                        path: index.path.clone(),
                        shortened: Some((digest(&new), taken)),
                    },
                    &old,
                )])?;
                write_atomically(&index.path, &new)?;
            }
        }
    }
    Ok(report)
}

impl Contents {
    /// The files among `gone` whose lines can be removed from the index. A line stays if its summary was
    /// rewritten since the import.
    fn unlisted(
        &self,
        view: &View,
        index: &Index,
        gone: &[String],
        uncommitted: &HashSet<String>,
    ) -> Result<Vec<String>> {
        let mut unlisted = gone.to_vec();
        for (topic, summary) in index.summaries(&self.topics()) {
            if let Some(file) = self.files.iter().find(|file| file.below == topic)
                && !summary.is_empty()
                && saved::imported_from(view, &file.ids)?.is_some()
                && saved::memory_with_texts(view, &[summary], uncommitted)?.is_none()
            {
                unlisted.retain(|other| *other != topic);
            }
        }
        Ok(unlisted)
    }
}

fn remove_if_still(path: &Path, bytes: &[u8]) -> Result<()> {
    if read_bytes(path)? != bytes {
        bail!("it has just changed");
    }
    fs::remove_file(path).at(path)
}

/// Puts the last purge back. A file that differs by now is never overwritten, and its copy stays in
/// the trash.
pub fn restore(store: &Store) -> Result<Report> {
    let Some(folder) =
        last_number(store).map(|number| store.state(StateFile::Trash).join(number.to_string()))
    else {
        bail!("there is no purge to put back";
            "`memrepo memory list` shows the loose files that are there");
    };
    let manifest = folder.join(MANIFEST);
    let items: Vec<Item> = serde_json::from_slice(&fs::read(&manifest).at(&manifest)?)
        .map_err(std::io::Error::from)
        .at(&manifest)?;
    let mut report = Report::default();
    for (position, Item { path, shortened }) in items.iter().enumerate() {
        let copy = folder.join(position.to_string());
        let old = fs::read(&copy).at(&copy)?;
        let new = match (disk::read_file(path, usize::MAX).at(path)?, shortened) {
            (Some(now), Some((left, taken))) if digest(&now) != *left && now != old => {
                with_lines(&now, taken)
            }
            (Some(now), None) if now != old => {
                report.left.push((
                    path.display().to_string(),
                    format!(
                        "another file is there now; the purged one is kept as {}",
                        copy.display()
                    ),
                ));
                continue;
            }
            _ => old,
        };
        write_atomically(path, &new)?;
        copy_permissions(&copy, path);
        report.done.push(path.display().to_string());
    }
    flush(items.into_iter().map(|item| item.path).collect())?;
    // The next purge takes this folder's number, so the copies that could not be put back move to another
    // folder.
    let kept = store.state(StateFile::Trash).join(format!(
        "kept-{}",
        &digest(format!("{:?}", std::time::SystemTime::now()))[..8]
    ));
    if report.left.is_empty() {
        fs::remove_dir_all(&folder)
    } else {
        fs::rename(&folder, &kept)
    }
    .at(&folder)?;
    report.left.iter_mut().for_each(|(_, why)| {
        *why = why.replace(&*folder.to_string_lossy(), &kept.to_string_lossy())
    });
    Ok(report)
}

fn with_lines(index: &[u8], lines: &str) -> Vec<u8> {
    let mut source = Source::decode(index);
    for line in lines.lines() {
        if !source.text.lines().any(|known| known == line) {
            let gap = if source.text.is_empty() || source.text.ends_with('\n') {
                ""
            } else {
                source.line_end()
            };
            source.text += &[gap, line, source.line_end()].concat();
        }
    }
    source.encode()
}
