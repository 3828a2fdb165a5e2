//! Cleans up after a memory that was withdrawn from a shared store before any sync sent it. This removes
//! the edges to it, which hold its slug, and its attachments. It does not matter how the memory was
//! withdrawn.

use std::collections::HashSet;

use crate::error::Result;
use crate::format::{Memory, edge, links, path};
use crate::ops::write;
use crate::store::git::{changes, history};
use crate::store::{Allow, Git, Oid, Operation, Writer};
use crate::stores::{OpenStore, Tx};

/// Removes the leftover edges and attachments in one commit, and returns a note for each removal. `theirs`
/// is the remote's commit, which the branch has already merged.
pub fn remove(open: &mut OpenStore, writer: &Writer, theirs: Option<Oid>) -> Result<Vec<String>> {
    let git = &writer.git;
    let Some(head) = git.head()?.filter(|head| Some(*head) != theirs) else {
        return Ok(Vec::new());
    };
    open.with_fresh_index(|open| {
        let (notes, changes, message) = open.view(|view| {
            Tx::run(view, Some(git), Allow::default(), |tx| {
                stage(tx, git, theirs, head)
            })
        })?;
        if !changes.is_empty() {
            writer.commit(&changes, &message, Allow::default())?;
        }
        Ok(notes)
    })
}

fn stage(tx: &mut Tx, git: &Git, theirs: Option<Oid>, head: Oid) -> Result<Vec<String>> {
    let (mut dangling, mut files) = (Vec::new(), Vec::new());
    for diff in changes::diffs(git, &git.diff(theirs, Some(head))?)? {
        let Some(new) = &diff.new else { continue };
        let Some(memory) = new.memory() else {
            files.extend(diff.old.is_none().then(|| new.path.clone()));
            continue;
        };
        let published = diff.old.as_ref().map(|old| old.text()).unwrap_or_default();
        for edge in edge::stated(&memory.fields) {
            if !published.contains(&edge.to) && tx.before.link_target(&edge.to)?.is_none() {
                dangling.push((new.path.clone(), edge.to));
            }
        }
    }
    files.retain(|file| !file.starts_with('.'));
    if dangling.is_empty() && files.is_empty() {
        return Ok(Vec::new());
    }
    let earlier = Earlier::of(git, theirs, head)?;
    let mut notes = Vec::new();
    for (file, slug) in dangling
        .iter()
        .filter(|(_, slug)| earlier.slugs.contains(slug))
    {
        if tx.obstacle(file)?.is_none()
            && let Ok(mut memory) = tx.load(file)
        {
            edge::retain(&mut memory, |edge| edge.to != *slug);
            notes.push(format!(
                "removed the edge from {} to {slug}, which you took back",
                memory.slug()
            ));
            tx.quietly(|tx| write::put_if_changed(tx, memory))?;
        }
    }
    files.retain(|file| earlier.attachments.contains(path::file_name(file)));
    for file in write::unlinked(tx.before, files.into_iter().collect(), &[])? {
        if tx.obstacle(&file)?.is_none() {
            tx.put_file(&file, None)?;
            notes.push(format!(
                "removed {file}, since you took back the only link to it"
            ));
        }
    }
    tx.did(
        Operation::Sync,
        "remove what a withdrawn memory left behind",
    );
    Ok(notes)
}

/// Every slug that a memory has had in the unsent commits, and the names of the files that those memories
/// linked to.
#[derive(Default)]
struct Earlier {
    slugs: HashSet<String>,
    attachments: HashSet<String>,
}

impl Earlier {
    fn of(git: &Git, theirs: Option<Oid>, head: Oid) -> Result<Self> {
        let mut earlier = Self::default();
        for commit in git.commits_since(theirs, head)? {
            for diff in history::changed_files(git, &commit?)? {
                diff.new
                    .iter()
                    .filter_map(|file| file.memory())
                    .for_each(|memory| earlier.add(memory));
            }
        }
        Ok(earlier)
    }

    fn add(&mut self, memory: &Memory) {
        self.slugs.insert(memory.slug());
        let links = links::to_attachments(&memory.source.text);
        self.attachments
            .extend(links.iter().map(|link| path::file_name(link).to_owned()));
    }
}
