//! The folder of digests, with its index.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::config::Config;
use super::private;
use crate::error::{AtPath, Error, ErrorKind, Result};
use crate::format::session::Digest;
use crate::index::Terms;
use crate::index::sessions::{DigestRow, Indexable, SessionIndex};
use crate::platform::{self, process};
use crate::store::disk;

/// The name by which users and agents ask for past sessions, as if they were a store.
pub const STORE: &str = "sessions";
const INDEX: &str = ".index.db";
/// The size limit for reading a digest's file. A digest that memrepo wrote is far smaller.
const MAX_BYTES: usize = 16 << 20;
/// How many digests one thread parses at a time, and how many are held in memory at once.
const PER_THREAD: usize = 16;
const PER_TRANSACTION: usize = 64;
/// The shortest prefix of a session's id that is accepted as a reference.
const LEAST_ID_CHARS: usize = 6;

pub struct Digests {
    folder: PathBuf,
    pub index: SessionIndex,
}

/// The reference that `show` accepts for a digest, or for one of its turns. `turn` counts from 0, while the
/// number in the reference counts from 1.
pub fn reference(name: &str, turn: Option<usize>) -> String {
    let turn = turn.map(|turn| format!("#{}", turn + 1));
    format!("{STORE}:{name}{}", turn.unwrap_or_default())
}

impl Digests {
    /// Opens the digests if their folder exists, and otherwise returns None without creating it. A missing
    /// index is created.
    pub fn existing(config: &Config, timeout: Duration) -> Result<Option<Self>> {
        config
            .digests_folder()
            .is_dir()
            .then(|| Self::open(config, timeout))
            .transpose()
    }

    pub fn open(config: &Config, timeout: Duration) -> Result<Self> {
        let folder = config.digests_folder();
        private::prepare_folder(&folder)?;
        let file = folder.join(INDEX);
        let open = || {
            platform::create_private_file(&file)
                .at(&file)
                .and_then(|_| SessionIndex::open(&file, timeout))
        };
        let index = match open() {
            Err(error) if error.kind == ErrorKind::IndexDamaged => {
                Self::discard_index(config);
                open()
            }
            opened => opened,
        };
        Ok(Self {
            index: index?,
            folder,
        })
    }

    /// Deletes the index's files. The next complete update builds the index again.
    pub fn discard_index(config: &Config) {
        for suffix in ["", "-journal"] {
            let _ = fs::remove_file(config.digests_folder().join(format!("{INDEX}{suffix}")));
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.md"))
    }

    /// Reads a digest, or returns None if its file is gone.
    pub fn read(&self, name: &str) -> Result<Option<Digest>> {
        let file = self.file(name);
        Ok(disk::read_file(&file, MAX_BYTES)
            .at(&file)?
            .map(|bytes| Digest::parse(&bytes)))
    }

    /// Writes a digest's file. The index is not updated until the next `reindex` or `refresh`.
    pub fn write(&self, name: &str, digest: &Digest) -> Result<()> {
        private::write(&self.file(name), &digest.to_text()?)
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let file = self.file(name);
        platform::remove_file(&file)
            .or_else(|error| if file.exists() { Err(error) } else { Ok(()) })
            .at(&file)?;
        self.index.write(|| {
            self.index
                .remove(name)
                .and_then(|()| self.index.mark_for_compaction())
        })
    }

    /// The name of each digest on disk, with a stamp of its file's size and modification time.
    pub fn on_disk(&self) -> HashMap<String, String> {
        let named = |entry: fs::DirEntry| {
            let name = entry.file_name().to_str()?.strip_suffix(".md")?.to_owned();
            Some((
                name,
                platform::size_and_time(&entry.metadata().ok().filter(fs::Metadata::is_file)?),
            ))
        };
        disk::entries(&self.folder).filter_map(named).collect()
    }

    /// Brings the index up to date with the files, which the user may have edited or deleted. Words that the
    /// user removed are also taken out of the index's file.
    pub fn refresh(&self) -> Result<()> {
        let (mut indexed, mut changed, mut has_edits) = (self.index.stamps()?, Vec::new(), false);
        for (name, stamp) in self.on_disk() {
            let known = indexed.remove(&name);
            if known.as_ref() != Some(&stamp) {
                has_edits |= known.is_some();
                changed.push(name);
            }
        }
        changed.sort();
        self.reindex(&changed)?;
        if has_edits || !indexed.is_empty() {
            self.index
                .write(|| indexed.keys().try_for_each(|name| self.index.remove(name)))?;
            self.index.mark_for_compaction()?;
        }
        self.index.compact()
    }

    pub(super) fn reindex(&self, names: &[String]) -> Result<()> {
        for names in names.chunks(PER_TRANSACTION) {
            let files: Vec<_> = names.iter().map(|name| (name, self.file(name))).collect();
            let parsed =
                process::map_in_parallel(&Vec::from_iter(files.chunks(PER_THREAD)), |files| {
                    let mut terms = Terms::default();
                    let parse = |(name, file): &(&String, PathBuf)| {
                        let stamp = platform::size_and_time(&fs::metadata(file).ok()?);
                        let digest = Digest::parse(&disk::read_file(file, MAX_BYTES).ok()??);
                        Some(Indexable::new(name, &stamp, digest, &mut terms))
                    };
                    files.iter().filter_map(parse).collect::<Vec<_>>()
                });
            self.index.write(|| {
                parsed
                    .iter()
                    .flatten()
                    .try_for_each(|digest| self.index.put(digest))
            })?;
        }
        Ok(())
    }

    /// The digests that a reference names, oldest first, and the turn that it names, counted from 0. A
    /// reference is a digest's name, a session's id or a prefix of that id. It may start with `sessions:` and
    /// end with `#TURN`.
    pub fn find(&self, reference: &str) -> Result<(Vec<DigestRow>, Option<usize>)> {
        let bare = reference.trim().trim_start_matches(&format!("{STORE}:"));
        let numbered = bare
            .rsplit_once('#')
            .and_then(|(name, turn)| Some((name, turn.parse::<usize>().ok()?)));
        let (name, turn) = numbered.map_or((bare, None), |(name, turn)| {
            (name, Some(turn.saturating_sub(1)))
        });
        let name = name.trim_end_matches(".md");
        let is_meant = |row: &DigestRow| {
            row.name == name
                || row.session == name
                || (name.len() >= LEAST_ID_CHARS && row.session.starts_with(name))
        };
        let mut rows = self.index.newest(usize::MAX, is_meant)?;
        rows.reverse();
        match &rows[..] {
            [] => Err(Error::new(format!("no session is named {name:?}"))
                .hint("`memrepo sessions --all` lists them")
                .with_kind(ErrorKind::NotFound)),
            [first, rest @ ..] if rest.iter().any(|row| row.session != first.session) => Err(
                Error::new(format!("the ids of several sessions begin with {name:?}"))
                    .hint("give more of it"),
            ),
            _ => Ok((rows, turn)),
        }
    }
}
