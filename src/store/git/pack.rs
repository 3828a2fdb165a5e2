//! Gathers many new objects into one pack. See gitformat-pack(5).
//!
//! A rewritten history has thousands of trees that differ in one line. libgit2 would hold them all
//! in memory and search for deltas, while here each is stored against the one before it.

use std::io::Write;

use flate2::write::ZlibEncoder;
use rustc_hash::FxHashSet;
use sha1::{Digest, Sha1};

use super::object::{Oid, object_id};
use super::raw::Kind;
use super::repo::Git;
use super::system::DURABLY;
use crate::error::Result;

/// Git's own limit on a chain of deltas.
const MAX_DEPTH: u32 = 50;
const REF_DELTA: u8 = 7;
const MAX_INSERT: usize = 0x7f;
const MAX_COPY: usize = 0xff_ffff;

/// The last object of a series, against which the next is stored.
pub struct Base {
    id: Oid,
    bytes: Vec<u8>,
    depth: u32,
}

pub struct Pack {
    ids: FxHashSet<Oid>,
    entries: Vec<u8>,
    /// The encoder is reused, since setting one up takes longer than compressing a small object.
    encoder: ZlibEncoder<Vec<u8>>,
}

impl Default for Pack {
    fn default() -> Self {
        Self {
            ids: FxHashSet::default(),
            entries: Vec::new(),
            encoder: ZlibEncoder::new(Vec::new(), flate2::Compression::fast()),
        }
    }
}

impl Pack {
    pub fn add(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<Oid> {
        self.add_after(kind, bytes, &mut None)
    }

    pub fn add_after(
        &mut self,
        kind: Kind,
        bytes: Vec<u8>,
        last: &mut Option<Base>,
    ) -> Result<Oid> {
        let id = object_id(kind.str(), &bytes);
        if self.ids.insert(id) {
            let base = last.take().filter(|base| base.depth < MAX_DEPTH);
            match &base {
                Some(base) => {
                    self.push(REF_DELTA, base.id.as_bytes(), &delta(&base.bytes, &bytes))?
                }
                None => self.push(kind.raw() as u8, &[], &bytes)?,
            }
            *last = Some(Base {
                id,
                bytes,
                depth: base.map_or(0, |base| base.depth + 1),
            });
        }
        Ok(id)
    }

    fn push(&mut self, kind: u8, base: &[u8], bytes: &[u8]) -> Result<()> {
        let (low, high) = (bytes.len() as u8 & 0xf, bytes.len() >> 4);
        self.entries.push(u8::from(high > 0) << 7 | kind << 4 | low);
        if high > 0 {
            push_size(&mut self.entries, high);
        }
        self.entries.extend(base);
        self.encoder.write_all(bytes)?;
        self.entries.extend(self.encoder.reset(Vec::new())?);
        Ok(())
    }

    /// Hands the objects to git, which checks them and puts them on the disk.
    pub fn save(self, git: &Git) -> Result<()> {
        if self.ids.is_empty() {
            return Ok(());
        }
        let count = (self.ids.len() as u32).to_be_bytes();
        let mut pack = [b"PACK\0\0\0\x02", &count[..], &self.entries].concat();
        pack.extend(Sha1::digest(&pack));
        git.system()
            .feed(&[&DURABLY[..], &["index-pack", "--stdin"]].concat(), &pack)
            .map(drop)
    }
}

fn push_size(out: &mut Vec<u8>, mut size: usize) {
    while size > 0x7f {
        out.push(0x80 | size as u8);
        size >>= 7;
    }
    out.push(size as u8);
}

/// Encodes `new` as a git delta against `base`, which copies their common start and end and inserts the
/// middle.
fn delta(base: &[u8], new: &[u8]) -> Vec<u8> {
    const BLOCK: usize = 32;
    let same = |(a, b): &(&[u8], &[u8])| a == b;
    let head = BLOCK
        * base
            .chunks_exact(BLOCK)
            .zip(new.chunks_exact(BLOCK))
            .take_while(same)
            .count();
    let tail = BLOCK
        * base[head..]
            .rchunks_exact(BLOCK)
            .zip(new[head..].rchunks_exact(BLOCK))
            .take_while(same)
            .count();
    let copy = |out: &mut Vec<u8>, start: usize, end: usize| {
        for at in (start..end).step_by(MAX_COPY) {
            out.push(0xff);
            out.extend((at as u32).to_le_bytes());
            out.extend(&(MAX_COPY.min(end - at) as u32).to_le_bytes()[..3]);
        }
    };
    let mut out = Vec::new();
    push_size(&mut out, base.len());
    push_size(&mut out, new.len());
    copy(&mut out, 0, head);
    for piece in new[head..new.len() - tail].chunks(MAX_INSERT) {
        out.push(piece.len() as u8);
        out.extend(piece);
    }
    copy(&mut out, base.len() - tail, base.len());
    out
}
