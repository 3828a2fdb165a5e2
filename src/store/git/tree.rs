//! Compares and changes tree objects as bytes, so that a folder of 10,000 files costs little.

use std::borrow::Cow;
use std::collections::BTreeMap;

use git2::ObjectType;

use super::object::{Blob, FOLDER, Oid};
use crate::error::Result;
use crate::format::path;

/// One entry of a tree object: `<octal mode> <name>\0<id>`.
#[derive(Clone, Copy)]
struct TreeEntry<'a>(&'a [u8]);

impl<'a> TreeEntry<'a> {
    fn all(mut tree: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let length = std::ffi::CStr::from_bytes_until_nul(tree)
                .ok()?
                .count_bytes()
                + 21;
            let (entry, rest) = tree.split_at_checked(length)?;
            tree = rest;
            entry[..length - 21].contains(&b' ').then_some(Self(entry))
        })
    }

    fn mode_and_name(self) -> (&'a [u8], &'a [u8]) {
        let head = &self.0[..self.0.len() - 21];
        let space = head.iter().position(|&byte| byte == b' ').unwrap_or(0);
        (&head[..space], &head[space + 1..])
    }

    fn name(self) -> &'a [u8] {
        self.mode_and_name().1
    }

    fn blob(self) -> Blob {
        let mode = self
            .mode_and_name()
            .0
            .iter()
            .fold(0u32, |mode, digit| mode << 3 | u32::from(digit & 7));
        Blob {
            id: Oid::from_bytes(&self.0[self.0.len() - 20..]).unwrap_or(Oid::ZERO_SHA1),
            mode,
        }
    }

    /// Git sorts a folder as if its name ended in a slash.
    fn order(self) -> impl Iterator<Item = &'a u8> {
        let (mode, name) = self.mode_and_name();
        name.iter().chain((mode == b"40000").then_some(&b'/'))
    }
}

/// The names whose entries differ between two tree objects, with the old entry and the new.
pub fn differing_entries<'a>(
    old: &'a [u8],
    new: &'a [u8],
) -> BTreeMap<&'a [u8], [Option<Blob>; 2]> {
    let mut sides = [
        TreeEntry::all(old).peekable(),
        TreeEntry::all(new).peekable(),
    ];
    let mut differing = BTreeMap::<_, [Option<Blob>; 2]>::new();
    loop {
        let side = match sides.each_mut().map(|side| side.peek().copied()) {
            [None, None] => return differing,
            [Some(a), Some(b)] if a.0 == b.0 => {
                let _ = sides.each_mut().map(Iterator::next);
                continue;
            }
            [Some(a), Some(b)] => usize::from(b.order().lt(a.order())),
            [a, _] => usize::from(a.is_none()),
        };
        if let Some(entry) = sides[side].next() {
            differing.entry(entry.name()).or_default()[side] = Some(entry.blob());
        }
    }
}

/// Writes `base` with these changes, which are sorted by path. None if nothing is left in it.
pub fn write_tree(
    odb: &git2::Odb,
    base: Option<Oid>,
    changes: &[(&str, Option<Blob>)],
    written: &mut Vec<Oid>,
) -> Result<Option<Oid>> {
    let base = base.map(|id| odb.read(id)).transpose()?;
    let old: Vec<_> = TreeEntry::all(base.as_ref().map_or(&[], |tree| tree.data())).collect();
    let mut changed = BTreeMap::<Cow<[u8]>, Option<Blob>>::new();
    let folder_of = |path: &str| path.find('/').map(|slash| path[..slash].to_owned());
    for group in changes.chunk_by(|(a, _), (b, _)| a.contains('/') && folder_of(a) == folder_of(b))
    {
        let (name, blob) = match group[0].0.split_once('/') {
            Some((name, _)) => {
                let is_it = |entry: &&TreeEntry| {
                    entry.name() == &*path::to_bytes(name) && entry.blob().mode == FOLDER
                };
                let below: Vec<_> = group
                    .iter()
                    .map(|(path, blob)| (&path[name.len() + 1..], *blob))
                    .collect();
                let tree = write_tree(
                    odb,
                    old.iter().find(is_it).map(|entry| entry.blob().id),
                    &below,
                    written,
                )?;
                (name, tree.map(|id| Blob { id, mode: FOLDER }))
            }
            None => group[0],
        };
        // A file may give way to a folder of the same name, or the other way round.
        let slot = changed.entry(path::to_bytes(name)).or_default();
        *slot = blob.or(*slot);
    }
    let spell = |(name, blob): (&Cow<[u8]>, &Option<Blob>)| {
        blob.map(|blob| {
            [
                format!("{:o} ", blob.mode).as_bytes(),
                name,
                b"\0",
                blob.id.as_bytes(),
            ]
            .concat()
        })
    };
    let new: Vec<Vec<u8>> = changed.iter().filter_map(spell).collect();
    let kept = old
        .into_iter()
        .filter(|entry| !changed.contains_key(entry.name()));
    let mut entries: Vec<_> = kept
        .chain(new.iter().map(|entry| TreeEntry(entry)))
        .collect();
    if entries.is_empty() {
        return Ok(None);
    }
    entries.sort_by(|a, b| a.order().cmp(b.order()));
    let id = odb.write(
        ObjectType::Tree,
        &entries
            .iter()
            .map(|entry| entry.0)
            .collect::<Vec<_>>()
            .concat(),
    )?;
    written.push(id);
    Ok(Some(id))
}
