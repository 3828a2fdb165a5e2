//! Updates git's index file, so that `git status` is clean after a commit.
//!
//! libgit2 takes as long over this as `git add` and `git commit` together. Splicing the changed
//! entries into the file's bytes takes a tenth of that. The layout is in gitformat-index(5).

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use sha1::{Digest, Sha1};

use super::object::{Blob, Oid, blob_id};
use super::repo::Git;
use crate::error::{AtPath, Error, Result, bail};
use crate::format::path;
use crate::platform;
use crate::store::disk;

const HEADER: usize = 12;
const HASH: usize = 20;
// Offsets within an entry.
const MTIME: usize = 8;
const MODE: usize = 24;
const SIZE: usize = 36;
const ID: usize = 40;
const FLAGS: usize = 60;
const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;
const ASSUME_UNCHANGED: u16 = 0x8000;
/// The `skip-worktree` bit, which is in the first byte of the extended flags.
const SKIP_WORKTREE: u8 = 0x40;

pub struct IndexFile {
    bytes: Vec<u8>,
    /// Each entry's place in `bytes`, and that of its path.
    entries: Vec<(Range<usize>, Range<usize>)>,
    written: Duration,
}

impl IndexFile {
    /// Reads git's index, and first rebuilds it from HEAD if it is missing.
    pub fn read(git: &Git) -> Result<Self> {
        git.ensure_index().and_then(|()| Self::open(git.dir()))
    }

    pub fn open(git_dir: &Path) -> Result<Self> {
        let path = git_dir.join("index");
        let written = platform::since_epoch(fs::metadata(&path).at(&path)?.modified());
        let mut index_file = Self {
            bytes: fs::read(&path).at(&path)?,
            entries: Vec::new(),
            written,
        };
        let damaged = || {
            Error::new(format!("{} is damaged", path.display()))
                .hint("delete it; it will be made again")
        };
        if index_file.parse().ok_or_else(damaged)? {
            bail!("the repository has a split or sparse index, which memrepo cannot write";
                "run `git update-index --no-split-index` or `git sparse-checkout \
                    disable` in the store");
        }
        Ok(index_file)
    }

    /// Fills `entries`, and returns whether a required extension, as of a split or sparse index, holds more
    /// of them. None if the file is damaged.
    fn parse(&mut self) -> Option<bool> {
        let bytes = &self.bytes;
        let version =
            number(bytes, 4).filter(|v| bytes.starts_with(b"DIRC") && (2..=4).contains(v))?;
        let (mut at, mut expanded, mut previous) = (HEADER, Vec::new(), Vec::new());
        for _ in 0..number(bytes, 8)? {
            let fixed = FLAGS
                + if flags(bytes.get(at..at + FLAGS + 2)?) & EXTENDED == 0 {
                    2
                } else {
                    4
                };
            let mut name_at = at + fixed;
            let dropped = if version == 4 {
                varint(bytes, &mut name_at)?
            } else {
                0
            };
            let name = std::ffi::CStr::from_bytes_until_nul(bytes.get(name_at..)?)
                .ok()?
                .to_bytes();
            if version == 4 {
                // Each path is given as a change to the one before. Spell it out, as version 3
                // does.
                previous.truncate(previous.len().checked_sub(dropped)?);
                previous.extend(name);
                let start = expanded.len();
                expanded.extend(padded([&bytes[at..at + fixed], &previous].concat()));
                self.entries.push((
                    start..expanded.len(),
                    start + fixed..start + fixed + previous.len(),
                ));
                at = name_at + name.len() + 1;
            } else {
                let end = at + (fixed + name.len() + 8) / 8 * 8;
                self.entries.push((at..end, name_at..name_at + name.len()));
                at = end;
            }
        }
        while at < bytes.len().checked_sub(HASH)? {
            if !bytes[at].is_ascii_uppercase() {
                return Some(true);
            }
            at += 8 + number(bytes, at + 4)? as usize;
        }
        let complete = at + HASH == bytes.len();
        if version == 4 {
            self.bytes = expanded;
        }
        complete.then_some(false)
    }

    fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.entries
            .iter()
            .map(|(entry, path)| (&self.bytes[entry.clone()], &self.bytes[path.clone()]))
    }

    /// The first entry, with its path, that does not sort before `path`.
    fn seek(&self, path: &[u8]) -> Option<(&[u8], &[u8])> {
        let at = self
            .entries
            .partition_point(|(_, name)| self.bytes[name.clone()] < *path);
        let (entry, name) = self.entries.get(at)?;
        Some((&self.bytes[entry.clone()], &self.bytes[name.clone()]))
    }

    fn entry(&self, path: &str) -> Option<&[u8]> {
        let path = path::to_bytes(path);
        self.seek(&path)
            .filter(|(_, name)| **name == *path)
            .map(|(entry, _)| entry)
    }

    pub fn has(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    /// Whether the index has any file below the folder `prefix`, which ends in a slash.
    pub fn has_folder(&self, prefix: &str) -> bool {
        self.seek(prefix.as_bytes())
            .is_some_and(|(_, name)| name.starts_with(prefix.as_bytes()))
    }

    /// Whether git is told to pay no attention to the file in the work tree.
    pub fn is_overlooked(&self, path: &str) -> bool {
        self.entry(path)
            .is_some_and(|entry| flags(entry) & ASSUME_UNCHANGED != 0 || skips_worktree(entry))
    }

    /// The paths that are marked `skip-worktree`.
    pub fn skipped(&self) -> impl Iterator<Item = String> {
        self.iter()
            .filter(|(entry, _)| skips_worktree(entry))
            .map(|(_, name)| path::from_bytes(name))
    }

    pub fn is_unmerged(&self, path: &str) -> bool {
        self.entry(path)
            .is_some_and(|entry| flags(entry) & STAGE != 0)
    }

    /// The paths that git has left in conflict.
    pub fn unmerged(&self) -> Vec<String> {
        let staged = self.iter().filter(|(entry, _)| flags(entry) & STAGE != 0);
        let mut paths: Vec<_> = staged.map(|(_, path)| path::from_bytes(path)).collect();
        paths.dedup();
        paths
    }

    /// The bytes of a new index, in which `paths` match `commit` and all other entries are unchanged.
    pub fn updated<'a>(
        &self,
        git: &Git,
        commit: Oid,
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<u8>> {
        let mut tree = git.snapshot(Some(commit))?;
        let mut changed = BTreeMap::new();
        for path in paths {
            changed.insert(
                path::to_bytes(path),
                tree.get(path)?
                    .map(|blob| new_entry(git.root(), path, blob, self.entry(path))),
            );
        }
        let mut merged = Vec::with_capacity(self.entries.len() + changed.len());
        let mut new = changed
            .iter()
            .map(|(path, entry)| (entry.as_deref(), &**path))
            .peekable();
        let mut replaced = None;
        for (entry, path) in self.iter() {
            while let Some((entry, new_path)) = new.next_if(|(_, new_path)| *new_path <= path) {
                merged.extend(entry.map(|entry| (entry, new_path)));
                replaced = Some(new_path);
            }
            if replaced != Some(path) {
                merged.push((entry, path));
            }
        }
        merged.extend(new.filter_map(|(entry, path)| Some((entry?, path))));

        let version: u32 = if merged.iter().any(|(entry, _)| flags(entry) & EXTENDED != 0) {
            3
        } else {
            2
        };
        let mut out = Vec::with_capacity(self.bytes.len() + 4096);
        out.extend(
            [
                *b"DIRC",
                version.to_be_bytes(),
                (merged.len() as u32).to_be_bytes(),
            ]
            .concat(),
        );
        for (entry, path) in &merged {
            let start = out.len();
            out.extend_from_slice(entry);
            // Git compares the content of files that are as new as its index ("racy git").
            // Rewriting the index would end that, so such an entry's size is zeroed, as git does.
            if modified(entry) >= self.written && !changed.contains_key(*path) {
                out[start + SIZE..start + ID].fill(0);
            }
        }
        let (tree_id, cache) = tree_cache(&merged, b"", 0);
        if tree_id[..] == *tree.id().as_bytes() {
            out.extend([b"TREE", &(cache.len() as u32).to_be_bytes()[..], &cache].concat());
        }
        out.extend(Sha1::digest(&out));
        Ok(out)
    }
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(bytes.get(at..at + 4)?.try_into().ok()?))
}

fn flags(entry: &[u8]) -> u16 {
    u16::from_be_bytes([entry[FLAGS], entry[FLAGS + 1]])
}

