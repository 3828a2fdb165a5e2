//! Takes out of a shared store's unsent commits what the user has not handed over, or has taken back.
//!
//! Git sends every version in a history, also one that was undone a second later. So before a push,
//! an earlier version of a file is left out if it says anything that the last version and the remote
//! do not. The commits as they were stay on this machine, under [`UNPUBLISHED`].

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::gate::{Gate, sent_parents};
use crate::error::Result;
use crate::format::{Key, Moment, Source, wording};
use crate::store::commit::message::{AGENT, CLONE, UNDOES};
use crate::store::commit::{Message, Operation, Parsed, Writer};
use crate::store::git::{
    Blob, Commit, DURABLY, Delta, Git, NO_HOOKS, Oid, Version, changes, write,
};

/// The reference that keeps every commit that was rewritten in this clone. It is not a branch, so git never
/// pushes it. Each rewrite adds a commit whose parents are the old tip, the new tip and the previous such
/// commit.
pub const UNPUBLISHED: &str = "refs/memrepo/unpublished";

/// Puts the remote's version in place of each file that names a private memory, as after a commit
/// with plain git. The user's version stays in the work tree, as a hand edit that is held back.
/// Returns the paths of those files, each with the slug.
pub fn hold_back(
    writer: &Writer,
    gate: &Gate,
    theirs: Option<Oid>,
) -> Result<Vec<(String, String)>> {
    let git = &writer.git;
    let Some(head) = git.head()? else {
        return Ok(Vec::new());
    };
    let (deltas, mut held) = (git.diff(theirs, Some(head))?, Vec::new());
    for delta in &deltas {
        let slug = delta
            .new
            .map(|blob| gate.private_slug_in_file(&delta.path, blob));
        held.extend(
            slug.transpose()?
                .flatten()
                .map(|slug| (delta.path.clone(), slug)),
        );
    }
    if held.is_empty() {
        return Ok(held);
    }
    // If a file that is held back has moved, its old path must not be pushed as a deletion.
    let mut paths = Vec::new();
    for diff in changes::diffs(git, &deltas)? {
        if held.iter().any(|(path, _)| *path == diff.latest().path) {
            paths.extend(
                [diff.old, diff.new]
                    .into_iter()
                    .flatten()
                    .map(|file| file.path),
            );
        }
    }
    let reverted = deltas.iter().filter(|delta| paths.contains(&delta.path));
    let files: Vec<_> = reverted
        .map(|delta| (delta.path.as_str(), delta.old))
        .collect();
    let message = Message::new(Operation::Sync, "hold back what is private").render();
    let commit = writer.rewrite(head, &[head], &files, &message)?;
    writer.reset(
        head,
        commit,
        &files.iter().map(|(path, _)| *path).collect::<Vec<_>>(),
    )?;
    Ok(held)
}

/// Rewrites the unsent commits without the versions and messages that must not be pushed. The files at the
/// branch's tip stay as they are. Tells whether anything was left out.
pub fn leave_out_withdrawn(writer: &Writer, gate: &Gate) -> Result<bool> {
    let git = &writer.git;
    let Some(head) = git.head()? else {
        return Ok(false);
    };
    let unsent = gate.unsent(head)?;
    let mut rewrite = Rewrite::new(writer, gate, &unsent, head);
    for commit in &unsent {
        let new = rewrite.commit(commit)?;
        rewrite.new_ids.insert(commit.id, new);
    }
    let new_head = rewrite.new_id(head);
    if new_head == head {
        return Ok(false);
    }
    let kept: Vec<_> = [head, new_head]
        .into_iter()
        .chain(git.reference(UNPUBLISHED)?)
        .collect();
    let (link, objects) =
        write::commit(git, &kept, &[], "Keep what was not published\n", writer.now)?;
    crate::platform::flush([objects, rewrite.unflushed].concat())?;
    git.system().run(
        &[
            &NO_HOOKS[..],
            &DURABLY,
            &["update-ref", UNPUBLISHED, &link.to_string()],
        ]
        .concat(),
    )?;
    writer.advance(Some(head), (new_head, Vec::new()), &[], None)?;
    Ok(true)
}

