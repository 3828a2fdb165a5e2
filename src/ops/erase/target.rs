//! Turns what the user named into what has to go.

use super::rules::erasure::Erasure;
use crate::error::{ErrorKind, Result, bail};
use crate::format::marker;
use crate::format::{Key, path, slug};
use crate::ops::read;
use crate::store::git::{convert, history};
use crate::store::{CONFIG_PATH, FILE, Git, Oid, Upstream, Version};
use crate::stores::{StoreView, View, elsewhere};

pub enum Target {
    Text(String),
    /// Each names a memory, present or deleted, or is the path of any file.
    Files(Vec<String>),
}

impl Target {
    pub fn erasure(&self, view: &View) -> Result<Erasure> {
        let references = match self {
            Self::Text(text) => return Erasure::of_text(text),
            Self::Files(references) => references,
        };
        let view = view.first();
        let mut paths = references
            .iter()
            .map(|reference| path_of(&view, reference))
            .collect::<Result<Vec<_>>>()?;
        let (mut erasure, git) = (Erasure::new(marker::new_tag()), view.store.git()?);
        let mut done = 0;
        while let Some(path) = paths.get(done).cloned() {
            done += 1;
            erasure
                .paths
                .extend((!path::is_memory(&path)).then(|| path.clone()));
            let mut aliases = Vec::new();
            for (file, blob) in versions(&view, &git, &path)? {
                if file.memory().is_some() && convert::is_filtered(&git, &path) {
                    bail!("{path} passes through a git filter, so the edges to it cannot be searched for"; "rewrite the history with git filter-repo");
                }
                aliases.extend(
                    file.memory()
                        .iter()
                        .flat_map(|memory| memory.list(Key::Aliases)),
                );
                erasure.add(&file, blob);
            }
            // A memory that was merged into this one left its slug as an alias, and its text in history.
            aliases.sort();
            aliases.dedup();
            for alias in aliases.iter().filter(|alias| slug::is_slug(alias)) {
                let merged =
                    read::deleted(&view, alias)?.filter(|file| file.slug().as_ref() == Some(alias));
                let is_gone = |file: &Version| {
                    !paths.contains(&file.path) && matches!(view.store.read(&file.path), Ok(None))
                };
                paths.extend(merged.filter(is_gone).map(|file| file.path));
            }
        }
        let slugs = erasure.slugs.clone();
        erasure.spare(|name| {
            let rows = view.index.with_slug(name).unwrap_or_default().into_iter();
            rows.chain(view.link_target(name).ok().flatten())
                .any(|row| {
                    !paths.contains(&row.path) && (row.slug == name || !slugs.contains(name))
                })
        });
        Ok(erasure)
    }
}

fn path_of(view: &StoreView, reference: &str) -> Result<String> {
    let store = view.name;
    let name = reference
        .strip_prefix(&format!("{store}:"))
        .unwrap_or(reference);
    let present = view.resolve(reference);
    // The slug of a memory that was merged or shared leads to another, which must not go in its place.
    let may_be_gone = match &present {
        Ok(row) => row.slug != name && slug::is_slug(name),
        Err(error) => error.kind == ErrorKind::NotFound || view.is_alone() || name != reference,
    };
    if let Some((other, _)) = name
        .split_once(':')
        .filter(|(other, _)| view.all.part(other).is_some())
    {
        return Err(elsewhere(reference, other));
    }
    let gone = may_be_gone
        .then(|| read::deleted(view, name))
        .transpose()?
        .flatten();
    if let Some(file) = gone.filter(|file| present.is_err() || file.slug().as_deref() == Some(name))
    {
        // Its path may hold another memory by now.
        return match view.store.read(&file.path)? {
            None => Ok(file.path),
            Some(_) => {
                bail!("{reference} was deleted, and {} now holds another memory", file.path; "move that one first, or erase the text with --text")
            }
        };
    } else if reference == CONFIG_PATH {
        bail!("the store needs {CONFIG_PATH}"; "erase the text in it with --text");
    }
    present.map(|row| row.path).or_else(|missing| {
        let is_file = versions(view, &view.store.git()?, name).is_ok_and(|all| !all.is_empty());
        is_file.then(|| name.into()).ok_or(missing)
    })
}

/// Each version of the file that is or last was at `path`, with its blob if it is in a commit.
fn versions(view: &StoreView, git: &Git, path: &str) -> Result<Vec<(Version, Option<Oid>)>> {
    let mut all: Vec<_> = view
        .store
        .read(path)?
        .map(|bytes| (Version::new(path, FILE, bytes), None))
        .into_iter()
        .collect();
    let head = git.head()?;
    let upstream = Upstream::of(git, &git.branch()?.unwrap_or_default());
    let theirs = upstream
        .map(|upstream| upstream.tip(git))
        .transpose()?
        .flatten();
    let theirs = theirs.filter(|theirs| head.is_none_or(|head| !git.contains(head, *theirs)));
    for step in head
        .into_iter()
        .chain(theirs)
        .flat_map(|tip| history::file_history(git, tip, path))
    {
        let (commit, diff) = step?;
        if let Some(file) = diff.new {
            let blob = git.snapshot(Some(commit.id))?.get(&file.path)?;
            all.push((file, blob.map(|blob| blob.id)));
        }
    }
    Ok(all)
}
