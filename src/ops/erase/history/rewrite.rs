//! Rewrites the history without what is erased. Each commit keeps its position, author and dates, and keeps
//! its id too if neither it nor an ancestor changes. No reference moves here.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lfs;
use crate::error::{Result, bail};
use crate::format::hash::hash;
use crate::format::marker;
use crate::format::path;
use crate::ops::erase::rules::eraser::{Eraser, is_binary};
use crate::ops::erase::rules::forms;
use crate::ops::erase::rules::message::{self, Concern};
use crate::ops::erase::rules::structure;
use crate::store::git::pack::{Base, Pack};
use crate::store::git::raw::{Kind, Objects, RawCommit, RawEntry, damaged};
use crate::store::git::{Blob, FOLDER, GITLINK, Git, Oid};

/// What became of a tree, or of one of its entries.
#[derive(Clone)]
struct Changed<T> {
    /// The rewritten tree or entry, or None if it was removed.
    new: Option<T>,
    /// A checksum over the changed files in this tree or entry. If a commit's sum differs from its
    /// parent's, that commit added, changed or removed something that is erased.
    sum: u64,
}

type ChangedEntry = Changed<Rc<[u8]>>;

/// The cached results of rewriting the trees and entries at one folder's path. None means unchanged.
#[derive(Default)]
struct Folder {
    trees: FxHashMap<Oid, Option<Changed<Oid>>>,
    entries: FxHashMap<Box<[u8]>, Option<ChangedEntry>>,
    last: Option<Base>,
}

/// What the rewrite has found, for the proof and the report.
#[derive(Default)]
pub struct Found {
    /// Each path at which some version was changed or removed.
    pub paths: BTreeSet<String>,
    /// The changed paths that hold binary files, which the change has corrupted.
    pub binaries: BTreeSet<String>,
    /// The paths at which some of the erased text had to stay, since it is part of a key, a relation or a
    /// fixed name.
    pub kept: BTreeSet<String>,
    /// Whether the erased text is part of what memrepo writes in each commit's message.
    pub is_in_trailers: bool,
    /// The files that Git LFS keeps, by the hash of their content: each one's path, and whether it is
    /// erased.
    pub in_lfs: BTreeMap<String, (String, bool)>,
    pub messages: usize,
    /// How many commits get a new id.
    pub commits: usize,
    /// How many commits have the text in their author or committer field, which is never rewritten.
    /// Signatures are not searched.
    pub in_authors: usize,
}

pub struct Rewriter<'a> {
    pub git: &'a Git,
    pub eraser: &'a Eraser,
    /// The new id of each commit and tag that has been rewritten. A clone that follows an erasure starts
    /// with the ids of its twins.
    pub ids: FxHashMap<Oid, Oid>,
    /// The new names of files and folders, which a clone that follows an erasure has read from the remote.
    pub names: FxHashMap<Vec<u8>, Vec<u8>>,
    pub found: Found,
    /// Whether settings files are rewritten too. A caller that sets this must refuse the erasure if the
    /// current settings hold the text, so that only their earlier versions change.
    pub rewrites_settings: bool,
    objects: Objects<'a>,
    folders: FxHashMap<String, Folder>,
    pack: Pack,
    hex_ids: Option<regex::bytes::Regex>,
}

impl<'a> Rewriter<'a> {
    pub fn new(git: &'a Git, eraser: &'a Eraser) -> Result<Self> {
        Ok(Self {
            git,
            eraser,
            ids: FxHashMap::default(),
            names: FxHashMap::default(),
            found: Found::default(),
            rewrites_settings: false,
            objects: Objects::of(git)?,
            folders: FxHashMap::default(),
            pack: Pack::default(),
            hex_ids: forms::compiled(&["[0-9a-f]{40}".into()])?,
        })
    }

    pub fn new_id(&self, id: Oid) -> Oid {
        self.ids.get(&id).copied().unwrap_or(id)
    }

    /// Rewrites the commits and tags that are reachable from `tips` and not from `except`.
    pub fn rewrite(
        &mut self,
        tips: &[Oid],
        except: &[Oid],
        progress: &dyn Fn(usize, usize),
    ) -> Result<()> {
        let waiting: Vec<_> = tips
            .iter()
            .copied()
            .filter(|id| !self.ids.contains_key(id))
            .collect();
        let mut commits = self.objects.oldest_first(&waiting, except)?;
        commits.retain(|id| !self.ids.contains_key(id));
        for (done, &id) in commits.iter().enumerate() {
            let new = self.commit(id)?;
            self.found.commits += usize::from(new != id);
            self.ids.insert(id, new);
            progress(done + 1, commits.len());
        }
        waiting
            .into_iter()
            .try_for_each(|tip| self.tag(tip).map(drop))
    }

    /// Puts the new objects in the repository.
    pub fn save(&mut self) -> Result<()> {
        // A delta's base has to be in its own pack.
        self.folders
            .values_mut()
            .for_each(|folder| folder.last = None);
        std::mem::take(&mut self.pack).save(self.git)
    }