fn skips_worktree(entry: &[u8]) -> bool {
    flags(entry) & EXTENDED != 0 && entry[FLAGS + 2] & SKIP_WORKTREE != 0
}

fn modified(entry: &[u8]) -> Duration {
    let part = |at| u64::from(number(entry, at).unwrap_or(0));
    Duration::from_secs(part(MTIME)) + Duration::from_nanos(part(MTIME + 4))
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= usize::from(byte & 0x7F);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}

fn padded(mut entry: Vec<u8>) -> Vec<u8> {
    entry.resize((entry.len() + 8) / 8 * 8, 0);
    entry
}

/// A new entry. It records the file's stat only if the file matches the blob, and keeps the flags
/// of the `old` entry. A file that cannot be created here gets `skip-worktree`, so git does not
/// report it deleted.
fn new_entry(root: &Path, path: &str, blob: Blob, old: Option<&[u8]>) -> Vec<u8> {
    let file = disk::locate(root, path);
    let metadata = fs::symlink_metadata(&file).ok();
    let holds_blob = |_: &fs::Metadata| {
        disk::read_file(&file, usize::MAX)
            .is_ok_and(|bytes| bytes.is_some_and(|b| blob_id(&b) == blob.id))
    };
    let stat = metadata
        .filter(holds_blob)
        .map(|file| platform::stat_for_git(&file))
        .unwrap_or_default();
    let times =
        [stat.changed, stat.modified].map(|time| [time.as_secs(), time.subsec_nanos().into()]);
    let [user, group] = stat.owner.map(u64::from);
    let rest = [
        stat.device,
        stat.identity,
        blob.mode.into(),
        user,
        group,
        stat.size,
    ];
    let numbers = times.into_iter().flatten().chain(rest);
    let mut entry: Vec<u8> = numbers
        .flat_map(|number| (number as u32).to_be_bytes())
        .collect();
    entry.extend(blob.id.as_bytes());
    let name = path::to_bytes(path);
    let is_skipped = old.is_some_and(skips_worktree) || !disk::can_hold(root, path);
    let marks = old.map_or(0, flags) & ASSUME_UNCHANGED | if is_skipped { EXTENDED } else { 0 };
    entry.extend((name.len().min(0xFFF) as u16 | marks).to_be_bytes());
    entry.extend(
        is_skipped
            .then_some([SKIP_WORKTREE, 0])
            .into_iter()
            .flatten(),
    );
    entry.extend(&*name);
    padded(entry)
}

/// The id of the tree that these entries of one folder make, and the `TREE` extension for it,
/// without which `git status` has to read every tree of the commit.
fn tree_cache(entries: &[(&[u8], &[u8])], name: &[u8], skip: usize) -> ([u8; HASH], Vec<u8>) {
    let (mut tree, mut below, mut folders, mut rest) = (Vec::new(), Vec::new(), 0, entries);
    while let Some((entry, path)) = rest.first() {
        let (mode, child, id, count) = match path[skip..].iter().position(|&byte| byte == b'/') {
            Some(length) => {
                let prefix = &path[..=skip + length];
                let count = rest
                    .partition_point(|(_, path)| path.starts_with(prefix))
                    .max(1);
                let child = &path[skip..skip + length];
                let (id, cache) = tree_cache(&rest[..count], child, prefix.len());
                below.extend(cache);
                folders += 1;
                (0o40000, child, id, count)
            }
            None => {
                let id = std::array::from_fn(|byte| entry[ID + byte]);
                (number(entry, MODE).unwrap_or(0), &path[skip..], id, 1)
            }
        };
        match mode {
            0o100644 => tree.extend_from_slice(b"100644 "),
            other => tree.extend(format!("{other:o} ").bytes()),
        }
        tree.extend_from_slice(child);
        tree.push(0);
        tree.extend_from_slice(&id);
        rest = &rest[count..];
    }
    let id: [u8; HASH] = Sha1::new()
        .chain_update(format!("tree {}\0", tree.len()))
        .chain_update(tree)
        .finalize()
        .into();
    (
        id,
        [
            name,
            format!("\0{} {folders}\n", entries.len()).as_bytes(),
            &id,
            &below,
        ]
        .concat(),
    )
}