/// The history of `head` as the user made it, newest first: where commits were rewritten before a
/// push, it gives the originals.
pub fn commits_as_made(git: &Git, head: Oid) -> Result<impl Iterator<Item = Result<Commit>>> {
    let (mut rewrites, mut link) = (Vec::new(), git.reference(UNPUBLISHED)?);
    while let Some([old, new, previous @ ..]) = link
        .map(|id| git.commit(id))
        .transpose()?
        .map(|link| link.parents)
        .as_deref()
    {
        rewrites.push([*old, *new]);
        link = previous.first().copied();
    }
    let mut walk = git.commits_since(None, head)?;
    Ok(std::iter::from_fn(move || {
        loop {
            let commit = walk.next()?;
            let is_new_tip =
                |[_, new]: &[Oid; 2]| commit.as_ref().is_ok_and(|commit| commit.id == *new);
            let Some(at) = rewrites.iter().position(is_new_tip) else {
                return Some(commit);
            };
            match git.commits_since(None, rewrites.remove(at)[0]) {
                Ok(originals) => walk = originals,
                Err(error) => return Some(Err(error)),
            }
        }
    }))
}

struct Rewrite<'a> {
    writer: &'a Writer,
    git: &'a Git,
    gate: &'a Gate<'a>,
    /// The commits whose files may all be pushed: the branch's tip, and those of the remote that the unsent
    /// ones build on.
    handed_over: Vec<Oid>,
    /// The unsent commits that were undone, and those that undid them.
    undone: HashSet<Oid>,
    new_ids: HashMap<Oid, Oid>,
    unflushed: Vec<PathBuf>,
}

impl<'a> Rewrite<'a> {
    fn new(writer: &'a Writer, gate: &'a Gate, unsent: &[Commit], head: Oid) -> Self {
        let ids: HashSet<_> = unsent.iter().map(|commit| commit.id).collect();
        let with_its_target = |commit: &Commit| {
            let target = Parsed::new(&commit.message).trailer(UNDOES)?.parse().ok()?;
            ids.contains(&target).then_some([commit.id, target])
        };
        Self {
            writer,
            git: &writer.git,
            gate,
            handed_over: [head].into_iter().chain(sent_parents(unsent)).collect(),
            undone: unsent
                .iter()
                .filter_map(with_its_target)
                .flatten()
                .collect(),
            new_ids: HashMap::new(),
            unflushed: Vec::new(),
        }
    }

    fn new_id(&self, old: Oid) -> Oid {
        self.new_ids.get(&old).copied().unwrap_or(old)
    }

    /// Rewrites one commit, and returns the commit that takes its place. That is its parent if none of its
    /// changes are left.
    fn commit(&mut self, commit: &Commit) -> Result<Oid> {
        let git = self.git;
        let parents: Vec<_> = commit.parents.iter().map(|id| self.new_id(*id)).collect();
        let original = git.diff(commit.parents.first().copied(), Some(commit.id))?;
        let deltas = self.changes_that_go_up(commit, &parents)?;
        // A message tells of the change as it was made, and may quote what is now left out.
        let keeps_message = deltas == original
            && !self.undone.contains(&commit.id)
            && self.gate.private_slug_in(&commit.message)?.is_none();
        if keeps_message && parents == commit.parents {
            return Ok(commit.id);
        }
        let (draft, objects) = write::recommit(git, commit.id, &parents, &new_files(&deltas), "")?;
        self.unflushed.extend(objects);
        // With commits left out, one side of a merge may have nothing left that the other lacks.
        let parents = match parents[..] {
            [a, b] if git.contains(a, b) => vec![a],
            [a, b] if git.contains(b, a) => vec![b],
            _ => parents,
        };
        let deltas = git.diff(parents.first().copied(), Some(draft))?;
        if let ([parent], []) = (&parents[..], &deltas[..]) {
            return Ok(*parent);
        }
        let message = match keeps_message {
            true => commit.message.clone(),
            false => plain_message(git, commit, &deltas)?,
        };
        let (new, objects) =
            self.writer
                .rewrite(commit.id, &parents, &new_files(&deltas), &message)?;
        self.unflushed.extend(objects);
        Ok(new)
    }

