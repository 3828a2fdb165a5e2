//! Finds uncommitted edits, and holds back those that are unsafe to commit without asking.

use std::collections::BTreeMap;
use std::fs;

use serde::Serialize;

use super::guard::{Edit, FileChange, Guard, Objection, is_mass_deletion};
use super::message::{Message, Operation};
use crate::error::Result;
use crate::format::{Memory, path};
use crate::platform;
use crate::store::git::{Change, EXECUTABLE, FILE, FileDiff, Git, Oid, Version, blob_id, changes};
use crate::text::some_of;

#[derive(Debug, Clone, Serialize)]
pub struct HandEdit {
    pub path: String,
    pub change: Change,
    /// Why the edit is held back from commits, if it is.
    #[serde(rename = "held")]
    pub objection: Option<Objection>,
    #[serde(skip)]
    content: Option<Vec<u8>>,
}

impl Serialize for Objection {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl HandEdit {
    /// Whether the file is excluded from the store. Git takes no notice of such a file, so the user need not
    /// be told of its edit either.
    pub fn is_excluded(&self) -> bool {
        matches!(self.objection, Some(Objection::Excluded(_)))
    }
}

/// A path that may differ from HEAD, with the hash of its content if that is known.
pub type Candidate = (String, Option<Oid>);

/// The hand edits among `candidates`, each with any objection to committing it. `count_remaining` counts the
/// memories on disk, and is None if a mass deletion is allowed.
pub fn find(
    guard: &Guard,
    candidates: Vec<Candidate>,
    count_remaining: Option<impl Fn() -> Result<usize>>,
) -> Result<Vec<HandEdit>> {
    let mut edits = Vec::new();
    for (path, known) in candidates {
        if known.is_some() && known == guard.committed(&path)?.map(|blob| blob.id) {
            continue;
        }
        let Some(Edit {
            committed,
            is_deleted,
            content,
            objection,
        }) = guard.examine(&path, guard.allow)?
        else {
            continue;
        };
        let change = match committed {
            None => Change::Added,
            Some(_) if is_deleted => Change::Deleted,
            Some(_) => Change::Changed,
        };
        edits.push(HandEdit {
            path,
            change,
            objection,
            content,
        });
    }
    edits.retain(|edit| !(edit.change == Change::Added && edit.is_excluded()));
    let deleted = hold_back_moves(guard, &mut edits)?;
    let count = deleted
        .iter()
        .filter(|&&at| path::is_memory(&edits[at].path))
        .count();
    if let Some(count_remaining) = count_remaining.filter(|_| count > 0)
        && is_mass_deletion(count, count_remaining()?)
    {
        deleted
            .into_iter()
            .for_each(|at| edits[at].objection = Some(Objection::MassDeletion(count)));
    }
    Ok(edits)
}

/// Holds back the deletion of a moved file while its new path is held back. Returns the positions
/// of the edits that are real deletions.
fn hold_back_moves(guard: &Guard, edits: &mut [HandEdit]) -> Result<Vec<usize>> {
    let is_gone = |edit: &HandEdit| edit.change == Change::Deleted && edit.objection.is_none();
    if !edits.iter().any(is_gone) {
        return Ok(Vec::new());
    }
    let (mut files, mut positions) = (Vec::new(), BTreeMap::new());
    for (at, edit) in edits.iter().enumerate() {
        if let Some(blob) = guard.committed(&edit.path)?.filter(|_| is_gone(edit)) {
            files.push(FileDiff {
                old: Some(Version::read(guard.git, &edit.path, blob)?),
                new: None,
            });
        } else if edit.change == Change::Added {
            files.push(FileDiff {
                old: None,
                new: Some(Version::new(
                    &edit.path,
                    FILE,
                    edit.content.clone().unwrap_or_default(),
                )),
            });
        }
        positions.insert(edit.path.clone(), at);
    }
    let mut deleted = Vec::new();
    for FileDiff { old, new } in changes::paired(files) {
        match [old, new].map(|file| file.map(|file| positions[&file.path])) {
            [Some(from), None] => deleted.push(from),
            [Some(from), Some(to)] if edits[to].objection.is_some() => {
                edits[from].objection = Some(Objection::MovedToHeldBack)
            }
            _ => {}
        }
    }
    Ok(deleted)
}

/// The changes and the message for a commit of the edits that are not held back. Their content is moved out
/// of `edits`. None if there are no such edits.
pub fn to_commit(git: &Git, edits: &mut [HandEdit]) -> Option<(Vec<FileChange>, Message)> {
    let ready: Vec<_> = edits
        .iter_mut()
        .filter(|edit| edit.objection.is_none())
        .collect();
    let summary = match &ready[..] {
        [] => return None,
        [only] => only.path.clone(),
        many => format!("{} files", many.len()),
    };
    let mut message = Message::new(Operation::HandEdit, &summary);
    let memories = ready.iter().filter(|edit| path::is_memory(&edit.path));
    if ready.len() <= 200 {
        let slug =
            |edit: &&mut HandEdit| Some(Memory::parse(&edit.path, edit.content.as_ref()?).slug());
        message.slugs = memories.filter_map(slug).collect();
    }
    let trusts_modes = git.config().flag("core.fileMode").unwrap_or(true);
    let changes = ready.into_iter().map(|edit| {
        let content = edit.content.take();
        let file = fs::metadata(git.root().join(&edit.path)).ok();
        let is_executable = file.as_ref().and_then(platform::is_executable);
        let mode = is_executable.map(|is| if is { EXECUTABLE } else { FILE });
        FileChange {
            mode: mode.filter(|_| trusts_modes),
            ..FileChange::new(&edit.path, content.as_deref().map(blob_id), content)
        }
    });
    Some((changes.collect(), message))
}

/// One line for each reason why edits are held back.
pub fn objection_lines<'a>(edits: impl IntoIterator<Item = &'a HandEdit>) -> Vec<String> {
    let mut paths = BTreeMap::<String, Vec<&str>>::new();
    for edit in edits {
        edit.objection
            .iter()
            .for_each(|why| paths.entry(why.to_string()).or_default().push(&edit.path));
    }
    paths
        .iter()
        .map(|(why, paths)| format!("not committed: {}: {why}", some_of(paths, 3)))
        .collect()
}