    /// Replaces each full id of a rewritten object in a text with its new id.
    pub fn with_new_ids(&self, text: &[u8]) -> Vec<u8> {
        let new = |found: &regex::bytes::Captures| {
            let id = String::from_utf8_lossy(&found[0]).parse::<Oid>();
            id.map_or(found[0].to_vec(), |id| {
                self.new_id(id).to_string().into_bytes()
            })
        };
        self.hex_ids
            .as_ref()
            .map_or(text.into(), |ids| ids.replace_all(text, new).into_owned())
    }

    fn commit(&mut self, id: Oid) -> Result<Oid> {
        let old = self.objects.commit(id)?;
        let changed = self.tree("", old.tree)?;
        let parent = old.parents.first().copied();
        let before = parent
            .map(|parent| self.tree("", self.git.tree_id(parent)?))
            .transpose()?
            .flatten();
        let sum = |tree: &Option<Changed<Oid>>| tree.as_ref().map_or(0, |tree| tree.sum);
        let concern = match sum(&changed) == sum(&before) || old.parents.len() > 1 {
            true => Concern::None,
            false => self.concern(parent, id)?,
        };
        let message = message::rewritten(self.eraser, &old.message, &concern)?;
        self.found.is_in_trailers |= message::is_in_trailers(self.eraser, &old.message);
        self.found.messages += usize::from(message != old.message);
        self.found.in_authors += usize::from(*self.eraser.text(&old.people) != old.people);
        let new = RawCommit {
            tree: match changed {
                None => old.tree,
                Some(Changed {
                    new: Some(tree), ..
                }) => tree,
                Some(_) => self.pack.add(Kind::Tree, Vec::new())?,
            },
            parents: old.parents.iter().map(|id| self.new_id(*id)).collect(),
            message: self.with_new_ids(&message),
            people: old.people,
        };
        match (new.tree, &new.parents, &new.message) == (old.tree, &old.parents, &old.message) {
            true => Ok(id),
            false => self.pack.add(Kind::Commit, new.to_bytes()),
        }
    }