    /// The changes from the commit's new first parent to its files, leaving out the versions that must not be
    /// pushed.
    fn changes_that_go_up(&self, commit: &Commit, parents: &[Oid]) -> Result<Vec<Delta>> {
        let mut deltas = self.git.diff(parents.first().copied(), Some(commit.id))?;
        // In a merge, the last parent is the remote's side.
        let mut fallback = self.git.snapshot(parents.last().copied())?;
        for delta in &mut deltas {
            if let Some(blob) = delta.new
                && !self.may_go_up(&delta.path, blob)?
            {
                delta.new = fallback.get(&delta.path)?;
            }
        }
        deltas.retain(|delta| delta.old != delta.new);
        Ok(deltas)
    }

    fn may_go_up(&self, path: &str, blob: Blob) -> Result<bool> {
        let mut public = Vec::new();
        for commit in &self.handed_over {
            match self.git.snapshot(Some(*commit))?.get(path)? {
                Some(known) if known.id == blob.id => return Ok(true),
                known => public.extend(known.filter(|known| !public.contains(known))),
            }
        }
        if public.is_empty() || self.gate.private_slug_in_file(path, blob)?.is_some() {
            return Ok(false);
        }
        let read = |blob| Version::read(self.git, path, blob);
        let mut known = String::new();
        for file in public.into_iter().map(read) {
            let file = file?;
            known += &file.text();
            known.extend(file.memory().map(wording::all_text));
        }
        let source = Source::decode(&read(blob)?.bytes);
        Ok(!source.lossy && adds_no_words(&source.text, &known))
    }
}

fn new_files(deltas: &[Delta]) -> Vec<(&str, Option<Blob>)> {
    deltas
        .iter()
        .map(|delta| (delta.path.as_str(), delta.new))
        .collect()
}

/// A message that names the changed files, with the trailers by which `log` and `undo` know the commit.
fn plain_message(git: &Git, commit: &Commit, deltas: &[Delta]) -> Result<String> {
    let old = Parsed::new(&commit.message);
    let operation = old.operation().unwrap_or(Operation::HandEdit);
    let mut message = Message::describing(operation, &changes::diffs(git, deltas)?);
    for key in [AGENT, CLONE] {
        message
            .trailers
            .extend(old.trailer(key).map(|value| (key, value.into())));
    }
    Ok(message.render())
}

/// Whether `text` says nothing that `known` does not: the words of each of its lines appear in `known` in the
/// same unbroken order. A key and its value are matched separately, since a conflict keeps the value under
/// another key. The `updated` date is ignored: it always differs, and tells nothing that the commit's date
/// does not.
fn adds_no_words(text: &str, known: &str) -> bool {
    let words = |text: &str| {
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        words.fold(" ".to_owned(), |all, word| all + word + " ")
    };
    let (lines, known_words): (HashSet<_>, _) = (known.lines().collect(), words(known));
    text.lines()
        .filter(|line| !lines.contains(line))
        .all(|line| {
            let (key, value) = line.split_once(": ").unwrap_or(("", line));
            let is_date = key == Key::Updated.name() && Moment::parse(value).is_ok();
            is_date
                || [key, value]
                    .iter()
                    .all(|part| known_words.contains(&words(part)))
        })
}

#[cfg(test)]
mod tests {
    use super::adds_no_words;

    #[test]
    fn a_version_that_was_only_added_to_says_no_more() {
        let last = "tags: [a, b]\nupdated: 2026-03-13\nHerons wade.\r\nThey fish.\n";
        assert!(adds_no_words(
            "tags: [a]\nupdated: 2026-03-12\n\nHerons wade\n",
            last
        ));
        assert!(adds_no_words(
            "why: Fish",
            "conflicts:\n- field: why\n  other: Fish"
        ));
    }

    #[test]
    fn a_version_with_words_that_were_taken_back_says_more() {
        assert!(!adds_no_words("Bob will go", "Bob will not go"));
        assert!(!adds_no_words("The code is 41", "The code is 412"));
        assert!(!adds_no_words("lawsuit: yes", "public: yes"));
        assert!(!adds_no_words(
            "updated: after the lawsuit",
            "updated: 2026-03-12"
        ));
        assert!(!adds_no_words("Зарплата", "Отпуск"));
    }
}
