//! Git's objects and references byte for byte, for rewriting history.

use git2::{ObjectType, Odb, OdbObject};

use super::object::{Blob, Oid};
use super::repo::{Git, explain};
use crate::error::{Error, Result};

pub type Kind = ObjectType;

pub struct Objects<'g> {
    git: &'g Git,
    odb: Odb<'g>,
}

impl<'g> Objects<'g> {
    pub fn of(git: &'g Git) -> Result<Self> {
        Ok(Self {
            git,
            odb: git.repo.odb()?,
        })
    }

    pub fn read(&self, id: Oid) -> Result<OdbObject<'_>> {
        self.odb.read(id).map_err(|error| explain(self.git, error))
    }

    pub fn kind(&self, id: Oid) -> Result<Kind> {
        Ok(self.odb.read_header(id)?.1)
    }

    pub fn has(&self, id: Oid) -> bool {
        self.odb.exists(id)
    }

    pub fn write(&self, kind: Kind, bytes: &[u8]) -> Result<Oid> {
        Ok(self.odb.write(kind, bytes)?)
    }

    /// Every object, whether or not anything leads to it.
    pub fn all(&self) -> Result<Vec<Oid>> {
        let mut ids = Vec::new();
        self.odb.foreach(|id| {
            ids.push(*id);
            true
        })?;
        Ok(ids)
    }

    pub fn commit(&self, id: Oid) -> Result<RawCommit> {
        RawCommit::parse(self.read(id)?.data()).ok_or_else(|| damaged(id))
    }

    /// The commits that lead to one of `tips` and to none of `known`, each after its parents.
    pub fn oldest_first(&self, tips: &[Oid], known: &[Oid]) -> Result<Vec<Oid>> {
        let mut walk = self.git.repo.revwalk()?;
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE)?;
        // A tag may name a file, which has no history.
        let commit = |id: &Oid| self.git.find_commit(&id.to_string());
        tips.iter()
            .filter_map(commit)
            .try_for_each(|id| walk.push(id))?;
        known
            .iter()
            .filter_map(commit)
            .try_for_each(|id| walk.hide(id))?;
        Ok(walk.collect::<Result<_, _>>()?)
    }
}

pub fn damaged(id: Oid) -> Error {
    Error::new(format!("the git object {id} is damaged")).hint("run `git fsck` in the store")
}

/// The full name and the target of each direct reference. Symbolic references are left out.
pub fn references(git: &Git) -> Result<Vec<(String, Oid)>> {
    let mut all = Vec::new();
    for reference in git.repo.references()? {
        let reference = reference?;
        let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
        all.extend(reference.target().map(|id| (name, id)));
    }
    Ok(all)
}

pub struct RawCommit {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// The lines for the author, the committer and the encoding. A signature is left out, since
    /// it would not fit a changed commit.
    pub people: Vec<u8>,
    pub message: Vec<u8>,
}

impl RawCommit {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (mut tree, mut parents, mut people, mut at) = (None, Vec::new(), Vec::new(), 0);
        let id = |hex: &[u8]| str::from_utf8(hex).ok()?.trim().parse::<Oid>().ok();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            at += line.len();
            if line == b"\n" {
                break;
            } else if let Some(hex) = line.strip_prefix(b"tree ") {
                tree = id(hex);
            } else if let Some(hex) = line.strip_prefix(b"parent ") {
                parents.push(id(hex)?);
            } else if ["author ", "committer ", "encoding "]
                .iter()
                .any(|key| line.starts_with(key.as_bytes()))
            {
                people.extend(line);
            }
        }
        Some(Self {
            tree: tree?,
            parents,
            people,
            message: bytes[at..].to_vec(),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let parents: String = self
            .parents
            .iter()
            .map(|id| format!("parent {id}\n"))
            .collect();
        let head = format!("tree {}\n{parents}", self.tree);
        [head.as_bytes(), &self.people, b"\n", &self.message].concat()
    }
}

/// One line of a tree: its mode, a space, its name, a zero and the object's id.
#[derive(Clone, Copy)]
pub struct RawEntry<'a>(pub &'a [u8]);

const ID_BYTES: usize = 20;

impl<'a> RawEntry<'a> {
    pub fn all(mut tree: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let name_end = std::ffi::CStr::from_bytes_until_nul(tree)
                .ok()?
                .count_bytes();
            let entry;
            (entry, tree) = tree.split_at_checked(name_end + 1 + ID_BYTES)?;
            Some(Self(entry))
        })
    }

    pub fn bytes(name: &[u8], blob: Blob) -> Vec<u8> {
        [
            format!("{:o} ", blob.mode).as_bytes(),
            name,
            b"\0",
            blob.id.as_bytes(),
        ]
        .concat()
    }

    pub fn name(self) -> &'a [u8] {
        let start = self
            .0
            .iter()
            .position(|byte| *byte == b' ')
            .map_or(0, |at| at + 1);
        self.0
            .get(start..self.0.len() - ID_BYTES - 1)
            .unwrap_or_default()
    }

    pub fn blob(self) -> Result<Blob> {
        let digits = self
            .0
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .take(7);
        Ok(Blob {
            id: Oid::from_bytes(&self.0[self.0.len() - ID_BYTES..])?,
            mode: digits.fold(0, |mode, digit| mode * 8 + u32::from(digit - b'0')),
        })
    }

    /// Compares two entries in git's tree order, in which a folder's name counts as ending in a slash.
    pub fn order(self, other: Self) -> std::cmp::Ordering {
        let key = |entry: Self| {
            entry
                .name()
                .iter()
                .chain(entry.0.starts_with(b"40000 ").then_some(&b'/'))
        };
        key(self).cmp(key(other))
    }
}