    fn concern(&self, parent: Option<Oid>, commit: Oid) -> Result<Concern<'a>> {
        let (mut dropped, mut and_others) = (None, false);
        if self.eraser.erasures().any(|erasure| erasure.has_files()) {
            for delta in self.git.diff(parent, Some(commit))? {
                let Some(blob) = delta.new.or(delta.old).filter(|blob| blob.mode != GITLINK) else {
                    continue;
                };
                match self
                    .eraser
                    .drops(&delta.path, blob.id, self.objects.read(blob.id)?.data())
                {
                    Some(erasure) => dropped = Some(erasure),
                    None => {
                        and_others |=
                            path::is_memory(&delta.path) && !path::is_domain_node(&delta.path)
                    }
                }
            }
        }
        Ok(
            dropped.map_or(Concern::Mentions, |erasure| Concern::Changes {
                erasure,
                and_others,
            }),
        )
    }

    /// Rewrites an annotated tag and returns its new id. For any other object, only looks up the new id.
    fn tag(&mut self, id: Oid) -> Result<Oid> {
        let object = self.objects.read(id)?;
        if object.kind() != Kind::Tag || self.ids.contains_key(&id) {
            return Ok(self.new_id(id));
        }
        let old = String::from_utf8_lossy(object.data()).into_owned();
        drop(object);
        let (head, message) = old.split_once("\n\n").unwrap_or((&old, ""));
        let target = head
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("object ")?.parse().ok());
        self.tag(target.ok_or_else(|| damaged(id))?)?;
        let unsigned = message
            .rsplit_once("-----BEGIN ")
            .filter(|(_, rest)| rest.contains("SIGNATURE-----"))
            .map_or(message, |(text, _)| text);
        let (new_head, new_message) = (
            self.with_new_ids(head.as_bytes()),
            self.eraser.text(unsigned.as_bytes()),
        );
        let new = match new_head == head.as_bytes() && *new_message == *unsigned.as_bytes() {
            true => id,
            false => self
                .pack
                .add(Kind::Tag, [&new_head[..], b"\n\n", &new_message].concat())?,
        };
        self.ids.insert(id, new);
        Ok(new)
    }

    /// Rewrites a tree, and returns None if nothing in it changes. `prefix` is the folder's path with a
    /// trailing slash, or empty for the root.
    fn tree(&mut self, prefix: &str, id: Oid) -> Result<Option<Changed<Oid>>> {
        if let Some(known) = self
            .folders
            .get(prefix)
            .and_then(|folder| folder.trees.get(&id))
        {
            return Ok(known.clone());
        } else if prefix.len() > 1024 {
            bail!("a commit holds folders nested deeper than 1,024 bytes of path");
        }
        let mut folder = self.folders.remove(prefix).unwrap_or_default();
        let old = self.objects.read(id)?.data().to_vec();
        let (mut kept, mut changes) = (Vec::new(), Vec::new());
        for entry in RawEntry::all(&old) {
            let change = match folder.entries.get(entry.0) {
                Some(known) => known.clone(),
                None => {
                    let change = self.entry(prefix, entry)?;
                    folder.entries.insert(entry.0.into(), change.clone());
                    change
                }
            };
            match change {
                Some(change) => changes.push(change),
                None => kept.push(entry),
            }
        }
        let mut changed = None;
        if !changes.is_empty() {
            let bytes = self.joined(kept, &changes)?;
            changed = Some(Changed {
                new: (!bytes.is_empty())
                    .then(|| self.pack.add_after(Kind::Tree, bytes, &mut folder.last))
                    .transpose()?,
                sum: changes
                    .iter()
                    .fold(0, |sum, change| change.sum.wrapping_add(sum)),
            });
        }
        folder.trees.insert(id, changed.clone());
        self.folders.insert(prefix.into(), folder);
        Ok(changed)
    }

    /// Builds a tree from the unchanged entries and the changed ones. While a new name is taken, another
    /// marker is put in front of it.
    fn joined(&self, kept: Vec<RawEntry>, changes: &[ChangedEntry]) -> Result<Vec<u8>> {
        let marker = self
            .eraser
            .erasures()
            .next()
            .map(|erasure| marker::in_slug(&erasure.tag))
            .unwrap_or_default();
        let (mut new, mut names) = (Vec::new(), BTreeSet::new());
        for entry in changes
            .iter()
            .filter_map(|change| change.new.as_deref())
            .map(RawEntry)
        {
            let mut name = entry.name().to_vec();
            let is_kept = |name: &[u8]| {
                kept.binary_search_by(|other| {
                    other.order(RawEntry(&RawEntry::bytes(
                        name,
                        Blob {
                            id: Oid::ZERO_SHA1,
                            mode: 0,
                        },
                    )))
                })
                .is_ok()
            };
            while is_kept(&name) || !names.insert(name.clone()) {
                name.splice(..0, marker.bytes());
            }
            new.push(RawEntry::bytes(&name, entry.blob()?));
        }
        let mut all = kept;
        for entry in new.iter().map(|bytes| RawEntry(bytes)) {
            all.insert(
                all.partition_point(|other| other.order(entry).is_lt()),
                entry,
            );
        }
        Ok(all.iter().map(|entry| entry.0).collect::<Vec<_>>().concat())
    }

    fn entry(&mut self, prefix: &str, entry: RawEntry) -> Result<Option<ChangedEntry>> {
        let (blob, file) = (
            entry.blob()?,
            format!("{prefix}{}", path::from_bytes(entry.name())),
        );
        let name = match (self.names.get(entry.name()), self.eraser.new_name(&file)) {
            (Some(known), _) => known.clone(),
            (None, Some(new)) => path::to_bytes(&new).into_owned(),
            (None, None) => {
                self.found.kept.insert(file.clone());
                entry.name().to_vec()
            }
        };
        let (id, sum) = match blob.mode {
            GITLINK => (Some(blob.id), 0),
            FOLDER => self
                .tree(&format!("{file}/"), blob.id)?
                .map_or((Some(blob.id), 0), |tree| (tree.new, tree.sum)),
            _ => (self.blob(&file, blob.id)?, hash((&file, blob.id))),
        };
        if id == Some(blob.id) && name == entry.name() {
            return Ok(None);
        } else if blob.mode != FOLDER || name != entry.name() {
            self.found.paths.insert(file);
        }
        Ok(Some(Changed {
            new: id.map(|id| RawEntry::bytes(&name, Blob { id, ..blob }).into()),
            sum,
        }))
    }

    fn blob(&mut self, file: &str, id: Oid) -> Result<Option<Oid>> {
        let object = self.objects.read(id)?;
        let is_dropped = self.eraser.drops(file, id, object.data()).is_some();
        if let Some(hash) = lfs::pointed_at(object.data()) {
            self.found
                .in_lfs
                .entry(hash.into())
                .or_insert((file.into(), true))
                .1 &= is_dropped;
        }
        if is_dropped {
            return Ok(None);
        } else if let Some(known) = self.ids.get(&id) {
            return Ok(Some(*known));
        }
        let Some(mut new) = self.eraser.content(file, object.data()) else {
            return Ok(Some(id));
        };
        if self.rewrites_settings && structure::is_settings(file) {
            new.bytes = self.eraser.everywhere(object.data()).unwrap_or(new.bytes);
        } else if !new.is_whole {
            self.found.kept.insert(file.into());
        }
        self.found
            .binaries
            .extend(is_binary(&new.bytes).then(|| file.into()));
        self.pack.add(Kind::Blob, new.bytes).map(Some)
    }
}
