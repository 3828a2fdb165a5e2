//! Notices that the remote has dropped commits, which a plain merge would send back to it.

use std::collections::HashSet;
use std::fs;

use super::checkout;
use super::merge::{self, Prefer};
use super::remote::Upstream;
use crate::error::Result;
use crate::format::Key;
use crate::format::merge::conflict;
use crate::store::commit::{Message, Operation, Writer};
use crate::store::config::CONFIG_PATH;
use crate::store::git::raw::{Kind, Objects, RawCommit};
use crate::store::git::{Commit, Git, Oid, Version, changes};
use crate::store::layout::Store;
use crate::store::state::StateFile;

pub fn remembered(store: &Store) -> Vec<Oid> {
    let text = store
        .state(StateFile::FormerTips)
        .text()
        .unwrap_or_default();
    text.lines().filter_map(|line| line.parse().ok()).collect()
}

pub fn remember(store: &Store, tips: &[Oid]) -> Result<()> {
    let lines: String = tips.iter().map(|id| format!("{id}\n")).collect();
    store.state(StateFile::FormerTips).write(lines.as_bytes())
}

fn reflog(git: &Git, upstream: &Upstream) -> std::path::PathBuf {
    git.common_dir()
        .join("logs")
        .join(upstream.prefix() + &upstream.branch)
}

