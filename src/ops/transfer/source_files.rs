//! Finds and reads the files of an import's source.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::import::Skipped;
use crate::error::{AtPath, Result, bail};
use crate::format::{self, Key, LONE_CR, Memory, Moment, Source, digest, repair};
use crate::store::disk;

/// Tells one source from another without giving its path away.
pub fn origin(tool: &str, source: &Path) -> String {
    let real = source.canonicalize().unwrap_or(source.into());
    format!(
        "{tool}:{}",
        &digest(real.as_os_str().as_encoded_bytes())[..8]
    )
}

pub fn folder_name(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or(path.into());
    real.file_name().map_or(format::path::INBOX.into(), |name| {
        name.display().to_string()
    })
}

/// A file, and its path below the folder that was searched.
pub struct Found {
    pub path: PathBuf,
    pub below: String,
}

/// The files under a folder, in order and outside hidden folders. Symlinks are not followed.
pub fn walk(folder: &Path, skipped: &mut Vec<Skipped>) -> Vec<Found> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let is_hidden = |name: &[u8]| name.starts_with(b".") || name == b"node_modules";
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| {
        entry.depth() == 0 || !is_hidden(entry.file_name().as_encoded_bytes())
    }) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let below = if entry.depth() == 0 {
                    Path::new(entry.file_name())
                } else {
                    entry.path().strip_prefix(folder).unwrap_or(entry.path())
                };
                files.push(Found {
                    below: below
                        .to_string_lossy()
                        .replace(std::path::MAIN_SEPARATOR, "/"),
                    path: entry.into_path(),
                });
            }
            Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => skipped.push(
                Skipped::new(entry.path().display(), "symlinks are not followed"),
            ),
            Ok(_) => {}
            Err(error) => skipped.push(Skipped::new(
                error.path().unwrap_or(folder).display(),
                &error,
            )),
        }
    }
    files
}

pub fn is_markdown(name: &str) -> bool {
    format::path::without_extension(name) != name
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    match disk::read_file(path, format::MAX_BYTES).at(path)? {
        Some(bytes) if bytes.len() > format::MAX_BYTES => bail!("it is over the limit of 4 MiB"),
        Some(bytes) if Source::decode(&bytes).lossy => {
            bail!("it is neither UTF-8 nor UTF-16 with a BOM")
        }
        Some(bytes) if Source::decode(&bytes).has_only_cr_line_ends() => bail!("{LONE_CR}"),
        Some(bytes) => Ok(bytes),
        None => bail!("it is gone"),
    }
}

/// A file of another tool as a memory. Front matter that cannot be mended becomes part of the text.
pub fn lenient(bytes: &[u8], any_hash: bool) -> Memory {
    let parsed = Memory::parse("", bytes);
    let mut memory = Some(repair::with_values_quoted(&parsed, any_hash))
        .filter(|memory| memory.problem.is_none())
        .unwrap_or_else(|| Memory::default().with_body(parsed.source.text.as_str()));
    // Web clippers put an address under the key that says where an import came from.
    if memory.source("hash").is_none() {
        memory.set("original_source", memory.fields.get(Key::Source).clone());
    }
    memory.with(Key::Source, "")
}

pub fn modified(path: &Path) -> Option<Moment> {
    let time = chrono::DateTime::<chrono::Utc>::from(path.metadata().ok()?.modified().ok()?);
    Some(Moment::from_unix(time.timestamp()))
}