/// The commits that the remote's branch was at before it was force-pushed. They come from our own record and
/// from git's reflog, which also covers a fetch that the user or an editor made.
pub fn former_tips(store: &Store, git: &Git, upstream: &Upstream) -> Vec<Oid> {
    let log = fs::read(reflog(git, upstream)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let forced = log.lines().filter(|line| line.ends_with(": forced-update"));
    let mut tips = remembered(store);
    tips.extend(forced.filter_map(|line| line.split(' ').next()?.parse::<Oid>().ok()));
    tips.retain(|id| git.has_commit(*id));
    tips.sort();
    tips.dedup();
    tips
}

/// Deletes the records of the remote's former tips, so that no commit counts as dropped by it.
pub fn forget(store: &Store, git: &Git, upstream: &Upstream) {
    let _ = fs::remove_file(reflog(git, upstream));
    store.state(StateFile::FormerTips).remove();
}

/// The commits in this clone's history that the remote once had and has dropped.
pub struct Dropped {
    /// The last of our commits that the remote had.
    base: Oid,
    /// Newest first.
    pub commits: Vec<Commit>,
}

impl Dropped {
    /// Finds the commits that the remote has dropped, given its `former` tips. None if there are none, or if
    /// the remote is no longer a store, in which case it is filled again like an empty one.
    pub fn find(git: &Git, former: &[Oid], theirs: Oid) -> Result<Option<Self>> {
        let Some(head) = git.head()?.filter(|_| !former.is_empty()) else {
            return Ok(None);
        };
        let mut last = None;
        for &tip in former {
            for base in git.merge_bases(head, tip)? {
                if !git.contains(theirs, base) && last.is_none_or(|last| git.contains(base, last)) {
                    last = Some(base);
                }
            }
        }
        let is_store = git.snapshot(Some(theirs))?.get(CONFIG_PATH)?.is_some();
        let dropped = |base| {
            Ok(Self {
                base,
                commits: git
                    .commits_since(Some(theirs), base)?
                    .collect::<Result<_>>()?,
            })
        };
        last.filter(|_| is_store).map(dropped).transpose()
    }

    /// The files that the remote had, and that it now lacks or has in another form.
    pub fn files(&self, git: &Git, theirs: Oid) -> Result<Vec<changes::FileDiff>> {
        let mut deltas = git.diff(Some(self.base), Some(theirs))?;
        let common = git.merge_bases(self.base, theirs)?.first().copied();
        let touched: HashSet<_> = git
            .diff(common, Some(self.base))?
            .into_iter()
            .map(|delta| delta.path)
            .collect();
        deltas.retain(|delta| delta.old.is_none() || touched.contains(&delta.path));
        let mut diffs = changes::diffs(git, &deltas)?;
        diffs.retain(|diff| diff.old.is_some());
        Ok(diffs)
    }

    /// Replays our unsent commits on top of `theirs`, and moves the branch there. An edit that would bring
    /// back something that the remote dropped is left out and saved as a draft. Returns the path of each such
    /// file with that of its draft.
    pub fn carry_over(
        &self,
        writer: &Writer,
        theirs: Oid,
    ) -> Result<Vec<(String, std::path::PathBuf)>> {
        let Writer { store, git, .. } = writer;
        let (objects, head) = (Objects::of(git)?, git.head()?.unwrap_or(self.base));
        let mut steps = Vec::new();
        for id in objects.oldest_first(&[head], &[self.base, theirs])? {
            let commit = objects.commit(id)?;
            steps.push((commit.parents.first().copied(), id, commit));
        }
        // A merge commit cannot be replayed by itself, so if there is one, all the unsent work goes into one
        // commit.
        if steps.iter().any(|(_, _, commit)| commit.parents.len() != 1) {
            let (whole, _) = writer.write_loose(
                &[head],
                &[],
                &Message::new(Operation::Sync, "carry unsent work over"),
            )?;
            steps = vec![(Some(self.base), whole, objects.commit(whole)?)];
        }
        let (mut tip, mut left_out, mut new_ids) =
            (theirs, merge::Files::new(), Vec::<[String; 2]>::new());
        let gone = self
            .files(git, theirs)?
            .into_iter()
            .filter(|diff| diff.new.is_none());
        let (mut gone_paths, gone_slugs): (HashSet<_>, HashSet<_>) = gone
            .map(|diff| (diff.latest().path.clone(), diff.latest().slug()))
            .unzip();
        let has_absorbed = |file: &Version| {
            file.memory().is_some_and(|memory| {
                memory
                    .list(Key::Aliases)
                    .into_iter()
                    .any(|alias| gone_slugs.contains(&Some(alias)))
            })
        };
        for (parent, id, commit) in steps {
            for diff in changes::diffs(git, &git.diff(parent, Some(id))?)? {
                let moved = diff
                    .old
                    .zip(diff.new)
                    .filter(|(old, _)| gone_paths.contains(&old.path));
                gone_paths.extend(moved.map(|(_, new)| new.path));
            }
            let mut files =
                merge::commits(git, parent, [Some(tip), Some(id)], Prefer::Later)?.files;
            let [mut before, mut there, mut ours] = [
                git.snapshot(parent)?,
                git.snapshot(Some(tip))?,
                git.snapshot(Some(id))?,
            ];
            // A conflict in a file that is not a memory leaves a copy of the other side beside it. Such
            // copies are taken out, since they could bring back what the remote dropped.
            let copies: Vec<_> = files
                .keys()
                .filter(|path| {
                    matches!(ours.get(path), Ok(None)) && matches!(there.get(path), Ok(None))
                })
                .filter_map(|path| Some((path.clone(), merge::original_of_copy(path)?)))
                .collect();
            files.retain(|path, _| copies.iter().all(|(copy, _)| copy != path));
            for (path, file) in &mut files {
                let Some(merged) = file else { continue };
                let shown = there
                    .get(path)?
                    .map(|blob| Version::read(git, path, blob))
                    .transpose()?;
                let conflicts = |file: &Version| {
                    file.memory()
                        .map_or(0, |memory| conflict::all(memory).len())
                };
                let own = ours
                    .get(path)?
                    .map(|blob| Version::read(git, path, blob))
                    .transpose()?;
                let brings_back = match &shown {
                    None => before.get(path)?.is_some() || gone_paths.contains(path),
                    Some(_) if copies.iter().any(|(_, original)| original == path) => true,
                    Some(shown) if has_absorbed(merged) && !has_absorbed(shown) => true,
                    Some(shown) => {
                        conflicts(merged) > conflicts(shown) + own.as_ref().map_or(0, conflicts)
                    }
                };
                if brings_back {
                    left_out.insert(path.clone(), own);
                    *file = shown;
                }
            }
            let tree = git.tree_id(merge::scratch_commit(git, &[tip], &files)?)?;
            if tree != git.tree_id(tip)? {
                let message = String::from_utf8_lossy(&commit.message).into_owned();
                let message = new_ids
                    .iter()
                    .fold(message, |text, [old, new]| text.replace(old, new))
                    .into_bytes();
                tip = objects.write(
                    Kind::Commit,
                    &RawCommit {
                        tree,
                        parents: vec![tip],
                        message,
                        ..commit
                    }
                    .to_bytes(),
                )?;
                new_ids.push([id, tip].map(|id| id.to_string()));
            }
        }
        let drafts = left_out
            .into_iter()
            .filter_map(|(path, file)| Some((path, file?)));
        let drafts = drafts
            .map(|(path, file)| Ok((path, store.keep_draft(&file.bytes)?)))
            .collect::<Result<_>>()?;
        let changes = checkout::changes(git, Some(head), &checkout::files(git, Some(head), tip)?)?;
        let loose = walkdir::WalkDir::new(git.common_dir().join("objects"))
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        writer.advance(Some(head), (tip, loose.collect()), &changes, None)?;
        Ok(drafts)
    }
}
